"""Action values, by abstract state."""

from collections import defaultdict
from collections.abc import Collection
from math import fsum, sqrt

Row = tuple[str, tuple[str, ...]]
"""A label and its abstract actions. One label with other actions is another row."""
SavedRow = tuple[str, dict[str, float]]


class Table(dict[Row, dict[str, float]]):
    """A row comes into being, filled with `initial`, when it is first looked up."""

    def __init__(self, initial: float) -> None:
        self.initial = initial
        self.entries = 0
        self.visits: defaultdict[Row, int] = defaultdict(int)
        self._before: dict[int, tuple[dict[str, float], dict[str, float]]] = {}

    def __missing__(self, row: Row) -> dict[str, float]:
        self.entries += len(row[1])
        values = self[row] = dict.fromkeys(row[1], self.initial)
        return values

    def among(self, row: Row, offered: Collection[str]) -> dict[str, float]:
        values = self[row]
        return values if len(offered) == len(values) else {action: values[action] for action in offered}

    def changing(self, values: dict[str, float]) -> dict[str, float]:
        """Call this before writing to a row's values, so that `deviation` can tell how far they moved."""
        if id(values) not in self._before:
            self._before[id(values)] = values, values.copy()
        return values

    def deviation(self) -> float:
        """Return the root-mean-square change of all entries since the last call."""
        squares = [(new[a] - value) ** 2 for new, old in self._before.values() for a, value in old.items()]
        self._before.clear()
        return sqrt(fsum(squares) / (self.entries or 1))

    def save(self) -> list[SavedRow]:
        return [(label, values) for (label, _), values in self.items()]

    def load(self, rows: list[SavedRow]) -> None:
        for label, values in rows:
            self[label, tuple(values)].update(values)

    def saved_visits(self) -> list[int]:
        return [self.visits.get(row, 0) for row in self]

    def load_visits(self, visits: list[int] | None) -> None:
        """Where a run did not count them, every row counts as visited once."""
        self.visits = defaultdict(int, zip(self, visits or [1] * len(self), strict=True))
