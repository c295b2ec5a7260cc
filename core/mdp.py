"""Value iteration on a finite MDP, whether a world listed it or a learner estimated it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


@dataclass
class Dynamics:
    """An MDP whose states, state-action pairs and outcomes are numbered. Pairs are numbered state by state.

    A state without pairs is worth nothing. Where the chances of a pair's outcomes add up to less than one,
    the rest ends the episode. A policy is a probability for each pair.
    """

    state_count: int
    pair_state: Indices
    rewards: Values
    """The expected reward of each pair."""
    outcome_pair: Indices
    outcome_state: Indices
    chances: Values

    def backup(self, values: Values, gamma: float) -> Values:
        """Return the value of each pair, given those of the states."""
        future = np.bincount(self.outcome_pair, self.chances * values[self.outcome_state], len(self.rewards))
        return self.rewards + gamma * future

    def over_actions(self, q: Values, policy: Values | None = None) -> Values:
        """Return the value of each state: under a policy, or else the best."""
        if policy is not None:
            return np.bincount(self.pair_state, policy * q, self.state_count).astype(float)
        states, first_pairs = self._acting
        values = np.zeros(self.state_count)
        values[states] = np.maximum.reduceat(q, first_pairs)
        return values

    def sweeps(self, gamma: float, policy: Values | None = None, start: Values | None = None) -> Iterator[Values]:
        """Yield the optimal state values, or a policy's, with 0, 1, 2 ... steps left. With none they are `start`."""
        values = np.zeros(self.state_count) if start is None else start
        while True:
            yield values
            values = self.over_actions(self.backup(values, gamma), policy)

    def iterate(
        self, gamma: float, sweeps: int, tolerance: float, policy: Values | None = None, start: Values | None = None
    ) -> tuple[Values, float]:
        """Sweep so many times, or until no value changes by more than `tolerance`. Return the values and the change."""
        series = self.sweeps(gamma, policy, start)
        values = next(series)
        change = np.inf
        for new in islice(series, sweeps):
            change = float(np.abs(new - values).max(initial=0.0))
            values = new
            if change <= tolerance:
                break
        return values, change

    @cached_property
    def _acting(self) -> tuple[Indices, Indices]:
        """The states that have pairs, and the first pair of each."""
        assert (np.diff(self.pair_state) >= 0).all()
        first_pairs = starts_of_runs(self.pair_state)
        return self.pair_state[first_pairs], first_pairs


def starts_of_runs(numbers: Indices) -> Indices:
    """Return the places at which a run of equal numbers begins."""
    return np.flatnonzero(np.diff(numbers, prepend=-1))
