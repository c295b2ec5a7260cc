"""Staying awake for a message that is about to come.

Waking an idle core takes longer than most requests do, above all in a virtual machine. That matters where
one client waits for each answer in turn. With several, the cores have better things to do.
"""

import os
from collections.abc import Callable
from time import monotonic

_SPIN_SECONDS = 0.0005
_CROWDED_SECONDS = 0.002
_PAUSE_SECONDS = 0.05
_paused_until = 0.0


def spin_until(is_ready: Callable[[], object]) -> None:
    """Poll for a moment, and give way to any other process meanwhile. The caller then blocks."""
    global _paused_until
    last = began = monotonic()
    while began > _paused_until and not is_ready():
        os.sched_yield()
        now = monotonic()
        if now - last > _CROWDED_SECONDS:
            # Another process had the core for a whole turn. One that sleeps would have been woken sooner.
            _paused_until = now + _PAUSE_SECONDS
        elif now - began > _SPIN_SECONDS:
            return
        last = now
