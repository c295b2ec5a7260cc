"""From answer sets to views (thesis, Algorithm 3.3)."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import filterfalse
from typing import Any

from msgspec import Struct

from asprl.abstraction_service.atoms import are_spelt, spelt
from asprl.abstraction_service.completion import Completed, complete
from asprl.abstraction_service.differences import difference
from asprl.cache import Cache
from asprl.protocols import Solver
from asprl.records import Answer, Answers, State, View
from asprl.reserved import UNLISTED, wraps_in
from asprl.states import fault_in
from asprl.terms import order, quoted, read_term

GUTTER, GUTTER_ACTION = "gutter", "any"
_GUTTERS = (GUTTER, quoted(GUTTER))
_OUTLINE = {UNLISTED}
_FEW = 16
"""States with more actions than this seldom share a view, so theirs are not kept."""
_MOST_KNOWN = 100_000
_MANY = 2000
"""From so many actions on, comparing them with the last state's is quicker than making a set."""


class _Candidate(Struct, gc=False):
    priorities: list[str]
    label: str
    actions: dict[str, tuple[str, ...]]
    remember: list[str]
    forget: list[str]
    rests: tuple[str, ...]


class LocalAbstractor:
    def __init__(self, text: str, solver: Solver) -> None:
        self.completed: Completed = complete(text)
        self._solver = solver
        self._views: Cache[tuple[Answers, tuple[str, ...]], View] = Cache(100_000)
        self._well_spelt: set[str] = set()
        self._last: list[tuple[tuple[str, ...], set[str]]] = []
        """The last long list of actions, and its set. Whoever changes the set takes it out meanwhile."""

    def abstract(self, states: Sequence[State]) -> list[View]:
        return list(map(self._known_view, states, self._solver.solve(self.completed.program, states)))

    def _known_view(self, state: State, answers: Answers) -> View:
        if len(state.actions) > _FEW or state.actions == (UNLISTED,):
            return self._view(state, answers)
        key = (answers, state.actions)
        return self._views.get(key) or self._views.keep(key, self._view(state, answers), 10 + sum(map(len, answers)))

    def _view(self, state: State, answers: Answers) -> View:
        if not answers:
            raise fault_in(state, "The program has no answer set", "no_answer_set")
        actions, admissible = (
            (state.actions, _OUTLINE) if state.actions == (UNLISTED,) else self._admissible(state.actions)
        )
        candidates = []
        for answer in answers:
            candidates += self._candidates(state, answer, actions, admissible)
        if len(actions) > _MANY:
            self._last = [(actions, admissible)]
        best = candidates[0] if len(candidates) == 1 else min(candidates, key=_rank)
        if actions and not best.actions:
            raise fault_in(state, f"The abstract state {best.label} covers no admissible action", "no_action")
        tied = len(candidates) > 1 and any(_rank(other)[1:] != _rank(best)[1:] for other in candidates)
        remember = tuple(best.remember) if self.completed.remembers else None
        wraps = wraps_in(answers, self.completed.program.text)
        last_resort = best.label in _GUTTERS or set(best.priorities) == {"#sup"}
        last_resort = last_resort or self._gives_no_points(answers, best, actions)
        rests = () if best.label in _GUTTERS else best.rests
        return View(best.label, best.actions, tied, remember, tuple(best.forget), wraps, last_resort, rests)

    def _gives_no_points(self, answers: Answers, best: _Candidate, actions: Sequence[str]) -> bool:
        """Return whether a scorecard gives no action any points, and no other rule tells the actions apart."""
        if not self.completed.scores or (self.completed.names.scored,) in answers[0]:
            return False
        return all(len(group) == len(actions) for group in best.actions.values())

    def _admissible(self, actions: tuple[str, ...]) -> tuple[tuple[str, ...], set[str]]:
        """Return the actions as clingo spells them, without repeats, and their set."""
        if len(actions) > _MANY and self._last:
            last, admissible = self._last.pop()
            removed, added = difference(last, actions)
            admissible.difference_update(removed)
            admissible.update(added)
            if len(admissible) == len(actions) and are_spelt(added):
                return actions, admissible
        admissible = set(actions)
        new = admissible - self._well_spelt
        if len(admissible) < len(actions) or not are_spelt(new):
            actions = tuple(dict.fromkeys(map(spelt, actions)))
            return actions, set(actions)
        if len(self._well_spelt) > _MOST_KNOWN:
            self._well_spelt.clear()
        self._well_spelt |= new
        return actions, admissible

    def _candidates(
        self, state: State, answer: Answer, actions: tuple[str, ...], admissible: set[str]
    ) -> list[_Candidate]:
        names = self.completed.names
        priorities: dict[str, list[str]] = {}
        covered: dict[str, list[str]] = defaultdict(list)
        rests, remember, forget = [], [], []
        covers, is_outline = names.covers, admissible is _OUTLINE
        for atom in answer:
            name = atom[0]
            if name == covers:
                if is_outline or atom[2] in admissible:
                    covered[atom[1]].append(atom[2])
            elif name == names.choice or name == names.priority:
                priorities.setdefault(atom[1], []).extend(atom[2:])
            elif name == names.rest:
                rests.append(atom[1])
            elif name == names.remember:
                remember.append(atom[1])
            elif name == names.forget:
                forget.append(atom[1])
            elif name == names.unscorable:
                reason = f"The points for {atom[2]} are {atom[1]}, which is no whole number. They are given"
                raise fault_in(state, reason, "bad_program")
            elif name == names.unranked:
                reason = f"The abstract state {atom[1]} has no priority. Give it one with {names.state}. It applies"
                raise fault_in(state, reason, "bad_program")
        if rests:
            rest = list(actions if is_outline else filterfalse(set().union(*covered.values()).__contains__, actions))
            for abstract in rests if rest else ():
                covered[abstract] = sorted(covered[abstract] + rest)
        groups = {abstract: tuple(covered[abstract]) for abstract in sorted(covered)}
        offered = tuple(filter(groups.__contains__, rests))
        return [
            _Candidate(
                ranks, label, _in_the_gutter(actions) if label in _GUTTERS else groups, remember, forget, offered
            )
            for label, ranks in (priorities or {GUTTER: []}).items()
        ]


def _in_the_gutter(actions: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    return {GUTTER_ACTION: tuple(sorted(actions))} if actions else {}


def _rank(candidate: _Candidate) -> tuple[Any, ...]:
    priority = min([order(read_term(text)) for text in candidate.priorities], default=order("#sup"))
    pairs = [(abstract, action) for abstract, group in candidate.actions.items() for action in group]
    return priority, candidate.label, pairs, candidate.remember, candidate.forget
