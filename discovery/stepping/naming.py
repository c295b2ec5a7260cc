"""A world's facts and actions as the search sees them, where no name looks like a number.

`stock(2,4)` becomes `stock(_shelf_2,4)`. Lines have variables for objects, so they hold of the world's own facts.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from math import prod

from asprl.discovery.language.facts import is_number, read
from asprl.discovery.language.relations import Predicate
from asprl.discovery.worlds.arguments import ArgumentKind, ArgumentRoles, Column, labelled
from asprl.discovery.worlds.given import Namer
from asprl.discovery.worlds.survey import rows_of
from asprl.records import State

_KEPT_ATOMS = 1 << 16
_MOST_GUESSED_ACTIONS = 300
_NUMBERED = re.compile(r"(?<=[(,])_[a-z]\w*_(minus)?(\d+)(?=[,)])")


class Naming:
    """Gives each kind of object a type, and each numbered object a name of that type."""

    def __init__(self, roles: ArgumentRoles, states: Sequence[State]) -> None:
        self._labels = roles.labels
        self._types: dict[Column, str] = {}
        new_name = Namer([])
        lasting = Counter([read(fact)[0] for fixed in {state.fixed for state in states} for fact in fixed])
        rows = rows_of([labelled(atom, roles.labels) for atom in _atoms_of(states)])
        actions = rows_of([labelled(one, roles.labels) for one in {a for state in states for a in state.actions}])
        for kind in roles.kinds:
            if kind.are_objects:
                values = {column: {row[column[1]] for row in rows.get(column[0], ())} for column in kind.columns}
                is_amount = kind.are_ordered and all(predicate in actions for predicate, _ in kind.columns)
                name = new_name("amount" if is_amount else _type_name(kind, values, lasting))
                self._types.update(dict.fromkeys(kind.columns, name))
        self.atom = lru_cache(_KEPT_ATOMS)(self._atom)

    def _atom(self, atom: str) -> str:
        """Return a fact or an action as the search sees it."""
        labelled_atom = labelled(atom, self._labels)
        predicate, objects = read(labelled_atom)
        types = [self._types.get((predicate, i)) for i in range(predicate.arity)]
        if not any(types):
            return labelled_atom
        # The labels have to be marked again.
        own_predicate, parts = read(atom)
        names = iter(map(_named, types, objects))
        renamed = [part if (own_predicate, i) in self._labels else next(names) for i, part in enumerate(parts)]
        return labelled(own_predicate.pattern.format(*renamed), self._labels)

    def atoms(self, atoms: Iterable[str]) -> list[str]:
        return list(map(self.atom, atoms))

    def types(self, states: Sequence[State]) -> list[str]:
        """Return `type(Object,Type)` for the objects of some states."""
        atoms = map(read, self.atoms(_atoms_of(states)))
        typed = {(part, self._types.get((p, i))) for p, objects in atoms for i, part in enumerate(objects)}
        return sorted([f"type({part},{kind})" for part, kind in typed if kind])

    def actions(self, states: Sequence[State]) -> list[str]:
        """Return the actions of some states, and those like them on other objects, which a sample may have missed."""
        present: dict[str, set[str]] = {}
        for atom in _atoms_of(states):
            predicate, objects = read(labelled(atom, self._labels))
            for i, part in enumerate(objects):
                present.setdefault(self._types.get((predicate, i), ""), set()).add(part)
        present.pop("", None)
        actions = {action for state in states for action in state.actions}
        for predicate, rows in rows_of(sorted(actions)).items():
            ranges = list(map(set, zip(*rows, strict=True)))
            shape = read(labelled(predicate.pattern.format(*min(rows)), self._labels))[0]
            places = [i for i in range(predicate.arity) if (predicate, i) not in self._labels]
            for i, place in enumerate(places):
                ranges[place] |= present.get(self._types.get((shape, i), ""), set())
            if prod(map(len, ranges)) <= _MOST_GUESSED_ACTIONS:
                actions.update([predicate.pattern.format(*row) for row in product(*ranges)])
        return sorted(self.atoms(actions))


def as_in_world(atom: str) -> str:
    """Return the world's own spelling of a fact or an action."""
    predicate, objects = read(atom)
    return _NUMBERED.sub(lambda found: "-" * bool(found[1]) + found[2], predicate.pattern.format(*objects))


def number_in(name: str) -> str:
    """Return the number that an object had in the world, or a number as it is."""
    return name.rpartition("_")[2].replace("minus", "-")


def _named(kind: str | None, part: str) -> str:
    return f"_{kind}_{part.replace('-', 'minus')}" if kind and is_number(part) else part


def _atoms_of(states: Sequence[State]) -> set[str]:
    fixed = {state.fixed for state in states}
    return {atom for state in states for atom in (*state.facts, *state.actions)}.union(*fixed)


def _type_name(kind: ArgumentKind, values: dict[Column, set[str]], lasting: Counter[Predicate]) -> str:
    """Name a kind after the commonest fixed property that all its objects may have, such as `machine`."""
    count = len(set[str]().union(*values.values()))
    for column in sorted(kind.columns, key=lambda column: -lasting[column[0]]):
        predicate = column[0]
        if predicate in lasting and predicate.arity == len(predicate.words) == 1 and len(values[column]) == count:
            return predicate.words[0]
    return "place" if kind.are_ordered else "item"
