"""A count that a process shares with its forks."""

import os
from mmap import mmap

_SLOTS = 512


class Tally:
    """Each process adds to a slot of its own, since a lock could be left held by one that is stopped."""

    def __init__(self) -> None:
        self._slots = memoryview(mmap(-1, 8 * _SLOTS)).cast("q")

    def add(self, count: int) -> None:
        self._slots[os.getpid() % _SLOTS] += count

    @property
    def total(self) -> int:
        return sum(self._slots)
