"""Scores a list by how much help it needs: a coach may take any step in its place, at a price.

Unlike the number of problems solved, this score improves with each rule that is right. The coach also prefers the
plans that the rules so far can follow, so that the next rules are learnt from one way of doing things, not from all.
"""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from asprl.discovery.examples.example import GOAL, Distances
from asprl.discovery.examples.graphs import Graph
from asprl.discovery.language.relations import Rules, size
from asprl.discovery.tuning import TUNING
from asprl.mdp import Flags, Indices, Values, starts_of_runs

_ROUNDING_ERROR = 1e-3


class _Steps:
    """Some pairs of a graph, by state."""

    def __init__(self, graph: Graph, pairs: Indices) -> None:
        self._first = starts_of_runs(graph.pair_state[pairs]) if len(pairs) else pairs
        self._successors = graph.successors[:, pairs].astype(np.intp, order="C")
        self._costs = graph.costs[pairs]
        self.states = graph.pair_state[pairs[self._first]]

    def totals(self, choose: np.ufunc, distances: Distances) -> Distances:
        """Return for each of `states` the least or the most of its pairs' distances, by their luckiest outcomes."""
        after: Distances = reduce(np.minimum, [distances.take(row) for row in self._successors])
        after += self._costs
        totals: Distances = choose.reduceat(after, self._first)
        return totals


@dataclass(eq=False)
class CoachedList:
    """A list, and how it fares on a graph."""

    graph: Graph
    rules: Rules
    taken: Flags
    distances: Distances
    """By the worst action that the list may take, with the price of the help that is worth asking for."""
    is_helped: Flags
    """The states in which the coach steps in."""

    @property
    def score(self) -> float:
        """Less is better."""
        return float(self.distances[self.graph.starts].sum()) + TUNING.coached_word_price * size(self.rules)

    @cached_property
    def savings(self) -> Distances:
        """For each pair, what it would save if a rule took it. For the coach's own steps, that is the price of help."""
        graph = self.graph
        savings: Distances = self.distances[graph.pair_state] - self.distances[graph.successors].min(axis=0)
        return savings - graph.costs

    @cached_property
    def visits(self) -> Values:
        """How often each state is met on the way from the starts, with the luckiest outcomes."""
        graph = self.graph
        is_best = self.savings > TUNING.help_price - _ROUNDING_ERROR
        pairs = np.flatnonzero(np.where(self.is_helped[graph.pair_state], is_best, self.taken))
        states = graph.pair_state[pairs]
        shares = 1 / np.bincount(states)[states]
        luckiest = self.distances[graph.successors[:, pairs]].argmin(axis=0)
        successors = graph.successors[luckiest, pairs] % len(self.distances)
        visits = np.zeros(graph.size)
        flow = np.bincount(graph.starts, minlength=graph.size).astype(float)
        while flow.any():
            visits += flow
            flow = np.bincount(successors, shares * flow[states], graph.size)[: graph.size].astype(float)
        return visits


class Coach:
    """Knows the best action in every state of a graph, whatever list it has to work with."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        viable = np.flatnonzero(graph.viable & (graph.successors != graph.pair_state).any(axis=0))
        self._own = _Steps(graph, viable)

    def coached(self, rules: Rules) -> CoachedList:
        graph = self._graph
        _, taken = graph.decide(rules)
        followed = _Steps(graph, np.flatnonzero(taken))
        distances = np.full(graph.size + 2, np.inf, np.float32)
        distances[GOAL] = 0
        while True:
            helped = np.full(graph.size, np.inf, np.float32)
            alone = helped.copy()
            helped[self._own.states] = self._own.totals(np.minimum, distances) + TUNING.help_price
            alone[followed.states] = followed.totals(np.maximum, distances)
            least = np.minimum(helped, alone)
            if np.array_equal(least, distances[: graph.size]):
                return CoachedList(graph, rules, taken, distances, helped < alone)
            distances[: graph.size] = least
