"""Do discovered scorecards beat PROST, on the probabilistic planning competitions of 2011 and 2014?

`discover` learns on instances 1 to 5 with its defaults. A domain's score is the gain over the better of noop and random
actions, as a share of PROST's gain, each summed over the ten instances. FIGURES is a CSV with the columns folder (such
as IPPC2011/SysAdmin/MDP), instance, noop, random and prost. With `2018` in its place, the domains of that year are
played beside noop and random actions, and a failure is a result. The package rddlrepository is needed.

Each result is played twice. In pyRDDLGym's simulator, the stored run plays through `load_policy`, on other episodes for
each seed. That is slow, so its margins are wide. In asprl's own batch simulator, the scorecard plays 500 episodes of
each instance. That gives narrow margins, and the table says how many standard errors lie between the two.

Each run is a row of results.csv in --out, so the same command goes on where it stopped.
"""

import csv
import re
import resource
import shutil
import time
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from math import hypot, isnan, nan, sqrt
from multiprocessing import get_context
from pathlib import Path
from random import Random
from statistics import fmean, median
from unittest.mock import patch

import numpy as np
from rows import heading, row

import asprl
from asprl.discovery.language.relations import Predicate
from asprl.discovery.scorecards import advice, search
from asprl.discovery.scorecards.lines import ScoreLine
from asprl.discovery.scorecards.playing import Stage, episode_returns
from asprl.discovery.scorecards.racing import RaceTrack
from asprl.discovery.scorecards.words import Lexicon
from asprl.environment.rddl.syntax import code_of
from asprl.environment.rddl.world import open_rddl
from asprl.experiments.discovering import SECONDS, scorecards

COMPETITIONS = Path(find_spec("rddlrepository").origin).parent / "archive" / "competitions"
LEARNT_FROM = 5
INSTANCES = range(1, 11)
BATCH_EPISODES = 500
NOOP = {ScoreLine(Predicate("noop", 0)): 1}
NAME = re.compile(r"(?<![\w?@])(?<!\w-)[A-Za-z][\w-]*")
OBJECTS = re.compile(r"(:\s*\{)([\w\s,-]+)(\}\s*;)")
KEY = ["domain", "variant", "seed"]
WORDS = ["kind", "ending", "failure"]
COSTS = ["lines", "cpu_seconds", "megabytes", "decision_ms", "steps"]
RETURNS = ["gym", "gym_error", "batch", "batch_error", "noop", "random"]


def nothing(*_):
    return ()


def outlooks(**changes):
    return search, "_OUTLOOKS", tuple(outlook._replace(**changes) for outlook in search._OUTLOOKS)


ABLATIONS = {
    "numbers": (Lexicon, "add_numbers", nothing),
    "counts": (Lexicon, "add_counts", nothing),
    "recursion": (Lexicon, "add_recursion", nothing),
    "moves": (search, "subjects_of_moves", nothing),
    "model-conditions": (Lexicon, "add_from_model", nothing),
    "careful-advice": outlooks(stride=advice.BOLD),
    "bold-advice": outlooks(stride=advice.CAREFUL),
    "far-sight": outlooks(steps=5),
    "near-sight": outlooks(steps=25),
    "rivals": (advice, "_rivals", lambda simulation, states, rng: simulation.offered(states)),
    "variants": (RaceTrack, "improved", lambda track, best, rival: track.winner(best, [rival])),
}
"""What is replaced, and by what, to switch off a kind of condition or a source of advice."""


def new_names(source, rng):
    instances = [one.content for one in open_rddl(str(source), {}).instances]
    objects = {name for one in instances for own in one.objects.values() for name in own if name[0] != "@"}
    old = sorted({*instances[0].domain.types, *instances[0].domain.fluents, *objects})
    return {name: f"n{number}" for name, number in zip(old, rng.sample(range(10**5), len(old)), strict=True)}


def copy_files(source, folder, rng):
    """Copy the instances and their domains, and return the copies. With `rng`, all names and places are new."""
    names = new_names(source, rng) if rng else {}

    def shuffled(found):
        objects = found[2].split(",")
        return found[1] + ",".join(rng.sample(objects, len(objects))) + found[3]

    def copy(path, part):
        text = NAME.sub(lambda found: names.get(found[0], found[0]), code_of(path.read_text(errors="replace")))
        target = folder / part / path.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(OBJECTS.sub(shuffled, text) if rng and path.stem != "domain" else text)
        return target

    copies = []
    for number in INSTANCES:
        [path] = source.rglob(f"instance{number}.rddl")
        part = "training" if number <= LEARNT_FROM else "testing"
        copy(path.with_name("domain.rddl"), part)
        copies.append(copy(path, part))
    return copies


