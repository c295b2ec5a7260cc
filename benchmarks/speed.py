"""Whole `asprl train` commands through separate processes, beside the same in one, and beside RLASP-core's loop.

With a checkout of the peer, it runs the thesis's tasks with 20 seeds. Without, it runs one seed with no option.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from peer import ask_peer, peer_parser
from rows import heading, row

BLOCKS = ("blocks", "blocksworld_stackordered.lp", 0.05, -1, "bootstrap")
ROOMS = ("minigrid-rooms", "minigrid_restricted_actions_v2.lp", 0.2, 0.3, "terminal")
"""Our abstraction, the peer's, and the thesis's epsilon, q0 and meaning of the step limit."""
THESIS = [
    ("blocks:5", BLOCKS, 0.05, 6000),
    ("blocks:20", BLOCKS, 0.01, 400),
    ("MiniGrid-DoorKey-8x8-v0", ROOMS, 0.00001, 150),
    ("MiniGrid-MultiRoom-N2-S4-v0", ROOMS, 0.001, 600),
    ("MiniGrid-FourRooms-v0", ROOMS, 0.001, 300),
    ("blocks:50", BLOCKS, 0.01, 30),
    ("blocks:200", BLOCKS, 0.01, 2),
]
BUILT_IN = (
    "blocks:5 blocks:20 blocks-any:10 Taxi-v4 CliffWalking-v1 FrozenLake-v1 FrozenLake8x8-v1 grid:walls grid:slip "
    "vacuum sokoban sliding-puzzle cafe/training MiniGrid-DoorKey-8x8-v0 MiniGrid-FourRooms-v0 BabyAI-GoToLocal-v0 "
    "MountainCar-v0 CartPole-v1 blocks:50"
)


def train(*options):
    """Return the wall seconds, the steps and the episodes."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "asprl.cli", "train", *map(str, options), "--json", "--out", folder]
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True)
        wall = time.perf_counter() - start
        if done.returncode:
            sys.exit(done.stderr)
        return wall, json.loads(done.stdout)["steps"], (Path(folder) / "episodes.csv").read_text()


def both_ways(*options):
    """Return the steps, and the seconds in three processes and in one."""
    (three, steps, episodes), (one, _, same) = train(*options), train(*options, "--in-process")
    if episodes != same:
        sys.exit(f"The episodes differ for {options}.")
    return steps, three, one


def twenty_seeds(arguments):
    heading("Task", "Episodes", "Steps", "Seconds", "In one process", "Ratio", "Peer's steps/s", "Times the peer")
    for env, (abstraction, theirs, epsilon, q0, time_limit), alpha, episodes in THESIS:
        if arguments.envs and env not in arguments.envs:
            continue
        peer = ask_peer(arguments, "rate", env, theirs, arguments.seconds, alpha, epsilon, q0)
        options = ["--abstraction", abstraction, "--learner", "q-learning", "--gamma", 1, "--alpha", alpha]
        options += ["--epsilon", epsilon, "--q0", q0, "--time-limit", time_limit, "--episodes", episodes]
        steps, three, one = both_ways(env, *options, "--seeds", 20)
        times = f"{three:.1f}", f"{one:.1f}", f"{three / one:.2f}"
        row(env, f"{episodes:,}", f"{steps:,}", *times, f"{peer:.0f}", f"**{steps / three / peer:.0f}**")


def one_seed(arguments):
    heading("World", "Steps", "Seconds", "In one process", "Ratio")
    for env in arguments.envs or BUILT_IN.split():
        steps, three, one = both_ways(env)
        row(env, f"{steps:,}", f"{three:.1f}", f"{one:.1f}", f"{three / one:.1f}")


def main():
    parser = peer_parser(__doc__, optional=True)
    parser.add_argument("--seconds", type=float, default=5, help="for which the peer is timed")
    parser.add_argument("--envs", nargs="+")
    arguments = parser.parse_args()
    (twenty_seeds if arguments.peer else one_seed)(arguments)


if __name__ == "__main__":
    main()
