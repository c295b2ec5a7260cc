"""Several examples side by side, so that a decision list can be judged exactly on all their states."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asprl.discovery.examples.example import DEAD_END, GOAL, Distances, Example
from asprl.discovery.language.facts import is_number, read, readings
from asprl.discovery.language.relations import Literal, Predicate, Rule, Rules
from asprl.discovery.language.tables import Row, Table, Tables, picker
from asprl.discovery.tuning import TUNING
from asprl.mdp import Flags, Indices, Values, starts_of_runs

_ROUNDING_ERROR = 1e-3
_CACHED_BYTES = 60_000_000
_TABLE_BYTES_PER_STATE = 10
"""A rough size of the tables behind one condition."""


class Batch:
    """Chosen states of several examples, with the means to test conditions on all their pairs at once."""

    def __init__(self, examples: Sequence[Example], chosen: Sequence[Indices]) -> None:
        self.size = sum(map(len, chosen))
        self._facts: dict[Predicate, Table] = {}
        self._actions: dict[tuple[Predicate, Row], int] = {}
        """The number of each ground action."""
        states = []
        actions = []
        origins = []
        first_state = 0
        first_pair = 0
        for example, some in zip(examples, chosen, strict=True):
            place = np.full(example.size, -1)
            place[some] = np.arange(len(some))
            pairs = np.flatnonzero(place[example.pair_state] >= 0)
            admissible = np.zeros((len(example.actions), len(some)), bool)
            admissible[example.pair_action[pairs], place[example.pair_state[pairs]]] = True
            action_numbers = self._add(example, some, admissible, first_state)
            states.append(place[example.pair_state[pairs]] + first_state)
            actions.append(action_numbers[example.pair_action[pairs]])
            origins.append(pairs + first_pair)
            first_state += len(some)
            first_pair += len(example.pair_state)
        self.tables = Tables(self._facts, (1 << self.size) - 1)
        self.pair_state: Indices = np.concatenate(states)
        self.origin: Indices = np.concatenate(origins)
        """The number of each pair among all the pairs of the examples."""
        self._pair_action = np.concatenate(actions)
        self.pairs: dict[Predicate, Indices] = {}
        for action in sorted({predicate for predicate, _ in self._actions}):
            is_own = np.array([predicate == action for predicate, _ in self._actions])[self._pair_action]
            if is_own.any():
                self.pairs[action] = np.flatnonzero(is_own)
        self._lookups: dict[tuple[Predicate, tuple[int, ...]], tuple[list[Row], Indices]] = {}
        self._truths: dict[tuple[Predicate, Literal], Flags] = {}
        self._cached_bytes = 0

    def _add(self, example: Example, states: Indices, admissible: Flags, first_state: int) -> Indices:
        """Add the facts and actions of some states to the tables. Return the numbers of the example's actions."""
        problem = example.problem
        renamed = _renamed_objects(example)
        held = [(atom, (1 << len(states)) - 1) for atom in problem.fixed_atoms]
        for fact, bits in zip(example.facts, bit_sets(example.truth[states].T), strict=True):
            held += [(atom, bits) for atom in readings(fact, problem.constants)]
        actions = list(map(read, example.actions))
        for (predicate, objects), bits in [*held, *zip(actions, bit_sets(admissible), strict=True)]:
            if bits:
                table = self._facts.setdefault(predicate, {})
                row = tuple([renamed[name] for name in objects])
                table[row] = table.get(row, 0) | bits << first_state
        rows = [(predicate, tuple([renamed[name] for name in objects])) for predicate, objects in actions]
        return np.array([self._actions.setdefault(row, len(self._actions)) for row in rows])

    def truth(self, action: Predicate, literal: Literal) -> Flags:
        """Return whether the literal holds, for each of `pairs[action]`."""
        rows, bits = self._lookup(action, literal.variables)
        table = self.tables.where(literal)
        width = self.size // 8 + 1
        packed = b"".join([table.get(row, 0).to_bytes(width, "little") for row in rows])
        holds: Flags = np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little").view(bool)[bits]
        return holds if literal.positive else ~holds

    def _lookup(self, action: Predicate, variables: tuple[int, ...]) -> tuple[list[Row], Indices]:
        """Return the rows that these arguments can form, and where each pair's bit is in their joined integers."""
        if (action, variables) not in self._lookups:
            pick = picker(variables)
            pairs = self.pairs[action]
            rows: dict[Row, int] = {}
            numbers = [rows.setdefault(pick(row), len(rows)) if p == action else 0 for p, row in self._actions]
            bits = np.array(numbers)[self._pair_action[pairs]] * (self.size // 8 + 1) * 8 + self.pair_state[pairs]
            self._lookups[action, variables] = list(rows), bits
        return self._lookups[action, variables]

    def matched(self, rule: Rule) -> Indices:
        """Return the pairs that a rule matches."""
        if rule.action not in self.pairs:
            return np.zeros(0, np.intp)
        if self._cached_bytes > _CACHED_BYTES:
            self._truths.clear()
            self.tables.cache.clear()
            self._cached_bytes = 0
        holds = np.ones(len(self.pairs[rule.action]), bool)
        for literal in rule.conditions:
            if (rule.action, literal) not in self._truths:
                self._truths[rule.action, literal] = self.truth(rule.action, literal)
                self._cached_bytes += len(holds) + _TABLE_BYTES_PER_STATE * self.size
            holds &= self._truths[rule.action, literal]
        return self.pairs[rule.action][holds]


def bit_sets(flags: Flags) -> list[int]:
    """Return each row as an integer, with a bit for each column."""
    return [int.from_bytes(row.tobytes(), "little") for row in np.packbits(flags, axis=1, bitorder="little")]


def _renamed_objects(example: Example) -> dict[str, object]:
    """Number the objects type by type, so that different problems share most of their rows.

    Numbers and tuples stay themselves: two layouts of a grid have the same cells.
    """
    fixed = list(map(read, sorted(example.problem.start.fixed)))
    sorts = {predicate for predicate, _ in fixed if predicate.is_type and predicate.stem() != "object"}
    if not sorts and example.problem.declares_goals:
        sorts = {predicate for predicate, _ in fixed if predicate.arity == 1 and not predicate.aim}
    types: dict[str, str] = dict.fromkeys(sorted(example.problem.constants), "")
    for predicate, objects in [*fixed, *map(read, [*example.facts, *example.actions])]:
        for name in objects:
            types[name] = types.get(name, "") + (predicate.pattern if predicate in sorts else "")
    counts: dict[str, int] = {}
    renamed: dict[str, object] = {}
    for name, kind in types.items():
        counts[kind] = counts.get(kind, 0) + 1
        renamed[name] = name if is_number(name) or name.startswith("(") else (kind, counts[kind])
    return renamed


class ExactScore(NamedTuple):
    """How a list does on all the states of some examples."""

    lost: int
    """The number of states from which it can fail."""
    cost: float
    """The weighted distance of the others."""


class Graph(Batch):
    """All the states of some examples."""

    def __init__(self, examples: Sequence[Example], counts_steps: bool = False) -> None:
        """With `counts_steps`, all actions cost the same, unless costs also stand for bad luck or for guesses."""
        super().__init__(examples, [np.arange(example.size) for example in examples])
        self.examples = list(examples)
        sizes = np.array([example.size for example in examples])
        self.starts: Indices = np.cumsum(sizes) - sizes
        self.weights: Values = np.repeat(sizes**-0.5, sizes)
        """So that a large example counts for more than a small one, but does not drown it."""
        self.costs: Distances = np.concatenate([example.costs for example in examples])
        self.successors = np.full((max([e.successors.shape[1] for e in examples]), len(self.costs)), DEAD_END)
        first = 0
        for example, start in zip(examples, self.starts, strict=True):
            own = example.successors.T
            self.successors[: len(own), first : first + own.shape[1]] = np.where(own < 0, own, own + start)
            first += own.shape[1]
        self.guessed: Flags = np.concatenate([example.guessed for example in examples])
        self.is_whole = not self.guessed.any()
        """Whether no example is a region."""
        self.viable: Flags = (self.successors != DEAD_END).any(axis=0)
        """The pairs that lead to no dead end."""
        if counts_steps and self.is_whole and not self.has_chance:
            self.costs = np.ones_like(self.costs)

    @property
    def has_chance(self) -> bool:
        return len(self.successors) > 1

    @property
    def is_real(self) -> bool:
        """Whether the examples are whole problems, so that their exact costs say more than rollouts do."""
        problem = self.examples[0].problem
        return not problem.can_be_cut and problem.has_goal and self.is_whole

    @property
    def tolerance(self) -> float:
        """The share by which a simpler list may lengthen the plans."""
        return TUNING.real_tolerance if self.is_real else TUNING.cut_tolerance

    def score(self, distances: Distances) -> ExactScore:
        lost = np.isinf(distances[: self.size])
        return ExactScore(int(lost.sum()), float((self.weights[~lost] * distances[: self.size][~lost]).sum()))

    def decide(self, rules: Rules) -> tuple[Flags, Flags]:
        """Return the states in which some rule matches, and the pairs that the first such rule matches."""
        decided = np.zeros(self.size, bool)
        taken = np.zeros(len(self.costs), bool)
        for rule in rules:
            pairs = self.matched(rule)
            pairs = pairs[~decided[self.pair_state[pairs]]]
            decided[self.pair_state[pairs]] = True
            taken[pairs] = True
        return decided, taken

    def deciders(self, rules: Rules) -> Indices:
        """Return the first rule that matches in each state, or the number of rules if none does."""
        first = np.full(self.size, len(rules))
        for index in reversed(range(len(rules))):
            first[self.pair_state[self.matched(rules[index])]] = index
        return first

    def reached(self, taken: Flags) -> Flags:
        """Return the states that these pairs can lead to from the starts."""
        reached = np.zeros(self.size + 2, bool)
        reached[self.starts] = True
        states = self.pair_state[taken]
        successors = self.successors[:, taken]
        while True:
            next_states = successors[:, reached[states]]
            if reached[next_states].all():
                return reached[: self.size]
            reached[next_states] = True

    def distances(self, decided: Flags, taken: Flags, free: Flags | None = None) -> Distances:
        """Return the cost to the goal, by the worst taken action in decided states, and the luckiest outcome.

        Other states take the best of their `free` pairs, and without any they fail. Where all distances are finite,
        the goal is reached with the best possible chance: no action lowers it, and each can lead nearer.
        """
        pairs = np.flatnonzero(taken if free is None else taken | (free & ~decided[self.pair_state]))
        distances = np.full(self.size + 2, np.inf, np.float32)
        distances[GOAL] = 0
        if not len(pairs):
            return distances
        first = starts_of_runs(self.pair_state[pairs])
        states = self.pair_state[pairs[first]]
        signs = np.where(decided, -1, 1).astype(np.float32)  # The least of the negated costs is the worst.
        pair_signs = signs[self.pair_state[pairs]]
        state_signs = signs[states]
        successors = self.successors[:, pairs]
        costs = self.costs[pairs]
        last = distances[states]
        while True:
            after = distances.take(successors[0]) if len(successors) == 1 else distances[successors].min(axis=0)
            after += costs
            after *= pair_signs
            new = np.minimum.reduceat(after, first) * state_signs
            if np.array_equal(new, last):
                return distances
            distances[states] = new
            last = new

    def regret(self, distances: Distances) -> Distances:
        """Return how much dearer each pair is than the best of its state, if these are the distances."""
        after = distances[self.successors].min(axis=0) + self.costs
        with np.errstate(invalid="ignore"):
            regret: Distances = after - distances[self.pair_state]
        regret[regret < _ROUNDING_ERROR] = 0
        return np.where(np.isfinite(regret), regret.clip(0, TUNING.most_regret), np.float32(TUNING.fatal_regret))

    def optimal_distances(self) -> Distances:
        return self.distances(*self.decide(()), self.viable)

    def is_optimal(self, rules: Rules) -> bool:
        """Return whether the rules lose next to nothing from the starts, or without a goal, in all states together."""
        counted = self.starts if self.examples[0].problem.has_goal else np.arange(self.size)
        least = self.optimal_distances()[counted].sum()
        return self.is_whole and bool(self.followed(rules)[counted].sum() <= (1 + TUNING.optimal_gap) * least)

    def lost(self, rules: Rules) -> int:
        """Return the number of states from which the rules can fail."""
        return int(np.isinf(self.followed(rules)).sum())

    def followed(self, rules: Rules) -> Distances:
        """Return each state's distance under the rules alone. It is infinite where they can fail."""
        return self.distances(*self.decide(rules))[: self.size]
