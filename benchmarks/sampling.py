"""How close sampled starts of ASP worlds come to their true distributions, and what one costs.

Each world has a statistic whose distribution is known. The distance is the total variation between that and the
frequencies of the draws. Beside it stands the mean distance of as many exact draws, which is chance alone.
"""

import sys
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from known_distributions import WORLDS, distance

from asprl.abstraction_service.solver import LocalSolver
from asprl.environment.asp_world import open_asp
from asprl.records import Episode

parser = ArgumentParser(description=__doc__)
parser.add_argument("worlds", nargs="*", default=list(WORLDS))
parser.add_argument("--draws", type=int, default=1000)
arguments = parser.parse_args()
rng = Random(0)
print("distance  by chance  CPU ms  distinct  world")
for name in arguments.worlds:
    text, statistic, truth = WORLDS[name]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "world.lp")).write_text(text)
        world = open_asp(str(path), {}, LocalSolver("clingo", guarded=False))
    began = time.process_time()
    starts = [world.reset(Episode(0, number)) for number in range(arguments.draws)]
    milliseconds = (time.process_time() - began) / len(starts) * 1000
    found = distance([statistic(start.facts) for start in starts], truth)
    exact = [distance(rng.choices(list(truth), list(truth.values()), k=len(starts)), truth) for _ in range(200)]
    print(f"{found:8.3f} {sum(exact) / len(exact):10.3f} {milliseconds:7.1f} {len(set(starts)):9}  {name}", flush=True)
