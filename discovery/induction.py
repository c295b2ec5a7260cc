"""Learns a decision list from listed examples, one rule at a time.

A rule is accepted if every state can still reach the goal when the worst action that the rules match is taken, and
the best one wherever no rule matches yet. So a rule need not be optimal, but it cannot lead into a dead end or a loop.

A region has many states that no sensible list comes to, such as those with a doorway blocked. There, only the states
that the rules and the best actions lead through from the start need a rule, and a way to the goal.
"""

import heapq
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from asprl.discovery.beam import Beam, Conjunction
from asprl.discovery.conditions.candidates import Conditions
from asprl.discovery.examples.example import Distances
from asprl.discovery.examples.graphs import Batch, Graph
from asprl.discovery.language.relations import Literal, Predicate, Rule, Rules
from asprl.discovery.refining.editing import simplifications
from asprl.discovery.tuning import TUNING, Preferences
from asprl.mdp import Flags, Indices, starts_of_runs


class Induction:
    """A list that is being learnt on `graph`. `sample` has some of its states, on which `conditions` were evaluated."""

    def __init__(
        self, graph: Graph, sample: Batch, conditions: dict[Predicate, Conditions], preferences: Preferences
    ) -> None:
        self._graph = graph
        self._sample = sample
        self._conditions = conditions
        self._preferences = preferences
        self._sure = graph.viable & ~graph.guessed
        """Undecided states must get by with these pairs. If they could step out of a region, any rule would do."""
        self._needed = np.full(graph.size, graph.is_whole)
        decided, taken = graph.decide(())
        self._take(decided, taken, graph.distances(decided, taken, self._sure))
        self._first_regret = self._graph.regret(self._distances)
        """It serves in the states that are not needed, which the rules may have lost."""

    def learn(self, earlier: Rules = ()) -> Rules:
        """Return a list that decides as many states as it safely can, without what makes no difference.

        It starts with the `earlier` rules that are safe, or that more conditions make safe.
        """
        rules = list(filter(None, map(self._kept, earlier)))
        while not self._decided[self._needed].all() and len(rules) < TUNING.max_rules:
            rule = self._next_rule()
            if rule is None:
                break
            rules.append(rule)
        return _pruned(tuple(rules), self._graph)

    def _kept(self, rule: Rule) -> Rule | None:
        pairs = self._graph.matched(rule)
        pairs = pairs[~self._decided[self._graph.pair_state[pairs]]]
        if not len(pairs) or self._take_or_blame(pairs, self._graph.regret(self._distances)) is None:
            return rule
        return self._next_rule(rule)

    def _next_rule(self, wider: Rule | None = None) -> Rule | None:
        """Accept the best rule that is safe, if any. With `wider`, only that rule with more conditions is tried."""
        states = self._graph.pair_state
        regret = np.where(self._needed[states], self._graph.regret(self._distances), self._first_regret)
        queue = _Queue(self._graph, regret, ~self._decided[states], self._needed, self._preferences)
        for action, conditions in self._conditions.items():
            if wider is None or wider.action == action:
                queue.propose(action, conditions, self._sample.origin[self._sample.pairs[action]], wider)
        repairs = 0
        for _ in range(TUNING.max_trials):
            candidate = queue.pop()
            if candidate is None:
                break
            blamed = self._take_or_blame(candidate.pairs, regret)
            if blamed is None:
                return candidate.rule
            if candidate.repairs < TUNING.repairs_per_rule and repairs < TUNING.repairs:
                repairs += 1
                queue.repair(candidate, blamed)
        return None

    def _take_or_blame(self, pairs: Indices, regret: Distances) -> Flags | None:
        """Take these pairs if no state is lost by it. Otherwise return the pairs that are to blame."""
        graph = self._graph
        worst = regret[pairs].max()
        if worst >= TUNING.fatal_regret:
            return np.asarray(regret >= TUNING.fatal_regret)
        decided = self._decided.copy()
        decided[graph.pair_state[pairs]] = True
        taken = self._taken.copy()
        taken[pairs] = True
        distances = graph.distances(decided, taken, self._sure) if worst or not graph.is_whole else self._distances
        if (np.isinf(distances) > self._lost)[: graph.size][self._needed].any():
            blamed: Flags = (regret > 0) & np.isinf(distances[graph.successors].min(axis=0))
            return blamed
        self._take(decided, taken, distances)
        return None

    def _take(self, decided: Flags, taken: Flags, sure_distances: Distances) -> None:
        graph = self._graph
        self._decided = decided
        self._taken = taken
        self._lost = np.isinf(sure_distances)
        self._distances = sure_distances
        if not graph.is_whole:
            best = self._sure & ~decided[graph.pair_state] & (graph.regret(sure_distances) == 0)
            self._needed |= graph.reached(taken | best)
            self._distances = graph.distances(decided, taken, graph.viable)


