"""Patterns: atoms with holes. Each pattern that a rule reads becomes a relation of its own.

`obj(wall(_),C)` and `obj(agent(W),C)` are different relations, so moving the agent leaves the walls' unchanged.
A row of a relation holds what stands at the pattern's slots: a bare term for one slot, else a tuple.
"""

from collections.abc import Iterator
from enum import Enum
from typing import Any, TypeAlias

from asprl.abstraction_service.syntax import ANONYMOUS, Expression
from asprl.terms import Term, show


class Hole(Enum):
    SLOT = "a value that is kept"
    ANY = "a value that is projected away"


SLOT, ANY = Hole.SLOT, Hole.ANY
Pattern: TypeAlias = int | str | tuple[Any, ...] | Hole
Row: TypeAlias = Any
EMPTY: frozenset[Row] = frozenset()


def pattern_of(expression: Expression, anonymous: Hole = ANY) -> Pattern:
    if isinstance(expression, tuple):
        return tuple([pattern_of(part, anonymous) for part in expression])
    if isinstance(expression, int | str):
        return expression
    return anonymous if expression == ANONYMOUS else SLOT


def whole(signature: str) -> Pattern:
    """Return the pattern that keeps every argument of the likes of `on/2`."""
    name, arity = signature.split("/")
    return (name, *[SLOT] * int(arity)) if int(arity) else name


def overlap(one: Pattern, other: Pattern) -> bool:
    """Return whether some atom could match both."""
    if isinstance(one, Hole) or isinstance(other, Hole):
        return True
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(overlap, one, other))
    return one == other


def row_of(pattern: Pattern, atom: Term) -> Row | None:
    values: list[Term] = []
    if not _match(pattern, atom, values):
        return None
    return values[0] if len(values) == 1 else tuple(values)


def width(pattern: Pattern) -> int:
    return sum(map(width, pattern)) if isinstance(pattern, tuple) else int(pattern is SLOT)


def filled(pattern: Pattern, values: Iterator[Term], blank: Term) -> Term:
    """Return the atom with `values` in its slots, and `blank` where it was projected."""
    if isinstance(pattern, tuple):
        return tuple([filled(part, values, blank) for part in pattern])
    if isinstance(pattern, Hole):
        return next(values) if pattern is SLOT else blank
    return pattern


def spelt(pattern: Pattern, row: Row) -> str:
    return show(filled(pattern, iter((row,) if width(pattern) == 1 else row), 0))


def _match(pattern: Pattern, term: Term, values: list[Term]) -> bool:
    if pattern is SLOT:
        values.append(term)
    elif isinstance(pattern, tuple):
        if not isinstance(term, tuple) or len(term) != len(pattern):
            return False
        for part, argument in zip(pattern, term, strict=True):
            if not _match(part, argument, values):
                return False
    elif pattern is not ANY:
        return pattern == term
    return True
