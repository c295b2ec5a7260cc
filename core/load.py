"""How much of the machine is free."""

import os
import sys
from contextlib import suppress


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else list(range(os.cpu_count() or 1))


def idle_seconds() -> float:
    """Return a running total for the usable cores."""
    import psutil

    cores = psutil.cpu_times(percpu=True)
    return sum(cores[core].idle for core in usable_cores() if core < len(cores))


def own_seconds() -> float:
    """Return a running total of the CPU time of this process and of all below it."""
    import psutil

    total = 0.0
    for process in (own := psutil.Process(), *own.children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def free_gigabytes() -> int:
    import psutil

    return psutil.virtual_memory().available >> 30
