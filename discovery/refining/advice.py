"""Suggests additions that shorten a list's plans, as one step of policy iteration on the small problems would."""

from collections.abc import Iterator, Mapping

import numpy as np

from asprl.discovery.conditions.language import Literal, Predicate, Rule, Rules
from asprl.discovery.examples.example import GOAL
from asprl.discovery.examples.graphs import Graph
from asprl.discovery.playing.judging import WORD_PRICE
from asprl.discovery.problems import Indices, Values

Options = Mapping[Predicate, list[tuple[float, Literal]]]
"""The conditions that may be added for each action, with their costs."""
_LOST = 1000.0
"""The cost that stands for failure."""
_SWEEPS = 300


def additions(rules: Rules, graph: Graph, conditions: Options) -> list[Rules]:
    """Return the list with one more condition or rule, in the ways that promise most first."""
    outlook = _Outlook(rules, graph)
    found: dict[float, tuple[float, Rules]] = {}
    for saving, cost, changed in outlook.changes(conditions):
        worth = saving - 3 * WORD_PRICE * cost
        # Changes that save exactly as much are taken to be the same change.
        if worth > found.get(round(saving, 9), (0.0,))[0]:
            found[round(saving, 9)] = worth, changed
    return [changed for _, changed in sorted(found.values(), key=lambda pair: -round(pair[0], 9))]


class _Outlook:
    """What the list costs on average from each state, and how often it comes there from the starts."""

    def __init__(self, rules: Rules, graph: Graph) -> None:
        self.rules, self.graph = rules, graph
        decided, taken = graph.decide(rules)
        worst = graph.distances(decided, taken, free=False)
        column = worst[graph.successors].argmin(axis=0)
        successor = graph.successors[column, np.arange(len(column))]
        pairs = np.flatnonzero(taken & np.isfinite(worst[graph.pair_state]))
        states = graph.pair_state[pairs]
        shares = 1 / np.bincount(states)[states]
        self.values = np.where(np.isfinite(worst), 0.0, _LOST)
        failing = self.values.copy()
        for _ in range(_SWEEPS):
            ahead = shares * (graph.costs[pairs] + self.values[successor[pairs]])
            before, self.values = self.values, failing + np.bincount(states, ahead, len(failing))
            if np.array_equal(before, self.values):
                break
        self.after: Values = graph.costs + self.values[successor]
        flow = np.zeros(len(failing))
        flow[graph.starts] = 1 / self.values[graph.starts] / len(graph.starts)
        self.visits = np.zeros(len(failing))
        for _ in range(_SWEEPS):
            self.visits += flow
            flow = np.bincount(successor[pairs] % len(flow), shares * flow[states], len(flow)).astype(float)
            flow[GOAL] = 0
            if not flow.any():
                break
        self.decider = graph.deciders(rules)

    def changes(self, conditions: Options) -> Iterator[tuple[float, float, Rules]]:
        """Yield the estimated share saved, the cost of what is added, and the changed list."""
        rules, graph = self.rules, self.graph
        for index, rule in enumerate(rules):
            before, after = rules[:index], rules[index + 1 :]
            states, savings = self._savings(np.flatnonzero(graph.decide(before + after)[1]))
            if_skipped = self.visits * (self.values - _LOST)
            if_skipped[states] = savings
            total_if_skipped = if_skipped[: graph.size][self.decider == index].sum()
            for cost, literal in conditions.get(rule.action, ()):
                stricter = Rule(rule.action, (*rule.conditions, literal))
                pairs = graph.matched(stricter)
                states, savings = self._savings(pairs[self.decider[graph.pair_state[pairs]] == index])
                if len(states):
                    yield savings.sum(), cost + 2, (*before, stricter, rule, *after)
                    skipped = total_if_skipped - if_skipped[states].sum()
                    yield savings.sum() + skipped, cost, (*before, stricter, *after)
        for action, literals in conditions.items():
            for cost, literal in literals:
                rule = Rule(action, (literal,))
                states, savings = self._savings(graph.matched(rule))
                from_here = np.bincount(self.decider[states], savings, len(rules) + 1)[::-1].cumsum()[::-1]
                place = len(rules) - int(from_here[::-1].round(9).argmax())
                yield from_here[place], cost + 2, (*rules[:place], rule, *rules[place:])

    def _savings(self, pairs: Indices) -> tuple[Indices, Values]:
        """Return the visited states among these pairs, and what it saves to take one of the pairs there."""
        pairs = pairs[self.visits[self.graph.pair_state[pairs]] > 0]
        states, which, counts = np.unique(self.graph.pair_state[pairs], return_inverse=True, return_counts=True)
        means = np.bincount(which, self.after[pairs], len(states)) / counts
        return states, self.visits[states] * (self.values[states] - means)
