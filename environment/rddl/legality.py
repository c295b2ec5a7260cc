"""Which actions may be chosen next: those with which the set chosen so far can be completed to a legal one.

Most conditions only forbid: a set that breaks one cannot be mended by adding to it. For those, a formula says whether
one more action does harm. The others, such as "exactly one of these", need a search.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import product
from typing import Any

import numpy as np

from asprl.environment.rddl.circuit import (
    Circuit,
    Gate,
    Value,
    Vector,
    bounds,
    gates_of,
    independent_groups,
    places_read,
    reads,
)
from asprl.environment.rddl.compiling import for_one
from asprl.environment.rddl.functions import Function
from asprl.environment.words import fault_at

MAX_TRIES = 200_000
"""So many sets of actions may be tried for one state, which takes a few seconds."""

_HUGE = 1e100
"""It stands for infinity in bounds, where it must be safe to multiply by 0."""
_LONG_SUM = 4
_KEPT_ANSWERS = 20_000


def conjuncts(conditions: Iterable[Value]) -> list[Value]:
    found = []
    left = list(conditions)
    while left:
        condition = left.pop()
        if isinstance(condition, Gate) and condition.operator == "all":
            left += condition.arguments
        elif condition is not True:
            found.append(condition)
    return list(dict.fromkeys(reversed(found)))


def forbidden(conditions: Iterable[Value]) -> list[Gate]:
    """Return the actions that are illegal in every state."""
    gates = [part for part in conjuncts(conditions) if isinstance(part, Gate)]
    negated = [gate.arguments[0] for gate in gates if gate.operator == "negation"]
    return [gate for gate in negated if gate.operator == "input" and reads(gate, Vector.ACTIONS)]


def helpful(circuit: Circuit, conditions: Sequence[Value]) -> list[int]:
    """Return the places of the actions that may make an illegal set legal."""
    return places_read(_Bounds(circuit).highest(conditions), Vector.ALLOWED)


def offers(circuit: Circuit, conditions: Iterable[Value], count: int, most: float, word: str) -> list[Value]:
    """Return whether each of `count` actions may be chosen next, and last whether the set is legal as it is.

    A set may have `most` actions. `word` is blamed if a search takes too long.
    """
    actions = [circuit.input(Vector.ACTIONS, place) for place in range(count)]
    size = circuit.sum(actions)
    parts = conjuncts(conditions)
    if helpful(circuit, parts):
        parts = conjuncts([*parts, circuit.at_most(size, most)])
    harmless: list[Value] = [circuit.negation(action) for action in actions]
    forbidding = []
    completable = []
    for group in independent_groups(parts, Vector.ACTIONS):
        joined = [parts[index] for index in group]
        if helpful(circuit, joined):
            search = _Completer(circuit, joined, word)
            completable.append(circuit.item(search.answers, len(search.places)))
            for index, place in enumerate(search.places):
                harmless[place] = circuit.item(search.answers, index)
        else:
            forbidding += joined
    is_open = circuit.all([*forbidding, *completable, circuit.less(size, most)])
    additions = _Additions(circuit, forbidding)
    offered = [
        circuit.all([is_open, is_harmless, *additions.conditions_with(action)])
        for action, is_harmless in zip(actions, harmless, strict=True)
    ]
    return [*offered, circuit.all(parts)]


class _Additions:
    """Says what becomes of some conditions when an action is added to the set."""

    def __init__(self, circuit: Circuit, conditions: Sequence[Value]) -> None:
        self._circuit = circuit
        self._conditions = set(conditions)
        self._users: dict[Any, list[Gate]] = defaultdict(list)
        for gate in gates_of(conditions, Vector.ACTIONS):
            for argument in gate.arguments:
                self._users[argument].append(gate)

    def conditions_with(self, action: Gate) -> list[Value]:
        """Return those that read an action which has not been chosen, as they are once it is."""
        changed_arguments: dict[Gate, list[Gate]] = {}
        changed = [action]
        for gate in changed:
            for user in self._users[gate]:
                if user not in changed_arguments:
                    changed.append(user)
                changed_arguments.setdefault(user, []).append(gate)
        circuit = self._circuit
        new: dict[Any, Value] = {action: True}
        for gate in sorted(changed_arguments, key=lambda gate: gate.number):
            if gate.operator == "sum" and gate.is_whole and len(gate.arguments) > _LONG_SUM:
                # All the actions of a sum can then share it, where each would add it up again.
                terms = changed_arguments[gate]
                gains = [True if term is action else circuit.difference(new[term], term) for term in terms]
                new[gate] = circuit.sum([gate, *gains])
            else:
                new[gate] = circuit.apply(gate.operator, [new.get(old, old) for old in gate.arguments])
        return [value for gate, value in new.items() if gate in self._conditions]


class _Bounds:
    """Bounds on values, over all sets that have the `ACTIONS` and only what is `ALLOWED`. They meet if those do."""

    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self._known: dict[Any, tuple[Value, Value]] = {}

    def highest(self, values: Sequence[Value]) -> list[Value]:
        for gate in gates_of(values, Vector.ACTIONS):
            self._known[gate] = self._of(gate)
        return [self._ends(value)[1] for value in values]

    def _ends(self, value: Value) -> tuple[Value, Value]:
        return self._known.get(value, (value, value))

    def _of(self, gate: Gate) -> tuple[Value, Value]:
        circuit = self._circuit
        lows, highs = zip(*map(self._ends, gate.arguments), strict=True)
        first = gate.arguments[0]
        match gate.operator:
            case "input":
                return gate, circuit.input(Vector.ALLOWED, gate.arguments[1])
            case "negation":
                return circuit.negation(highs[0]), circuit.negation(lows[0])
            case "less" | "at_most":
                surely = circuit.apply(gate.operator, [highs[0], lows[1]])
                return surely, circuit.apply(gate.operator, [lows[0], highs[1]])
            case "equal":
                surely = circuit.all([circuit.at_most(highs[0], lows[1]), circuit.at_most(highs[1], lows[0])])
                return surely, circuit.all([circuit.at_most(lows[0], highs[1]), circuit.at_most(lows[1], highs[0])])
            case "choice":
                low = self._either(lows[0], highs[0], lows[1:], "min")
                return low, self._either(lows[0], highs[0], highs[1:], "max")
            case "product":
                return reduce(self._times, zip(lows, highs, strict=True))
        if gate.operator in ("all", "any", "sum") or (gate.operator == "call" and first.rises):
            return circuit.apply(gate.operator, lows), circuit.apply(gate.operator, highs)
        places = places_read([gate], Vector.ACTIONS)
        pairs = [self._known[circuit.input(Vector.ACTIONS, place)] for place in places]
        is_settled = circuit.all([circuit.equal(chosen, allowed) for chosen, allowed in pairs])
        low = circuit.choice(is_settled, gate, max(gate.low, -_HUGE))
        return low, circuit.choice(is_settled, gate, min(gate.high, _HUGE))

    def _either(self, surely: Value, maybe: Value, cases: Sequence[Value], extreme: str) -> Value:
        circuit = self._circuit
        yes, no = cases
        if surely is maybe:
            return circuit.choice(surely, yes, no)
        return circuit.choice(surely, yes, circuit.choice(maybe, circuit.extreme(extreme, cases), no))

    def _times(self, left: tuple[Value, Value], right: tuple[Value, Value]) -> tuple[Value, Value]:
        circuit = self._circuit
        if not isinstance(left[0], Gate) and left[0] == left[1]:
            low, high = [circuit.product([left[0], end]) for end in right]
            return (low, high) if left[0] >= 0 else (high, low)
        if bounds(left[0])[0] >= 0 and bounds(right[0])[0] >= 0:
            return circuit.product([left[0], right[0]]), circuit.product([left[1], right[1]])
        corners = [circuit.product(pair) for pair in product(left, right)]
        return circuit.extreme("min", corners), circuit.extreme("max", corners)


class _Completer:
    """Completes sets of actions under conditions that share no action with any other.

    `answers` is a call in the circuit. It gives a truth value for each action of `places`, whether it may be chosen,
    and then one for whether the set can be completed at all.
    """

    def __init__(self, circuit: Circuit, conditions: Sequence[Value], word: str) -> None:
        self._word = word
        self.places = places_read(conditions, Vector.ACTIONS)
        actions = [circuit.input(Vector.ACTIONS, place) for place in self.places]
        # The conditions see the state only through these, so states that agree on them share their answers.
        readers = gates_of(conditions, Vector.ACTIONS)
        read = dict.fromkeys(part for gate in readers for part in gate.arguments if isinstance(part, Gate))
        facts = [gate for gate in read if not reads(gate, Vector.ACTIONS)]
        local: dict[Gate, Value] = {action: circuit.input(Vector.ACTIONS, at) for at, action in enumerate(actions)}
        for at, fact in enumerate(facts):
            vector = Vector.TRUTHS if fact.is_truth else Vector.NUMBERS
            local[fact] = circuit.input(vector, at, fact.low, fact.high, fact.is_whole)
        highest = _Bounds(circuit).highest(circuit.replaced(conditions, local))
        self._may_hold = for_one(highest)
        self._menders = [places_read([condition], Vector.ALLOWED) for condition in highest]
        self._answer = lru_cache(_KEPT_ANSWERS)(self._work_out)
        function = Function(self._answer_columns, len(actions) + len(facts), of_floats=self._answer)
        self.answers = circuit.call(function, *actions, *facts)

    def _answer_columns(self, *rows: Any) -> Any:
        columns = np.stack(np.broadcast_arrays(*rows), axis=1)
        return np.array([self._answer(*column) for column in columns.tolist()], bool).T

    def _work_out(self, *values: float) -> tuple[bool, ...]:
        count = len(self.places)
        chosen = tuple(map(bool, values[:count]))
        facts = values[count:]
        tries = iter(range(MAX_TRIES))
        found = self._completed(facts, chosen, tries)
        if found is None:
            return (False,) * (count + 1)
        possible = set(np.flatnonzero(found).tolist())
        for place in range(count):
            if place not in possible:
                found = self._completed(facts, _with(chosen, place, True), tries)
                possible.update(np.flatnonzero(found or ()).tolist())
        return (*[place in possible and not chosen[place] for place in range(count)], True)

    def _completed(
        self, facts: Sequence[float], chosen: tuple[bool, ...], tries: Iterator[int]
    ) -> tuple[bool, ...] | None:
        """Return a legal set that has these actions, if there is one. The search is depth first."""
        left = [(chosen, (True,) * len(chosen))]
        while left:
            if next(tries, None) is None:
                reason = f"the preconditions are too hard: {MAX_TRIES:,} tries did not settle which actions are legal."
                raise fault_at(self._word, reason)
            chosen, allowed = left.pop()
            if all(self._may_hold(facts, facts, chosen, (), allowed)):
                holding = self._may_hold(facts, facts, chosen, (), chosen)
                if all(holding):
                    return chosen
                menders = self._menders[holding.index(False)]
                place = next(place for place in menders if allowed[place] and not chosen[place])
                left += [(chosen, _with(allowed, place, False)), (_with(chosen, place, True), allowed)]
        return None


def _with(flags: tuple[bool, ...], place: int, flag: bool) -> tuple[bool, ...]:
    return (*flags[:place], flag, *flags[place + 1 :])
