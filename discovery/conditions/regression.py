"""Conditions found by working back from the goals: a fact is wanted if an action that adds a wanted fact needs it.

These can be five or six relations long, far more than a blind enumeration reaches.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

from asprl.discovery.conditions.effects import Model, Schema
from asprl.discovery.conditions.goals import agendas, goals_in
from asprl.discovery.conditions.language import Literal, Predicate, Relation, join, whole
from asprl.discovery.conditions.tables import Tables

MAX_DEPTH = 4
MAX_WANTED = 400


@dataclass(frozen=True)
class Wanted:
    predicate: Relation
    literal: Literal
    """Holds of the wanted facts. Its variables are positions in `predicate`; any object will do in the others."""
    cost: float
    path: tuple[Predicate, ...] = ()
    """The actions that lead from here to the goal."""
    true: bool = True
    """Whether the facts are wanted to hold, or to stop holding."""

    def effects_in(self, schema: Schema) -> list[Literal]:
        return [e for e in (schema.added if self.true else schema.deleted) if e.relation == self.predicate]

    def by(self, effect: Literal) -> Literal:
        """Return the condition that an action's effect is wanted."""
        return self.literal.on(*effect.arguments)


def regress(model: Model, tables: Tables) -> list[Wanted]:
    """Return what is wanted, nearest to the goals first, without those that the sample cannot tell apart."""
    goals = goals_in(tables, model)
    found = [Wanted(goal.aim.relation, whole(goal.unmet), 0.6, (), goal.aim.positive) for goal in goals]
    found += [Wanted(one.goal.aim.relation, whole(one.next), 0.5) for one in agendas(goals, tables)]
    queue = list(found)
    seen: set[object] = set()
    for wanted in queue:
        for schema in model.schemas:
            if schema.action in wanted.path or len(wanted.path) == MAX_DEPTH or len(found) > MAX_WANTED:
                continue
            for effect in wanted.effects_in(schema):
                if not tables.compute(join((), [whole(schema.action), wanted.by(effect)])):
                    continue
                for earlier, goes_on in _needs(wanted, schema, effect):
                    table = tables.where(earlier.literal)
                    key = earlier.predicate, earlier.literal.variables, frozenset(table.items())
                    if table and key not in seen:
                        found.append(earlier)
                    if table and goes_on and (key, goes_on) not in seen:
                        queue.append(earlier)
                    seen.update([key, (key, goes_on)])
    return found


def _needs(wanted: Wanted, schema: Schema, effect: Literal) -> Iterator[tuple[Wanted, bool]]:
    """Yield each precondition, as wanted once some of the others hold, and whether to work further back from it."""
    for need in schema.fluent:
        if need.relation == effect.relation or not isinstance(need.relation, Predicate):
            continue
        others = [literal for literal in schema.fluent if literal != need]
        sizes = range(len(others), -1, -1) if len(others) <= 3 else [len(others), 1, 0]
        names = {"name": "_".join(["needed", *need.relation.words]), "serves": "_".join(schema.action.words)}
        for held in (some for size in sizes for some in combinations(others, size)):
            useful = wanted.by(effect)
            body = [useful, *connected([*schema.static, *held], {*useful.variables, *need.variables})]
            bound = {variable for literal in body for variable in literal.variables}
            head = [variable for variable in need.variables if variable in bound]
            positions = tuple([need.arguments.index(variable) for variable in head])
            missing = Literal(need.relation, tuple([a if a in bound else None for a in need.arguments]), False)
            cost = wanted.cost + 0.1 + 0.05 * (len(others) - len(held))
            path = (*wanted.path, schema.action)
            yield Wanted(need.relation, Literal(join(head, body, **names), positions), cost, path), False
            lacking = Literal(join(head, [*body, missing], **names), positions)
            yield Wanted(need.relation, lacking, cost + 0.02, path), not held


def connected(literals: Iterable[Literal], variables: set[int]) -> list[Literal]:
    """Return the literals that share a variable with `variables`, directly or through others, or have none."""
    literals, variables = list(literals), set(variables)
    for _ in literals:
        variables.update(*[literal.variables for literal in literals if variables & set(literal.variables)])
    return [literal for literal in literals if set(literal.variables) <= variables]
