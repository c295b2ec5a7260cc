"""How often `check` is right, wrong or undecided when it cannot see a world's model.

The truth comes from the model, by code that shares only the listing with `check`: value iteration for the optimum, and
a search from many random starts for the best policy over the abstraction.
"""

import sys
import time
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent))
from verdict_pairs import LATER_PAIRS, PAIRS

import asprl
from asprl.environment.exact import enumerate_world
from asprl.experiments.diagnosis.remembering import with_memory
from asprl.experiments.launch.programs import read_abstraction
from asprl.experiments.launch.services import Services

RESTARTS = 6
STEPS = 150


def truth(pair):
    """Return the optimum, and the best return found over the abstraction."""
    world, text = pair.world(), read_abstraction(pair.program).text
    with Services() as services:
        graph = enumerate_world(with_memory(world, text, services.solver()), "")
        states = [state for state in graph.states if state.actions]
        views = dict(zip(states, services.abstractor(text).abstract(states), strict=True))
    count, owner = graph.state_count, graph.pair_state

    def q_of(values):
        return graph.rewards + np.bincount(graph.outcome_pair, graph.chances * values[graph.outcome_state])

    values = np.zeros(count)
    for _ in range(world.max_steps):
        best = np.full(count, -np.inf)
        np.maximum.at(best, owner, q_of(values))
        values = np.where(np.isinf(best), 0.0, best)
    optimum = graph.start @ values

    choices, covers = {}, []
    for number, (state, action) in enumerate(graph.pairs):
        seen = views[graph.states[state]]
        for abstract, group in seen.actions.items():
            choice = choices.setdefault(((seen.label, *seen.actions), abstract), len(choices))
            covers += [(choice, number, 1 / len(group))] * (action in group)
    choice, covered, share = map(np.array, zip(*covers, strict=True))
    rows = np.unique([repr(row) for row, _ in choices], return_inverse=True)[1]

    def return_and_gradient(chances):
        policy = np.bincount(covered, chances[choice] * share, len(owner))
        qs = [graph.rewards]
        for _ in range(world.max_steps - 1):
            qs.append(q_of(np.bincount(owner, policy * qs[-1], count)))
        here, gradient = graph.start, np.zeros(len(owner))
        for q in reversed(qs):
            gradient += here[owner] * q
            here = np.bincount(graph.outcome_state, (here[owner] * policy)[graph.outcome_pair] * graph.chances, count)
        total = graph.start @ np.bincount(owner, policy * qs[-1], count)
        return total, np.bincount(choice, share * gradient[covered], len(rows))

    rng, found = np.random.default_rng(0), -np.inf
    # One start is near the optimal actions, since a long way to the goal is never found from a random one.
    regrets = np.bincount(choice, share * (values[owner] - q_of(values))[covered] > 1e-9)
    near_optimal = -8.0 * regrets / np.bincount(choice)
    for logits in [near_optimal, *rng.normal(size=(RESTARTS, len(rows)))]:
        for step in range(STEPS):
            chances = np.exp(logits) / np.bincount(rows, np.exp(logits))[rows]
            total, gradient = return_and_gradient(chances)
            found = max(found, total)
            if optimum - found < 1e-3 * abs(optimum):
                return optimum, found
            gradient -= np.bincount(rows, chances * gradient)[rows]
            scale = np.sqrt(np.bincount(rows, gradient**2))[rows] + 1e-300
            logits = (logits + gradient / scale * 0.97**step).clip(-30, 30)
    return optimum, found


def measure(title, pairs, seeds):
    counts = [Counter() for _ in seeds]
    for name, pair in pairs.items():
        optimum, best = truth(pair)
        loss = (optimum - best) / abs(optimum)
        right = "good_enough" if loss <= 0.01 else "too_coarse"
        started, marks = time.process_time(), []
        for seed, count in zip(seeds, counts, strict=True):
            checked = asprl.check(pair.program, "verdict_pairs:Hidden", states=50, set={"pair": name, "seed": seed})
            assert checked.verdict, checked
            marks.append({right: "right", "undecided": "undecided"}.get(checked.verdict, "WRONG"))
            count[marks[-1]] += 1
        seconds = (time.process_time() - started) / len(seeds)
        print(f"| {name} | {loss:.1%} | {right} | {' '.join(marks)} | {seconds:.1f} s |", flush=True)
    for seed, count in zip(seeds, counts, strict=True):
        print(f"{title}, seed {seed}: {count['right']} right, {count['undecided']} undecided, {count['WRONG']} wrong")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", default="", help="a part of the names of the pairs to try")
    parser.add_argument("--pairs", choices=("first", "later", "all"), default="all")
    arguments = parser.parse_args()
    for title, pairs in (("first", PAIRS), ("later", LATER_PAIRS)):
        if arguments.pairs in (title, "all"):
            measure(title, {name: pair for name, pair in pairs.items() if arguments.only in name}, arguments.seeds)
