"""Finds single rules that pick good actions in states where a policy takes bad ones. `check` suggests such a rule.

It has only states and regrets to go by, and no steps. So it has every kind of condition but those that rest on
what actions do, which are paths and working back from the goals.
"""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from asprl.discovery.beam import Beam, Conjunction
from asprl.discovery.conditions.candidates import Conditions, conditions_for
from asprl.discovery.examples.example import GOAL, Example
from asprl.discovery.examples.graphs import Batch
from asprl.discovery.language.facts import names_in
from asprl.discovery.language.relations import Rule
from asprl.discovery.problems import Attempt, Problem
from asprl.discovery.refining.editing import flattened
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.effects import Hints, model_of
from asprl.discovery.worlds.given import Deriver, Given, Namer
from asprl.discovery.worlds.roles import destination_blocks, values_of
from asprl.discovery.worlds.survey import Snapshots
from asprl.discovery.worlds.translation import Translator, mixed_columns, untranslated_rule
from asprl.discovery.writing.building_blocks import paragraphs_for
from asprl.discovery.writing.names import Vocabulary
from asprl.discovery.writing.writer import Writer
from asprl.graphs import TruthTable
from asprl.mdp import Indices, Values
from asprl.programs import without_comments
from asprl.protocols import Solver
from asprl.records import State


class Case(NamedTuple):
    """A state in which a policy acts."""

    state: State
    """With whatever the program derives there."""
    regrets: dict[str, float]
    """Of each admissible action, where a usual mistake has 1."""
    current: float
    """The regret of what the policy does."""
    weight: float
    row: int
    """Cases of one row look alike to the policy, which may pass over a new rule in a whole row."""


class Suggestion(NamedTuple):
    rule: Rule
    picks: dict[int, list[str]]
    """The actions that it matches in each case where it matches any."""
    words: Vocabulary
    given: list[Given]

    def line(self, head: str, guard: str = "") -> str:
        """Return the rule and its helpers as one line of ASP. `head` and `guard` are as for `Writer.rule`."""
        writer = Writer((self.rule,), self.words, Hints())
        text = "\n".join([writer.rule(self.rule, head, guard=guard), *writer.definitions()])
        lines = without_comments("\n".join([text, *paragraphs_for(text, self.given)])).splitlines()
        return " ".join(filter(None, map(str.strip, lines)))


def suggestions(cases: Sequence[Case], program: str, solver: Solver, count: int) -> list[Suggestion]:
    """Return up to `count` rules with different effects, the best first. Their helpers' names are new to `program`."""
    snapshots = Snapshots([case.state for case in cases])
    given, left_out = destination_blocks(snapshots, Namer([program, *snapshots.facts]))
    translator = Translator(
        Deriver(given, solver, ()), mixed_columns(snapshots.facts), left_out, snapshots.plain_actions
    )
    states = [translator.state(case.state) for case in cases]
    layouts: dict[frozenset[str], list[int]] = {}
    for number, state in enumerate(states):
        layouts.setdefault(state.fixed, []).append(number)
    constants = values_of(snapshots, names_in(program))
    examples = [_example([states[number] for number in own], constants) for own in layouts.values()]
    sample = Batch(examples, [np.arange(example.size) for example in examples])
    pairs = [(number, action) for own in layouts.values() for number in own for action in cases[number].state.actions]
    stakes = _Stakes(cases, pairs)
    model = model_of([], Hints())
    found = []
    for action, conditions in conditions_for(sample, model).items():
        for conjunction in stakes.conjunctions(conditions, sample.pairs[action]):
            matched = sample.pairs[action][conjunction.truth]
            found.append(_Rated(stakes.gains(matched, conjunction.cost), Rule(action, conjunction.body), matched))
    words = Vocabulary([], model, [program, *snapshots.facts, *snapshots.actions])
    best = []
    for rated in _best(found)[:count]:
        picks: dict[int, list[str]] = {}
        for number, concrete in map(pairs.__getitem__, rated.pairs):
            picks.setdefault(number, []).append(concrete)
        [rule] = flattened((rated.rule,))
        best.append(Suggestion(untranslated_rule(rule, None), picks, words, given))
    return best


