"""Milliseconds for one view of a large state that differs little from the one before."""

import statistics
import time
from argparse import ArgumentParser
from contextlib import ExitStack
from functools import partial
from itertools import islice
from random import Random

from rows import heading, row

from asprl.abstraction_service.solver import LocalSolver
from asprl.abstraction_service.views import LocalAbstractor
from asprl.experiments.launch.children import start_service
from asprl.processes import relax_garbage_collection
from asprl.records import State
from asprl.wire.abstraction import RemoteAbstractor
from asprl.wire.connection import Connection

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


def median_cost(abstractor, states):
    costs = []
    for state in islice(states, steps):
        began = time.perf_counter()
        abstractor.abstract([state])
        costs.append(1000 * (time.perf_counter() - began))
    return f"{statistics.median(costs):.2f}"


parser = ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=200)
steps = parser.parse_args().steps
relax_garbage_collection()
heading("State", "In one process", "Over a socket")
with ExitStack() as stack:
    connection = stack.enter_context(Connection(start_service("abstraction", [], stack)))
    for name, text, states in [
        ("10,000 actions, of which 1,000 change", TELESCOPES, partial(telescopes, 10)),
        ("100,000 actions, of which 1,000 change", TELESCOPES, partial(telescopes, 100)),
        ("1,000 remembered terms, and one more", MEMORY, partial(memories, 1000)),
        ("10,000 remembered terms, and one more", MEMORY, partial(memories, 10_000)),
        ("100,000 remembered terms, and one more", MEMORY, partial(memories, 100_000)),
    ]:
        abstractors = LocalAbstractor(text, LocalSolver()), RemoteAbstractor(connection, text)
        row(name, *(median_cost(each, states()) for each in abstractors))
