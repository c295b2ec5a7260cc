"""Limits on the time and memory of one solve.

Grounding cannot be interrupted. So clingo either works in a helper process, which is killed when it passes a limit,
or in a process that has called `watch`, which then reports the fault and ends.
"""

import os
import resource
import sys
import threading
import time
from collections.abc import Callable

from asprl import limits
from asprl.errors import AsprlError
from asprl.records import State
from asprl.states import fault_in

current: tuple[float, State | None] | None = None
"""When the work in progress began, and on which state, if any. Solvers set this; it costs nothing unless watched."""
self_guarding = False
"""Whether this process may be ended by a program that it reads."""
awake = threading.Event()
"""A process that is idle may clear this, so that its watch uses no CPU."""
awake.set()
_limits: tuple[float, int] | None = None
_HINT = "Does a rule count upwards without a bound?"


def seconds() -> float:
    return _limits[0] if _limits else limits.SOLVE_SECONDS


def megabytes() -> int:
    return _limits[1] if _limits else limits.SOLVE_MEGABYTES


def out_of_time() -> tuple[str, str]:
    """Return the reason and the code of the error."""
    return f"A solve passed the limit of {seconds():g} s. {_HINT}", "time_limit"


def out_of_memory() -> tuple[str, str]:
    return f"A solve passed the limit of {megabytes()} MB. {_HINT}", "memory_limit"


def watch(
    report: Callable[[AsprlError], None],
    seconds: float = limits.SOLVE_SECONDS,
    megabytes: int = limits.SOLVE_MEGABYTES,
) -> None:
    """From now on, call `report` and exit with status 2 if a solve in this process passes a limit."""
    global _limits, self_guarding
    _limits, self_guarding = (seconds, megabytes), True

    def run() -> None:
        state, reason, code = _overrun()
        try:
            report(fault_in(state, f"{reason} It happened", code) if state else AsprlError(reason, code))
        finally:
            os._exit(2)

    threading.Thread(target=run, daemon=True).start()


def cap_address_space(megabytes: int) -> None:
    """Set a backstop for one huge allocation, which a look at the memory in use would see too late."""
    if sys.platform == "linux":
        ceiling = (2 * megabytes + 1536) << 20
        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        resource.setrlimit(resource.RLIMIT_AS, (ceiling if hard < 0 else min(ceiling, hard), hard))


def resident_megabytes(process: int | None = None) -> int:
    """Of this process, or of the one with that id; 0 if it is gone."""
    import psutil

    try:
        return psutil.Process(process).memory_info().rss >> 20
    except psutil.NoSuchProcess:
        return 0


def _overrun() -> tuple[State | None, str, str]:
    usual = 0
    while True:
        awake.wait()
        time.sleep(0.05)
        if (solve := current) is None or (elapsed := time.monotonic() - solve[0]) < 0.05:
            usual = 0
            continue
        usual = usual or resident_megabytes()
        if elapsed > seconds() - 0.1:
            return solve[1], *out_of_time()
        if resident_megabytes() - usual > megabytes():
            return solve[1], *out_of_memory()
