"""Actions that give an object one value where its goal asks for another, as painting red what is to be blue does."""

from collections.abc import Iterator

from asprl.discovery.conditions.goals import Goal, goals_of
from asprl.discovery.conditions.pool import Kind, RelationPool
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Body, Literal, Predicate, variables_of, whole
from asprl.discovery.worlds.effects import ActionSchema
from asprl.discovery.writing.writer import Writer

_COST = 0.7
"""Cheaper than a fact, but dearer than serving a goal, which is plainer where both say the same."""
_ONE_EFFECT_COST = 0.8
"""An action may have to clash with one goal, which is put right later, but not with another."""


class Clash(Join, Kind, frozen=True):
    """The arguments with which an action brings about a fact that the goal wants otherwise."""

    @classmethod
    def propose(cls, pool: RelationPool) -> None:
        goals = [goal for goal in goals_of(pool) if goal.aim.positive and goal.predicate.arity == 2]
        for schema in pool.model.schemas:
            bodies = [body for goal in goals for body in _clashes(goal, schema)]
            if bodies:
                pool.offer(schema.action, _COST, cls._condition(schema.action, *bodies))
            for body in bodies:
                pool.offer(schema.action, _ONE_EFFECT_COST, cls._condition(schema.action, body))

    @property
    def subjects(self) -> list[str]:
        """The names of the predicates whose goals are at stake."""
        goals = [literal.relation for body in self.bodies for literal in body]
        return list(dict.fromkeys([one.words[1] for one in goals if isinstance(one, Predicate) and one.aim]))

    def write(self, writer: Writer) -> None:
        writer.define(self, self.bodies, "This would give an object one value, where its goal asks for another.")

    @classmethod
    def _condition(cls, action: Predicate, *bodies: Body) -> Literal:
        head = sorted(variables_of([literal for body in bodies for literal in body]))
        clash = cls.of(head, *[(whole(action), *body) for body in bodies], name=f"wrong_{action.stem()}")
        return Literal(clash, tuple(head))


def _clashes(goal: Goal, schema: ActionSchema) -> Iterator[Body]:
    """Yield, for each effect on the goal's predicate, that its object has such a goal, and that it is another.

    An action that trades one value for another is a move, and a place on the way to the goal is no mistake.
    """
    deleted = {effect.relation for effect in schema.deleted}
    for effect in schema.added:
        if effect.relation not in deleted and (asked := _asked(effect, goal)):
            yield Literal(goal.predicate, (effect.arguments[0], None)), asked.negated()


def _asked(effect: Literal, goal: Goal) -> Literal | None:
    """Return that the goal asks for an effect, whose value may be a constant, as in `colour(Part,red)`."""
    added = effect.relation
    if added == goal.changed:
        return Literal(goal.predicate, effect.arguments)
    if isinstance(added, Predicate) and added.arity == 1:
        asked = Predicate(f"goal({added.pattern})", 1)
        if asked.pattern == goal.predicate.pattern.format("{}", added.words[-1]):
            return Literal(asked, effect.arguments)
    return None
