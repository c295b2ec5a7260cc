"""Makes a list shorter, and its plans too, by trying small changes on the real problems."""

from collections.abc import Callable, Iterable

import numpy as np

from asprl.discovery.conditions.language import Rules, size
from asprl.discovery.examples.graphs import Graph
from asprl.discovery.playing.judging import Judge, Result
from asprl.discovery.refining.advice import Options, additions
from asprl.discovery.refining.editing import flattened, plainer_helpers, reorderings, simplifications

NOISE = 0.005
"""A saving of less than this share of the plans' cost is taken for chance."""
STEPS = 400_000
"""How many steps may be played to try one kind of change."""
MAX_ADDITIONS, SUGGESTIONS = 4, 10
MANY_PROBLEMS = 20
"""With fewer, a rule that none of them needs may well be needed by the next."""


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
        self._measure_best()
        self._refused: set[tuple[int, int]] = set()

    def refine(self, options: Options) -> None:
        self._climb(simplifications, 0.0)
        self._climb(reorderings, NOISE)
        for _ in range(MAX_ADDITIONS):
            suggested = additions(self.best.rules, self._graph, options)[:SUGGESTIONS]
            if not any(self._attempt(flattened(rules), NOISE) for rules in suggested):
                break
        self._climb(simplifications, 0.0)

    def tidy(self) -> None:
        """Leave out the rules that are never needed, and the parts of helpers that make no difference."""
        before = None
        while before != (before := self.best.size):
            if len({problem for problem, _ in self._judge.games}) >= MANY_PROBLEMS:
                self._drop_unused()
            self._climb(plainer_helpers, None)
            self._climb(simplifications, 0.0)

    def _drop_unused(self) -> None:
        """A rule is used if it decides a step of a real problem, or can do so from the start of a small one."""
        rules, graph = self.best.rules, self._graph
        reached = graph.reached(self._taken)
        used = {index for rollout in self.best.rollouts for index in rollout.fired}
        used.update(np.unique(graph.deciders(rules)[reached]).tolist())
        # A rule that an earlier one only narrows is what catches the rest, however seldom that is.
        narrowed = [rule for index, rule in enumerate(rules) if index in used]
        used.update([
            index
            for index, rule in enumerate(rules)
            if any(rule.action == other.action and set(rule.conditions) < set(other.conditions) for other in narrowed)
        ])  # fmt: skip
        if len(fewer := tuple([rule for index, rule in enumerate(rules) if index in used])) < len(rules):
            self.stressed = self._stress.play(fewer)
            self._keep(self._judge.play(fewer))

    def _climb(self, edits: Callable[[Rules], Iterable[Rules]], margin: float | None) -> None:
        """Go round the edits, keeping each that is better, until none is or the steps are used up."""
        limit, position, refused = self._judge.steps + STEPS, 0, 0
        candidates = list(edits(self.best.rules))
        while refused < len(candidates) and self._judge.steps < limit:
            if self._attempt(candidates[position % len(candidates)], margin):
                candidates, refused = list(edits(self.best.rules)), 0
            else:
                position, refused = (position + 1) % len(candidates), refused + 1

    def _attempt(self, rules: Rules, margin: float | None) -> bool:
        """Keep the rules if they are better by the margin. With none, they must be shorter and do the same."""
        self._judge.check()
        best, graph = self.best, self._graph
        decided, taken = graph.decide(rules)
        if np.array_equal(taken, self._taken):
            if size(rules) >= best.size and not best.failures:
                return False
            lost = self._lost
        else:
            # Many edits come to the same thing, and the first speaks for all.
            key = hash(np.packbits(taken).tobytes()), size(rules)
            if margin is None or key in self._refused:
                return False
            self._refused.add(key)
            lost, cost = graph.score(graph.distances(decided, taken, free=False))
            if graph.is_real and not best.failures and lost == self._lost and cost > (1 + graph.tolerance) * self._cost:
                return False
            if lost > self._lost and (graph.has_chance or not best.failures):
                return False
        result = self._judge.challenge(rules, best, margin or 0.0)
        if result is None or not result.beats(best, margin or 0.0) or (margin is None and not result.is_like(best)):
            return False
        if result.failures < best.failures:
            self.stressed = self._stress.play(rules)
        elif lost <= self._lost and (stressed := self._stress.challenge(rules, self.stressed, -1.0)):
            self.stressed = stressed
        else:
            return False
        self._keep(result)
        return True

    def _keep(self, result: Result) -> None:
        self.best = result
        self._measure_best()
        self._kept(result)

    def _measure_best(self) -> None:
        decided, self._taken = self._graph.decide(self.best.rules)
        self._lost, self._cost = self._graph.score(self._graph.distances(decided, self._taken, free=False))
