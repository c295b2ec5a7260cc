"""Are PDDL worlds right and fast, on the competition's domains and on PDDLGym's? All times are CPU times."""

import io
import resource
import sys
import time
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from pddl_oracle import BruteForce, Plado, walk_beside

from asprl.environment.pddl import open_pddl
from asprl.errors import AsprlError
from asprl.records import Episode


def competition(root):
    return sorted(domain.parent for domain in root.glob("*/domain.pddl"))


def agreement(arguments):
    folders = [domain / "testing" / "easy" for domain in competition(arguments.competition)]
    if arguments.pddlgym:
        domains = sorted((arguments.pddlgym / "pddlgym" / "pddl").glob("*.pddl"))
        folders += [domain.with_suffix("") for domain in domains if domain.with_suffix("").is_dir()]
    verdicts = []
    for folder in folders:
        verdict, detail = verdict_on(folder, arguments.steps)
        verdicts.append(verdict)
        print(f"{folder.parts[-3] if folder.name == 'easy' else folder.name:32}{verdict:10}{detail}", flush=True)
    print(", ".join(f"{verdict}: {verdicts.count(verdict)}" for verdict in sorted(set(verdicts))))
    return "DIFFERS" in verdicts


def verdict_on(folder, steps):
    """Walk in the smallest problem and in the median one."""
    try:
        world = open_pddl(str(folder), {})
        witness = BruteForce if world.domain.derived else Plado
        playable = [problem for problem in world.by_size if world.start_of(problem).actions]
        for problem in (playable[0], playable[len(playable) // 2]):
            with redirect_stdout(io.StringIO()):
                walk_beside(witness, world.only(problem), Random(0), steps)
    except AsprlError as error:
        return "refused", str(error)
    except AssertionError:
        return "DIFFERS", str(problem.file.path)
    return "agrees", f"with {witness.__name__}"


def walk(world, steps):
    """Return steps a second, and the most actions of any state."""
    rng, state, most = Random(0), world.reset(Episode(0, 1)), 0
    start = time.process_time()
    for step in range(steps):
        most = max(most, len(state.actions))
        state = world.step(rng.choice(state.actions)).state
        state = state if state.actions else world.reset(Episode(0, step + 1))
    return steps / (time.process_time() - start), most


def walk_in_plado(oracle, steps):
    rng, state = Random(0), oracle.start
    start = time.process_time()
    for _ in range(steps):
        actions = [] if oracle.at_goal(state) else list(oracle.applicable(state))
        state = oracle.successors(state, rng.choice(actions))[0][0] if actions else oracle.start
    return steps / (time.process_time() - start)


def measure_large(path, steps):
    start = time.process_time()
    world = open_pddl(str(path), {})
    world.reset(Episode(0, 1))
    loading = time.process_time() - start
    return loading, *walk(world, steps), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def speed(arguments):
    print("| Domain | Largest, MB | Loading, s | Steps a second | Most actions | Memory, MB | Small | plado |")
    print("| --- " * 8 + "|")
    for domain in competition(arguments.competition):
        largest = max(domain.glob("testing/*/*.pddl"), key=lambda path: path.stat().st_size)
        with ProcessPoolExecutor(1) as fresh:
            loading, rate, most, memory = fresh.submit(measure_large, largest, 10 * arguments.steps).result()
        small = domain / "testing" / "easy" / "p05.pddl"
        ours, _ = walk(open_pddl(str(small), {}), 10 * arguments.steps)
        with redirect_stdout(io.StringIO()):
            theirs = walk_in_plado(Plado(domain / "domain.pddl", small), 10 * arguments.steps)
        print(
            f"| {domain.name} | {largest.stat().st_size / 1e6:.2f} | {loading:.2f} | {rate:,.0f} | {most:,} "
            f"| {memory:.0f} | {ours:,.0f} | {theirs:,.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["agreement", "speed"])
    parser.add_argument("competition", type=Path, help="a checkout of ipc2023-learning/benchmarks")
    parser.add_argument("pddlgym", type=Path, nargs="?", help="a checkout of tomsilver/pddlgym")
    parser.add_argument("--steps", type=int, default=200, help="of each walk; ten times as many for speed")
    arguments = parser.parse_args()
    sys.exit({"agreement": agreement, "speed": speed}[arguments.study](arguments))
