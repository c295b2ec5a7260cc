"""Stage 3: order a clause's goals so that each has what it needs, and the join stays small."""

from collections.abc import Callable, Sequence, Set
from dataclasses import replace

from asprl.abstraction_service.incremental.clock import Unsupported
from asprl.abstraction_service.incremental.patterns import Pattern
from asprl.abstraction_service.incremental.read import (
    Compute,
    Fold,
    Goal,
    Lookup,
    Test,
    variables_of,
)
from asprl.abstraction_service.syntax import Expression, Variable, variables

# Python nests at most 20 loops and 100 blocks, and a recursive unit adds a few of its own.
_MOST_LOOPS, _MOST_GOALS = 15, 28


Fanout = Callable[[Pattern, tuple[int, ...]], float]
"""How many rows of a relation to expect for one value in these columns."""
_CHEAP = 300
"""Where a plan is expected to go through fewer rows than this, looking for a better one would not pay."""


def plan(goals: Sequence[Goal], known: Set[Variable], fanout: Fanout) -> list[Goal]:
    """Plan greedily. If that looks costly, also try each lookup as the first loop."""
    best = _greedy(goals, known, fanout, None)
    if best[0] > _CHEAP:
        firsts = [goal for goal in goals if isinstance(goal, Lookup) and goal.positive]
        best = min([best, *(_greedy(goals, known, fanout, first) for first in firsts)], key=lambda found: found[0])
    return best[1]


def is_loop(goal: Goal, bound: Set[Variable]) -> bool:
    """Return whether a planned goal can hold in several ways."""
    if isinstance(goal, Lookup):
        return not bound >= set(goal.slots)
    return isinstance(goal, Compute) and goal.operator == ".." and goal.result not in bound


def _greedy(
    goals: Sequence[Goal], known: Set[Variable], fanout: Fanout, first: Goal | None
) -> tuple[float, list[Goal]]:
    """Always take the goal that is expected to multiply the bindings least. Return the expected work too."""
    left, bound, ordered = list(goals), set(known), []
    bindings, work = 1.0, 0.0
    while left:
        costs = {i: cost for i, goal in enumerate(left) if (cost := _cost(goal, bound, fanout)) is not None}
        if not costs:
            raise Unsupported("a variable gets its value in a way that only clingo works out")
        place = min(costs, key=costs.__getitem__)
        if costs[place] >= 1 and first in left:
            place = left.index(first)
        goal = _oriented(left.pop(place), bound)
        if isinstance(goal, Fold):
            goal = replace(goal, elements=tuple((t, tuple(plan(inner, bound, fanout))) for t, inner in goal.elements))
        work += bindings * max(costs[place], 1)
        bindings *= costs[place] - 1 if costs[place] >= 1 else 0.5 if costs[place] <= 0.2 else 1
        ordered.append(goal)
        bound.update(variables_of(goal))
    return work, ordered


def check_feasible(goals: tuple[Goal, ...], head: Expression | None) -> None:
    """Raise `Unsupported` unless the goals can be planned, whatever the sizes."""
    folds = [goal for goal in goals if isinstance(goal, Fold)]
    scopes = [((head or (),), ()), *(element for fold in folds for element in fold.elements)]
    plan(goals, set(), lambda *_: 2)
    for terms, inner in scopes:
        nested = (*goals, *inner)
        loops = [g for g in nested if isinstance(g, Lookup) or (isinstance(g, Compute) and g.operator == "..")]
        if len(loops) > _MOST_LOOPS or len(nested) > _MOST_GOALS:
            raise Unsupported("its body is too long")
        if not _ground(terms, {variable for goal in nested for variable in variables_of(goal)}):
            raise Unsupported("a variable gets its value in a way that only clingo works out")


def _cost(goal: Goal, bound: Set[Variable], fanout: Fanout) -> float | None:
    """Return the expected bindings out for each one in, or nothing if the goal must wait. Filters are below 1."""
    match _oriented(goal, bound):
        case Lookup(pattern, slots, positive):
            columns = tuple(i for i, slot in enumerate(slots) if slot in bound)
            if len(columns) == len(slots):
                return 0.2
            return 1 + fanout(pattern, columns) if positive else None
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
