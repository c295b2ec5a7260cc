"""One try of a policy at one problem of a set."""

import gc
import time
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from msgspec import structs

from asprl.agent.loop import Driver
from asprl.environment.catalog import Catalog
from asprl.environment.problem_sets import Member, Plan, ProblemSet
from asprl.environment.world import World
from asprl.errors import AsprlError
from asprl.experiments.evaluation.contenders import Contender, as_observed
from asprl.experiments.evaluation.trials import Ending, Recording, TooLongError, Trial, record
from asprl.experiments.launch.services import Services
from asprl.states import state_text

_LARGE_WORDS = 5000
"""A problem with a larger file is freed before the next is read, and a smaller one is kept for the next round."""


class Attempt(Trial, kw_only=True):
    """A trial on one problem of a set."""

    ending: Ending
    seconds: float
    objects: int | None = None
    error: str | None = None
    fallback_share: float = 0.0
    """Of the steps, those that were left to chance."""
    cost: float | None = None
    """Of the plan, as a validator gives it, if the problem was solved and its format has plans."""

    @property
    def is_finished(self) -> bool:
        """If not, its return is not known."""
        return self.ending not in ("time limit", "error")


class Assignment(NamedTuple):
    """An attempt that is yet to be made."""

    member: Member
    max_steps: int | None
    """The limit that the user set for this problem, if any."""
    contender: int
    """Its place in the setup."""
    seed: int
    trial: int
    longest: float = inf
    """After this many steps, the problem counts as not solved."""

    def lost(self, ending: Ending, seconds: float, error: str | None = None) -> "Attempted":
        name = self.member.name
        return Attempted(
            Attempt(self.seed, self.trial, 0, 0, False, name=name, ending=ending, seconds=seconds, error=error)
        )


class Attempted(NamedTuple):
    """An attempt, with what it found that is too large for the result."""

    attempt: Attempt
    plan: Plan | None = None
    fallback_state: str | None = None
    """The first state that was left to chance, as a state file."""


@dataclass(frozen=True)
class Setup:
    """What all the attempts of an evaluation share."""

    contenders: dict[int, Contender]
    """The policy has the place 0."""
    break_loops: bool
    seconds: float


class Attempter:
    """Makes attempts in this process. It keeps the last problem open, since its episodes come in a row."""

    def __init__(self, setup: Setup, services: Services) -> None:
        self._setup = setup
        self._services = services
        self._last: Assignment | None = None
        self._opened: tuple[World, Driver] | None = None

    def attempt(self, assignment: Assignment) -> Attempted:
        start = time.monotonic()
        deadline = start + self._setup.seconds
        recording = Recording(
            next(
                learnt
                for learnt in self._setup.contenders[assignment.contender].policies
                if learnt.seed == assignment.seed
            ),
            assignment.trial,
            name=assignment.member.name,
            longest=assignment.longest,
            break_loops=self._setup.break_loops and assignment.contender == 0,
            stop=lambda: time.monotonic() > deadline,
        )
        try:
            world, driver = self._open(assignment)
            ending = _play(recording, world, driver)
        except AsprlError as error:
            if error.code == "bad_function":  # That is no fault of this problem's.
                raise
            return assignment.lost("error", time.monotonic() - start, str(error))
        seconds = time.monotonic() - start
        trial = recording.trial()
        plan = world.plan(recording.actions) if trial.success and isinstance(world, ProblemSet) else None
        attempt = Attempt(
            **structs.asdict(trial),
            ending=ending,
            seconds=seconds,
            objects=world.object_count() if isinstance(world, ProblemSet) else None,
            fallback_share=trial.fallbacks / max(1, trial.steps),
            cost=plan.cost if plan else None,
        )
        return Attempted(attempt, plan, state_text(recording.fallback_state) if recording.fallback_state else None)

    def _open(self, assignment: Assignment) -> tuple[World, Driver]:
        last = self._last or assignment
        self._last = assignment
        if (last.member, last.contender) != (assignment.member, assignment.contender):
            self._opened = None
        if last.member != assignment.member and last.member.size > _LARGE_WORDS:
            self._services.catalog = Catalog(self._services.solver)
            gc.collect()  # A world has cycles, and the command looks for those only seldom.
        if self._opened is None:
            contender = self._setup.contenders[assignment.contender]
            identity = (
                as_observed(assignment.member.world, contender.task.world)
                if assignment.contender
                else assignment.member.world
            )
            task = contender.on(identity, assignment.max_steps).task
            self._opened = self._services.catalog.open(identity, assignment.max_steps), self._services.driver(task)
        return self._opened


def _play(recording: Recording, world: World, driver: Driver) -> Ending:
    try:
        record(driver, [recording])
    except TooLongError:
        failure = world.failure_return(world.members()[0]) if isinstance(world, ProblemSet) else None
        recording.total = min(recording.total, inf if failure is None else failure)
        return "step limit"
    return recording.ending(world.max_steps, isinstance(world, ProblemSet) and world.has_goal is not False)
