"""A domain's formulas as plain logic."""

import operator
from collections.abc import Callable, Iterable, Mapping

from asprl.environment.rddl.domains import PRIME
from asprl.environment.rddl.model import (
    BOOL,
    Aggregation,
    Application,
    Constant,
    Draw,
    FluentValue,
    Formula,
    ObjectVariable,
    RddlDomain,
    parts_of,
)
from asprl.logic import AllOf, AnyOf, ForSome, Holds, IfElse, Logic, Not, Opaque, Proposition, Successor

_Scope = Mapping[str, int]
_TRUE = AllOf(())
_FALSE = AnyOf(())
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_MOST_EXPANSIONS = 200
"""A fluent that another formula defines is spelt out where it is read, which could go on doubling."""


def logic_of(domain: RddlDomain) -> Logic:
    translator = _LogicTranslator(domain)
    successors = []
    others = []
    for name, (fluent, variables, formula) in domain.definitions.items():
        scope = translator.bound(zip(variables, fluent.parameters, strict=True))
        translated = translator.translated(formula, scope)
        if fluent.type == BOOL and name.endswith(PRIME):
            successors.append(Successor(Holds(fluent.spelling, tuple(scope.values())), translated))
        else:
            others.append(Opaque((translated,), tuple(scope.values())))
    others.append(Opaque((translator.translated(domain.reward.formula, {}),)))
    return Logic(translator.types, successors, others)


class _LogicTranslator:
    def __init__(self, domain: RddlDomain) -> None:
        self.types: list[str] = []
        self._domain = domain
        self._expansions = 0

    def bound(self, variables: Iterable[tuple[str, str]]) -> dict[str, int]:
        """Give each of some variables, which come with their types, a new number."""
        numbers = {}
        for name, kind in variables:
            numbers[name] = len(self.types)
            self.types.append(self._domain.types[kind])
        return numbers

    def translated(self, formula: Formula, scope: _Scope) -> Proposition:
        match formula:
            case Constant() if formula.type == BOOL:
                return _TRUE if formula.value else _FALSE
            case FluentValue() if formula.type == BOOL:
                return self._fluent(formula, scope)
            case Draw(name="Bernoulli", arguments=(chance,)) if (usual := _by_default(chance)) is not None:
                return _TRUE if usual > 0.5 else _FALSE
            case Application(name=">=" | ">" | "<" | "<=" | "==", arguments=(Aggregation(name="sum"), Constant())):
                return self._comparison(formula, scope)
        own = self.bound(formula.variables) if isinstance(formula, Aggregation) else {}
        variables = tuple(own.values())
        parts = tuple([self.translated(part, {**scope, **own}) for part in parts_of(formula)])
        match formula.name if isinstance(formula, Application | Aggregation) else "":
            case "~":
                return Not(*parts)
            case "^":
                return AllOf(parts)
            case "|":
                return AnyOf(parts)
            case "=>":
                return AnyOf((Not(parts[0]), parts[1]))
            case "if":
                return IfElse(*parts)
            case "exists":
                return ForSome(variables, parts[0])
            case "forall":
                return Not(ForSome(variables, Not(*parts)))
        return Opaque(parts, variables)

    def _fluent(self, value: FluentValue, scope: _Scope) -> Proposition:
        variables = tuple([scope[part.name] for part in value.arguments if isinstance(part, ObjectVariable)])
        definition = self._domain.definitions.get(value.name)
        if len(variables) < len(value.arguments) or (definition and self._expansions == _MOST_EXPANSIONS):
            return Opaque(())
        if definition:
            self._expansions += 1
            return self.translated(definition.formula, dict(zip(definition.variables, variables, strict=True)))
        return Holds(value.fluent.spelling, variables, value.fluent.role == "action-fluent")

    def _comparison(self, comparison: Application, scope: _Scope) -> Proposition:
        total, bound = comparison.arguments
        assert isinstance(total, Aggregation)
        assert isinstance(bound, Constant)
        if total.body.type != BOOL or bound.value < 1 or bound.value % 1:
            return self.translated(total, scope)

        def at_least(least: float) -> ForSome:
            own = self.bound(total.variables)
            return ForSome(tuple(own.values()), self.translated(total.body, {**scope, **own}), int(least))

        reached = at_least(bound.value)
        passed = at_least(bound.value + 1)
        meanings: dict[str, Proposition] = {">=": reached, ">": passed, "<": Not(reached), "<=": Not(passed)}
        return meanings.get(comparison.name, AllOf((reached, Not(passed))))


def _by_default(formula: Formula) -> float | None:
    """Return a formula's value with the non-fluents' defaults, if it is plain arithmetic on those."""
    match formula:
        case Constant(value=value):
            return value
        case FluentValue(fluent=fluent) if fluent.role == "non-fluent" and isinstance(fluent.default, int | float):
            return fluent.default
        case Application(name=sign, arguments=(_, _)) if sign in _ARITHMETIC:
            left, right = map(_by_default, formula.arguments)
            return None if left is None or right is None else _ARITHMETIC[sign](left, right)
    return None
