"""Reads conditions off the logic of a world's model. They are proposals, and may prove useless."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import TypeAlias

from asprl.discovery.language.counts import AtLeast
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Body, Literal, Predicate, Relation, closure, variables_of
from asprl.discovery.scorecards.lines import Scorecard
from asprl.discovery.scorecards.words import Forecast
from asprl.discovery.worlds.given import applied
from asprl.logic import AllOf, AnyOf, ForSome, Holds, IfElse, Logic, Not, Opaque, Proposition

Bound: TypeAlias = tuple[int, ...]
"""The variables that are bound around a formula."""
Bodies: TypeAlias = list[Body]
"""A formula holds if one of these does."""

_MOST_BODIES = 12
_MOST_LITERALS = 14
"""A longer condition, its helpers included, would be no explanation."""
_MOST_ARGUMENTS = 2


@dataclass(frozen=True)
class Knowledge:
    """What is known of a world before it is played."""

    relations: Sequence[Relation] = ()
    """Conditions that its model names, such as "would be alive anyway"."""
    given: Sequence[Relation] = ()
    """The user's own conditions."""
    scorecard: Scorecard = field(default_factory=dict)
    """The user's scorecard, to start from."""


class _Inexpressible(Exception):
    """The rule language cannot say this formula, or not briefly."""


def knowledge_of(logic: Logic) -> Knowledge:
    """Return forecasts of the facts, and the tests that the formulas make."""
    reader = _LogicReader(logic.types)
    for fact, formula in logic.successors:
        with suppress(_Inexpressible):
            bodies = reader.safe(reader.bodies(formula, fact.variables), fact.variables)
            note = f"What will probably be {fact.name} next, if nothing is done."
            reader.keep(Forecast.of(fact.variables, *bodies, name=fact.name, note=note))
        reader.visit(formula, fact.variables)
    for other in logic.others:
        reader.visit(other, ())
    return Knowledge(list(dict.fromkeys(reader.relations)))


class _LogicReader:
    def __init__(self, types: Sequence[str]) -> None:
        self.relations: list[Relation] = []
        self._types = types

    def keep(self, relation: Join) -> None:
        literals = sum([len(part.parts()) for part in closure([relation])])
        # A link and a test are found anyway, and read better without a helper.
        least = 2 if relation.arity < 2 or len(relation.bodies) > 1 or isinstance(relation, Forecast) else 3
        if least <= literals <= _MOST_LITERALS and relation.arity <= _MOST_ARGUMENTS:
            self.relations.append(relation)

    def visit(self, formula: Proposition, bound: Bound, is_test: bool = True) -> None:
        """Collect the tests that a formula makes. The parts of a test are no tests."""
        if isinstance(formula, IfElse):
            for part in formula.test, formula.then, formula.otherwise:
                self.visit(part, bound)
            return
        with suppress(_Inexpressible):
            if is_test or (isinstance(formula, AnyOf) and all(isinstance(part, Holds) for part in formula.parts)):
                cases = self.bodies(formula, bound)
                self.keep(self._helper(cases, bound)[0])
                self.keep(self._helper(_distinctive(cases), bound)[0])
        inner = bound + formula.variables if isinstance(formula, ForSome | Opaque) else bound
        for part in _parts(formula):
            self.visit(part, inner, is_test and isinstance(formula, Opaque))

    def bodies(self, formula: Proposition, bound: Bound) -> Bodies:
        """Return when the formula holds, if no action is taken."""
        match formula:
            case Holds(name, variables, is_action):
                predicate = Predicate(applied(name, ["{}"] * len(variables)), len(variables))
                return [] if is_action else [(Literal(predicate, variables),)]
            case Not(part):
                return self._negated(self.bodies(part, bound), bound)
            case AllOf(parts):
                return _conjoined([self.bodies(part, bound) for part in parts])
            case AnyOf(parts):
                return [body for part in parts for body in self.bodies(part, bound)]
            case ForSome(variables, body, least=1):
                return self.bodies(body, bound + variables)
            case ForSome():
                return [(self._count(formula, bound),)]
            case IfElse(test, then, otherwise):
                holds, yes, no = [self.bodies(part, bound) for part in (test, then, otherwise)]
                if yes == [()]:
                    return holds + no
                return _conjoined([holds, yes]) + _conjoined([self._negated(holds, bound), no])
        raise _Inexpressible

    def _count(self, count: ForSome, bound: Bound) -> Literal:
        [body, *others] = self.safe(self.bodies(count.body, bound + count.variables), count.variables)
        own = sorted(variables_of(body).intersection(bound))
        has_binder = any(one.positive and set(own) <= set(one.variables) for one in body)
        if others or not has_binder or variables_of(body) != {*own, *count.variables}:
            raise _Inexpressible
        return Literal(AtLeast(len(own), Join.of([*own, *count.variables], body), count.least), tuple(own))

    def _negated(self, bodies: Bodies, bound: Bound) -> Bodies:
        if not all(bodies):
            return []
        literals = []
        for body in bodies:
            if len(body) == 1 and variables_of(body) <= set(bound):
                literals.append(body[0].negated())
            else:
                literals.append(Literal(*self._helper([body], bound), positive=False))
        return [tuple(literals)]

    def _helper(self, bodies: Bodies, bound: Bound) -> tuple[Join, Bound]:
        """Return a relation over those of the bound variables that the bodies read, and these variables."""
        own = tuple(sorted(variables_of([one for body in bodies for one in body]).intersection(bound)))
        safe = self.safe(bodies, own)
        return Join.of(own, *safe, name=Join.of(own, bodies[0]).stem()), own

    def safe(self, bodies: Bodies, head: Iterable[int]) -> Bodies:
        """Give its type to each variable that no fact binds."""
        if not bodies or not all(bodies):
            raise _Inexpressible
        typed = []
        for body in bodies:
            unbound = {*head, *variables_of(body)} - variables_of([one for one in body if one.positive])
            kinds = [Literal(Predicate(f"type({{}},{self._types[v]})", 1), (v,)) for v in sorted(unbound)]
            typed.append((*body, *kinds))
        return typed


def _parts(formula: Proposition) -> tuple[Proposition, ...]:
    match formula:
        case AllOf(parts) | AnyOf(parts) | Opaque(parts):
            return parts
        case Not(part) | ForSome(body=part):
            return (part,)
    return ()


def _distinctive(cases: Bodies) -> Bodies:
    """Return the cases without what they all ask. "This way or that is open, and there is room" leaves "open"."""
    kinds = [{(literal.relation, literal.positive) for literal in body} for body in cases]
    shared = set.intersection(*kinds)
    return [tuple([one for one in body if (one.relation, one.positive) not in shared]) for body in cases]


def _conjoined(parts: Iterable[Bodies]) -> Bodies:
    bodies: Bodies = [()]
    for part in parts:
        joined = [tuple(dict.fromkeys(first + second)) for first, second in product(bodies, part)]
        bodies = [body for body in joined if not any(one.negated() in body for one in body)]
        if len(bodies) > _MOST_BODIES:
            raise _Inexpressible
    return bodies
