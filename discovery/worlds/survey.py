"""A sample of a world's steps, in which rare kinds of step are as common as the others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

from asprl.discovery.conditions.language import Predicate, read
from asprl.discovery.problems import Problem
from asprl.graphs import StateGraph
from asprl.records import State

_EACH_KIND = 12
"""Of each problem, this many steps are kept for each action and way in which it can turn out."""

Rows = dict[Predicate, set[tuple[str, ...]]]


@dataclass(frozen=True)
class Sample:
    problem: Problem
    before: State
    action: str
    after: State
    chance: float
    reward: float
    success: bool

    @property
    def changes(self) -> bool:
        return set(self.before.facts) != set(self.after.facts)

    @property
    def ends(self) -> bool:
        return not self.after.actions


def samples_of(problem: Problem, listing: StateGraph, rng: Random) -> Iterator[Sample]:
    states, kinds = listing.states, dict[object, list[Sample]]()
    few_actions = len(listing.actions) <= 12
    for index in rng.sample(range(len(listing.chances)), len(listing.chances)):
        pair, after = listing.outcome_pair[index], listing.outcome_state[index]
        before, action = listing.pair_state[pair], listing.actions[listing.pair_action[pair]]
        success, chance = bool(listing.success[after]), float(listing.chances[index])
        shapes = frozenset([read(fact)[0] for fact in set(states[before].facts) ^ set(states[after].facts)])
        own = kinds.setdefault(
            (action if few_actions else read(action)[0], shapes, success, not states[after].actions), []
        )
        # An action that does nothing can do so for many reasons.
        if len(own) < (_EACH_KIND if shapes else 3 * _EACH_KIND):
            reward = float(listing.outcome_reward[index])
            own.append(Sample(problem, states[before], action, states[after], chance, reward, success))
    return (sample for own in kinds.values() for sample in own)


def rows_of(facts: Sequence[str] | frozenset[str]) -> Rows:
    rows: Rows = {}
    for predicate, objects in map(read, facts):
        rows.setdefault(predicate, set()).add(objects)
    return rows


@dataclass
class Survey:
    samples: list[Sample]

    def mapped(self, change: Callable[[State], State]) -> "Survey":
        new = {state: change(state) for state in self.states}
        return Survey([replace(one, before=new[one.before], after=new[one.after]) for one in self.samples])

    @cached_property
    def states(self) -> list[State]:
        return list(dict.fromkeys([state for one in self.samples for state in (one.before, one.after)]))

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
    def changing(self) -> set[Predicate]:
        return {read(fact)[0] for one in self.samples for fact in set(one.before.facts) ^ set(one.after.facts)}

    @cached_property
    def positions(self) -> list[Predicate]:
        """The changing predicates of which each state has exactly one fact."""
        return [
            p for p in sorted(self.changing) if p.arity and all(len(self.of(state, p)) == 1 for state in self.states)
        ]

    def of(self, state: State, predicate: Predicate) -> set[tuple[str, ...]]:
        """Return a predicate's rows in one of the states."""
        own, fixed = (self._rows[facts].get(predicate, set()) for facts in (state.facts, state.fixed))
        return own | fixed if own and fixed else own or fixed

    def only(self, state: State, position: Predicate) -> tuple[str, ...]:
        return next(iter(self.of(state, position)))

    @cached_property
    def _rows(self) -> dict[tuple[str, ...] | frozenset[str], Rows]:
        return {
            facts: rows_of(facts) for facts in {part for state in self.states for part in (state.facts, state.fixed)}
        }

    @cached_property
    def plain_actions(self) -> set[str]:
        """Those whose arguments, if they have any, are no objects of the facts. Each is a kind of action by itself."""
        columns = [set(column) for rows in self.rows.values() for column in zip(*rows, strict=True)]
        names = {name for column in columns for name in column if not name.lstrip("-").isdecimal()}
        plain = set()
        for predicate, rows in rows_of(self.actions).items():
            own = list(map(set, zip(*rows, strict=True)))
            if len(rows) <= 12 and not any(column & names or column in columns for column in own):
                plain.update([predicate.pattern.format(*row) for row in rows])
        return plain
