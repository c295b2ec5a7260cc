"""Are RDDL worlds right and fast, on the competitions of 2011, 2014 and 2018? All times are CPU times.

It needs the package rddlrepository, which has their files.
"""

import csv
import resource
import sys
import time
import traceback
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from random import Random

import numpy as np
from rows import heading, row

from asprl.environment.rddl.batch import BatchSimulator
from asprl.environment.rddl.world import open_rddl
from asprl.records import Episode

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

COMPETITIONS = Path(find_spec("rddlrepository").origin).parent / "archive" / "competitions"
BATCH = 8192
PUBLISHED_EPISODES = 30
ROUNDS = 3


def folders(arguments, years=("2011", "2014", "2018")):
    patterns = [f"IPPC{year}/[A-Z]*" + ("" if year == "2018" else "/MDP") for year in years]
    found = [folder for pattern in patterns for folder in sorted(COMPETITIONS.glob(pattern))]
    return [folder for folder in found if arguments.only in title(folder)]


def title(folder):
    return " ".join(folder.relative_to(COMPETITIONS).parts[:2])


def agreement(arguments):
    """Play an episode of every instance, and walk beside pyRDDLGym in every so many, from the last one back."""
    from rddl_oracle import Comparison

    heading("Domain", "Instances played", "Compared", "Time steps compared", "Actions left out", "Verdict")
    failed = False
    for folder in folders(arguments):
        instances = open_rddl(str(folder), {}).instances
        compared = instances[:: -arguments.every]
        left_out = actions = 0
        verdict = "agrees"
        for instance in instances:
            try:
                instance = play_alone(instance)
                if instance.file.path in [other.file.path for other in compared]:
                    comparison = Comparison(instance)
                    comparison.walk(arguments.steps)
                    comparison.walk(2, samples=arguments.samples)
                    left_out += len(comparison.left_out)
                    actions += len(comparison.witness.actions)
            except AssertionError:
                traceback.print_exc()
                verdict = f"DIFFERS in {instance.name}"
                failed = True
        steps = len(compared) * (arguments.steps + 2)
        row(title(folder), len(instances), len(compared), steps, f"{left_out:,} of {actions:,}", verdict)
    return failed


def play_alone(instance):
    world = open_rddl(str(instance.file.path), {})
    play(world, Random(0), Episode(0, 1))
    return world.instances[0]


def play(world, rng, episode):
    """Play an episode at random."""
    state = world.reset(episode)
    while True:
        outcome = world.step(rng.choice(state.actions))
        state = outcome.state
        if outcome.terminated or outcome.truncated:
            return


def noop(arguments):
    """The published figures are means of 30 episodes, so they are held to their own standard error."""
    heading("Domain", "Instances", "Mean return", "Published", "Furthest, in standard errors")
    with open(arguments.published, newline="", encoding="utf-8-sig") as file:
        published = list(csv.DictReader(file))
    furthest = 0
    for name in dict.fromkeys(line["folder"] for line in published):
        lines = [line for line in published if line["folder"] == name]
        returns = np.array([noop_returns(COMPETITIONS / name / f"instance{line['instance']}.rddl") for line in lines])
        theirs = np.array([float(line["noop"]) for line in lines])
        # Some figures were read off a chart, to a decimal place.
        errors = np.hypot(returns.std(axis=1) / np.sqrt(PUBLISHED_EPISODES), 0.05)
        distance = (np.abs(returns.mean(axis=1) - theirs) / errors).max()
        furthest = max(furthest, distance)
        row(title(COMPETITIONS / name), len(lines), f"{returns.mean():.1f}", f"{theirs.mean():.1f}", f"{distance:.1f}")
    return furthest > 4


def noop_returns(path, count=2000):
    dynamics = open_rddl(str(path), {}).instances[0].simulator.dynamics
    batch = BatchSimulator(dynamics)
    rng = np.random.default_rng(0)
    states = batch.start(count)
    total = np.zeros(count)
    for step in range(dynamics.instance.horizon):
        states, rewards = batch.step(states, batch.nothing_chosen(count), batch.luck(rng, count))
        total += rewards * dynamics.instance.discount**step
    return total


def speed(arguments):
    """Each domain's largest instance, in a new process. The three rates are taken in turns, and the best is kept."""
    heading("Domain", "Instance", "Loading, s", "Peak, MB", "pyRDDLGym, steps/s", "One state, times", "Batch, times")
    for folder in folders(arguments, ("2011", "2014")):
        largest = max(reversed(open_rddl(str(folder), {}).instances), key=size)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            row(title(folder), largest.name, *pool.submit(measure, largest.file.path, arguments.seconds).result())


def size(instance):
    return sum(len(instance.content.ground_fluents(role)) for role in ("state-fluent", "action-fluent"))


def measure(path, seconds):
    began = time.process_time()
    world = open_rddl(str(path), {})
    [instance] = world.instances
    batch = BatchSimulator(instance.simulator.dynamics)
    loading = time.process_time() - began
    horizon = instance.content.horizon
    rng = np.random.default_rng(0)
    chooser = Random(0)
    choices = [random_choices(batch, rng) for _ in range(2)]

    def in_batches():
        states = batch.start(BATCH)
        for step in range(horizon):
            states, _ = batch.step(states, choices[step % 2], batch.luck(rng, BATCH))
        return horizon * BATCH

    def one_state():
        play(world, chooser, Episode(0, chooser.randrange(1, 10**6)))
        return horizon

    in_batches()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    from rddl_oracle import environment_of

    env = environment_of(instance, older_constraints=False)
    names = list(env.action_space)

    def in_pyrddlgym():
        env.reset()
        for _ in range(horizon):
            env.step({chooser.choice(names): True})
        return horizon

    rounds = [[rate(run, seconds) for run in (in_pyrddlgym, one_state, in_batches)] for _ in range(ROUNDS)]
    theirs, one, many = np.max(rounds, axis=0)
    return f"{loading:.2f}", f"{megabytes:.0f}", f"{theirs:,.0f}", f"{one / theirs:.1f}", f"{many / theirs:,.0f}"


def random_choices(batch, rng):
    """Return one action for each column. In these domains, any single one is legal."""
    chosen = batch.nothing_chosen(BATCH)
    chosen[rng.integers(len(chosen), size=BATCH), np.arange(BATCH)] = True
    return chosen


def rate(run, seconds):
    began = time.process_time()
    steps = 0
    while time.process_time() - began < seconds:
        steps += run()
    return steps / (time.process_time() - began)


def main():
    parser = ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    parsers = {run: commands.add_parser(run.__name__, help=run.__doc__) for run in (agreement, noop, speed)}
    for command, each in parsers.items():
        each.set_defaults(command=command)
    for command in (agreement, speed):
        parsers[command].add_argument("--only", default="", help="a part of the domains' titles")
    parsers[agreement].add_argument("--every", type=int, default=1)
    parsers[agreement].add_argument("--steps", type=int, default=40)
    parsers[agreement].add_argument("--samples", type=int, default=200, help="from pyRDDLGym, in two more steps")
    parsers[noop].add_argument("published", help="a CSV file with the columns folder, instance and noop")
    parsers[speed].add_argument("--seconds", type=float, default=0.3, help="for each measurement")
    arguments = parser.parse_args()
    return arguments.command(arguments)


if __name__ == "__main__":
    sys.exit(int(bool(main())))
