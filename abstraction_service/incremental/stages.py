"""Recursion through negation that is safe, because it only looks back along a counter.

    distance(C,D+1) :- distance(B,D), link(B,C), not distance(C,D), not distance(C,D-1).

Taking rows in the order of D, every atom under `not` is settled before it is looked up.
"""

from collections.abc import Iterator

from asprl.abstraction_service.incremental.patterns import SLOT, Row, overlap, pattern_of, width
from asprl.abstraction_service.incremental.read import Compute, JoinClause, Lookup
from asprl.abstraction_service.syntax import Expression, Variable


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


def by_stage(queue: list[Row], column: int) -> Iterator[Row]:
    """Empty a queue that grows meanwhile, lowest stage first. Rows without a number there cannot fire."""
    queue[:] = [row for row in queue if type(row[column]) is int]
    while queue:
        stage = min([row[column] for row in queue])
        layer = [row for row in queue if row[column] == stage]
        queue[:] = [row for row in queue if row[column] != stage] if len(layer) < len(queue) else ()
        yield from layer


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
