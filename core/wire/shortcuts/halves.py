"""What a short cut is: a server adds hints to its results, from which a client predicts further steps.

The client takes a predicted step at once, and tells the server of it with its next request, as `skipped`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

from asprl.records import Episode, Outcome, State
from asprl.wire import messages as m


@dataclass(slots=True)
class Progress:
    """How far a client has come in an episode."""

    episode: Episode
    actions: list[str] = field(default_factory=list)
    state: State = field(default_factory=lambda: State(()))
    """Where those actions led."""


class ClientHalf(ABC):
    """Predicts the steps of one session."""

    @abstractmethod
    def __init__(self, shared: dict[type, Any]) -> None:
        """`shared` is the same for all the sessions of one world. Each half may keep something there."""

    @abstractmethod
    def hear(self, progress: Progress, played: m.Played, outcome: Outcome) -> None:
        """Note the server's result for a reset or for the last action. `progress.state` is still the state before."""

    @abstractmethod
    def predict(self, progress: Progress, action: str) -> Outcome | None:
        """Return what the action will give, or None if only the server can say."""


class Claims(Protocol):
    """What a world says of itself. `World` explains each."""

    max_steps: int
    deterministic: bool
    can_fork: bool

    def luck(self, steps: int) -> list[int]: ...


class Playing(Protocol):
    """A server's session."""

    steps: int
    state: State

    @property
    def world(self) -> Claims: ...

    def step(self, action: str) -> Outcome: ...

    def fork(self) -> Self: ...


class ServerHalf(ABC):
    """Adds hints to the results of one session."""

    @abstractmethod
    def begin(self, session: Playing, reset: m.Reset, result: m.Played) -> bool:
        """Add to the result of a reset. Return whether the short cut applies to this episode."""

    @abstractmethod
    def hint(self, session: Playing, before: State, action: str, result: m.Played) -> None:
        """Add to the result of taking `action` in the state `before`."""

    def already_taken(self, skipped: Sequence[str]) -> Playing | None:
        """Return a session that has taken these actions, if this half has one."""
        return None
