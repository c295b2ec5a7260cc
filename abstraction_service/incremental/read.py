"""Stage 1: turn rules into clauses, whose goals hold no nested arithmetic.

`far(X) :- at(X), not wall(X+1).` has the goals: look up at(X); compute V = X+1; look up no wall(V).
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, is_dataclass, replace
from itertools import count
from typing import Any, TypeAlias

from asprl.abstraction_service.incremental.arithmetic import OPERATIONS
from asprl.abstraction_service.incremental.clock import AskClingo, Unsupported
from asprl.abstraction_service.incremental.patterns import ANY, SLOT, Pattern
from asprl.abstraction_service.syntax import (
    ANONYMOUS,
    Aggregate,
    Atom,
    BodyLiteral,
    Comparison,
    Conditional,
    Expression,
    Operation,
    Rule,
    Variable,
    variables,
)


@dataclass(frozen=True)
class Lookup:
    pattern: Pattern
    slots: tuple[Variable, ...]
    positive: bool


@dataclass(frozen=True)
class Test:
    operator: str
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Compute:
    """One operation, or one interval that `result` ranges over."""

    result: Variable
    operator: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Fold:
    function: str
    elements: tuple[tuple[tuple[Expression, ...], tuple["Goal", ...]], ...]
    guards: tuple[tuple[str, Expression], ...]
    positive: bool
    shared: frozenset[Variable] = frozenset()
    """The elements' variables that belong to the rule as a whole."""


Goal: TypeAlias = Lookup | Test | Compute | Fold


@dataclass(frozen=True)
class JoinClause:
    head: Expression | None
    goals: tuple[Goal, ...]

    def lookups(self) -> Iterator[tuple[Lookup, bool]]:
        """Yield each lookup, and whether more rows there can only mean more rows in the head."""
        for goal in self.goals:
            if isinstance(goal, Lookup):
                yield goal, goal.positive
            elif isinstance(goal, Fold):
                yield from ((inner, False) for inner in _inside(goal) if isinstance(inner, Lookup))


_OPPOSITE = {"<": ">=", ">": "<=", "<=": ">", ">=": "<", "=": "!=", "!=": "="}


def specialised(rule: Rule) -> Rule:
    """Put the name in place of each variable that the body equates with one, as in `Map = roads`.

    The rules that a pool such as `Map = (roads;rails)` stands for then have relations of their own.
    """
    for literal in rule.body:
        match literal:
            case Comparison((Variable() as variable, str(name)), ("=",), 0) if variable != ANONYMOUS:
                rest = replace(rule, body=tuple([other for other in rule.body if other is not literal]))
                return specialised(_substituted(rest, variable, name)) if rest.body else rule
    return rule


def _substituted(part: Any, variable: Variable, name: str) -> Any:
    if isinstance(part, Variable):
        return name if part == variable else part
    if isinstance(part, tuple):
        return tuple([_substituted(inner, variable, name) for inner in part])
    if is_dataclass(part) and not isinstance(part, type):
        return replace(part, **{key: _substituted(inner, variable, name) for key, inner in vars(part).items()})
    return part


def clause_of(rule: Rule) -> JoinClause:
    if rule.kind in ("guess", "weak"):
        raise Unsupported("it is a weak constraint" if rule.kind == "weak" else "it makes a choice")
    flattener, goals = _Flattener(), list[Goal]()
    for literal in rule.body:
        flattener.literal(literal, goals)
    head = flattener.term(rule.heads[0].term, goals) if rule.heads else None

    outer = [*variables(head or ()), *(variable for goal in goals for variable in variables_of(goal))]
    folds = [goal for goal in goals if isinstance(goal, Fold)]
    uses = Counter([*outer, *(variable for fold in folds for variable in _inner_variables(fold))])

    def finished(goal: Goal) -> Goal:
        if isinstance(goal, Fold):
            elements = tuple((terms, tuple(map(finished, inner))) for terms, inner in goal.elements)
            return replace(goal, elements=elements, shared=frozenset(_inner_variables(goal)) & set(outer))
        if isinstance(goal, Lookup) and goal.positive:
            kept = tuple(slot for slot in goal.slots if uses[slot] > 1)
            return Lookup(_projected(goal.pattern, (slot in kept for slot in goal.slots)), kept, True)
        return goal

    return JoinClause(head, tuple(map(finished, goals)))


def variables_of(goal: Goal) -> Iterable[Variable]:
    """Of an aggregate, only those in its guards."""
    match goal:
        case Lookup():
            return goal.slots
        case Test():
            return variables((goal.left, goal.right))
        case Compute():
            return variables((goal.result, *goal.operands))
        case Fold():
            return variables(tuple(bound for _, bound in goal.guards))


def all_variables_of(goal: Goal) -> Iterable[Variable]:
    """Also those that an aggregate's elements share with the rule."""
    return (*variables_of(goal), *goal.shared) if isinstance(goal, Fold) else variables_of(goal)


def _inside(fold: Fold) -> Iterator[Goal]:
    return (goal for _, goals in fold.elements for goal in goals)


