"""Copying a world in the middle of an episode, and giving it other luck.

Neither is sure to work on a world that someone else wrote, so the caller has to test that they do.
"""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from random import Random
from types import FunctionType, ModuleType
from typing import Any, Self, TypeAlias

import numpy as np

from asprl.environment.session import Session
from asprl.environment.world import World
from asprl.records import Episode, State
from asprl.simulation import Playable

Path: TypeAlias = tuple[Any, ...]
"""The attributes, keys and indices that lead from a world to one of its parts."""
_GENERATORS = (Random, np.random.Generator, np.random.RandomState)
_ANY_SEED = np.random.SeedSequence(0)
_MOST_PARTS = 1000
_MOST_BYTES = 300_000
_DEEPEST = 12
_WIDEST = 100
"""A larger collection holds data, and is not searched."""
_UNCHANGING = ("gymnasium.spaces.", "gymnasium.envs.registration", "asprl.environment.builtin.observations")
"""Modules of what describes a world, and takes far longer to copy than its state does."""


class WorldLayout:
    """Where the copies of a world keep the generators of their luck, and the parts that they can share."""

    def __init__(self, world: World) -> None:
        world.reset(Episode(0, 1))
        parts = {} if world.reseed(0) else dict(_parts(world, (), set()))
        self.shared = [path for path, part in parts.items() if not isinstance(part, _GENERATORS)]
        first = {path: _fingerprint(part) for path, part in parts.items() if isinstance(part, _GENERATORS)}
        world.reset(Episode(1, 2))
        self.generators = [path for path in first if _fingerprint(_at(world, path)) != first[path]]
        """One that starts alike in every episode is part of the rules, as for a fixed timetable, and is left alone."""
        self.is_heavy = not world.can_fork and _is_heavy(world, self)


class CopyableSession(Session):
    """A `Playable` in this process."""

    def __init__(self, world: World, layout: WorldLayout) -> None:
        super().__init__(world)
        self._layout = layout

    def reseed(self, seed: int) -> bool:
        if self.world.reseed(seed):
            return True
        for number, path in enumerate(self._layout.generators):
            _reseed(_at(self.world, path), seed + number)
        return bool(self._layout.generators)

    def copy(self) -> Self | None:
        if self._layout.is_heavy:
            return None
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        try:
            world = self.world
            twin.world = world.fork() if world.can_fork else deepcopy(world, _ready_parts(world, self._layout))
        except Exception:  # Such as a world that has opened a window or a file.
            return None
        return twin


def opener_of(open_world: Callable[[], World]) -> Callable[[], Playable]:
    """Return what opens a world as a `Playable`, any number of times."""
    layout = WorldLayout(open_world())
    return lambda: CopyableSession(open_world(), layout)


def _ready_parts(world: World, layout: WorldLayout) -> dict[int, Any]:
    """Return `deepcopy`'s memo. A generator is slow to copy, and a new one does as well, as it will be reseeded."""
    ready = {id(part): part for part in [_at(world, path) for path in layout.shared] if _is_unchanging(part)}
    for path in layout.generators:
        generator = _at(world, path)
        if type(generator) is Random:
            ready[id(generator)] = Random(0)
        elif type(generator) is np.random.Generator:
            ready[id(generator)] = np.random.Generator(type(generator.bit_generator)(_ANY_SEED))
    return ready


def _is_heavy(world: World, layout: WorldLayout) -> bool:
    """Return whether a copy is impossible, or so large that replaying an episode is likely to be quicker."""
    copied = _ready_parts(world, layout)
    try:
        deepcopy(world, copied)
    except Exception:
        return True
    return len(copied) > _MOST_PARTS or sum(map(sys.getsizeof, copied.values())) > _MOST_BYTES


def _is_unchanging(thing: Any) -> bool:
    return isinstance(thing, frozenset | State) or type(thing).__module__.startswith(_UNCHANGING)


def _fingerprint(generator: Any) -> float:
    return float(deepcopy(generator).random()) if isinstance(generator, _GENERATORS) else 0.0


def _reseed(generator: Any, seed: int) -> None:
    if isinstance(generator, Random):
        generator.seed(seed)
    elif isinstance(generator, np.random.RandomState):
        generator.seed(seed % 2**32)
    elif isinstance(generator, np.random.Generator):
        bits = generator.bit_generator
        if isinstance(bits, np.random.PCG64):  # Five times as quick. Its first step scrambles the state.
            state: Any = {"state": seed**3 % 2**128, "inc": 2 * seed + 1}
            bits.state = {"bit_generator": "PCG64", "state": state, "has_uint32": 0, "uinteger": 0}
        else:
            bits.state = type(bits)(seed).state


def _inside(thing: Any) -> Mapping[Any, Any]:
    if isinstance(thing, dict):
        return thing
    if isinstance(thing, list | tuple):
        return dict(enumerate(thing))
    return {} if isinstance(thing, type | ModuleType | FunctionType) else getattr(thing, "__dict__", {})


def _at(thing: Any, path: Path) -> Any:
    with suppress(LookupError, TypeError, AttributeError):
        for step in path:
            thing = thing[step] if isinstance(thing, dict | list | tuple) else thing.__dict__[step]
        return thing
    return None


def _parts(thing: Any, path: Path, seen: set[int]) -> Iterator[tuple[Path, Any]]:
    """Yield the generators and the unchanging parts."""
    if id(thing) in seen:
        return
    seen.add(id(thing))
    if isinstance(thing, _GENERATORS) or _is_unchanging(thing):
        yield path, thing
        return
    inside = _inside(thing)
    if len(path) < _DEEPEST and len(inside) <= _WIDEST:
        for step, part in list(inside.items()):
            yield from _parts(part, (*path, step), seen)
