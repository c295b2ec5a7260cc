"""What is free, on a machine of 64 cores and 100 GB, in control groups laid out as Linux does."""

import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from asprl import load

GB = 1 << 30


@pytest.fixture(autouse=True)
def large_machine(monkeypatch):
    monkeypatch.setattr(load, "_MEMBERSHIP", Path("membership"))
    monkeypatch.setattr(load, "_GROUPS", Path("groups"))
    monkeypatch.setattr(load, "usable_cores", lambda: list(range(64)))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100 * GB))
    load._core_quota.cache_clear()
    yield
    load._core_quota.cache_clear()


def version_2(folder, cores="max 100000", memory="max"):
    files = {"cpu.max": cores, "memory.max": memory, "memory.current": 3 * GB, "memory.stat": f"inactive_file {GB}"}
    return {f"{folder}/{name}": text for name, text in files.items()}


def version_1(quota, memory):
    return {
        "cpu,cpuacct/cpu.cfs_quota_us": quota,
        "cpu,cpuacct/cpu.cfs_period_us": 100_000,
        "memory/memory.limit_in_bytes": memory,
        "memory/memory.usage_in_bytes": 3 * GB,
        "memory/memory.stat": f"inactive_file 0\ntotal_inactive_file {GB}",
    }


OLD_DOCKER = "4:memory:/docker/1f\n2:cpu,cpuacct:/docker/1f\n0::/"
SYSTEMS = {
    "container": ("0::/", version_2(".", "150000 100000", 6 * GB), 2, 4),
    "small container": ("0::/", version_2(".", "10000 100000", GB), 1, 0),
    "generous container": ("0::/", version_2(".", "9900000 100000", 500 * GB), 64, 100),
    "step of a batch job": ("0::/job/step", version_2("job", "400000 100000", 8 * GB) | version_2("job/step"), 4, 6),
    "no limit": ("0::/user", version_2("user"), 64, 100),
    "old container": (OLD_DOCKER, version_1(300_000, 5 * GB), 3, 3),
    "old container without a limit": (OLD_DOCKER, version_1(-1, 2**63 - 4096), 64, 100),
    "nothing mounted": ("0::/user", {}, 64, 100),
    "unknown format": ("something new", {}, 64, 100),
}


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_tightest_limit_counts(system):
    membership, files, cores, gigabytes = SYSTEMS[system]
    Path("membership").write_text(f"{membership}\n")
    for name, text in files.items():
        Path("groups", name).parent.mkdir(parents=True, exist_ok=True)
        Path("groups", name).write_text(f"{text}\n")
    assert load.core_count() == cores
    assert load.free_gigabytes() == gigabytes
    assert (load.idle_seconds() > 0) == (cores == 64)


def test_where_psutil_cannot_be_loaded_nothing_is_free(monkeypatch):
    monkeypatch.setitem(sys.modules, "psutil", None)
    assert (load.idle_seconds(), load.free_gigabytes(), load.core_count()) == (0, 0, 64)


def test_where_psutil_fails_nothing_is_free(monkeypatch):
    def denied(**_):
        raise psutil.AccessDenied

    monkeypatch.setattr(psutil, "cpu_times", denied)
    monkeypatch.setattr(psutil, "virtual_memory", denied)
    assert (load.idle_seconds(), load.free_gigabytes()) == (0, 0)
