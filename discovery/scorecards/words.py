"""The relations that the lines of a scorecard are made of, each with the types of its arguments."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, permutations
from math import floor, log10
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from asprl.discovery.conditions.comparisons import Less
from asprl.discovery.conditions.recursion import Reach
from asprl.discovery.language.counts import AtLeast, Threshold
from asprl.discovery.language.facts import is_number
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Literal, Predicate, Relation, closure, whole
from asprl.discovery.language.tables import Tables
from asprl.discovery.scorecards.lines import ANY_ACTION

Types: TypeAlias = tuple[str, ...]
NUMBER = "#number"
_UNTYPED = "#object"
_MOST_COUNTED = 4
_DENSE = 4
_CHANGING_THRESHOLDS = 5
_FIXED_THRESHOLDS = 1
"""More would let a line single out the objects of one problem."""
_LARGEST_FACTOR = 1_000_000
"""With up to 100 points, a problem's numbers can be 20 times as large before a product overflows."""


class Forecast(Join, frozen=True):
    """The facts of one predicate that will probably hold next, if nothing is done. `name` is that predicate's."""

    def stem(self) -> str:
        return f"{self.name}_next"


class Exactly(Join, frozen=True):
    """At least so many, and not one more."""


class LexiconWord(NamedTuple):
    relation: Relation
    types: Types
    cost: float = 1.0
    """How much there is to read, where a fact costs 1."""
    links: bool = False
    """Whether it may bring further objects into a line. Otherwise it only tests those that the line has."""
    is_dense: bool = False
    """Whether it links an object to many others for good, so that two in a row would be slow to evaluate."""


class Factor(NamedTuple):
    """A fact whose last argument can multiply a line's points. `types` are those of the others."""

    predicate: Relation
    types: Types
    unit: int


