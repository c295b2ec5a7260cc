"""Finds the relation that says where each move leads, and the obstacles that stop a move."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from asprl.discovery.language.facts import read
from asprl.discovery.language.relations import Atom, Literal, Predicate
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.effects import Hints, SeenStep
from asprl.discovery.worlds.survey import Survey
from asprl.terms import read_atom, show

_SURE = 0.9
"""A move that fails with a greater chance was stopped by something, and did not just slip."""
_TRIED_PLACES = 40
"""Undoing the moves from about so many places shows how long that can take."""


class Moves(NamedTuple):
    """How the agent of a world gets from place to place."""

    leads: str
    """The name of the relation between an action, a place and the next place."""
    position: Predicate
    look_back: int
    """The most steps that it takes to undo a move."""


@lru_cache(maxsize=1 << 16)
def link_of(fact: str, name: str) -> tuple[str, ...] | None:
    """Return the three arguments of a fact with this name."""
    term = read_atom(fact) if fact.startswith(f"{name}(") else None
    return tuple(map(show, term[1:])) if isinstance(term, tuple) and len(term) == 4 else None


def links_in(facts: Iterable[str], name: str) -> list[tuple[str, ...]]:
    return sorted(filter(None, [link_of(fact, name) for fact in facts]))


def moves_of(survey: Survey) -> Moves | None:
    """Return a relation that explains most of the changes of some position."""
    for name in sorted({p.words[0] for p in survey.rows if p.arity >= 3 and p not in survey.changing}):
        links = set(links_in(survey.facts, name))
        for position in [p for p in survey.positions if p.arity == 1]:
            moved = [(one, before, after) for one, before, after in survey.changes_of(position) if before != after]
            explained = sum([one.chance for one, before, after in moved if (one.action, *before, *after) in links])
            if 2 * explained > sum([one.chance for one, _, _ in moved]):
                return Moves(name, position, _look_back(links))
    return None


def position_of(survey: Survey) -> Predicate | None:
    """Return the position that most often goes to a place which the action names, from one that it does not."""
    counts = Counter[Predicate]()
    for position in [p for p in survey.positions if p.arity == 1]:
        for one, [before], [after] in survey.changes_of(position):
            objects = read(one.action)[1]
            if after in objects and before not in objects and one.action not in survey.plain_actions:
                counts[position] += 1
    return max(counts, key=counts.__getitem__, default=None)


def _look_back(links: Iterable[tuple[str, ...]]) -> int:
    ends: dict[str, list[str]] = {}
    for _, start, end in sorted(links):
        ends.setdefault(start, []).append(end)
    most = 1
    for start in list(ends)[:: 1 + len(ends) // _TRIED_PLACES]:
        for end in ends[start]:
            reached = {end}
            for steps in range(1, TUNING.max_look_back + 1):
                reached.update(*[ends.get(place, ()) for place in reached])
                if start in reached:
                    most = max(most, steps)
                    break
    return most


def marks(atoms: Iterable[Atom]) -> dict[str, set[Literal]]:
    """Return for each object the literals over one variable that hold of it."""
    found: dict[str, set[Literal]] = {}
    for predicate, objects in atoms:
        for place, name in enumerate(objects):
            found.setdefault(name, set()).add(_mark(predicate, place))
    return found


@lru_cache(maxsize=1 << 12)
def _mark(predicate: Predicate, place: int) -> Literal:
    return Literal(predicate, tuple([0 if i == place else None for i in range(predicate.arity)]))


def detours(survey: Survey, steps: Sequence[SeenStep], hints: Hints) -> list[list[Literal]]:
    """Explain the moves that failed by marks that no place had which was entered.

    Return the lasting obstacles alone, since an action may clear the others away, and then all of them.
    """
    assert hints.position
    fixed = {atoms: marks(atoms) for atoms in {step.fixed for step in steps}}
    changing = {predicate for step in steps for predicate, _ in step.before ^ step.after}
    entered = []
    refused = []
    for one, step in zip(survey.samples, steps, strict=True):
        action, objects = read(one.action)
        if action == hints.move:
            own = fixed[step.fixed].get(objects[-1], set()) | marks(step.before).get(objects[-1], set())
            own = {mark for mark in own if mark.relation not in hints.hidden}
            arrived = survey.of(one.after, hints.position) <= {objects[-1:]}
            if arrived and (one.success or not one.ends or one.reward > 0):
                entered.append(own)
            elif arrived or one.chance > _SURE:
                refused.append(own)
    harmless = set[Literal]().union(*entered)
    left = [marks - harmless for marks in refused]
    obstacles = []
    while any(left):
        counts = Counter([mark for marks in left for mark in marks])
        obstacles.append(min(counts, key=lambda mark: (-counts[mark], -mark.relation.arity, str(mark))))
        left = [marks for marks in left if obstacles[-1] not in marks]
    lasting = [mark for mark in obstacles if mark.relation not in changing]
    return [lasting, obstacles] if lasting != obstacles else [lasting]
