"""Telling apart states that an abstraction sees alike, by a rule that offers the better action in some of them."""

from collections.abc import Sequence
from random import Random
from statistics import median
from typing import NamedTuple

from asprl.abstraction_service.completion import Completed, complete
from asprl.abstraction_service.views import GUTTER
from asprl.agent.policy import Policy
from asprl.agent.table import Row
from asprl.discovery.language.facts import names_in
from asprl.discovery.suggesting import Case, Suggestion, suggestions
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.given import applied
from asprl.experiments.diagnosis.judge import RegretExample
from asprl.protocols import Solver
from asprl.records import Program, State
from asprl.terms import signature


class Split(NamedTuple):
    """A rule that offers a new abstract action in some states of a row, and so splits the row."""

    rule: str
    """A line of ASP."""
    picks: dict[int, list[str]]
    """The examples in which it offers actions, by their places, and those actions."""
    tried: frozenset[int]
    """The places of all examples that it was tried on."""


def find_splits(
    text: str, examples: Sequence[RegretExample], policy: Policy, solver: Solver, count: int, label: str = ""
) -> list[Split]:
    """Return the rules that promise to save most regret. With `label`, they hold in that abstract state alone."""
    places = _drawn([place for place, one in enumerate(examples) if label in ("", one.seen.view.label)], examples)
    if not places:
        return []
    cases = _cases([examples[place] for place in places], policy, complete(text), solver)
    taken = names_in(text).union(*[example.seen.view.actions for example in examples])
    return [
        Split(_line(one, text, label, taken), {places[n]: picked for n, picked in one.picks.items()}, frozenset(places))
        for one in suggestions(cases, text, solver, count)
    ]


def is_gutter(label: str) -> bool:
    return label.strip('"') == GUTTER


def helpers_of(program: Completed) -> tuple[str, ...]:
    """Return the signatures of what a program derives on the way to its view."""
    defined = {signature(head.term) for head in program.syntax.heads()}
    return tuple(sorted(defined - {*program.names.signatures(), "cRemember/1"}))


def _cases(examples: Sequence[RegretExample], policy: Policy, program: Completed, solver: Solver) -> list[Case]:
    usual = median([regret for example in examples for regret in example.regrets.values() if regret > 0] or [1.0])

    def scaled(regret: float) -> float:
        return min(regret / usual, TUNING.suggestion_regret)

    shown = Program(program.program.text, (*helpers_of(program), f"{program.names.choice}/1"))
    cases = []
    rows: dict[Row, int] = {}
    for example, answers in zip(examples, solver.solve(shown, [one.seen.state for one in examples]), strict=True):
        state = example.seen.state
        # What only some answer sets hold would make the view depend on the tie-break.
        derived = {applied(name, arguments) for name, *arguments in set(answers[0]).intersection(*answers)}
        facts = (*state.facts, *sorted(derived.difference(state.all_facts(), state.actions)))
        case = Case(
            State(facts, tuple(example.regrets), state.fixed),
            regrets={action: scaled(regret) for action, regret in example.regrets.items()},
            current=scaled(example.regret_under(policy)),
            weight=example.weight,
            row=rows.setdefault(example.seen.row, len(rows)),
        )
        cases.append(case)
    return cases


def _line(suggestion: Suggestion, text: str, label: str, taken: set[str]) -> str:
    names = complete(text).names
    numbered = [f"{suggestion.rule.action.words[0]}_{number}" for number in range(2, len(taken) + 3)]
    name = next(name for name in numbered if name not in taken)
    if not is_gutter(label):
        return suggestion.line(f"{names.covers}({name},{{}})", guard=f"{names.choice}({label})" if label else "")
    # The gutter has only its one action, so these states need a label first.
    offer = f"{names.covers}({name},Action) :- {names.choice}({name}), {names.applies}({name},Action)."
    return f"{names.state}({name},last(0)). {suggestion.line(f'{names.applies}({name},{{}})')} {offer}"


def _drawn(places: list[int], examples: Sequence[RegretExample]) -> list[int]:
    """Keep as many examples as can be searched quickly, and each state once."""
    by_state = {examples[place].seen.state: place for place in places}
    atoms = sum(len(state.facts) + len(state.fixed) + len(state.actions) for state in by_state)
    affordable = max(TUNING.least_sampled_states, TUNING.suggestion_facts * len(by_state) // (1 + atoms))
    count = min(len(by_state), TUNING.suggestion_states, affordable)
    return sorted(Random(0).sample(list(by_state.values()), count))
