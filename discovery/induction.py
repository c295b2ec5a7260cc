"""Learns a decision list from listed examples, one rule at a time.

A rule is accepted if every state can still reach the goal when the worst action that the rules match is taken, and
the best one wherever no rule matches yet. So a rule need not be optimal, but it cannot lead into a dead end or a loop.
"""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from asprl.discovery.conditions.candidates import Conditions
from asprl.discovery.conditions.language import Body, Predicate, Rule, Rules
from asprl.discovery.examples.example import Distances, starts_of_runs
from asprl.discovery.examples.graphs import Batch, Graph
from asprl.discovery.problems import Flags, Indices, Values

MAX_RULES = 24
MAX_TRIALS = 120
"""How many candidates are solved for, before the search for the next rule gives up."""
_FATAL = 30.0
"""The regret of an action that leads to a dead end."""


class Preferences(NamedTuple):
    """What a rule's score loses for each unit of its conditions' cost, and for each step that it wastes."""

    simplicity: float
    thrift: float


class _Node(NamedTuple):
    body: Body
    cost: float
    truth: Flags


@dataclass(order=True)
class _Candidate:
    rank: float
    rule: Rule = field(compare=False)
    node: _Node = field(compare=False)
    pairs: Indices = field(compare=False)
    repairs: int = field(compare=False)


class _Beam:
    """Searches conjunctions of one action's conditions, on the sample's pairs in states that are still undecided."""

    def __init__(self, conditions: Conditions, columns: Indices, pairs: Indices, gain: Values, price: float) -> None:
        self.conditions, self.pairs, self.gain, self.price = conditions, pairs, gain, price
        self.truth = conditions.truth[:, columns]
        self.matrix = self.truth.T.astype(np.float32)
        self.root = _Node((), 0.0, np.ones(len(pairs), bool))

    def extended(self, node: _Node, index: int, positive: bool = True) -> _Node:
        literal = self.conditions.literals[index]
        body = (*node.body, literal if positive else literal.negated())
        cost = node.cost + self.conditions.costs[index] + (0.0 if positive else 0.05)
        return _Node(body, cost, node.truth & (self.truth[index] == positive))

    def grow(self, start: _Node, harm: Values, depth: int, width: int) -> Iterator[_Node]:
        """Yield conjunctions with much gain and little harm, from lenient to strict."""
        nodes, seen = [start], {start.truth.tobytes()}
        for _ in range(depth if self.conditions.literals else 0):
            weights = np.array([w * node.truth for node in nodes for w in (self.gain, harm)], np.float32)
            where_true = weights @ self.matrix
            sums = np.stack([weights.sum(axis=1)[:, None] - where_true, where_true], axis=1).clip(0)
            gains, harms = sums[0::2] + 1e-9, sums[1::2]
            costs = np.array([node.cost for node in nodes])[:, None, None] + self.conditions.costs
            plain = np.log(gains) - self.price * costs
            grown: list[_Node] = []
            for strictness in (1, 8, 100):
                scores = (plain - 2 * np.log1p(strictness * harms / gains)).ravel()
                best = np.argpartition(-scores, min(40, len(scores) - 1))[:40]
                full = len(grown) + width
                for flat in best[np.lexsort((best, -scores[best].round(4)))]:
                    parent, positive, index = np.unravel_index(flat, gains.shape)
                    node = self.extended(nodes[parent], int(index), bool(positive))
                    if node.truth.any() and node.truth.tobytes() not in seen:
                        seen.add(node.truth.tobytes())
                        grown.append(node)
                        if len(grown) == full:
                            break
            yield from grown
            nodes = grown
            if not nodes:
                return


