"""All that one program remembers from state to state, under one bound."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any, TypeAlias, TypeVar

from asprl.abstraction_service.incremental.patterns import EMPTY, Row
from asprl.abstraction_service.incremental.tables import Finder, Relation, Version

K = TypeVar("K")
V = TypeVar("V")
Relations: TypeAlias = tuple[Relation, ...]

_FIRST_CAPACITY, _CAPACITY = 250_000, 1_000_000
"""In rows, each of which costs up to about 100 bytes. What the current state needs comes on top."""
_SAMPLED = 16
_MOST_REGRET = 0.25
_MOST_KEPT = 6_000_000


class Memo(dict[K, V]):
    """Computes what it lacks, so that a hit is one dict lookup and no Python call."""

    def __init__(self, compute: Callable[[K], V]) -> None:
        self.compute = compute

    def __missing__(self, key: K) -> V:
        value = self[key] = self.compute(key)
        return value


class RelationStore:
    """Equal small relations are one object here, so that memos compare them by identity."""

    def __init__(self) -> None:
        self.weight = 0
        """Of what has been added since the last tidying."""
        self.relations: dict[frozenset[Row], frozenset[Row]] = {}
        self.steps: list[dict[Relations, Any]] = []
        """The memos from relations to relations, each after those that it reads from."""
        self.upkeep: dict[object, Any] | None = None
        """While a large state is solved, what the steps kept from the one that it follows."""
        self._capacity = min(_FIRST_CAPACITY, _CAPACITY)
        self._forgotten: set[int] = set()
        """The hashes of a sample of the inputs whose results were forgotten."""
        self._others: list[Memo[Any, Any]] = []
        self._indexes: dict[tuple[int, ...], Memo[Relation, Finder]] = {}

    def intern(self, relation: frozenset[Row]) -> frozenset[Row]:
        self.weight += len(relation) + 2
        return self.relations.setdefault(relation, relation)

    def memo(self, compute: Callable[[K], V]) -> Memo[K, V]:
        self._others.append(Memo(compute))
        return self._others[-1]

    def indexes(self, columns: tuple[int, ...]) -> Memo[Relation, Finder]:
        """For each relation, the function that finds its rows by these columns."""
        key = itemgetter(*columns)

        def build(relation: Relation) -> Finder:
            if isinstance(relation, Version):
                self.weight += 2
                return relation.table.finder(columns)
            self.weight += len(relation) + 2
            index: dict[Row, list[Row]] = {}
            for row in relation:
                index.setdefault(key(row), []).append(row)
            return index.get

        if columns not in self._indexes:
            self._indexes[columns] = Memo(build)
        return self._indexes[columns]

    def neighbours(self, columns: tuple[int, ...], end: int) -> Memo[Relation, Memo[Row, frozenset[Row]]]:
        """For each relation, and each key in these columns, the values in the column `end`."""

        def ends(find: Finder, key: Row) -> frozenset[Row]:
            found = frozenset([row[end] for row in find(key, ())])
            self.weight += len(found) + 2
            return found

        return self.memo(lambda relation: Memo(partial(ends, self.indexes(columns)[relation])))

    def is_full(self) -> bool:
        """A small memory is a quick one. So it grows only if much of what it holds had been forgotten before."""
        if self.weight > self._capacity and self._capacity < _CAPACITY:
            sample = {code for step in self.steps for code in map(hash, step) if not code % _SAMPLED}
            if len(sample & self._forgotten) > _MOST_REGRET * len(sample):
                self._capacity *= 2
            elif len(self._forgotten) > _CAPACITY // _SAMPLED:
                self._forgotten = sample
            else:
                self._forgotten |= sample
        return self.weight > self._capacity

    def tidy(self, given: Iterable[Relation] = ()) -> None:
        """Forget all but what follows from these relations, so that a large layout is not worked out again."""
        lasting: set[Relation] = {EMPTY, *given}
        for step in self.steps:
            _keep_only(step, lasting.issuperset)
            lasting.update(chain.from_iterable(filter(None, step.values())))
        if sum(map(len, lasting)) > _MOST_KEPT:
            lasting.clear()
            for step in self.steps:
                step.clear()
        for indexes in self._indexes.values():
            _keep_only(indexes, lasting.__contains__)
        for memo in self._others:
            memo.clear()
        self.relations.clear()
        self.relations.update((relation, relation) for relation in lasting if isinstance(relation, frozenset))
        self.weight = 0


def _keep_only(memo: dict[K, V], wanted: Callable[[K], bool]) -> None:
    kept = {key: memo[key] for key in filter(wanted, memo)}
    memo.clear()
    memo.update(kept)
