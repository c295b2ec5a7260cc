"""From answer sets to views (thesis, Algorithm 3.3)."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import Any

import clingo

from asprl import limits
from asprl.abstraction_service.clingo_engine import spelt
from asprl.abstraction_service.completion import Completed, complete
from asprl.cache import Cache
from asprl.protocols import Solver
from asprl.records import Answer, Answers, State, View
from asprl.states import fault_in
from asprl.terms import quoted

GUTTER, GUTTER_ACTION = "gutter", "any"
_GUTTERS = (GUTTER, quoted(GUTTER))


_Candidate = tuple[list[str], str, dict[str, tuple[str, ...]]]
"""A label's priorities, the label, and its actions."""
_FEW = 16
"""States with more actions than this seldom share a view, so theirs are not kept."""


class LocalAbstractor:
    def __init__(self, text: str, solver: Solver) -> None:
        self.completed: Completed = complete(text)
        self._solver = solver
        self._views: Cache[tuple[Answers, tuple[str, ...]], View] = Cache(10_000)
        self._well_spelt: set[str] = set()

    def abstract(self, states: Sequence[State]) -> list[View]:
        return list(map(self._known_view, states, self._solver.solve(self.completed.program, states)))

    def _known_view(self, state: State, answers: Answers) -> View:
        if len(state.actions) > _FEW:
            return self._view(state, answers)
        key = (answers, state.actions)
        return self._views.get(key) or self._views.keep(key, self._view(state, answers))

    def _view(self, state: State, answers: Answers) -> View:
        if not answers:
            raise fault_in(state, "The program has no answer set", "no_answer_set")
        actions: Sequence[str] = state.actions
        admissible = set(actions)
        if len(admissible) < len(actions) or not admissible <= self._well_spelt:
            actions = list(dict.fromkeys(map(spelt, actions)))
            admissible = set(actions)
            if len(self._well_spelt) > limits.FACTS:
                self._well_spelt.clear()
            self._well_spelt |= admissible
        candidates = [one for answer in answers for one in self._candidates(state, answer, actions, admissible)]
        _, label, groups = candidates[0] if len(candidates) == 1 else min(candidates, key=_rank)
        if actions and not groups:
            raise fault_in(state, f"The abstract state {label} covers no admissible action", "no_action")
        return View(label, groups, len(candidates) > 1 and any(c[1:] != (label, groups) for c in candidates))

    def _candidates(
        self, state: State, answer: Answer, actions: Sequence[str], admissible: set[str]
    ) -> Iterator[_Candidate]:
        names = self.completed.names
        priorities: dict[str, list[str]] = {}
        covered: dict[str, list[str]] = {}
        rests = []
        for atom in answer:
            name = atom[0]
            if name == names.covers:
                if atom[2] in admissible:
                    covered.setdefault(atom[1], []).append(atom[2])
            elif name == names.choice or name == names.priority:
                priorities.setdefault(atom[1], []).extend(atom[2:])
            elif name == names.rest:
                rests.append(atom[1])
            else:
                reason = f"The abstract state {atom[1]} has no priority. Give it one with {names.state}. It applies"
                raise fault_in(state, reason, "bad_program")
        if rests and (rest := list(filterfalse(set().union(*covered.values()).__contains__, actions))):
            for abstract in rests:
                covered[abstract] = sorted(covered.get(abstract, []) + rest)
        groups = dict(sorted(zip(covered, map(tuple, covered.values()), strict=True)))
        for label, ranks in (priorities or {GUTTER: []}).items():
            if label in _GUTTERS:
                yield ranks, label, {GUTTER_ACTION: tuple(sorted(actions))} if actions else {}
            else:
                yield ranks, label, groups


def _rank(candidate: _Candidate) -> tuple[Any, ...]:
    priorities, label, actions = candidate
    priority = min(map(clingo.parse_term, priorities), default=clingo.Supremum)
    return priority, label, [(abstract, action) for abstract, group in actions.items() for action in group]