class Induction:
    def __init__(
        self,
        graph: Graph,
        sample: Batch,
        conditions: dict[Predicate, Conditions],
        preferences: Preferences,
        check: Callable[[], None],
    ) -> None:
        self.graph, self.sample, self.conditions = graph, sample, conditions
        self.preferences, self.check = preferences, check
        self.decided, self.taken = graph.decide(())
        self.distances = graph.distances(self.decided, self.taken, free=True)

    def learn(self) -> Rules:
        """Return a list that decides as many states as it safely can."""
        rules: list[Rule] = []
        while not self.decided.all() and len(rules) < MAX_RULES and (rule := self._next_rule()):
            rules.append(rule)
        return tuple(rules)

    def _next_rule(self) -> Rule | None:
        graph = self.graph
        after = self.distances[graph.successors].min(axis=0) + graph.costs
        self.regret = np.nan_to_num(after - self.distances[graph.pair_state], nan=_FATAL).clip(0, _FATAL)
        self.regret[self.regret < 1e-3] = 0
        self.undecided = ~self.decided[graph.pair_state]
        self.queue: list[_Candidate] = []
        self.tried: set[int] = set()
        self.beams: dict[Predicate, _Beam] = {}
        self.scope: dict[Predicate, float] = {}
        for action in self.conditions:
            self.check()
            self._propose(action)
        repairs = 0
        for _ in range(MAX_TRIALS):
            if not self.queue:
                break
            self.check()
            candidate = heapq.heappop(self.queue)
            blamed = self._accept(candidate.pairs)
            if blamed is None:
                return candidate.rule
            if candidate.repairs < 3 and repairs < 25:
                repairs += 1
                beam = self.beams[candidate.rule.action]
                harm = 3 * blamed[beam.pairs] * graph.weights[graph.pair_state[beam.pairs]]
                for node in beam.grow(candidate.node, harm, depth=1, width=2):
                    self._offer(candidate.rule.action, node, candidate.repairs + 1)
        return None

    def _propose(self, action: Predicate) -> None:
        graph, conditions = self.graph, self.conditions[action]
        pairs = self.sample.origin[self.sample.pairs[action]]
        columns = np.flatnonzero(self.undecided[pairs])
        pairs = pairs[columns]
        states, best = graph.pair_state[pairs], self.regret[pairs] == 0
        if not best.any():
            return
        gain = best * graph.weights[states] / np.bincount(states[best], minlength=graph.size)[states].clip(1)
        own = graph.pairs[action]
        suited = np.unique(graph.pair_state[own[self.undecided[own] & (self.regret[own] == 0)]])
        self.scope[action] = graph.weights[suited].sum()
        beam = self.beams[action] = _Beam(conditions, columns, pairs, gain, self.preferences.simplicity)
        self._offer(action, beam.root)
        for literal in conditions.purposes:
            self._offer(action, beam.extended(beam.root, conditions.literals.index(literal)))
        for node in beam.grow(beam.root, self.regret[pairs] * graph.weights[states] / 2, depth=3, width=4):
            self._offer(action, node)

    def _offer(self, action: Predicate, node: _Node, repairs: int = 0) -> None:
        """Queue a rule by the share that it decides of the states that suit its action, its cost and its waste."""
        rule = Rule(action, node.body)
        pairs = self.graph.matched(rule)
        pairs = pairs[self.undecided[pairs]]
        key = hash((pairs.tobytes(), round(node.cost)))
        if not len(pairs) or key in self.tried:
            return
        self.tried.add(key)
        first = starts_of_runs(self.graph.pair_state[pairs])
        weights = self.graph.weights[self.graph.pair_state[pairs[first]]]
        waste = (weights * np.maximum.reduceat(self.regret[pairs], first).clip(0, 3)).sum() / weights.sum()
        share = min(weights.sum() / self.scope[action], 1)
        score = np.log(share) - self.preferences.simplicity * node.cost - self.preferences.thrift * waste
        heapq.heappush(self.queue, _Candidate(-round(score, 6), rule, node, pairs, repairs))

    def _accept(self, pairs: Indices) -> Flags | None:
        """Take these pairs if no state is lost by it. Otherwise return the pairs that are to blame."""
        graph, worst = self.graph, self.regret[pairs].max()
        if worst >= _FATAL:
            return np.asarray(self.regret >= _FATAL)
        decided, taken = self.decided.copy(), self.taken.copy()
        decided[graph.pair_state[pairs]] = taken[pairs] = True
        distances: Distances = graph.distances(decided, taken, free=True) if worst else self.distances
        if (np.isinf(distances) > np.isinf(self.distances)).any():
            blamed: Flags = (self.regret > 0) & np.isinf(distances[graph.successors].min(axis=0))
            return blamed
        self.decided, self.taken, self.distances = decided, taken, distances
        return None