@dataclass(order=True)
class _RankedRule:
    rank: float
    rule: Rule = field(compare=False)
    conjunction: Conjunction = field(compare=False)
    pairs: Indices = field(compare=False)
    """Those that it matches in states that are still undecided."""
    repairs: int = field(compare=False)


class _ActionSearch(NamedTuple):
    beam: Beam
    pairs: Indices
    """The beam's pairs, by their numbers in the graph."""
    scope: float
    """The weight of the undecided states in which the action can be optimal."""
    purposes: set[Literal]


class _Queue:
    """The candidates for the next rule, best first. `regret` and `undecided` are by pair, and `needed` is by state."""

    def __init__(
        self, graph: Graph, regret: Distances, undecided: Flags, needed: Flags, preferences: Preferences
    ) -> None:
        self._graph = graph
        self._regret = regret
        self._undecided = undecided
        self._needed = needed
        self._weights = graph.weights * np.where(needed, 1.0, TUNING.unneeded_weight)
        self._preferences = preferences
        self._heap: list[_RankedRule] = []
        self._offered: set[int] = set()
        self._searches: dict[Predicate, _ActionSearch] = {}

    def pop(self) -> _RankedRule | None:
        return heapq.heappop(self._heap) if self._heap else None

    def propose(self, action: Predicate, conditions: Conditions, sampled_pairs: Indices, wider: Rule | None) -> None:
        """Add rules that match an action where it is optimal. Each state's gain is shared by its optimal pairs."""
        graph = self._graph
        columns = np.flatnonzero(self._undecided[sampled_pairs])
        pairs = sampled_pairs[columns]
        states = graph.pair_state[pairs]
        optimal = self._regret[pairs] == 0
        if not self._needed[states[optimal]].any():
            return
        gain = optimal * self._weights[states] / np.bincount(states[optimal], minlength=graph.size)[states].clip(1)
        own = graph.pairs[action]
        suited = np.unique(graph.pair_state[own[self._undecided[own] & (self._regret[own] == 0)]])
        beam = Beam(conditions, columns, gain, self._preferences.simplicity)
        self._searches[action] = _ActionSearch(beam, pairs, self._weights[suited].sum(), set(conditions.purposes))
        # A step in the wrong direction has a regret of 2, and is to weigh as much as a right one.
        harm = self._regret[pairs] * self._weights[states] / 2
        conjunctions = beam.search(harm)
        if wider:
            start = Conjunction(wider.conditions, 0.0, np.isin(pairs, graph.matched(wider)))
            conjunctions = chain([start], beam.grow(start, harm, depth=1, width=TUNING.beam_width))
        for conjunction in conjunctions:
            self._offer(action, conjunction, repairs=0)

    def repair(self, refused: _RankedRule, blamed: Flags) -> None:
        """Add the rule with one more condition, which keeps it from the blamed pairs."""
        beam, pairs, *_ = self._searches[refused.rule.action]
        harm = TUNING.blame * blamed[pairs] * self._weights[self._graph.pair_state[pairs]]
        for conjunction in beam.grow(refused.conjunction, harm, depth=1, width=TUNING.repair_width):
            self._offer(refused.rule.action, conjunction, refused.repairs + 1)

    def _offer(self, action: Predicate, conjunction: Conjunction, repairs: int) -> None:
        """Queue a rule by the share that it decides of the states that suit its action, its cost and its waste."""
        graph = self._graph
        rule = Rule(action, conjunction.body)
        pairs = graph.matched(rule)
        pairs = pairs[self._undecided[pairs]]
        key = hash((pairs.tobytes(), round(conjunction.cost)))
        if not self._needed[graph.pair_state[pairs]].any() or key in self._offered:
            return
        self._offered.add(key)
        first = starts_of_runs(graph.pair_state[pairs])
        weights = self._weights[graph.pair_state[pairs[first]]]
        worst = np.maximum.reduceat(self._regret[pairs], first).clip(0, TUNING.counted_waste)
        waste = (weights * worst).sum() / weights.sum()
        share = min(weights.sum() / self._searches[action].scope, 1)
        score = np.log(share) - self._preferences.simplicity * conjunction.cost - self._preferences.thrift * waste
        if self._searches[action].purposes.isdisjoint(rule.conditions):
            score -= self._preferences.aim
        heapq.heappush(self._heap, _RankedRule(-round(score, 6), rule, conjunction, pairs, repairs))


def _pruned(rules: Rules, graph: Graph) -> Rules:
    """Leave out the rules and conditions that lose no state, and hardly lengthen the plans."""
    score = graph.score(graph.followed(rules))
    position = 0
    while True:
        simpler = next(islice(simplifications(rules), position, None), None)
        if not simpler:
            return rules
        new = graph.score(graph.followed(simpler))
        if new.lost < score.lost or (new.lost == score.lost and new.cost <= (1 + graph.tolerance) * score.cost):
            rules = simpler
            score = new
        else:
            position += 1
