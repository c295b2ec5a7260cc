"""Exact returns in a state graph, within an episode's step limit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from asprl.graphs import SETTLED, StateGraph
from asprl.mdp import Flags, Values

_GAMMA = 0.995
"""Regrets are discounted, so that a wasted step shows even where steps are free."""
_MOST_SWEEPS = 1500
_FREE_STEP = 1e-4
"""What a step costs besides its price, as a share of the lowest price, where regrets cannot be discounted."""


class SplitSteps(NamedTuple):
    """In some worlds a time step takes several choices, and the step limit counts time steps."""

    is_between: Flags
    """For each state, whether it is reached without time passing."""
    most_choices: int


@dataclass
class Horizon:
    """A graph with its step limit. A policy is a probability for each pair."""

    graph: StateGraph
    steps: int
    floor: Values | None = None
    """What each state is worth at least, and with no step left. In a set of problems, the return for failing."""
    split: SplitSteps | None = None

    def values(self, choose: Callable[[Values], Values]) -> list[Values]:
        """Return the values with 0, 1, 2 ... steps left, up to the limit or until they stay the same.

        `choose` makes the values of the states from those of the pairs.
        """
        values = [np.zeros(self.graph.state_count) if self.floor is None else self.floor]
        for _ in range(self.steps):
            new = values[-1]
            for _ in range(self.split.most_choices if self.split else 1):
                new = choose(self._pair_values(new, values[-1]))
            values.append(new if self.floor is None else np.maximum(new, self.floor))
            if np.abs(values[-1] - values[-2]).max() <= SETTLED:
                break
        return values

    def values_under(self, policy: Values) -> list[Values]:
        return self.values(lambda q: self.graph.over_actions(q, policy))

    def total(self, policy: Values) -> float:
        """Return a policy's expected return."""
        return self.at_start(self.values_under(policy))

    def at_start(self, values: list[Values]) -> float:
        return float(self.graph.start @ values[-1])

    @cached_property
    def optimal_values(self) -> list[Values]:
        return self.values(self.graph.over_actions)

    @property
    def optimum(self) -> float:
        """The most that any policy can expect, even one that counts its steps."""
        return self.at_start(self.optimal_values)

    def timeless(self, values: list[Values]) -> Values:
        """Return the value of each pair over all numbers of steps left, which favours getting there sooner."""
        return self._pair_values(np.mean(values[1:], axis=0), np.mean(values[:-1], axis=0))

    def optimal_q(self) -> list[Values]:
        """Return two rankings of the pairs. A policy has no clock, so neither is best everywhere."""
        values = self.optimal_values
        return [self.timeless(values), self._pair_values(values[-1], values[-2])]

    @cached_property
    def regrets(self) -> Values:
        """How much less each pair is worth than its state's best, with no step limit."""
        if self.floor is None:
            return regrets_in(self.graph, usual_reward(self.graph.rewards))
        # Under a discount, a free loop would beat a plan that costs something.
        prices = np.abs(self.graph.rewards[self.graph.rewards != 0])
        priced = replace(self.graph, rewards=self.graph.rewards - _FREE_STEP * prices.min(initial=1.0))
        q = replace(self, graph=priced).optimal_q()[1]
        return np.round(self.graph.over_actions(q)[self.graph.pair_state] - q, 7)

    @cached_property
    def unabstracted(self) -> Values:
        """The best policy found that sees the whole state, and like every policy here has no clock."""
        policies = [greedy(self.graph, q) for q in (-self.regrets, *self.optimal_q())]
        return max(policies, key=lambda policy: round(self.total(policy), 9))

    def advantages(self, policy: Values, values: list[Values]) -> tuple[Values, Values]:
        """Follow a policy. Return each pair's advantage under `values`, summed over the visits, and those visits."""
        graph = self.graph
        last = len(values) - 1
        here = graph.start
        visits = np.zeros(graph.state_count)
        advantages = np.zeros(len(graph.rewards))
        for left in range(self.steps, 0, -1):
            here = self._with_later_choices(here, policy)
            at_pairs = here[graph.pair_state]
            if at_pairs.sum() < 1e-12:
                break
            if left <= last or left == self.steps:
                now = values[min(left, last)]
                gaps = self._pair_values(now, values[min(left - 1, last)]) - now[graph.pair_state]
            visits += here
            advantages += at_pairs * gaps
            here = self._moved(here, policy)
            if self.split:
                here[self.split.is_between] = 0
        return advantages, visits * (np.bincount(graph.pair_state, minlength=graph.state_count) > 0)

    def success(self, policy: Values) -> float:
        """Return a policy's chance of reaching a goal."""
        return float(self.graph.start @ self.graph.towards_goal().iterate(1.0, self.steps, SETTLED, policy)[0])

    def _pair_values(self, now: Values, later: Values) -> Values:
        """Return the value of each pair, given those of the states in this time step and in the next."""
        return self.graph.backup(np.where(self.split.is_between, now, later) if self.split else later, 1.0)

    def _moved(self, here: Values, policy: Values) -> Values:
        """Return the chance of each state one choice later."""
        graph = self.graph
        flows = (here[graph.pair_state] * policy)[graph.outcome_pair] * graph.chances
        return np.bincount(graph.outcome_state, flows, graph.state_count).astype(float)

    def _with_later_choices(self, here: Values, policy: Values) -> Values:
        """Add the chance of each state that is met before time passes."""
        if self.split:
            passing = here
            for _ in range(self.split.most_choices - 1):
                passing = self._moved(passing, policy) * self.split.is_between
                here = here + passing
        return here


def greedy(graph: StateGraph, q: Values) -> Values:
    """Return the policy that takes any of the best pairs of each state."""
    is_best = (q >= graph.over_actions(q)[graph.pair_state] - SETTLED).astype(float)
    return np.asarray(is_best / np.bincount(graph.pair_state, is_best)[graph.pair_state])


def usual_reward(rewards: Values) -> float:
    """Return what most steps pay, or nothing if that is less."""
    return min(0.0, float(np.median(rewards)))


def regrets_in(graph: StateGraph, usual: float) -> Values:
    """Return how much less each pair is worth than its state's best, under a discount."""
    circling = np.zeros(graph.state_count)
    circling[graph.pair_state] = usual / (1 - _GAMMA)  # From below, values settle in as many sweeps as steps.
    values, _ = graph.iterate(_GAMMA, _MOST_SWEEPS, 1e-9, start=circling)
    q = graph.backup(values, _GAMMA)
    return np.round(graph.over_actions(q)[graph.pair_state] - q, 7)
