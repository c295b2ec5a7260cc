"""A bounded search for one way to the goal. It goes setting by setting, to those with a new fact first."""

import heapq
from collections import Counter
from typing import NamedTuple

from asprl.discovery.regions.scouting import Scout, Step, StepKind
from asprl.records import State


class _Lead(NamedTuple):
    """A state that the search may go on from. The least is the most promising."""

    is_stale: bool
    """Whether all its facts have been seen before, with as many goals met."""
    unmet_goals: int
    shallowness: int
    """Without goal facts, only a longer chain of changes shows progress. This is minus its length."""
    order: int
    state: State


def plan_from(scout: Scout, start: State, most_steps: int) -> list[Step]:
    """Return a way to the goal, or nothing if so many steps show none.

    Among equal leads, the kinds of step that they came by take turns. So a kind with very many outcomes, such as
    putting a thing down anywhere, does not crowd out the others.
    """
    goals = scout.problem.goals
    arrivals: dict[State, Step | None] = {start: None}
    leads: dict[StepKind | None, list[_Lead]] = {None: [_Lead(False, 0, 0, 0, start)]}
    turns = Counter[StepKind | None]()
    seen: set[tuple[int, str]] = set()
    searched: set[State] = set()

    def promise(kind: StepKind | None) -> tuple[int, ...]:
        best = leads[kind][0]
        return best.is_stale, best.unmet_goals, turns[kind]

    while any(leads.values()):
        kind = min([kind for kind in leads if leads[kind]], key=promise)
        lead = heapq.heappop(leads[kind])
        if lead.state in searched:
            continue
        facts = {(lead.unmet_goals, fact) for fact in scout.setting(lead.state)}
        if facts <= seen and not lead.is_stale:
            heapq.heappush(leads[kind], lead._replace(is_stale=True))
            continue
        seen |= facts
        turns[kind] += 1
        for step in scout.steps_around(lead.state):
            searched.add(step.before)
            most_steps -= 1
            if step.wins:
                return _way_to(step, arrivals)
            if not most_steps:
                return []
            if step.after not in arrivals and not step.outcome.terminated:
                arrivals[step.after] = step
                if scout.is_exit(step):
                    unmet = len(goals.difference(step.after.facts))
                    new = _Lead(False, unmet, 0 if goals else lead.shallowness - 1, len(arrivals), step.after)
                    heapq.heappush(leads.setdefault(step.kind, []), new)
    return []


def shortened(scout: Scout, plan: list[Step]) -> list[Step]:
    """Return a plan from the start without the changes of setting that it can do without."""
    for index in reversed(range(len(plan))):
        if index < len(plan) and scout.is_exit(plan[index]):
            shorter = scout.along(tuple([step.action for step in plan[:index] + plan[index + 1 :]]))
            if shorter and shorter[-1].wins:
                plan = shorter
    return plan


def _way_to(last: Step, arrivals: dict[State, Step | None]) -> list[Step]:
    steps = [last]
    while earlier := arrivals[steps[-1].before]:
        steps.append(earlier)
    return steps[::-1]
