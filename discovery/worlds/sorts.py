"""Splits a predicate that serves several sorts of object, as `at` does trucks and parcels, into one for each.

Otherwise trucks would seem to move as drivers do, and a goal for a parcel would seem to ask for a truck.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

from asprl.discovery.language.joins import Join, holds_somewhere
from asprl.discovery.language.relations import Literal, Predicate, Relation, whole
from asprl.discovery.language.tables import Tables


class Usage(NamedTuple):
    """What one kind of action was seen to need and to do, as literals over its arguments."""

    needs: list[Literal]
    added: list[Literal]
    deleted: list[Literal]


@dataclass(frozen=True)
class Split:
    """The objects in one position of a predicate are of these sorts, and no action takes one for another."""

    position: int
    sorts: tuple[Relation, ...]

    def test(self, sort: Relation) -> Literal:
        return Literal(sort, (self.position,))

    def part(self, predicate: Relation, sort: Relation) -> Join:
        """Return the predicate's facts about one sort, such as `truck_at` or `in_truck`."""
        words = [predicate.stem(), sort.stem()] if self.position else [sort.stem(), predicate.stem()]
        return Join.of(range(predicate.arity), [whole(predicate), self.test(sort)], name="_".join(words))


class Sorter:
    """Finds the splits that some actions and states show. A sort is an unchanging predicate of one object."""

    def __init__(self, usages: Sequence[Usage], changing: set[Relation], states: Sequence[Tables]) -> None:
        self._usages = usages
        self._changing = changing
        self._states = states
        self.splits: dict[Relation, Split] = {}
        for predicate in changing:
            splits = (self._split(predicate, position) for position in range(predicate.arity))
            if split := next(filter(None, splits), None):
                self.splits[predicate] = split

    def narrowed(self, usage: Usage) -> Usage:
        """Return the same usage, with each literal of a split predicate over the part that the action deals with."""

        def narrow(literal: Literal) -> Literal:
            split = self.splits.get(literal.relation)
            if not split:
                return literal
            own = self._sort_of(literal, split.position, usage)
            [sort] = [one for one in split.sorts if own and self._overlap(one, own)]
            return Literal(split.part(literal.relation, sort), literal.arguments)

        return Usage(*[list(map(narrow, literals)) for literals in usage])

    def _split(self, predicate: Relation, position: int) -> Split | None:
        sorts: list[Relation] = []
        for usage in self._usages:
            own = {
                literal: self._sort_of(literal, position, usage)
                for literals in usage
                for literal in literals
                if literal.relation == predicate
            }
            for new, old in product(usage.added, usage.deleted):
                is_swap = new in own and old in own and own[new] != own[old] and _differ_only_at(new, old, position)
                if is_swap and has_one_value(predicate, position, self._states):
                    return None  # Something moves from one sort of place to another.
            if None in own.values():
                return None
            sorts += filter(None, own.values())
        widest: list[Relation] = []
        for sort in sorted(dict.fromkeys(sorts), key=self._members, reverse=True):
            if not any(self._is_within(sort, other) for other in widest):
                widest.append(sort)
        if len(widest) < 2 or any(self._overlap(*pair) for pair in combinations(widest, 2)):
            return None
        return Split(position, tuple(widest))

    def _sort_of(self, literal: Literal, position: int, usage: Usage) -> Relation | None:
        """Return the narrowest sort that the action always had in this position of a literal."""
        tests = [one.relation for one in usage.needs if one.arguments == (literal.arguments[position],)]
        sorts = [one for one in tests if one not in self._changing and _is_plain(one) and self._members(one)]
        declared: Iterable[Relation] = [one for one in sorts if isinstance(one, Predicate) and one.is_type]
        return min([one for one in declared if one.stem() != "object"] or sorts, key=self._members, default=None)

    def _members(self, sort: Relation) -> int:
        return sum([len(state.table(sort)) for state in self._states])

    def _overlap(self, one: Relation, other: Relation) -> bool:
        return any(holds_somewhere(state, whole(one), whole(other)) for state in self._states)

    def _is_within(self, one: Relation, other: Relation) -> bool:
        return not any(holds_somewhere(state, whole(one), whole(other).negated()) for state in self._states)


def has_one_value(relation: Relation, position: int, states: Sequence[Tables]) -> bool:
    """Return whether no state has two facts that differ only in this position, as no truck is in two places."""
    tables = [state.table(relation) for state in states]
    return all(len({row[:position] + row[position + 1 :] for row in table}) == len(table) for table in tables)


def _is_plain(predicate: Relation) -> bool:
    """Return whether it names no constant, as `size(_,large)` would."""
    assert isinstance(predicate, Predicate)
    return predicate.is_type or (len(predicate.words) == 1 and not predicate.constant)


def _differ_only_at(one: Literal, other: Literal, position: int) -> bool:
    pairs = enumerate(zip(one.arguments, other.arguments, strict=True))
    return [place for place, (first, second) in pairs if first != second] == [position]
