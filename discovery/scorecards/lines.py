"""A scorecard as data, and what its lines are worth in a batch of states."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from asprl.discovery.language.facts import is_number, read
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Body, Predicate, Rule, whole
from asprl.discovery.language.tables import Row, Tables
from asprl.mdp import Flags

ANY_ACTION = Predicate("admissible({})", 1)
"""The action of a line that gives points to actions of all kinds."""
POINTS_PER_LOGIT = 10
"""During the search, an action with this many points more than another is taken to be e times as good a bet."""
_LARGE_UNIT = 100_000
"""With a smaller unit and up to 100 points, a factor can grow 400 times as large before the product overflows."""


class ScoreLine(Struct, frozen=True, cache_hash=True):
    """Gives points to the actions of one predicate for whose arguments (variables 0, 1, ...) the body holds."""

    action: Predicate
    body: Body = ()
    each: tuple[int, ...] = ()
    """The points are given once for each value of these further variables."""
    factor: int | None = None
    """A variable by which the points are multiplied, before they are divided by `unit` and rounded toward 0."""
    unit: int = 1
    name: str = ""
    """What the user called it, if it is the user's."""

    @property
    def rule(self) -> Rule:
        return Rule(self.action, self.body)

    @property
    def grain(self) -> int:
        """A large factor is first divided by this, so that no 32-bit number makes the product overflow."""
        return self.unit // 1000 if self.unit >= _LARGE_UNIT and self.unit % 1000 == 0 and not self.name else 1


Scorecard: TypeAlias = Mapping[ScoreLine, int]
"""Each line's points."""
ActionNumbers: TypeAlias = dict[Predicate, dict[Row, int]]
Portion: TypeAlias = tuple[int, int, int, int]
"""An action, how many times it gets a line's points, with which factor, and in which states. Millions are made."""


def numbered(actions: Sequence[str]) -> ActionNumbers:
    """Return the place of each action, by its predicate and its arguments."""
    numbers: ActionNumbers = {ANY_ACTION: {}}
    for number, action in enumerate(actions):
        predicate, row = read(action)
        numbers.setdefault(predicate, {})[row] = number
        numbers[ANY_ACTION][action,] = number
    return numbers


def portions_of(line: ScoreLine, tables: Tables, numbers: ActionNumbers) -> list[Portion]:
    """Evaluate a line. Counts are added in binary, so an action has a portion for each digit, not each object."""
    arity = line.action.arity
    places = numbers[line.action]
    table = tables.table(_join_of(line))
    if not line.each and line.factor is None:
        return [(places[row], 1, 1, states) for row, states in table.items()]
    counters: dict[tuple[Row, str], list[int]] = {}
    for row, carry in table.items():
        digits = counters.setdefault((row[:arity], "1" if line.factor is None else row[-1]), [])
        for place, digit in enumerate(digits):
            digits[place] = digit ^ carry
            carry &= digit
            if not carry:
                break
        else:
            digits.append(carry)
    return [
        (places[arguments], 1 << place, int(int(factor) / line.grain) * line.grain, states)
        for (arguments, factor), digits in counters.items()
        if line.factor is None or is_number(factor)
        for place, states in enumerate(digits)
    ]


@lru_cache(maxsize=1 << 12)
def _join_of(line: ScoreLine) -> Join:
    factor = [] if line.factor is None else [line.factor]
    return Join.of([*range(line.action.arity), *line.each, *factor], [whole(line.action), *line.body])


def flags_of(portions: Sequence[Portion], count: int) -> Flags:
    """Return a row for each portion, which says whether it is given in each of `count` states."""
    rows = packed([states for _, _, _, states in portions], count)
    return np.unpackbits(rows, axis=1, count=count, bitorder="little").view(bool)


def packed(sets: Sequence[int], count: int) -> NDArray[np.uint8]:
    """Return a row of bytes for each of some sets of `count` states."""
    width = (count + 7) // 8
    joined = b"".join([states.to_bytes(width, "little") for states in sets])
    return np.frombuffer(joined, np.uint8).reshape(len(sets), width)
