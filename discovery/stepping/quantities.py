"""What lines may say of the numbers in a stepped world's facts. Only numbers of one kind are compared."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations, permutations
from math import floor, log10
from operator import or_
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from asprl.discovery.conditions.comparisons import Less
from asprl.discovery.language.counts import Threshold
from asprl.discovery.language.facts import escaped, is_number
from asprl.discovery.language.joins import Join, joined
from asprl.discovery.language.relations import Body, Literal, Predicate, Relation, whole
from asprl.discovery.language.tables import Table, Tables
from asprl.discovery.scorecards.words import Factor, Lexicon
from asprl.discovery.stepping.naming import as_in_world, number_in
from asprl.discovery.worlds.arguments import ArgumentRoles

if TYPE_CHECKING:
    from asprl.discovery.writing.writer import Writer

_THRESHOLDS = 20
_DISTANCE_THRESHOLDS = 4
_LARGEST_FACTOR = 1_000_000
_MOST_COMPARED = 12
"""Numbers of one kind. The comparisons grow with the square of this."""
_MOST_DIVIDED = 3
_NAME_COST = 2.0
"""A line that names an object serves no larger world, so another is preferred."""
_TOP_COST = 1.5
"""A threshold at the largest value means "at the far end" here, but holds of untried states in a larger world."""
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


class Calculation(Relation, frozen=True):
    """A number that is made of those of two literals. They are its last variables, and the first are its owners."""

    arity: int
    one: Literal
    other: Literal
    formula: ClassVar[str]

    def result(self, one: int, other: int) -> int:
        raise self._lacks("result")

    def parts(self) -> Sequence[Relation]:
        return self.one.relation, self.other.relation

    def evaluate(self, tables: Tables) -> Table:
        table: Table = {}
        for (*owners, a, b), states in joined(tables, (self.one, self.other), self.arity + 1).items():
            if is_number(a) and is_number(b):
                row = (*owners, str(self.result(int(a), int(b))))
                table[row] = table.get(row, 0) | states
        return table

    def write(self, writer: "Writer") -> None:
        head = writer.atom(self).format(*["{}"] * (self.arity - 1), self.formula)
        writer.helpers.append(writer.clause(head, range(self.arity + 1), (self.one, self.other)))

    def sources(self, position: int) -> list[tuple[Body, int]]:
        return [((self.one, self.other), position)] if position < self.arity - 1 else []


class Distance(Calculation, frozen=True):
    formula: ClassVar[str] = "|{}-{}|"

    def result(self, one: int, other: int) -> int:
        return abs(one - other)

    def stem(self) -> str:
        return f"distance_{self.one.relation.stem()}_{self.other.relation.stem()}"


class Product(Calculation, frozen=True):
    formula: ClassVar[str] = "{}*{}"

    def result(self, one: int, other: int) -> int:
        return one * other

    def stem(self) -> str:
        return f"{self.one.relation.stem()}_times_{self.other.relation.stem()}"


class Total(Calculation, frozen=True):
    """The distances along two axes, added."""

    formula: ClassVar[str] = "{}+{}"

    def result(self, one: int, other: int) -> int:
        return one + other

    def stem(self) -> str:
        return _without_axes(self.one.relation)


class Ratio(Calculation, frozen=True):
    """In hundredths. Its `other` number is one that was never seen to be 0."""

    formula: ClassVar[str] = "100*{}/{}"

    def result(self, one: int, other: int) -> int:
        return int(100 * one / other) if other else 0

    def stem(self) -> str:
        return f"{self.one.relation.stem()}_per_{self.other.relation.stem()}"


class Least(Relation, frozen=True):
    """The owners of the smallest of some numbers, such as the nearest coins."""

    number: Relation
    name: str

    @property
    def arity(self) -> int:
        return self.number.arity - 1

    def parts(self) -> Sequence[Relation]:
        return (self.number,)

    def evaluate(self, tables: Tables) -> Table:
        by_value: dict[int, Table] = {}
        for row, states in tables.table(self.number).items():
            by_value.setdefault(int(row[-1]), {})[row[:-1]] = states
        table: Table = {}
        undecided = tables.everywhere
        for value in sorted(by_value):
            for owners, states in by_value[value].items():
                if states & undecided:
                    table[owners] = table.get(owners, 0) | states & undecided
            undecided &= ~reduce(or_, by_value[value].values())
        return table

    def write(self, writer: "Writer") -> None:
        any_one = writer.atom(self.number).format(*"_" * self.arity, "Any")
        test = f"{{}} = #min {{{{ Any : {any_one} }}}}", [self.arity]
        writer.helpers.append(writer.clause(writer.atom(self), range(self.arity), (whole(self.number),), test))

    def stem(self) -> str:
        return self.name

    def sources(self, position: int) -> list[tuple[Body, int]]:
        return [((whole(self.number),), position)]


class Named(Relation, frozen=True):
    """One of the objects that an action takes. `name` is the search's name for it."""

    action: Predicate
    position: int
    name: str

    @property
    def arity(self) -> int:
        return 1

    def parts(self) -> Sequence[Relation]:
        return (self.action,)

    def evaluate(self, tables: Tables) -> Table:
        table: Table = {}
        for row, states in tables.table(self.action).items():
            if row[self.position] == self.name:
                table[self.name,] = table.get((self.name,), 0) | states
        return table

    @property
    def spelling(self) -> str:
        """The world's own name for it."""
        return as_in_world(f"is({self.name})").removeprefix("is(").removesuffix(")")

    def write(self, writer: "Writer") -> None:
        """It needs no definition."""

    def atom(self, writer: "Writer") -> str:
        return f"{{}} = {escaped(self.spelling)}"

    def stem(self) -> str:
        return "_".join(["is", *re.findall(r"\w+", self.spelling.replace("-", "minus_"), re.ASCII)])

    def sources(self, position: int) -> list[tuple[Body, int]]:
        return [((whole(self.action),), self.position)]


