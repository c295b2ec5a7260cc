"""The worlds that come with asprl."""

from collections.abc import Collection

from asprl.environment.identity import Identity, identify

_BY_ABSTRACTION = {"blocks-otterlo": "blocks:3", "vacuum-nearest": "vacuum"}
_BY_PREDICATE = {"on/2": "blocks:5", "obj/2": "MiniGrid-DoorKey-8x8-v0"}


def usual_world(abstraction: str, reads: Collection[str]) -> Identity | None:
    """Return the built-in world that an abstraction is likely meant for, given the predicates that it reads."""
    if "sees/2" in reads and "direction/1" in reads:
        return identify(_BY_PREDICATE["obj/2"], {"view": "partial"})
    name = _BY_ABSTRACTION.get(abstraction) or next((_BY_PREDICATE[p] for p in reads if p in _BY_PREDICATE), None)
    return identify(name) if name else None
