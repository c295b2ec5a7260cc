"""An RDDL domain and its instances after checking.

Names are spelt as in RDDL, without `@`. An object is its place among the objects of its type, counted from 0.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Literal, NamedTuple, TypeAlias

BOOL = "bool"
INT = "int"
REAL = "real"
NUMERIC = (BOOL, INT, REAL)
"""Each can stand for those after it. Any other type is one of objects."""
DISCRETE = ("Discrete", "UnnormDiscrete")

Role = Literal["non-fluent", "state-fluent", "action-fluent", "derived-fluent", "interm-fluent"]
Row = tuple[int, ...]
"""The objects that a fluent is applied to."""
Variables = tuple[tuple[str, str], ...]
"""Each variable with its type."""


class Fluent(NamedTuple):
    name: str
    spelling: str
    """Its name in the facts."""
    role: Role
    parameters: tuple[str, ...]
    type: str
    default: float | str | None


class GroundFluent(NamedTuple):
    fluent: Fluent
    row: Row


@dataclass(frozen=True)
class Constant:
    type: str
    value: float


@dataclass(frozen=True)
class ObjectVariable:
    type: str
    name: str


@dataclass(frozen=True)
class FluentValue:
    """A fluent's value. `name` ends in a prime if it is the value in the next state."""

    type: str
    name: str
    fluent: Fluent
    arguments: tuple["Formula", ...]


@dataclass(frozen=True)
class Application:
    """An operator or a function. The arguments of `switch` are its subject, and then a case for each of its values."""

    type: str
    name: str
    arguments: tuple["Formula", ...]


@dataclass(frozen=True)
class Draw:
    """A random variable. `Discrete` and `UnnormDiscrete` have a weight for each value of the type."""

    type: str
    name: str
    arguments: tuple["Formula", ...]


@dataclass(frozen=True)
class Aggregation:
    """`sum`, `exists`, `argmax`, `Discrete` and the like, over all bindings of some variables."""

    type: str
    name: str
    variables: Variables
    body: "Formula"


Formula: TypeAlias = Constant | ObjectVariable | FluentValue | Application | Draw | Aggregation


class Definition(NamedTuple):
    """How a fluent gets its value: a line of `cpfs`."""

    fluent: Fluent
    variables: tuple[str, ...]
    formula: Formula


class PlacedFormula(NamedTuple):
    """The reward or a condition, with its first word, which says where it stands."""

    word: str
    formula: Formula


@dataclass(frozen=True, eq=False)
class RddlDomain:
    name: str
    types: dict[str, str]
    """Each with its spelling in the facts."""
    enumerations: dict[str, tuple[str, ...]]
    """The values of each type that the domain lists itself."""
    fluents: dict[str, Fluent]
    definitions: dict[str, Definition]
    """By the name that a `FluentValue` has. Each reads only those before it."""
    reward: PlacedFormula
    preconditions: tuple[PlacedFormula, ...]
    """With the older `state-action-constraints`."""
    invariants: tuple[PlacedFormula, ...]
    terminations: tuple[PlacedFormula, ...]

    def with_role(self, role: Role) -> list[Fluent]:
        return [fluent for fluent in self.fluents.values() if fluent.role == role]

    def has_chance(self) -> bool:
        formulas = [self.reward.formula, *(definition.formula for definition in self.definitions.values())]
        parts = [part for formula in formulas for part in nested(formula)]
        return any(isinstance(p, Draw) or (isinstance(p, Aggregation) and p.name in DISCRETE) for p in parts)


@dataclass(frozen=True, eq=False)
class Instance:
    name: str
    domain: RddlDomain
    objects: dict[str, tuple[str, ...]]
    """Of each type, enumerated ones included."""
    given: dict[str, dict[Row, float]]
    """The values that the instance sets, of each non-fluent and state fluent."""
    defaults: dict[str, float]
    horizon: int
    discount: float
    most_actions: float
    """In one time step. It may be infinite."""

    def count(self, types: Sequence[str]) -> int:
        return prod(len(self.objects[name]) for name in types)

    def rows(self, types: Sequence[str]) -> Iterator[Row]:
        return product(*[range(len(self.objects[name])) for name in types])

    def ground_fluents(self, role: Role) -> list[GroundFluent]:
        fluents = self.domain.with_role(role)
        return [GroundFluent(fluent, row) for fluent in fluents for row in self.rows(fluent.parameters)]

    def value(self, name: str, row: Row) -> float:
        """Return the value of a non-fluent, or the first one of a state fluent."""
        given = self.given[name]
        return given[row] if row in given else self.defaults[name]

    def names_in(self, ground: GroundFluent) -> list[str]:
        return [self.objects[name][place] for name, place in zip(ground.fluent.parameters, ground.row, strict=True)]

    def written(self, ground: GroundFluent) -> str:
        """Return the likes of `PRICE(s1)`, for messages."""
        return f"{ground.fluent.name}({','.join(self.names_in(ground))})" if ground.row else ground.fluent.name


def parts_of(formula: Formula) -> tuple[Formula, ...]:
    if isinstance(formula, Constant | ObjectVariable):
        return ()
    return (formula.body,) if isinstance(formula, Aggregation) else formula.arguments


def nested(formula: Formula) -> Iterator[Formula]:
    """Yield a formula and all those inside it."""
    left = [formula]
    while left:
        current = left.pop()
        yield current
        left += parts_of(current)
