"""What it takes to act in an episode, and to learn from it."""

from random import Random
from typing import Any, Protocol

from asprl.agent.observation import Observation, Transition
from asprl.agent.policy import Policy
from asprl.agent.table import Table


class Actor(Protocol):
    def begin_episode(self, rng: Random) -> None:
        """Draw all chance from `rng` until the next episode."""

    def choose(self, seen: Observation) -> str:
        """Return one of the abstract actions in `seen.view.actions`."""

    def update(self, transition: Transition) -> None: ...

    def end_episode(self) -> None: ...


class Learner(Actor, Protocol):
    table: Table

    def policy(self) -> Policy:
        """Return what to do once learning has stopped."""

    def known_pairs(self) -> int: ...

    def save(self) -> Any:
        """Between episodes, return as plain data all that is learnt besides the table."""

    def load(self, saved: Any) -> None:
        """Take back what `save` gave, once the table is restored."""
