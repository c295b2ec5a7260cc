"""The defaults on every Minigrid or BabyAI id: the stored policy, beside random abstract actions."""

import tempfile
import time
import warnings
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import fmean

import asprl
from asprl.environment.builtin.registered import ids

SUITES = {"minigrid": "MiniGrid-", "babyai": "BabyAI-"}
LEFT_OUT = ("WFC", "Playground")  # The first lack their pattern images, and the second has no goal.
SOLVED = 0.95


def measure(arguments, name):
    """Return the steps that the longest seed trained for, and the evaluation on new layouts."""
    warnings.simplefilter("ignore")  # Gymnasium warns of each id that has a later version.
    with tempfile.TemporaryDirectory() as out:
        options = {"episodes": arguments.episodes, "seed": arguments.seed, "seeds": arguments.seeds}
        summary = asprl.train(name, out, set={"view": arguments.view}, in_process=True, **options)
        return summary.steps // arguments.seeds, asprl.evaluate(out, episodes=arguments.layouts)


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def table(arguments):
    prefix = SUITES[arguments.what]
    names = [name for name in sorted(ids()) if name.startswith(prefix) and not any(part in name for part in LEFT_OUT)]
    names = [name for name in names if not arguments.only or any(part in name for part in arguments.only)]
    heading = ("Task", "Training steps", "Success", "Worst seed", "Return", "Random success", "Random return")
    row(*heading)
    row(*["---"] * len(heading))
    solved, controls = [], []
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for name, (steps, found) in zip(names, pool.map(partial(measure, arguments), names), strict=True):
            worst, control = min(seed.success_rate for seed in found.seeds), found.control
            scores = f"{found.median_success_rate:.0%}", f"{worst:.0%}", f"{found.median_return:.3f}"
            random = (
                (f"{control.success_rate:.0%} of {control.episodes}", f"{control.mean_return:.3f}")
                if control
                else ("", "")
            )
            row(name.removeprefix(prefix), f"{steps:,}", *scores, *random)
            if found.median_success_rate >= SOLVED:
                solved.append(found.median_return)
            if control:
                controls.append(control)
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
    for name, default in (("--seed", 0), ("--seeds", 1), ("--episodes", 200), ("--layouts", 100), ("--jobs", 2)):
        parser.add_argument(name, type=int, default=default)
    arguments = parser.parse_args()
    (speed if arguments.what == "speed" else table)(arguments)


if __name__ == "__main__":
    main()
