"""An exact world together with an abstraction's memory of it."""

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
    if text is None or not isinstance(world, ExactWorld):
        return world
    abstractor = LocalAbstractor(text, solver)
    return _Remembering(world, abstractor) if abstractor.completed.remembers else world


class _Remembering(ExactWorld):
    """A state is one of the world's with a memory that can go with it. Rewards and chances are the world's."""

    def __init__(self, world: ExactWorld, abstractor: LocalAbstractor) -> None:
        self._world = world
        self._view = lru_cache(maxsize=1)(lambda state: abstractor.abstract([state])[0])

    def size(self) -> int | None:
        return self._world.size()  # A lower bound, which still refuses large worlds at once.

    def starts(self, episode: Episode) -> Iterable[tuple[float, State]]:
        return self._world.starts(episode)

    def outcomes(self, state: State, action: str) -> Sequence[tuple[float, Outcome]]:
        memory = Memory(state)
        memory.update(self._view(state), action)
        return [
            (weight, replace(outcome, state=memory.recall(outcome.state)) if outcome.state.actions else outcome)
            for weight, outcome in self._world.outcomes(without_memory(state), action)
        ]
