"""One-step Q-learning with ε-greedy exploration (thesis, Algorithms 2.1 and 3.1)."""

from random import Random
from typing import Any

from asprl.agent.choices import any_of, best_of
from asprl.agent.learner import Learner
from asprl.agent.observation import Observation, Transition
from asprl.agent.policy import Policy
from asprl.agent.table import Table


class QLearning(Learner):
    def __init__(self, alpha: float, epsilon: float, gamma: float, q0: float) -> None:
        self.table = Table(q0)
        self._alpha = alpha
        self._epsilon = epsilon
        self._gamma = gamma

    def begin_episode(self, rng: Random) -> None:
        self._rng = rng

    def choose(self, seen: Observation) -> str:
        values = self.values(seen)
        return any_of(list(values), self._rng) if self._rng.random() < self._epsilon else best_of(values, self._rng)

    def update(self, transition: Transition) -> None:
        row = transition.seen.row
        self.table.visits[row] += 1
        target = transition.reward
        if transition.successor is not None:
            target += transition.discount(self._gamma) * max(self.values(transition.successor).values())
        values = self.table.changing(self.table[row])
        values[transition.abstract] += self._alpha * (target - values[transition.abstract])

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
