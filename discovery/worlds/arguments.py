"""Tells names from numbers, argument by argument, by how they behave in a sample of steps.

In `stock(2,4)`, the 2 may name a shelf and the 4 be a quantity. Arguments that hold the same sort of thing are of one
kind. Only numbers of one kind may be compared, and only if the kind is ordered.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import combinations
from statistics import correlation, fmean, pvariance
from typing import NamedTuple

from asprl.discovery.language.facts import VERBATIM, is_number, read
from asprl.discovery.language.relations import Predicate
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.survey import Row, Rows, rows_of
from asprl.records import State

Column = tuple[Predicate, int]
"""One argument of a predicate."""
Transition = tuple[State, str, State]

_SAME_OBJECTS = 0.75
"""Two sets of numbers may name the same objects if they have this share in common. A sample misses some."""
_SAME_RANGE = 0.5
_LEAST_EVIDENCE = 5
_MOST_LABELS = 32
_DRIFTING = 0.6
"""A number drifts, as a clock does, if it changes by the same amount in this share of all steps."""
_GYMNASIUM_ACTION = Predicate("action({})", 1)
_LEAST_AMOUNTS = 5
"""Four moves on a grid may have effects that rise with their numbers."""
_PROPORTIONAL = 0.9
_LEAST_INDICES = 3
_AXES = ("x", "y", "z")


class ArgumentKind(NamedTuple):
    """Arguments that hold the same sort of thing."""

    columns: tuple[Column, ...]
    are_objects: bool
    """Whether facts or actions are about them, as about a shelf or a floor."""
    are_ordered: bool
    """Whether it means something that one is larger, as for a stock level or a floor."""
    are_individuals: bool = False
    """Whether they are a few objects that every state has, and that nothing but their names tells apart."""


class ArgumentRoles(NamedTuple):
    labels: frozenset[Column]
    """Arguments whose values each have their own meaning, as in `action(2)` and the first of `observation(0,7)`."""
    kinds: list[ArgumentKind]
    """Of all other arguments. Their predicates have the labels in their shape."""
    keys: dict[Predicate, tuple[int, ...]]
    """The arguments that tell a predicate's facts apart within a state. The others are their values."""


def roles_of(transitions: Sequence[Transition]) -> ArgumentRoles:
    labels = frozenset(_Behaviour(transitions).labels())
    relabel = cache(lambda atom: labelled(atom, labels))
    fixed = cache(lambda facts: frozenset(map(relabel, facts)))

    def state_with_labels(state: State) -> State:
        return State(tuple(map(relabel, state.facts)), tuple(map(relabel, state.actions)), fixed(state.fixed))

    behaviour = _Behaviour([(state_with_labels(a), relabel(act), state_with_labels(b)) for a, act, b in transitions])
    return ArgumentRoles(labels, behaviour.kinds(), behaviour.keys)


def labelled(atom: str, labels: frozenset[Column]) -> str:
    """Return an atom whose labels are part of its shape."""
    predicate, objects = read(atom)
    parts = [f"{VERBATIM}({part})" if (predicate, i) in labels else part for i, part in enumerate(objects)]
    return predicate.pattern.format(*parts)


def _way(these: Sequence[int], those: Sequence[int]) -> int:
    """Return 1 if these numbers are clearly larger than those on average, -1 if smaller, and else 0."""
    if not (these and those):
        return 0
    difference = fmean(these) - fmean(those)
    error = (pvariance([*these, *those]) * (1 / len(these) + 1 / len(those))) ** 0.5
    return 0 if abs(difference) <= 2 * error else 1 if difference > 0 else -1


