"""Lists a region: the settings on a plan, those on the rollouts that failed, and a few beside them."""

from bisect import bisect_left
from dataclasses import dataclass, fields
from functools import cache, cached_property
from typing import Any

import numpy as np

from asprl.discovery.language.facts import read
from asprl.discovery.regions.planning import plan_from, shortened
from asprl.discovery.regions.scouting import Scout, Setting, Step
from asprl.discovery.tuning import TUNING
from asprl.exploring import Route
from asprl.graphs import StateGraph
from asprl.listing import Limits, Outcomes, list_states
from asprl.mdp import Flags, Indices, Values
from asprl.records import State

_COMPARED_AT_ONCE = 500
"""So many states outside a region are compared with all those inside, which bounds the memory."""


@dataclass(kw_only=True)
class Region(StateGraph):
    """Some of a problem's states. A step out of them leads to a similar state inside, or without one to a dead end."""

    leaves: Flags
    """For each pair, whether it can step out, so that where it leads is a guess."""


class RegionLister:
    """The region of one problem, which grows with each rollout that fails there."""

    def __init__(self, scout: Scout) -> None:
        self.scout = scout
        self._chosen: set[Setting] = set()
        self._lost: set[Setting] = set()
        """The settings from which a search found no way to the goal."""

    def region(self, failed: Route) -> Region | None:
        """Return the region, with the states that these actions lead through. None if no plan is found."""
        if not self._plan:
            return None
        self._choose(self._plan)
        if failed:
            self._choose(self._repaired(self.scout.along(failed)))
        return self._listed()

    @cached_property
    def _plan(self) -> list[Step]:
        scout = self.scout
        most_steps = TUNING.searched_planning_steps if scout.problem.declares_goals else TUNING.searched_steps
        return shortened(scout, plan_from(scout, scout.problem.start, most_steps))

    def _repaired(self, rollout: list[Step]) -> list[Step]:
        """Return a rollout for as long as the goal could still be reached, and a way on from there."""

        @cache
        def way_on(index: int) -> list[Step]:
            step = rollout[index]
            return [] if step.outcome.terminated else plan_from(self.scout, step.after, TUNING.repair_steps)

        exits = [index for index, step in enumerate(rollout) if self.scout.is_exit(step)]
        if not exits or way_on(exits[-1]):
            return rollout + (way_on(exits[-1]) if exits else [])
        first_lost = bisect_left(exits, True, key=lambda index: not way_on(index))
        self._lost.add(self.scout.setting(rollout[exits[first_lost]].after))
        return rollout[: exits[first_lost] + 1] + (way_on(exits[first_lost - 1]) if first_lost else [])

    def _choose(self, steps: list[Step]) -> None:
        """Add the settings that these steps are taken in, and for each kind of step out of one, another that it gives.

        Those show what can be undone, so that a rule which would go round in circles is refused at once.
        """
        scout = self.scout
        entries = {scout.setting(step.before): step.before for step in reversed(steps)}
        around = [list(scout.steps_around(entry)) for setting, entry in entries.items() if setting not in self._chosen]
        self._chosen.update(entries)
        beside: list[State] = []
        for own in around:
            scout.rng.shuffle(own)
            exits = [step for step in own if scout.is_exit(step) and scout.setting(step.after) not in self._chosen]
            beside += {step.kind: step.after for step in exits}.values()
        scout.rng.shuffle(beside)
        room = TUNING.region_steps - sum(map(len, around))
        for state in beside:
            if room > 0 and scout.setting(state) not in self._lost:
                room -= len(list(scout.steps_around(state)))
                self._chosen.add(scout.setting(state))

    def _listed(self) -> Region | None:
        scout = self.scout
        start = scout.problem.start
        outside = {}

        def outcomes(state: State, action: str) -> Outcomes:
            if scout.setting(state) in self._chosen:
                return scout.tried(state)[action]
            outside[state.facts] = scout.setting(state) not in self._lost
            return []

        graph = list_states([(1.0, start)], outcomes, Limits(pairs=TUNING.searched_steps))
        if graph is None or not graph.success.any():
            return None
        is_outside = [state.facts in outside for state in graph.states] & ~graph.success
        is_hopeful = [outside.get(state.facts, False) for state in graph.states] & is_outside
        # Nobody reads the states outside again, so all get the same facts, which are then derived from only once.
        blank = State(start.facts, (), start.fixed)
        changes: dict[str, Any] = {
            "nodes": [blank if is_out else state for state, is_out in zip(graph.states, is_outside, strict=True)],
            "outcome_state": _stand_ins(graph, np.flatnonzero(is_hopeful))[graph.outcome_state],
            "sampled": scout.problem.is_sampled,
            "leaves": np.bincount(graph.outcome_pair, is_outside[graph.outcome_state]) > 0,
        }
        return Region(**{field.name: getattr(graph, field.name) for field in fields(graph)} | changes)


def _stand_ins(graph: StateGraph, outside: Indices) -> Indices:
    """Return for each state outside the most similar one with a way to the goal, and of several the farthest from it.

    The two must have facts of the same predicates. Any other state stands for itself.
    """
    steps = _steps_to_goal(graph)
    inside = np.flatnonzero(np.isfinite(steps) & ~graph.success)
    inside = inside[np.argsort(-steps[inside], kind="stable")]
    _, predicates = np.unique([read(fact)[0].pattern for fact in graph.table.facts], return_inverse=True)
    truth = graph.table.truth.astype(np.float32)
    counts = truth @ np.eye(predicates.max() + 1, dtype=np.float32)[predicates]
    _, kinds = np.unique(counts > 0, axis=0, return_inverse=True)
    outside = outside[np.isin(kinds[outside], kinds[inside])]
    known = truth[inside]
    stand_ins = np.arange(graph.state_count)
    for first in range(0, len(outside), _COMPARED_AT_ONCE):
        some = outside[first : first + _COMPARED_AT_ONCE]
        distances = known.sum(axis=1) - 2 * truth[some] @ known.T  # The facts that differ, less a constant.
        distances[kinds[some, None] != kinds[inside]] = np.inf
        stand_ins[some] = inside[distances.argmin(axis=1)]
    return stand_ins


def _steps_to_goal(graph: StateGraph) -> Values:
    steps = np.where(graph.success, 0.0, np.inf)
    sources = graph.pair_state[graph.outcome_pair]
    for distance in range(graph.state_count):
        nearer = sources[(steps[graph.outcome_state] == distance) & np.isinf(steps[sources])]
        if not len(nearer):
            break
        steps[nearer] = distance + 1
    return steps
