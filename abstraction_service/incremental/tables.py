"""Large relations, which are changed in place so that a step costs what changed and not their size.

A small relation is a frozenset, and memos know it by its content. A large one that changes is a `Version` of a
`CountedRows`, which memos know by its identity. Only a table's latest version may be read.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from operator import itemgetter
from typing import Any, TypeAlias

from asprl.abstraction_service.incremental.patterns import EMPTY, Row

MEDIUM, LARGE = 32, 400
"""In rows or atoms. Past the first it pays to load only changes, and past the second to derive only those."""


class Version:
    __slots__ = ("position", "table")

    def __init__(self, table: "CountedRows", position: int) -> None:
        self.table, self.position = table, position

    def __len__(self) -> int:
        return len(self.table.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.table.rows)


Relation: TypeAlias = frozenset[Row] | Version
Finder: TypeAlias = Callable[[Row, Any], Collection[Row]]
"""Returns the rows that have a key, or else the default."""


class CountedRows:
    """A row may be added several times, and stays until it has been removed as often."""

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self.rows: dict[Row, int] = dict.fromkeys(rows, 1)
        self._indexes: dict[tuple[int, ...], tuple[Callable[[Row], Row], dict[Row, set[Row]]]] = {}
        self._log: list[Row] = []
        """The rows that came or went, from the position `_forgotten` on."""
        self._forgotten = 0
        self.last: Relation | None = None if self.rows else EMPTY
        """What `relation` gave, until the next change."""

    def change(self, removed: Iterable[Row], added: Iterable[Row]) -> None:
        rows, came, went = self.rows, [], []
        for row in added:
            if row in rows:
                rows[row] += 1
            else:
                rows[row] = 1
                came.append(row)
        for row in removed:
            if count := rows[row] - 1:
                rows[row] = count
            else:
                del rows[row]
                went.append(row)
        if not came and not went:
            return
        for key, index in self._indexes.values():
            _file(came, key, index)
            for row in went:
                (others := index[key(row)]).remove(row)
                if not others:
                    del index[key(row)]
        if len(self._log) > len(rows) + LARGE:
            self._forgotten += len(self._log)
            self._log = []
        self._log += came
        self._log += went
        self.last = None

    def relation(self, intern: Callable[[frozenset[Row]], Relation], most_frozen: int) -> Relation:
        if self.last is None:
            large = len(self.rows) > most_frozen
            self.last = Version(self, self._forgotten + len(self._log)) if large else intern(frozenset(self.rows))
        return self.last

    def finder(self, columns: tuple[int, ...]) -> Finder:
        if columns not in self._indexes:
            key, index = itemgetter(*columns), dict[Row, set[Row]]()
            _file(self.rows, key, index)
            self._indexes[columns] = key, index
        return self._indexes[columns][1].get

    def changes_since(self, version: Version) -> list[Row] | None:
        return self._log[version.position - self._forgotten :] if version.position >= self._forgotten else None


def rows_of(relation: Relation) -> Collection[Row]:
    return relation.table.rows if isinstance(relation, Version) else relation


def changed_rows(old: Relation, new: Relation) -> Collection[Row] | None:
    """Return at least the rows that only one of the two has, or nothing if they are no longer known."""
    if not isinstance(old, Version):
        return old.symmetric_difference(rows_of(new))
    return new.table.changes_since(old) if isinstance(new, Version) and new.table is old.table else None


def _file(rows: Iterable[Row], key: Callable[[Row], Row], index: dict[Row, set[Row]]) -> None:
    for row in rows:
        if (others := index.get(key(row))) is None:
            index[key(row)] = {row}
        else:
            others.add(row)
