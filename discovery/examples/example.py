"""A listed problem, as what each action costs and where it can lead."""

from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from asprl.discovery.problems import Problem
from asprl.discovery.regions.listing import Region
from asprl.discovery.tuning import TUNING
from asprl.graphs import StateGraph
from asprl.mdp import Dynamics, Flags, Indices, Values, starts_of_runs

Distances = NDArray[np.float32]
GOAL = -1
DEAD_END = -2
"""Successors that are no state. They index the two extra entries at the end of an array of distances."""
_SWEEPS = 1000
_CHANCE_SWEEPS = 5000


@dataclass(eq=False)
class Example:
    """The states of a small problem from which its goal can be reached, and their state-action pairs."""

    problem: Problem
    facts: list[str]
    truth: Flags
    actions: list[str]
    pair_state: Indices
    pair_action: Indices
    costs: Distances
    successors: Indices
    """A row for each pair. It is all `DEAD_END` if the action lowers the chance of reaching the goal."""
    guessed: Flags
    """The pairs that step out of a region, and are taken to reach the goal at a guessed cost."""

    @property
    def size(self) -> int:
        return len(self.truth)


def example_of(problem: Problem, listing: StateGraph) -> Example | None:
    """Return a listed problem as an example, or None if the goal cannot be reached from its start."""
    if not problem.has_goal:
        return _by_regret(problem, listing)
    chance, pair_chance = _goal_chances(listing)
    alive = (chance > 0) & ~listing.success
    if not alive[0]:
        return None
    numbers = np.where(alive, np.cumsum(alive) - 1, np.where(listing.success, GOAL, DEAD_END))
    column = np.arange(len(listing.outcome_pair)) - np.searchsorted(listing.outcome_pair, listing.outcome_pair)
    successors = np.full((len(listing.pair_state), column.max() + 1), DEAD_END)
    successors[listing.outcome_pair, column] = numbers[listing.outcome_state]
    kept_chance = TUNING.kept_sampled_chance if listing.sampled else TUNING.kept_chance
    successors[pair_chance < kept_chance * chance[listing.pair_state]] = DEAD_END
    if not problem.declares_goals:
        successors[_is_idle(listing)] = DEAD_END
    costs = _costs(listing, alive, problem.declares_goals)
    if column.any():
        costs = _with_bad_luck(costs, listing, successors[listing.outcome_pair, column] != DEAD_END)
    kept = alive[listing.pair_state]
    example = Example(
        problem,
        listing.table.facts,
        listing.table.truth[alive],
        listing.actions,
        pair_state=numbers[listing.pair_state[kept]],
        pair_action=listing.pair_action[kept],
        costs=costs[kept].astype(np.float32),
        successors=successors[kept],
        guessed=np.zeros(kept.sum(), bool),
    )
    if isinstance(listing, Region):
        _cut_short(example, listing.leaves[kept])
    return example


def _is_idle(listing: StateGraph) -> Flags:
    """Return the pairs that surely change nothing, which a list would take for ever.

    Where no preconditions keep them from being offered they are most of the pairs, and as dead ends they cost no time.
    """
    moves_on = listing.outcome_state != listing.pair_state[listing.outcome_pair]
    idle: Flags = np.bincount(listing.outcome_pair, moves_on) == 0
    return idle & ~listing.leaves if isinstance(listing, Region) else idle


def _cut_short(example: Example, pairs: Flags) -> None:
    """Let the steps out of a region lead straight to the goal, at the cost of the best way on from their stand-ins.

    A stand-in is only a guess, so a circle through one must not count against a rule. Rollouts show the real circles.
    """
    distances = np.full(example.size + 2, np.inf, np.float32)
    distances[GOAL] = 0
    first = starts_of_runs(example.pair_state)
    while True:
        totals = example.costs + distances[example.successors].min(axis=1)
        least = np.minimum.reduceat(totals, first)
        if np.array_equal(least, distances[: example.size]):
            break
        distances[: example.size] = least
    pairs = pairs & np.isfinite(totals)
    example.costs[pairs] = totals[pairs]
    example.successors[pairs] = GOAL
    example.guessed = pairs


