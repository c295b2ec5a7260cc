"""Polling: staying awake for a message that is about to come.

Waking an idle core takes longer than most requests do, above all in a virtual machine. So a process polls for a
moment before it sleeps, unless that would take the core from others.
"""

import os
from collections.abc import Callable
from time import monotonic
from typing import NamedTuple

from asprl.load import idle_seconds

USUAL_SECONDS = 0.0005
"""How long to poll, which is enough for most replies."""
BRIEF_SECONDS = 0.00006
"""For a private server. Its client polls too, and may be asking the other service, which needs the core."""
_PERIOD = 0.5
"""Seconds from one look at the cores to the next."""
_QUIET_SECONDS = 0.04
"""How long a look takes. The kernel counts idle time in hundredths of a second."""
_SPARE = 0.6
"""The share of the time for which some core must be idle."""


class _Look(NamedTuple):
    began: float
    idle_seconds: float


class _Load:
    """Whether a core is spare. Polling hides that, so all processes stop it at the same moments, and look."""

    def __init__(self) -> None:
        self.has_spare_core = True
        self.next_change = _next_period(monotonic())
        self._idle_share = 1.0
        """A running mean over the looks."""
        self._look: _Look | None = None

    def update(self, now: float) -> None:
        """End the look that is under way, or else begin one."""
        look = self._look
        if look and now - look.began < _PERIOD:
            share = (idle_seconds() - look.idle_seconds) / (now - look.began)
            self._idle_share = (self._idle_share + min(1.0, share)) / 2
            self.has_spare_core = self._idle_share > _SPARE
            self.next_change = _next_period(now)
            self._look = None
        else:
            self.has_spare_core = False
            self.next_change = now + _QUIET_SECONDS
            self._look = _Look(now, idle_seconds())


def _next_period(now: float) -> float:
    return now - now % _PERIOD + _PERIOD


_load = _Load()


def spin_until(is_ready: Callable[[], object], seconds: float = USUAL_SECONDS) -> None:
    """Poll for a moment, and give way to ZeroMQ's threads meanwhile. The caller then blocks."""
    now = monotonic()
    if now > _load.next_change:
        _load.update(now)
    if _load.has_spare_core:
        deadline = now + seconds
        while not is_ready() and monotonic() < deadline:
            os.sched_yield()
