"""Testing that a state is all that decides what an action gives, as a state graph assumes."""

from typing import NamedTuple

import numpy as np

from asprl.mdp import Indices, Values

_SUSPICIOUS = 5.0
"""Standard errors, beyond which outcomes are taken to depend on more than the state."""


class Samples(NamedTuple):
    """The steps taken, in their order."""

    pair: Indices
    successor: Indices
    reward: Values
    step: Indices
    """How many came before it in its episode."""
    start: Indices
    """The first state of its episode."""
    previous: Indices
    """The pair before it, or -1."""


def depends_on_history(samples: Samples) -> bool:
    """Return whether a pair's outcomes are more alike among steps with a like past than among any of its steps."""
    counts = np.bincount(samples.pair)[samples.pair]
    deviations = samples.reward - np.bincount(samples.pair, samples.reward)[samples.pair] / counts
    spread = np.sqrt(np.bincount(samples.pair, deviations**2)[samples.pair] / counts)
    rewards = deviations / (spread + 1e-9)

    def distances(past: Indices) -> Values:
        """Sort each pair's samples by their past. Return how far each lies from the next."""
        order = np.lexsort((past, samples.pair))
        leads_elsewhere = np.diff(samples.successor[order]) != 0
        return np.asarray(leads_elsewhere + np.minimum(1.0, np.abs(np.diff(rewards[order]))))

    pairs = np.sort(samples.pair)
    within_pair = np.diff(pairs) == 0
    by_chance = distances(np.random.default_rng(0).permutation(len(pairs)))
    for past in (samples.step, samples.start, samples.previous):
        closer = (by_chance - distances(past)) * within_pair
        sums = np.bincount(pairs[1:], closer)
        squares = np.bincount(pairs[1:], closer**2)
        if (np.append(sums, sums.sum()) > _SUSPICIOUS * np.sqrt(np.append(squares, squares.sum()))).any():
            return True
    return False
