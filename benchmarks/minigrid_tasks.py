"""The defaults on every Minigrid or BabyAI id: the stored policy, beside random abstract actions."""

import tempfile
import time
import warnings
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from math import inf
from statistics import fmean, median

from rows import row

import asprl
from asprl.abstraction_service.solver import shared_solver
from asprl.environment.builtin.registered import ids
from asprl.experiments.evaluation.scores import Score, by_seed
from asprl.experiments.launch.resolving import named_world, new_task
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.folder import Run
from asprl.experiments.training.learning import learn
from asprl.processes import relax_garbage_collection

SUITES = {"minigrid": "MiniGrid-", "babyai": "BabyAI-"}
LEFT_OUT = ("WFC", "Playground")  # The first lack their pattern images, and the second has no goal.
SOLVED = 0.95
DEFAULTS = {"seed": 0, "seeds": 1, "episodes": 50, "layouts": 100, "control-layouts": 20, "jobs": 2}


class SharingServices(Services):
    """One solver for all ids, so that the abstraction is compiled once."""

    def solver(self):
        return shared_solver("incremental", guarded=False)


def measure(arguments, name):
    """Train and score as `train` and `evaluate` do, but once, and with a set number of layouts for the control."""
    warnings.simplefilter("ignore")  # Gymnasium warns of each id that has a later version.
    settings = asprl.Settings(name, episodes=arguments.episodes, seed=arguments.seed, seeds=arguments.seeds)
    world = named_world(name, {"view": arguments.view})
    with tempfile.TemporaryDirectory() as out, SharingServices(world=world) as services:
        learnt = learn(new_task(settings, services), services, Run(out))
        steps = max(tally.steps for tally in learnt.journal.tallies.values())
        policies = Run(out).policies()
        trials = learnt.play(policies, range(1, arguments.layouts + 1), inf)
        control = learnt.play([policies[0].control()], range(1, arguments.control_layouts + 1), inf)
    return steps, by_seed(trials), Score.of(control)


def table(arguments):
    prefix = SUITES[arguments.what]
    names = [name for name in sorted(ids()) if name.startswith(prefix) and not any(part in name for part in LEFT_OUT)]
    names = [name for name in names if not arguments.only or any(part in name for part in arguments.only)]
    worst = ["Worst seed"] if arguments.seeds > 1 else []
    heading = ("Task", "Training steps", "Success", *worst, "Return", "Random success", "Random return")
    row(*heading)
    row(*["---"] * len(heading))
    solved, controls = [], []
    with ProcessPoolExecutor(arguments.jobs, initializer=relax_garbage_collection) as pool:
        for name, (steps, seeds, control) in zip(names, pool.map(partial(measure, arguments), names), strict=True):
            rates, total = [seed.success_rate for seed in seeds], median(seed.mean_return for seed in seeds)
            successes = [f"{rate:.0%}" for rate in ([median(rates), min(rates)] if worst else rates)]
            random = f"{control.success_rate:.0%}", f"{control.mean_return:.3f}"
            row(name.removeprefix(prefix), f"{steps:,}", *successes, f"{total:.3f}", *random)
            controls.append(control)
            if median(rates) >= SOLVED:
                solved.append(total)
    print(f"\n{len(solved)} of {len(names)} ids are solved, with a mean return of {fmean(solved or [0]):.3f} on those.")
    print(
        f"Random abstract actions solve {sum(control.success_rate >= SOLVED for control in controls)}, "
        f"with a mean return of {fmean(control.mean_return for control in controls):.3f} on all."
    )


def speed(arguments):
    """One seed of BossLevel through the three processes, start-up and the final scoring included."""
    with tempfile.TemporaryDirectory() as out:
        start = time.monotonic()
        summary = asprl.train("BabyAI-BossLevel-v0", out, set={"view": arguments.view}, episodes=arguments.episodes)
        seconds = time.monotonic() - start
    print(f"{summary.steps:,} training steps in {seconds:.1f} s: {summary.steps / seconds:,.0f} a second.")


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=(*SUITES, "speed"))
    parser.add_argument("view", choices=("full", "partial"))
    parser.add_argument("only", nargs="*", help="keep the tasks whose names contain one of these")
    for name, default in DEFAULTS.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    (speed if arguments.what == "speed" else table)(arguments)


if __name__ == "__main__":
    main()
