"""Do discovered scorecards beat PROST, on the probabilistic planning competitions of 2011 and 2014?

It learns on instances 1 to 5, and scores all ten in pyRDDLGym's own simulator, through `load_policy`. A domain's score
is the gain over the better of noop and random actions, as a share of PROST's gain, each summed over the instances.
FIGURES is a CSV with the columns folder (such as IPPC2011/SysAdmin/MDP), instance, noop, random and prost.
It needs the package rddlrepository. Each finished run is kept in --out, so the same command goes on where it stopped.
"""

import csv
import json
import re
import resource
import shutil
import time
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from random import Random
from statistics import fmean, median

import pyRDDLGym
from rows import heading, row

import asprl
from asprl.discovery.scorecards.search import SOURCES, Workload
from asprl.environment.rddl.syntax import code_of
from asprl.environment.rddl.world import open_rddl
from asprl.experiments.discovering import scorecards

COMPETITIONS = Path(find_spec("rddlrepository").origin).parent / "archive" / "competitions"
LEARNT_FROM = 5
NAME = re.compile(r"(?<![\w?@-])[A-Za-z][\w-]*")
OBJECTS = re.compile(r"(:\s*\{)([\w\s,-]+)(\}\s*;)")


def copy_files(source, folder, rng):
    """Copy the domain and its instances. With `rng`, every type, fluent and object gets a new name and place."""
    names = {}
    if rng:
        instances = [one.content for one in open_rddl(str(source), {}).instances]
        objects = {name for one in instances for own in one.objects.values() for name in own}
        old = sorted({*instances[0].domain.types, *instances[0].domain.fluents, *objects})
        names = {name: f"n{number}" for name, number in zip(old, rng.sample(range(10**5), len(old)), strict=True)}

    def shuffled(found):
        objects = found[2].split(",")
        return found[1] + ",".join(rng.sample(objects, len(objects))) + found[3]

    (folder / "training").mkdir(parents=True)
    for path in source.glob("*.rddl"):
        text = NAME.sub(lambda found: names.get(found[0], found[0]), code_of(path.read_text(errors="replace")))
        (folder / path.name).write_text(OBJECTS.sub(shuffled, text) if rng and path.stem != "domain" else text)
    for number in range(1, LEARNT_FROM + 1):
        shutil.copy(folder / f"instance{number}.rddl", folder / "training")


def play(folder, number, episodes):
    """Return the mean return, and the CPU time of a decision in milliseconds."""
    env = pyRDDLGym.make(str(folder / "domain.rddl"), str(folder / f"instance{number}.rddl"))
    total = 0.0
    times = []
    with asprl.load_policy(folder / "run", env=env) as policy:
        for episode in range(episodes):
            observation, _ = env.reset(seed=episode)
            policy.reset(episode)
            for _ in range(env.horizon):
                started = time.process_time()
                action = policy.act(observation)
                times.append(time.process_time() - started)
                observation, reward, terminated, *_ = env.step(action)
                total += reward
                if terminated:
                    break
    return total / episodes, 1000 * fmean(times)


def measure(name, folder, seed, numbers, arguments):
    shutil.rmtree(folder, ignore_errors=True)
    copy_files(COMPETITIONS / name, folder, Random(seed) if arguments.renamed else None)
    scorecards.WORKLOAD = Workload(without=frozenset(arguments.without))
    started = time.process_time()
    found = asprl.discover(str(folder / "training"), folder / "run", seed=seed, seconds=arguments.seconds)
    result = {"seconds": time.process_time() - started, "lines": found.rules, "ending": found.ending}
    result["megabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    played = [play(folder, number, arguments.episodes) for number in numbers]
    result["returns"] = [mean for mean, _ in played]
    result["decision"] = max(milliseconds for _, milliseconds in played)
    (folder / "result.json").write_text(json.dumps(result))


def result_of(name, seed, numbers, arguments):
    variant = [f"seed-{seed}", *["renamed"] * arguments.renamed, *[f"no-{one}" for one in sorted(arguments.without)]]
    folder = arguments.out / name.split("/")[1] / "-".join([*variant, f"{arguments.episodes}-episodes"])
    if not (folder / "result.json").exists():
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:  # So that each run has its own peak of memory.
            pool.submit(measure, name, folder, seed, numbers, arguments).result()
    return json.loads((folder / "result.json").read_text())


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("figures", metavar="FIGURES", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/returns"))
    parser.add_argument("--only", default="", help="a part of a domain's folder")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--episodes", type=int, default=100, help="for each instance")
    parser.add_argument("--seconds", type=float, default=240, help="the limit of a discovery")
    parser.add_argument("--renamed", action="store_true", help="change every name, and the order of the objects")
    parser.add_argument("--without", action="append", default=[], choices=SOURCES)
    arguments = parser.parse_args()
    domains = {}
    with arguments.figures.open(encoding="utf-8-sig") as file:
        for published in csv.DictReader(file):
            if arguments.only.lower() in published["folder"].lower():
                domains.setdefault(published["folder"], []).append(published)
    most = ["Lines", "CPU s", "MB", "ms a decision"]
    heading("Domain", "Median score", "Worst", "Mean return", "PROST's", "Trivial", *most, "Stopped early")
    for name, published in domains.items():
        trivial = fmean(max(float(one["noop"]), float(one["random"])) for one in published)
        prost = fmean(float(one["prost"]) for one in published)
        numbers = [one["instance"] for one in published]
        results = [result_of(name, seed, numbers, arguments) for seed in range(arguments.seeds)]
        returns = [fmean(result["returns"]) for result in results]
        scores = [f"{(value - trivial) / (prost - trivial):.2f}" for value in (median(returns), min(returns))]
        means = [f"{value:.1f}" for value in (median(returns), prost, trivial)]
        peaks = [max(result[key] for result in results) for key in ("lines", "seconds", "megabytes", "decision")]
        stopped = sum(result["ending"] != "done" for result in results)
        row(name.split("/")[1], *scores, *means, *[f"{peak:.3g}" for peak in peaks], stopped)


if __name__ == "__main__":
    main()
