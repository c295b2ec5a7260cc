"""From the text of a fact or an action to its predicate and objects."""

import re
from functools import lru_cache
from typing import Any, TypeGuard

from asprl.discovery.language.relations import Atom, Predicate
from asprl.programs import statements, without_comments
from asprl.terms import Term, read_term, show

NAME = re.compile(r"\b[a-z][\w']*")
"""That of a predicate, a function or a constant."""
VERBATIM = "_is"
"""A term that is wrapped in this function belongs to a fact's shape, and is no object."""


def is_function(term: Term) -> TypeGuard[tuple[Any, ...]]:
    return isinstance(term, tuple) and term[0] not in ("", "-")


def is_number(name: object) -> bool:
    return isinstance(name, str) and name.removeprefix("-").isdecimal()


@lru_cache(maxsize=1 << 17)
def read(text: str) -> Atom:
    """Take a fact or an action apart. Named functions belong to its shape; numbers and tuples are objects."""
    term = read_term(text)
    if isinstance(term, tuple) and term[0] == "type" and len(term) == 3:
        return Predicate(f"type({{}},{escaped(show(term[2]))})", 1), (show(term[1]),)
    if isinstance(term, tuple) and term[0] == "goal" and len(term) == 2 and isinstance(term[1], str):
        return Predicate(escaped(text), 0), ()
    objects: list[str] = []

    def shape(part: Term) -> str:
        if isinstance(part, tuple) and part[0] == VERBATIM:
            return escaped(show(part[1]))
        if is_function(part):
            return f"{part[0]}({','.join(map(shape, part[1:]))})"
        objects.append(show(part))
        return "{}"

    pattern = shape(term) if isinstance(term, tuple) else text
    return Predicate(pattern, len(objects)), tuple(objects)


@lru_cache(maxsize=1 << 17)
def readings(text: str, constants: frozenset[str]) -> tuple[Atom, ...]:
    """Return a fact as `read` does, and once more for each constant in it: `at(t,kitchen)` as `at({},kitchen)`."""
    predicate, objects = read(text)
    atoms = [(predicate, objects)]
    for index, name in enumerate(objects):
        if name in constants and not predicate.is_type:
            holes = [name if i == index else "{}" for i in range(len(objects))]
            special = Predicate(predicate.pattern.format(*holes), len(objects) - 1)
            atoms.append((special, objects[:index] + objects[index + 1 :]))
    return tuple(atoms)


def names_in(text: str) -> set[str]:
    """Return the names of predicates, functions and constants in some ASP."""
    return set(NAME.findall(without_comments(text)))


def defined_by(text: str) -> set[str]:
    """Return the names that the statements of some ASP begin with."""
    heads = [NAME.match(code) for _, code in statements(without_comments(text))]
    return {head[0] for head in heads if head}


def escaped(text: str) -> str:
    """Return text as a pattern without places."""
    return text.replace("{", "{{").replace("}", "}}")