class _Behaviour:
    """What some steps show of each argument."""

    def __init__(self, transitions: Sequence[Transition]) -> None:
        self._transitions = [one for one in transitions if one[2].actions] or transitions
        """A last state may lack any fact."""
        self._states = list(dict.fromkeys([before for before, _, _ in transitions]))
        self._rows_of: Callable[[tuple[str, ...] | frozenset[str]], Rows] = cache(rows_of)
        self._tables: dict[Predicate, list[set[Row]]] = {}
        """Each predicate's rows, in the states that have some."""
        for atoms in dict.fromkeys([part for one in self._states for part in (one.facts, one.fixed, one.actions)]):
            for predicate, rows in self._rows_of(atoms).items():
                self._tables.setdefault(predicate, []).append(rows)
        self._actions = {predicate for state in self._states for predicate in self._rows_of(state.actions)}
        self._rows = {predicate: set[Row]().union(*own) for predicate, own in sorted(self._tables.items())}
        self._values = {(p, i): {row[i] for row in rows} for p, rows in self._rows.items() for i in range(p.arity)}
        self.keys = {predicate: self._key(predicate) for predicate in self._rows}
        self._changes = cache(self._changes_of)
        self._is_complete = cache(self._is_complete_in)
        self._drifts = cache(self._drifts_of)

    def labels(self) -> Iterator[Column]:
        for kind in self.kinds():
            in_actions = [column for column in kind.columns if column[0] in self._actions]
            count = len(self._members(kind.columns))
            if len(in_actions) == len(kind.columns):
                is_label = count <= TUNING.few_actions and not any(map(self._is_amount, in_actions))
            else:
                is_label = not in_actions and count <= _MOST_LABELS and all(map(self._is_index, kind.columns))
            if is_label:
                yield from kind.columns

    def kinds(self) -> list[ArgumentKind]:
        groups = []
        for columns in self._groups:
            is_numeric = all(map(self._is_numeric, columns))
            are_objects = not is_numeric or any(map(self._is_key, columns))
            is_amount = all(predicate in self._actions for predicate, _ in columns)
            are_ordered = is_numeric and (not are_objects or is_amount or any(map(self._is_gradual, columns)))
            are_individuals = are_objects and self._are_individuals(columns)
            groups.append(ArgumentKind(tuple(sorted(columns)), are_objects, are_ordered, are_individuals))
        return groups

    def _are_individuals(self, columns: Sequence[Column]) -> bool:
        members = self._members(columns)
        everywhere = [one for one in columns if self._values[one] == members and self._is_complete(one)]
        lasting = {predicate for state in self._states for predicate in self._rows_of(state.fixed)}
        is_described = any(one[0] in lasting and (one[0].arity > 1 or one not in everywhere) for one in columns)
        return bool(everywhere) and len(members) <= TUNING.max_constants and not is_described

    @cached_property
    def _groups(self) -> list[list[Column]]:
        """Join the likeliest pairs first, unless that would join two arguments that are known to differ."""
        group_of = {column: [column] for column in self._values}
        pairs = sorted(combinations(self._values, 2), key=lambda pair: -self._likeness(*pair))

        def join(belong_together: Callable[[Column, Column], bool]) -> None:
            for one, other in pairs:
                ours = group_of[one]
                theirs = group_of[other]
                if ours is theirs or not (belong_together(one, other) or belong_together(other, one)):
                    continue
                if not any(self._differ(a, b) for a in ours for b in theirs):
                    group_of.update(dict.fromkeys(ours + theirs, ours + theirs))

        def may_be_quantity(column: Column) -> bool:
            return not any(map(self._is_key, group_of[column])) or any(map(self._is_gradual, group_of[column]))

        join(lambda a, b: self._are_same_objects(a, b) or self._is_place_among(a, b))
        join(self._refers_to)
        join(lambda a, b: may_be_quantity(a) and may_be_quantity(b) and self._are_same_quantity(a, b))
        return list({id(group): group for group in group_of.values()}.values())

    def _likeness(self, one: Column, other: Column) -> float:
        """Of two ways to match a pair of coordinates, the one that keeps their order is likelier."""
        is_same_place = one[0].arity - one[1] == other[0].arity - other[1]
        return self._overlap(one, other) + is_same_place / 4

    def _overlap(self, one: Column, other: Column) -> float:
        return len(self._values[one] & self._values[other]) / len(self._values[one] | self._values[other])

    def _are_same_objects(self, one: Column, other: Column) -> bool:
        if not (self._is_numeric(one) and self._is_numeric(other)):
            return not (self._is_numeric(one) or self._is_numeric(other)) and self._overlap(one, other) > 0
        if not (self._is_key(one) and self._is_key(other)):
            return False
        if _GYMNASIUM_ACTION in (one[0], other[0]):
            return one[0] == _GYMNASIUM_ACTION and self._acts_on(other)
        if any(column[0] in self._actions and self._is_complete(column) for column in (one, other)):
            # Actions that are always there may just be numbered, or be amounts.
            return self._overlap(one, other) == 1
        if self._is_index(one) or self._is_index(other):
            return self._values[one] <= self._values[other] and not (
                self._is_index(one) and self._overlap(one, other) < 1
            )
        return self._values[one] <= self._values[other] or self._overlap(one, other) >= _SAME_OBJECTS

    def _acts_on(self, key: Column) -> bool:
        """Return whether `action(I)` moves entry I of an array one way, for nearly every I, as if it served queue I."""
        predicate = key[0]
        if predicate.arity != 2 or self.keys[predicate] != (0,) or not self._is_numeric((predicate, 1)):
            return False
        own: dict[str, list[int]] = {index: [] for index in self._values[key]}
        others: dict[str, list[int]] = {index: [] for index in self._values[key]}
        for before, action, after in self._transitions:
            was = {index: int(value) for index, value in self._of(before, predicate)}
            for index, value in self._of(after, predicate):
                if index in was and index in own:
                    (own if (index,) == read(action)[1] else others)[index].append(int(value) - was[index])
        ways = Counter([_way(own[index], others[index]) for index in own])
        return max(ways[1], ways[-1]) >= max(_LEAST_INDICES, _SAME_OBJECTS * len(own))

    def _is_amount(self, column: Column) -> bool:
        """Return whether some number in the facts, or its change, is in proportion to an action's argument."""
        if not self._is_numeric(column) or len(self._values[column]) < _LEAST_AMOUNTS:
            return False
        taken = [(before, read(action), after) for before, action, after in self._transitions]
        for predicate, i in self._ranges:
            for share_before in () if self._is_key((predicate, i)) else (0, 1):
                effects: dict[int, list[int]] = {}
                for before, (action, arguments), after in taken:
                    if action == column[0]:
                        effect = self._total(after, (predicate, i)) - share_before * self._total(before, (predicate, i))
                        effects.setdefault(int(arguments[column[1]]), []).append(effect)
                means = list(map(fmean, effects.values()))
                if len(set(means)) > 2 and abs(correlation(list(effects), means)) > _PROPORTIONAL:
                    return True
        return False

    def _total(self, state: State, column: Column) -> int:
        return sum([int(row[column[1]]) for row in self._of(state, column[0]) if is_number(row[column[1]])])

    def _is_place_among(self, value: Column, key: Column) -> bool:
        """Return whether something moves step by step among the objects of `key`, as a lift does among floors."""
        if not (self._is_gradual(value) and self._is_key(key) and self._is_numeric(key)) or value[0] == key[0]:
            return False
        is_map = key[0] not in self._actions and 1 < len(self.keys[key[0]]) <= value[0].arity
        return self._range_overlap(value, key) >= _SAME_RANGE and (is_map or self._meets(value, key))

    def _refers_to(self, value: Column, key: Column) -> bool:
        """Return whether a value names one of the objects of `key`, as in `parent(3,1)` or `holding(2)`."""
        if self._is_key(value) or self._is_gradual(value) or not self._is_key(key) or key[0] in self._actions:
            return False
        is_one_of_them = len(self._values[value]) == value[0].arity == 1
        covers_them = self._overlap(value, key) >= _SAME_OBJECTS
        return self._values[value] <= self._values[key] and (is_one_of_them or covers_them)

    def _are_same_quantity(self, one: Column, other: Column) -> bool:
        if not (self._is_numeric(one) and self._is_numeric(other)) or self._is_key(one):
            return False
        is_flag = self._values[one] == {"0", "1"}
        is_mark = not (is_flag or self._changes(one)) and self._values[one] <= self._values[other]
        return is_mark or self._range_overlap(one, other) >= _SAME_RANGE

    def _differ(self, one: Column, other: Column) -> bool:
        if not (self._is_numeric(one) and self._is_numeric(other)):
            return False
        (predicate, i), (other_predicate, j) = one, other
        if predicate != other_predicate:
            axes = {column[0].stem().rpartition("_")[2] for column in (one, other)}
            is_clock_and_other = (
                self._drifts(one) != self._drifts(other) and self._changes(one) and self._changes(other)
            )
            return (len(axes) == 2 and axes <= set(_AXES)) or bool(is_clock_and_other and self._overlap(one, other) < 1)
        if not (self._is_key(one) or self._is_key(other)) and (self._is_gradual(one) or self._is_gradual(other)):
            return True
        # An object is seldom related to itself, except in a table of all pairs. Unrelated numbers often coincide.
        pairs = {(row[i], row[j]) for row in self._rows[predicate]}
        is_table = predicate not in self._actions and self._is_key(one) and self._is_key(other)
        return any(a == b for a, b in pairs) and not (is_table and all((b, a) in pairs for a, b in pairs))

    def _key(self, predicate: Predicate) -> tuple[int, ...]:
        """Return the fewest and first arguments in which any two facts of a state differ."""
        everything = tuple(range(predicate.arity))
        for size in range(0 if predicate in self._actions else predicate.arity):
            for key in combinations(everything, size):
                if all(
                    len({tuple([row[i] for i in key]) for row in rows}) == len(rows) for rows in self._tables[predicate]
                ):
                    return key
        return everything

    def _is_key(self, column: Column) -> bool:
        return column[1] in self.keys[column[0]]

    def _is_numeric(self, column: Column) -> bool:
        return column in self._ranges

    @cached_property
    def _ranges(self) -> dict[Column, range]:
        numbers = {column: list(map(int, own)) for column, own in self._values.items() if all(map(is_number, own))}
        return {column: range(min(own), max(own) + 1) for column, own in numbers.items()}

    def _range_overlap(self, one: Column, other: Column) -> float:
        a = self._ranges[one]
        b = self._ranges[other]
        return (min(a.stop, b.stop) - max(a.start, b.start)) / (max(a.stop, b.stop) - min(a.start, b.start))

    def _members(self, columns: Iterable[Column]) -> set[str]:
        return set[str]().union(*[self._values[column] for column in columns])

    def _is_complete_in(self, column: Column) -> bool:
        """Return whether a state that has the predicate has it with all the values of this argument."""
        predicate, i = column
        return all(len({row[i] for row in rows}) == len(self._values[column]) for rows in self._tables[predicate])

    def _is_index(self, column: Column) -> bool:
        """Return whether it only says which of some numbers a fact gives."""
        predicate = column[0]
        gives_number = not self._is_key((predicate, predicate.arity - 1)) and self._is_numeric(
            (predicate, predicate.arity - 1)
        )
        return gives_number and self._is_key(column) and self._is_complete(column)

    def _of(self, state: State, predicate: Predicate) -> set[Row]:
        return self._rows_of(state.facts).get(predicate, set())

    def _changes_of(self, column: Column) -> Counter[int]:
        """Count by how much a value changes in a step, where it does."""
        predicate, i = column
        changes = Counter[int]()
        if self._is_key(column) or not self._is_numeric(column):
            return changes
        key = self.keys[predicate]
        for before, _, after in self._transitions:
            old = self._of(before, predicate)
            new = self._of(after, predicate)
            was = {tuple([row[k] for k in key]): row[i] for row in old - new}
            for row in new - old:
                value = was.get(tuple([row[k] for k in key]), row[i])
                if value != row[i] and is_number(row[i]) and is_number(value):
                    changes[int(row[i]) - int(value)] += 1
        return changes

    def _is_gradual(self, column: Column) -> bool:
        """Return whether a value changes by 1 far more often than a name would, which may jump anywhere."""
        changes = self._changes(column)
        by_chance = 2 / len(self._values[column])
        return changes.total() >= _LEAST_EVIDENCE and changes[1] + changes[-1] > changes.total() * (1 + by_chance) / 2

    def _drifts_of(self, column: Column) -> bool:
        predicate = column[0]
        seen = sum([min(len(self._of(a, predicate)), len(self._of(b, predicate))) for a, _, b in self._transitions])
        return max(self._changes(column).values(), default=0) > _DRIFTING * seen

    def _meets(self, value: Column, key: Column) -> bool:
        """Return whether facts about an object change, or it is acted on, far more often when it is the value."""
        places = []
        touched = []
        for before, action, after in self._transitions:
            places.append({row[value[1]] for row in self._of(after, value[0])})
            changed = self._of(before, key[0]) - self._of(after, key[0])
            touched.append({row[key[1]] for row in changed | self._rows_of((action,)).get(key[0], set())})
        half = len(places) // 2
        together = sum(map(len, map(set.intersection, places, touched)))
        by_chance = sum(map(len, map(set.intersection, places[half:] + places[:half], touched)))
        return together > 2 * by_chance + _LEAST_EVIDENCE
