"""A learner that has stopped learning."""

from random import Random

from asprl.agent.choices import Tries, any_of, best_of
from asprl.agent.observation import Observation, Transition
from asprl.agent.table import Row

_MARGIN = 0.01
"""Leaves out a fatal action whose value differs from that of circling only by faded optimism."""


class Policy:
    """Takes the best action that it has a value for, and any action where it has none.

    With `patience`, it moves on to the next best after that many tries in one concrete state.
    """

    def __init__(self, values: dict[Row, dict[str, float]], patience: int | None = None, gamma: float = 0.0) -> None:
        self.values = values
        self._patience, self._gamma = patience, gamma
        self.steps: list[Transition] = []
        """Those of the last episode."""

    def begin_episode(self, rng: Random) -> None:
        self._rng, self._tries, self.steps = rng, Tries(self._gamma, _MARGIN), []

    def choose(self, seen: Observation) -> str:
        known = self.values.get(seen.row, {})
        values = {action: known[action] for action in seen.view.actions if action in known}
        if not values:
            return any_of(list(seen.view.actions), self._rng)
        if self._patience:
            values = self._tries.least_tried(seen.state, values, self._patience)
        return best_of(values, self._rng)

    def update(self, transition: Transition) -> None:
        self.steps.append(transition)
        self._tries.count(transition)

    def end_episode(self) -> None:
        pass
