"""clingo's arithmetic and aggregate functions, for generated code to call."""

import operator
from collections.abc import Callable, Collection
from typing import Any

from asprl import limits
from asprl.abstraction_service.incremental.clock import AskClingo
from asprl.terms import MAX_INT, MIN_INT, Term, order

_LARGEST_TERM = 2000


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


def bounded(term: tuple[Any, ...]) -> Term:
    """Decline a huge term. Python hashes a tuple by recursion, which can neither be interrupted nor survive depth."""
    level, size = [term], 0
    for _ in range(limits.TERM_DEPTH):
        level = [part for outer in level for part in outer if type(part) is tuple]
        if not level:
            return term
        if (size := size + len(level)) > _LARGEST_TERM:
            break
    raise AskClingo


OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": divide, "\\": remainder, "**": power,
    "&": operator.and_, "?": operator.or_, "^": operator.xor, "~": operator.invert, "abs": abs, "neg": operator.neg,
}  # fmt: skip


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
