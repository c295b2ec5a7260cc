"""Any world that can be reset and stepped, here or at a server, as material for a scorecard."""

from collections.abc import Callable, Sequence
from itertools import count

from asprl.discovery.stepping.worlds import SteppedWorlds, WorldSource
from asprl.environment.copies import opener_of
from asprl.environment.identity import Identity
from asprl.experiments.launch.services import Services
from asprl.protocols import Environments
from asprl.records import Episode, Outcome, State


def stepped_worlds(
    services: Services, worlds: Sequence[Identity], seed: int, derive: Callable[[State], State] | None = None
) -> SteppedWorlds:
    """Take a first look at a world in some sizes. `derive` adds to a state the facts that the user has defined."""
    forkable = not (services.remote_world or services.remote_solver)
    return SteppedWorlds([_source(services, world) for world in worlds], seed, derive, forkable)


def _source(services: Services, world: Identity) -> WorldSource:
    environments = services.environments(world=world)
    max_steps = environments.describe().max_steps
    if services.remote_world:
        slots = count()
        return WorldSource(lambda: _ServedWorld(environments, next(slots)), max_steps)
    return WorldSource(opener_of(lambda: services.catalog.open(world)), max_steps)


class _ServedWorld:
    """A `Playable` at a server, which offers neither copies nor other luck."""

    def __init__(self, environments: Environments, slot: int) -> None:
        self._environments = environments
        self._slot = slot

    def reset(self, episode: Episode) -> Outcome:
        return self._environments.play({self._slot: episode})[0]

    def step(self, action: str) -> Outcome:
        return self._environments.play({self._slot: action})[0]

    def reseed(self, seed: int) -> bool:
        return False

    def copy(self) -> None:
        return None
