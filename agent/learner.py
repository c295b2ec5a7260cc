"""What it takes to act in an episode, and to learn from it."""

from collections.abc import Iterable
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

    def known_pairs(self) -> int:
        return self.table.entries

    def save(self) -> Any:
        """Between episodes, return as plain data all that is learnt besides the table."""

    def load(self, saved: Any) -> None:
        """Take back what `save` gave, once the table is restored."""

    def programs(self) -> dict[str, str]:
        """Return the ASP programs that this learner adds to a run folder, by the stem of their file's name."""
        return {}

    def adopt(self, stem: str, origin: str, text: str) -> None:
        """Go on from one of `programs`, which a user may have edited. Messages call it `origin`."""
        raise KeyError(stem)

    def observed_transitions(self) -> Iterable[tuple[str, str, str]]:
        """Return the label, action and next label of each transition in `programs`, leaving out terminal ones."""
        return ()
