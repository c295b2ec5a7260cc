"""Staying awake for a message that is about to come.

Waking an idle core takes longer than most requests do, above all in a virtual machine. So a process polls for a
moment before it sleeps, unless that would take the core from others.
"""

import os
from collections.abc import Callable
from time import monotonic

from asprl.load import idle_seconds

USUAL_SECONDS, BRIEF_SECONDS = 0.0005, 0.00006
"""To poll for. A private server is brief: its client polls too, and may be asking another, which needs the core."""
_PERIOD, _QUIET_SECONDS = 0.5, 0.04


class _Load:
    """Polling hides which cores are spare. So all processes stop it at the same moments, and look."""

    def __init__(self) -> None:
        self.has_spare_core = True
        self._idle_cores = 1.0
        """A running mean, since the kernel counts in hundredths of a second."""
        self.until = _next_period(monotonic())
        """When to look again."""
        self._began: tuple[float, float] | None = None
        """The time, and the cores' idle seconds, when polling was stopped."""

    def look(self, now: float) -> None:
        began, self._began = self._began, None
        if began and now - began[0] < _PERIOD:
            self._idle_cores = (self._idle_cores + min(1.0, (idle_seconds() - began[1]) / (now - began[0]))) / 2
            self.has_spare_core = self._idle_cores > 0.6
            self.until = _next_period(now)
        else:
            self.has_spare_core, self.until, self._began = False, now + _QUIET_SECONDS, (now, idle_seconds())


def _next_period(now: float) -> float:
    return now - now % _PERIOD + _PERIOD


_load = _Load()


def spin_until(is_ready: Callable[[], object], seconds: float = USUAL_SECONDS) -> None:
    """Poll for a moment, and give way to ZeroMQ's threads meanwhile. The caller then blocks."""
    if (now := monotonic()) > _load.until:
        _load.look(now)
    if _load.has_spare_core:
        ends = now + seconds
        while not is_ready() and monotonic() < ends:
            os.sched_yield()
