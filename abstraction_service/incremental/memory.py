"""All that one program remembers from state to state, under one bound."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any, TypeVar

from asprl.abstraction_service.incremental.patterns import EMPTY, Relation, Row

K = TypeVar("K")
V = TypeVar("V")

_CAPACITY = 1_000_000
"""In rows, each of which costs up to about 100 bytes."""


class Memo(dict[K, V]):
    """Computes what it lacks, so that a hit is one dict lookup and no Python call."""

    def __init__(self, compute: Callable[[K], V]) -> None:
        self.compute = compute

    def __missing__(self, key: K) -> V:
        value = self[key] = self.compute(key)
        return value


class Memory:
    """Equal relations are one object here, so that memos compare them by identity."""

    def __init__(self) -> None:
        self.weight = 0
        self.relations: dict[Relation, Relation] = {}
        self._memos: list[Memo[Any, Any]] = []
        self._indexes: dict[tuple[int, ...], Memo[Relation, Any]] = {}
        self.unions: Memo[tuple[Relation, ...], Relation] = self.memo(lambda parts: self.intern(EMPTY.union(*parts)))

    def intern(self, relation: Relation) -> Relation:
        self.weight += len(relation) + 2
        return self.relations.setdefault(relation, relation)

    def memo(self, compute: Callable[[K], V]) -> Memo[K, V]:
        self._memos.append(Memo(compute))
        return self._memos[-1]

    def indexes(self, columns: tuple[int, ...]) -> Memo[Relation, Callable[[Row, Any], list[Row]]]:
        """For each relation, the function that finds its rows by these columns."""
        key = itemgetter(*columns)

        def build(relation: Relation) -> Any:
            self.weight += len(relation) + 2
            index: dict[Row, list[Row]] = {}
            for row in relation:
                index.setdefault(key(row), []).append(row)
            return index.get

        if columns not in self._indexes:
            self._indexes[columns] = self.memo(build)
        return self._indexes[columns]

    def tidy(self) -> None:
        """Start afresh if over capacity."""
        if self.weight > _CAPACITY:
            self.weight = 0
            self.relations.clear()
            for memo in self._memos:
                memo.clear()