class _Number(NamedTuple):
    relation: Relation
    owners: tuple[str, ...]
    """Their types."""


def add_quantities(roles: ArgumentRoles, lexicon: Lexicon) -> None:
    """Add thresholds and factors for each ordered argument, and comparisons and distances within each kind."""
    for predicate, key in roles.keys.items():
        if len(key) < predicate.arity and predicate in lexicon.facts:
            lexicon.add(Join.of(key, [whole(predicate)], name=f"has_{predicate.stem()}"), 1.0, links=bool(key))
    amounts = []
    quantities = []
    distances = []
    for kind in roles.kinds:
        in_actions = [column for column in kind.columns if column[0] in lexicon.actions]
        if kind.are_ordered:
            relations = [_relation(roles, *column, kind.are_objects) for column in kind.columns]
            numbers = [_Number(one, lexicon.types_of(one)[:-1]) for one in relations if lexicon.sample.table(one)]
            for number in numbers:
                _add_sizes(number, lexicon, _THRESHOLDS, 1.4)
            for one, other in combinations(numbers[:_MOST_COMPARED], 2):
                distances += _add_comparisons(one, other, lexicon)
            amounts += numbers if len(in_actions) == len(kind.columns) else []
            quantities += [] if kind.are_objects else numbers
        for action, position in in_actions[:1] if kind.are_individuals else ():
            for name in sorted({row[position] for row in lexicon.sample.table(action)}):
                lexicon.add(Named(action, position, name), _NAME_COST)
    _add_nearest(distances, lexicon)
    _add_products(amounts, quantities, lexicon)
    _add_ratios([one for one in quantities if one.owners], lexicon)


