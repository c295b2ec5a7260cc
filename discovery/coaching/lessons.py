"""A series of coached lists, each learnt with some more small problems that an earlier one failed from their starts."""

from collections.abc import Iterator
from itertools import compress, cycle
from random import Random

import numpy as np

from asprl.discovery.coaching.pupil import Pupil
from asprl.discovery.counterexamples import states_of
from asprl.discovery.examples.bank import Bank
from asprl.discovery.examples.corridors import with_short_corridors
from asprl.discovery.examples.example import Example
from asprl.discovery.examples.graphs import Graph
from asprl.discovery.language.relations import Rules
from asprl.discovery.playing.judging import Games, PlayedList
from asprl.discovery.playing.rollouts import Player, Rollout
from asprl.discovery.problems import Problem
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.effects import Model


class Lessons:
    """Learns from the `first` examples at first. The problems of `games` must be ones that can be cut."""

    def __init__(self, first: list[Example], bank: Bank, model: Model, games: Games, rng: Random) -> None:
        self._examples = first
        self._bank = bank
        self._model = model
        self._games = games
        self._rng = rng
        self._plan = cycle(TUNING.lessons)
        self._best: PlayedList | None = None
        self._last: PlayedList | None = None

    def lists(self) -> Iterator[PlayedList]:
        """Yield lists until several in a row lose no fewer games. Another call goes on from there."""
        stalls = 0
        while stalls < TUNING.coached_patience:
            best = self._best
            self._last = self._games.play(self._learn())
            stalls = 0 if best is None or self._last.failures < best.failures else stalls + 1
            if best is None or self._last.beats(best):
                self._best = self._last
            yield self._last

    def _learn(self) -> Rules:
        is_lean, kept_share = next(self._plan)
        if failed := self._best if kept_share == 1 else self._last:
            self._add(self._counterexamples(failed))
        kept = [rule for rule in (self._best.rules if self._best else ()) if self._rng.random() < kept_share]
        simplicity = self._rng.choice(TUNING.coached_simplicities)
        return Pupil(self._examples, self._model, is_lean, simplicity, self._rng).learn(tuple(kept))

    def _add(self, new: list[Example]) -> None:
        """Make room by dropping the largest of the earlier examples."""
        old = sorted(self._examples, key=lambda example: len(example.costs))
        while old and sum([len(example.costs) for example in [*old, *new]]) > TUNING.coached_pairs:
            old.pop()
        self._examples = old + new

    def _counterexamples(self, played: PlayedList) -> list[Example]:
        """Return small problems that a list fails from their starts: from the bank, and cut from a lost game."""
        known = {example.problem.start for example in self._examples}
        failed = [one for one in _failed(self._bank.graph, played.rules) if one.problem.start not in known]
        found = failed[: TUNING.counterexamples - 1]
        lost = self._games.stuck(played)
        for limit in TUNING.coached_cuts if lost else ():
            example = self._cut(played.rules, *self._rng.choice(lost), limit)
            if example and example.problem.start not in known and _failed(Graph([example]), played.rules):
                return [*found, example]
        return found

    def _cut(self, rules: Rules, problem: Problem, trial: int, rollout: Rollout, limit: int) -> Example | None:
        """Cut a lost game down at its start, on the way or at its end. No cut may fill over half of a lesson."""
        cutter = self._bank.cutter
        on_the_way, end = states_of(Player(problem), rules, trial, rollout)
        state = self._rng.choice(self._rng.choice([[problem.start], [end], on_the_way]) or [end])
        state = with_short_corridors(state, cutter.norms.maps, problem.constants, self._rng)
        cutter.norms.observe(state)
        example = cutter.cut(problem, state, limit, self._rng)
        return example if example and 2 * len(example.costs) < TUNING.coached_pairs else None


def _failed(graph: Graph, rules: Rules) -> list[Example]:
    """Return the examples in which the rules can fail from the start, smallest first."""
    is_lost = np.isinf(graph.followed(rules)[graph.starts])
    return sorted(compress(graph.examples, is_lost), key=lambda example: example.size)
