"""A circuit: ground formulas as a graph, in which what is constant is worked out and what is equal is shared.

A value is a gate or a constant. A truth value counts as 0 or 1, and an object as its place.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntFlag
from functools import partial, reduce
from math import inf, isfinite, nextafter
from typing import Any, TypeAlias

import numpy as np

from asprl.environment.rddl.functions import FUNCTIONS, Function

MAX_OPERANDS = 500_000
"""Python takes about a kilobyte to compile each."""
_BELOW_ONE = nextafter(1, 0)


class Vector(IntFlag):
    """What a circuit reads its inputs from."""

    TRUTHS = 1
    NUMBERS = 2
    ACTIONS = 4
    LUCK = 8
    ALLOWED = 16
    """While a set of actions is being completed: those that it has or may still get."""


class TooManyOperands(Exception):
    """A circuit has outgrown `MAX_OPERANDS`."""


class Gate:
    """An operator on its arguments. Those of an `input` are its vector and its place there.

    The value is known to lie between `low` and `high`. Gates are numbered so that arguments come first.
    """

    __slots__ = ("arguments", "high", "is_truth", "is_whole", "low", "number", "operator", "vectors")
    operator: str
    arguments: tuple[Any, ...]
    low: float
    high: float
    is_truth: bool
    is_whole: bool
    vectors: int
    number: int


Value: TypeAlias = Gate | float


def bounds(value: Value) -> tuple[float, float]:
    return (value.low, value.high) if isinstance(value, Gate) else (value, value)


def is_truth(value: Value) -> bool:
    return value.is_truth if isinstance(value, Gate) else isinstance(value, bool)


def is_whole(value: Value) -> bool:
    return value.is_whole if isinstance(value, Gate) else float(value).is_integer()


def reads(value: object, vectors: int) -> bool:
    return isinstance(value, Gate) and value.vectors & vectors != 0


def gates_of(roots: Iterable[Value], reading: int = ~0) -> list[Gate]:
    """Return the gates that some values are made of, arguments first: all, or those that read certain vectors."""
    reading = int(reading)
    found: set[Gate] = set()
    left = list(roots)
    while left:
        value = left.pop()
        if isinstance(value, Gate) and value.vectors & reading and value not in found:
            found.add(value)
            left += value.arguments
    return sorted(found, key=lambda gate: gate.number)


def places_read(roots: Iterable[Value], vector: Vector) -> list[int]:
    return sorted(gate.arguments[1] for gate in gates_of(roots, vector) if gate.operator == "input")


def independent_groups(values: Sequence[Value], vector: Vector) -> list[list[int]]:
    """Group the places of `values` so that no two groups read the same input of a vector."""
    readers = defaultdict(list)
    read = [places_read([value], vector) for value in values]
    for index, places in enumerate(read):
        for place in places:
            readers[place].append(index)
    groups = []
    grouped = set()
    for first in range(len(values)):
        if first not in grouped:
            group = [first]
            grouped.add(first)
            for index in group:
                joined = {other for place in read[index] for other in readers.pop(place, ())} - grouped
                group += sorted(joined)
                grouped |= joined
            groups.append(group)
    return groups


class Circuit:
    """Makes gates. A gate's operator is the name of the method that makes it."""

    def __init__(self) -> None:
        self._gates: dict[tuple[Any, ...], Gate] = {}
        self._operands = 0

    def input(self, vector: Vector, place: int, low: float = 0, high: float = 1, is_whole: bool = True) -> Gate:
        """Any vector but `NUMBERS` and `LUCK` holds truth values."""
        is_number = vector in (Vector.NUMBERS, Vector.LUCK)
        arguments = (vector, place, low, high, is_whole)
        gate = self._gate("input", arguments, low, high, is_whole, not is_number)
        gate.vectors = int(vector)
        return gate

    def luck(self, place: int) -> Gate:
        return self.input(Vector.LUCK, place, 0.0, _BELOW_ONE, is_whole=False)

    def apply(self, operator: str, arguments: Sequence[Any]) -> Value:
        method: Callable[..., Value] = getattr(self, operator)
        return method(arguments) if operator in ("all", "any", "sum", "product") else method(*arguments)

    def replaced(self, roots: Sequence[Value], replacements: Mapping[Gate, Value]) -> list[Value]:
        """Return the values as they are with other values in place of some gates."""
        new: dict[Any, Value] = dict(replacements.items())
        vectors = 0
        for gate in replacements:
            vectors |= gate.vectors
        for gate in gates_of(roots, vectors):
            if gate not in new and any(argument in new for argument in gate.arguments):
                new[gate] = self.apply(gate.operator, [new.get(argument, argument) for argument in gate.arguments])
        return [new.get(root, root) for root in roots]

    def negation(self, value: Value) -> Value:
        if not isinstance(value, Gate):
            return not value
        return value.arguments[0] if value.operator == "negation" else self._truth("negation", (value,))

    def all(self, parts: Iterable[Value]) -> Value:
        return self._junction("all", parts, decisive=False)

    def any(self, parts: Iterable[Value]) -> Value:
        return self._junction("any", parts, decisive=True)

    def less(self, left: Value, right: Value) -> Value:
        left_low, left_high = bounds(left)
        right_low, right_high = bounds(right)
        if left_high < right_low or left_low >= right_high or _are_constant(left, right):
            return left_high < right_low
        return self._truth("less", (left, right))

    def at_most(self, left: Value, right: Value) -> Value:
        left_low, left_high = bounds(left)
        right_low, right_high = bounds(right)
        if left_high <= right_low or left_low > right_high or _are_constant(left, right):
            return left_high <= right_low
        return self._truth("at_most", (left, right))

    def equal(self, left: Value, right: Value) -> Value:
        if not isinstance(left, Gate):
            return self.equal(right, left) if isinstance(right, Gate) else left == right
        low, high = bounds(right)
        if left.high < low or high < left.low:
            return False
        if left.is_truth and right in (0, 1):
            return left if right else self.negation(left)
        return self._truth("equal", (left, right))

    def choice(self, test: Value, yes: Value, no: Value) -> Value:
        if not isinstance(test, Gate):
            return yes if test else no
        if yes == no:
            return yes
        if is_truth(yes) and is_truth(no):
            if yes is True or no is True:
                return self.any([test, no] if yes is True else [self.negation(test), yes])
            return self.any([self.all([test, yes]), self.all([self.negation(test), no])])
        if no == 0 and not isinstance(yes, Gate) and isfinite(yes):
            return self.product([yes, test])
        ends = [*bounds(yes), *bounds(no)]
        return self._gate("choice", (test, yes, no), min(ends), max(ends), is_whole(yes) and is_whole(no))

    def sum(self, parts: Iterable[Value]) -> Value:
        """Truth values with the same factor are counted first, which is far quicker than adding floats."""
        constant = 0.0
        by_factor: dict[float, list[Gate]] = {}
        others: list[Value] = []
        for part in parts:
            if not isinstance(part, Gate):
                constant += part
            elif part.is_truth:
                by_factor.setdefault(1.0, []).append(part)
            elif _is_weighted_truth(part):
                by_factor.setdefault(part.arguments[0], []).append(part.arguments[1])
            else:
                others.append(part)
        terms = [self.product([factor, self._sum(truths)]) for factor, truths in by_factor.items()]
        return self._sum([*terms, *others, *([constant] if constant else [])])

    def product(self, parts: Iterable[Value]) -> Value:
        """Zero times anything is zero, even times what cannot be worked out."""
        constant = 1.0
        truths: list[Value] = []
        numbers: list[Gate] = []
        for part in parts:
            if isinstance(part, Gate):
                (truths if part.is_truth else numbers).append(part)
            elif part == 0:
                return 0.0
            else:
                constant *= part
        test = self.all(truths)
        factors: list[Value] = [*([constant] if constant != 1 else []), *numbers]
        if not isinstance(test, Gate):
            return self._product(factors) if test else 0.0
        if any(gate.operator != "input" and not isfinite(gate.high - gate.low) for gate in numbers):
            return self.choice(test, self._product(factors), 0.0)
        return self._product([*factors, test])

    def difference(self, left: Value, right: Value) -> Value:
        return self.sum([left, self.product([-1.0, right])])

    def quotient(self, left: Value, right: Value) -> Value:
        if not isinstance(left, Gate) and not isinstance(right, Gate):
            return divide(left, right)
        low, high = bounds(right)
        if low <= 0 <= high:
            return self._gate("quotient", (left, right), -inf, inf, False)
        ends = [a / b if isfinite(b) else 0.0 for a in bounds(left) for b in (low, high)]
        return self._gate("quotient", (left, right), min(ends), max(ends), False)

    def call(self, function: Function, *arguments: Value) -> Value:
        def result(numbers: Iterable[Any]) -> Any:
            with np.errstate(all="ignore"):
                return function.scalar()(*map(float, numbers))

        if _are_constant(*arguments):
            constant: float = result(arguments)
            return constant
        ends = zip(*map(bounds, arguments), strict=True)
        low, high = map(result, ends) if function.rises else (-inf, inf)
        whole = function.rounds or (function.keeps_whole and all(map(is_whole, arguments)))
        return self._gate("call", (function, *arguments), low, high, whole)

    def extreme(self, name: str, values: Iterable[Value]) -> Value:
        """Return the `min` or the `max`."""
        return reduce(partial(self.call, FUNCTIONS[name]), values)

    def item(self, truths: Any, place: int) -> Value:
        """One of the truth values that a call returns."""
        return self._truth("item", (truths, place)) if isinstance(truths, Gate) else bool(truths[place])

    def _junction(self, operator: str, parts: Iterable[Value], decisive: bool) -> Value:
        kept: dict[Gate, None] = {}
        for part in parts:
            if isinstance(part, Gate):
                kept[part] = None
            elif bool(part) == decisive:
                return decisive
        if len(kept) < 2:
            return next(iter(kept), not decisive)
        if any(gate.operator == "negation" and gate.arguments[0] in kept for gate in kept):
            return decisive
        return self._truth(operator, tuple(kept))

    def _sum(self, terms: Sequence[Value]) -> Value:
        if len(terms) < 2:
            return terms[0] if terms else 0.0
        lows, highs = zip(*map(bounds, terms), strict=True)
        return self._gate("sum", tuple(terms), sum(lows), sum(highs), all(map(is_whole, terms)))

    def _product(self, factors: Sequence[Value]) -> Value:
        if len(factors) < 2:
            return factors[0] if factors else 1.0
        low = high = 1.0
        for factor in factors:
            ends = [a * b if a and b else 0.0 for a in (low, high) for b in bounds(factor)]
            low, high = min(ends), max(ends)
        return self._gate("product", tuple(factors), low, high, all(map(is_whole, factors)))

    def _truth(self, operator: str, arguments: tuple[Any, ...]) -> Gate:
        return self._gate(operator, arguments, 0, 1, True, True)

    def _gate(
        self, operator: str, arguments: tuple[Any, ...], low: float, high: float, whole: bool, truth: bool = False
    ) -> Gate:
        gate = self._gates.get((operator, arguments))
        if gate is None:
            self._operands += 1 if operator == "input" else len(arguments)
            if self._operands > MAX_OPERANDS:
                raise TooManyOperands
            gate = Gate()
            gate.operator = operator
            gate.arguments = arguments
            gate.low, gate.high = (low, high) if low <= high else (-inf, inf)  # Infinities may have cancelled.
            gate.is_whole = whole
            gate.is_truth = truth
            gate.number = len(self._gates)
            gate.vectors = 0
            for argument in arguments:
                if isinstance(argument, Gate):
                    gate.vectors |= argument.vectors
            self._gates[operator, arguments] = gate
        return gate


def divide(left: float, right: float) -> float:
    """Divide as NumPy does, by zero too."""
    return left / right if right else left * inf


def _are_constant(*values: Value) -> bool:
    return not any(isinstance(value, Gate) for value in values)


def _is_weighted_truth(gate: Gate) -> bool:
    arguments = gate.arguments
    is_pair = gate.operator == "product" and len(arguments) == 2
    return is_pair and not isinstance(arguments[0], Gate) and is_truth(arguments[1])
