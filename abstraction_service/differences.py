"""What changed between two long sequences of atoms, found without hashing the runs that they share."""

from collections.abc import Sequence

_WINDOWS = (8, 64, 512, 4096)
"""How far ahead to look for the place where the sequences agree again."""


def difference(old: Sequence[str], new: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return what to remove from `old`, and what to add, to get `new` in some order. Repeats count.

    An atom that only moved may be in both lists.
    """
    removed: list[str] = []
    added: list[str] = []
    if old is new:
        return removed, added
    i = j = 0
    for _ in range(4 + len(new) // 200):  # Beyond so many scattered changes, sets are quicker.
        run = _shared_run(old, i, new, j)
        i, j = i + run, j + run
        if i == len(old) or j == len(new):
            return [*removed, *old[i:]], [*added, *new[j:]]
        if (meeting := _meeting(old, i, new, j)) is None:
            break
        removed += old[i : meeting[0]]
        added += new[j : meeting[1]]
        i, j = meeting
    before, after = set(old[i:]), set(new[j:])
    if len(before) < len(old) - i or len(after) < len(new) - j:
        return [*removed, *old[i:]], [*added, *new[j:]]
    return [*removed, *(before - after)], [*added, *(after - before)]


def _shared_run(old: Sequence[str], i: int, new: Sequence[str], j: int) -> int:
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


def _meeting(old: Sequence[str], i: int, new: Sequence[str], j: int) -> tuple[int, int] | None:
    for window in _WINDOWS:
        if common := next(filter(set(old[i : i + window]).__contains__, new[j : j + window]), None):
            return old.index(common, i), new.index(common, j)
        if i + window >= len(old) and j + window >= len(new):
            return len(old), len(new)
    return None
