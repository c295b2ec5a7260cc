"""`--vary`: a set of problems made from the values of a world's parameters."""

from collections.abc import Iterable, Mapping
from itertools import product
from math import ceil
from typing import Any

from msgspec.structs import replace

from asprl.environment.identity import Identity
from asprl.environment.problem_sets import Member
from asprl.errors import AsprlError, shortened
from asprl.parameters import assignments, checked, plain
from asprl.records import Parameters

Variation = Mapping[str, Iterable[Any]]
"""By parameter, the values that it takes."""
_GROWTH_FACTORS = (2, 1.5, 1.01)


def members_varied(world: Identity, vary: Variation, given: Parameters | None = None) -> list[Member]:
    """Return a problem for each combination of the values, named as in `n=4`. `given` is what --set gave.

    Their sizes are not known, so they are numbered in the order of the values.
    """
    choices = plain(vary)
    if not isinstance(choices, dict) or not all(isinstance(values, tuple) and values for values in choices.values()):
        raise AsprlError(f"vary takes values for each key, as in {{'n': [4, 6]}}, not {shortened(repr(vary))}.")
    if both := choices.keys() & (given or {}).keys():
        raise AsprlError(f"The parameter {min(both)} is in both --set and --vary. Leave it out of one.")
    members: dict[str, Member] = {}
    for values in product(*choices.values()):
        chosen = checked(dict(zip(choices, values, strict=True)))
        name = ", ".join(assignments(chosen))
        members.setdefault(name, Member(name, world_with(world, chosen), len(members)))
    return list(members.values())


def members_with(members: Iterable[Member], parameters: Parameters) -> list[Member]:
    """Return the problems with further parameters."""
    if not parameters:
        return list(members)
    return [Member(one.name, world_with(one.world, parameters), one.size) for one in members]


def world_with(world: Identity, parameters: Parameters) -> Identity:
    return replace(world, parameters=checked({**world.parameters, **parameters}), fingerprint="")


def larger_members(world: Identity, vary: Variation) -> list[Member]:
    """Return problems beyond those of `vary`: twice as large, and less so for a world that refuses that.

    Each varied parameter whose values are whole numbers counts as a size. Without one, there are none.
    """
    choices = plain(vary)
    sizes = {key: max(own) for key, own in choices.items() if all(type(value) is int and value > 0 for value in own)}
    members = []
    for factor in _GROWTH_FACTORS if sizes else ():
        larger = {key: [ceil(factor * sizes[key]) if key in sizes else own[-1]] for key, own in choices.items()}
        members += members_varied(world, larger)
    return members


def varied_title(world: Identity, vary: Variation) -> str:
    """Return the likes of `vacuum with rooms=4,6,9`."""
    shared = replace(world, parameters={key: value for key, value in world.parameters.items() if key not in vary})
    listed = [f"{key}={','.join(map(str, values))}" for key, values in plain(vary).items()]
    return f"{shared} with {' and '.join(listed)}"