def in_pyrddlgym(run, path, seeds):
    """Return the returns, and the CPU time of a decision in milliseconds."""
    import pyRDDLGym

    env = pyRDDLGym.make(str(path.with_name("domain.rddl")), str(path))
    returns = []
    times = []
    with asprl.load_policy(run, env=env) as policy:
        for seed in seeds:
            observation, _ = env.reset(seed=seed)
            policy.reset(seed)
            returns.append(0.0)
            for _ in range(env.horizon):
                started = time.process_time()
                action = policy.act(observation)
                times.append(time.process_time() - started)
                observation, reward, terminated, *_ = env.step(action)
                returns[-1] += reward
                if terminated:
                    break
    return returns, 1000 * fmean(times)


def stage_of(path):
    world = open_rddl(str(path), {})
    return Stage(world.simulation(*world.members()))


def in_batches(stages, scorecard, seed):
    points = np.array([list(scorecard.values())], float)
    return [episode_returns(stage, list(scorecard), points, BATCH_EPISODES, seed)[0] for stage in stages]


def mean_and_error(by_instance):
    variance = sum(np.var(returns, ddof=1) / len(returns) for returns in by_instance)
    return fmean(map(fmean, by_instance)), sqrt(variance) / len(by_instance)


def discover(folder, seed, result):
    """Note what the discovery took. Return the scorecard, unless a list of rules won."""
    with patch.object(scorecards, "scorecard_text", wraps=scorecards.scorecard_text) as writing:
        started = time.process_time()
        # The cores change no result, and one core for twice the time stands for the default on two.
        found = asprl.discover(str(folder / "training"), folder / "run", seed=seed, workers=1, seconds=2 * SECONDS)
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    result["cpu_seconds"] = time.process_time() - started + children.ru_utime + children.ru_stime
    result["megabytes"] = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss + children.ru_maxrss) / 1000
    result |= {"kind": found.kind, "ending": found.ending, "lines": found.rules, "steps": found.steps}
    return writing.call_args.args[0] if found.kind == "scorecard" else None


def measure(name, folder, seed, arguments):
    """Return what was measured before any failure."""
    result = {}
    if arguments.without:
        patch.object(*ABLATIONS[arguments.without]).start()
    shutil.rmtree(folder, ignore_errors=True)
    try:
        paths = copy_files(COMPETITIONS / name, folder, Random(seed) if arguments.rename else None)
        scorecard = discover(folder, seed, result)
        stages = list(map(stage_of, paths))
        if scorecard is not None:
            result["batch"], result["batch_error"] = mean_and_error(in_batches(stages, scorecard, seed))
        if arguments.figures == "2018":
            result["noop"], _ = mean_and_error(in_batches(stages, NOOP, seed))
            result["random"], _ = mean_and_error(in_batches(stages, {}, seed))
        if arguments.episodes:
            seeds = range(seed * arguments.episodes, (seed + 1) * arguments.episodes)
            # Other luck for each instance, so that their errors are independent.
            played = [
                in_pyrddlgym(folder / "run", path, [one * len(paths) + place for one in seeds])
                for place, path in enumerate(paths)
            ]
            result["gym"], result["gym_error"] = mean_and_error([returns for returns, _ in played])
            result["decision_ms"] = max(milliseconds for _, milliseconds in played)
    except Exception as error:
        result["failure"] = " ".join(f"{type(error).__name__}: {error}".split())[:200]
    return result


