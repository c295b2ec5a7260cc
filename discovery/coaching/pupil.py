"""Grows a list by the edits that spare the coach most."""

from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np

from asprl.discovery.beam import Beam
from asprl.discovery.coaching.coach import Coach, CoachedList
from asprl.discovery.conditions.candidates import Conditions, conditions_for
from asprl.discovery.examples.example import Example
from asprl.discovery.examples.graphs import Batch, Graph
from asprl.discovery.language.relations import Predicate, Rule, Rules
from asprl.discovery.refining.editing import simplifications
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.effects import Model
from asprl.mdp import Indices, starts_of_runs

_LEAST_SAVING = 0.5
"""Half a step, which tells a real difference from a rounding error."""


class _Edit(NamedTuple):
    saving: float
    """An estimate, from the states that are visited now."""
    cost: float
    rules: Rules


class Pupil:
    """Learns from some examples. `simplicity` is what an edit's promise loses for each unit of its conditions' cost."""

    def __init__(
        self, examples: Sequence[Example], model: Model, is_lean: bool, simplicity: float, rng: Random
    ) -> None:
        self._graph = Graph(examples, counts_steps=True)
        self._coach = Coach(self._graph)
        self._model = model
        self._is_lean = is_lean
        self._simplicity = simplicity
        self._rng = np.random.default_rng(rng.getrandbits(32))
        self._is_sampled = np.zeros(self._graph.size, bool)
        for start, example in zip(self._graph.starts, examples, strict=True):
            # These show which conditions only agree on the few states of a plan.
            self._is_sampled[start + self._rng.integers(example.size, size=TUNING.least_sampled_states)] = True
        self._conditions: dict[Predicate, Conditions] = {}

    def learn(self, earlier: Rules = ()) -> Rules:
        best = self._coach.coached(earlier)
        while len(best.rules) < TUNING.max_rules and (better := self._improved(best)):
            best = better
        return self._pruned(best).rules

    def _improved(self, current: CoachedList) -> CoachedList | None:
        """Return the best of the first few edits that any is better among."""
        if not current.visits[current.is_helped].any():
            return None
        self._sample_visits(current)
        edits = self._edits(current)
        for _ in range(TUNING.coached_batches):
            tried = map(self._coach.coached, islice(edits, TUNING.coached_batch))
            best = min([current, *tried], key=lambda one: one.score)
            if best is not current:
                return best
        return None

    def _pruned(self, best: CoachedList) -> CoachedList:
        position = 0
        while simpler := next(islice(simplifications(best.rules), position, None), None):
            tried = self._coach.coached(simpler)
            if tried.score < best.score:
                best = tried
            else:
                position += 1
        return best

    def _sample_visits(self, current: CoachedList) -> None:
        """Work out the conditions again, if the list has come to need help in states that the sample lacks."""
        graph = self._graph
        weights = current.visits * np.where(current.is_helped, TUNING.helped_weight, 1)
        missing = weights * ~self._is_sampled
        if self._conditions and missing.sum() <= TUNING.unsampled_share * weights.sum():
            return
        if missing.any():
            count = min(TUNING.coached_states, int(np.count_nonzero(missing)))
            self._is_sampled[self._rng.choice(graph.size, count, replace=False, p=missing / missing.sum())] = True
        self._sample = Batch(graph.examples, list(map(np.flatnonzero, np.split(self._is_sampled, graph.starts[1:]))))
        self._conditions = conditions_for(self._sample, self._model, self._is_lean)

    def _edits(self, current: CoachedList) -> Iterator[Rules]:
        """Yield edits at the places in the list where help is needed most, the most promising first."""
        rules = current.rules
        deciders = self._graph.deciders(rules)
        help_needed = np.bincount(deciders, current.visits * current.is_helped, len(rules) + 1)
        places = [place for place in np.argsort(-help_needed, kind="stable") if help_needed[place]]
        edits: list[_Edit] = []
        for action in self._conditions:
            pairs = self._sample.origin[self._sample.pairs[action]]
            states = self._graph.pair_state[pairs]
            for place in places[: TUNING.coached_places]:
                is_open = (deciders[states] >= place) & (current.visits[states] > 0)
                edits += self._new_rules(current, action, place, pairs, np.flatnonzero(is_open))
                if place < len(rules) and rules[place].action == action:
                    is_own = is_open & (deciders[states] == place) & current.taken[pairs]
                    edits += self._narrowings(current, place, pairs, np.flatnonzero(is_own))
        hopeful = [edit for edit in edits if edit.saving > 0]
        hopeful.sort(key=lambda edit: round(self._simplicity * edit.cost - np.log(edit.saving), 6))
        # Edits that promise exactly as much are taken to be the same edit.
        distinct = {round(edit.saving, 9): edit.rules for edit in reversed(hopeful)}
        return iter(dict.fromkeys([distinct[round(edit.saving, 9)] for edit in hopeful]))

    def _new_rules(
        self, current: CoachedList, action: Predicate, place: int, sampled: Indices, columns: Indices
    ) -> Iterator[_Edit]:
        """Yield the list with a rule for steps that the coach takes. A state's weight is shared among its pairs."""
        pairs = sampled[columns]
        states = self._graph.pair_state[pairs]
        savings = current.savings[pairs].clip(-2 * TUNING.help_price)
        is_helped = current.is_helped[states]
        is_right = is_helped & (savings > _LEAST_SAVING)
        if not is_right.any():
            return
        losses = (is_helped * TUNING.help_price / 2 - savings).clip(0) * ~is_right
        gain = is_right * savings * current.visits[states] / np.bincount(states, is_right)[states].clip(1)
        harm = losses * current.visits[states] / np.sqrt(np.bincount(states, losses > 0)[states].clip(1))
        for body, cost, truth in Beam(self._conditions[action], columns, gain, self._simplicity).search(harm):
            rules = (*current.rules[:place], Rule(action, body), *current.rules[place:])
            yield _Edit(self._saving(current, pairs[truth]), cost, rules)

    def _narrowings(self, current: CoachedList, place: int, sampled: Indices, columns: Indices) -> Iterator[_Edit]:
        """Yield the list with one more condition in a rule that the coach overrules."""
        rule = current.rules[place]
        pairs = sampled[columns]
        states = self._graph.pair_state[pairs]
        weights = current.visits[states] / np.bincount(states)[states]
        is_wrong = current.savings[pairs] < -_LEAST_SAVING
        if not is_wrong.any():
            return
        gain = weights * ~is_wrong
        harm = weights * is_wrong
        beam = Beam(self._conditions[rule.action], columns, gain, self._simplicity)
        for body, cost, truth in beam.grow(beam.empty, harm, depth=1, width=TUNING.repair_width):
            spared = TUNING.help_price * (harm - gain / 2)[~truth].sum()
            rules = (*current.rules[:place], Rule(rule.action, rule.conditions + body), *current.rules[place + 1 :])
            yield _Edit(spared + self._saving(current, pairs[truth]), cost, rules)

    def _saving(self, current: CoachedList, pairs: Indices) -> float:
        """Return what it saves to take the worst of these pairs, in each state that has any."""
        if not len(pairs):
            return 0.0
        states = self._graph.pair_state[pairs]
        first = starts_of_runs(states)
        worst = np.minimum.reduceat(current.savings[pairs].clip(-2 * TUNING.help_price), first)
        return float(worst @ current.visits[states[first]])
