"""The pool of relations that conditions are made from, and `Kind`, which is how a kind of condition adds to it.

The words are those of description logics: a concept is a literal over variable 0, and a role one over 0 and 1.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import permutations
from typing import Any, NamedTuple, TypeVar

from asprl.discovery.examples.graphs import Batch
from asprl.discovery.language.relations import Literal, Predicate, whole
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.effects import Model

T = TypeVar("T")
_PRIME = 2**60 - 93
"""Python hashes integers modulo 2**61 - 1, which would confuse states that are 61 bits apart."""


class PoolEntry(NamedTuple):
    """A concept, a role or a longer relation, with its cost. A plain fact costs 1."""

    cost: float
    literal: Literal
    columns: tuple[frozenset[object], ...]
    """The objects that each variable can be. Relations are only combined where these overlap."""

    @property
    def is_role(self) -> bool:
        return len(self.columns) == 2

    def negated(self) -> "PoolEntry":
        return PoolEntry(self.cost + TUNING.negated_part_cost, self.literal.negated(), self.columns)


class Offer(NamedTuple):
    """A condition on the arguments of one action."""

    cost: float
    literal: Literal
    serves_goal: bool = False
    """Whether it says that the action serves the goal. Such a condition is always tried as a rule by itself."""


class Kind:
    """A kind of condition. It proposes conditions through any of these three methods.

    A kind that only puts existing relations together needs no more. One with a meaning of its own is also a
    `Relation`, and says there how it is evaluated and written.
    """

    __slots__ = ()

    @classmethod
    def basics(cls, pool: "RelationPool") -> Iterable[tuple[float, Literal]]:
        """Return relations that are read straight off the state, with their costs. All others are made from these."""
        return ()

    @classmethod
    def propose(cls, pool: "RelationPool") -> None:
        """Call `pool.add` with relations that any action may use, or `pool.offer` with conditions on one action."""

    @classmethod
    def combine(cls, pool: "RelationPool", concept: PoolEntry, basic: PoolEntry) -> None:
        """Call `pool.add` with what can be made of a concept and a basic role or concept, to be combined in turn."""


class RelationPool:
    """What the kinds propose for a sample of states. Of relations that agree on the sample, only the first is kept."""

    def __init__(self, kinds: Sequence[type[Kind]], sample: Batch, model: Model) -> None:
        self.kinds = kinds
        self.tables = sample.tables
        self.model = model
        self.actions = [action for action in sample.pairs if action not in model.hints.hidden]
        self.predicates = sorted(set(self.tables.facts) - set(sample.pairs) - model.hints.hidden)
        """Of the facts that conditions may read."""
        self.concepts: list[PoolEntry] = []
        self.roles: list[PoolEntry] = []
        self.others: list[PoolEntry] = []
        self.basic_concepts: list[PoolEntry] = []
        self.basic_roles: list[PoolEntry] = []
        self.offers: dict[Predicate, list[Offer]] = {action: [] for action in self.actions}
        self.searched: set[tuple[Predicate, Literal]] = set()
        """The actions, each with the effect that moves something, for which a search for paths is on offer."""
        self._seen: set[int] = set()
        self._results: dict[object, Any] = {}
        basics = [basic for kind in kinds for basic in kind.basics(self)]
        for cost, literal in sorted(basics, key=lambda basic: basic[1].relation.arity):
            self._add_with_projections(cost, literal)
        for kind in kinds:
            kind.propose(self)

    @property
    def simple_concepts(self) -> list[PoolEntry]:
        """The basic concepts and their negations."""
        return [*self.basic_concepts, *map(PoolEntry.negated, self.basic_concepts)]

    def add(self, cost: float, literal: Literal, is_basic: bool = False) -> None:
        """Add a relation, unless it is empty in the sample or like an earlier one."""
        table = self.tables.where(literal)
        rows = table.items() if literal.variables != (1, 0) else [(row[::-1], bits) for row, bits in table.items()]
        key = hash(frozenset([(row, bits % _PRIME) for row, bits in rows]))
        if not table or key in self._seen:
            self.tables.cache.pop(literal.relation, None)
            return
        self._seen.add(key)
        entry = self.entry(cost, literal)
        arity = len(literal.variables)
        {1: self.concepts, 2: self.roles}.get(arity, self.others).append(entry)
        if is_basic and arity in (1, 2):
            (self.basic_roles if entry.is_role else self.basic_concepts).append(entry)

    def offer(self, action: Predicate, cost: float, literal: Literal, serves_goal: bool = False) -> None:
        """Offer a condition whose variables are the action's arguments."""
        if action in self.offers:
            self.offers[action].append(Offer(cost, literal, serves_goal))

    def entry(self, cost: float, literal: Literal) -> PoolEntry:
        table = self.tables.where(literal)
        positions = map(literal.variables.index, sorted(literal.variables))
        return PoolEntry(cost, literal, tuple([frozenset([row[position] for row in table]) for position in positions]))

    def columns(self, action: Predicate) -> tuple[frozenset[object], ...]:
        """Return the objects that each of an action's arguments can be."""
        return self.entry(0, whole(action)).columns

    def once(self, compute: Callable[["RelationPool"], T]) -> T:
        """Return `compute(pool)`, which several kinds need."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        result: T = self._results[compute]
        return result

    def _add_with_projections(self, cost: float, literal: Literal) -> None:
        arity = literal.relation.arity
        if literal.relation in self.model.dense:
            cost += TUNING.dense_cost
        if arity not in (1, 2):
            self.add(cost, literal)
        for count in (1, 2):
            surcharge = TUNING.projection_cost if count < arity else 0.0
            for chosen in permutations(range(arity), count):
                variables = [chosen.index(i) if i in chosen else None for i in range(arity)]
                self.add(cost + surcharge, literal.on(*variables), is_basic=True)
