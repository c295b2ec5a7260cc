"""The policies over an abstraction, as arrays, and a local search among them."""

import numpy as np

from asprl.agent.observation import Observation
from asprl.agent.policy import Decision, Policy
from asprl.experiments.diagnosis.horizon import Horizon
from asprl.experiments.diagnosis.judge import counted_visits, normalised
from asprl.graphs import StateGraph
from asprl.mdp import Values

_CLIMBING_WORK = 40_000_000
"""Outcomes visited, over one sweep for each step of the horizon and each improvement."""
_MOST_IMPROVEMENTS = 40
_FRESH_CHANCE = 0.02
"""Is added to every probability before a climb, since one of zero would never grow."""


class Choices:
    """A *choice* is an abstract action of a row, and an *offer* is one of a single state.

    A policy over the abstraction is a probability for each choice.
    """

    def __init__(self, graph: StateGraph, observations: dict[int, Observation]) -> None:
        self.graph = graph
        self.rows = list(dict.fromkeys(seen.row for seen in observations.values()))
        self._names = [(row, action) for row in self.rows for action in row[1]]
        self.choice_row = np.repeat(np.arange(len(self.rows)), [len(row[1]) for row in self.rows])
        choice_numbers = {name: number for number, name in enumerate(self._names)}
        pair_numbers = {pair: number for number, pair in enumerate(graph.pairs)}
        offers: list[tuple[int, int]] = []
        covers: list[tuple[int, int]] = []
        for state, seen in observations.items():
            for abstract, group in seen.view.actions.items():
                covers += [(len(offers), pair_numbers[state, action]) for action in group]
                offers.append((state, choice_numbers[seen.row, abstract]))
        self.offer_state, self.offer_choice = np.array(offers).T
        self._cover_offer, self._cover_pair = np.array(covers).T
        self._cover_share = 1 / np.bincount(self._cover_offer)[self._cover_offer]

    def of_offers(self, of_pairs: Values) -> Values:
        """Return for each offer the mean of some figure over the pairs that it covers."""
        return np.bincount(self._cover_offer, self._cover_share * of_pairs[self._cover_pair]).astype(float)

    def summed(self, of_pairs: Values) -> Values:
        """Return for each choice the sum of `of_offers`."""
        return np.bincount(self.offer_choice, self.of_offers(of_pairs)).astype(float)

    def concrete(self, offer_chances: Values) -> Values:
        """Return the probability of each pair, given that of each offer."""
        shares = self._cover_share * offer_chances[self._cover_offer]
        return np.bincount(self._cover_pair, shares, len(self.graph.rewards)).astype(float)

    def lifted(self, chances: Values) -> Values:
        """Return the probability of each pair under a policy over the abstraction."""
        return self.concrete(chances[self.offer_choice])

    def scaled(self, weights: Values) -> Values:
        """Return weights of the choices as a policy."""
        return weights / np.bincount(self.choice_row, weights)[self.choice_row]

    def greedy(self, q: Values, visits: Values) -> Values:
        """Return the policy that takes, in each row, what is worth most over the states, weighted by their visits."""
        regrets = self.graph.over_actions(q)[self.graph.pair_state] - q
        losses = self.summed(regrets * visits[self.graph.pair_state])
        least = np.full(len(self.rows), np.inf)
        np.minimum.at(least, self.choice_row, losses)
        return self.scaled((losses <= least[self.choice_row]).astype(float))

    def chances_of(self, policy: Policy) -> Values:
        return np.array([policy.probabilities(row, row[1]).get(action, 0.0) for row, action in self._names])

    def policy(self, chances: Values, horizon: Horizon) -> Policy:
        """Return a policy in the form that is stored, with advantages as its values."""
        gains, visits = self.gains(chances, horizon)
        decisions = {}
        first = 0
        for row in self.rows:
            own = slice(first, first + len(row[1]))
            probabilities = normalised(dict(zip(row[1], chances[own].tolist(), strict=True)))
            values = dict(zip(row[1], gains[own].tolist(), strict=True))
            decisions[row] = Decision(probabilities, values, counted_visits(visits[first]))
            first = own.stop
        return Policy(decisions)

    def gains(self, chances: Values, horizon: Horizon) -> tuple[Values, Values]:
        """Return each choice's mean advantage under a policy, and the visits to its row."""
        by_pair = self.lifted(chances)
        advantages, met = horizon.advantages(by_pair, horizon.values_under(by_pair))
        visits = self.summed(met[self.graph.pair_state])
        return self.summed(advantages) / (visits + 1e-300), visits


def climb(choices: Choices, horizon: Horizon, start: Policy) -> Policy:
    """Climb the natural gradient of the exact return. The best policy without memory may be a random one."""
    chances = choices.scaled(choices.chances_of(start) + _FRESH_CHANCE)
    total = horizon.total(choices.lifted(chances))
    affordable = _CLIMBING_WORK // (horizon.steps * len(horizon.graph.chances))
    stride = 2.0
    for _ in range(max(3, min(_MOST_IMPROVEMENTS, affordable))):
        gains, visits = choices.gains(chances, horizon)
        direction = gains / (np.sqrt(np.average(chances * gains**2, weights=visits)) + 1e-300)
        while stride > 1e-2:
            tried = choices.scaled(np.maximum(chances * np.exp(np.clip(stride * direction, -5, 5)), 1e-9))
            tried_total = horizon.total(choices.lifted(tried))
            if tried_total > total + 1e-9:
                break
            stride /= 4
        else:
            break
        chances = tried
        total = tried_total
        stride *= 1.5
    return choices.policy(chances, horizon)
