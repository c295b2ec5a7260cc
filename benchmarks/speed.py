"""Whole `asprl train` commands through separate processes, beside --in-process, and beside RLASP-core's loop.

With a checkout of the peer, it runs the thesis's tasks with 20 seeds. Without, it runs one seed with no option.
"""

import json
import os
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


def train(*options, python=sys.executable, path=None):
    """Return the wall seconds, the steps and the episodes. `path` is searched for modules first."""
    environment = os.environ | {"PYTHONPATH": path} if path else None
    with tempfile.TemporaryDirectory() as folder:
        command = [python, "-P", "-m", "asprl.cli", "train", *map(str, options), "--json", "--out", folder]
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        wall = time.perf_counter() - start
        if done.returncode:
            sys.exit(done.stderr)
        return wall, json.loads(done.stdout)["steps"], (Path(folder) / "episodes.csv").read_text()


def both_ways(arguments, *options):
    """Return the steps, the seconds by default and with --in-process, and a cell for the other version, if any."""
    default, steps, episodes = train(*options)
    in_process, _, same = train(*options, "--in-process")
    if episodes != same:
        sys.exit(f"The episodes differ for {options}.")
    if not arguments.against:
        return steps, default, in_process, []
    other, _, theirs = train(*options, python=arguments.against)
    return steps, default, in_process, [f"{default / other:.2f}" + ("" if theirs == episodes else " (other episodes)")]


def thesis_options(env, episodes=None):
    _, (abstraction, _, epsilon, q0, time_limit), alpha, usual = next(task for task in THESIS if task[0] == env)
    options = [env, "--abstraction", abstraction, "--learner", "q-learning", "--gamma", 1, "--alpha", alpha]
    options += ["--epsilon", epsilon, "--q0", q0, "--time-limit", time_limit, "--episodes", episodes or usual]
    return [*options, "--seeds", 20]


def twenty_seeds(arguments, more_columns):
    columns = "Steps", "Peer's steps/s", "Seconds", "Times the peer", "Seconds in process", "Times the peer"
    heading("Task", "Episodes", *columns, *more_columns)
    for env, (_, theirs, epsilon, q0, _), alpha, episodes in THESIS:
        if arguments.envs and env not in arguments.envs:
            continue
        peer = ask_peer(arguments, "rate", env, theirs, arguments.seconds, alpha, epsilon, q0)
        steps, *times, more = both_ways(arguments, *thesis_options(env))
        cells = [cell for wall in times for cell in (f"{wall:.1f}", f"**{steps / wall / peer:,.0f}**")]
        row(env, f"{episodes:,}", f"{steps:,}", f"{peer:.0f}", *cells, *more)


def one_seed(arguments, more_columns):
    heading("World", "Steps", "Seconds", "In one process", "Ratio", *more_columns)
    for env in arguments.envs or BUILT_IN.split():
        steps, three, one, more = both_ways(arguments, env)
        row(env, f"{steps:,}", f"{three:.1f}", f"{one:.1f}", f"{three / one:.1f}", *more)


def main():
    parser = peer_parser(__doc__, optional=True)
    parser.add_argument("--seconds", type=float, default=5, help="for which the peer is timed")
    parser.add_argument("--envs", nargs="+")
    parser.add_argument("--against", metavar="PYTHON", help="one with another version of asprl, to time beside this")
    arguments = parser.parse_args()
    (twenty_seeds if arguments.peer else one_seed)(arguments, ["Over the other version"] if arguments.against else [])


if __name__ == "__main__":
    main()