def _costs(listing: StateGraph, alive: Flags, pays_alike_at_goal: bool) -> Values:
    """Return what each pair costs, where a usual step costs 1 and none is free.

    The reward for an ending may only say how well it went, so a last step is a usual one. But if every goal pays alike,
    a last step that pays less than the best must have cost that much more.
    """
    costs, goes_on = _mean_costs(listing, alive)
    last_costs, can_win = _mean_costs(listing, listing.success)
    is_last = can_win & ~goes_on
    paid = costs[costs > 0]
    usual = np.median(paid) if len(paid) else 1.0
    extra = np.zeros(len(costs))
    if pays_alike_at_goal and is_last.any():
        extra[is_last] = last_costs[is_last] - last_costs[is_last].min()
    is_priced = goes_on & (costs >= 0) & (len(paid) > 0 or extra.any())
    return np.where(is_priced, np.maximum(costs / usual, TUNING.least_cost), 1.0 + extra / usual)


def _mean_costs(listing: StateGraph, states: Flags) -> tuple[Values, Flags]:
    """Return what each pair costs on average when it leads to one of these states, and whether it can."""
    chances = listing.chances * states[listing.outcome_state]
    pairs = len(listing.pair_state)
    totals = -np.bincount(listing.outcome_pair, chances * listing.outcome_reward, pairs)
    weights = np.bincount(listing.outcome_pair, chances, pairs)
    return np.divide(totals, weights, out=np.zeros(pairs), where=weights > 0), weights > 0


def _with_bad_luck(costs: Values, listing: StateGraph, kept: Flags) -> Values:
    """Distances count on the luckiest outcome, so add to each cost what the other `kept` outcomes lose on average."""
    pairs, owner = np.unique(listing.outcome_pair[kept], return_inverse=True)
    successors = listing.outcome_state[kept]
    chances = listing.chances[kept] / np.bincount(owner, listing.chances[kept])[owner]
    dynamics = Dynamics(listing.state_count, listing.pair_state[pairs], -costs[pairs], owner, successors, chances)
    values, _ = dynamics.iterate(1.0, _SWEEPS, 1e-5)
    luckiest = np.maximum.reduceat(values[successors], starts_of_runs(owner))
    least = np.minimum(costs[pairs], TUNING.least_lucky_cost)
    costs = costs.copy()
    costs[pairs] = (luckiest - dynamics.backup(values, 1.0)).clip(least, TUNING.most_lucky_cost)
    return costs


def _by_regret(problem: Problem, listing: StateGraph) -> Example:
    """Without a goal, each state is a choice of its own, in which an action costs what it loses of the return."""
    values, _ = listing.iterate(TUNING.discount, _SWEEPS, 1e-9)
    regrets = (values[listing.pair_state] - listing.backup(values, TUNING.discount)).clip(0).round(6)
    usual = np.median(regrets[regrets > 0]) if regrets.any() else 1.0
    acting, numbers = np.unique(listing.pair_state, return_inverse=True)
    costs = 1 + (TUNING.usual_regret_cost * regrets / usual).clip(0, TUNING.most_regret_cost)
    return Example(
        problem,
        listing.table.facts,
        listing.table.truth[acting],
        listing.actions,
        pair_state=numbers,
        pair_action=listing.pair_action,
        costs=costs.astype(np.float32),
        successors=np.full((len(costs), 1), GOAL),
        guessed=np.zeros(len(costs), bool),
    )


def _goal_chances(listing: StateGraph) -> tuple[Values, Values]:
    """Return the best chance of reaching the goal from each state, and after each pair."""
    reaching = listing.towards_goal()
    for before, chance in islice(pairwise(reaching.sweeps(1.0)), _CHANCE_SWEEPS):
        # The change is relative, since even the smallest chance decides whether a state is a dead end.
        if (chance <= before * (1 + 1e-7)).all():
            break
    return chance + listing.success, reaching.backup(before, 1.0)
