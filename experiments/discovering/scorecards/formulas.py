"""Reads conditions off an RDDL domain's formulas, in the rule language. They are proposals, and may prove useless."""

import operator
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import product
from typing import TypeAlias

from asprl.discovery.language.counts import AtLeast
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Body, Literal, Predicate, Relation, Rule, closure, variables_of
from asprl.discovery.scorecards.search import Knowledge
from asprl.discovery.scorecards.words import Forecast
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

Scope: TypeAlias = Mapping[str, int]
"""The number of each of RDDL's variables."""
Ways: TypeAlias = list[Body]
"""A formula holds if one of these does."""

_MOST_WAYS = 12
_MOST_LITERALS = 14
"""A longer condition, its helpers included, would be no explanation."""
_MOST_ARGUMENTS = 2
_MOST_CONDITIONS = 6
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class _Inexpressible(Exception):
    """The rule language cannot say this formula, or not briefly."""


def knowledge_of(domain: RddlDomain) -> Knowledge:
    """Return forecasts of the fluents, the tests that their formulas and the reward make, and what actions need."""
    reader = _FormulaReader(domain)
    for name, (fluent, variables, formula) in domain.definitions.items():
        scope = reader.bound({}, tuple(zip(variables, fluent.parameters, strict=True)))
        if fluent.type == BOOL and name.endswith(PRIME):
            with suppress(_Inexpressible):
                ways = reader.ways(formula, scope)
                note = f"What will probably be {fluent.spelling} next, if nothing is done."
                reader.keep(Forecast.of(scope.values(), *reader.safe(ways, scope), name=fluent.spelling, note=note))
        reader.visit(formula, scope, ())
    reader.visit(domain.reward.formula, {}, ())
    return Knowledge(list(dict.fromkeys(reader.relations)), list(dict.fromkeys(reader.rules)))


