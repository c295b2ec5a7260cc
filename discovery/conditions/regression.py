"""Conditions found by working back from the goals: a fact is wanted if an action that adds a wanted fact needs it.

These can be five or six relations long, far more than a blind enumeration reaches.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from asprl.discovery.conditions.goals import agendas, goals_of
from asprl.discovery.conditions.pool import Kind, RelationPool
from asprl.discovery.conditions.relays import next_legs
from asprl.discovery.conditions.waypoints import waypoints
from asprl.discovery.language.joins import Join, connected, holds_somewhere
from asprl.discovery.language.relations import Literal, Predicate, Relation, variables_of, whole
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.effects import ActionSchema
from asprl.discovery.writing.writer import Writer

_UNMET_COST = 0.6
_NEXT_COST = 0.5
"""Serving a goal is cheaper than any fact, and serving one that will not have to be undone is cheapest."""
_STEP_COST = 0.1
"""For each action further back from the goal."""
_UNCHECKED_COST = 0.05
"""For each other precondition that is not known to hold, since the fact may then be wanted too early."""
_LACKING_COST = 0.02
"""For the literal that says that the fact does not hold yet."""
_ONE_MOVE_COST = 1.0
"""In small problems most places are one move away, which must not hide the need to search."""
_INDIRECT_COST = 1.0
"""For asking whether a fact is wanted, of an action that does not bring it about."""
_COUNTER_COST = 0.3
"""Nearly every action that uses a counter leaves it at a level that some other action could use."""
_ALL_SUBSETS = 3
"""With more other preconditions than this, only all, one or none of them are asked to hold."""


class Needed(Join, Kind, frozen=True):
    """The facts that an action needs, where that action would serve a goal."""

    serves: str = ""
    """That action's name."""

    @classmethod
    def propose(cls, pool: RelationPool) -> None:
        wanted = pool.once(regress)
        for schema in pool.model.schemas:
            for one in wanted:
                for effect in one.effects_in(schema):
                    needs_search = (schema.action, effect) in pool.searched and not one.is_near
                    surcharge = _ONE_MOVE_COST if needs_search else 0.0
                    pool.offer(schema.action, one.cost + surcharge, one.by(effect), serves_goal=True)
        needed = [one for one in wanted if one.path]
        pool.others += [pool.entry(one.cost + _INDIRECT_COST, whole(one.literal.relation)) for one in needed]

    @property
    def is_open(self) -> bool:
        return True

    def write(self, writer: Writer) -> None:
        writer.define(self, self.bodies, f"What {self.serves} needs, where that would serve a goal.")

    def atom(self, writer: Writer) -> str:
        if writer.stems[self.name] == 1:
            return writer.new_atom(self, self.name)
        return writer.new_atom(self, f"{self.name}_for_{self.serves}", self.name)


@dataclass(frozen=True)
class Wanted:
    """The facts of one predicate that would bring a goal nearer."""

    predicate: Relation
    literal: Literal
    """Holds of the wanted facts. Its variables are positions in `predicate`; any object will do in the others."""
    cost: float
    path: tuple[Predicate, ...] = ()
    """The actions that lead from here to the goal."""
    true: bool = True
    """Whether the facts are wanted to hold, or to stop holding."""
    is_near: bool = False
    """Whether they are always one move away, so that no search has to lead there."""

    def effects_in(self, schema: ActionSchema) -> list[Literal]:
        return [e for e in (schema.added if self.true else schema.deleted) if e.relation == self.predicate]

    def by(self, effect: Literal) -> Literal:
        """Return the condition that an action's effect is wanted."""
        return self.literal.on(*effect.arguments)


def regress(pool: RelationPool) -> list[Wanted]:
    """Return what is wanted, nearest to the goals first, without those that the sample cannot tell apart."""
    found = [Wanted(g.changed, whole(g.unmet), _UNMET_COST, true=g.aim.positive) for g in goals_of(pool)]
    found += [Wanted(agenda.goal.changed, whole(agenda.next), _NEXT_COST) for agenda in pool.once(agendas)]
    found += [Wanted(fact.relation, Literal(leg, fact.arguments), _NEXT_COST) for fact, leg in next_legs(pool)]
    found += [Wanted(at.relation, Literal(to, at.arguments), _NEXT_COST, is_near=True) for at, to in waypoints(pool)]
    queue = list(found)
    seen: set[object] = set()
    queued: set[object] = set()
    for wanted in queue:
        for schema in pool.model.schemas:
            is_too_far = len(wanted.path) == TUNING.regression_depth or len(found) > TUNING.max_wanted
            if is_too_far or schema.action in wanted.path:
                continue
            for effect in wanted.effects_in(schema):
                if not holds_somewhere(pool.tables, whole(schema.action), wanted.by(effect)):
                    continue
                for earlier, goes_on in _needs(wanted, schema, effect, pool):
                    table = pool.tables.where(earlier.literal)
                    key = earlier.predicate, earlier.literal.variables, frozenset(table.items())
                    if table and key not in seen:
                        seen.add(key)
                        found.append(earlier)
                    if goes_on and key not in queued:
                        queued.add(key)
                        queue.append(earlier)
    return found


def _needs(wanted: Wanted, schema: ActionSchema, effect: Literal, pool: RelationPool) -> Iterator[tuple[Wanted, bool]]:
    """Yield each precondition, as wanted once some of the others hold, and whether to work further back from it.

    That is done where it is lacking, with the fewest others that say which fact is meant.
    """
    useful = wanted.by(effect)
    path = (*wanted.path, schema.action)
    for need in schema.fluent:
        changed = [i for i, one in enumerate(need.arguments) if (one,) != effect.arguments[i : i + 1]]
        if need.relation == effect.relation and not any((need.relation, i) in pool.model.shared for i in changed):
            continue  # That is a move, for which there are searches.
        others = [literal for literal in schema.fluent if literal != need]
        sizes = range(len(others), -1, -1) if len(others) <= _ALL_SUBSETS else [len(others), 1, 0]
        is_counter = need.relation in pool.model.counters
        names = {"name": f"needed_{need.relation.stem()}", "serves": "_".join(schema.action.words)}
        lacked = []
        for held in (some for size in sizes for some in combinations(others, size)):
            body = [useful, *connected([*schema.static, *held], {*useful.variables, *need.variables})]
            bound = variables_of(body)
            head = [variable for variable in need.variables if variable in bound]
            positions = tuple([need.arguments.index(variable) for variable in head])
            cost = wanted.cost + _STEP_COST + _UNCHECKED_COST * (len(others) - len(held))
            cost += _COUNTER_COST * is_counter
            yield Wanted(need.relation, Literal(Needed.of(head, body, **names), positions), cost, path), False
            missing = Literal(need.relation, tuple([a if a in bound else None for a in need.arguments]), False)
            lacking = Literal(Needed.of(head, [*body, missing], **names), positions)
            if pool.tables.where(lacking):
                lacked.append(Wanted(need.relation, lacking, cost + _LACKING_COST, path))
                yield lacked[-1], False
        if lacked and not is_counter:
            yield lacked[-1], True
