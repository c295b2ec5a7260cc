"""One world being played, with the rules that hold for all worlds."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from time import monotonic
from typing import Self

from msgspec.structs import replace

from asprl.environment.catalog import Catalog
from asprl.environment.identity import Identity
from asprl.environment.world import World
from asprl.errors import AsprlError, shortened
from asprl.records import Description, Episode, Outcome, State

_TURN_SECONDS = 0.05


class Session:
    """Counts steps, enforces the step limit, and refuses what the state does not admit."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.steps = 0
        self.state = State(())
        self._admissible: tuple[str, ...] = ()

    def reset(self, episode: Episode) -> Outcome:
        self.state = self.world.reset(episode)
        self.steps = 0
        self._admissible = self.state.actions
        return Outcome(self.state)

    def step(self, action: str) -> Outcome:
        if action not in self._admissible:
            if not self._admissible:
                raise AsprlError("The episode is over. Start another.", "episode_over")
            choices = shortened(", ".join(self._admissible), 300)
            raise AsprlError(f"{shortened(action)!r} is not admissible. Choose from {choices}.", "illegal_action")
        outcome = self.world.step(action)
        self.steps += 1
        self.state = outcome.state
        if self.steps >= self.world.max_steps and not outcome.terminated:
            outcome = replace(outcome, truncated=True)
        self._admissible = () if outcome.truncated else outcome.state.actions
        return outcome

    def admits(self, action: str) -> bool:
        return action in self._admissible

    def fork(self) -> Self:
        twin = type(self)(self.world.fork())
        twin.steps = self.steps
        twin.state = self.state
        twin._admissible = self._admissible
        return twin


class LocalEnvironments:
    """Copies of a world in this process."""

    def __init__(self, catalog: Catalog, world: Identity, max_steps: int | None = None) -> None:
        self._open = partial(catalog.open, world, max_steps)
        self.sessions: dict[int, Session] = {}
        self._turn_ends = 0.0

    def describe(self) -> Description:
        return self._open().describe()

    def play(self, moves: Mapping[int, Episode | str]) -> list[Outcome]:
        self._turn_ends = monotonic() + _TURN_SECONDS
        outcomes = []
        for slot, move in moves.items():
            if slot not in self.sessions:
                self.sessions[slot] = Session(self._open())
            session = self.sessions[slot]
            outcomes.append(session.reset(move) if isinstance(move, Episode) else session.step(move))
        return outcomes

    def play_known(self, slot: int, action: str) -> Outcome | None:
        """No step needs a request here, but the caller has other things to attend to now and then."""
        return self.sessions[slot].step(action) if monotonic() < self._turn_ends else None

    def replay(self, episode: Episode, actions: Sequence[str]) -> list[Outcome]:
        outcomes = [self._spare.reset(episode)]
        for action in actions:
            if not self._spare.admits(action):
                break
            outcomes.append(self._spare.step(action))
        return outcomes

    @cached_property
    def _spare(self) -> Session:
        return Session(self._open())
