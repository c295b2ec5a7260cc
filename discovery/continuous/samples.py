"""Observations that a card meets. They tell how large each number gets, and how much a change of points matters."""

from collections.abc import Sequence

import numpy as np

from asprl.discovery.continuous.cards import ONE, Card, Condition, Line
from asprl.mdp import Flags, Values

_MOST_STATES = 1000
_SCATTERED_SHARE = 0.25
"""A good policy keeps some numbers all but still, so these many states are added from anywhere in the usual ranges."""
_OUTLIERS = 0.005


class Sample:
    """`states` has a row for each observation, and a column for each number and for `ONE`."""

    def __init__(self, met: Values, at_random: Values, action_count: int, rng: np.random.Generator) -> None:
        """`met` is what the card observed, and `at_random` what random actions did."""
        self.action_count = action_count
        seen = np.vstack([met, at_random])
        self.is_finite = np.asarray(np.isfinite(seen).all(axis=0))
        finite = np.where(np.isfinite(seen), seen, np.nan)
        finite[:, np.isnan(finite).all(axis=0)] = 0
        self.is_whole = ~np.asarray((finite % 1 > 0).any(axis=0))
        low, high = np.nanquantile(finite, [_OUTLIERS, 1 - _OUTLIERS], axis=0, method="nearest")
        met = met[rng.permutation(len(met))[:_MOST_STATES]]
        span = high - low
        met = np.nan_to_num(met, nan=np.inf).clip(low - span, high + span)
        scattered = rng.uniform(low, high, (1 + int(_SCATTERED_SHARE * len(met)), len(low)))
        states = np.vstack([met, np.where(self.is_whole, scattered.round(), scattered)])
        self.states: Values = np.column_stack([states, np.ones(len(states))])
        self.spreads: Values = np.where(span > 0, states.std(axis=0), 0)

    def holds(self, condition: Condition) -> Flags:
        values = self.states[:, condition.number]
        return (condition.low <= values) & (values <= condition.high)

    def worth(self, lines: Sequence[Line]) -> Values:
        """Return what a point of each line adds to the scores, by state, action and line.

        Only the differences between actions matter, so their mean is taken off.
        """
        worth = np.zeros((len(self.states), self.action_count, len(lines)))
        for place, line in enumerate(lines):
            worth[:, line.actions, place] = self.states[:, line.factors] * self.holds(line.condition)[:, None]
        centred: Values = worth - worth.mean(axis=1, keepdims=True)
        return centred

    def scores(self, card: Card) -> Values:
        scores: Values = self.worth(card.lines) @ np.array(card.points)
        return scores

    def strength(self, card: Card) -> float:
        """Return how far apart a card's scores are, as a root mean square."""
        return float(np.sqrt(np.mean(self.scores(card) ** 2)))

    def middle(self, number: int, condition: Condition) -> float:
        return 0.0 if number == ONE else float(np.median(self.states[self.holds(condition), number]))
