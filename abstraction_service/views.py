"""From answer sets to views (thesis, Algorithm 3.3)."""

from collections.abc import Sequence
from typing import Any

import clingo

from asprl.abstraction_service.clingo_engine import spelt
from asprl.abstraction_service.completion import Completed, complete
from asprl.cache import Cache
from asprl.protocols import Solver
from asprl.records import Answer, Answers, State, View
from asprl.states import fault_in

GUTTER, GUTTER_ACTION = "gutter", "any"


class LocalAbstractor:
    def __init__(self, text: str, solver: Solver) -> None:
        self.completed: Completed = complete(text)
        self._solver = solver
        self._views: Cache[tuple[Answers, tuple[str, ...]], View] = Cache(300_000)
        self._actions: Cache[tuple[str, ...], frozenset[str]] = Cache(200_000)

    def abstract(self, states: Sequence[State]) -> list[View]:
        views = []
        for state, answers in zip(states, self._solver.solve(self.completed.program, states), strict=True):
            key = (answers, state.actions)
            views.append(
                self._views.get(key) or self._views.keep(key, self._view(state, answers), len(key[1]) + 8)
            )
        return views

    def _view(self, state: State, answers: Answers) -> View:
        if not answers:
            raise fault_in(state, "The program has no answer set", "no_answer_set")
        admissible = self._actions.get(state.actions)
        if admissible is None:
            admissible = self._actions.keep(
                state.actions, frozenset(map(spelt, state.actions)), len(state.actions)
            )
        candidates = [
            candidate for answer in answers for candidate in self._candidates(state, answer, admissible)
        ]
        _, label, actions = candidates[0] if len(candidates) == 1 else min(candidates, key=_rank)
        if admissible and not actions:
            raise fault_in(state, f"The abstract state {label} covers no admissible action", "no_action")
        return View(
            label, actions, any(other[1:] != (label, actions) for other in candidates[1:] + candidates[:1])
        )

    def _candidates(self, state: State, answer: Answer, admissible: frozenset[str]) -> list["_Candidate"]:
        names = self.completed.names
        priorities: dict[str, list[str]] = {}
        covered: dict[str, list[str]] = {}
        rests = []
        for atom in answer:
            name = atom[0]
            if name == names.covers:
                if atom[2] in admissible:
                    covered.setdefault(atom[1], []).append(atom[2])
            elif name == names.choice:
                priorities.setdefault(atom[1], [])
            elif name == names.priority:
                priorities.setdefault(atom[1], []).append(atom[2])
            elif name == names.rest:
                rests.append(atom[1])
            else:
                reason = f"The abstract state {atom[1]} has no priority. Give it one with {names.state}. It applies"
                raise fault_in(state, reason, "bad_program")
        if rests and (rest := admissible.difference(*covered.values())):
            for abstract in rests:
                covered[abstract] = sorted(rest.union(covered[abstract]) if abstract in covered else rest)
        actions = {abstract: tuple(covered[abstract]) for abstract in sorted(covered)}
        return [
            (ranks, label, _everything(admissible) if label in (GUTTER, f'"{GUTTER}"') else actions)
            for label, ranks in (priorities or {GUTTER: []}).items()
        ]


_Candidate = tuple[list[str], str, dict[str, tuple[str, ...]]]
"""A label's priorities, the label, and its actions."""


def _everything(admissible: frozenset[str]) -> dict[str, tuple[str, ...]]:
    return {GUTTER_ACTION: tuple(sorted(admissible))} if admissible else {}


def _rank(candidate: _Candidate) -> tuple[Any, ...]:
    priorities, label, actions = candidate
    priority = min(map(clingo.parse_term, priorities), default=clingo.Supremum)
    return priority, label, [(abstract, action) for abstract, group in actions.items() for action in group]
