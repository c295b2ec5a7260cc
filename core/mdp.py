"""Value iteration on a finite MDP, whether a world listed it or a learner estimated it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass
class Dynamics:
    """States, state-action pairs and outcomes are numbered. A state without pairs is worth nothing.

    Where the chances of a pair's outcomes add up to less than one, the rest ends the episode.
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
        """Return the value of each state: under a probability for each pair, or else the best."""
        if policy is not None:
            return np.bincount(self.pair_state, policy * q, self.state_count).astype(float)
        values = np.zeros(self.state_count)
        values[self.pair_state] = -np.inf
        np.maximum.at(values, self.pair_state, q)
        return values

    def iterate(
        self, gamma: float, sweeps: int, tolerance: float, policy: Values | None = None, start: Values | None = None
    ) -> tuple[Values, float]:
        """Iterate towards the optimal state values, or a policy's, from `start` or else from zero.

        Stop after `sweeps`, or once no value changes by more than `tolerance`. Return the values and that change.
        """
        values, change = np.zeros(self.state_count) if start is None else start, np.inf
        for _ in range(sweeps):
            old, values = values, self.over_actions(self.backup(values, gamma), policy)
            if (change := float(np.abs(values - old).max(initial=0.0))) <= tolerance:
                break
        return values, change
