"""What asprl takes of a machine: side by side with itself, in a long run, and when idle."""

import contextlib
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from itertools import pairwise
from pathlib import Path

import psutil
from rows import heading, row

COMMAND = [sys.executable, "-P", "-m", "asprl.cli"]
RUNS = [
    "blocks:20 --episodes 150",
    "Taxi-v4 --episodes 300",
    "blocks:20 --episodes 100 --seeds 20",
    "MiniGrid-FourRooms-v0 --abstraction minigrid-rooms --episodes 100 --seeds 20",
]
SWEEP = (
    'env = ["blocks:6", "blocks:12"]\nseeds = 5\nepisodes = 2000\nlearner = "q-learning"\nalpha = [0.05, 0.1, 0.3]\n'
)


def start(command):
    return psutil.Popen([*COMMAND, *command.split()], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def seconds_of(*commands):
    began = time.perf_counter()
    if any([process.wait() for process in list(map(start, commands))]):  # noqa: C419  Each is awaited.
        sys.exit(f"One of these failed: {commands}")
    return f"{time.perf_counter() - began:.1f}"


def family(process):
    return [process, *process.children(recursive=True)]


def together():
    heading("`asprl train --learner q-learning`", "Seconds alone", "Two at once")
    for number, run in enumerate(RUNS):
        alone, *pair = (f"train {run} --learner q-learning --out {number}-{copy}" for copy in range(3))
        row(f"`{run}`", seconds_of(alone), seconds_of(*pair))
    Path("sweep.toml").write_text(SWEEP)
    print(f"A sweep of six runs: {seconds_of('sweep sweep.toml')} s")


def long():
    """By quarter of a run's time: thousands of steps a second, and the most megabytes of all its processes."""
    heading("`asprl train`", "Steps", "Thousands a second", "Megabytes")
    for number, run in enumerate(
        ["blocks:20 --episodes 3000", "MiniGrid-FourRooms-v0 --abstraction minigrid-rooms --episodes 2000"]
    ):
        process, marks = start(f"train {run} --seeds 20 --out {number}"), []
        steps, path = 0, Path(str(number), "episodes.csv")
        while not path.exists():
            time.sleep(0.05)
        with path.open() as rows:
            next(rows)
            while not path.with_name("policy.lp").exists() and process.poll() is None:
                steps += sum(int(line.split(",")[3]) for line in rows if line.count(",") == 6)
                with contextlib.suppress(psutil.Error):
                    marks.append((time.monotonic(), steps, sum(p.memory_info().rss for p in family(process)) >> 20))
                time.sleep(0.5)
        process.wait()
        quarters = [marks[a : b + 1] for a, b in pairwise((len(marks) - 1) * i // 4 for i in range(5))]
        rates = (f"{(q[-1][1] - q[0][1]) / (q[-1][0] - q[0][0]) / 1000:.1f}" for q in quarters)
        row(
            f"`{run} --seeds 20`",
            f"{steps:,}",
            ", ".join(rates),
            ", ".join(str(max(m[2] for m in q)) for q in quarters),
        )


def idle():
    """CPU seconds in the 20 seconds after a run."""
    servers = [start(f"serve {name} --bind ipc://{name}") for name in ("environment", "abstraction")]
    try:
        seconds_of("train blocks:8 --environment-at ipc://environment --abstraction-at ipc://abstraction --wait 20")
        time.sleep(1)
        processes = [process for server in servers for process in family(server)]
        before = sum(sum(process.cpu_times()[:2]) for process in processes)
        time.sleep(20)
        print(f"{len(processes)} processes: {sum(sum(p.cpu_times()[:2]) for p in processes) - before:.2f} s")
    finally:
        for server in servers:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("together", "long", "idle"))
    measure = globals()[parser.parse_args().measure]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        measure()
