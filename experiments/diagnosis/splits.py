"""Telling apart states that an abstraction sees alike, by a rule that offers the better action in some of them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from random import Random
from statistics import median
from typing import NamedTuple

from asprl.abstraction_service.completion import complete
from asprl.abstraction_service.views import GUTTER
from asprl.agent.policy import Policy
from asprl.agent.table import Row
from asprl.discovery.splitting.clauses import Case, Clause, best_clauses
from asprl.experiments.diagnosis.judge import Example
from asprl.programs import code_of
from asprl.protocols import Solver
from asprl.records import Program
from asprl.terms import read_term, show, signature

_CASES = 400
_FACTS = 150_000
"""Over all cases."""
_WORST_REGRET = 5.0
_PLAIN_GAIN = 0.05
"""What a rule gains by covering a state in which the policy is already right, so that general rules win."""

_term = lru_cache(maxsize=2**16)(read_term)


class Split(NamedTuple):
    action: str
    """The name of the concrete actions that it offers."""
    literals: int
    rule: str
    """A line of ASP."""
    picks: dict[int, list[str]]
    """The examples in which it offers actions, by their places, and those actions."""
    tried: frozenset[int]
    """The places of all examples that it was tried on."""


def find_splits(
    text: str, examples: Sequence[Example], policy: Policy, solver: Solver, count: int, effort: int, label: str = ""
) -> list[Split]:
    """Return the rules that promise to save most regret. With `label`, they hold in that abstract state alone."""
    completed = complete(text)
    names = completed.names
    places = [place for place, example in enumerate(examples) if label in ("", example.seen.view.label)]
    places = _drawn(places, examples)
    own = {signature(head.term) for head in completed.syntax.heads()} | {f"{names.choice}/1"}
    hidden = {f"{names.state}/2", f"{names.covers}/2", f"{names.rest}/1", "cRemember/1"}
    shown = Program(completed.program.text, tuple(sorted(own - hidden)))
    answers = solver.solve(shown, [examples[place].seen.state for place in places])
    unit = median([regret for place in places for regret in examples[place].regrets.values() if regret > 0] or [1.0])
    cases, rows = [], dict[Row, int]()
    for place, answer_sets in zip(places, answers, strict=True):
        example, state = examples[place], examples[place].seen.state
        # What only some answer sets hold would make the view depend on the tie-break.
        derived = [
            (name, *map(_term, rest)) if rest else name
            for name, *rest in set(answer_sets[0]).intersection(*answer_sets)
        ]
        regrets = {_term(action): min(regret / unit, _WORST_REGRET) for action, regret in example.regrets.items()}
        current = min(example.regret_under(policy) / unit, _WORST_REGRET) + _PLAIN_GAIN
        facts = [*map(_term, state.all_facts()), *sorted(derived, key=show)]
        cases.append(Case(facts, regrets, current, example.weight, rows.setdefault(example.seen.row, len(rows))))
    constants = set(re.findall(r"\b[a-z][\w']*(?![\w'(])", code_of(text)))
    taken = {abstract for example in examples for abstract in example.seen.view.actions} | constants
    clauses = best_clauses(cases, constants, count, effort) if cases else []
    return [_split(clause, text, label, taken, places) for clause in clauses]


def is_gutter(label: str) -> bool:
    return label.strip('"') == GUTTER


def _split(clause: Clause, text: str, label: str, taken: set[str], places: list[int]) -> Split:
    names, stem = complete(text).names, clause.action.partition("(")[0].lstrip("-")
    name = next(name for number in range(2, len(taken) + 3) if (name := f"{stem}_{number}") not in taken)
    body = ", ".join([clause.action, *clause.body])
    rule = f"{names.covers}({name},{clause.action}) :- {f'{names.choice}({label}), ' if label else ''}{body}."
    if is_gutter(label):  # The gutter has only its one action, so these states need a label first.
        state = f"{names.state}({name},last(0)). {names.applies}({name},{clause.action}) :- {body}."
        rule = f"{state} {names.covers}({name},Action) :- {names.choice}({name}), {names.applies}({name},Action)."
    picks: dict[int, list[str]] = {}
    for case, action in sorted(clause.matches, key=lambda match: (match[0], show(match[1]))):
        picks.setdefault(places[case], []).append(show(action))
    return Split(stem, len(clause.body), rule, picks, frozenset(places))


def _drawn(places: list[int], examples: Sequence[Example]) -> list[int]:
    """Keep as many examples as can be searched quickly, and each state once."""
    places = list({examples[place].seen.state: place for place in places}.values())
    states = [examples[place].seen.state for place in places]
    size = 1 + sum(len(state.facts) + len(state.fixed) + len(state.actions) for state in states) // max(1, len(states))
    return sorted(Random(0).sample(places, min(len(places), _CASES, max(20, _FACTS // size))))
