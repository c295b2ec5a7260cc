"""Follows decision lists on the real problems. States are remembered, so a slightly changed list costs little."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random
from typing import Any, TypeVar
from zlib import crc32

from asprl.discovery.language.facts import read, readings
from asprl.discovery.language.relations import Predicate, Relation, Rule, Rules, closure
from asprl.discovery.language.tables import Row, Table, Tables, picker
from asprl.discovery.problems import ModelledProblem, Problem
from asprl.records import Outcome, State

T = TypeVar("T")
Switches = tuple[tuple[int, int], ...]
"""Pairs of rules: where the first decides and the second matches too, take the second's actions."""
MAX_VISITS = 3
"""A rollout that comes to one state more often than this, and not by chance, is going in circles."""
HORIZON = 300
"""Where no goal facts show progress, a rollout may take this many steps, if its world allows."""


@dataclass
class Rollout:
    success: bool
    total: float
    cost: float
    """What lists are compared by. It falls as the total rises, and never counts a step as free."""
    stuck: tuple[str, ...]
    """If it failed, the changing facts of its last state."""
    fired: list[int]
    """The rule that decided each step."""


@dataclass(slots=True, eq=False)
class _Node:
    state: State
    digest: int
    met: int
    """The number of goals that hold."""
    tables: "_StateTables | None" = None
    matches: dict[Rule, tuple[str, ...]] = field(default_factory=dict)
    outcomes: dict[str, list[tuple[float, Outcome, "_Node"]]] = field(default_factory=dict)


@lru_cache(maxsize=1 << 12)
def _inputs(relation: Relation) -> tuple[Predicate, ...]:
    return tuple([part for part in closure([relation]) if isinstance(part, Predicate)])


class _StateTables(Tables):
    """The relations of one state. What was computed for another state with the same inputs is reused."""

    def __init__(self, state: State, player: "Player") -> None:
        rows: dict[Predicate, list[Row]] = {}
        for fact in state.facts:
            for predicate, objects in readings(fact, player.problem.constants):
                rows.setdefault(predicate, []).append(objects)
        self.actions: dict[Predicate, list[tuple[str, Row]]] = {}
        for action in state.actions:
            predicate, objects = read(action)
            self.actions.setdefault(predicate, []).append((action, objects))
        for predicate, actions in self.actions.items():
            rows.setdefault(predicate, []).extend([objects for _, objects in actions])
        facts = dict(player.fixed)
        self.versions: dict[Predicate, int] = {}
        for predicate, own in rows.items():
            key = predicate, tuple(own)
            if key not in player.shared:
                player.shared[key] = facts.get(predicate, {}) | dict.fromkeys(own, 1)
            facts[predicate] = player.shared[key]
            self.versions[predicate] = id(facts[predicate])
        super().__init__(facts, 1)
        self.shared = player.shared

    def remembered(self, relation: Relation, key: Hashable, compute: Callable[[], T]) -> T:
        key = key, tuple(map(self.versions.get, _inputs(relation)))
        value: T | None = self.shared.get(key)
        if value is None:
            value = self.shared[key] = compute()
        return value

    def matches(self, rule: Rule) -> tuple[str, ...]:
        actions = self.actions.get(rule.action, [])
        for literal in rule.conditions:
            if not actions:
                break
            table, pick, positive = self.where(literal), picker(literal.variables), literal.positive
            actions = [action for action in actions if (pick(action[1]) in table) == positive]
        return tuple([text for text, _ in actions])


