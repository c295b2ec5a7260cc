"""Explains why a list fails: two steps that its conditions cannot tell apart, of which one is right and one wrong."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from math import inf
from typing import NamedTuple

import numpy as np

from asprl.discovery.conditions.candidates import Conditions
from asprl.discovery.examples.example import Distances
from asprl.discovery.examples.graphs import Batch, Graph
from asprl.discovery.language.relations import Predicate, Rules
from asprl.discovery.tuning import TUNING
from asprl.mdp import Indices
from asprl.records import State


class Situation(NamedTuple):
    """An action in a state, in the world's own words."""

    state: State
    action: str


class Confusion(NamedTuple):
    right: Situation
    """A best action, in a state where the list goes astray."""
    wrong: Situation
    """A mistake that looks the same."""
    is_exact: bool
    """Whether no condition tells them apart. Otherwise only a long one does, most likely by accident."""


class _Twin(NamedTuple):
    """The mistake that is most like a best pair."""

    difference: float
    """The cost of the cheapest condition that tells the two apart."""
    regret: float
    right: int
    wrong: int


def confusion_of(
    rules: Rules, graph: Graph, sample: Batch, conditions: Mapping[Predicate, Conditions]
) -> Confusion | None:
    """Return the worst confusion among the sampled states in which the rules go astray, if there is any."""
    decided, taken = graph.decide(rules)
    regret = graph.regret(graph.optimal_distances())
    is_astray = ~decided
    is_astray[graph.pair_state[taken & (regret > 0)]] = True
    is_astray &= np.isinf(graph.followed(rules))
    # A state is only as confusing as the clearest of its best actions.
    clearest: dict[int, _Twin] = {}
    for action, own in conditions.items():
        for twin in _twins(own, sample.origin[sample.pairs[action]], regret):
            state = int(graph.pair_state[twin.right])
            if is_astray[state]:
                clearest[state] = min(twin, clearest.get(state, twin))
    worst = max(clearest.values(), key=lambda twin: (twin.difference, twin.regret, -twin.right), default=None)
    if worst is None or worst.difference <= TUNING.plain_difference:
        return None
    return Confusion(_situation(graph, worst.right), _situation(graph, worst.wrong), worst.difference == inf)


def _twins(conditions: Conditions, pairs: Indices, regret: Distances) -> Iterator[_Twin]:
    """Yield a twin for each best pair of one action.

    A pair's truths are read as a number whose first digit is the cheapest condition. So in the order of those numbers,
    the mistake that agrees for longest is a neighbour.
    """
    packed = np.packbits(conditions.truth.T, axis=1)
    numbers = {int(pair): int.from_bytes(row.tobytes()) for pair, row in zip(pairs, packed, strict=True)}
    mistakes = {numbers[pair]: pair for pair in sorted(numbers, key=lambda pair: regret[pair]) if regret[pair] > 0}
    ordered = sorted(mistakes)
    for pair, number in numbers.items():
        if regret[pair] > 0:
            continue
        place = bisect_left(ordered, number)
        nearest = min(ordered[max(0, place - 1) : place + 1], key=number.__xor__, default=None)
        if nearest is None:
            yield _Twin(0.0, 0.0, pair, pair)
        else:
            agreed = 8 * packed.shape[1] - (nearest ^ number).bit_length()
            difference = inf if nearest == number else conditions.costs[agreed]
            yield _Twin(difference, float(regret[mistakes[nearest]]), pair, mistakes[nearest])


def _situation(graph: Graph, pair: int) -> Situation:
    for example in graph.examples:
        if pair < len(example.pair_state):
            break
        pair -= len(example.pair_state)
    number = example.pair_state[pair]
    facts = tuple([example.facts[column] for column in np.flatnonzero(example.truth[number])])
    actions = tuple([example.actions[action] for action in example.pair_action[example.pair_state == number]])
    state = example.problem.original(State(facts, actions, example.problem.start.fixed))
    return Situation(state, state.actions[actions.index(example.actions[example.pair_action[pair]])])
