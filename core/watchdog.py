"""Limits on the time and memory of one solve.

Grounding cannot be interrupted, so all that can be done about a runaway is to report it and end the process.
"""

import os
import threading
import time
from collections.abc import Callable

from asprl import limits
from asprl.errors import AsprlError
from asprl.records import State
from asprl.states import fault_in

current: tuple[float, State] | None = None
"""When the solve in progress began, and on what. Solvers set this; it costs nothing unless watched."""


def watch(
    report: Callable[[AsprlError], None],
    seconds: float = limits.SOLVE_SECONDS,
    megabytes: int = limits.SOLVE_MEGABYTES,
) -> None:
    """From now on, call `report` and exit with status 2 if a solve in this process passes a limit."""

    def overrun() -> AsprlError:
        usual = 0
        while True:
            time.sleep(0.05)
            if (solve := current) is None or (elapsed := time.monotonic() - solve[0]) < 0.05:
                usual = 0
                continue
            usual = usual or resident_megabytes()
            hint = "Does a rule count upwards without a bound? It happened"
            if elapsed > seconds - 0.1:
                return fault_in(solve[1], f"A solve passed the limit of {seconds:g} s. {hint}", "time_limit")
            if resident_megabytes() - usual > megabytes:
                reason = f"A solve passed the limit of {megabytes} MB. {hint}"
                return fault_in(solve[1], reason, "memory_limit")

    def run() -> None:
        error = overrun()
        try:
            report(error)
        finally:
            os._exit(2)

    threading.Thread(target=run, daemon=True).start()


def resident_megabytes() -> int:
    import psutil

    return psutil.Process().memory_info().rss >> 20
