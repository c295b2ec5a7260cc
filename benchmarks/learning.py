"""How well the default learners do, with no learning option given."""

import json
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor

from asprl.environment.builtin.registered import ids
from asprl.experiments.reports.measures import Results
from asprl.experiments.runs.folder import Run


def asprl(*words):
    command = [sys.executable, "-m", "asprl.cli", *map(str, words), "--in-process", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def thesis(arguments, env, abstraction, episodes):
    """The thesis's abstractions and run lengths."""
    with tempfile.TemporaryDirectory() as out:
        episodes = arguments.episodes or episodes
        asprl(
            "train",
            env,
            "--abstraction",
            abstraction,
            "--episodes",
            episodes,
            *seeds(arguments, 20),
            "--out",
            out,
        )
        results = Results(Run(out))
        return env, f"{episodes:,}", f"{results.figure('ncr'):.4g}", results.figure("for_good")


def transfer(arguments, env, other, episodes):
    """Train on one environment, and evaluate on the same or another."""
    with tempfile.TemporaryDirectory() as out:
        asprl("train", env, "--episodes", episodes, *seeds(arguments, 20), "--out", out)
        found = asprl("evaluate", out, "--env", other, "--episodes", 100 if env != other else 500)
        return env, other, episodes, f"{found['median_success_rate']:.0%}", f"{found['median_return']:.3g}"


def minigrid(arguments, env):
    """Train for up to 500 episodes, and stop once the median seed solves 95 of 100 new layouts."""
    if "WFC" in env:
        return env.removeprefix("MiniGrid-"), "", "not run: its pattern images are missing", ""
    with tempfile.TemporaryDirectory() as out:
        for episodes in (50, 150, 500):
            trained = asprl("train", env, "--episodes", episodes, *seeds(arguments, 3), "--out", out, "--resume")
            if episodes == 500 or trained["recent_success_rate"] >= 0.8 or env.startswith("MiniGrid-Playground"):
                found = asprl("evaluate", out, "--episodes", 100)
                if found["median_success_rate"] >= 0.95 or env.startswith("MiniGrid-Playground"):
                    break
        name = env.removeprefix("MiniGrid-")
        return name, episodes, f"{found['median_success_rate']:.0%}", f"{found['median_return']:.2f}"


def seeds(arguments, count):
    return "--seeds", arguments.seeds or count, "--seed", arguments.seed


def tables():
    rooms = [("DoorKey-8x8", 20_000), ("MultiRoom-N2-S4", 10_000), ("FourRooms", 10_000)]
    toys = ["CliffWalking-v1", "Taxi-v4", "FrozenLake-v1", "FrozenLake8x8-v1"]
    return {
        "thesis": (
            thesis,
            ("Task", "Episodes", "NCR", "Median last fails at"),
            [(f"blocks:{n}", "blocks", 3000) for n in (5, 20)]
            + [(f"MiniGrid-{name}-v0", "minigrid-rooms", episodes) for name, episodes in rooms],
        ),
        "transfer": (
            transfer,
            ("Learnt on", "Run on", "Episodes", "Success", "Return"),
            [("blocks:5", "blocks:50", 300), ("MiniGrid-DoorKey-5x5-v0", "MiniGrid-DoorKey-16x16-v0", 300)]
            + [(env, env, 1000) for env in toys],
        ),
        "minigrid": (
            minigrid,
            ("Task", "Episodes", "Success", "Return"),
            [(name,) for name in sorted(ids()) if name.startswith("MiniGrid-")],
        ),
    }


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("thesis", "transfer", "minigrid"))
    parser.add_argument("only", nargs="*", help="keep the tasks whose names contain one of these")
    for name, default in (("--seed", 0), ("--seeds", None), ("--episodes", None), ("--jobs", 2)):
        parser.add_argument(name, type=int, default=default)
    arguments = parser.parse_args()
    measure, heading, rows = tables()[arguments.table]
    rows = [row for row in rows if not arguments.only or any(part in row[0] for part in arguments.only)]
    print("|", " | ".join(heading), "|\n" + "| --- " * len(heading) + "|")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for cells in pool.map(lambda row: measure(arguments, *row), rows):
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
