"""The lines that a card may have, and cards with a new idea in them."""

from collections.abc import Iterator, Sequence
from itertools import permutations, product
from random import Random
from typing import TypeVar

import numpy as np

from asprl.discovery.continuous.cards import ALWAYS, ONE, Card, Condition, Line, NumericWorld
from asprl.discovery.continuous.samples import Sample

T = TypeVar("T")
_MOST_TUNED = 72
"""Lines. An evolution strategy is slow with more, so where there are many numbers, each round takes some."""
_MOST_VALUES = 8
"""A whole number with no more values than this may stand for a kind of thing, so a line can ask for each value."""
_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_SHIFTS = (-0.6, -0.25, -0.1, 0.1, 0.25, 0.6)
"""Of the number's spread."""
_LARGEST_FACTOR = 1_000_000
"""Of a number that stands in its fact as it is. The product of a larger one might overflow."""
_REVERSAL_SHARE = 0.25
_FACTOR_SHARE = 0.6
_LOUDNESS = (1, 3, 10)
"""Where its condition holds, an exception weighs so many times as much as the rest of the card."""
_ALIKE = 3
"""If the elements of an array differ more in their spreads, they are not of one kind."""
_LEAST_SHARE = 0.02
"""Of the states, in which a condition has to hold."""


class Proposer:
    def __init__(self, world: NumericWorld, sample: Sample, rng: Random) -> None:
        self._world = world
        self._sample = sample
        self._rng = rng
        self._actions = range(len(world.actions))
        self._varying = [number for number, spread in enumerate(sample.spreads) if spread]
        self._factors = list(filter(self._may_multiply, self._varying))

    def lines_around(self, card: Card) -> list[Line]:
        """Return the card's lines, and others to tune with them.

        Those are a constant and each number as a factor, both everywhere and under each of the card's conditions.
        """
        constants = [line for condition in [ALWAYS, *card.conditions] for line in self._lines(ONE, condition)]
        lines = dict.fromkeys([*card.lines, *constants, *self._array_lines()])
        plain = [(factor, ALWAYS) for factor in self._factors] + [(ONE, kind) for kind in self._kinds()]
        conditional = [(factor, one) for one in card.conditions for factor in self._factors_under(one)]
        most = max(_MOST_TUNED, len(lines) + 2 * len(self._actions))
        for factor, condition in [*self._shuffled(plain), *self._shuffled(conditional)]:
            if len(lines) < most:
                lines |= dict.fromkeys(self._lines(factor, condition))
        return list(lines)

    def first_cards(self, count: int) -> list[Card]:
        """Return up to so many cards that each take one action, or let one number decide between two."""
        cards = [Card((line,), (1.0,)) for line in self._lines(ONE, ALWAYS)]
        cards += [Card((line,), (sign,)) for line in self._array_lines() for sign in (1.0, -1.0)]
        contrasts = self._shuffled(list(product(self._factors, permutations(self._actions, 2))))
        for factor, (up, down) in contrasts[: count // 2]:
            cards += [self._contrast(up, down, factor, ALWAYS, zero) for zero in self._zeros(factor, ALWAYS)]
        return list(dict.fromkeys(cards))

    def exceptions(self, card: Card, count: int) -> Iterator[Card]:
        """Yield so many variants of a card, each of which acts differently under a new condition."""
        conditions = [*self._kinds(), *self._thresholds()]
        conditions = [one for one in conditions if _LEAST_SHARE < self._sample.holds(one).mean() < 1 - _LEAST_SHARE]
        strength = self._sample.strength(card) or 1.0
        for _ in range(count if conditions else 0):
            condition = self._rng.choice(conditions)
            if card.lines and self._rng.random() < _REVERSAL_SHARE:
                change = _reversal(card, condition)
            else:
                factors = self._factors_under(condition)
                factor = self._rng.choice(factors) if factors and self._rng.random() < _FACTOR_SHARE else ONE
                up, down = self._rng.sample(self._actions, 2)
                change = self._contrast(up, down, factor, condition, self._rng.choice(self._zeros(factor, condition)))
                local = self._sample.strength(change) / np.sqrt(self._sample.holds(condition).mean())
                scale = float(self._rng.choice(_LOUDNESS) * strength / local) if local else 0.0
                change = Card(change.lines, tuple([scale * points for points in change.points]))
            own = card.by_line
            yield Card.of(own | {line: own.get(line, 0) + points for line, points in change.by_line.items()})

    def shifts(self, card: Card) -> Iterator[Card]:
        """Yield the card with one of its thresholds moved."""
        for old, shift in product(card.conditions, _SHIFTS):
            step = shift * float(self._sample.spreads[old.number])
            step = round(step) if self._sample.is_whole[old.number] else step
            new = Condition(old.number, old.low + step, old.high + step)
            if old.low != old.high and new not in card.conditions:
                lines = [line._replace(condition=new) if line.condition == old else line for line in card.lines]
                yield Card(tuple(lines), card.points)

    def _contrast(self, up: int, down: int, factor: int, condition: Condition, zero: float) -> Card:
        """Return a card that prefers `up` where the factor is above `zero`, and `down` where it is below."""
        points: dict[Line, float] = {}
        for action, sign in (up, 1.0), (down, -1.0):
            points[Line((action,), (ONE,), condition)] = -sign * zero
            points[Line((action,), (factor,), condition)] = sign
        return Card.of(points)

    def _zeros(self, factor: int, condition: Condition) -> list[float]:
        """Return where a factor might change sides: in the middle of its values, or at 0 if it has both signs."""
        values = self._sample.states[:, factor]
        return [self._sample.middle(factor, condition), *[0.0] * bool(values.min() < 0 < values.max())]

    def _lines(self, factor: int, condition: Condition) -> list[Line]:
        return [Line((action,), (factor,), condition) for action in self._actions]

    def _array_lines(self) -> Iterator[Line]:
        """Yield a line for each array that has an element for each action, or for all but one."""
        arrays: dict[str, dict[int, int]] = {}
        for number, quantity in enumerate(self._world.quantities):
            if len(quantity.indices) == 1:
                arrays.setdefault(quantity.name, {})[quantity.indices[0]] = number
        for elements in arrays.values():
            is_usable = set(elements) <= set(self._world.actions) and set(elements.values()) <= set(self._factors)
            spreads = self._sample.spreads[list(elements.values())]
            are_alike = spreads.max() <= _ALIKE * spreads.min()
            if is_usable and are_alike and len(elements) >= max(2, len(self._actions) - 1):
                yield Line(tuple(map(self._world.actions.index, elements)), tuple(elements.values()))

    def _kinds(self) -> Iterator[Condition]:
        for number in self._varying:
            values = np.unique(self._sample.states[:, number]).tolist()
            if self._sample.is_whole[number] and 2 < len(values) <= _MOST_VALUES:
                yield from [Condition(number, value, value) for value in values]

    def _thresholds(self) -> Iterator[Condition]:
        for number in self._varying:
            values = self._sample.states[:, number]
            for least in np.unique(np.quantile(values, _QUANTILES, method="nearest")).tolist():
                if self._sample.is_whole[number]:
                    least = max(least, float(values.min()) + 1)
                yield Condition(number, low=least)
                yield Condition(number, high=least - 1 if self._sample.is_whole[number] else least)

    def _factors_under(self, condition: Condition) -> list[int]:
        """A number that has only one value there would be a constant in disguise."""
        states = self._sample.states[self._sample.holds(condition)]
        return [factor for factor in self._factors if len(states) and np.ptp(states[:, factor])]

    def _may_multiply(self, number: int) -> bool:
        fits = self._world.quantities[number].is_real or abs(self._sample.states[:, number]).max() <= _LARGEST_FACTOR
        return bool(fits and self._sample.is_finite[number])

    def _shuffled(self, items: Sequence[T]) -> list[T]:
        return self._rng.sample(items, len(items))


def _reversal(card: Card, condition: Condition) -> Card:
    """Return the lines that turn a card's plain preferences round where a condition holds."""
    plain = {line: points for line, points in card.by_line.items() if line.condition == ALWAYS}
    return Card.of({line._replace(condition=condition): -2 * points for line, points in plain.items()})
