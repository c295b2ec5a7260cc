"""What the search for a scorecard needs from a world: a way to step many states at once."""

from collections.abc import Sequence
from typing import Any, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from asprl.mdp import Flags, Indices, Values
from asprl.records import Episode, Outcome

States: TypeAlias = tuple[NDArray[Any], ...]
"""Matrices with a column for each state. What their rows mean is the world's own affair."""


class Simulation(Protocol):
    """One problem. A time step is up to `choices` calls of `choose`, and then one of `step`."""

    fixed: frozenset[str]
    """The facts that never change, with `type(Object,Type)` for each object."""
    constants: frozenset[str]
    """The objects that mean the same in every problem, so that a line may name them."""
    actions: Sequence[str]
    """The last of them chooses nothing more in this time step."""
    choices: int
    horizon: int
    discount: float
    effort: int
    """About how many operations on a number one step of one state takes. Dear steps are spent sparingly."""

    def start(self, count: int) -> States: ...

    def facts(self, states: States) -> tuple[Sequence[str], Flags]:
        """Return facts, and a row for each that says in which of the states it holds."""

    def offered(self, states: States) -> Flags:
        """Return a row for each action. Where nothing is left to choose, the last alone is offered."""

    def choose(self, states: States, picks: Indices) -> States:
        """Add an offered action to those of the time step, in each state."""

    def step(self, states: States, rng: np.random.Generator, luck: Indices) -> tuple[States, Values]:
        """Let time pass, and return the rewards too. States with the same number in `luck` meet the same chances.

        A state whose episode has ended stays as it is, and earns nothing.
        """


class Playable(Protocol):
    """A world that plays one episode at a time. That is enough to make a `Simulation` of it."""

    def reset(self, episode: Episode) -> Outcome: ...

    def step(self, action: str) -> Outcome: ...

    def reseed(self, seed: int) -> bool:
        """Let the seed decide the chances from here on. Return False if no generator of the world can be reached."""

    def copy(self) -> Self | None:
        """Return what may be a copy that goes on from here, or None. It has to be reseeded before its first step."""


def taken(states: States, columns: Indices) -> States:
    return tuple([matrix.take(columns, axis=1) for matrix in states])


def side_by_side(batches: Sequence[States]) -> States:
    return tuple([np.concatenate(matrices, axis=1) for matrices in zip(*batches, strict=True)])


def digests(states: States) -> Values:
    """Return a number for each state, which only equal states share."""
    rng = np.random.default_rng(0)
    total: Values = np.sum([np.einsum("r,rs->s", rng.random(len(matrix)), matrix) for matrix in states], axis=0)
    return total
