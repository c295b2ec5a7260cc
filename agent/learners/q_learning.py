"""One-step Q-learning with ε-greedy exploration (thesis, Algorithms 2.1 and 3.1)."""

from collections import Counter
from random import Random
from typing import Any

from msgspec.structs import replace

from asprl.agent.choices import any_of, best_of
from asprl.agent.learner import Learner
from asprl.agent.observation import Observation, Transition
from asprl.agent.policy import Policy
from asprl.agent.table import Table
from asprl.records import State

EXCUSED_TRIES = 2
"""Undoing an exploring step makes an action recur once in its state. More often is circling."""


class QLearning(Learner):
    def __init__(self, alpha: float, epsilon: float, gamma: float, q0: float) -> None:
        self.table = Table(q0)
        self._alpha = alpha
        self._epsilon = epsilon
        self._gamma = gamma

    def begin_episode(self, rng: Random) -> None:
        self._rng = rng
        self._short_steps = Counter[tuple[State, str]]()

    def choose(self, seen: Observation) -> str:
        values = self.values(seen)
        return any_of(list(values), self._rng) if self._rng.random() < self._epsilon else best_of(values, self._rng)

    def update(self, transition: Transition) -> None:
        if transition.duration < 1:
            transition = self._whole_if_circling(transition)
        row = transition.seen.row
        self.table.visits[row] += 1
        target = transition.reward
        if transition.successor is not None:
            target += transition.discount(self._gamma) * max(self.values(transition.successor).values())
        values = self.table.changing(self.table[row])
        values[transition.abstract] += self._alpha * (target - values[transition.abstract])

    def _whole_if_circling(self, transition: Transition) -> Transition:
        """A short step in a circle counts as a whole one, since its own cost would be lost in the values' noise."""
        step = (transition.seen.state, transition.concrete)
        self._short_steps[step] += 1
        if self._short_steps[step] <= EXCUSED_TRIES or transition.successor is None:
            return transition
        return replace(transition, reward=transition.reward / transition.duration, duration=1.0)

    def values(self, seen: Observation) -> dict[str, float]:
        return self.table.among(seen.row, seen.view.actions)

    def end_episode(self) -> None:
        pass

    def policy(self) -> Policy:
        return Policy.greedy(self.table, self.table.visits)

    def save(self) -> Any:
        return {"visits": self.table.saved_visits()}

    def load(self, saved: Any) -> None:
        self.table.load_visits((saved or {}).get("visits"))
