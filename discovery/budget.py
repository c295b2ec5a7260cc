"""The limits of a discovery: time, memory, and the user's patience.

Work that is handed to a `Budget` needs no checks of its own. A thread watches the limits, and raises an exception in
the middle of the work, as Ctrl-C does. So such work keeps its best result where it can be read afterwards, and what
it may have left half changed, such as a solver or a connection, is not used again.
"""

import ctypes
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from math import inf
from typing import TypeVar

import psutil

from asprl.processes import on_signal

T = TypeVar("T")

SEARCH_SHARE = 0.9
"""Of the time and of the memory. The rest is for scoring and saving what was found."""
LEAST_FINISHING_SECONDS = 3.0
"""Even a search that was stopped is worth a rough score."""
_CACHE_SHARE = 0.4
"""Above this share of the memory, caches are emptied."""
_REGROWTH_SHARE = 0.03
"""Python keeps what is freed for reuse, so emptying caches again helps only once the process has grown by this much."""
_OWN_BYTES = 200e6
"""asprl takes no more than this before it begins. What a process holds beyond that is its caller's."""
_WATCH_SECONDS = 0.1
_INSIST_SECONDS = 1.0
"""A world may swallow an exception, so it is raised again after this long, which leaves time to clean up."""
_WAKE = signal.SIGURG
"""It ends a wait in the main thread. By default it is ignored, so one that comes late does no harm."""


class Stopped(Exception):
    """Work had to end. `reason` is `time`, `memory` or `interrupt`, unless the work itself gave another."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Budget:
    """So many seconds from now, bytes of memory and processes."""

    def __init__(self, seconds: float = inf, memory: float = inf, cores: int = 1) -> None:
        self.seconds = seconds
        self.memory = memory
        self.cores = cores
        self.helpers: list[int] = []
        """The ids of other processes whose memory counts."""
        self.interrupts = 0
        """How often the user has asked to stop."""
        self._started = time.monotonic()
        self._callers_bytes = max(0.0, psutil.Process().memory_info().rss - _OWN_BYTES)
        self._used_bytes = 0.0
        self._ran_out_of_memory = False
        self._emptied_at_bytes = 0.0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def is_spent(self) -> bool:
        """Whether `run` would stop at once."""
        return bool(self.interrupts) or self._ran_out_of_memory or self.elapsed > self._deadline()

    @contextmanager
    def shortened(self, share: float) -> Iterator[None]:
        """Give what is run meanwhile only a share of the time that is left, so that other work can follow."""
        whole = self.seconds
        self.seconds = min(whole, share * whole + (1 - share) * self.elapsed)
        try:
            yield
        finally:
            self.seconds = whole

    def interrupt(self) -> None:
        self.interrupts += 1

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Let Ctrl-C and SIGTERM stop only work that is run by this budget, so that saving is never cut short."""
        with on_signal(self.interrupt), ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                stack.callback(signal.signal, _WAKE, signal.signal(_WAKE, lambda *_: None))
            yield

    def run(self, work: Callable[[], T], least_seconds: float = 0.0) -> T:
        """Return what `work` returns, or raise `Stopped` once a search has to end, whatever `work` is doing.

        Work without which nothing could be saved may ask for `least_seconds`, however little is left.
        """
        deadline = self._deadline()
        if least_seconds:
            return self._within(work, max(deadline, self.elapsed + least_seconds), inf, 0)
        if self._ran_out_of_memory:
            raise Stopped("memory")
        return self._within(work, deadline, SEARCH_SHARE * self.memory, 0)

    def finish(self, work: Callable[[], T]) -> T:
        """Like `run`, for the scoring after a search. It has a share of its own, and outlives one earlier Ctrl-C."""
        memory = max(self.memory, self._measure() + (1 - SEARCH_SHARE) * self.memory + _OWN_BYTES)
        return self._within(work, self.elapsed + self.finishing_seconds(), memory, min(self.interrupts, 1))

    def finishing_seconds(self) -> float:
        """Return how long `finish` would allow, if it were called now."""
        share = 0.0 if self.interrupts else (1 - SEARCH_SHARE) * self.seconds
        return max(share, LEAST_FINISHING_SECONDS)

    def should_empty_caches(self) -> bool:
        """Return whether memory is getting short. Whoever is told so is expected to act on it."""
        if self._used_bytes <= max(_CACHE_SHARE * self.memory, self._emptied_at_bytes + _REGROWTH_SHARE * self.memory):
            return False
        self._emptied_at_bytes = self._used_bytes
        return True

    def _deadline(self) -> float:
        """A short search leaves more than its share for finishing, but keeps half of the time."""
        return min(SEARCH_SHARE * self.seconds, max(self.seconds - LEAST_FINISHING_SECONDS, self.seconds / 2))

    def _within(self, work: Callable[[], T], deadline: float, memory: float, interrupts: int) -> T:
        def reason_to_stop() -> str | None:
            if self.interrupts > interrupts:
                return "interrupt"
            if self.elapsed > deadline:
                return "time"
            if self._measure() > memory:
                self._ran_out_of_memory = True
                return "memory"
            return None

        if reason := reason_to_stop():
            raise Stopped(reason)
        return _Watch(reason_to_stop).guard(work)

    def _measure(self) -> float:
        own = psutil.Process().memory_info().rss - self._callers_bytes
        self._used_bytes = own + sum(map(_unshared_bytes, list(self.helpers)))
        return self._used_bytes


class _Watch(threading.Thread):
    """Raises an exception in the thread that made it, once there is a reason to stop."""

    def __init__(self, reason_to_stop: Callable[[], str | None]) -> None:
        super().__init__(daemon=True)

        class Strike(BaseException):
            """`except Exception` lets it pass. Each watch has its own, so that one can guard another."""

        self._strike = Strike
        self._reason_to_stop = reason_to_stop
        self._reason = ""
        self._guarded = threading.get_ident()
        self._armed = True
        self._over = threading.Event()

    def guard(self, work: Callable[[], T]) -> T:
        try:
            try:
                self.start()
                return work()
            finally:
                self._armed = False  # First, since a strike can land at any call.
                self._over.set()
                self.join()  # One that is on its way lands here at the latest.
        except self._strike:
            raise Stopped(self._reason) from None

    def run(self) -> None:
        while not self._over.wait(_INSIST_SECONDS if self._reason else _WATCH_SECONDS):
            self._reason = self._reason or self._reason_to_stop() or ""
            if self._reason and self._armed:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(self._guarded), ctypes.py_object(self._strike)
                )
                signal.pthread_kill(self._guarded, _WAKE)


def _unshared_bytes(pid: int) -> int:
    """Return what a forked process does not share with its parent."""
    try:
        return int(psutil.Process(pid).memory_full_info().uss)
    except psutil.Error:
        return 0
