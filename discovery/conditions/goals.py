"""Relations made from the goals: which are unmet, and where goals rest on each other, which of them come next."""

from collections.abc import Iterator
from typing import NamedTuple

from asprl.discovery.conditions.effects import Model
from asprl.discovery.conditions.language import Join, Literal, Predicate, Reach, join, whole
from asprl.discovery.conditions.tables import Tables


class Goal(NamedTuple):
    """The facts of `predicate` say what `aim` is to hold of."""

    predicate: Predicate
    aim: Literal

    @property
    def name(self) -> str:
        assert isinstance(self.aim.relation, Predicate)
        return ("" if self.aim.positive else "not_") + "_".join(self.aim.relation.words)

    @property
    def unmet(self) -> Join:
        return join(range(self.predicate.arity), [whole(self.predicate), self.aim.negated()], name=f"unmet_{self.name}")


class Agenda(NamedTuple):
    goal: Goal
    next: Join
    """The unmet goals that rest on no unmet one, so that meeting them need not be undone."""
    in_the_way: list[Reach]
    """What now rests on the second object of such a goal, and on the first."""


def goals_in(tables: Tables, model: Model) -> list[Goal]:
    return [Goal(predicate, aim) for predicate in sorted(tables.facts) if (aim := model.aim(predicate))]


def unfinished(goals: list[Goal]) -> Literal | None:
    """Return the condition that an object is the first of some unmet goal."""
    subjects = [Literal(g.unmet, (0, *[None] * (g.predicate.arity - 1))) for g in goals if g.predicate.arity]
    if len(subjects) > 1:
        return whole(join((0,), *[[subject] for subject in subjects], name="unfinished"))
    return subjects[0] if subjects else None


def agendas(goals: list[Goal], tables: Tables) -> Iterator[Agenda]:
    """A goal rests on another if one of its two objects is the other's subject, which has no second goal."""
    for goal in [goal for goal in goals if goal.predicate.arity == 2 and goal.aim.positive]:
        for order in (0, 1), (1, 0):
            rests, now, unmet = (literal.on(*order) for literal in (whole(goal.predicate), goal.aim, whole(goal.unmet)))
            forks = [pair for pair in tables.compute(join((1, 2), [rests, rests.on(0, 2)])) if pair[0] != pair[1]]
            if forks or not tables.compute(join((), [rests, rests.on(1, 2)])):
                continue
            lacking = unmet.on(0, None) if order[0] else unfinished(goals)
            assert lacking
            unsettled = Reach(rests, lacking, True, "unsettled", "Its goal, or one that this rests on, is unmet.")
            body, note = [unmet, Literal(unsettled, (1,), False)], "An unmet goal that can now be met for good."
            following = join(order, body, name=f"next_{goal.name}", note=note)
            upcoming = Literal(following, order)
            support = whole(join((0,), [upcoming.on(None, 0), now.on(0, None)], name="next_support"))
            blocking = [
                Reach(now, support, False, "over_support", "It rests on something that such a goal needs free."),
                Reach(now, upcoming.on(0, None), False, "over_next", "It rests on something that such a goal moves."),
            ]
            yield Agenda(goal, following, blocking)
            break