def _inner_variables(fold: Fold) -> Iterator[Variable]:
    yield from variables(tuple(terms for terms, _ in fold.elements))
    yield from (variable for goal in _inside(fold) for variable in variables_of(goal))


def _projected(pattern: Pattern, keep: Iterator[bool]) -> Pattern:
    if isinstance(pattern, tuple):
        return tuple([_projected(part, keep) for part in pattern])
    return ANY if pattern is SLOT and not next(keep) else pattern


class _Flattener:
    """Each method appends to `goals` what must hold."""

    def __init__(self) -> None:
        self._fresh = (Variable(f"#{number}") for number in count())

    def literal(self, literal: BodyLiteral, goals: list[Goal]) -> None:
        match literal:
            case Atom(negations=2) | Aggregate(negations=2):
                raise Unsupported("it has a double negation")
            case Atom():
                slots: list[Variable] = []
                pattern = self._pattern(literal.term, slots, goals)
                goals.append(Lookup(pattern, tuple(slots), not literal.negations))
            case Comparison(terms, operators, negations):
                if negations == 1:
                    if len(operators) > 1:
                        raise Unsupported("it negates a chain of comparisons")
                    operators = (_OPPOSITE[operators[0]],)
                if len(operators) > 1 and any(map(_has_interval, terms)):
                    raise Unsupported("it has an interval in a chain of comparisons")
                flat = [self.term(term, goals) for term in terms]
                goals += map(Test, operators, flat, flat[1:])
            case Conditional(head, condition):
                # It holds when no case of the condition is a counterexample.
                tests = self._all([replace(head, negations=(1, 0, 1)[head.negations])])
                if len(tests) > 1:
                    raise Unsupported("it has arithmetic before the colon of a conditional literal")
                goals.append(Fold("count", (((), self._all(condition) + tests),), (("=", 0),), True))
            case Aggregate():
                elements = [self._element(*element) for element in literal.elements]
                elements += map(self._counted, literal.counted)
                guards = tuple((operator, self.term(bound, goals)) for operator, bound in literal.guards)
                goals.append(Fold(literal.function, tuple(elements), guards, not literal.negations))

    def term(self, expression: Expression, goals: list[Goal]) -> Expression:
        if isinstance(expression, tuple):
            return tuple([self.term(part, goals) for part in expression])
        if isinstance(expression, Operation):
            if expression.operator == "@":
                raise Unsupported("it calls an external function")
            if _is_identity(expression):
                raise Unsupported("it has arithmetic like X+0, which clingo also applies to what is no number")
            result = next(self._fresh)
            operands = tuple([self.term(operand, goals) for operand in expression.operands])
            goals.append(Compute(result, expression.operator, operands))
            return result
        return next(self._fresh) if expression == ANONYMOUS else expression

    def _pattern(self, expression: Expression, slots: list[Variable], goals: list[Goal]) -> Pattern:
        if isinstance(expression, tuple):
            return tuple([self._pattern(part, slots, goals) for part in expression])
        if isinstance(expression, int | str):
            return expression
        if expression == ANONYMOUS:
            return ANY
        slots += variables(self.term(expression, goals))
        return SLOT

    def _all(self, literals: Iterable[Atom | Comparison]) -> tuple[Goal, ...]:
        goals: list[Goal] = []
        for literal in literals:
            self.literal(literal, goals)
        return tuple(goals)

    def _element(
        self, terms: tuple[Expression, ...], condition: tuple[Atom | Comparison, ...]
    ) -> tuple[tuple[Expression, ...], tuple[Goal, ...]]:
        goals = list(self._all(condition))
        return tuple([self.term(term, goals) for term in terms]), tuple(goals)

    def _counted(self, element: Conditional) -> tuple[tuple[Expression, ...], tuple[Goal, ...]]:
        """`{ p(X) : q(X) }` counts the atoms themselves."""
        atom = element.literal
        if not isinstance(atom, Atom) or ANONYMOUS in variables(atom.term):
            raise Unsupported("it counts comparisons or anonymous variables in braces")
        goals: list[Goal] = []
        flat = replace(atom, term=self.term(atom.term, goals))
        return (flat.negations, flat.term), (*goals, *self._all([flat, *element.condition]))


def _has_interval(expression: Expression) -> bool:
    if isinstance(expression, Operation):
        return expression.operator == ".." or any(map(_has_interval, expression.operands))
    return isinstance(expression, tuple) and any(map(_has_interval, expression))


def _is_identity(operation: Operation) -> bool:
    """Return whether an operation on one variable leaves it unchanged, as X+0 and 1*X do."""
    if len(list(variables(operation))) != 1 or operation.operator == "..":
        return False
    try:
        return all(_value(operation, x) == x for x in (-7, 0, 1, 12))
    except (TypeError, KeyError, ArithmeticError, AskClingo):
        return False


def _value(expression: Expression, x: int) -> Any:
    if isinstance(expression, Operation):
        return OPERATIONS[expression.operator](*[_value(operand, x) for operand in expression.operands])
    return x if isinstance(expression, Variable) else expression if isinstance(expression, int) else None
