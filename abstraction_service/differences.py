"""What changed between two sequences of atoms, found without hashing the runs that they share."""

from itertools import compress, count
from operator import ne

Atoms = tuple[str, ...]
Splice = tuple[int, int, Atoms]
"""A start and a stop in the old sequence, and the atoms that take the place of what lies between."""

_SHORT = 400
_FEW = 8
_WINDOWS = (8, 64, 512, 4096)
"""How far ahead to look for the place where the sequences agree again."""


def difference(old: Atoms, new: Atoms) -> tuple[list[str], list[str]]:
    """Return what to remove from `old`, and what to add, to get `new` in some order. Repeats count.

    An atom that only moved may be in both lists.
    """
    removed: list[str] = []
    added: list[str] = []
    if old == new:
        return removed, added
    for start, stop, atoms in _splices(old, new) or [(0, len(old), new)]:
        removed += old[start:stop]
        added += atoms
    if len(removed) > _FEW < len(added):
        before, after = set(removed), set(added)
        if len(before) == len(removed) and len(after) == len(added):
            return list(before - after), list(after - before)
    return removed, added


def _splices(old: Atoms, new: Atoms) -> list[Splice] | None:
    """Return nothing where the changes are too scattered to be worth finding."""
    if len(new) <= _SHORT:
        places = list(compress(count(), map(ne, old, new))) if len(old) == len(new) else None
        return [(i, i + 1, new[i : i + 1]) for i in places] if places and len(places) <= _FEW else None
    splices: list[Splice] = []
    i = j = 0
    while True:
        run = _shared_run(old, i, new, j)
        i, j = i + run, j + run
        if len(splices) > _FEW // 2 + i // 200 or not (meeting := _meeting(old, i, new, j)):
            return [*splices, (i, len(old), new[j:])] if 4 * j > len(new) else None
        if meeting == (i, j):
            return splices
        splices.append((i, meeting[0], new[j : meeting[1]]))
        i, j = meeting


def _shared_run(old: Atoms, i: int, new: Atoms, j: int) -> int:
    """Return for how many atoms the sequences agree from these places on."""
    most, run, step = min(len(old) - i, len(new) - j), 0, 32
    growing = True
    while step and run < most:
        step = min(step, most - run)
        if old[i + run : i + run + step] == new[j + run : j + run + step]:
            run += step
            step = min(2 * step, 1024) if growing else step
        else:
            step, growing = step // 2, False
    return run


def _meeting(old: Atoms, i: int, new: Atoms, j: int) -> tuple[int, int] | None:
    if i == len(old) or j == len(new):
        return len(old), len(new)
    for window in _WINDOWS:
        if common := next(filter(set(old[i : i + window]).__contains__, new[j : j + window]), None):
            return old.index(common, i), new.index(common, j)
        if i + window >= len(old) and j + window >= len(new):
            return len(old), len(new)
    return None
