"""Playing an instance in thousands of states at once.

Every array has a column for each state, and a row for each fluent, action or draw, in the order of `GroundInstance`.
A few thousand columns at a time are quickest. One time step is:

    chosen = batch.nothing_chosen(count)
    offered = batch.offered(states, chosen)    # Set one of these in each column, and ask again, or take noop.
    states, rewards = batch.step(states, chosen, batch.luck(rng, count))

Columns that are given the same luck meet the same chances. A single column of luck serves them all.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from asprl.environment.rddl.compiling import for_many
from asprl.environment.rddl.dynamics import GroundInstance

Truths = NDArray[np.bool_]
Numbers = NDArray[np.float64]


class States(NamedTuple):
    truths: Truths
    numbers: Numbers
    """An object is its place among those of its type."""


class BatchSimulator:
    def __init__(self, dynamics: GroundInstance) -> None:
        self.dynamics = dynamics
        self._offers = for_many(dynamics.offers)
        self._step = for_many([*dynamics.successors, dynamics.reward, dynamics.is_sound])

    def start(self, count: int) -> States:
        truths, numbers = self.dynamics.start()
        return States(_stacked(truths, count, bool), _stacked(numbers, count, float))

    def nothing_chosen(self, count: int) -> Truths:
        return np.zeros((len(self.dynamics.actions), count), bool)

    def luck(self, rng: np.random.Generator, count: int) -> Numbers:
        return rng.random((self.dynamics.luck_count, count))

    def offered(self, states: States, chosen: Truths) -> Truths:
        """Return whether each action may be chosen next, with a last row for `noop`. An ended episode has none."""
        offered: Truths = _stacked(self._offers(*states, chosen), chosen.shape[1], bool)
        return offered

    def step(self, states: States, chosen: Truths, luck: Numbers) -> tuple[States, Numbers]:
        """Let time pass. Rewards are not discounted, and a column in which `noop` is not offered means nothing."""
        count = chosen.shape[1]
        *successors, reward, is_sound = self._step(*states, chosen, luck)
        if not np.all(is_sound):
            self._require_sound(states, chosen, luck)
        split = len(states.truths)
        following = States(_stacked(successors[:split], count, bool), _stacked(successors[split:], count, float))
        return following, _stacked([reward], count, float)[0]

    def _require_sound(self, states: States, chosen: Truths, luck: Numbers) -> None:
        requirements = for_many([requirement.holds for requirement in self.dynamics.requirements])
        holding = _stacked(requirements(*states, chosen, luck), chosen.shape[1], bool)
        holding |= ~self.offered(states, chosen)[-1]
        if not holding.all():
            raise self.dynamics.unsound(row.all() for row in holding)


def _stacked(rows: Sequence[Any], count: int, dtype: type) -> NDArray[Any]:
    """A row may be a single number."""
    array: NDArray[Any] = np.empty((len(rows), count), dtype)
    for place, row in enumerate(rows):
        array[place] = row
    return array
