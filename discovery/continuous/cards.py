"""A scorecard over the numbers of an observation, and how it chooses. Actions and numbers are named by their places."""

from collections.abc import Callable, Mapping, Sequence
from math import inf
from random import Random
from typing import NamedTuple, Protocol, TypeAlias

from msgspec import Struct

from asprl.records import Episode

ONE = -1
"""The place of a further number that is always 1. It is the factor of a line whose points are constant."""
Choose: TypeAlias = Callable[[Sequence[float]], int]
Widths: TypeAlias = tuple[float | None, ...]
"""The width of each number's bands, or None where that is not the search's to choose."""


class Quantity(NamedTuple):
    """One number of an observation. Its fact is `name(*indices, Value)`."""

    name: str
    indices: tuple[int, ...]
    is_real: bool
    """Whether the search chooses its bands. Otherwise the world gives the whole number that its fact has."""


class Played(NamedTuple):
    total: float
    steps: int
    highest_reward: float
    reached_limit: bool


class NumericWorld(Protocol):
    quantities: Sequence[Quantity]
    actions: Sequence[int]
    """The N of each `action(N)`."""
    needs_one_width: bool
    """Whether the card has to serve observations of other lengths too, for which a list of widths would not do."""

    def play(self, episode: Episode, choose: Choose, widths: Widths, floor: float) -> Played:
        """Play an episode, and give it up if its return falls below `floor`.

        `choose` is given the real numbers as they are, or with `widths` their bands.
        """


class Condition(NamedTuple):
    """A number lies between two bounds, or on one. One bound is infinite, unless both are the same."""

    number: int
    low: float = -inf
    high: float = inf


ALWAYS = Condition(ONE)


class Line(NamedTuple):
    """Where the condition holds, each of the actions gets the line's points times its own factor.

    A line has several actions only if their factors are the elements of one array.
    """

    actions: tuple[int, ...]
    factors: tuple[int, ...]
    condition: Condition = ALWAYS

    @property
    def is_constant(self) -> bool:
        return self.factors == (ONE,)


class Card(Struct, frozen=True, cache_hash=True):
    """With `widths`, its lines read bands and its points are whole, so that it acts just as its program will."""

    lines: tuple[Line, ...] = ()
    points: tuple[float, ...] = ()
    widths: Widths = ()

    @classmethod
    def of(cls, points: Mapping[Line, float], widths: Widths = ()) -> "Card":
        given = {line: own for line, own in points.items() if own}
        return cls(tuple(given), tuple(given.values()), widths)

    @property
    def by_line(self) -> dict[Line, float]:
        return dict(zip(self.lines, self.points, strict=True))

    @property
    def conditions(self) -> list[Condition]:
        return list(dict.fromkeys([line.condition for line in self.lines if line.condition != ALWAYS]))


def chooser(card: Card, action_count: int, rng: Random) -> Choose:
    """Return the card's policy. As in a program, chance decides between actions with the same score."""
    grouped: dict[Condition, list[tuple[int, int, float]]] = {}
    for line, points in card.by_line.items():
        for action, factor in zip(line.actions, line.factors, strict=True):
            grouped.setdefault(line.condition, []).append((action, factor, points))

    def choose(observed: Sequence[float]) -> int:
        numbers = [*observed, 1]
        scores = [0.0] * action_count
        for (number, low, high), terms in grouped.items():
            if low <= numbers[number] <= high:
                for action, factor, points in terms:
                    scores[action] += points * numbers[factor]
        top = max(scores)
        if scores.count(top) == 1:
            return scores.index(top)
        return rng.choice([action for action, score in enumerate(scores) if not score < top])

    return choose
