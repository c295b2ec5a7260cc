"""Finds what PDDL would declare: which facts are goals, and which objects mean the same in every problem."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import permutations

from asprl.discovery.language.facts import NAME, read
from asprl.discovery.language.relations import Literal, Predicate, whole
from asprl.discovery.problems import Problem
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.given import Given, Namer
from asprl.discovery.worlds.moves import marks
from asprl.discovery.worlds.survey import Snapshots, Survey
from asprl.records import State

Column = tuple[Predicate, int]
"""One argument of a predicate."""


def constants_of(survey: Survey, starts: Sequence[State]) -> frozenset[str]:
    """Return the names that a rule may use: those that tell facts apart, except things to act on that are several.

    A name must stand in most problems, as `table` does, or be a value that differs among them, as in `light(red)`.
    """
    facts: dict[Problem, set[str]] = {}
    for one in survey.samples:
        facts.setdefault(one.problem, set(one.before.fixed)).update(one.before.facts, one.after.facts)
    problems_with = Counter([use for own in facts.values() for use in _uses(own)])
    names_in = Counter([column for column, _ in problems_with])
    columns_of = Counter([name for _, name in problems_with])
    acted_on = marks(map(read, survey.actions))
    things = _things(survey, acted_on) | _matching_names(starts)
    constants = set()
    for (column, name), count in problems_with.items():
        if name in things or names_in[column] == 1 or not NAME.fullmatch(name):
            continue
        is_one_of_few = names_in[column] <= TUNING.max_constants
        recurs = 2 * count > len(facts) and (is_one_of_few or name in acted_on)
        # Inside a function, as in key(red), a name that other facts have too serves to match things with each other.
        is_value = is_one_of_few and (column[0].pattern.count("(") == 1 or columns_of[name] == 1)
        if recurs or is_value:
            constants.add(name)
    return frozenset(constants)


def values_of(states: Snapshots, mentioned: set[str]) -> frozenset[str]:
    """Return the names that a rule may use, as far as states without steps show them.

    They are the names that a program has `mentioned`, and those that no action takes and that are one of a few.
    """
    uses = _uses(states.facts)
    names_in = Counter([column for column, _ in uses])
    acted_on = {name for _, name in _uses(set(states.actions) - states.plain_actions)}
    values = {name for column, name in uses if 1 < names_in[column] <= TUNING.max_constants} - acted_on
    return frozenset(filter(NAME.fullmatch, values | (mentioned & {name for _, name in uses})))


def _uses(facts: Iterable[str]) -> set[tuple[Column, str]]:
    return {((predicate, i), name) for predicate, objects in map(read, facts) for i, name in enumerate(objects)}


def _matching_names(starts: Sequence[State]) -> set[str]:
    """Return the names that are dealt out anew in each problem to pair things off, as colours do keys and doors."""
    problems_with = Counter([use for start in starts for use in _uses(start.all_facts())])
    columns_of = Counter([name for _, name in problems_with])
    return {
        name
        for (column, name), count in problems_with.items()
        if _is_in_function(column) and columns_of[name] > 1 and 2 * count <= len(starts)
    }


def _is_in_function(column: Column) -> bool:
    """Return whether an argument is like the `red` of `mission(put,key(red))`, and not like its `put`."""
    predicate, position = column
    before = "".join(predicate.pattern.split("{}")[: position + 1])
    return before.count("(") - before.count(")") > 1


def _things(survey: Survey, acted_on: dict[str, set[Literal]]) -> set[str]:
    """Return the objects that actions take, and that stand in the actions and changing facts just as another does."""
    changing = marks([atom for atom in map(read, survey.facts) if atom[0] in survey.changing])
    profiles = {name: frozenset(own | changing.get(name, set())) for name, own in acted_on.items()}
    counts = Counter(profiles.values())
    return {name for name, profile in profiles.items() if counts[profile] > 1}


def destination_blocks(survey: Snapshots, new_name: Namer) -> tuple[list[Given], frozenset[str]]:
    """Where goal/1 names an object, and not a fact that is to hold, return a block to read instead, and `goal`."""
    if not any(p.aim and p.aim.relation not in survey.rows for p in survey.rows if not p.arity):
        return [], frozenset()
    name = new_name("destination")
    return [Given(f"{name}(X) :- goal(X).", (f"{name}/1",))], frozenset(["goal"])


def aims_of(survey: Survey) -> dict[Predicate, Literal]:
    """Return the unchanging predicates whose facts all hold of a changing one at the goal, and seldom before."""
    won = [one.after for one in survey.samples if one.success]
    if not won:
        return {}
    aims: dict[Predicate, Literal] = {}
    fewest_early: dict[Predicate, int] = {}
    for goal, aim in permutations(sorted(survey.rows), 2):
        if goal.arity != aim.arity or goal.aim or goal in survey.changing or aim not in survey.changing:
            continue
        if goal.arity and all(set() < survey.of(state, goal) <= survey.of(state, aim) for state in won):
            early = sum([survey.of(state, goal) <= survey.of(state, aim) for state in survey.open_states])
            if early < fewest_early.get(goal, len(survey.open_states) / 2):
                fewest_early[goal] = early
                aims[goal] = whole(aim)
    return aims
