"""The independent chances of one step of a world in ASP, and ways to throw them.

A seed must give the same episode whether a step is thrown, listed or sampled, because stored runs are replayed. So
`as_listed` and `as_sampled` use their random numbers just as those two do, where the sampler takes the dice one by one.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from hashlib import blake2b
from itertools import accumulate, groupby
from math import prod
from operator import attrgetter, itemgetter
from random import Random

from asprl import limits
from asprl.records import Answer, Atom
from asprl.reserved import DIE, NO_DICE, SIDE, WRAP
from asprl.terms import order, quoted, read_term

Throw = tuple[str, ...]
"""For each die, the atom that it guessed, or else the `chance` atom that it shows."""

_FLOAT_BITS = 53
"""The precision of `Random.random`."""


class _Die:
    """Its sides stand in the order in which the sampler lists them: last in clingo's order first."""

    def __init__(self, sides: Iterable[Atom]) -> None:
        ordered = sorted(sides, key=lambda side: order(read_term(side[0])), reverse=True)
        self.names = [name for name, _, _ in ordered]
        self.facts = [f"chance({name},{weight})" if guess == "()" else guess for name, weight, guess in ordered]
        self.weights = [int(weight) for _, weight, _ in ordered]
        self.total = sum(self.weights)
        self.rank = order(read_term(self.names[-1]))
        self.multiplier = _scrambled(self.names[-1]) | 1
        self._bounds = list(accumulate(self.weights))

    def at(self, share: float) -> str:
        """Return the side that lies at this share of the total weight, which is below 1."""
        return self.facts[bisect(self._bounds, share * self.total)]


class Dice:
    def __init__(self, dice: Iterable[_Die]) -> None:
        self._dice = sorted(dice, key=attrgetter("rank"))
        self.outcomes = prod([len(die.names) for die in self._dice])
        """How many throws there are, those of weight 0 included."""
        self.are_certain = all(die.total in die.weights for die in self._dice)

    def as_listed(self, share: float) -> Throw:
        """Return the throw at this share of the total weight, were all throws sorted by their text."""
        weights = [die.total for die in self._dice]
        """For each die, that of the sides that have not been passed over."""
        total = prod(weights)
        left = int(share * 2**_FLOAT_BITS) * total >> _FLOAT_BITS
        shown: dict[int, str] = {}
        # Of the throws that are still in question, those with the first open side come before all others.
        for _, number, weight, fact in self._sides_by_text:
            if number in shown:
                continue
            with_side = total // weights[number] * weight
            if left < with_side:
                shown[number] = fact
                total = with_side
            else:
                left -= with_side
                total -= with_side
                weights[number] -= weight
        return tuple([shown[number] for number in range(len(self._dice))])

    def as_sampled(self, seed: str) -> Throw:
        rng = Random(quoted(seed))
        return tuple([die.at(rng.random()) for die in self._dice])

    def with_luck(self, luck: int) -> Throw:
        """Return a throw in which a die's side depends on `luck` and that die alone, whichever others there are."""
        number = _scrambled(str(luck))
        # Multiply-shift hashing: the high bits of the products are as good as independent.
        return tuple([die.at(((number * die.multiplier & 2**128 - 1) >> 80) / 2**48) for die in self._dice])

    @cached_property
    def _sides_by_text(self) -> list[tuple[str, int, int, str]]:
        """The name of each side, the number of its die, its weight and its fact."""
        return sorted(
            (name, number, weight, fact)
            for number, die in enumerate(self._dice)
            for name, weight, fact in zip(die.names, die.weights, die.facts, strict=True)
        )


def _scrambled(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=16).digest())


@lru_cache(maxsize=2**12)
def dice_in(answer: Answer) -> Dice | None:
    """Return the dice that the solver has listed, or None if it found more to the step, or they are not sound."""
    sides = [atom for atom in answer if atom[0] == SIDE]
    found = [_die(tuple([atom[2:] for atom in own])) for _, own in groupby(sides, itemgetter(1))]
    counts = Counter(map(itemgetter(0), answer))
    if None in found or counts[DIE] != len(found) or counts[NO_DICE] or counts[WRAP]:
        return None
    # Two instances of a rule that have the same sides are one die. Sharing only some of them is a constraint.
    dice = {tuple(die.facts): die for die in found if die}.values()
    names = [name for die in dice for name in die.names]
    return Dice(dice) if len(set(names)) == len(names) else None


@lru_cache(maxsize=2**14)
def _die(sides: Sequence[Atom]) -> _Die | None:
    if len(sides) > limits.PART_ANSWERS or not all(weight.isdigit() for _, weight, _ in sides):
        return None
    die = _Die(sides)
    return die if die.total else None
