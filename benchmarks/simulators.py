"""Does `discover` match rules of thumb in simulators that it can only reset and step, also in larger ones?

WORLDS is a folder with network.py, network.lp, shelves.lp, catch.py and catch_facts.py. Three further worlds, which
discovery was not developed on, lie beside this script. Each scorecard is scored by `evaluate`, and its rule of thumb
plays the same episodes. Each score is a row of OUT/rows.csv, so the same command goes on where it stopped.
"""

import csv
import os
import resource
import shutil
from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from typing import NamedTuple

from rows import heading, row

import asprl
from asprl.experiments.settings import Wiring

WEIGHED_NEIGHBOURS = """
cost(M,4) :- server(M).  cost(M,1) :- machine(M), not server(M).
cPoints(repair(M),100+2*C,own) :- down(M), cost(M,C).
cPoints(repair(M),C,guards(N)) :- down(M), link(M,N), up(N), cost(N,C).
cPoints(repair(M),-4,sick(N))  :- down(M), link(M,N), down(N).
"""
THRESHOLDS = """
cPoints(refill(S),23-2*L,low) :- fast(S), stock(S,L), L <= {}.
cPoints(refill(S),20-2*L,low) :- slow(S), stock(S,L), L <= {}.
cPoints(wait,1,rest).
"""
CHASE_AND_DODGE = """
cPoints(LEFT,1,chase)   :- paddle(P), fruit(X,_), X < P.
cPoints(STAY,1,chase)   :- paddle(P), fruit(P,_).
cPoints(RIGHT,1,chase)  :- paddle(P), fruit(X,_), X > P.
cPoints(LEFT,1,dodge)   :- paddle(P), bomb(P,_), P > 0.
cPoints(RIGHT,1,dodge)  :- paddle(0), bomb(0,_).
cPoints(STAY,1,dodge)   :- paddle(P), bomb(X,_), X != P.
"""
FROM_DICT = """
paddle(P)  :- paddle_x(P).
fruit(X,Y) :- item_x(X), item_y(Y), item_bomb(0).
bomb(X,Y)  :- item_x(X), item_y(Y), item_bomb(1).
"""
STICK_ON_17 = "cPoints(action(0),2,high) :- observation(0,Sum), Sum >= 17.  cPoints(action(1),1,low)."
PRICE_TIMES_SPEED = "cPoints(serve(Q),P*S,index) :- price(Q,P), speed(Q,S)."
PROTECTED_SEATS = """
cPoints(action(0),1,refuse).
cPoints(action(1),2,dear)   :- fare(60).
cPoints(action(1),2,middle) :- fare(25), seats(S), days(D), 5*S > D.
cPoints(action(1),2,cheap)  :- fare(10), seats(S), days(D), 2*S > D.
"""
LEAST_POPULAR = """
cPoints(evict(P),W-V,gain) :- cached(P), popularity(P,V), asked(Q), popularity(Q,W).
cPoints(pass,1,stay).
"""
COLUMNS = ("world", "seed", "test", "return", "margin", "rule", "lead", "lead_margin", "lines", "steps", "seconds")


class Test(NamedTuple):
    name: str
    parameters: dict
    episodes: int
    rule: str


class Case(NamedTuple):
    vary: dict | None
    tests: list[Test]


def catching(actions, facts=""):
    rule = facts + CHASE_AND_DODGE
    for name, action in zip(("LEFT", "STAY", "RIGHT"), actions, strict=True):
        rule = rule.replace(name, action)
    return Case(None, [Test("w=5 h=4", {}, 200, rule), Test("w=15 h=14", {"w": 15, "h": 14}, 100, rule)])