class _FormulaReader:
    def __init__(self, domain: RddlDomain) -> None:
        self.relations: list[Relation] = []
        self.rules: list[Rule] = []
        self._domain = domain
        self._types: list[str] = []
        """Of each variable so far."""
        self._actions: set[Relation] = set()

    def bound(self, scope: Scope, variables: tuple[tuple[str, str], ...]) -> Scope:
        first = len(self._types)
        self._types += [self._domain.types[kind] for _, kind in variables]
        return {**scope, **{name: first + place for place, (name, _) in enumerate(variables)}}

    def keep(self, relation: Join) -> None:
        literals = sum([len(part.parts()) for part in closure([relation])])
        # A link and a test are found anyway, and read better without a helper.
        least = 2 if relation.arity < 2 or isinstance(relation, Forecast) else 3
        if least <= literals <= _MOST_LITERALS and relation.arity <= _MOST_ARGUMENTS:
            self.relations.append(relation)

    def visit(self, formula: Formula, scope: Scope, context: Body, is_test: bool = True) -> None:
        """Collect from a formula that is reached where `context` holds. The parts of a test are no tests."""
        if isinstance(formula, Application) and formula.name == "if":
            test, then, otherwise = formula.arguments
            self.visit(test, scope, context)
            self.visit(then, scope, context)
            with suppress(_Inexpressible):
                failed = self._negated(self.ways(test, scope), scope)
                context += tuple([one for body in failed for one in body if isinstance(one.relation, Predicate)])
            self.visit(otherwise, scope, context)
            return
        is_logical = formula.type == BOOL and not isinstance(formula, Draw)
        if is_logical:
            with suppress(_Inexpressible):
                if is_test and (ways := self.ways(formula, scope)) and all(ways):
                    self.keep(self._helper(ways, scope)[0])
            with suppress(_Inexpressible):
                for body in self.ways(formula, scope, acting=True):
                    if is_test or len(body) > 1:
                        self.rules += self._rules((*body, *context))
        inner = self.bound(scope, formula.variables) if isinstance(formula, Aggregation) else scope
        for part in parts_of(formula):
            self.visit(part, inner, context, is_test and not is_logical)

    def _rules(self, body: Body) -> Iterator[Rule]:
        """Yield the rule that a body makes, if it has one action."""
        actions = {one for one in body if one.relation in self._actions}
        conditions = [one for one in dict.fromkeys(body) if one not in actions][:_MOST_CONDITIONS]
        if len(actions) == 1 and conditions:
            [action] = actions
            assert isinstance(action.relation, Predicate)
            order = list(dict.fromkeys([v for one in [action, *conditions] for v in one.variables]))
            numbers = [order.index(v) if v in order else None for v in range(len(self._types))]
            if len(action.variables) == action.relation.arity:
                yield Rule(action.relation, tuple([one.on(*numbers) for one in conditions]))

    def ways(self, formula: Formula, scope: Scope, acting: bool = False) -> Ways:
        """Unless `acting`, no action is taken. Chance does what is likelier, going by the non-fluents' defaults."""
        match formula:
            case Constant(value=value):
                return [()] if value else []
            case FluentValue():
                return self._lookup(formula, scope, acting)
            case Draw(name="Bernoulli", arguments=(chance,)):
                return [()] if _by_default(chance) > 0.5 else []
            case Aggregation(name="exists"):
                return self.ways(formula.body, self.bound(scope, formula.variables), acting)
            case Aggregation(name="forall"):
                inner = self.bound(scope, formula.variables)
                return self._negated(self._negated(self.ways(formula.body, inner), inner), scope)
            case Application(name="~", arguments=(part,)):
                return self._negated(self.ways(part, scope), scope)
            case Application(name="^"):
                return _all([self.ways(part, scope, acting) for part in formula.arguments])
            case Application(name="|"):
                return [body for part in formula.arguments for body in self.ways(part, scope, acting)]
            case Application(name="=>", arguments=(premise, conclusion)):
                return self._negated(self.ways(premise, scope), scope) + self.ways(conclusion, scope, acting)
            case Application(name="if", arguments=(test, then, otherwise)):
                holds = self.ways(test, scope)
                yes = self.ways(then, scope)
                no = self.ways(otherwise, scope)
                return holds + no if yes == [()] else _all([holds, yes]) + _all([self._negated(holds, scope), no])
            case Application(name=sign, arguments=(Aggregation(name="sum") as total, Constant(value=bound))):
                return self._compared(total, sign, bound, scope)
        raise _Inexpressible

    def _lookup(self, lookup: FluentValue, scope: Scope, acting: bool) -> Ways:
        fluent = lookup.fluent
        variables = [scope[part.name] for part in lookup.arguments if isinstance(part, ObjectVariable)]
        if fluent.type != BOOL or len(variables) < len(lookup.arguments):
            raise _Inexpressible
        if lookup.name in self._domain.definitions:
            definition = self._domain.definitions[lookup.name]
            own = dict(zip(definition.variables, variables, strict=True))
            return self.ways(definition.formula, own | {f"#{v}": v for v in scope.values()}, acting)
        places = ",".join(["{}"] * len(variables))
        predicate = Predicate(f"{fluent.spelling}({places})" if places else fluent.spelling, len(variables))
        if fluent.role == "action-fluent":
            self._actions.add(predicate)
            if not acting:
                return []
        return [(Literal(predicate, tuple(variables)),)]

    def _compared(self, total: Aggregation, sign: str, bound: float, scope: Scope) -> Ways:
        inner = self.bound(scope, total.variables)
        ways = self.ways(total.body, inner)
        if len(ways) != 1 or bound < 1 or bound % 1:
            raise _Inexpressible
        [body] = self.safe(ways, inner)
        own = sorted(variables_of(body) & set(scope.values()))
        counted = [inner[name] for name, _ in total.variables]
        has_binder = any(one.positive and set(own) <= set(one.variables) for one in body)
        if not (has_binder and variables_of(body) == {*own, *counted}):
            raise _Inexpressible
        join = Join.of([*own, *counted], body)
        reached, passed = [Literal(AtLeast(len(own), join, int(bound) + more), tuple(own)) for more in (0, 1)]
        tests = {">=": [reached], ">": [passed], "<": [reached.negated()], "<=": [passed.negated()]}
        tests["=="] = [reached, passed.negated()]
        if sign not in tests:
            raise _Inexpressible
        return [tuple(tests[sign])]

    def _negated(self, ways: Ways, scope: Scope) -> Ways:
        if not all(ways):
            return []
        literals = []
        for body in ways:
            if len(body) == 1 and variables_of(body) <= set(scope.values()):
                literals.append(body[0].negated())
            else:
                literals.append(Literal(*self._helper([body], scope), positive=False))
        return [tuple(literals)]

    def _helper(self, ways: Ways, scope: Scope) -> tuple[Join, tuple[int, ...]]:
        """Return a relation over those variables of the scope that the ways read, and these variables."""
        own = tuple(sorted(set(scope.values()).intersection(variables_of([one for body in ways for one in body]))))
        bodies = self.safe(ways, {str(variable): variable for variable in own})
        return Join.of(own, *bodies, name=Join.of(own, ways[0]).stem()), own

    def safe(self, ways: Ways, head: Scope) -> Ways:
        """Give its type to each variable that no fact binds."""
        if not ways or not all(ways):
            raise _Inexpressible
        bodies = []
        for body in ways:
            unbound = {*head.values(), *variables_of(body)} - variables_of([one for one in body if one.positive])
            kinds = [Literal(Predicate(f"type({{}},{self._types[v]})", 1), (v,)) for v in sorted(unbound)]
            bodies.append((*body, *kinds))
        return bodies


def _all(parts: list[Ways]) -> Ways:
    ways: Ways = [()]
    for part in parts:
        joined = [tuple(dict.fromkeys(first + second)) for first, second in product(ways, part)]
        ways = [body for body in joined if not any(one.negated() in body for one in body)]
        if len(ways) > _MOST_WAYS:
            raise _Inexpressible
    return ways


def _by_default(formula: Formula) -> float:
    match formula:
        case Constant(value=value):
            return value
        case FluentValue(fluent=fluent) if fluent.role == "non-fluent" and isinstance(fluent.default, int | float):
            return fluent.default
        case Application(name=sign, arguments=(left, right)) if sign in _ARITHMETIC:
            return _ARITHMETIC[sign](_by_default(left), _by_default(right))
    raise _Inexpressible
