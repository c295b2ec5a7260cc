"""Suggests additions that shorten a list's plans, as one step of policy iteration on the small problems would."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from asprl.discovery.conditions.candidates import Conditions
from asprl.discovery.examples.example import GOAL
from asprl.discovery.examples.graphs import Graph
from asprl.discovery.language.relations import RULE_SIZE, Literal, Predicate, Rule, Rules
from asprl.discovery.tuning import TUNING
from asprl.mdp import Dynamics, Indices, Values

Options = Mapping[Predicate, list[tuple[float, Literal]]]
"""The conditions that may be added for each action, with their costs."""
_LOST = 1000.0
"""The cost that stands for failure."""
_SWEEPS = 300
"""No plan of a small problem is nearly so long."""


class _SuggestedEdit(NamedTuple):
    saving: float
    """The share of the plans' cost that it promises to save."""
    cost: float
    rules: Rules


def options_among(conditions: Mapping[Predicate, Conditions]) -> Options:
    """Return the cheapest conditions of each action, and their opposites."""
    options: dict[Predicate, list[tuple[float, Literal]]] = {action: [] for action in conditions}
    for action, own in conditions.items():
        for cost, literal in zip(own.costs.tolist(), own.literals[: TUNING.advised_conditions], strict=False):
            options[action] += [(cost, literal), (cost + TUNING.negated_condition_cost, literal.negated())]
    return options


def additions(rules: Rules, graph: Graph, options: Options) -> list[Rules]:
    """Return the list with one more condition or rule, in the ways that promise most first."""
    outlook = _Outlook(rules, graph)
    best: dict[float, tuple[float, Rules]] = {}
    for addition in [*outlook.narrowings(options), *outlook.new_rules(options)]:
        worth = addition.saving - TUNING.advice_price * TUNING.word_price * addition.cost
        key = round(addition.saving, 9)  # Changes that save exactly as much are taken to be the same change.
        if worth > best.get(key, (0.0,))[0]:
            best[key] = worth, addition.rules
    return [changed for _, changed in sorted(best.values(), key=lambda pair: -round(pair[0], 9))]


class _Outlook:
    """What the list costs on average from each state, and how often it comes there from the starts."""

    def __init__(self, rules: Rules, graph: Graph) -> None:
        self.rules = rules
        self.graph = graph
        self.decider = graph.deciders(rules)
        decided, taken = graph.decide(rules)
        worst = graph.distances(decided, taken)
        luckiest = worst[graph.successors].argmin(axis=0)
        successor = graph.successors[luckiest, np.arange(len(luckiest))] % len(worst)
        pairs = np.flatnonzero(taken & np.isfinite(worst[graph.pair_state]))
        states = graph.pair_state[pairs]
        shares = 1 / np.bincount(states)[states]
        costs = graph.costs[pairs].astype(float)
        followed = Dynamics(len(worst), states, costs, np.arange(len(pairs)), successor[pairs], np.ones(len(pairs)))
        values, _ = followed.iterate(1.0, _SWEEPS, 0.0, shares)
        self.values = np.where(np.isfinite(worst), values, _LOST)
        self.after: Values = graph.costs + self.values[successor]
        """The cost of each pair, if the list is followed after it."""
        flow = np.zeros(len(worst))
        flow[graph.starts] = 1 / self.values[graph.starts] / len(graph.starts)
        self.visits = np.zeros(len(worst))
        for _ in range(_SWEEPS):
            self.visits += flow
            flow = np.bincount(successor[pairs], shares * flow[states], len(flow)).astype(float)
            flow[GOAL] = 0
            if not flow.any():
                break

    def narrowings(self, options: Options) -> Iterator[_SuggestedEdit]:
        """Yield each rule with one more condition: before the rule as it is, and in its place."""
        graph = self.graph
        for index, rule in enumerate(self.rules):
            before = self.rules[:index]
            after = self.rules[index + 1 :]
            _, taken_without = graph.decide(before + after)
            states, savings = self._savings(np.flatnonzero(taken_without))
            if_skipped = self.visits * (self.values - _LOST)
            if_skipped[states] = savings
            total_if_skipped = if_skipped[: graph.size][self.decider == index].sum()
            for cost, literal in options.get(rule.action, ()):
                stricter = Rule(rule.action, (*rule.conditions, literal))
                pairs = graph.matched(stricter)
                states, savings = self._savings(pairs[self.decider[graph.pair_state[pairs]] == index])
                if len(states):
                    yield _SuggestedEdit(savings.sum(), cost + RULE_SIZE, (*before, stricter, rule, *after))
                    skipped = total_if_skipped - if_skipped[states].sum()
                    yield _SuggestedEdit(savings.sum() + skipped, cost, (*before, stricter, *after))

    def new_rules(self, options: Options) -> Iterator[_SuggestedEdit]:
        """Yield each rule with one condition, at the last of the places where it saves most."""
        rules = self.rules
        for action, literals in options.items():
            for cost, literal in literals:
                rule = Rule(action, (literal,))
                states, savings = self._savings(self.graph.matched(rule))
                from_the_end = np.bincount(self.decider[states], savings, len(rules) + 1)[::-1].cumsum()
                best = int(from_the_end.round(9).argmax())
                place = len(rules) - best
                yield _SuggestedEdit(from_the_end[best], cost + RULE_SIZE, (*rules[:place], rule, *rules[place:]))

    def _savings(self, pairs: Indices) -> tuple[Indices, Values]:
        """Return the visited states among these pairs, and what it saves to take one of the pairs there."""
        pairs = pairs[self.visits[self.graph.pair_state[pairs]] > 0]
        states, which, counts = np.unique(self.graph.pair_state[pairs], return_inverse=True, return_counts=True)
        means = np.bincount(which, self.after[pairs], len(states)) / counts
        return states, self.visits[states] * (self.values[states] - means)