def result_of(name, seed, arguments):
    variant = [f"{arguments.episodes}-episodes", *["renamed"] * arguments.rename]
    variant += [f"without-{arguments.without}"] if arguments.without else []
    key = {"domain": name.split("/")[1], "variant": "-".join([name.split("/")[0], *variant]), "seed": str(seed)}
    table = arguments.out / "results.csv"
    columns = [*KEY, *WORDS, *COSTS, *RETURNS]
    arguments.out.mkdir(parents=True, exist_ok=True)
    table.touch()

    def stored():
        with table.open() as file:
            return next((one for one in csv.DictReader(file) if key.items() <= one.items()), None)

    if not stored():
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:  # So that each run has its own peak of memory.
            running = pool.submit(measure, name, arguments.out.joinpath(*key.values()), seed, arguments)
            result = {"failure": repr(running.exception())} if running.exception() else running.result()
        with table.open("a", newline="") as file:
            writer = csv.DictWriter(file, columns)
            if not file.tell():
                writer.writeheader()
            writer.writerow(key | result)
    return {name: float(text or nan) if name in COSTS + RETURNS else text for name, text in stored().items()}


def remarks(results):
    """Return the cells that both tables end with: the largest costs, and whatever was not a finished scorecard."""
    peaks = [max((one[key] for one in results if not isnan(one[key])), default=nan) for key in COSTS]
    odd = [
        f"seed {one['seed']}: {one[key]}"
        for one in results
        for key in WORDS
        if one[key] not in ("", "done", "scorecard")
    ]
    return [*[f"{peak:,.0f}" if peak >= 10 else f"{peak:.2g}" for peak in peaks], "; ".join(odd)]


def against_prost(results, published):
    trivial = fmean(max(float(one["noop"]), float(one["random"])) for one in published)
    gain = fmean(float(one["prost"]) for one in published) - trivial
    cells = []
    for simulator in "gym", "batch":
        scores = np.array([(one[simulator] - trivial) / gain for one in results])
        margin = 1.96 * fmean(one[f"{simulator}_error"] for one in results) / gain
        cells += [f"{np.median(scores):.2f} ± {margin:.2f}", f"{scores.min():.2f}"]
    error = hypot(*[one[key] for one in results for key in ("gym_error", "batch_error")])
    apart = sum(one["gym"] - one["batch"] for one in results) / (error + 1e-9)
    returns = median(one["batch" if isnan(one["gym"]) else "gym"] for one in results), trivial + gain, trivial
    return [*cells, f"{apart:+.1f}", *[f"{value:.1f}" for value in returns]]


def against_trivial(results):
    def cell(key):
        margin = f" ± {1.96 * fmean(one[key + '_error'] for one in results):.1f}" if key + "_error" in RETURNS else ""
        return f"{np.median([one[key] for one in results]):.1f}{margin}"

    return [
        cell("gym"),
        cell("batch"),
        f"{np.min([one['batch'] for one in results]):.1f}",
        cell("noop"),
        cell("random"),
    ]


def published_figures(source):
    """Return the rows of each domain's folder. For 2018 there are none."""
    if source == "2018":
        return {f"IPPC2018/{path.name}": [] for path in sorted(COMPETITIONS.glob("IPPC2018/[A-Z]*"))}
    domains = {}
    with Path(source).open(encoding="utf-8-sig") as file:
        for published in csv.DictReader(file):
            domains.setdefault(published["folder"], []).append(published)
    return domains


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("figures", metavar="FIGURES")
    parser.add_argument("--out", type=Path, default=Path("runs/returns"))
    parser.add_argument("--only", nargs="+", default=[""], help="the beginnings of some domains' names")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--episodes", type=int, default=30, help="of each instance in pyRDDLGym: 0, or at least 2")
    parser.add_argument("--rename", action="store_true", help="change every name, and the order of the objects")
    parser.add_argument("--without", choices=ABLATIONS)
    arguments = parser.parse_args()
    costs = ["Lines", "CPU s", "MB", "ms a decision", "Steps", "Remarks"]
    if arguments.figures == "2018":
        heading("Domain", "Median return", "In batches", "Worst", "Noop where legal", "Random", *costs)
    else:
        scores = ["Median score", "Worst", "In batches", "Worst", "Errors apart"]
        heading("Domain", *scores, "Return", "PROST's", "Trivial", *costs)
    for name, published in published_figures(arguments.figures).items():
        domain = name.split("/")[1]
        if domain.lower().startswith(tuple(map(str.lower, arguments.only))):
            results = [result_of(name, seed, arguments) for seed in range(arguments.seeds)]
            cells = against_prost(results, published) if published else against_trivial(results)
            row(
                domain,
                *[cell.replace("nan ± nan", "").replace("+nan", "").replace("nan", "") for cell in cells],
                *remarks(results),
            )


if __name__ == "__main__":
    main()
