"""The limits of a search: time, memory, and the user's patience."""

import time
from collections.abc import Callable
from math import inf

import psutil


class Stopped(Exception):
    """Raised inside a search that has to end. `reason` becomes the search's ending."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Budget:
    def __init__(self, seconds: float = inf, memory: float = inf, cores: int = 1) -> None:
        self.seconds, self.memory, self.cores = seconds, memory, cores
        self.helpers: list[int] = []
        """The ids of other processes whose memory counts."""
        self._interrupted = False
        self.caches: list[Callable[[], None]] = []
        """Functions that free memory, and change no result."""
        self._started = self._due = time.monotonic()
        self._freed_at = 0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def interrupt(self) -> None:
        self._interrupted = True

    def check(self) -> None:
        if self._interrupted:
            raise Stopped("interrupt")
        if (now := time.monotonic()) < self._due:
            return
        if now - self._started > self.seconds:
            raise Stopped("time")
        self._due = now + 0.1
        used = psutil.Process().memory_info().rss + sum(map(_own_memory, self.helpers))
        if used > 0.9 * self.memory:
            raise Stopped("memory")
        # Python keeps what is freed for reuse, so freeing again only helps once the process has grown.
        if used > max(0.4 * self.memory, self._freed_at + 0.03 * self.memory):
            self._freed_at = used
            for free in self.caches:
                free()


def _own_memory(pid: int) -> int:
    """Return what a forked process does not share with its parent."""
    try:
        return int(psutil.Process(pid).memory_full_info().uss)
    except psutil.Error:
        return 0
