"""A cache whose lookups are those of a plain dict, because they are on the path of every step."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Cache(dict[K, V]):
    """Starts afresh whenever the weights of its entries add up to more than `capacity`."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._weight = 0

    def keep(self, key: K, value: V, weight: int = 1) -> V:
        self.weigh(weight)
        self[key] = value
        return value

    def weigh(self, weight: int) -> None:
        """Make room for something of this weight."""
        self._weight += weight
        if self._weight > self._capacity:
            self.clear()
            self._weight = weight

    def through(
        self, keys: Sequence[K], compute: Callable[[list[K]], Iterable[V]], weight: Callable[[K, V], int]
    ) -> list[V]:
        """Return the value of each key. Those that are missing are computed in one batch, once each, and kept."""
        values = list(map(self.get, keys))
        missing = {key: None for key, value in zip(keys, values, strict=True) if value is None}
        if not missing:
            return values  # type: ignore[return-value]
        found = {
            key: self.keep(key, value, weight(key, value))
            for key, value in zip(missing, compute(list(missing)), strict=True)
        }
        return [found[key] if value is None else value for key, value in zip(keys, values, strict=True)]
