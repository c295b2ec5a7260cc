"""Follows decision lists on the real problems. States are remembered, so a slightly changed list costs little."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from random import Random
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

from asprl.discovery.language.facts import read, readings
from asprl.discovery.language.relations import Predicate, Relation, Rule, Rules, closure
from asprl.discovery.language.tables import Row, Table, Tables, picker
from asprl.discovery.problems import Attempt, ModelledProblem, Problem
from asprl.discovery.tuning import TUNING
from asprl.records import Outcome, State

T = TypeVar("T")
Switches = tuple[tuple[int, int], ...]
"""Pairs of rules: where the first decides and the second matches too, take the second's actions."""
Trail = list[tuple[State, str]]
"""The states of a rollout, each with the action that was taken in it."""


@dataclass
class Rollout:
    """How a list did in one episode."""

    success: bool
    total: float
    stuck: tuple[str, ...]
    """If it failed, the changing facts of its last state."""
    fired: list[int]
    """The rule that decided each step."""


class _Branch(NamedTuple):
    """One of the outcomes of an action."""

    threshold: float
    """Its chance, and that of the outcomes before it."""
    outcome: Outcome
    node: "_KnownState"
    by_chance: bool
    """Whether the action could have turned out otherwise."""


@dataclass(slots=True, eq=False)
class _KnownState:
    """A state, with all that has been worked out about it."""

    state: State
    digest: int
    met: int
    """The number of goals that hold."""
    tables: "_StateTables | None" = None
    matches: dict[Rule, tuple[str, ...]] = field(default_factory=dict)
    branches: dict[str, list[_Branch]] = field(default_factory=dict)


@lru_cache(maxsize=1 << 12)
def _inputs(relation: Relation) -> tuple[Relation, ...]:
    """Return the predicates that a relation is made from, or the steady relations in their place."""
    parts = closure([relation], lambda part: () if part.is_steady and part != relation else part.parts())
    return tuple([part for part in parts if isinstance(part, Predicate) or (part.is_steady and part != relation)])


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
        self.versions: dict[Relation, int] = {}
        for predicate, own in rows.items():
            key = predicate, tuple(own)
            if key not in player.shared:
                player.shared[key] = facts.get(predicate, {}) | dict.fromkeys(own, 1)
            facts[predicate] = player.shared[key]
            self.versions[predicate] = id(facts[predicate])
        super().__init__(facts, 1)
        self.shared = player.shared

    def remembered(self, relation: Relation, key: Hashable, compute: Callable[[], T]) -> T:
        key = key, tuple(map(self._version, _inputs(relation)))
        value: T | None = self.shared.get(key)
        if value is None:
            value = self.shared[key] = compute()
        return value

    def _version(self, relation: Relation) -> int | None:
        if relation.is_steady and relation not in self.versions:
            rows = frozenset(self.table(relation))
            self.versions[relation] = id(self.shared.setdefault(rows, rows))
        return self.versions.get(relation)

    def matches(self, rule: Rule) -> tuple[str, ...]:
        actions = self.actions.get(rule.action, [])
        for literal in rule.conditions:
            if not actions:
                break
            table = self.where(literal)
            pick = picker(literal.variables)
            actions = [action for action in actions if (pick(action[1]) in table) == literal.positive]
        return tuple([text for text, _ in actions])