class Player:
    """Plays one problem. A rollout depends on the rules and the trial's number alone, never on what is remembered."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.fixed: dict[Predicate, Table] = {}
        for predicate, objects in problem.fixed_atoms:
            self.fixed.setdefault(predicate, {})[objects] = 1
        names = {name for fact in problem.start.all_facts() for name in read(fact)[1]}
        self._patience = 50 + 5 * len(names)
        """How many steps a rollout may take without meeting more goals than ever before."""
        self._goals = frozenset([fact[5:-1] for fact in problem.start.all_facts() if fact.startswith("goal(")])
        self.shared: dict[Hashable, Any] = {}
        self._nodes: dict[tuple[str, ...], _Node] = {}

    def forget(self) -> None:
        for node in self._nodes.values():
            node.outcomes.clear()
        self.shared, self._nodes = {}, {}

    def play(self, rules: Rules, trial: int, switches: Switches = ()) -> Rollout:
        """Follow the rules, choosing at random among the actions that match."""
        problem, instead = self.problem, dict(switches)
        attempt = None if isinstance(problem, ModelledProblem) else problem.attempt(Random(trial))
        node, total = self._node(problem.start), 0.0
        fired: list[int] = []
        visits: dict[_Node, int] = {}
        circles, by_chance, record = 0, False, node.met
        limit = self._patience if problem.is_open_ended else max(HORIZON, self._patience * problem.has_goal)

        def ended(success: bool) -> Rollout:
            cost = len(fired) * problem.step_cost - total / problem.reward_unit
            return Rollout(success, total, cost, () if success else node.state.facts, fired)

        while len(fired) < limit:
            count = visits[node] = visits.get(node, 0) + 1
            circles = circles + 1 if count > 1 and not by_chance and problem.has_goal else 1
            for index, rule in enumerate(rules):
                actions = node.matches.get(rule)
                if actions or (actions is None and (actions := self._matches(node, rule))):
                    fired.append(index)
                    break
            else:
                return ended(False)
            if count > MAX_VISITS and circles > MAX_VISITS * 4:
                return ended(False)
            if index in instead:
                actions = self._matches(node, rules[instead[index]]) or actions
            # The same state draws the same number under any rules, which makes their comparison less noisy.
            draw = _mixed(node.digest + (trial << 40) + (count << 32))
            action = actions[draw % len(actions)]
            if attempt:
                outcome, by_chance = attempt(action), problem.has_chance
                node = node if outcome.terminated else self._node(outcome.state)
            else:
                outcomes, left = self._outcomes(node, action), (draw >> 32) / 2**32
                by_chance = len(outcomes) > 1
                _, outcome, node = next((one for one in outcomes if left < one[0]), outcomes[-1])
            total += outcome.reward
            if node.met > record:
                record, limit = node.met, len(fired) + self._patience
            if outcome.terminated or outcome.truncated or not outcome.state.actions:
                return ended(outcome.success or not problem.has_goal)
        return ended(not problem.has_goal)

    def _node(self, state: State) -> _Node:
        if state.facts not in self._nodes:
            digest = crc32(" ".join(state.facts).encode())
            self._nodes[state.facts] = _Node(state, digest, len(self._goals.intersection(state.facts)))
        return self._nodes[state.facts]

    def _matches(self, node: _Node, rule: Rule) -> tuple[str, ...]:
        if rule not in node.matches:
            node.tables = node.tables or _StateTables(node.state, self)
            node.matches[rule] = node.tables.matches(rule)
        return node.matches[rule]

    def _outcomes(self, node: _Node, action: str) -> Sequence[tuple[float, Outcome, _Node]]:
        """Return the outcomes with their cumulative chances."""
        if action not in node.outcomes:
            assert isinstance(self.problem, ModelledProblem)
            weighted = self.problem.outcomes(node.state, action)
            total, so_far = sum([weight for weight, _ in weighted]), 0.0
            outcomes = []
            for weight, outcome in weighted:
                so_far += weight / total
                outcomes.append((so_far, outcome, node if outcome.terminated else self._node(outcome.state)))
            node.outcomes[action] = outcomes
        return node.outcomes[action]


def _mixed(number: int) -> int:
    """Scramble a number into 64 random bits, as SplitMix64 does."""
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        number = (number ^ number >> shift) * factor & 0xFFFFFFFFFFFFFFFF
    return number ^ number >> 31
