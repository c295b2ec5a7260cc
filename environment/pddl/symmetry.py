"""Interchangeable objects: swapping two of them changes neither the state nor the goal.

Actions that differ only by such swaps lead to states that differ only by names, so one can stand for all.
"""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Sequence

from asprl.records import Atom

Signature = tuple[int, frozenset[Atom]]
"""A number for the fixed facts that an object stands in, and the changing ones, with a blank in its place."""


class Symmetries:
    def __init__(self, objects: Iterable[str], fixed: Iterable[Atom], facts: Iterable[Atom]) -> None:
        self._roles: dict[str, set[Atom]] = {name: set() for name in objects}
        self._toggle(fixed)
        numbers: dict[frozenset[Atom], int] = {}
        self._fixed = {name: numbers.setdefault(frozenset(roles), len(numbers)) for name, roles in self._roles.items()}
        self._roles = {name: set() for name in self._roles}
        self._toggle(facts)
        self._signatures: dict[str, Signature] = {}
        self._classes: dict[Signature, list[str]] = defaultdict(list)
        self._stale = set(self._roles)

    def update(self, changed: Iterable[Atom]) -> None:
        """Take note of facts that have come or gone."""
        self._stale |= self._toggle(changed)

    def representatives(self, count: int) -> set[str]:
        """Return the first few objects of each class."""
        for name in self._stale:
            if old := self._signatures.get(name):
                self._classes[old].remove(name)
                if not self._classes[old]:
                    del self._classes[old]
            self._signatures[name] = (self._fixed[name], frozenset(self._roles[name]))
            insort(self._classes[self._signatures[name]], name)
        self._stale.clear()
        return {name for members in self._classes.values() for name in members[:count]}

    def stands_for(self, arguments: Sequence[str]) -> int:
        """Return how many tuples of objects are like this one, or 0 unless it is the least of them."""
        size = 1
        used: dict[Signature, int] = defaultdict(int)
        for name in dict.fromkeys(arguments):
            signature = self._signatures[name]
            members = self._classes[signature]
            if members[used[signature]] != name:
                return 0
            size *= len(members) - used[signature]
            used[signature] += 1
        return size

    def _toggle(self, atoms: Iterable[Atom]) -> set[str]:
        touched = set()
        for predicate, *arguments in atoms:
            for name in set(arguments):
                self._roles[name] ^= {(predicate, *["" if other == name else other for other in arguments])}
                touched.add(name)
        return touched
