"""One try of a stored policy at one PDDL problem."""

import time
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from asprl.environment.catalog import Catalog
from asprl.environment.identity import Identity
from asprl.environment.pddl import PddlWorld
from asprl.errors import AsprlError
from asprl.experiments.evaluation.problems import Attempt, Job, Setup
from asprl.experiments.evaluation.trials import Recording, record
from asprl.experiments.launch.services import Services


class Attempter:
    def __init__(self, setup: Setup, services: Services) -> None:
        self._setup, self._services = setup, services
        self._problem: Path | None = None

    def attempt(self, job: Job) -> tuple[Attempt, str | None]:
        """Return how it went, and the plan if it reached the goal."""
        start, services = time.monotonic(), self._services
        if job.problem != self._problem:
            self._problem, services.catalog = job.problem, Catalog(services.solver)  # Frees the last problem.
        task = replace(self._setup.task, world=Identity("pddl", str(job.problem), False, {"domain": str(job.domain)}))
        deadline = start + self._setup.seconds
        recorder = Recording(
            self._setup.policies[job.seed],
            job.trial,
            break_loops=self._setup.break_loops,
            stop=lambda: time.monotonic() > deadline,
        )
        try:
            world = services.catalog.open(task.world, task.settings.max_steps)
            assert isinstance(world, PddlWorld)
            record(services.driver(task), [recorder])
            ending = recorder.ending(world.max_steps)
        except AsprlError as error:
            return job.unfinished("error", time.monotonic() - start, str(error)), None
        [problem] = world.problems
        attempt = structs.replace(
            job.unfinished(ending, time.monotonic() - start),
            total=recorder.total,
            steps=len(recorder.actions),
            success=ending == "solved",
            unseen=recorder.unseen,
            overridden=recorder.overridden,
            objects=len(problem.content.objects),
        )
        if ending == "time limit":
            attempt.total -= world.max_steps - attempt.steps
        return attempt, problem.plan(recorder.actions) if attempt.success else None
