"""A circuit: ground formulas as a graph, in which what is constant is worked out and what is equal is shared.

A value is a node or a constant. A truth value counts as 0 or 1, and an object as its place.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntFlag
from functools import partial, reduce
from math import inf, isfinite, nextafter
from typing import Any, TypeAlias

import numpy as np

from asprl.environment.rddl.functions import FUNCTIONS, Function

MAX_NODES = 500_000
_BELOW_ONE = nextafter(1, 0)


class Source(IntFlag):
    """The inputs of a circuit. Each is a vector."""

    TRUTHS = 1
    NUMBERS = 2
    ACTIONS = 4
    LUCK = 8
    ALLOWED = 16
    """While a set of actions is being completed: those that it has or may still get."""


class TooManyNodes(Exception):
    pass


class Node:
    """An operator on its arguments. Those of an `input` are its source and its place there.

    The value is known to lie between `low` and `high`. Nodes are numbered so that arguments come first.
    """

    __slots__ = ("arguments", "high", "is_truth", "is_whole", "low", "number", "operator", "sources")
    operator: str
    arguments: tuple[Any, ...]
    low: float
    high: float
    is_truth: bool
    is_whole: bool
    sources: int
    number: int


Value: TypeAlias = Node | float


def bounds(value: Value) -> tuple[float, float]:
    return (value.low, value.high) if isinstance(value, Node) else (value, value)


def is_truth(value: Value) -> bool:
    return value.is_truth if isinstance(value, Node) else isinstance(value, bool)


def is_whole(value: Value) -> bool:
    return value.is_whole if isinstance(value, Node) else float(value).is_integer()


def reads(value: object, sources: int) -> bool:
    return isinstance(value, Node) and value.sources & sources != 0


def nodes_of(roots: Iterable[Value], reading: int = ~0) -> list[Node]:
    """Return the nodes that some values are made of, arguments first: all, or those that read certain sources."""
    reading = int(reading)
    found: set[Node] = set()
    left = list(roots)
    while left:
        value = left.pop()
        if isinstance(value, Node) and value.sources & reading and value not in found:
            found.add(value)
            left += value.arguments
    return sorted(found, key=lambda node: node.number)


def places_read(roots: Iterable[Value], source: Source) -> list[int]:
    return sorted(node.arguments[1] for node in nodes_of(roots, source) if node.operator == "input")


def independent_groups(values: Sequence[Value], source: Source) -> list[list[int]]:
    """Group the places of `values` so that no two groups read the same input of a source."""
    readers = defaultdict(list)
    read = [places_read([value], source) for value in values]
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
    """Makes nodes. A node's operator is the name of the method that makes it."""

    def __init__(self) -> None:
        self._nodes: dict[tuple[Any, ...], Node] = {}

    def input(self, source: Source, place: int, low: float = 0, high: float = 1, is_whole: bool = True) -> Node:
        """Any source but `NUMBERS` and `LUCK` holds truth values."""
        is_number = source in (Source.NUMBERS, Source.LUCK)
        arguments = (source, place, low, high, is_whole)
        node = self._node("input", arguments, low, high, is_whole, not is_number)
        node.sources = int(source)
        return node

    def luck(self, place: int) -> Node:
        return self.input(Source.LUCK, place, 0.0, _BELOW_ONE, is_whole=False)

    def apply(self, operator: str, arguments: Sequence[Any]) -> Value:
        method: Callable[..., Value] = getattr(self, operator)
        return method(arguments) if operator in ("all", "any", "sum", "product") else method(*arguments)

    def replaced(self, roots: Sequence[Value], replacements: Mapping[Node, Value]) -> list[Value]:
        """Return the values as they are with other values in place of some nodes."""
        new: dict[Any, Value] = dict(replacements.items())
        sources = 0
        for node in replacements:
            sources |= node.sources
        for node in nodes_of(roots, sources):
            if node not in new and any(argument in new for argument in node.arguments):
                new[node] = self.apply(node.operator, [new.get(argument, argument) for argument in node.arguments])
        return [new.get(root, root) for root in roots]

    def negation(self, value: Value) -> Value:
        if not isinstance(value, Node):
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
        if not isinstance(left, Node):
            return self.equal(right, left) if isinstance(right, Node) else left == right
        low, high = bounds(right)
        if left.high < low or high < left.low:
            return False
        if left.is_truth and right in (0, 1):
            return left if right else self.negation(left)
        return self._truth("equal", (left, right))

    def choice(self, test: Value, yes: Value, no: Value) -> Value:
        if not isinstance(test, Node):
            return yes if test else no
        if yes == no:
            return yes
        if is_truth(yes) and is_truth(no):
            if yes is True or no is True:
                return self.any([test, no] if yes is True else [self.negation(test), yes])
            return self.any([self.all([test, yes]), self.all([self.negation(test), no])])
        if no == 0 and not isinstance(yes, Node) and isfinite(yes):
            return self.product([yes, test])
        ends = [*bounds(yes), *bounds(no)]
        return self._node("choice", (test, yes, no), min(ends), max(ends), is_whole(yes) and is_whole(no))

    def sum(self, parts: Iterable[Value]) -> Value:
        """Truth values with the same factor are counted first, which is far quicker than adding floats."""
        constant = 0.0
        by_factor: dict[float, list[Node]] = {}
        others: list[Value] = []
        for part in parts:
            if not isinstance(part, Node):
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
        numbers: list[Node] = []
        for part in parts:
            if isinstance(part, Node):
                (truths if part.is_truth else numbers).append(part)
            elif part == 0:
                return 0.0
            else:
                constant *= part
        test = self.all(truths)
        factors: list[Value] = [*([constant] if constant != 1 else []), *numbers]
        if not isinstance(test, Node):
            return self._product(factors) if test else 0.0
        if any(node.operator != "input" and not isfinite(node.high - node.low) for node in numbers):
            return self.choice(test, self._product(factors), 0.0)
        return self._product([*factors, test])

    def difference(self, left: Value, right: Value) -> Value:
        return self.sum([left, self.product([-1.0, right])])

    def quotient(self, left: Value, right: Value) -> Value:
        if not isinstance(left, Node) and not isinstance(right, Node):
            return divide(left, right)
        low, high = bounds(right)
        if low <= 0 <= high:
            return self._node("quotient", (left, right), -inf, inf, False)
        ends = [a / b if isfinite(b) else 0.0 for a in bounds(left) for b in (low, high)]
        return self._node("quotient", (left, right), min(ends), max(ends), False)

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
        return self._node("call", (function, *arguments), low, high, whole)

    def extreme(self, name: str, values: Iterable[Value]) -> Value:
        """Return the `min` or the `max`."""
        return reduce(partial(self.call, FUNCTIONS[name]), values)

    def item(self, truths: Any, place: int) -> Value:
        """One of the truth values that a call returns."""
        return self._truth("item", (truths, place)) if isinstance(truths, Node) else bool(truths[place])

    def _junction(self, operator: str, parts: Iterable[Value], decisive: bool) -> Value:
        kept: dict[Node, None] = {}
        for part in parts:
            if isinstance(part, Node):
                kept[part] = None
            elif bool(part) == decisive:
                return decisive
        if len(kept) < 2:
            return next(iter(kept), not decisive)
        if any(node.operator == "negation" and node.arguments[0] in kept for node in kept):
            return decisive
        return self._truth(operator, tuple(kept))

    def _sum(self, terms: Sequence[Value]) -> Value:
        if len(terms) < 2:
            return terms[0] if terms else 0.0
        lows, highs = zip(*map(bounds, terms), strict=True)
        return self._node("sum", tuple(terms), sum(lows), sum(highs), all(map(is_whole, terms)))

    def _product(self, factors: Sequence[Value]) -> Value:
        if len(factors) < 2:
            return factors[0] if factors else 1.0
        low = high = 1.0
        for factor in factors:
            ends = [a * b if a and b else 0.0 for a in (low, high) for b in bounds(factor)]
            low, high = min(ends), max(ends)
        return self._node("product", tuple(factors), low, high, all(map(is_whole, factors)))

    def _truth(self, operator: str, arguments: tuple[Any, ...]) -> Node:
        return self._node(operator, arguments, 0, 1, True, True)

    def _node(
        self, operator: str, arguments: tuple[Any, ...], low: float, high: float, whole: bool, truth: bool = False
    ) -> Node:
        node = self._nodes.get((operator, arguments))
        if node is None:
            if len(self._nodes) >= MAX_NODES:
                raise TooManyNodes
            node = Node()
            node.operator = operator
            node.arguments = arguments
            node.low, node.high = (low, high) if low <= high else (-inf, inf)  # Infinities may have cancelled.
            node.is_whole = whole
            node.is_truth = truth
            node.number = len(self._nodes)
            node.sources = 0
            for argument in arguments:
                if isinstance(argument, Node):
                    node.sources |= argument.sources
            self._nodes[operator, arguments] = node
        return node


def divide(left: float, right: float) -> float:
    """Divide as NumPy does, by zero too."""
    return left / right if right else left * inf


def _are_constant(*values: Value) -> bool:
    return not any(isinstance(value, Node) for value in values)


def _is_weighted_truth(node: Node) -> bool:
    arguments = node.arguments
    is_pair = node.operator == "product" and len(arguments) == 2
    return is_pair and not isinstance(arguments[0], Node) and is_truth(arguments[1])
