"""What lines may say of the numbers in a stepped world's facts. Only numbers of one kind are compared."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from math import floor, log10
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from asprl.discovery.conditions.comparisons import Less
from asprl.discovery.language.counts import Threshold
from asprl.discovery.language.facts import is_number
from asprl.discovery.language.joins import Join, joined
from asprl.discovery.language.relations import Body, Literal, Predicate, Relation, whole
from asprl.discovery.language.tables import Table, Tables
from asprl.discovery.scorecards.words import Factor, Lexicon
from asprl.discovery.stepping.naming import number_in
from asprl.discovery.worlds.arguments import ArgumentRoles

if TYPE_CHECKING:
    from asprl.discovery.writing.writer import Writer

_THRESHOLDS = 20
_DISTANCE_THRESHOLDS = 4
_LARGEST_FACTOR = 1_000_000
_MOST_COMPARED = 12
"""Numbers of one kind. The comparisons grow with the square of this."""
_AXES = "xyz"


class Amount(Relation, frozen=True):
    """One number in a predicate's facts, after the arguments that say whose it is. Those may include itself."""

    predicate: Predicate
    owners: tuple[int, ...]
    position: int
    name: str

    @property
    def arity(self) -> int:
        return len(self.owners) + 1

    def parts(self) -> Sequence[Relation]:
        return (self.predicate,)

    def evaluate(self, tables: Tables) -> Table:
        table: Table = {}
        for row, states in tables.table(self.predicate).items():
            own = (*[row[i] for i in self.owners], number_in(row[self.position]))
            table[own] = table.get(own, 0) | states
        return table

    def write(self, writer: "Writer") -> None:
        writer.helpers.append(writer.clause(writer.atom(self), [*self.owners, self.position], (whole(self.predicate),)))

    def stem(self) -> str:
        return self.name

    def sources(self, position: int) -> list[tuple[Body, int]]:
        return [((whole(self.predicate),), (*self.owners, self.position)[position])]


class Distance(Relation, frozen=True):
    """How far apart the numbers of two literals are. Those are their last variables, and the first are its owners."""

    arity: int
    one: Literal
    other: Literal

    def parts(self) -> Sequence[Relation]:
        return self.one.relation, self.other.relation

    def evaluate(self, tables: Tables) -> Table:
        table: Table = {}
        for (*owners, a, b), states in joined(tables, (self.one, self.other), self.arity + 1).items():
            if is_number(a) and is_number(b):
                row = (*owners, str(abs(int(a) - int(b))))
                table[row] = table.get(row, 0) | states
        return table

    def write(self, writer: "Writer") -> None:
        head = writer.atom(self).format(*["{}"] * (self.arity - 1), "|{}-{}|")
        writer.helpers.append(writer.clause(head, range(self.arity + 1), (self.one, self.other)))

    def stem(self) -> str:
        return f"distance_from_{self.one.relation.stem()}_to_{self.other.relation.stem()}"

    def sources(self, position: int) -> list[tuple[Body, int]]:
        return [((self.one, self.other), position)] if position < self.arity - 1 else []


class _Number(NamedTuple):
    relation: Relation
    owners: tuple[str, ...]
    """Their types."""


def add_quantities(roles: ArgumentRoles, lexicon: Lexicon) -> None:
    """Add thresholds and factors for each ordered argument, and comparisons and distances within each kind."""
    for predicate, key in roles.keys.items():
        if len(key) < predicate.arity and predicate in lexicon.facts:
            lexicon.add(Join.of(key, [whole(predicate)], name=f"has_{predicate.stem()}"), 1.0, links=bool(key))
    for kind in roles.kinds:
        if kind.are_ordered:
            relations = [_relation(roles, *column, kind.are_objects) for column in kind.columns]
            numbers = [_Number(one, lexicon.types_of(one)[:-1]) for one in relations if lexicon.sample.table(one)]
            for number in numbers:
                _add_sizes(number, lexicon, _THRESHOLDS, 1.4)
            for one, other in combinations(numbers[:_MOST_COMPARED], 2):
                _add_comparisons(one, other, lexicon)


def _relation(roles: ArgumentRoles, predicate: Predicate, position: int, is_object: bool) -> Relation:
    owners = roles.keys[predicate]
    if not is_object and (*owners, position) == tuple(range(predicate.arity)):
        return predicate
    others = [i for i in range(predicate.arity) if i not in owners or position in owners]
    which = _AXES[others.index(position)] if 1 < len(others) <= len(_AXES) else str(position + 1)
    return Amount(predicate, owners, position, f"{predicate.stem()}_{which if len(others) > 1 else 'number'}")


def _add_sizes(number: _Number, lexicon: Lexicon, thresholds: int, cost: float) -> None:
    """Add a number as a factor, and thresholds that cut the sample into even parts."""
    counts = Counter[int]()
    for row, states in lexicon.sample.table(number.relation).items():
        if is_number(row[-1]):
            counts[int(row[-1])] += states.bit_count()
    values = sorted(counts)
    if len(values) < 2:
        return
    largest = max(map(abs, values))
    if len(values) > 2 and largest <= _LARGEST_FACTOR:
        lexicon.factors.append(Factor(number.relation, number.owners, 10 ** floor(log10(largest * 2))))
    if len(values) > thresholds:
        shares = np.cumsum([counts[value] for value in values]) / counts.total()
        values = [values[place] for place in np.unique(np.searchsorted(shares, np.arange(thresholds) / thresholds))]
    for least in values[1:]:
        lexicon.add(Threshold(number.relation, least), cost if len(values) > 2 else 1.0)


def _add_comparisons(one: _Number, other: _Number, lexicon: Lexicon) -> None:
    for ours, theirs in _ownerships(one, other):
        arity = len({*ours, *theirs})
        first = Literal(one.relation, (*ours, arity))
        second = Literal(other.relation, (*theirs, arity + 1))
        lexicon.add(Less(arity, first, second), 1.2)
        lexicon.add(Less(arity, second, first), 1.2)
        name = f"{one.relation.stem()}_equals_{other.relation.stem()}"
        lexicon.add(Join.of(range(arity), [first, Literal(other.relation, (*theirs, arity))], name=name), 1.2)
        distance = Distance(arity + 1, first, second)
        _add_sizes(_Number(distance, lexicon.types_of(distance)[:-1]), lexicon, _DISTANCE_THRESHOLDS, 2.0)


def _ownerships(one: _Number, other: _Number) -> Iterator[tuple[range, range]]:
    """Yield the variables for the owners of two numbers: the same objects if their types allow, or else others."""
    ours = range(len(one.owners))
    if one.owners == other.owners:
        yield ours, ours
    elif len(one.owners) + len(other.owners) <= 2:
        yield ours, range(len(ours), len(ours) + len(other.owners))
