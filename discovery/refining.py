"""Makes a list shorter, and its plans too, by trying small changes on the real problems."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from asprl.discovery.advice import additions
from asprl.discovery.conditions.language import Literal, Predicate, Rules
from asprl.discovery.editing import flattened, plainer_helpers, reorderings, simplifications
from asprl.discovery.graphs import Graph
from asprl.discovery.judging import Judge, Result

NOISE = 0.005
"""A saving of less than this share of the plans' cost is taken for chance."""
STEPS = 300_000
"""How many steps may be played to try one kind of change."""
MAX_ADDITIONS, SUGGESTIONS = 4, 10


class Refiner:
    """No change is kept that loses a real problem, a variation of one, or a state of a small one.

    A list can work on all training problems by luck, so being shorter alone is no reason to take a risk.
    """

    def __init__(
        self, start: Result, graph: Graph, judge: Judge, stress: Judge, kept: Callable[[Result], None]
    ) -> None:
        self._graph, self._judge, self._stress, self._kept = graph, judge, stress, kept
        self.best = Result(flattened(start.rules), start.rollouts)
        self.stressed = stress.play(self.best.rules)
        self._taken = graph.decide(self.best.rules)[1]
        self._lost = graph.lost(self.best.rules)

    def refine(self, conditions: Mapping[Predicate, list[tuple[float, Literal]]]) -> None:
        self._climb(simplifications, 0.0)
        self._climb(reorderings, NOISE)
        for _ in range(MAX_ADDITIONS):
            suggested = additions(self.best.rules, self._graph, conditions)[:SUGGESTIONS]
            if not any(self._attempt(flattened(rules), NOISE) for rules in suggested):
                break
        size = None
        while size != (size := self.best.size):
            self._climb(simplifications, 0.0)
            self._climb(plainer_helpers, 2 * NOISE)

    def _climb(self, edits: Callable[[Rules], Iterable[Rules]], margin: float) -> None:
        """Go round the edits, keeping each that is better, until none is or the steps are used up."""
        limit, position, refused = self._judge.steps + STEPS, 0, 0
        candidates = list(edits(self.best.rules))
        while refused < len(candidates) and self._judge.steps < limit:
            if self._attempt(candidates[position % len(candidates)], margin):
                candidates, refused = list(edits(self.best.rules)), 0
            else:
                position, refused = (position + 1) % len(candidates), refused + 1

    def _attempt(self, rules: Rules, margin: float) -> bool:
        """Keep the rules if they are better by the margin, or shorter and no different in what they do."""
        self._judge.check()
        taken = self._graph.decide(rules)[1]
        alike = np.array_equal(taken, self._taken)
        lost = self._lost if alike else self._graph.lost(rules)
        if lost > self._lost and not self.best.failures:
            return False
        result = self._judge.challenge(rules, self.best, 0.0 if alike else margin)
        if result is None or not result.beats(self.best, 0.0 if alike and result.is_like(self.best) else margin):
            return False
        if result.failures < self.best.failures:
            self.stressed = self._stress.play(rules)
        elif lost <= self._lost and (stressed := self._stress.challenge(rules, self.stressed, -1.0)):
            self.stressed = stressed
        else:
            return False
        self.best, self._taken, self._lost = result, taken, lost
        self._kept(result)
        return True
