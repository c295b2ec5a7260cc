"""A world together with an abstraction's memory of it."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec.structs import replace

from asprl.abstraction_service.views import LocalAbstractor
from asprl.environment.world import ExactWorld, World
from asprl.memory import Memory, without_memory
from asprl.protocols import Solver
from asprl.records import Episode, Outcome, State


def with_memory(world: World, text: str | None, solver: Solver) -> World:
    """Return the world whose states are all that the abstraction may be asked about."""
    abstractor = None if text is None else LocalAbstractor(text, solver)
    if abstractor is None or not abstractor.completed.remembers:
        return world
    return (_RememberingExactly if isinstance(world, ExactWorld) else _Remembering)(world, abstractor)


class _Remembering(World):
    """A state is one of the world's with a memory that can go with it. Rewards and chances are the world's."""

    def __init__(self, world: World, abstractor: LocalAbstractor) -> None:
        self._world = world
        self._view = lru_cache(maxsize=2**14)(lambda state: abstractor.abstract([state])[0])

    @property
    def max_steps(self) -> int:  # type: ignore[override]
        return self._world.max_steps

    def reset(self, episode: Episode) -> State:
        self._state = self._world.reset(episode)
        return self._state

    def step(self, action: str) -> Outcome:
        outcome = self._carried(self._state, action, self._world.step(action))
        self._state = outcome.state
        return outcome

    def _carried(self, state: State, action: str, outcome: Outcome) -> Outcome:
        """Return one of the world's outcomes, with the memory that a step from `state` leaves."""
        memory = Memory(state)
        memory.update(self._view(state), action)
        return replace(outcome, state=memory.recall(outcome.state)) if outcome.state.actions else outcome


class _RememberingExactly(_Remembering, ExactWorld):
    _world: ExactWorld

    def size(self) -> int | None:
        return self._world.size()  # A lower bound, which still refuses large worlds at once.

    def starts(self, episode: Episode) -> Iterable[tuple[float, State]]:
        return self._world.starts(episode)

    def outcomes(self, state: State, action: str) -> Sequence[tuple[float, Outcome]]:
        outcomes = self._world.outcomes(without_memory(state), action)
        return [(weight, self._carried(state, action, outcome)) for weight, outcome in outcomes]
