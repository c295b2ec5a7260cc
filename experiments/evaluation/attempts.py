"""One try of a stored policy at one PDDL problem."""

import time
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from asprl.agent.loop import Player, episode
from asprl.agent.observation import Transition
from asprl.agent.policy import Follower
from asprl.environment.catalog import Catalog
from asprl.environment.identity import Identity
from asprl.environment.pddl import PddlWorld
from asprl.environment.problem_sets import NoEpisode
from asprl.errors import AsprlError
from asprl.experiments.evaluation.problems import Attempt, Ending, Job, Setup
from asprl.experiments.evaluation.trials import which_episode
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task


class _OutOfTime(Exception):
    pass


class _Recorder(Follower):
    """Keeps the actions but not the states, of which a long episode would hold gigabytes."""

    def __init__(self, learnt: SeedPolicy, break_loops: bool) -> None:
        super().__init__(learnt.policy, break_loops)
        self.actions: list[str] = []
        self.total, self.unseen, self.terminated = 0.0, 0, False

    def update(self, transition: Transition) -> None:
        super().update(transition)
        self.steps.clear()
        self.actions.append(transition.concrete)
        self.total += transition.reward
        self.unseen += transition.seen.row not in self.policy.rows
        self.terminated = transition.successor is None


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
        recorder = _Recorder(self._setup.policies[job.seed], self._setup.break_loops)
        try:
            world = services.catalog.open(task.world, task.settings.max_steps)
            assert isinstance(world, PddlWorld)
            ending = self._play(job, task, recorder, world.max_steps, start + self._setup.seconds)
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
        if ending == "time limit" or (ending == "dead end" and not attempt.steps):
            attempt.total -= world.max_steps - attempt.steps
        return attempt, problem.plan(recorder.actions) if attempt.success else None

    def _play(self, job: Job, task: Task, recorder: _Recorder, max_steps: int, deadline: float) -> Ending:
        learnt, driver, results = self._setup.policies[job.seed], self._services.driver(task), []
        driver.bootstrap = True  # So that only a terminal state has no observation.

        def player() -> Player:
            which = which_episode(learnt, job.trial)
            results.append((yield from episode(which, recorder, learnt.guard(driver.constraints))))

        def watch_clock() -> None:
            if time.monotonic() > deadline:
                raise _OutOfTime

        try:
            driver.drive([player()], watch_clock)
        except _OutOfTime:
            return "time limit"
        except NoEpisode as error:
            return "solved" if error.solved else "dead end"
        if recorder.terminated:
            return "solved" if results[0].success else "dead end"
        return "circling" if results[0].steps < max_steps else "step limit"
