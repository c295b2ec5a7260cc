"""Playing stored policies on episodes that training never saw."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from math import inf
from statistics import fmean

from msgspec import Struct

from asprl.agent.loop import Driver, Player, episode
from asprl.agent.observation import Transition
from asprl.agent.policy import Follower, Policy
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.settings import DISCOVERED
from asprl.experiments.task import Task
from asprl.records import Episode

_LEAST_STEPS = 800
_COPIES = 10
"""Of the world, played side by side, which saves round trips."""

Watch = Callable[[list[Transition]], None]
"""It is shown the steps of each trial."""


class Trial(Struct):
    seed: int
    episode: int
    total: float
    steps: int
    success: bool
    unseen: int = 0
    """Of the steps, those in a row that training never met."""
    overridden: int = 0
    """Of the steps, those that were changed to break a loop."""


Play = Callable[[Sequence[SeedPolicy], range, float], list[Trial]]
"""Does as `play` does, with a driver of its own."""


class Score(Struct):
    episodes: int
    success_rate: float
    mean_return: float
    mean_steps: float
    seed: int | None = None

    @classmethod
    def of(cls, trials: Sequence[Trial], seed: int | None = None) -> "Score":
        success, total, steps = map(fmean, zip(*((t.success, t.total, t.steps) for t in trials), strict=True))
        return cls(len(trials), success, total, steps, seed)

    def cells(self) -> tuple[str, str, str]:
        return f"{self.success_rate:.1%}".replace(".0%", "%"), f"{self.mean_return:.4g}", f"{self.episodes:,}"


def by_seed(trials: Sequence[Trial]) -> list[Score]:
    groups: dict[int, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial.seed, []).append(trial)
    return [Score.of(group, seed) for seed, group in sorted(groups.items())]


def worst_of(scores: Sequence[Score]) -> Score:
    return min(scores, key=lambda score: (score.success_rate, score.mean_return))


def which_episode(learnt: SeedPolicy, trial: int) -> Episode:
    # The number of the last episode keeps a changing world in the phase that the policy last saw.
    return Episode(learnt.seed, learnt.episodes, trial)


class TooLongError(Exception):
    pass


class _Counting(Follower):
    """Keeps its steps only if it must, since those of a large world take much memory."""

    def __init__(self, policy: Policy, break_loops: bool, longest: float, is_watched: bool) -> None:
        super().__init__(policy, break_loops)
        self._steps_left, self._keeps_steps = longest, break_loops or is_watched
        self.unseen = 0

    def update(self, transition: Transition) -> None:
        self.unseen += transition.seen.row not in self.policy.rows
        self._steps_left -= 1
        if self._steps_left < 0:
            raise TooLongError
        if self._keeps_steps:
            super().update(transition)


def play(
    driver: Driver,
    policies: Sequence[SeedPolicy],
    numbers: range,
    longest: float = inf,
    break_loops: bool = False,
    watch: Watch | None = None,
) -> list[Trial]:
    """Play each policy on the trials of these numbers. Raise `TooLongError` if one has more steps than `longest`."""
    waiting = ((learnt, number) for learnt in policies for number in numbers)
    trials = []

    def player() -> Player:
        for learnt, number in waiting:
            follower = _Counting(learnt.policy, break_loops, longest, watch is not None)
            result = yield from episode(which_episode(learnt, number), follower, learnt.guard(driver.constraints))
            if watch:
                watch(follower.steps)
            trials.append(Trial(learnt.seed, number, *result, follower.unseen, follower.overridden))

    driver.drive([player() for _ in range(max(_COPIES, len(policies)))])
    return in_order(trials)


def in_order(trials: Iterable[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda trial: (trial.seed, trial.episode))


def play_within(playing: Play, policies: Sequence[SeedPolicy], most: int, steps: int) -> list[Trial]:
    """Play up to `most` trials of each policy, in about `steps` steps. Return none if one each would take far more.

    A trial that is begun is finished, because dropping the long ones would drop the failures.
    """
    try:
        trials = playing(policies, range(1, 2), 4 * max(steps // len(policies), _LEAST_STEPS))
    except TooLongError:
        return []
    while True:
        done, spent = len(trials) // len(policies), sum(trial.steps for trial in trials)
        more = min(most - done, 3 * done, (steps - spent) * done // spent)
        if more < 1:
            return trials
        trials += playing(policies, range(done + 1, done + more + 1), inf)


def control_actions(task: Task) -> str:
    """A discovered program offers only good actions, so there the control does without it."""
    return "concrete" if task.settings.abstraction == DISCOVERED else "abstract"


def control_score(services: Services, task: Task, learnt: SeedPolicy, most: int, steps: int) -> Score | None:
    driver = services.driver(replace(task, abstraction=None) if control_actions(task) == "concrete" else task)
    trials = play_within(partial(play, driver), [learnt.control()], most, steps)
    return Score.of(trials) if trials else None
