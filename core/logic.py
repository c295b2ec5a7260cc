"""The logic of a world's model, in no particular format. Discovery reads from it which conditions may matter.

A variable is a number, and no two quantifiers bind the same one.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias


@dataclass(frozen=True)
class Holds:
    """A fact is true, or an action is taken."""

    name: str
    variables: tuple[int, ...]
    is_action: bool = False


@dataclass(frozen=True)
class Not:
    part: "Proposition"


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Proposition", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Proposition", ...]


@dataclass(frozen=True)
class ForSome:
    """The body holds for at least so many values of the variables."""

    variables: tuple[int, ...]
    body: "Proposition"
    least: int = 1


@dataclass(frozen=True)
class IfElse:
    test: "Proposition"
    then: "Proposition"
    otherwise: "Proposition"


@dataclass(frozen=True)
class Opaque:
    """Arithmetic, or whatever else is no logic. Only its parts are known, and the variables that it binds."""

    parts: tuple["Proposition", ...]
    variables: tuple[int, ...] = ()


Proposition: TypeAlias = Holds | Not | AllOf | AnyOf | ForSome | IfElse | Opaque


class Successor(NamedTuple):
    """When a fact holds after a step, if chance does what is likelier."""

    fact: Holds
    formula: Proposition


class Logic(NamedTuple):
    types: list[str]
    """Of each variable."""
    successors: list[Successor]
    others: list[Opaque]
    """The reward, and the formulas of all that is no such fact."""
