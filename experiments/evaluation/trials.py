"""Trials: episodes that training never saw, played through the agent's own loop."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Literal
from zlib import crc32

from msgspec import Struct

from asprl.agent.loop import Driver, Player, episode
from asprl.agent.observation import Transition
from asprl.agent.policy import Follower
from asprl.environment.problem_sets import NoEpisode
from asprl.experiments.runs.policies import SeedPolicy
from asprl.records import Episode, State

_COPIES = 10
"""Of the world, played side by side, which saves round trips."""

Ending = Literal["solved", "dead end", "ended", "circling", "step limit", "time limit", "error"]
Stop = Callable[[], bool]
"""Is asked at every step whether to break off, as at a deadline."""


class Trial(Struct):
    """How one episode went."""

    seed: int
    episode: int
    total: float
    steps: int
    success: bool
    unseen: int = 0
    """Of the steps, those in a row that training never met."""
    overridden: int = 0
    """Of the steps, those that were changed to break a loop."""
    fallbacks: int = 0
    """Of the steps, those that were left to chance."""
    digest: int = 0
    """Of the first and the last state. Where digests differ, the world has chance, even if the returns are equal."""
    name: str = ""
    """In a set of problems, the problem's."""


Play = Callable[[Sequence[SeedPolicy], range, float], list[Trial]]
"""Does as `play` does, with a driver of its own."""


class TooLongError(Exception):
    """An episode has taken more steps than its caller can afford."""


class _CallerStopped(Exception):
    """The caller wants no more steps."""


class Recording(Follower):
    """The actor that follows a policy through one trial, and notes what happens.

    It keeps whole transitions in `steps` only if asked to, since the states of a long episode take gigabytes.
    """

    def __init__(
        self,
        learnt: SeedPolicy,
        number: int,
        *,
        name: str = "",
        longest: float = inf,
        break_loops: bool = False,
        keep_steps: bool = False,
        stop: Stop | None = None,
    ) -> None:
        super().__init__(learnt.policy, break_loops)
        self.learnt = learnt
        self.number = number
        self.name = name
        self._longest = longest
        self._keeps_steps = keep_steps
        self._stop = stop

        self.steps: list[Transition] = []
        self.actions: list[str] = []
        self.total = 0.0
        self.unseen = 0
        self.fallbacks = 0
        self.fallback_state: State | None = None
        """The first state whose step was left to chance."""
        self.first_state = State(())
        self.last_state = State(())
        """The last state that had actions."""
        self.terminated = False
        self.success = False
        self.finished = False

    @property
    def which(self) -> Episode:
        # The number of the last episode keeps a changing world in the phase that the policy last saw.
        return Episode(self.learnt.seed, self.learnt.episodes, self.number)

    def update(self, transition: Transition) -> None:
        super().update(transition)
        seen = transition.seen
        if not self.actions:
            self.first_state = seen.state
        if self._keeps_steps:
            self.steps.append(transition)
        self.actions.append(transition.concrete)
        self.total += transition.reward
        self.unseen += self.policy.is_unseen(seen)
        if self.policy.leaves_to_chance(seen):
            self.fallbacks += 1
            self.fallback_state = self.fallback_state or seen.state
        self.last_state = (transition.successor or seen).state
        self.terminated = transition.successor is None
        if len(self.actions) > self._longest:
            raise TooLongError
        if self._stop and self._stop():
            raise _CallerStopped

    def trial(self) -> Trial:
        return Trial(
            seed=self.learnt.seed,
            episode=self.number,
            total=self.total,
            steps=len(self.actions),
            success=self.success,
            unseen=self.unseen,
            overridden=self.overridden,
            fallbacks=self.fallbacks,
            digest=crc32(" ".join([*sorted(self.first_state.facts), *sorted(self.last_state.facts)]).encode()),
            name=self.name,
        )

    def ending(self, max_steps: int, is_planning: bool = True) -> Ending:
        """Say how the trial ended. Short of `max_steps`, a planning problem cuts off only what goes in circles."""
        if not self.finished:
            return "time limit"
        if self.success:
            return "solved"
        if self.terminated:
            return "dead end" if is_planning else "ended"
        return "circling" if is_planning and len(self.actions) < max_steps else "step limit"


Watch = Callable[[Recording], None]
"""Is shown each trial as it ends."""


def record(driver: Driver, recordings: Iterable[Recording], copies: int = 1, watch: Watch | None = None) -> None:
    """Play the trials, `copies` of them side by side. If one is stopped, those under way stay unfinished."""
    waiting = iter(recordings)
    under_way: list[Recording] = []

    def finish(recording: Recording, success: bool) -> None:
        recording.success = success
        recording.finished = True
        if watch:
            watch(recording)

    def player() -> Player:
        for recording in waiting:
            under_way.append(recording)
            result = yield from episode(recording.which, recording, recording.learnt.guard(driver.constraints))
            under_way.remove(recording)
            finish(recording, result.success)

    try:
        with suppress(_CallerStopped):
            # With bootstrapping, only a terminal state has no observation.
            replace(driver, bootstrap=True).drive([player() for _ in range(copies)])
    except NoEpisode as error:  # Then every trial of this world ends where it starts.
        for recording in [*under_way, *waiting]:
            recording.terminated = True
            recording.total = 0.0 if error.solved else -float(driver.environments.describe().max_steps)
            finish(recording, error.solved)


def play(
    driver: Driver,
    policies: Sequence[SeedPolicy],
    numbers: range,
    longest: float = inf,
    *,
    name: str = "",
    break_loops: bool = False,
    keep_steps: bool = False,
    stop: Stop | None = None,
    watch: Watch | None = None,
) -> list[Trial]:
    """Play each policy on the trials of these numbers, and return those that were finished.

    Raise `TooLongError` if one has more steps than `longest`.
    """
    trials: list[Trial] = []

    def note(recording: Recording) -> None:
        trials.append(recording.trial())
        if watch:
            watch(recording)

    recordings = (
        Recording(learnt, number, name=name, longest=longest, break_loops=break_loops, keep_steps=keep_steps, stop=stop)
        for learnt in policies
        for number in numbers
    )
    record(driver, recordings, max(_COPIES, len(policies)), note)
    return in_order(trials)


def in_order(trials: Iterable[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda trial: (trial.seed, trial.episode))
