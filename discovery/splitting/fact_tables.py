"""The facts of many states as tables of numbers, one for each shape of atom, for joining all states at once."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from asprl.terms import Term, show

Numbers = NDArray[np.int64]
_MOST_CONSTANTS = 8
"""A place with more different names than this holds objects or positions, which no rule should mention."""
_MOST_PLACES = 5


class Shape:
    """The atoms that fit one form, such as `obj(door({},open),{})`, with what stands in its places."""

    def __init__(self, form: str, rows: list[tuple[int, Term, tuple[int, ...]]], base: int, constants: int) -> None:
        self.form, self.constants, self._base = form, constants, base
        self.cases = np.array([case for case, _, _ in rows], np.int64)
        self.terms = [term for _, term, _ in rows]
        self.values = np.array([values for _, _, values in rows], np.int64).reshape(len(rows), -1)
        self.domains = [frozenset(column.tolist()) for column in self.values.T]
        self._indexes: dict[tuple[int, ...], tuple[Numbers, Numbers]] = {}

    def lookup(self, places: list[int], cases: Numbers, values: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        """For each case and values of these places, return where its atoms start and end in a list of row numbers."""
        if tuple(places) not in self._indexes:
            keys = self._keys(self.cases, self.values[:, places])
            order = np.argsort(keys, kind="stable")
            self._indexes[tuple(places)] = keys[order], order
        keys, order = self._indexes[tuple(places)]
        wanted = self._keys(cases, values)
        return keys.searchsorted(wanted, "left"), keys.searchsorted(wanted, "right"), order

    def _keys(self, cases: Numbers, values: Numbers) -> Numbers:
        for column in values.T:
            cases = cases * self._base + column
        return cases


class FactTables:
    def __init__(
        self, facts: Sequence[Sequence[Term]], actions: Sequence[Sequence[Term]], constants: Collection[Term]
    ) -> None:
        atoms = {atom for group in (*facts, *actions) for atom in group}
        leaves = {leaf for atom in atoms for leaf in _parts(atom)[1]}
        ordered = [
            *sorted(n for n in leaves if isinstance(n, int)),
            *sorted((n for n in leaves if not isinstance(n, int)), key=show),
        ]
        self.numbers = sum(isinstance(leaf, int) for leaf in leaves)
        """Values below this stand for numbers, in their order."""
        self._leaves, self._codes = ordered, {leaf: code for code, leaf in enumerate(ordered)}
        objects = {leaf for group in actions for action in group for leaf in _parts(action)[1]}
        self._nameable = {
            leaf for leaf in leaves if leaf in constants or (isinstance(leaf, str) and leaf not in objects)
        }
        self.actions = list(self._shapes(actions))
        self.facts = sorted(self._shapes(facts), key=lambda shape: (len(shape.domains) + shape.constants, shape.form))

    def _shapes(self, groups: Sequence[Sequence[Term]]) -> Iterator[Shape]:
        by_form = defaultdict(list)
        for case, atoms in enumerate(groups):
            for atom in atoms:
                form, leaves = _parts(atom)
                if len(leaves) <= _MOST_PLACES:
                    by_form[form].append((case, atom, tuple(map(self._codes.__getitem__, leaves))))
        for form, rows in sorted(by_form.items()):
            yield (general := Shape(form, rows, len(self._codes), 0))
            for place, domain in enumerate(general.domains):
                named = sorted(code for code in domain if self._leaves[code] in self._nameable)
                for code in named if len(domain) > 1 and len(named) <= _MOST_CONSTANTS else ():
                    kept = [(c, atom, v[:place] + v[place + 1 :]) for c, atom, v in rows if v[place] == code]
                    yield Shape(_filled(form, place, self._leaves[code]), kept, len(self._codes), 1)


@lru_cache(maxsize=2**16)
def _parts(atom: Term) -> tuple[str, tuple[Term, ...]]:
    """Return an atom's form and what stands in its places. A tuple of numbers, such as a cell, fills one place."""
    leaves: list[Term] = []

    def form(term: Term) -> str:
        if isinstance(term, tuple) and (term[0] or not all(isinstance(part, int) for part in term[1:])):
            return show((term[0], *map(form, term[1:])))
        leaves.append(term)
        return "{}"

    return (form(atom), tuple(leaves)) if isinstance(atom, tuple) else (str(atom), ())


def _filled(form: str, place: int, constant: Term) -> str:
    """Put a constant in one place of a form. It may be a string with braces of its own."""
    text = show(constant).replace("{", "{{").replace("}", "}}")
    return form.format(*(text if number == place else "{}" for number in range(form.count("{}"))))
