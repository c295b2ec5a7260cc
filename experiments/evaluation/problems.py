"""A set of problems, each tried on its own: on all cores, within a time limit, whatever befalls the others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from math import inf
from typing import cast

from asprl import limits
from asprl.environment.problem_sets import Member, ProblemSet
from asprl.errors import AsprlError
from asprl.experiments.evaluation.attempts import Assignment, Attempt, Setup
from asprl.experiments.evaluation.contenders import Contender
from asprl.experiments.evaluation.plans import PlanFolder
from asprl.experiments.evaluation.scorer import Effort, play_within
from asprl.experiments.evaluation.workers import Attempters
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.settings import Wiring

Progress = Callable[[int, int, str], None]
"""Is told how many attempts have ended, of how many, and a note."""

_CONTROL_PROBLEMS = 20
_CONTROL_WORDS = 10_000
"""Random actions seldom reach a goal, and take long to fail. They get the smallest problems, up to so many words."""


@dataclass(frozen=True)
class Problems:
    members: Sequence[Member]
    max_steps: Mapping[str, int | None]
    """By problem, the limit that the user set."""
    are_planning: bool
    """Whether they are files with a goal, which one episode solves or does not."""
    have_chance: bool


@dataclass
class Attempts:
    policy: list[Attempt] = field(default_factory=list)
    baselines: list[list[Attempt]] = field(default_factory=list)
    control: list[Attempt] = field(default_factory=list)
    fallback_state: str | None = None
    """The policy's first state that was left to chance, in the first problem that has one."""


def problem_set(services: Services) -> ProblemSet | None:
    """Return the world if it is a set of problems. A server that alone has the files can only draw them at random."""
    path = services.world.path
    is_here = services.world.is_problem_set and (path is None or path.exists())
    return cast(ProblemSet, services.open()) if is_here else None


class Contest:
    """The attempts of a policy, of its baselines on the same episodes, and of the control."""

    def __init__(self, problems: Problems, plans: PlanFolder | None, progress: Progress) -> None:
        self._problems = problems
        self._plans = plans
        self._progress = progress
        self._places = {member.name: place for place, member in enumerate(problems.members)}
        self._fallback: tuple[tuple[int, int, int], str] | None = None
        """The first state that was left to chance, after its attempt's place in the order."""
        self._begun = 0
        self._ended = 0
        self._solved = 0

    def run(
        self, contenders: Sequence[Contender], effort: Effort, wiring: Wiring, break_loops: bool, seconds: float
    ) -> Attempts:
        """`contenders` are the policy and then its baselines."""
        ours = contenders[0]
        members = self._problems.members
        setup = Setup(dict(enumerate([*contenders, ours.control()])), break_loops, seconds)
        found = Attempts()
        with Attempters(setup, wiring) as attempters:
            playing = partial(self._play, attempters, 0, members)
            found.policy = sorted(play_within(playing, ours.policies, effort, len(members)), key=self._order)
            if all(attempt.error for attempt in found.policy):
                raise AsprlError(str(found.policy[0].error))
            numbers = range(1, max(attempt.episode for attempt in found.policy) + 1)
            for place, baseline in enumerate(contenders[1:], 1):
                found.baselines.append(self._play(attempters, place, members, baseline.policies, numbers))
            found.control = self._control(attempters, len(contenders), ours, found.policy)
        has_goal = self._problems.are_planning
        _charge_unfinished([attempt for each in (found.policy, *found.baselines) for attempt in each], has_goal)
        _charge_unfinished(found.control, has_goal)
        found.fallback_state = self._fallback[1] if self._fallback else None
        return found

    def _control(self, attempters: Attempters, place: int, ours: Contender, tried: list[Attempt]) -> list[Attempt]:
        broken = {attempt.name for attempt in tried if not attempt.is_finished}
        members = [member for member in self._problems.members if member.name not in broken]
        episodes = max(attempt.episode for attempt in tried)
        effort = Effort.of_control(sum(attempt.steps for attempt in tried) // len(ours.policies), episodes, least=1)
        longest = inf
        if self._problems.are_planning:
            members = _smallest(members)
            names = {member.name for member in members}
            solved = [attempt.steps for attempt in tried if attempt.success and attempt.name in names]
            longest = max([limits.PROBLEM_STEPS, *solved])

        if not members:
            return []

        def playing(policies: Sequence[SeedPolicy], numbers: range, _: float) -> list[Attempt]:
            return self._play(attempters, place, members, policies, numbers, longest)

        attempts = play_within(playing, ours.policies[:1], effort, len(members))
        # A planning problem that took too long was not solved. Of any other, a part of the episodes says nothing.
        unknown = {attempt.name for attempt in attempts if not (attempt.is_finished or self._problems.are_planning)}
        return [attempt for attempt in attempts if attempt.name not in unknown]

    def _play(
        self,
        attempters: Attempters,
        place: int,
        members: Sequence[Member],
        policies: Sequence[SeedPolicy],
        numbers: range,
        longest: float = inf,
    ) -> list[Attempt]:
        assignments = [
            Assignment(member, self._problems.max_steps[member.name], place, learnt.seed, number, longest)
            for member in members
            for learnt in policies
            for number in numbers
        ]
        self._begun += len(assignments)
        self._tell()
        attempts = []
        for attempt, plan, fallback_state in attempters.attempt_all(assignments):
            attempts.append(attempt)
            self._ended += 1
            if place == 0:
                self._solved += attempt.success
                if self._plans and plan:
                    self._plans.offer(attempt, plan)
                if fallback_state and (not self._fallback or self._order(attempt) < self._fallback[0]):
                    self._fallback = self._order(attempt), fallback_state
            self._tell()
        return sorted(attempts, key=self._order)

    def _tell(self) -> None:
        self._progress(self._ended, self._begun, f"{self._solved:,} solved" if self._solved else "")

    def _order(self, attempt: Attempt) -> tuple[int, int, int]:
        return self._places[attempt.name], attempt.seed, attempt.episode


def _smallest(members: Sequence[Member]) -> list[Member]:
    by_size = sorted(members, key=lambda member: member.size)[:_CONTROL_PROBLEMS]
    totals = accumulate(member.size for member in by_size)
    return [member for member, words in zip(by_size, totals, strict=True) if words <= _CONTROL_WORDS]


def _charge_unfinished(attempts: Sequence[Attempt], has_goal: bool) -> None:
    """Give the attempts whose return is not known the lowest of those that are, so that none gains by breaking off.

    Where there is a goal, they get less than any that reached it, and no more than a small problem's failure.
    """
    known = [attempt.total - attempt.success for attempt in attempts if attempt.is_finished]
    lowest = min([*known, -limits.PROBLEM_STEPS if has_goal else inf])
    for attempt in attempts:
        if not attempt.is_finished:
            attempt.total = float(min(attempt.total, lowest))
