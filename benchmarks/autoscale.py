"""Discovery on the Autoscale benchmarks: learn from each domain's optimal set, and run on its agile set without search.

Rows are appended to OUT/learning.csv and OUT/problems.csv, and a second run skips those that are there. Times are CPU
times. Every plan is checked, and its cost added up, by a simulator that shares no code with asprl.
"""

import csv
import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path
from statistics import geometric_mean
from unittest.mock import patch

from discovery_plans import plan_cost
from ledger import Ledger, cpu
from rows import heading, row

import asprl
from asprl.discovery.conditions import regression
from asprl.processes import relax_garbage_collection
from discovery import SECONDS, attempts

TRAINING = "21.11-optimal-strips"
TESTING = "21.11-agile-strips"
SET_ASIDE = ("data-network", "elevators", "ged", "hiking", "mprime", "parking")
"""Discovery is developed without these, so they run only if they are named."""
UNSUITED = (
    "agricola airport freecell openstacks organic-synthesis-split parcprinter pathways pegsol pipesworld-notankage "
    "pipesworld-tankage snake sokoban tetris thoughtful tidybot"
)
"""Puzzles, and those with a domain file for each problem. Rules may suit the other 27."""


def learn(arguments, learning, name, seed):
    """Return the run folder, or None if discovery refused the domain."""
    folder = arguments.out / f"{name}-{seed}"
    if not learning.where(domain=name, seed=seed):
        shutil.rmtree(folder, ignore_errors=True)  # It is left from a run that was cut short.
        options = {"seed": seed, "seconds": arguments.seconds, "workers": arguments.workers}
        start = cpu()
        try:
            found = asprl.discover(arguments.checkout / TRAINING / name, folder, **options)
            kept_aside = found.held_out and found.held_out.success_rate
            outcome = {"rules": found.rules, "ending": found.ending, "kept_aside": kept_aside}
        except asprl.AsprlError as error:
            outcome = {"ending": f"refused: {error.code}"}
        learning.add(domain=name, seed=seed, seconds=round(cpu() - start, 1), **outcome)
    return folder if folder.exists() else None


def chosen(arguments, name):
    """Return the middle one of each `stride` problems, such as 3, 9, 15, 21 and 27 for a stride of 6."""
    problems = sorted((arguments.checkout / TESTING / name).glob("p*.pddl"))
    return problems[(arguments.stride - 1) // 2 :: arguments.stride][: arguments.first]


def tried(arguments, run, problem):
    if run is None:
        return {"ending": "no program"}
    own = problem.with_name(f"domain-{problem.name}")
    domain = own if own.exists() else problem.with_name("domain.pddl")
    try:
        [(_, [attempt], seconds, plan)] = attempts(run, domain, [problem], seconds=arguments.stretch * arguments.limit)
    except asprl.AsprlError as error:
        return {"ending": f"refused: {error.code}"}
    outcome = {"ending": attempt.ending, "seconds": round(seconds, 2)}
    if plan is None:
        return outcome
    cost = plan_cost(domain.read_text(), problem.read_text(), plan)
    if cost is None:
        sys.exit(f"The plan for {problem} is invalid.")
    return outcome | ({"cost": cost} if seconds <= arguments.limit else {"ending": "too slow"})


def cells(rows, peers):
    theirs = [peers[one["domain"], one["problem"]] for one in rows]
    solved = [one for one in rows if one["cost"]]
    both = [(one["cost"], peer["lama_cost"]) for one, peer in zip(rows, theirs, strict=True) if one["cost"]]
    ratios = [float(cost) / float(lama) for cost, lama in both if lama and float(cost) and float(lama)]
    return [
        f"{len(solved)} of {len(rows)}",
        sum([bool(peer["lama_cost"]) for peer in theirs]),
        sum([bool(peer["least_cost"]) for peer in theirs]),
        f"{geometric_mean(ratios):.2f}" if ratios else "",
        f"{max(float(one['seconds']) for one in solved):.1f}" if solved else "",
    ]


def report(learning, problems, peers):
    heading("Domain", "Seed", "Rules", "Learning", "Solved", "LAMA", "Any planner", "Cost over LAMA's", "Most seconds")
    for seed in sorted({one["seed"] for one in learning.rows}, key=int):
        for one in sorted(learning.where(seed=seed), key=lambda one: one["domain"]):
            own = problems.where(domain=one["domain"], seed=seed)
            row(one["domain"], seed, one["rules"] or one["ending"], one["seconds"], *cells(own, peers))
        everything = problems.where(seed=seed)
        groups = {
            "Those that rules may suit": [one for one in everything if one["domain"] not in UNSUITED.split()],
            "Those set aside": [one for one in everything if one["domain"] in SET_ASIDE],
            "All": everything,
        }
        for title, own in groups.items():
            if own:
                row(title, seed, "", "", *cells(own, peers))


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of AI-Planning/autoscale-benchmarks")
    parser.add_argument("peers", type=Path, help="a CSV file with the columns domain, problem, lama_cost, least_cost")
    parser.add_argument("--out", type=Path, required=True, help="one folder for each setting of the limits")
    parser.add_argument("--domains", nargs="+", help=f"default: all but {', '.join(SET_ASIDE)}")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--stride", type=int, default=1, help="try one in so many test problems")
    parser.add_argument("--first", type=int, help="and of those, only so many")
    parser.add_argument("--seconds", type=float, default=240, help="of wall time, for learning a domain")
    parser.add_argument("--limit", type=float, default=SECONDS, help="CPU seconds for a problem")
    parser.add_argument("--stretch", type=float, default=1.25, help="the clock allows so many times the limit")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--no-relays", action="store_true", help="without the conditions on changing vehicles")
    arguments = parser.parse_args()
    if arguments.no_relays:
        patch.object(regression, "next_legs", lambda pool: []).start()
    relax_garbage_collection()
    arguments.out.mkdir(parents=True, exist_ok=True)
    peers = {(one["domain"], one["problem"]): one for one in csv.DictReader(arguments.peers.read_text().splitlines())}
    learning = Ledger(arguments.out / "learning.csv", "domain seed rules ending kept_aside seconds")
    problems = Ledger(arguments.out / "problems.csv", "domain seed problem ending cost seconds")
    for seed in arguments.seeds:
        for name in arguments.domains or sorted({name for name, _ in peers}.difference(SET_ASIDE)):
            run = learn(arguments, learning, name, seed)
            for problem in chosen(arguments, name):
                if not problems.where(domain=name, seed=seed, problem=problem.stem):
                    problems.add(domain=name, seed=seed, problem=problem.stem, **tried(arguments, run, problem))
    report(learning, problems, peers)


if __name__ == "__main__":
    main()
