"""Makes a list shorter, and its plans too, by trying small changes on the real problems."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from asprl.discovery.examples.graphs import Graph
from asprl.discovery.language.relations import Rule, Rules, size
from asprl.discovery.playing.judging import Games, PlayedList
from asprl.discovery.refining.advice import Options, additions
from asprl.discovery.refining.editing import flattened, openings, plainer_helpers, reorderings, simplifications
from asprl.discovery.tuning import TUNING


class Refiner:
    """A list that is being improved. `on_kept` is told of each change that is kept.

    A list can work on all real problems by luck, so being shorter or cheaper is no reason to take a risk: such a
    change may lose no real problem, no variation of one, and no state of a small one. There are two exceptions.
    A change that solves more real problems is kept whatever it does to the others. And with many real problems, a
    rule is dropped that no problem's start leads to.
    """

    def __init__(
        self, start: PlayedList, graph: Graph, real: Games, varied: Games, on_kept: Callable[[PlayedList], None]
    ) -> None:
        self._graph = graph
        self._real = real
        self._varied = varied
        self._on_kept = on_kept
        self._tried: set[tuple[int, int]] = set()
        self.best = replace(start, rules=flattened(start.rules))
        self.best_varied = varied.play(self.best.rules)
        self._measure_best()

    def refine(self, options: Options) -> None:
        """Drop, move and add rules and conditions."""
        self._simplify()
        self._climb(reorderings, partial(self._keep_if_better, margin=TUNING.noise))
        self._climb(partial(openings, options=options), partial(self._keep_if_better, margin=TUNING.noise))
        for _ in range(TUNING.max_additions):
            suggested = additions(self.best.rules, self._graph, options)[: TUNING.suggestions]
            if not any(self._keep_if_better(flattened(rules), TUNING.noise) for rules in suggested):
                break
        self._simplify()

    def tidy(self) -> None:
        """Leave out the rules that are never needed, and the parts of helpers that make no difference."""
        is_shrinking = True
        while is_shrinking:
            before = self.best.size
            if len(self._real.problems) >= TUNING.many_problems:
                self._drop_unused()
            self._climb(plainer_helpers, partial(self._keep_if_better, margin=0.0, must_be_alike=True))
            self._simplify()
            is_shrinking = self.best.size != before

    def _simplify(self) -> None:
        self._climb(simplifications, partial(self._keep_if_better, margin=0.0))

    def _drop_unused(self) -> None:
        """Keep the rules that decide a step of a game, or can do so from the start of a small problem."""
        rules = self.best.rules
        reached = self._graph.reached(self._taken)
        solved = [rollout for rollout in self.best_varied.rollouts if rollout.success]
        deciders = {index for rollout in [*self.best.rollouts, *solved] for index in rollout.fired}
        deciders.update(np.unique(self._graph.deciders(rules)[reached]).tolist())
        used = [rule for index, rule in enumerate(rules) if index in deciders]
        # A rule that a used one only narrows is what catches the rest, however seldom that is.
        fewer = tuple(
            [rule for index, rule in enumerate(rules) if index in deciders or any(_narrows(u, rule) for u in used)]
        )
        if len(fewer) < len(rules):
            self._keep(self._real.play(fewer), self._varied.play(fewer))

    def _climb(self, edits: Callable[[Rules], Iterable[Rules]], keep: Callable[[Rules], bool]) -> None:
        """Go round the edits, until none is kept or the steps are used up."""
        limit = self._real.steps + TUNING.climb_steps
        candidates = list(edits(self.best.rules))
        position = 0
        refused = 0
        while refused < len(candidates) and self._real.steps < limit:
            if keep(candidates[position % len(candidates)]):
                candidates = list(edits(self.best.rules))
                refused = 0
            else:
                position = (position + 1) % len(candidates)
                refused += 1

    def _keep_if_better(self, rules: Rules, margin: float, must_be_alike: bool = False) -> bool:
        """Keep the rules if they are better by the margin, and return whether they were."""
        lost = self._lost_if_promising(rules, must_be_alike)
        if lost is None:
            return False
        played = self._real.challenge(rules, self.best, margin)
        if played is None or not played.beats(self.best, margin):
            return False
        if must_be_alike and not played.is_like(self.best):
            return False
        varied = None
        if played.failures < self.best.failures:
            varied = self._varied.play(rules)
        elif lost <= self._score.lost:
            varied = self._varied.challenge(rules, self.best_varied, 0.0 if must_be_alike else -TUNING.varied_tolerance)
        if varied:
            self._keep(played, varied)
        return varied is not None

    def _lost_if_promising(self, rules: Rules, must_be_alike: bool) -> int | None:
        """Return how many states of the small problems the rules lose, or None if they are not worth playing."""
        graph = self._graph
        solves_all = not self.best.failures
        decided, taken = graph.decide(rules)
        if np.array_equal(taken, self._taken):
            return None if solves_all and size(rules) >= self.best.size else self._score.lost
        # Many edits come to the same thing, and the first speaks for all.
        key = hash(np.packbits(taken).tobytes()), size(rules)
        if must_be_alike or key in self._tried:
            return None
        self._tried.add(key)
        lost, cost = graph.score(graph.distances(decided, taken))
        is_dearer = lost == self._score.lost and cost > (1 + graph.tolerance) * self._score.cost
        if is_dearer and solves_all and graph.is_real:
            return None
        if lost > self._score.lost and (solves_all or graph.has_chance):
            return None
        return lost

    def _keep(self, played: PlayedList, varied: PlayedList) -> None:
        self.best = played
        self.best_varied = varied
        self._measure_best()
        self._on_kept(played)

    def _measure_best(self) -> None:
        decided, self._taken = self._graph.decide(self.best.rules)
        self._score = self._graph.score(self._graph.distances(decided, self._taken))


def _narrows(rule: Rule, wider: Rule) -> bool:
    return rule.action == wider.action and set(wider.conditions) < set(rule.conditions)
