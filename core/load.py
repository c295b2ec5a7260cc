"""How much of the machine is free, within the limits that a container or a batch system sets by control groups.

The answers only tune how work is shared. So where the system gives none, they are cautious, and nothing is raised.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from math import ceil, inf
from pathlib import Path

_MEMBERSHIP = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> list[int]:
    """Return the numbers of the cores that this process may run on."""
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else list(range(os.cpu_count() or 1))


def core_count() -> int:
    """Return how many processes can be kept busy at once."""
    return ceil(min(len(usable_cores()), _core_quota()))


def idle_seconds() -> float:
    """Return a running total for the usable cores. Under a quota it stands still, as idle cores are not ours to use."""
    usable = usable_cores()
    if _core_quota() < len(usable):
        return 0.0
    try:
        import psutil

        cores = psutil.cpu_times(percpu=True)
    except Exception:  # Even the import fails in a process that has since become another user.
        return 0.0
    return sum(cores[core].idle for core in usable if core < len(cores))


def free_gigabytes() -> int:
    """Return how much more memory this process and its children may take."""
    try:
        import psutil

        available = psutil.virtual_memory().available
    except Exception:
        return 0
    return max(0, min([available, *_bytes_below_limits()])) >> 30


@cache
def _core_quota() -> float:
    """Return how many cores' worth of time is allowed. A group without a limit says `max` or -1."""
    quotas = [inf]
    for group in _groups("cpu"):
        with suppress(OSError, ValueError):  # Version 2
            quota, period = (group / "cpu.max").read_text().split()
            quotas.append(int(quota) / int(period))
        with suppress(OSError, ValueError):  # Version 1
            quotas.append(_number(group / "cpu.cfs_quota_us") / _number(group / "cpu.cfs_period_us"))
    return min(quota for quota in quotas if quota > 0)


def _bytes_below_limits() -> Iterator[int]:
    """Yield what is left of each limit on memory. Cached files that are not in use give way, so they count as free."""
    for group in _groups("memory"):
        for limit, used, cached in (
            ("memory.max", "memory.current", "inactive_file"),  # Version 2
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),  # Version 1
        ):
            with suppress(OSError, ValueError):
                statistics = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
                yield _number(group / limit) - _number(group / used) + int(statistics.get(cached, 0))


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's control group and of those above it, since the limits of all apply."""
    with suppress(OSError, ValueError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):  # Version 2 has one tree for all.
                group = Path(name.lstrip("/"))
                yield from (_GROUPS / controllers / folder for folder in (group, *group.parents))


def _number(path: Path) -> int:
    return int(path.read_text())
