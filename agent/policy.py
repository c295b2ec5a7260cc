"""A learner that has stopped learning."""

from random import Random
from typing import Any

from asprl.agent.learner import Learner, Observation, Transition


class Frozen:
    """Exploits what `learner` knows, changes none of it, and keeps the steps of the last episode."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self.table = learner.table
        self.steps: list[Transition] = []

    def begin_episode(self, rng: Random) -> None:
        self._learner.begin_episode(rng)
        self.steps = []

    def choose(self, seen: Observation) -> str:
        return self._learner.exploit(seen)

    exploit = choose

    def update(self, transition: Transition) -> None:
        self.steps.append(transition)

    def end_episode(self) -> None:
        pass

    def known_pairs(self) -> int:
        return self._learner.known_pairs()

    def save(self) -> Any:
        return self._learner.save()

    def load(self, saved: Any) -> None:
        self._learner.load(saved)
