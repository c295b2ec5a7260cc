"""The seams between the services. Each has a local and a remote implementation."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from asprl.records import Answers, Description, Episode, Outcome, Program, State, View


class Solver(Protocol):
    def solve(self, program: Program, states: Sequence[State]) -> list[Answers]:
        """Return the answers for each state; none where the program is unsatisfiable.

        The program sees the state's facts, and each action both as a fact and as `admissible(Action)`.
        """


class Abstractor(Protocol):
    def abstract(self, states: Sequence[State]) -> list[View]:
        """Return the view of each state. It depends on the program and that state alone."""


class Environments(Protocol):
    """Any number of copies of one environment, in slots that the caller numbers."""

    def describe(self) -> Description: ...

    def play(self, moves: Mapping[int, Episode | str]) -> list[Outcome]:
        """In each slot, start the episode or take the action. Outcomes come in the order of `moves`."""

    def play_known(self, slot: int, action: str) -> Outcome | None:
        """Take the action only if that needs no request, as where its outcome is known."""

    def replay(self, episode: Episode, actions: Sequence[str]) -> list[Outcome]:
        """Play an episode on a spare copy, up to the first action that it refuses. Outcomes begin with the start."""
