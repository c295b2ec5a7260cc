"""What a learner is, and what it gets to see."""

from collections.abc import Sequence
from random import Random
from typing import Any, Protocol

from msgspec import Struct

from asprl.agent.table import Row, Table
from asprl.records import State, View


class Observation(Struct, frozen=True, gc=False):
    view: View
    """Its actions are those on offer now: the row's, less any that constraints rule out."""
    row: Row
    state: State
    """Learners only compare this, to notice that they have been here before."""


class Transition(Struct, frozen=True, gc=False):
    seen: Observation
    abstract: str
    concrete: str
    reward: float
    successor: Observation | None
    """Nothing after a terminal step."""


class Learner(Protocol):
    table: Table

    def begin_episode(self, rng: Random) -> None:
        """Draw all chance from `rng` until the next episode."""

    def choose(self, seen: Observation) -> str:
        """Return one of the abstract actions in `seen.view.actions`."""

    def exploit(self, seen: Observation) -> str:
        """Choose as a finished policy does, without exploring."""

    def update(self, transition: Transition) -> None: ...

    def end_episode(self) -> None: ...

    def known_pairs(self) -> int: ...

    def save(self) -> Any:
        """Between episodes, return as plain data all that is learnt besides the table."""

    def load(self, saved: Any) -> None:
        """Take back what `save` gave, once the table is restored."""


def any_of(choices: Sequence[str], rng: Random) -> str:
    return choices[0] if len(choices) == 1 else choices[int(rng.random() * len(choices))]


def best_of(values: dict[str, float], rng: Random) -> str:
    best = max(values.values())
    return any_of([action for action, value in values.items() if value == best], rng)
