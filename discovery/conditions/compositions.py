"""Facts, and what is composed blindly from them, level by level, as in description logics."""

from collections.abc import Iterable
from itertools import permutations, product

from asprl.discovery.conditions.pool import Kind, PoolEntry, RelationPool
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Literal, whole
from asprl.discovery.tuning import TUNING


class PlainFacts(Kind):
    """The state's own facts, such as `at(Car,To)`."""

    @classmethod
    def basics(cls, pool: RelationPool) -> Iterable[tuple[float, Literal]]:
        return [(1.0, whole(part)) for predicate in pool.predicates for part in pool.model.parts(predicate)]


class Roles(Kind):
    """Roles that are narrowed by a concept or another role, and chains of roles."""

    @classmethod
    def propose(cls, pool: RelationPool) -> None:
        def has_room_to_narrow() -> bool:
            return len(pool.roles) < TUNING.max_roles / 2  # The other half is kept for chains.

        for role, concept in product(pool.basic_roles, pool.simple_concepts):
            if has_room_to_narrow() and role.columns[1] & concept.columns[0]:
                pool.add(role.cost + concept.cost, _role(role.literal, concept.literal.on(1)))
        for role, other in permutations(pool.basic_roles, 2):
            if has_room_to_narrow() and all(map(frozenset.intersection, role.columns, other.columns)):
                for second in (other, other.negated()):
                    pool.add(role.cost + second.cost, _role(role.literal, second.literal))
        for level in range(1, TUNING.role_levels + 1):
            for role, step in product(_at_level(pool.roles, level), pool.basic_roles):
                if len(pool.roles) < TUNING.max_roles and _can_chain(pool, role, step):
                    pool.add(role.cost + step.cost, _role(role.literal.on(0, 2), step.literal.on(2, 1)))


class Concepts(Kind):
    """The objects that a role links to some object of a concept, and those that are of two concepts."""

    @classmethod
    def propose(cls, pool: RelationPool) -> None:
        """Let every kind combine each concept, cheapest first, with each basic relation that it can meet."""
        basics = [*pool.basic_roles, *pool.simple_concepts]
        for level in range(1, TUNING.concept_levels + 1):
            for concept in _at_level([*pool.concepts, *map(PoolEntry.negated, pool.concepts)], level):
                if len(pool.concepts) > TUNING.max_concepts:
                    return
                meeting = [basic for basic in basics if basic.columns[-1] & concept.columns[0]]
                for basic, kind in product(meeting, pool.kinds):
                    kind.combine(pool, concept, basic)

    @classmethod
    def combine(cls, pool: RelationPool, concept: PoolEntry, basic: PoolEntry) -> None:
        cost = concept.cost + basic.cost
        if basic.is_role:
            pool.add(cost, whole(Join.of((0,), [basic.literal, concept.literal.on(1)])))
        elif concept.literal.positive or basic.literal.positive:
            pool.add(cost, whole(Join.of((0,), [concept.literal, basic.literal])))


def _role(*body: Literal) -> Literal:
    return whole(Join.of((0, 1), body))


def _at_level(entries: Iterable[PoolEntry], level: int) -> list[PoolEntry]:
    return sorted([entry for entry in entries if int(entry.cost) == level], key=lambda entry: entry.cost)


def _can_chain(pool: RelationPool, first: PoolEntry, second: PoolEntry) -> bool:
    """Return whether two roles meet, and not in so few objects that all ends would be joined with all others."""
    if not first.columns[1] & second.columns[0]:
        return False
    sizes = len(pool.tables.where(first.literal)) * len(pool.tables.where(second.literal))
    return sizes < TUNING.max_chained * max(len(first.columns[1]), len(second.columns[0]))