CACHE = str(Path(__file__).resolve().with_name("cache.lp"))
NETWORK = Case({"n": [6, 9, 12]}, [Test("n=50", {"n": 50}, 300, WEIGHED_NEIGHBOURS)])
CASES = {
    "network:Net": NETWORK,
    "network.lp": NETWORK,
    # No pair of thresholds is the best at both sizes, so the best at 6 shelves plays too.
    "shelves.lp": Case(
        {"n": [3, 6]},
        [
            Test("n=3, best there", {"n": 3}, 500, THRESHOLDS.format(1, 1)),
            Test("n=30, best there", {"n": 30}, 60, THRESHOLDS.format(0, 0)),
            Test("n=30, best at 6", {"n": 30}, 60, THRESHOLDS.format(1, 0)),
        ],
    ),
    "catch:Catch": catching(["action(0)", "action(1)", "action(2)"], FROM_DICT),
    "catch_facts:Paddle": catching(["left", "stay", "right"]),
    "Blackjack-v1": Case(None, [Test("", {}, 20_000, STICK_ON_17)]),
    "further_worlds:Workshop": Case({"n": [3, 5]}, [Test("n=12", {"n": 12}, 500, PRICE_TIMES_SPEED)]),
    "further_worlds:Seats": Case(None, [Test("", {}, 2000, PROTECTED_SEATS)]),
    CACHE: Case({"n": [4, 6]}, [Test("n=20", {"n": 20}, 200, LEAST_POPULAR)]),
}


def cpu_seconds():
    """Of this process, and of those of its children that have ended."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measured(world, seed, arguments):
    """Return a row for each test of a world."""
    folder = arguments.out / f"{Path(world).name.replace(':', '-')}-{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    started = cpu_seconds()
    limits = {"seconds": arguments.seconds, "workers": arguments.workers}
    found = asprl.discover(world, folder, seed=seed, vary=CASES[world].vary, **limits)
    costs = [found.rules, found.steps, round(cpu_seconds() - started, 1)]
    rule = arguments.out / "rule.lp"
    rows = []
    for test in CASES[world].tests:
        rule.write_text(test.rule)
        episodes = round(arguments.episodes * test.episodes)
        result = asprl.evaluate(folder, world, episodes, Wiring(in_process=True), set=test.parameters, against=rule)
        [theirs] = result.against
        figures = result.mean_return, result.margin, theirs.mean_return, theirs.difference, theirs.margin
        rows.append([world, seed, test.name, *[round(figure, 4) for figure in figures], *costs])
    return rows


def kept(world, seed, arguments):
    """Return the rows of a world and a seed, which are measured if the file lacks them."""
    path = arguments.out / "rows.csv"
    if not path.exists():
        path.write_text(",".join(COLUMNS) + "\n")
    with path.open() as file:
        rows = [cells for cells in csv.reader(file) if cells[:2] == [world, str(seed)]]
    if not rows:
        rows = measured(world, seed, arguments)
        with path.open("a", newline="") as file:
            csv.writer(file).writerows(rows)
    return [dict(zip(COLUMNS[3:], map(float, cells[3:]), strict=True)) for cells in rows]


def print_row(world, test, results):
    middle = {column: median(result[column] for result in results) for column in COLUMNS[3:]}
    ours = f"{middle['return']:.4g} ± {middle['margin']:.2g}", f"{min(result['return'] for result in results):.4g}"
    lead = f"{middle['lead']:+.3g} ± {middle['lead_margin']:.2g}", f"{min(result['lead'] for result in results):+.3g}"
    costs = f"{middle['lines']:.0f}", f"{middle['steps']:,.0f}", f"{middle['seconds']:.0f}"
    row(Path(world).name, test.name, *ours, f"{middle['rule']:.4g}", *lead, *costs)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("worlds", type=Path, metavar="WORLDS")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of some worlds' names")
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(5)))
    parser.add_argument("--out", type=Path, default=Path("runs/simulators"))
    parser.add_argument("--episodes", type=float, default=1.0, help="multiplies the episodes of each test")
    parser.add_argument("--seconds", type=float, default=240)
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    arguments.out = arguments.out.resolve()
    arguments.out.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.worlds)
    heading("World", "Test", "Median return", "Worst", "Rule of thumb", "Lead", "Worst lead", "Lines", "Steps", "CPU s")
    for world in [one for one in CASES if any(part in Path(one).name for part in arguments.only)]:
        by_seed = [kept(world, seed, arguments) for seed in arguments.seeds]
        for test, results in zip(CASES[world].tests, zip(*by_seed, strict=True), strict=True):
            print_row(world, test, results)


if __name__ == "__main__":
    main()