class Player:
    """Plays one problem. A rollout depends on the rules and the trial's number alone, never on what is remembered."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.fixed: dict[Predicate, Table] = {}
        for predicate, objects in problem.fixed_atoms:
            self.fixed.setdefault(predicate, {})[objects] = 1
        self.shared: dict[Hashable, Any] = {}
        """Tables that several states have in common."""
        names = {name for fact in problem.start.all_facts() for name in read(fact)[1]}
        self._patience = TUNING.idle_steps + TUNING.idle_steps_per_object * len(names)
        """How many steps a rollout may take without meeting more goals than ever before."""
        self._first_limit = self._patience
        if not problem.is_open_ended:
            self._first_limit = max(TUNING.horizon, self._patience if problem.has_goal else 0)
        self._nodes: dict[tuple[str, ...], _KnownState] = {}

    def forget(self) -> None:
        for node in self._nodes.values():
            node.branches.clear()
        self.shared = {}
        self._nodes = {}

    def play(self, rules: Rules, trial: int, switches: Switches = (), trail: Trail | None = None) -> Rollout:
        """Follow the rules, choosing at random among the actions that match. Each step is added to `trail`."""
        problem = self.problem
        instead = dict(switches)
        attempt = None if isinstance(problem, ModelledProblem) else problem.attempt(Random(trial))
        node = self._node(problem.start)
        total = 0.0
        fired: list[int] = []
        visits: dict[_KnownState, int] = {}
        repeats = 0
        by_chance = False
        most_met = node.met
        limit = self._first_limit

        def ended(success: bool) -> Rollout:
            return Rollout(success, total, () if success else node.state.facts, fired)

        while len(fired) < limit:
            index, actions = self._first_match(node, rules)
            if not actions:
                return ended(False)
            fired.append(index)
            if index in instead:
                actions = self._matches(node, rules[instead[index]]) or actions
            visits[node] = visits.get(node, 0) + 1
            # Stricter than `Circling`: a list that gets out of its circles only by luck is slow on large problems.
            repeats = repeats + 1 if visits[node] > 1 and problem.has_goal and not by_chance else 1
            if visits[node] > TUNING.circling_visits and repeats > TUNING.circling_steps:
                return ended(False)
            # The same state draws the same number under any rules, which makes their comparison less noisy.
            draw = _mixed(node.digest + (trial << 40) + (visits[node] << 32))
            action = actions[draw % len(actions)]
            if trail is not None:
                trail.append((node.state, action))
            _, outcome, node, by_chance = self._step(node, action, attempt, (draw >> 32) / 2**32)
            total += outcome.reward
            if outcome.terminated or outcome.truncated or not outcome.state.actions:
                return ended(outcome.success or not problem.has_goal)
            if node.met > most_met:
                most_met = node.met
                limit = len(fired) + self._patience
        return ended(not problem.has_goal)

    def trail(self, rules: Rules, trial: int) -> Trail:
        trail: Trail = []
        self.play(rules, trial, trail=trail)
        return trail

    def _node(self, state: State) -> _KnownState:
        if state.facts not in self._nodes:
            digest = crc32(" ".join(state.facts).encode())
            self._nodes[state.facts] = _KnownState(state, digest, len(self.problem.goals.intersection(state.facts)))
        return self._nodes[state.facts]

    def _first_match(self, node: _KnownState, rules: Rules) -> tuple[int, tuple[str, ...]]:
        """Return the index and the actions of the rule that decides. There are no actions if none does."""
        for index, rule in enumerate(rules):
            actions = node.matches.get(rule)  # Looked up here, since this is the innermost loop of refining.
            if actions is None:
                actions = self._matches(node, rule)
            if actions:
                return index, actions
        return len(rules), ()

    def _matches(self, node: _KnownState, rule: Rule) -> tuple[str, ...]:
        if rule not in node.matches:
            node.tables = node.tables or _StateTables(node.state, self)
            node.matches[rule] = node.tables.matches(rule)
        return node.matches[rule]

    def _step(self, node: _KnownState, action: str, attempt: Attempt | None, luck: float) -> _Branch:
        """Take an action in the attempt, or without one by the model, where `luck` from 0 to 1 picks the outcome."""
        if attempt:
            return self._branch(node, 1.0, attempt(action), self.problem.has_chance)
        if action not in node.branches:
            assert isinstance(self.problem, ModelledProblem)
            weights, outcomes = zip(*self.problem.outcomes(node.state, action), strict=True)
            chances = [weight / sum(weights) for weight in weights]
            by_chance = len(outcomes) > 1
            thresholds = zip(accumulate(chances), outcomes, strict=True)
            node.branches[action] = [self._branch(node, threshold, one, by_chance) for threshold, one in thresholds]
        for branch in node.branches[action]:
            if luck < branch.threshold:
                break
        return branch

    def _branch(self, node: _KnownState, threshold: float, outcome: Outcome, by_chance: bool) -> _Branch:
        return _Branch(threshold, outcome, node if outcome.terminated else self._node(outcome.state), by_chance)


def _mixed(number: int) -> int:
    """Scramble a number into 64 random bits, as SplitMix64 does."""
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        number = (number ^ number >> shift) * factor & 0xFFFFFFFFFFFFFFFF
    return number ^ number >> 31
