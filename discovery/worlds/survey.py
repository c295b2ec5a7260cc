"""A sample of a world's steps, in which rare kinds of step are as common as the others."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

import numpy as np

from asprl.discovery.language.facts import is_number, read
from asprl.discovery.language.relations import Predicate
from asprl.discovery.problems import Problem
from asprl.discovery.regions.listing import Region
from asprl.discovery.tuning import TUNING
from asprl.graphs import StateGraph
from asprl.mdp import Indices
from asprl.records import State

Row = tuple[str, ...]
Rows = dict[Predicate, set[Row]]


@dataclass(frozen=True)
class Sample:
    """One outcome of an action."""

    problem: Problem
    before: State
    action: str
    after: State
    chance: float
    reward: float
    success: bool

    @property
    def ends(self) -> bool:
        return not self.after.actions


def samples_of(problem: Problem, listing: StateGraph, rng: Random) -> Iterator[Sample]:
    """Yield a few steps for each action and each way in which it can turn out, and those of a way to the goal."""
    states = listing.states
    has_few_actions = len(listing.actions) <= TUNING.few_actions
    is_known = np.ones(len(listing.chances), bool)
    if isinstance(listing, Region):
        is_known = ~listing.leaves[listing.outcome_pair]

    def sample(index: int) -> Sample:
        pair = listing.outcome_pair[index]
        after = listing.outcome_state[index]
        return Sample(
            problem,
            before=states[listing.pair_state[pair]],
            action=listing.actions[listing.pair_action[pair]],
            after=states[after],
            chance=float(listing.chances[index]),
            reward=float(listing.outcome_reward[index]),
            success=bool(listing.success[after]),
        )

    kinds: dict[object, list[Sample]] = {}
    for index in rng.sample(range(len(is_known)), len(is_known)):
        if is_known[index]:
            one = sample(index)
            changed = frozenset([read(fact)[0] for fact in set(one.before.facts) ^ set(one.after.facts)])
            kind = one.action if has_few_actions else read(one.action)[0], changed, one.success, one.ends
            own = kinds.setdefault(kind, [])
            # An action that does nothing can do so for many reasons.
            if len(own) < TUNING.surveyed_steps * (1 if changed else 3):
                own.append(one)
    for own in kinds.values():
        yield from own
    # Random steps seldom show that a doorway can be entered, or that the door stops a move while it is shut.
    way = list(_way_to_goal(listing, np.flatnonzero(is_known)))
    sources = listing.pair_state[listing.outcome_pair]
    idle = np.flatnonzero(is_known & (listing.outcome_state == sources) & np.isin(sources, sources[way]))
    yield from map(sample, [*way, *idle.tolist()])


def _way_to_goal(listing: StateGraph, outcomes: Indices) -> Iterator[int]:
    """Yield the outcomes on a shortest way to the goal, from the last. A listing is breadth first, so it is at hand."""
    arrivals = {int(listing.outcome_state[outcome]): int(outcome) for outcome in outcomes[::-1]}
    state = int(listing.success.argmax())
    while state and state in arrivals:
        outcome = arrivals.pop(state)
        yield outcome
        state = int(listing.pair_state[listing.outcome_pair[outcome]])


def rows_of(facts: Sequence[str] | frozenset[str]) -> Rows:
    rows: Rows = {}
    for predicate, objects in map(read, facts):
        rows.setdefault(predicate, set()).add(objects)
    return rows


class Snapshots:
    """Some states of a world, and what they show of its facts and actions."""

    def __init__(self, states: Iterable[State]) -> None:
        self.states = list(dict.fromkeys(states))

    @cached_property
    def facts(self) -> list[str]:
        fixed = {state.fixed for state in self.states}
        return sorted({fact for state in self.states for fact in state.facts}.union(*fixed))

    @cached_property
    def actions(self) -> list[str]:
        return sorted({action for state in self.states for action in state.actions})

    @cached_property
    def rows(self) -> Rows:
        return rows_of(self.facts)

    @cached_property
    def plain_actions(self) -> set[str]:
        """Those whose arguments, if they have any, are no objects of the facts. Each is a kind of action by itself."""
        columns = [set(column) for rows in self.rows.values() for column in zip(*rows, strict=True)]
        names = {name for column in columns for name in column if not is_number(name)}
        plain = set()
        for predicate, rows in rows_of(self.actions).items():
            own = list(map(set, zip(*rows, strict=True)))
            if len(rows) <= TUNING.few_actions and not any(column & names or column in columns for column in own):
                plain.update([predicate.pattern.format(*row) for row in rows])
        return plain


class Survey(Snapshots):
    """Some steps of a world, and what they show of how it changes."""

    def __init__(self, samples: list[Sample]) -> None:
        super().__init__([state for one in samples for state in (one.before, one.after)])
        self.samples = samples

    def mapped(self, change: Callable[[State], State]) -> "Survey":
        new = {state: change(state) for state in self.states}
        return Survey([replace(one, before=new[one.before], after=new[one.after]) for one in self.samples])

    @cached_property
    def changing(self) -> set[Predicate]:
        return {read(fact)[0] for one in self.samples for fact in set(one.before.facts) ^ set(one.after.facts)}

    @cached_property
    def open_states(self) -> list[State]:
        """Those in which the episode goes on. A last state may lack any fact."""
        return [state for state in self.states if state.actions]

    @cached_property
    def step_rewards(self) -> list[float]:
        """Of the steps that do not end an episode."""
        return [one.reward for one in self.samples if not one.ends] or [0.0]

    @cached_property
    def variables(self) -> list[Predicate]:
        """The predicates of which each open state has exactly one fact, and not always the same."""
        varying = [predicate for predicate in sorted(self.rows) if len(self.rows[predicate]) > 1]
        return [p for p in varying if all(len(self.of(state, p)) == 1 for state in self.open_states)]

    @cached_property
    def positions(self) -> list[Predicate]:
        """Those of the variables that steps change."""
        return [predicate for predicate in self.variables if predicate in self.changing]

    def changes_of(self, position: Predicate) -> Iterator[tuple[Sample, Row, Row]]:
        """Yield the steps after which there still is a position, each with the position before and after."""
        for one in self.samples:
            if len(self.of(one.after, position)) == 1:
                [before] = self.of(one.before, position)
                [after] = self.of(one.after, position)
                yield one, before, after

    def of(self, state: State, predicate: Predicate) -> set[Row]:
        """Return a predicate's rows in one of the states."""
        own = self._rows[state.facts].get(predicate, set())
        fixed = self._rows[state.fixed].get(predicate, set())
        return own | fixed if own and fixed else own or fixed

    @cached_property
    def _rows(self) -> dict[tuple[str, ...] | frozenset[str], Rows]:
        return {
            facts: rows_of(facts) for facts in {part for state in self.states for part in (state.facts, state.fixed)}
        }
