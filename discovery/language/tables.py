"""Evaluates relations in many states at once.

A table maps a tuple of objects to an integer with one bit for each state, set where the tuple is in the relation.
So a join over thousands of small states takes about as many operations as in one. A lone state is a batch of one.
"""

from collections.abc import Callable, Hashable, Mapping
from functools import cache
from operator import itemgetter
from typing import Any, TypeAlias, TypeVar

from asprl.discovery.language.relations import Literal, Predicate, Relation

Row: TypeAlias = tuple[Any, ...]
Table: TypeAlias = dict[Row, int]
Index: TypeAlias = dict[Row, list[tuple[Row, int]]]
Picker: TypeAlias = Callable[[Row], Row]
T = TypeVar("T")


@cache
def picker(positions: tuple[int, ...]) -> Picker:
    """Return a function that takes these positions of a row, as a tuple."""
    if len(positions) > 1:
        return itemgetter(*positions)
    return itemgetter(slice(positions[0], positions[0] + 1) if positions else slice(0))


class Tables:
    """The relations of a batch of states. `everywhere` has the bit of each state set."""

    def __init__(self, facts: Mapping[Predicate, Table], everywhere: int) -> None:
        self.facts = facts
        self.everywhere = everywhere
        self.cache: dict[Hashable, Any] = {}

    def remembered(self, relation: Relation, key: Hashable, compute: Callable[[], T]) -> T:
        """Return what is computed from `relation` alone, computing it once."""
        value: T | None = self.cache.get(key)
        if value is None:
            value = self.cache[key] = compute()
        return value

    def table(self, relation: Relation) -> Table:
        """Return a relation's table, which the caller must not change."""
        if isinstance(relation, Predicate):
            return relation.evaluate(self)
        return self.remembered(relation, relation, lambda: relation.evaluate(self))

    def where(self, literal: Literal) -> Table:
        """Return the table of a literal's atom, whatever its sign, over `literal.variables`."""
        shape = _shape(literal.arguments)
        if shape is None:
            return self.table(literal.relation)
        key = literal.relation, shape
        return self.remembered(literal.relation, key, lambda: _projected(self.table(literal.relation), shape))

    def index(self, literal: Literal, known: tuple[int, ...]) -> Index:
        """Return a literal's rows, grouped by the columns `known`."""

        def compute() -> Index:
            key = picker(known)
            index = Index()
            for row, states in self.where(literal).items():
                index.setdefault(key(row), []).append((row, states))
            return index

        return self.remembered(literal.relation, (literal.relation, _shape(literal.arguments), known), compute)


def expanded(frontier: Table, links: Index, key: Picker, follow: Callable[[Row, Row], Row], reached: Table) -> Table:
    """Take one step of a breadth-first search. What is new is returned, and added to `reached`."""
    found: Table = {}
    for row, states in frontier.items():
        for link, there in links.get(key(row), ()):
            other = follow(row, link)
            before = reached.get(other, 0)
            new = states & there & ~before
            if new:
                reached[other] = before | new
                found[other] = found.get(other, 0) | new
    return found


@cache
def _shape(arguments: tuple[int | None, ...]) -> tuple[int | None, ...] | None:
    """Return for each argument where its variable first occurs, or None if the arguments are distinct variables."""
    shape = tuple([None if a is None else arguments.index(a) for a in arguments])
    return None if shape == tuple(range(len(arguments))) else shape


def _projected(table: Table, shape: tuple[int | None, ...]) -> Table:
    kept = picker(tuple([i for i, first in enumerate(shape) if first == i]))
    repeats = [(i, first) for i, first in enumerate(shape) if first is not None and first != i]
    result: Table = {}
    for row, states in table.items():
        if not repeats or all(row[i] == row[j] for i, j in repeats):
            new = kept(row)
            result[new] = result.get(new, 0) | states
    return result