class Lexicon:
    """What a sample of states shows of a world's facts, and the words that can be made of them."""

    def __init__(
        self, sample: Tables, actions: Iterable[Predicate], changing: set[Predicate], given: Sequence[Relation]
    ) -> None:
        self.sample = sample
        self.changing = changing
        self.actions = sorted(set(actions) - {ANY_ACTION})
        self.type_predicates = {p.pattern.removeprefix("type({},")[:-1]: p for p in sample.facts if p.is_type}
        self._members = {name: {row[0] for row in sample.facts[p]} for name, p in self.type_predicates.items()}
        others = set(sample.facts) - {ANY_ACTION, *self.actions, *self.type_predicates.values()}
        self.facts = {one: self.types_of(one) for one in [*given, *sorted(others)] if sample.table(one)}
        self._pairs = _inseparable([self.types_of(one) for one in [*others, *self.actions]])
        self.words: list[LexiconWord] = []
        self.factors: list[Factor] = []
        self._seen: set[object] = set()
        for relation, types in self.facts.items():
            if types[-1:] != (NUMBER,):
                is_constant = isinstance(relation, Predicate) and relation.constant
                self.add(relation, 0.5 if relation in given else 1.0, links=not is_constant)

    def types_of(self, relation: Relation) -> Types:
        return tuple([self._type_of(set(column)) for column in zip(*self.sample.table(relation), strict=True)])

    def _type_of(self, objects: set[str]) -> str:
        fitting = [(len(members), name) for name, members in self._members.items() if objects <= members]
        return min(fitting)[1] if fitting else NUMBER if all(map(is_number, objects)) else _UNTYPED

    def slots(self, types: Types) -> list[tuple[int, ...]]:
        """Group the positions of arguments. Coordinates that only ever come together are one slot."""
        slots: list[tuple[int, ...]] = []
        for position in range(len(types)):
            if position and types[position - 1 : position + 1] in self._pairs:
                slots[-1] += (position,)
            else:
                slots.append((position,))
        return slots

    def changes(self, relation: Relation) -> bool:
        return not self.changing.isdisjoint(closure([relation]))

    def add(self, relation: Relation, cost: float, links: bool = False) -> None:
        """Add a word, unless the sample shows it to be empty, to be like an earlier one, or only to name a problem."""
        table = self.sample.table(relation)
        key = frozenset(table.items())
        if table and key not in self._seen and (relation.arity or self.changes(relation)):
            self._seen.add(key)
            types = self.types_of(relation)
            first = len(self.slots(types)[0]) if types else 0
            is_dense = not self.changes(relation) and len(table) > _DENSE * len({row[:first] for row in table})
            self.words.append(LexiconWord(relation, types, cost, links, is_dense))

    def add_from_model(self, relations: Iterable[Relation]) -> None:
        """A forecast is one idea however long its definition is. Any other condition has to be read."""
        for relation in relations:
            self.add(
                relation,
                1.2 if isinstance(relation, Forecast) else min(0.9 + len(relation.parts()) / 3, 2.0),
                links=True,
            )

    def add_numbers(self) -> None:
        """Add factors, thresholds, and comparisons between two numbers of one object."""
        numeric = {predicate: types[:-1] for predicate, types in self.facts.items() if types[-1:] == (NUMBER,)}
        for predicate, types in numeric.items():
            values = sorted({int(row[-1]) for row in self.sample.table(predicate) if is_number(row[-1])})
            is_changing = self.changes(predicate)
            if len(values) == 1 or not (types or is_changing):
                continue
            largest = max(map(abs, values))
            if largest <= _LARGEST_FACTOR:
                self.factors.append(Factor(predicate, types, 10 ** max(0, floor(log10(largest * 2)))))
            for least in _spread(values[1:], _CHANGING_THRESHOLDS if is_changing else _FIXED_THRESHOLDS):
                self.add(Threshold(predicate, least), 1.5 if is_changing else 2.5)
        for small, large in permutations(numeric, 2):
            arity = len(numeric[small])
            if numeric[small] == numeric[large] and arity < 2 and (self.changes(small) or self.changes(large)):
                own = range(arity)
                self.add(Less(arity, Literal(small, (*own, arity)), Literal(large, (*own, arity + 1))), 2.0)

    def add_counts(self) -> None:
        """Add the likes of "at least two of its neighbours are burning"."""
        for link, size, test in list(self._neighbourhoods()):
            counted = Join.of(range(link.relation.arity), [link, test])
            if not self.changes(counted):
                continue
            counts = [AtLeast(size, counted, least) for least in range(1, 1 + _MOST_COUNTED)]
            for count in counts:
                self.add(count, 1.5 if count.least == 1 else 2.0)
            for count, more in pairwise(counts):
                if self.sample.table(counts[-1]):  # Among few neighbours, "at least" says enough.
                    name = f"exactly_{count.least}_{counted.stem()}"
                    self.add(Exactly.of(range(size), [whole(count), whole(more).negated()], name=name), 2.2)

    def add_recursion(self) -> None:
        """Add the likes of "a chain of prerequisites leads from it to a required course"."""
        for link, _, test in list(self._neighbourhoods()):
            if link.relation.arity == 2 and test.positive and len(set(self.types_of(link.relation))) == 1:
                chain = Reach(link, test.on(0, 0))
                self.add(chain, 1.5)
                self.add(replace(chain, inclusive=True, name=f"is_or_{chain.stem()}"), 1.4)

    def _neighbourhoods(self) -> Iterator[tuple[Literal, int, Literal]]:
        """Yield a link between two slots, how many variables the first has, and a test of the second."""
        for link, link_types in self.facts.items():
            slots = self.slots(link_types)
            if len(slots) != 2 or NUMBER in link_types:
                continue
            for own, other in permutations(slots):
                literal = whole(link).on(*map([*own, *other].index, range(len(link_types))))
                variables = tuple(range(len(own), len(link_types)))
                for test in self.words:
                    is_plain = test.relation in self.facts or (
                        isinstance(test.relation, Forecast) and not self.changes(link)
                    )
                    if is_plain and test.types == tuple([link_types[position] for position in other]):
                        yield literal, len(own), Literal(test.relation, variables)
                        if not self.changes(link):
                            yield literal, len(own), Literal(test.relation, variables, positive=False)


def _inseparable(signatures: Sequence[Types]) -> set[Types]:
    """Return the pairs of types of which neither ever occurs without the other beside it."""
    pairs = [pair for types in signatures for pair in pairwise(types) if pair[0] != pair[1] and NUMBER not in pair]
    singles = [name for types in signatures for name in types]
    return {pair for pair in pairs if pairs.count(pair) == singles.count(pair[0]) == singles.count(pair[1])}


def _spread(values: Sequence[int], count: int) -> list[int]:
    """Return so many of the values, evenly apart."""
    return list(dict.fromkeys([values[len(values) * (2 * i + 1) // (2 * count)] for i in range(count)]))
