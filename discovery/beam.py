"""A beam search among the conjunctions of one action's conditions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from asprl.discovery.conditions.candidates import Conditions
from asprl.discovery.language.relations import Body
from asprl.discovery.tuning import TUNING
from asprl.mdp import Flags, Indices, Values


class Conjunction(NamedTuple):
    body: Body
    cost: float
    truth: Flags
    """For each of the beam's pairs, whether the body holds."""


class Beam:
    """Looks for conjunctions that hold of pairs with much gain and little harm.

    `columns` picks the pairs from those that `conditions` has, and `price` is what a unit of cost takes off a score.
    """

    def __init__(self, conditions: Conditions, columns: Indices, gain: Values, price: float) -> None:
        self.empty = Conjunction((), 0.0, np.ones(len(columns), bool))
        self._conditions = conditions
        self._gain = gain
        self._price = price
        self._truth = conditions.truth[:, columns]
        self._matrix = self._truth.T.astype(np.float32)

    def search(self, harm: Values) -> Iterator[Conjunction]:
        """Yield the empty conjunction, each condition that serves the goal, and what the beam finds."""
        yield self.empty
        for literal in self._conditions.purposes:
            yield self._extended(self.empty, self._conditions.literals.index(literal), positive=True)
        yield from self.grow(self.empty, harm, TUNING.beam_depth, TUNING.beam_width)

    def grow(self, start: Conjunction, harm: Values, depth: int, width: int) -> Iterator[Conjunction]:
        """Yield conjunctions with up to `depth` more conditions: the shorter first, and from lenient to strict."""
        beam = [start]
        seen = {start.truth.tobytes()}
        for _ in range(depth):
            if not beam or not self._conditions.literals:
                return
            beam = self._step(beam, harm, width, seen)
            yield from beam

    def _step(self, beam: list[Conjunction], harm: Values, width: int, seen: set[bytes]) -> list[Conjunction]:
        """Return the best extensions for each strictness. Arrays are by conjunction, sign and condition."""
        weights = np.array([each * one.truth for one in beam for each in (self._gain, harm)], np.float32)
        where_true = weights @ self._matrix
        where_false = weights.sum(axis=1)[:, None] - where_true
        sums = np.stack([where_false, where_true], axis=1).clip(0)
        gains = sums[0::2] + 1e-9
        harms = sums[1::2]
        costs = np.array([one.cost for one in beam])[:, None, None] + self._conditions.costs
        harmless_scores = np.log(gains) - self._price * costs
        grown: list[Conjunction] = []
        for strictness in TUNING.strictness:
            scores = harmless_scores - 2 * np.log1p(strictness * harms / gains)
            full = len(grown) + width
            for flat in _best_first(scores.ravel()):
                parent, positive, index = np.unravel_index(flat, gains.shape)
                longer = self._extended(beam[parent], int(index), bool(positive))
                if longer.truth.any() and longer.truth.tobytes() not in seen:
                    seen.add(longer.truth.tobytes())
                    grown.append(longer)
                    if len(grown) == full:
                        break
        return grown

    def _extended(self, start: Conjunction, index: int, positive: bool) -> Conjunction:
        literal = self._conditions.literals[index]
        body = (*start.body, literal if positive else literal.negated())
        cost = start.cost + self._conditions.costs[index] + (0.0 if positive else TUNING.negated_condition_cost)
        return Conjunction(body, cost, start.truth & (self._truth[index] == positive))


def _best_first(scores: Values) -> Indices:
    """Return the places of the highest scores. They are rounded, so that the order is the same on every machine."""
    best = np.argpartition(-scores, min(TUNING.beam_scan, len(scores) - 1))[: TUNING.beam_scan]
    return best[np.lexsort((best, -scores[best].round(4)))]
