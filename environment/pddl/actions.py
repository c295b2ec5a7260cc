"""The applicable actions of one schema, kept up to date as facts change."""

from bisect import bisect_left, insort
from collections.abc import Callable, Collection, Iterator, Mapping, Set
from functools import cached_property
from itertools import chain, islice

from asprl.environment.pddl.database import Database
from asprl.environment.pddl.model import And, Domain, PddlLiteral, Schema, atom_of, conjuncts, predicates_in
from asprl.environment.pddl.symmetry import Symmetries
from asprl.errors import AsprlError
from asprl.records import Atom

MAX_LISTED = 10_000
"""Where a schema has more applicable actions, one stands for all that differ only in interchangeable objects."""
MAX_ACTIONS = 200_000

Changed = Mapping[str, list[Atom]]
"""Atoms by predicate."""


class Applicable:
    def __init__(self, schema: Schema, domain: Domain, database: Database, symmetries: Callable[[], Symmetries]):
        self.actions: list[str] = []
        """Sorted."""
        self.reduced = False
        self.reads = predicates_in(schema.precondition) & domain.fluents
        self._schema = schema
        self._database = database
        self._symmetries = symmetries
        self._atom = (schema.name, *(variable for variable, _ in schema.parameters))
        self._parts = conjuncts(schema.precondition)
        self._literals = [part for part in self._parts if isinstance(part, PddlLiteral) and part.atom[0] in self.reads]
        compound = And(tuple(part for part in self._parts if not isinstance(part, PddlLiteral)))
        self.untraced = predicates_in(compound) | domain.derived
        """Predicates whose changes cannot be traced to single actions, so that all must be listed again."""
        self._all = database.query(self._atom, schema.parameters, schema.precondition, as_text=True)
        self._seeded: dict[PddlLiteral, Callable[[list[Atom]], Iterator[str]]] = {}

    def list_again(self) -> None:
        if self.reduced and self._reduce():
            return
        self.actions = sorted(islice(self._all(), MAX_LISTED + 1))
        if len(self.actions) > MAX_LISTED:
            self._reduce()

    def relying_on(self, true: Changed, false: Changed) -> set[str] | None:
        """Return the applicable actions that need one of some facts, or the absence of one of others.

        Return nothing if they are too many to list.
        """
        found = set[str]()
        for literal in self._literals:
            if seeds := (true if literal.positive else false).get(literal.atom[0]):
                actions = self._query(literal)(seeds)
                found.update(islice(actions, MAX_LISTED))
                if next(actions, None):
                    return None
        return found

    def update(self, lost: Set[str] | None, gained: Set[str] | None) -> None:
        if lost is None or gained is None or len(self.actions) - len(lost) + len(gained) > MAX_LISTED:
            self.list_again()
        else:
            self.actions = updated(self.actions, lost, gained)

    def _query(self, seed: PddlLiteral) -> Callable[[list[Atom]], Iterator[str]]:
        if seed not in self._seeded:
            rest = And(tuple(part for part in self._parts if part != seed))
            parameters = self._schema.parameters
            self._seeded[seed] = self._database.query(self._atom, parameters, rest, seed=seed.atom, as_text=True)
        return self._seeded[seed]

    def _reduce(self) -> bool:
        """List one action of each kind, and return whether there are still too many to list them all."""
        symmetries = self._symmetries()
        actions = list(islice(self._restricted(symmetries.representatives(self._overlap)), MAX_ACTIONS + 1))
        if len(actions) > MAX_ACTIONS:
            raise too_many_actions(self._schema.name)
        sizes = [symmetries.stands_for(atom_of(action)[1:]) for action in actions]
        self.actions = sorted(action for action, size in zip(actions, sizes, strict=True) if size)
        self.reduced = sum(sizes) > MAX_LISTED
        return self.reduced

    @cached_property
    def _restricted(self) -> Callable[[set[str]], Iterator[str]]:
        schema = self._schema
        return self._database.query(self._atom, schema.parameters, schema.precondition, restricted=True, as_text=True)

    @cached_property
    def _overlap(self) -> int:
        """The most parameters that objects of one class could fill."""
        types = [self._database.members(either) for _, either in self._schema.parameters]
        return max(sum(name in members for members in types) for name in set(chain(*types)))


def updated(ordered: list[str], removed: Set[str], added: Collection[str]) -> list[str]:
    """Return a sorted list after some changes, which are made in place if they are few."""
    if 8 * (len(removed) + len(added)) > len(ordered):
        return sorted([item for item in ordered if item not in removed] + list(added))
    for item in removed:
        del ordered[bisect_left(ordered, item)]
    for item in added:
        insort(ordered, item)
    return ordered


def too_many_actions(schema: str) -> AsprlError:
    return AsprlError(
        f"A state has more than {MAX_ACTIONS:,} applicable actions, even with interchangeable objects counted once. "
        f"Use a smaller problem, or split the action {schema} into steps with fewer parameters.",
        "too_large",
    )
