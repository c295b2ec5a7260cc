"""clingo's arithmetic, term order and aggregate functions, for generated code to call."""

import operator
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

from asprl.terms import MAX_INT, MIN_INT, Term


class AskClingo(ArithmeticError):
    """This state needs a plain solve: a number wraps, say, or an optimum was refuted later."""


def divide(left: int, right: int) -> int:
    """Round towards zero."""
    return checked(int(left / right))


def remainder(left: int, right: int) -> int:
    return left - right * divide(left, right)


def power(base: int, exponent: int) -> int:
    if not 0 <= exponent < 32:
        raise AskClingo
    return int(base**exponent)


def negate(term: Term) -> Term | None:
    """Return the negative of a number or a function, and nothing for what has none."""
    if isinstance(term, int):
        return checked(-term)
    name = term if isinstance(term, str) else term[0]
    if name[:1] in ('"', "#"):
        return None
    flipped: str = name[1:] if name[:1] == "-" else f"-{name}"
    return flipped if isinstance(term, str) else (flipped, *term[1:])


def checked(number: int) -> int:
    if not MIN_INT <= number <= MAX_INT:
        raise AskClingo
    return number


OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": divide, "\\": remainder, "**": power,
    "&": operator.and_, "?": operator.or_, "^": operator.xor, "~": operator.invert, "abs": abs, "neg": operator.neg,
}  # fmt: skip


@lru_cache(maxsize=2**16)
def order(term: Term) -> tuple[Any, ...]:
    """Return a key that sorts as clingo does: #inf, numbers, constants, strings, functions, #sup."""
    if isinstance(term, int):
        return (1, term)
    if isinstance(term, tuple) and len(term) > 1:
        return (4, term[0][:1] == "-", len(term), term[0], *map(order, term[1:]))
    name = term if isinstance(term, str) else term[0]
    if name[:1] == '"':
        return (
            3,
            "\\".join(part.replace("\\n", "\n").replace('\\"', '"') for part in name[1:-1].split("\\\\")),
        )
    return {"#inf": (0,), "#sup": (5,)}.get(name) or (2, name[:1] == "-", name)


def _sum(tuples: Collection[tuple[Term, ...]], least: int = MIN_INT) -> int:
    weights = [terms[0] for terms in tuples if terms and isinstance(terms[0], int) and terms[0] >= least]
    checked(sum(map(abs, weights)))
    return sum(weights)


FOLDS: dict[str, Callable[[Collection[tuple[Term, ...]]], Term]] = {
    "count": len,
    "sum": _sum,
    "sum+": lambda tuples: _sum(tuples, 0),
    "min": lambda tuples: min([terms[0] for terms in tuples if terms], key=order, default="#sup"),
    "max": lambda tuples: max([terms[0] for terms in tuples if terms], key=order, default="#inf"),
}
