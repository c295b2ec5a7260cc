"""Relations made from the goals: which are unmet, and where goals rest on each other, which of them come next."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from asprl.discovery.conditions.pool import Kind, RelationPool
from asprl.discovery.conditions.recursion import Reach
from asprl.discovery.language.joins import Join, holds_somewhere
from asprl.discovery.language.relations import Body, Literal, Predicate, Relation, whole
from asprl.discovery.language.tables import Tables

_STRAY_COST = 1.1
_MET_COST = 1.2
"""Both are a little dearer than a fact, so that what is still to do is preferred."""
_IN_THE_WAY_COST = 0.7
"""Cheaper than a fact, since it serves the goal."""


class Goal(NamedTuple):
    """The facts of `predicate` say what `aim` is to hold of."""

    predicate: Predicate
    aim: Literal
    changed: Relation
    """What actions change to meet it: the aim's predicate, or a part of that."""
    only: Body = ()
    """If that predicate has goals for several sorts of object, the test for one of them."""

    @property
    def name(self) -> str:
        return ("" if self.aim.positive else "not_") + (self.changed if self.only else self.aim.relation).stem()

    @property
    def unmet(self) -> "Unmet":
        body = [whole(self.predicate), *self.only, self.aim.negated()]
        return Unmet.of(range(self.predicate.arity), body, name=f"unmet_{self.name}")


class Unmet(Join, Kind, frozen=True):
    """The goals of one predicate that do not hold yet."""

    @classmethod
    def basics(cls, pool: RelationPool) -> Iterable[tuple[float, Literal]]:
        return [(1.0, whole(goal.unmet)) for goal in goals_of(pool)]

    @classmethod
    def propose(cls, pool: RelationPool) -> None:
        unfinished = _unfinished(goals_of(pool))
        if unfinished:
            pool.add(1.0, unfinished, is_basic=True)


class Met(Kind):
    """The facts of a goal's predicate that the goal asks for, and the stray ones that it does not."""

    @classmethod
    def basics(cls, pool: RelationPool) -> Iterator[tuple[float, Literal]]:
        for goal in goals_of(pool):
            if goal.aim.positive:
                head = range(goal.predicate.arity)
                asked = whole(goal.predicate)
                holds = Literal(goal.changed, goal.aim.arguments)
                yield _STRAY_COST, whole(Join.of(head, [holds, asked.negated()], name=f"stray_{goal.name}"))
                yield _MET_COST, whole(Join.of(head, [holds, asked], name=f"met_{goal.name}"))


class Next(Kind):
    """Where goals rest on each other, as in a tower: what is in the way of those that come next."""

    @classmethod
    def propose(cls, pool: RelationPool) -> None:
        for agenda in pool.once(agendas):
            for relation in agenda.in_the_way:
                pool.add(_IN_THE_WAY_COST, whole(relation))


class Agenda(NamedTuple):
    """The order in which the goals of one predicate are to be met."""

    goal: Goal
    next: Join
    """The unmet goals that rest on no unmet one, so that meeting them need not be undone."""
    in_the_way: list[Reach]
    """What now rests on the second object of such a goal, and on the first."""


def goals_of(pool: RelationPool) -> list[Goal]:
    aims = {predicate: pool.model.aim(predicate) for predicate in sorted(pool.tables.facts)}
    return [goal for predicate, aim in aims.items() if aim for goal in _by_sort(predicate, aim, pool)]


def _by_sort(predicate: Predicate, aim: Literal, pool: RelationPool) -> list[Goal]:
    split = pool.model.splits.get(aim.relation)
    if not split:
        return [Goal(predicate, aim, aim.relation)]
    tests = {sort: split.test(sort).on(*aim.arguments) for sort in split.sorts}
    sorts = [sort for sort, test in tests.items() if holds_somewhere(pool.tables, whole(predicate), test)]
    return [Goal(predicate, aim, split.part(aim.relation, sort), (tests[sort],) * (len(sorts) > 1)) for sort in sorts]


def agendas(pool: RelationPool) -> list[Agenda]:
    goals = goals_of(pool)
    found = []
    for goal in goals:
        if goal.predicate.arity == 2 and goal.aim.positive:
            asked = whole(goal.predicate)
            orders = [order for order in [(0, 1), (1, 0)] if _are_stacked(asked.on(*order), pool.tables)]
            if orders:
                found.append(_agenda(goal, orders[0], goals))
    return found


def _are_stacked(rests: Literal, tables: Tables) -> bool:
    """Return whether goals form chains, in which no object is to rest on two others."""
    supports = Join.of((1, 2), [rests, rests.on(0, 2)]).evaluate(tables)
    return all(one == other for one, other in supports) and holds_somewhere(tables, rests, rests.on(1, 2))


def _agenda(goal: Goal, order: tuple[int, int], goals: list[Goal]) -> Agenda:
    """`order` has the argument that rests, and then the one that it rests on."""
    rests = whole(goal.predicate).on(*order)
    now = goal.aim.on(*order)
    unmet = whole(goal.unmet).on(*order)
    lacking = unmet.on(0, None) if order[0] else _unfinished(goals)
    assert lacking
    unsettled = Reach(
        rests, lacking, True, "unsettled", "It has an unmet goal at or below its place in the goal's stack."
    )
    body = [unmet, Literal(unsettled, (1,), positive=False)]
    following = Join.of(
        order, body, name=f"next_{goal.name}", note="A next goal is an unmet one that can now be met for good."
    )
    upcoming = Literal(following, order)
    support = whole(Join.of((0,), [upcoming.on(None, 0), now.on(0, None)], name="next_support"))
    in_the_way = [
        Reach(now, support, False, "over_support", "It is stacked above something that a next goal needs free."),
        Reach(
            now, upcoming.on(0, None), False, "over_next", "It is stacked above something that a next goal has to move."
        ),
    ]
    return Agenda(goal, following, in_the_way)


def _unfinished(goals: list[Goal]) -> Literal | None:
    """Return the condition that an object is the first of some unmet goal."""
    subjects = [Literal(g.unmet, (0, *[None] * (g.predicate.arity - 1))) for g in goals if g.predicate.arity]
    if len(subjects) > 1:
        return whole(Join.of((0,), *[[subject] for subject in subjects], name="unfinished"))
    return subjects[0] if subjects else None
