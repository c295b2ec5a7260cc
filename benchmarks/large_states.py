"""CPU milliseconds for one view of a large state that differs little from the one before."""

import statistics
import time
from argparse import ArgumentParser
from random import Random

from asprl.abstraction_service.solver import LocalSolver
from asprl.abstraction_service.views import LocalAbstractor
from asprl.processes import relax_garbage_collection
from asprl.records import State

TELESCOPES = """
unmet(D) :- goal(seen(D)), not seen(D).
cState(shoot,1). cStateCovers(shoot,shoot(T,D)) :- shoot(T,D), unmet(D).
cState(turn,2).  cStateCovers(turn,turn(T,A,B)) :- turn(T,A,B), unmet(B), suits(T,B).
cActionCovers(follow,A) :- cStateChoice(S), cStateCovers(S,A).
"""
MEMORY = """
cState(s,1). cStateCovers(s,()). cActionRest(any).
cRemember(T) :- remembered(T).
cRemember(seen(X,Y)) :- at(X,Y).
"""


def telescopes(count, directions=1000):
    """Each can turn to any direction, so a step replaces a thousand actions."""
    rng = Random(0)

    def actions_of(telescope, at):
        return [f"shoot(t{telescope},d{at})", *(f"turn(t{telescope},d{at},d{to})" for to in range(directions))]

    fixed = frozenset(fact for d in range(directions) for fact in (f"goal(seen(d{d}))", f"suits(t{d % count},d{d})"))
    actions, seen = [actions_of(t, t) for t in range(count)], [f"seen(d{d})" for d in range(count)]
    while True:
        yield State(tuple(seen), tuple(action for own in actions for action in own), fixed)
        telescope, at = rng.randrange(count), rng.randrange(directions - 100)
        actions[telescope] = actions_of(telescope, at)
        seen += [] if f"seen(d{at})" in seen else [f"seen(d{at})"]


def memories(count):
    facts = [f"remembered(seen({n},0))" for n in range(count)]
    while True:
        yield State((f"at({len(facts)},0)", *facts), ("go",))
        facts.append(f"remembered(seen({len(facts)},0))")


parser = ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=500)
steps = parser.parse_args().steps
relax_garbage_collection()
print("median    mean   first  states")
for name, text, states in [
    ("10,000 actions, of which 1,000 change", TELESCOPES, telescopes(10)),
    ("100,000 actions, of which 1,000 change", TELESCOPES, telescopes(100)),
    ("1,000 remembered terms, and one more", MEMORY, memories(1000)),
    ("10,000 remembered terms, and one more", MEMORY, memories(10_000)),
    ("100,000 remembered terms, and one more", MEMORY, memories(100_000)),
]:
    abstractor, costs = LocalAbstractor(text, LocalSolver()), []
    for state, _ in zip(states, range(steps), strict=False):
        began = time.process_time()
        abstractor.abstract([state])
        costs.append(1000 * (time.process_time() - began))
    print(f"{statistics.median(costs):6.2f} {statistics.mean(costs):7.2f} {costs[0]:7.0f}  {name}", flush=True)
