"""States as points: the few numbers, and the other values, by which the states of a world differ."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from asprl.records import State
from asprl.terms import Term, read_atom, show, signature

_MOST_FACTS = 8
"""States that differ by more facts than this each have no place on a map."""
_VALUE = "?"
_OTHER = "_"


class Coordinate(NamedTuple):
    """One way in which states differ: an argument of a fact that all have, or whether a fact holds."""

    pattern: Term
    """The fact, with `?` for the argument, and `_` for any other that varies."""
    values: list[Any]
    """For each state, the argument or the truth value."""

    @property
    def is_number(self) -> bool:
        """One that has only two values is better shown as two maps."""
        return all(type(value) is int for value in self.values) and len(set(self.values)) > 2

    def name(self, letter: str) -> str:
        """Return the likes of `speed`, or of `at(X,_)` where a fact has several arguments."""
        if isinstance(self.pattern, tuple) and self.pattern[1:] == (_VALUE,):
            return str(self.pattern[0])
        return self.fact(letter)

    def fact(self, value: object) -> str:
        """Return the fact that says that it has this value."""
        if isinstance(value, bool):
            return show(self.pattern) if value else f"not {show(self.pattern)}"
        assert isinstance(self.pattern, tuple)
        return show(tuple(value if part == _VALUE else part for part in self.pattern))


def coordinates_of(states: Sequence[State]) -> list[Coordinate]:
    """Return all that tells these states apart, or nothing if that is much."""
    if len({state.fixed for state in states}) != 1:
        return []
    common = set(states[0].facts).intersection(*(state.facts for state in states))
    if any(len(state.facts) - len(common) > _MOST_FACTS for state in states):
        return []
    atoms = {fact: read_atom(fact) for fact in {fact for state in states for fact in state.facts} - common}
    own = [[atoms[fact] for fact in state.facts if fact in atoms] for state in states]
    found = []
    for predicate in dict.fromkeys(signature(atom) for each in own for atom in each):
        found += _of_predicate([[atom for atom in each if signature(atom) == predicate] for each in own])
    return found


def _of_predicate(held: list[list[Any]]) -> list[Coordinate]:
    """`held` has, for each state, its facts of one predicate."""
    if all(len(atoms) == 1 for atoms in held):  # As at(X,Y).
        columns = list(zip(*(atom for [atom] in held), strict=True))
        blank = [column[0] if len(set(column)) == 1 else _OTHER for column in columns]
        return [
            Coordinate((*blank[:place], _VALUE, *blank[place + 1 :]), list(column))
            for place, column in enumerate(columns)
            if blank[place] == _OTHER
        ]
    functions = [{atom[:-1]: atom[-1] for atom in atoms if isinstance(atom, tuple)} for atoms in held]
    keys = functions[0].keys()
    if all(each.keys() == keys and len(each) == len(atoms) for each, atoms in zip(functions, held, strict=True)):
        return [Coordinate((*key, _VALUE), [each[key] for each in functions]) for key in keys]  # As stock(Shop,N).
    facts = dict.fromkeys(atom for atoms in held for atom in atoms)
    return [Coordinate(fact, [fact in atoms for atoms in held]) for fact in list(facts)[:_MOST_FACTS]]
