"""A cache whose lookups are those of a plain dict, because they are on the path of every step."""

from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Cache(dict[K, V]):
    """Starts afresh whenever the weights of its entries add up to more than `capacity`."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._weight = 0

    def keep(self, key: K, value: V, weight: int = 1) -> V:
        self._weight += weight
        if self._weight > self._capacity:
            self.clear()
            self._weight = weight
        self[key] = value
        return value
