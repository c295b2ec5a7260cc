"""A PDDL domain and its problems after checking, with every name spelt as in the facts.

An atom is a predicate's name and its arguments. A variable is `?` and a number, unique within its file.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from asprl.records import Atom

EQUALS = "sameObject"
"""The predicate for `=`. PDDL's names become lower case, so none can collide with it."""
GOAL_REWARD = "goalReward"
NO_GOAL = "noGoal"
"""The fixed fact of a PPDDL problem that has only rewards."""
TOTALS = ("total-cost", "reward")
"""The only functions that an action may change."""

Variables = tuple[tuple[str, tuple[str, ...]], ...]
"""Each variable with its type, or with several for `either`."""


class PddlLiteral(NamedTuple):
    atom: Atom
    positive: bool = True


@dataclass(frozen=True)
class And:
    parts: tuple["Condition", ...] = ()


@dataclass(frozen=True)
class Or:
    parts: tuple["Condition", ...] = ()


@dataclass(frozen=True)
class Exists:
    variables: Variables
    body: "Condition"


@dataclass(frozen=True)
class Forall:
    variables: Variables
    body: "Condition"


Condition: TypeAlias = PddlLiteral | And | Or | Exists | Forall
"""Negation stands only in literals."""


@dataclass(frozen=True)
class Arithmetic:
    operator: str
    left: "Amount"
    right: "Amount"


Amount: TypeAlias = float | Atom | Arithmetic
"""An atom here is a function whose values the problem gives."""


@dataclass(frozen=True)
class Reward:
    """A cost is a negative reward."""

    amount: Amount
    total: str
    """Which of `TOTALS` it changes."""


@dataclass(frozen=True)
class When:
    """Effects for each binding of the variables that meets the condition: both `forall` and `when`."""

    variables: Variables
    condition: Condition
    effects: tuple["Effect", ...]


@dataclass(frozen=True)
class Probabilistic:
    branches: tuple[tuple[float, tuple["Effect", ...]], ...]
    """The probabilities sum to 1."""


Effect: TypeAlias = PddlLiteral | Reward | When | Probabilistic


@dataclass(frozen=True)
class Schema:
    name: str
    parameters: Variables
    precondition: Condition
    effects: tuple[Effect, ...]
    arity_in_plans: int
    """The parameters after these are PDDL 1.2's `:vars`, which a plan leaves out."""


@dataclass(frozen=True)
class Axiom:
    """One way to derive a predicate."""

    head: Atom
    variables: Variables
    body: Condition


class Spellings(NamedTuple):
    """From PDDL's spelling to that of the facts."""

    types: dict[str, str]
    constants: dict[str, str]
    predicates: dict[str, str]
    functions: dict[str, str]
    actions: dict[str, str]


class Declarations(NamedTuple):
    """What a domain declares, and its formulas may use."""

    names: Spellings
    supertypes: dict[str, frozenset[str]]
    """Of each type, with itself and `object`."""
    parameters: dict[str, Variables]
    """Of each predicate and function."""

    def overlapping(self, either: tuple[str, ...]) -> frozenset[str]:
        """Return the types that an object of one of these types may have as well."""
        return frozenset[str]().union(*(above for above in self.supertypes.values() if not above.isdisjoint(either)))


@dataclass(frozen=True, eq=False)
class Domain:
    name: str
    path: str
    vocabulary: Declarations
    constants: dict[str, frozenset[str]]
    """Each with all its types."""
    schemas: dict[str, Schema]
    strata: tuple[tuple[Axiom, ...], ...]
    """The rules of derived predicates. A stratum negates only what earlier ones derive."""
    derived: frozenset[str]
    fluents: frozenset[str]
    """The predicates that can change, derived ones included."""
    action_predicates: tuple[str, ...]
    """Those that PDDLGym's comment `; (:actions ...)` lists."""
    requires_rewards: bool

    @property
    def names(self) -> Spellings:
        return self.vocabulary.names

    @cached_property
    def totals(self) -> frozenset[str]:
        """Those of `TOTALS` that an action changes."""
        return frozenset(effect.total for effect in self._effects() if isinstance(effect, Reward))

    def has_chance(self) -> bool:
        return any(isinstance(effect, Probabilistic) for effect in self._effects())

    def _effects(self) -> Iterator[Effect]:
        return nested(effect for schema in self.schemas.values() for effect in schema.effects)


class ProblemFacts(NamedTuple):
    facts: tuple[str, ...]
    fixed: frozenset[str]
    objects: dict[str, str]
    """From the facts' spelling to PDDL's."""
    relies_on_comment: bool
    """Whether PDDLGym's comment added facts."""


def text_of(atom: Atom) -> str:
    return f"{atom[0]}({','.join(atom[1:])})" if len(atom) > 1 else atom[0]


def atom_of(text: str) -> Atom:
    """Undo `text_of`."""
    return tuple(text.rstrip(")").replace("(", ",").split(","))


def is_variable(argument: str) -> bool:
    return argument[0] == "?"


def bound(atom: Atom, binding: Mapping[str, str]) -> Atom:
    return tuple(map(binding.get, atom, atom))


def conjuncts(condition: Condition) -> list[Condition]:
    if isinstance(condition, And):
        return [conjunct for part in condition.parts for conjunct in conjuncts(part)]
    return [condition]


def negated(condition: Condition) -> Condition:
    match condition:
        case PddlLiteral(atom, positive):
            return PddlLiteral(atom, not positive)
        case And(parts):
            return Or(tuple(map(negated, parts)))
        case Or(parts):
            return And(tuple(map(negated, parts)))
        case Exists(variables, body):
            return Forall(variables, negated(body))
        case Forall(variables, body):
            return Exists(variables, negated(body))


def literals(condition: Condition) -> Iterator[PddlLiteral]:
    match condition:
        case PddlLiteral():
            yield condition
        case And(parts) | Or(parts):
            for part in parts:
                yield from literals(part)
        case Exists(_, body) | Forall(_, body):
            yield from literals(body)


def predicates_in(condition: Condition) -> set[str]:
    return {literal.atom[0] for literal in literals(condition)}


def nested(effects: Iterable[Effect]) -> Iterator[Effect]:
    """Yield the effects and all those inside them."""
    for effect in effects:
        yield effect
        if isinstance(effect, When):
            yield from nested(effect.effects)
        elif isinstance(effect, Probabilistic):
            for _, branch in effect.branches:
                yield from nested(branch)
