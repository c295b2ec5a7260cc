"""Exploring by upper confidence bounds, for worlds that pay along the way.

There, values grow beyond any reward or return that has been seen. An imagined sample that pays the best of those is
then a pessimistic one, and buries an action whose first tries were unlucky.
"""

from collections.abc import Iterable
from math import log, sqrt

from msgspec import Struct

from asprl.agent.learners.model_based import ModelEntry, ModelNode

SPREAD_WEIGHT = 2.0
RANGE_WEIGHT = 0.5
"""Of the two terms of UCB-V's bound (Audibert, Munos and Szepesvari, 2009). Its proof needs 3 for the second."""


class Payments(Struct):
    """What the steps that did not end their episode have paid."""

    lowest: float | None = None
    highest: float | None = None
    noisy: bool = False
    """An action with only one successor had two rewards."""
    can_end: bool = False
    """A step ended its episode."""

    def add(self, reward: float, entry: ModelEntry) -> None:
        """Call this after the entry has counted the step."""
        if self.lowest is None or reward < self.lowest:
            self.lowest = reward
        if self.highest is None or reward > self.highest:
            self.highest = reward
        if entry.reward.variance and len(entry.successors) == 1:
            self.noisy = True

    def are_for_survival(self) -> bool:
        """Return whether all steps pay alike, so that only the end matters. Optimism alone serves well then."""
        return self.can_end and not self.range

    def are_noisy_gains(self) -> bool:
        return self.noisy and (self.highest or 0.0) > 0

    @property
    def range(self) -> float:
        return (self.highest or 0.0) - (self.lowest or 0.0)

    def bonus(self, entry: ModelEntry, future: float, tries: int) -> float:
        """Return by how much an entry may be better than it seems.

        `future` is the mean value of its successors, and `tries` counts those of all the actions in its row.
        """
        squares = sum([count * successor.value**2 for successor, count in entry.successors.items()])
        # Values include bonuses, so without a limit each would feed the other's growth.
        variance = entry.reward.variance + min(max(0.0, squares / entry.samples - future**2), self.range**2)
        doubt = log(1 + tries) / max(entry.reward.samples, 1)
        return sqrt(SPREAD_WEIGHT * variance * doubt) + RANGE_WEIGHT * self.range * doubt


def neglected(node: ModelNode, actions: Iterable[str]) -> list[str]:
    """Return the actions tried less often than the root of all tries. No bound foresees a prize that never came."""
    least = sqrt(tries_in(node))
    return [action for action in actions if action not in node.entries or node.entries[action].reward.samples < least]


def tries_in(node: ModelNode) -> int:
    return sum([entry.reward.samples for entry in node.entries.values()])
