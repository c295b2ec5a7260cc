"""Ground terms, read from text and printed as clingo prints them.

clingo's own reader evaluates arithmetic, wraps large numbers and can crash, so no state reaches it unread.

A number is an `int`. A constant, a quoted string, `#inf` or `#sup` is its text. A function is the tuple
`(name, *arguments)`, and an ASP tuple is a function whose name is empty. A name may start with `-`.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeAlias

from asprl import limits
from asprl.errors import AsprlError, shortened

Term: TypeAlias = int | str | tuple[Any, ...]

MIN_INT, MAX_INT = -(2**31), 2**31 - 1
STRING = r'"(?:[^"\\\n\0]|\\["\\n])*+"'
_TOKEN = re.compile(
    rf"""(?P<number>-?(?:0|[1-9][0-9]*))
       | (?P<name>-?_*+[a-z][A-Za-z0-9_']*+)(?P<call>\s*+\()?
       | (?P<leaf>{STRING}|\#inf|\#sup)
       | (?P<tuple>-?\()
       | (?P<other>\S)""",
    re.ASCII | re.VERBOSE,
)


def read_term(text: str) -> Term:
    """Read exactly one ground term, without arithmetic."""
    tokens = _TOKEN.finditer(text)
    try:
        term = _term(next(tokens, None), tokens, limits.TERM_DEPTH)
        if extra := next(tokens, None):
            raise _unexpected(extra)
    except ValueError as reason:
        raise AsprlError(f"{shortened(text)!r} is not a ground atom: {reason}.", "bad_atom") from None
    return term


def read_atom(text: str) -> Term:
    """Read a term that can stand as a fact."""
    term = read_term(text)
    name = term[0] if isinstance(term, tuple) else term
    if not isinstance(name, str) or not name.lstrip("-_")[:1].isalpha():
        raise AsprlError(f"{shortened(text)!r} is not an atom: it must start with a name.", "bad_atom")
    return term


def show(term: Term) -> str:
    if not isinstance(term, tuple):
        return str(term)
    name, *arguments = term
    lone = "," if len(arguments) == 1 and name in ("", "-") else ""
    return f"{name}({','.join(map(show, arguments))}{lone})"


def quoted(text: str) -> str:
    """Return the ASP string that holds `text`."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def signature(atom: object) -> str:
    """Return the likes of `on/2`, for an atom, ground or not, or for a pattern."""
    return f"{atom[0]}/{len(atom) - 1}" if isinstance(atom, tuple) else f"{atom}/0"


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


def _term(token: re.Match[str] | None, tokens: Iterator[re.Match[str]], depth: int) -> Term:
    if token is None or token["other"] or token["name"] in ("not", "-not"):
        raise _unexpected(token)
    if digits := token["number"]:
        if len(digits) > 11 or not MIN_INT <= int(digits) <= MAX_INT:
            raise ValueError(f"{shortened(digits, 20)} does not fit in 32 bits")
        return int(digits)
    if not token["call"] and not token["tuple"]:
        return token[0]
    if depth == 0:
        raise ValueError(f"it is nested more than {limits.TERM_DEPTH} deep")
    name = token["name"] or token["tuple"][:-1]
    arguments: list[Term] = []
    comma = False
    token = next(tokens, None)
    while token is None or token[0] != ")":
        arguments.append(_term(token, tokens, depth - 1))
        token = next(tokens, None)
        if comma := token is not None and token[0] == ",":
            token = next(tokens, None)
        elif token is None or token[0] != ")":
            raise _unexpected(token)
    if name in ("", "-"):
        if len(arguments) == 1 and not comma:
            raise ValueError("a tuple of one needs a comma, as in (a,)")
    elif comma:
        raise ValueError("an argument is missing")
    elif not arguments:
        return name
    return (name, *arguments)


def _unexpected(token: re.Match[str] | None) -> ValueError:
    if token is None:
        return ValueError("it ends too soon")
    hint = " (a variable?)" if token[0].isupper() else ""
    return ValueError(f"unexpected {shortened(token[0], 20)!r}{hint} at character {token.start() + 1}")
