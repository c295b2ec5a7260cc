"""The scorer that every command uses: it plays policies until the margin is of use, or its steps are spent.

Work is counted in steps, so that a seed's figures are the same in any wiring and under any load.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil, inf
from statistics import fmean
from time import monotonic

from asprl.agent.policy import AsWritten
from asprl.environment.problem_sets import Member
from asprl.experiments.evaluation.scores import AnyTrial, Score, grouped, luck_of
from asprl.experiments.evaluation.trials import Recording, Stop, TooLongError, Trial, Watch, play
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.settings import DISCOVERED
from asprl.experiments.task import Task
from asprl.records import State

_USEFUL_MARGIN = 0.03
"""As a share of a typical return. Policies that differ by less are equally good for most purposes."""
_ENOUGH_EPISODES = 100
"""Of each policy, before a margin is trusted to end the scoring. Fewer often miss a failure in twenty episodes."""
_ENOUGH_EQUAL_EPISODES = 1000
"""Where all returns are equal, a rare outcome would be all of the margin, so it gets longer to come up."""
_EQUAL_STEPS = 3000
"""But only within so many steps, since most such worlds simply have no chance."""
_CONTROL_STEPS = 5000
"""Random episodes are long, so the control gets as many steps as the policy took, and at least this many."""
_GROWTH = 3
"""A round has at most this many times the episodes so far, since their lengths only estimate its cost."""
_PATIENCE = 4
_LEAST_STEPS = 800
"""A policy's first episode may take `_PATIENCE` times its share of the steps, or times this if that is more."""


@dataclass(frozen=True)
class Effort:
    """How much scoring may cost. The episodes are those of one policy on one problem."""

    steps: int
    least: int = 0
    """These episodes are played whatever they cost."""
    most: float = inf
    seconds: float = inf
    """A safeguard for slow worlds. No round is begun that would end later, so their figures do depend on the load."""

    @classmethod
    def of_control(cls, steps: int, episodes: int, least: int = 0) -> "Effort":
        """For random actions, beside a policy that took so many steps and episodes."""
        return cls(max(steps, _CONTROL_STEPS), least, episodes)


@dataclass
class Scored:
    """What the scorer found. It has no trials and no score if not even one episode could be finished."""

    trials: list[Trial]
    fallback: Recording | None = None
    """The first trial with a step that was left to chance."""
    failure: Recording | None = None
    """The first trial that did not succeed."""

    @property
    def score(self) -> Score | None:
        return Score.of(self.trials) if self.trials else None

    @property
    def fallback_state(self) -> State | None:
        return self.fallback.fallback_state if self.fallback else None


def score(
    services: Services,
    task: Task,
    policies: Sequence[SeedPolicy],
    steps: int,
    *,
    members: Sequence[Member] = (),
    least: int = 0,
    most: float = inf,
    seconds: float = inf,
    break_loops: bool = False,
    keep_steps: bool = False,
    stop: Stop | None = None,
    watch: Watch | None = None,
) -> Scored:
    """Score the policies on the task's world, or on each of `members` equally often, in about `steps` steps.

    `least`, `most` and `seconds` are those of an `Effort`.
    """
    worlds = {member.name: member.world for member in members} or {"": task.world}
    drivers = {name: services.driver(replace(task, world=world)) for name, world in worlds.items()}
    places = {name: place for place, name in enumerate(worlds)}
    scored = Scored([])

    def earlier(known: Recording | None, new: Recording) -> Recording:
        """Trials end in an order that depends on the wiring."""
        return min(known or new, new, key=lambda each: (places[each.name], each.learnt.seed, each.number))

    def note(recording: Recording) -> None:
        if recording.fallbacks:
            scored.fallback = earlier(scored.fallback, recording)
        if not recording.success:
            scored.failure = earlier(scored.failure, recording)
        if watch:
            watch(recording)

    def play_all(policies: Sequence[SeedPolicy], numbers: range, longest: float) -> list[Trial]:
        trials: list[Trial] = []
        for name, driver in drivers.items():
            if stop and stop():
                break
            trials += play(
                driver,
                policies,
                numbers,
                longest,
                name=name,
                break_loops=break_loops,
                keep_steps=keep_steps,
                stop=stop,
                watch=note,
            )
        return trials

    scored.trials = play_within(play_all, policies, Effort(steps, least, most, seconds), len(worlds))
    return scored


def control_of(task: Task, learnt: SeedPolicy) -> tuple[Task, list[SeedPolicy]]:
    """Return the task and the policies with which to score random actions, on the episodes that `learnt` plays."""
    is_concrete = control_actions(task, learnt) == "concrete"
    return replace(task, abstraction=None) if is_concrete else task, [learnt.control()]


def control_actions(task: Task, learnt: SeedPolicy) -> str:
    """A program that is itself the policy offers only good actions, so there the control does without it."""
    is_policy = task.settings.abstraction == DISCOVERED or isinstance(learnt.policy, AsWritten)
    return "concrete" if is_policy else "abstract"


def play_within(
    playing: Callable[[Sequence[SeedPolicy], range, float], list[AnyTrial]],
    policies: Sequence[SeedPolicy],
    effort: Effort,
    problems: int = 1,
) -> list[AnyTrial]:
    """Play rounds of trials until the margin is of use, or the steps are spent. Return none if one takes far more.

    A round that is begun is finished, because dropping the long episodes would drop the failures.
    """
    start = monotonic()
    width = len(policies) * problems
    longest = inf if effort.least else _PATIENCE * max(effort.steps // len(policies), _LEAST_STEPS)
    done = max(1, effort.least)
    try:
        trials = playing(policies, range(1, done + 1), longest)
    except TooLongError:
        return []
    while len(trials) == done * width:
        spent = sum(max(1, trial.steps) for trial in trials)
        affordable = done * (min(effort.steps / spent, effort.seconds / max(monotonic() - start, 1e-9)) - 1)
        by_problem = grouped(trials, lambda trial: trial.name).values()
        wanted = max(_episodes_wanted(own, done, problems) for own in by_problem)
        more = int(min(effort.most - done, _GROWTH * done, affordable, wanted - done))
        if more < 1:
            return trials
        trials += playing(policies, range(done + 1, done + more + 1), inf)
        done += more
    return _whole_rounds(trials, width) or trials


def _episodes_wanted(trials: Sequence[Trial], done: int, problems: int) -> int:
    """Return how many episodes each policy needs on a problem for a margin of use, judging by its `done` so far."""
    enough = max(2, ceil(_ENOUGH_EPISODES / problems))
    if done < enough:
        return enough
    if len({trial.total for trial in trials}) == 1:
        steps = sum(max(1, trial.steps) for trial in trials)
        return int(done / problems * min(_ENOUGH_EQUAL_EPISODES / len(trials), _EQUAL_STEPS / steps))
    excess = (luck_of(trials) or 0.0) / (_USEFUL_MARGIN * fmean(abs(trial.total) for trial in trials))
    # A tenth more than seems needed saves a string of small rounds.
    return done if excess <= 1 else ceil(1.1 * done * excess**2)


def _whole_rounds(trials: list[AnyTrial], width: int) -> list[AnyTrial]:
    """After a stop, keep the trials up to the first number that someone did not finish."""
    finished = Counter(trial.episode for trial in trials)
    first_gap = next(number for number in range(1, len(trials) + 2) if finished[number] < width)
    return [trial for trial in trials if trial.episode < first_gap]
