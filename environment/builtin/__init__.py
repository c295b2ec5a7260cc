"""The worlds that come with asprl."""

from collections.abc import Collection

_BY_ABSTRACTION = {"blocks-otterlo": "blocks:3", "vacuum-nearest": "vacuum"}
_BY_PREDICATE = {"on/2": "blocks:5", "obj/2": "MiniGrid-DoorKey-8x8-v0"}


def usual_world(abstraction: str, reads: Collection[str]) -> str | None:
    """Return the built-in world that an abstraction is likely meant for, given the predicates that it reads."""
    return _BY_ABSTRACTION.get(abstraction) or next((_BY_PREDICATE[p] for p in reads if p in _BY_PREDICATE), None)