def _add_nearest(distances: Sequence[Distance], lexicon: Lexicon) -> None:
    """Add which of several things are nearest to a single one, along one axis or two."""
    by_things: dict[tuple[str, str], list[Distance]] = {}
    for one in distances:
        if one.arity > 1 and one.other.relation.arity == 1:
            by_things.setdefault((_without_axes(one.one.relation), _without_axes(one.other.relation)), []).append(one)
    for (things, _), (first, *others) in by_things.items():
        distance: Relation = first
        if others and others[0].arity == first.arity:
            distance = Total(first.arity, whole(first), whole(others[0]).on(*range(first.arity - 1), first.arity))
        lexicon.add(Least(distance, f"nearest_{things.removesuffix('_number')}"), 1.0, links=True)


def _without_axes(relation: Relation) -> str:
    return "_".join([word for word in relation.stem().split("_") if word not in list(_AXES)])


def _add_ratios(quantities: Sequence[_Number], lexicon: Lexicon) -> None:
    """Add factors like a job's weight per length, by which schedules are commonly sorted."""
    positive = [one for one in quantities if all(int(row[-1]) > 0 for row in lexicon.sample.table(one.relation))]
    for one, other in permutations(positive[:_MOST_DIVIDED], 2):
        for arity, first, second in _pairings(one, other) if one.owners == other.owners else ():
            _add_sizes(_Number(Ratio(arity + 1, first, second), one.owners), lexicon, 0, 0.0)


def _add_products(amounts: Sequence[_Number], quantities: Sequence[_Number], lexicon: Lexicon) -> None:
    """Points for an amount, its square and its products with quantities make the best amount linear in those."""
    for amount in amounts:
        for other in [amount, *quantities[:_MOST_COMPARED]]:
            for arity, first, second in _pairings(amount, other):
                product = Product(arity + 1, first, second)
                _add_sizes(_Number(product, lexicon.types_of(product)[:-1]), lexicon, 0, 0.0)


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
    top = values[-1]
    is_flag = len(values) == 2
    if not is_flag and largest <= _LARGEST_FACTOR:
        lexicon.factors.append(Factor(number.relation, number.owners, 10 ** floor(log10(largest * 2))))
    if len(values) > thresholds:
        shares = np.cumsum([counts[value] for value in values]) / counts.total()
        values = [
            values[place] for place in np.unique(np.searchsorted(shares, np.linspace(0, 1, thresholds, endpoint=False)))
        ]
    for least in values[1:]:
        lexicon.add(Threshold(number.relation, least), 1.0 if is_flag else cost + _TOP_COST * (least == top))


def _add_comparisons(one: _Number, other: _Number, lexicon: Lexicon) -> list[Distance]:
    """Return the distances, which are added too."""
    distances = []
    for arity, first, second in _pairings(one, other):
        lexicon.add(Less(arity, first, second), 1.0)
        lexicon.add(Less(arity, second, first), 1.0)
        name = f"{first.relation.stem()}_equals_{second.relation.stem()}"
        lexicon.add(Join.of(range(arity), [first, second.on(*range(arity + 1), arity)], name=name), 1.0)
        distance = Distance(arity + 1, first, second)
        _add_sizes(_Number(distance, lexicon.types_of(distance)[:-1]), lexicon, _DISTANCE_THRESHOLDS, 2.0)
        distances.append(distance)
    return distances


def _pairings(one: _Number, other: _Number) -> Iterator[tuple[int, Literal, Literal]]:
    """Yield how many owners two numbers have in all, and a literal for each. They share owners if the types allow."""
    if len(one.owners) < len(other.owners):
        one, other = other, one
    arity = len(one.owners)
    theirs: Sequence[int]
    if one.owners == other.owners:
        theirs = range(arity)
    elif len(other.owners) <= 1 and set(other.owners) <= set(one.owners):
        theirs = [one.owners.index(name) for name in other.owners]
    elif arity == 1:
        theirs = [1]
        arity = 2
    else:
        return
    yield arity, Literal(one.relation, (*range(len(one.owners)), arity)), Literal(other.relation, (*theirs, arity + 1))