class _Rated(NamedTuple):
    gains: tuple[float, float]
    rule: Rule
    pairs: Indices


def _best(found: list[_Rated]) -> list[_Rated]:
    """Return those that gain anything, best first, and only the first of any that match the same pairs."""
    distinct: dict[bytes, _Rated] = {}
    for rated in sorted(found, key=lambda rated: rated.gains, reverse=True):
        if rated.gains[1] > 0:
            distinct.setdefault(rated.pairs.tobytes(), rated)
    return list(distinct.values())


class _Stakes:
    """What there is to gain and lose. `pairs` has the number of a case and an action for each pair of the sample."""

    def __init__(self, cases: Sequence[Case], pairs: Sequence[tuple[int, str]]) -> None:
        self._case = np.array([number for number, _ in pairs])
        self._regret = np.array([cases[number].regrets[action] for number, action in pairs])
        self._weight = np.array([case.weight for case in cases])
        self._current = np.array([case.current + TUNING.suggestion_plain_gain for case in cases])
        self._row = np.array([case.row for case in cases])

    def conjunctions(self, conditions: Conditions, pairs: Indices) -> Iterator[Conjunction]:
        """Yield rules for one action's pairs: such as suit all rows, and such as suit the row that loses most."""
        cases = self._case[pairs]
        improves = self._regret[pairs] < self._current[cases] / 2
        shares = improves / np.bincount(cases, improves)[cases].clip(1)
        gain = shares * self._weight[cases] * self._current[cases]
        harm = ~improves * self._weight[cases] * self._regret[pairs]
        in_worst_row = self._row[cases] == np.bincount(self._row[cases], gain).argmax()
        everywhere = np.ones_like(in_worst_row)
        for counts in [everywhere] if in_worst_row.all() else [everywhere, in_worst_row]:
            yield from Beam(conditions, np.arange(len(pairs)), gain * counts, TUNING.suggestion_simplicity).search(
                harm * counts
            )

    def gains(self, pairs: Indices, cost: float) -> tuple[float, float]:
        """Return the regret that offering these pairs saves: if wrong actions count extra, and as they are."""
        cases = self._case[pairs]
        counts = np.bincount(cases, minlength=len(self._weight))
        regrets = np.bincount(cases, self._regret[pairs], len(counts)) / counts.clip(1)
        caused: Values = np.bincount(self._row, self._weight * regrets).astype(float)
        replaced = np.bincount(self._row, self._weight * self._current * (counts > 0))

        def saved(caution: float) -> float:
            return float((replaced - caution * caused).clip(0).sum() * np.exp(-TUNING.suggestion_simplicity * cost))

        return saved(TUNING.suggestion_harm), saved(1.0)


class _Layout(Problem):
    """Stands for the problem that some states came from. Only its fixed facts are known, so it cannot be played."""

    def __init__(self, start: State, constants: frozenset[str]) -> None:
        self.start = start
        self.constants = constants

    def attempt(self, rng: Random) -> Attempt:
        raise NotImplementedError

    def listing(self, limit: int) -> None:
        return None


def _example(states: list[State], constants: frozenset[str]) -> Example:
    """Return states with the same fixed facts as an example, in which each is a choice of its own."""
    table = TruthTable.of(states)
    actions, pair_action = np.unique([action for state in states for action in state.actions], return_inverse=True)
    return Example(
        _Layout(states[0], constants),
        table.facts,
        table.truth,
        actions.tolist(),
        pair_state=np.repeat(np.arange(len(states)), [len(state.actions) for state in states]),
        pair_action=pair_action,
        costs=np.ones(len(pair_action), np.float32),
        successors=np.full((len(pair_action), 1), GOAL),
        guessed=np.zeros(len(pair_action), bool),
    )
