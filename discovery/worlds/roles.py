"""Finds what PDDL would declare: which facts are goals, and which objects mean the same in every problem."""

import re
from collections import Counter
from itertools import permutations

from asprl.discovery.conditions.language import Literal, Predicate, read, whole
from asprl.discovery.problems import Problem
from asprl.discovery.worlds.moves import marks
from asprl.discovery.worlds.survey import Survey

MAX_CONSTANTS = 12
NAME = re.compile(r"[a-z][\w']*")


def constants_of(survey: Survey) -> frozenset[str]:
    """Return the values that tell facts apart in most problems, except things to act on of which there are several."""
    facts: dict[Problem, set[str]] = {}
    for one in survey.samples:
        facts.setdefault(one.problem, set(one.before.fixed)).update(one.before.facts, one.after.facts)
    counts = Counter(
        [key for own in facts.values() for key in {(p, *at) for p, row in map(read, own) for at in enumerate(row)}]
    )
    columns: dict[tuple[Predicate, int], set[str]] = {}
    for predicate, i, name in counts:
        columns.setdefault((predicate, i), set()).add(name)
    profiles = marks([atom for atom in map(read, [*survey.facts, *survey.actions]) if atom[0] in survey.changing])
    acted_on = marks(map(read, survey.actions))
    kinds = Counter([frozenset(own | profiles.get(name, set())) for name, own in acted_on.items()])
    things = {name for name, own in acted_on.items() if kinds[frozenset(own | profiles.get(name, set()))] > 1}
    return frozenset([
        name
        for (predicate, i, name), count in counts.items()
        if 2 * count > len(facts) and name not in things and len(columns[predicate, i]) > 1
        if NAME.fullmatch(name) and (name in acted_on or len(columns[predicate, i]) <= MAX_CONSTANTS)
    ])  # fmt: skip


def aims_of(survey: Survey) -> dict[Predicate, Literal]:
    """Return the unchanging predicates whose facts all hold of a changing one at the goal, and seldom before."""
    won = [one.after for one in survey.samples if one.success]
    going = [state for state in survey.states if state.actions]
    best: dict[Predicate, tuple[int, Predicate]] = {}
    for goal, aim in permutations(sorted(survey.rows) if won else (), 2):
        if goal.arity != aim.arity or goal.aim or goal in survey.changing or aim not in survey.changing:
            continue
        if goal.arity and all(set() < survey.of(state, goal) <= survey.of(state, aim) for state in won):
            early = sum([survey.of(state, goal) <= survey.of(state, aim) for state in going])
            if early < best.get(goal, (len(going) / 2,))[0]:
                best[goal] = early, aim
    return {goal: whole(aim) for goal, (_, aim) in best.items()}
