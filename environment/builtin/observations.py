"""How a Gymnasium observation becomes facts: one for each of its numbers, named after its place in the space."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space, spaces

from asprl.environment.builtin.bands import Bands, bands_for
from asprl.environment.gymnasium_world import is_discrete
from asprl.environment.words import RESERVED, snake_case, spellings
from asprl.errors import AsprlError
from asprl.records import Parameters

MAX_NUMBERS = 1000
_UNNAMED = "observation"
_TAKEN = ("action", *RESERVED)
_WHOLE_NUMBERS = range(-(2**31), 2**31)
"""Those that clingo has."""


class Number(NamedTuple):
    """One number of an observation. Its fact is `name(*indices, Value)`."""

    name: str
    indices: tuple[int, ...]
    bands: Bands | None
    """None for a whole number, which stands in its fact as it is."""

    @property
    def head(self) -> str:
        """Its fact, up to the value."""
        return self.name + "(" + "".join(f"{index}," for index in self.indices)


class _Part(NamedTuple):
    """A number or an array in an observation."""

    path: tuple[Any, ...]
    """The keys and positions that lead to it."""
    keys: tuple[Any, ...]
    positions: tuple[int, ...]
    space: Space[Any]
    box: spaces.Box
    """The shape and the bounds of its numbers."""
    is_flattened: bool = False
    """Whether Gymnasium's `flatten` gives its numbers, with a 0 or 1 for each value of a discrete one."""

    @property
    def is_real(self) -> bool:
        return self.is_flattened or np.issubdtype(self.box.dtype, np.floating)


class Reader:
    """Reads the observations of a space. `numbers` says what each of their facts stands for."""

    def __init__(self, space: Space[Any], parameters: Parameters) -> None:
        flattened = parameters.get("flattened", False)
        if not isinstance(flattened, bool):
            raise AsprlError(f"flattened must be true or false, not {flattened!r}.")
        is_structured = isinstance(space, spaces.Dict | spaces.Tuple) or is_discrete(space)
        self._parts = list(_parts_of(space)) if is_structured and not flattened else [_flattened(space)]
        count = sum(part.box.low.size for part in self._parts)
        if count > MAX_NUMBERS:
            raise AsprlError(
                f"An observation has {count:,} numbers, and asprl reads up to {MAX_NUMBERS:,}. "
                "Turn it into facts in a subclass of asprl.environment.gymnasium_world.GymnasiumWorld.",
                "unknown_environment",
            )
        boxes = [part.box for part in self._parts if part.is_real]
        bounds = [
            pair for box in boxes for pair in zip(box.low.ravel().tolist(), box.high.ravel().tolist(), strict=True)
        ]
        bands = iter(bands_for(bounds, parameters))
        are_real = [part.is_real for part in self._parts for _ in range(part.box.low.size)]
        self.numbers = [
            Number(name, indices, next(bands) if is_real else None)
            for (name, indices), is_real in zip(_places(self._parts, parameters), are_real, strict=True)
        ]
        self._heads = [number.head for number in self.numbers]
        self._cuts = [int if number.bands is None else number.bands.band for number in self.numbers]

    def predicates(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(f"{number.name}/{len(number.indices) + 1}" for number in self.numbers))

    def raw(self, observation: Any) -> list[float]:
        """Return an observation's numbers in the world's own units."""
        found: list[float] = []
        for part in self._parts:
            value = observation
            for step in part.path:
                value = value[step]
            if part.is_flattened and not isinstance(part.space, spaces.Box):
                value = spaces.flatten(part.space, value)
            found += np.asarray(value, part.box.dtype).ravel().tolist()
        return found

    def values(self, observation: Any) -> list[int]:
        """Return the last argument of each of its facts."""
        return [cut(number) for cut, number in zip(self._cuts, self.raw(observation), strict=True)]

    def facts(self, observation: Any) -> list[str]:
        values = self.values(observation)
        facts = [f"{head}{value})" for head, value in zip(self._heads, values, strict=True)]
        for fact, value in zip(facts, values, strict=True):
            if value not in _WHOLE_NUMBERS:
                raise AsprlError(f"{fact} does not fit the 32 bits that a number in a fact has.", "bad_world")
        return facts


def _parts_of(
    space: Space[Any], path: tuple[Any, ...] = (), keys: tuple[Any, ...] = (), positions: tuple[int, ...] = ()
) -> Iterator[_Part]:
    if isinstance(space, spaces.Dict):
        for key, inner in space.spaces.items():
            yield from _parts_of(inner, (*path, key), (*keys, key), positions)
    elif isinstance(space, spaces.Tuple):
        for position, inner in enumerate(space.spaces):
            yield from _parts_of(inner, (*path, position), keys, (*positions, position))
    elif isinstance(space, spaces.Box):
        yield _Part(path, keys, positions, space, space)
    elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        yield _Part(path, keys, positions, space, spaces.Box(-np.inf, np.inf, space.shape, np.int64))
    else:
        yield _flattened(space)._replace(path=path, keys=keys, positions=positions)


def _flattened(space: Space[Any]) -> _Part:
    box = spaces.flatten_space(space)
    assert isinstance(box, spaces.Box)
    return _Part((), (), (), space, box, is_flattened=True)


def _places(parts: Sequence[_Part], parameters: Parameters) -> list[tuple[str, tuple[int, ...]]]:
    """Return the name and the indices of each number. `names` names each number, or each part of a tuple."""
    spelt = _spelt_keys([part.keys for part in parts])
    numbers = [(part, (*part.positions, *index)) for part in parts for index in np.ndindex(part.box.shape)]
    given = parameters.get("names")
    if given is None:
        return [(spelt[part.keys], indices) for part, indices in numbers]
    names = [str(name).strip() for name in (given if isinstance(given, tuple) else str(given).split(","))]
    usable = {name for name in names if re.fullmatch(r"[a-z][A-Za-z0-9_]*", name)} - {"not", "action", "admissible"}
    in_tuple = all(part.path[:1] == part.positions[:1] != () for part in parts)
    members = 1 + parts[-1].positions[0] if parts and in_tuple and not any(spelt) else len(numbers)
    if len(usable) == len(names) == len(numbers):
        return [(name, ()) for name in names]
    if len(usable) == len(names) == members:
        return [(names[indices[0]], indices[1:]) for _, indices in numbers]
    counts = " or ".join(map(str, sorted({members, len(numbers)})))
    raise AsprlError(f"names must be {counts} different names that start in lower case, like a,b, not {given!r}.")


def _spelt_keys(paths: Sequence[tuple[Any, ...]]) -> dict[tuple[Any, ...], str]:
    """Give each path of keys a name of its own. A key that needs no change keeps it."""
    texts = {keys: keys[0] if len(keys) == 1 and isinstance(keys[0], str) else repr(keys) for keys in paths}
    joined = {text: "_".join(map(_plain, keys)) or _UNNAMED for keys, text in texts.items()}
    spelt = spellings(joined, _TAKEN, joined.__getitem__)
    return {keys: spelt[text] for keys, text in texts.items()}


def _plain(key: object) -> str:
    letters = unicodedata.normalize("NFKD", str(key))
    return snake_case("".join(letter for letter in letters if not unicodedata.combining(letter)))
