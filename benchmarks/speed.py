"""Steps per second of a whole `asprl train` command, beside RLASP-core's learning loop."""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

import psutil
from peer import ask_peer, peer_parser, programs

BLOCKS = ("blocks", "blocksworld_stackordered.lp")
ROOMS = ("minigrid-rooms", "minigrid_restricted_actions_v2.lp")


@dataclass
class Workload:
    env: str
    programs: tuple[str, str]
    alpha: float
    episodes: dict[str, int]
    """A first guess for each mode; it is raised until the command lasts long enough."""


def workload(env, programs, alpha, *episodes):
    return Workload(env, programs, alpha, dict(zip(("ours", "theirs", "single"), episodes, strict=False)))


WORKLOADS = [
    workload("blocks:5", BLOCKS, 0.05, 3800, 3800, 8500),
    workload("blocks:20", BLOCKS, 0.01, 105, 50, 330),
    workload("MiniGrid-DoorKey-8x8-v0", ROOMS, 0.00001, 36, 14, 105),
    workload("MiniGrid-MultiRoom-N2-S4-v0", ROOMS, 0.001, 260, 90, 1100),
    workload("MiniGrid-FourRooms-v0", ROOMS, 0.001, 120, 24, 380),
    workload("blocks:50", BLOCKS, 0.01, 14),
    workload("blocks:200", BLOCKS, 0.01, 1),
    workload("MiniGrid-DoorKey-16x16-v0", ROOMS, 0.00001, 8),
    workload("MiniGrid-MultiRoom-N6-v0", ROOMS, 0.001, 80),
]
MODES = {"ours": "20 seeds", "theirs": "20 seeds, the peer's program", "single": "1 seed"}


def constants(load):
    """Return the thesis's alpha, epsilon and q0."""
    return (load.alpha, 0.05, -1) if load.programs is BLOCKS else (load.alpha, 0.2, 0.3)


def run_command(options):
    """Return the steps, wall seconds, CPU seconds of all processes, and the largest process in MB."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "asprl.cli", "train", *map(str, options), "--json", "--out", folder]
        start = time.perf_counter()
        process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        cpu, peak = {}, 0
        while True:
            try:
                out, err = process.communicate(timeout=0.25)
                break
            except subprocess.TimeoutExpired:
                for member in (process, *process.children(recursive=True)):
                    try:
                        cpu[member.pid] = sum(member.cpu_times()[:2])
                        peak = max(peak, member.memory_info().rss >> 20)
                    except psutil.Error:
                        continue
        wall = time.perf_counter() - start
    if process.returncode:
        sys.exit(err)
    return json.loads(out)["steps"], wall, sum(cpu.values()), peak


def measure(arguments, load, mode):
    alpha, epsilon, q0 = constants(load)
    program = programs(arguments) / load.programs[1] if mode == "theirs" else load.programs[0]
    options = [load.env, "--abstraction", program, "--learner", "q-learning", "--gamma", 1]
    options += ["--alpha", alpha, "--epsilon", epsilon, "--q0", q0, "--seeds", 1 if mode == "single" else 20]
    options += ["--time-limit", "bootstrap" if load.programs is BLOCKS else "terminal"]
    episodes = max(1, round(load.episodes[mode] * arguments.seconds / 15))
    while (result := run_command([*options, "--episodes", episodes]))[1] < arguments.seconds:
        episodes = int(episodes * 1.25 * arguments.seconds / result[1]) + 1
    return episodes, *result


def main():
    parser = peer_parser(__doc__)
    parser.add_argument("--seconds", type=float, default=15, help="the least that a command lasts")
    parser.add_argument("--envs", nargs="+", default=[load.env for load in WORKLOADS])
    parser.add_argument("--modes", nargs="+", choices=MODES, default=list(MODES))
    arguments = parser.parse_args()
    print("| Workload | Mode | Episodes | Steps | Wall s | CPU s | Largest MB | Steps/s | Peer | Ratio |")
    print("| --- " * 10 + "|")
    for load in (load for load in WORKLOADS if load.env in arguments.envs):
        peer = ask_peer(arguments, "rate", load.env, load.programs[1], arguments.seconds / 2, *constants(load))
        for mode in (mode for mode in load.episodes if mode in arguments.modes):
            episodes, steps, wall, cpu, peak = measure(arguments, load, mode)
            cells = [load.env, MODES[mode], f"{episodes:,}", f"{steps:,}", f"{wall:.1f}", f"{cpu:.1f}", peak]
            cells += [f"{steps / wall:,.0f}", f"{peer:.0f}", f"**{steps / wall / peer:.1f}**"]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
