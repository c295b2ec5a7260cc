"""Recursion through negation that is safe, because it only looks back along a counter.

    distance(C,D+1) :- distance(B,D), link(B,C), not distance(C,D), not distance(C,D-1).

Taking rows in the order of D, every atom under `not` is settled before it is looked up. Where the rule walks along
links, as this one does, a whole layer of places takes its step at once, by operations on sets.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from asprl.abstraction_service.incremental.patterns import SLOT, Row, overlap, pattern_of, width
from asprl.abstraction_service.incremental.read import Compute, Goal, JoinClause, Lookup, all_variables_of
from asprl.abstraction_service.syntax import Expression, Variable, variables


class Walk(NamedTuple):
    """The goals of a clause that takes a place to those that it is linked to, and has no other use for it."""

    column: int
    """That of the place, in the clause's own rows."""
    link: Lookup
    destination: Variable
    counters: list[Compute]
    """What is the same for all places of a layer, such as D+1."""
    visited: list[Lookup]
    """The negated lookups that each rule out the places of one layer."""
    others: list[Goal]


def stage_column(clause: JoinClause) -> int | None:
    """For a clause that is recursive on its own, return the column of its rows that counts stages, if any."""
    head = clause.head
    own = [lookup for lookup, _ in clause.lookups() if overlap(pattern_of(head or ()), lookup.pattern)]
    triggers = [lookup for lookup in own if lookup.positive]
    if not isinstance(head, tuple) or len(triggers) != 1 or any(lookup not in clause.goals for lookup in own):
        return None
    for place in range(1, len(head)):
        stages = [_slot_at(lookup, place) for lookup in own]
        if (counter := _slot_at(triggers[0], place)) is None or width(triggers[0].pattern) < 2:
            continue
        if _offset(clause, head[place], counter) == 1 and all(_offset(clause, s, counter) <= 0 for s in stages):
            return triggers[0].slots.index(counter)
    return None


def walk_of(clause: JoinClause, own: Lookup, stage: int) -> Walk | None:
    """`own` is the clause's positive lookup of its own rows, and `stage` the column that counts."""
    goals = [goal for goal in clause.goals if goal is not own]
    uses = Counter([*variables(clause.head or ()), *(name for goal in goals for name in all_variables_of(goal))])
    if len(set(own.slots)) < len(own.slots):
        return None
    for link in [goal for goal in goals if isinstance(goal, Lookup) and goal.positive]:
        origins = [column for column, slot in enumerate(own.slots) if slot in link.slots and uses[slot] == 1]
        destinations = [slot for slot in link.slots if slot not in own.slots]
        if len(origins) == 1 and len(destinations) == 1 and origins != [stage]:
            return _walk([goal for goal in goals if goal is not link], own, origins[0], link, destinations[0])
    return None


def _walk(goals: list[Goal], own: Lookup, column: int, link: Lookup, destination: Variable) -> Walk:
    walk = Walk(column, link, destination, [], [], [])
    known = set(own.slots)
    # A computed argument comes before the lookup that it stands in.
    for goal in goals:
        if isinstance(goal, Compute) and _has_one_value(goal, known) and goal.result != destination:
            walk.counters.append(goal)
            known.add(goal.result)
        elif isinstance(goal, Lookup) and goal.pattern == own.pattern and goal.slots[column] == destination:
            is_one_layer = known.issuperset(goal.slots[:column] + goal.slots[column + 1 :])
            (walk.visited if is_one_layer else walk.others).append(goal)
        else:
            walk.others.append(goal)
    return walk


def _has_one_value(goal: Compute, known: set[Variable]) -> bool:
    return goal.operator != ".." and known.issuperset(variables(goal.operands))


def by_stage(queue: list[Row], column: int) -> Iterator[list[Row]]:
    """Empty a queue that grows meanwhile, lowest stage first. Rows without a number there cannot fire."""
    queue[:] = [row for row in queue if type(row[column]) is int]
    while queue:
        stage = min([row[column] for row in queue])
        layer = [row for row in queue if row[column] == stage]
        queue[:] = [row for row in queue if row[column] != stage] if len(layer) < len(queue) else ()
        yield layer


def layers_of(rows: list[Row], column: int) -> dict[Row, set[Row]]:
    """Return the values in one column, by those in the others."""
    key = itemgetter(*[other for other in range(len(rows[0])) if other != column])
    layers = defaultdict(set)
    for row in rows:
        layers[key(row)].add(row[column])
    return layers


def _slot_at(lookup: Lookup, place: int) -> Variable | None:
    pattern = lookup.pattern
    if isinstance(pattern, tuple) and pattern[place] is SLOT:
        return lookup.slots[sum(map(width, pattern[:place]))]
    return None


def _offset(clause: JoinClause, term: Expression | None, counter: Variable) -> float:
    """Return n where the term is `counter + n`, and infinity where it is anything else."""
    for goal in clause.goals:
        match goal:
            case Compute(result, "+" | "-" as sign, (left, int(n))) if result == term and left == counter:
                return n if sign == "+" else -n
    return 0 if term == counter else float("inf")
