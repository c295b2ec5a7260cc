"""From a card over real numbers to one that a program can hold: bands of round widths, and whole points."""

from collections import Counter
from collections.abc import Sequence
from math import ceil, floor, gcd, inf, log, log10
from typing import NamedTuple

import numpy as np

from asprl.discovery.continuous.cards import ALWAYS, ONE, Card, Condition, Line, NumericWorld, Quantity, Widths
from asprl.discovery.continuous.samples import Sample


class Fineness(NamedTuple):
    points: float
    """About the most that a line gives for each band."""
    bands: float
    """So many bands of one number change a score by as much as scores usually differ."""


LADDER = tuple(
    Fineness(*pair)
    for pair in [
        (1, 2),
        (1, 5),
        (2, 3),
        (2, 8),
        (1.4, 20),
        (3, 5),
        (3, 15),
        (5, 8),
        (5, 25),
        (8, 15),
        (8, 50),
        (20, 50),
    ]
)
FINEST = Fineness(50, 100)


def rounded(card: Card, sample: Sample, world: NumericWorld, fineness: Fineness) -> Card:
    """The more a number weighs, the narrower its bands, so that each adds about the same error to a score."""
    strength = sample.strength(card) or 1.0
    widths = _widths(card, sample, strength, fineness.bands)
    quantities = world.quantities
    if world.needs_one_width:
        real = [number for number, quantity in enumerate(quantities) if quantity.is_real]
        widths |= dict.fromkeys(real, min([widths[number] for number in real if number in widths], default=1.0))
    units = {number: widths.get(number, 1.0) for number in range(ONE, len(quantities))}
    factors = {factor for line in card.lines for factor in line.factors} - {ONE}
    # A whole number may have more values than a real one gets bands, and its points must not be rounded away.
    bands = max([fineness.bands, *[sample.spreads[factor] for factor in factors if sample.is_whole[factor]]])
    point = strength / (fineness.points * bands)
    worth = {line: point / units[line.factors[0]] for line in card.lines}
    points = {line: round(own / worth[line]) for line, own in card.by_line.items() if not line.is_constant}
    # The constants make up for the rounding of the others, which matters if a number stays far from 0.
    constants = [line for line in card.lines if line.is_constant]
    errors = Card.of({line: card.by_line[line] - own * worth[line] for line, own in points.items()})
    if constants:
        columns = sample.worth(constants).reshape(-1, len(constants))
        amends = np.linalg.lstsq(columns, sample.scores(errors).ravel())[0].tolist()
        points |= {
            line: round((card.by_line[line] + more) / point) for line, more in zip(constants, amends, strict=True)
        }
    banded = Counter[Line]()
    for line, own in points.items():
        banded[line._replace(condition=_in_bands(line.condition, units[line.condition.number]))] += own
    divisor = gcd(*banded.values()) or 1
    whole = {line: own // divisor for line, own in banded.items() if own}
    return Card.of(_with_default(whole, sample.action_count), _for_all(widths, sample, quantities))


def _with_default(points: dict[Line, int], action_count: int) -> dict[Line, int]:
    """Where all the bands are 0, only a constant keeps the step from being left to chance. It gets half a point."""
    if not points or any(line.is_constant and line.condition == ALWAYS for line in points):
        return points
    default = min(range(action_count), key=lambda action: sum([action in line.actions for line in points]))
    return {line: 2 * own for line, own in points.items()} | {Line((default,), (ONE,)): 1}


def _widths(card: Card, sample: Sample, strength: float, bands: float) -> dict[int, float]:
    """Return the width for each number that the card reads."""
    widths: dict[int, float] = {}

    def at_most(number: int, width: float) -> None:
        if number != ONE:
            widths[number] = 1.0 if sample.is_whole[number] else min(widths.get(number, inf), _round_width(width))

    for line, points in card.by_line.items():
        for factor in line.factors:
            at_most(factor, min(strength / (bands * abs(points)), sample.spreads[factor] / 2 or inf))
        at_most(line.condition.number, sample.spreads[line.condition.number] / bands or 1.0)
    for line in card.lines:
        if len(line.factors) > 1:
            widths |= dict.fromkeys(line.factors, min([widths[factor] for factor in line.factors]))
    return widths


def _for_all(widths: dict[int, float], sample: Sample, quantities: Sequence[Quantity]) -> Widths:
    """If the numbers that are read share a width, the others get it too. It then serves arrays of any length."""
    used = {width for number, width in widths.items() if quantities[number].is_real}

    def width_of(number: int) -> float:
        if number in widths or len(used) == 1:
            return widths.get(number, min(used))
        return 1.0 if sample.is_whole[number] else _round_width(sample.spreads[number] or 1.0)

    return tuple([width_of(number) if one.is_real else None for number, one in enumerate(quantities)])


def _round_width(width: float) -> float:
    """Return the nearest of 1, 2 and 5 times a power of ten."""
    power = floor(log10(width))
    return min([float(f"{digit}e{power}") for digit in (1, 2, 5, 10)], key=lambda one: abs(log(one / width)))


def _in_bands(condition: Condition, width: float) -> Condition:
    """A band meets the condition if its middle does."""
    if condition == ALWAYS:
        return condition
    number, low, high = condition
    low, high = round(low / width, 6), round(high / width, 6)  # Or 3 / 0.1 would lie just below 30.
    return Condition(number, low if low == -inf else ceil(low), high if high == inf else floor(high))
