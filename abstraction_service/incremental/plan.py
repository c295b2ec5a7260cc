"""Stage 3: order a clause's goals so that each has what it needs, and the join stays small."""

from collections.abc import Callable, Iterable, Set
from dataclasses import replace

from asprl.abstraction_service.incremental.patterns import Pattern
from asprl.abstraction_service.incremental.read import (
    Compute,
    Fold,
    Goal,
    Lookup,
    Test,
    Unsupported,
    variables_of,
)
from asprl.abstraction_service.syntax import Expression, Variable, variables

# Python nests at most 20 loops and 100 blocks, and a recursive unit adds a few of its own.
_MOST_LOOPS, _MOST_GOALS = 15, 28


def plan(goals: Iterable[Goal], known: Set[Variable], size: Callable[[Pattern], int]) -> list[Goal]:
    """Greedily take the goal that is expected to multiply the bindings least."""
    left, bound, ordered = list(goals), set(known), []
    while left:
        costs = {i: cost for i, goal in enumerate(left) if (cost := _cost(goal, bound, size)) is not None}
        if not costs:
            raise Unsupported("a variable gets its value in a way that only clingo works out")
        goal = _oriented(left.pop(min(costs, key=costs.__getitem__)), bound)
        if isinstance(goal, Fold):
            goal = replace(goal, elements=tuple((t, tuple(plan(inner, bound, size))) for t, inner in goal.elements))
        ordered.append(goal)
        bound.update(variables_of(goal))
    return ordered


def check_feasible(goals: tuple[Goal, ...], head: Expression | None) -> None:
    """Raise `Unsupported` unless the goals can be planned, whatever the sizes."""
    folds = [goal for goal in goals if isinstance(goal, Fold)]
    scopes = [((head or (),), ()), *(element for fold in folds for element in fold.elements)]
    plan(goals, set(), lambda _: 2)
    for terms, inner in scopes:
        nested = (*goals, *inner)
        loops = [g for g in nested if isinstance(g, Lookup) or (isinstance(g, Compute) and g.operator == "..")]
        if len(loops) > _MOST_LOOPS or len(nested) > _MOST_GOALS:
            raise Unsupported("its body is too long")
        if not _ground(terms, {variable for goal in nested for variable in variables_of(goal)}):
            raise Unsupported("a variable gets its value in a way that only clingo works out")


def _cost(goal: Goal, bound: Set[Variable], size: Callable[[Pattern], int]) -> float | None:
    """Return the expected bindings out for each one in, or nothing if the goal must wait. Filters are below 1."""
    match _oriented(goal, bound):
        case Lookup(pattern, slots, positive):
            free = sum(slot not in bound for slot in slots)
            if not free:
                return 0.2
            return 1 + size(pattern) ** (free / len(slots)) if positive else None
        case Test(operator, left, right) if _ground(right, bound):
            return 0.1 if _ground(left, bound) else 0.5 if operator == "=" else None
        case Compute(result, operator, operands) if _ground(operands, bound):
            return 20 if operator == ".." and result not in bound else 0.6
        case Fold(guards=guards, positive=positive, shared=shared) if shared <= bound:
            assigned = [operator for operator, term in guards if not _ground(term, bound)]
            return 0.9 if not assigned or (positive and assigned == ["="]) else None
    return None


def _oriented(goal: Goal, bound: Set[Variable]) -> Goal:
    """Turn an equation round, so that what is known stands on the right."""
    match goal:
        case Test("=", left, right) if not _ground(right, bound):
            return Test("=", right, left)
        case Compute(result, "+" | "-" as sign, (Variable() as x, int(n))) if result in bound and x not in bound:
            return Compute(x, "-" if sign == "+" else "+", (result, n))
    return goal


def _ground(expression: Expression, bound: Set[Variable]) -> bool:
    return all(variable in bound for variable in variables(expression))
