"""A listed problem, as what each action costs and where it can lead."""

from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from asprl.discovery.problems import Problem
from asprl.graphs import StateGraph
from asprl.mdp import Dynamics, Flags, Indices, Values, starts_of_runs

Distances = NDArray[np.float32]
GOAL, DEAD_END = -1, -2
"""Successors that are no state. They index the two extra entries at the end of an array of distances."""
_GAMMA = 0.97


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

    @property
    def size(self) -> int:
        return len(self.truth)


def example_of(problem: Problem, listing: StateGraph) -> Example | None:
    """Return nothing if the goal cannot be reached from the start."""
    if not problem.has_goal:
        return _by_regret(problem, listing)
    chance, pair_chance = _goal_chances(listing)
    alive = (chance > 0) & ~listing.success
    if not alive[0]:
        return None
    numbers = np.where(alive, np.cumsum(alive) - 1, np.where(listing.success, GOAL, DEAD_END))
    pairs = len(listing.pair_state)
    column = np.arange(len(listing.outcome_pair)) - np.searchsorted(listing.outcome_pair, listing.outcome_pair)
    successors = np.full((pairs, column.max() + 1), DEAD_END)
    successors[listing.outcome_pair, column] = numbers[listing.outcome_state]
    successors[pair_chance < chance[listing.pair_state] * (0.8 if listing.sampled else 0.999)] = DEAD_END
    # Rewards at the end say whether it went well, which the chances already cover.
    going_on = listing.chances * alive[listing.outcome_state]
    costs = -np.bincount(listing.outcome_pair, going_on * listing.outcome_reward, pairs)
    weight = np.bincount(listing.outcome_pair, going_on, pairs)
    costs = np.divide(costs, weight, out=np.zeros(pairs), where=weight > 0)
    usual = np.median(costs[costs > 0]) if (costs > 0).any() else 1.0
    scaled = np.where(costs > 0, np.maximum(costs / usual, 0.125), 1.0)
    if column.any():
        scaled = _with_bad_luck(scaled, listing, successors[listing.outcome_pair, column] != DEAD_END)
    kept = alive[listing.pair_state]
    return Example(
        problem, listing.table.facts, listing.table.truth[alive], listing.actions,
        numbers[listing.pair_state[kept]], listing.pair_action[kept], scaled[kept].astype(np.float32), successors[kept],
    )  # fmt: skip


def _with_bad_luck(costs: Values, listing: StateGraph, kept: Flags) -> Values:
    """Distances count on the luckiest outcome, so add to each cost what the other `kept` outcomes lose on average."""
    pairs, owner = np.unique(listing.outcome_pair[kept], return_inverse=True)
    chances, successors = listing.chances[kept], listing.outcome_state[kept]
    chances = chances / np.bincount(owner, chances)[owner]
    dynamics = Dynamics(listing.state_count, listing.pair_state[pairs], -costs[pairs], owner, successors, chances)
    values, _ = dynamics.iterate(1.0, 1000, 1e-5)
    luckiest = np.maximum.reduceat(values[successors], starts_of_runs(owner))
    costs = costs.copy()
    costs[pairs] = (luckiest - dynamics.backup(values, 1.0)).clip(0.125, 200)
    return costs


def _by_regret(problem: Problem, listing: StateGraph) -> Example:
    """Without a goal, each state is a choice of its own, in which an action costs what it loses of the return."""
    values, _ = listing.iterate(_GAMMA, 1000, 1e-9)
    regrets = (values[listing.pair_state] - listing.backup(values, _GAMMA)).clip(0).round(6)
    usual = np.median(regrets[regrets > 0]) if regrets.any() else 1.0
    acting, numbers = np.unique(listing.pair_state, return_inverse=True)
    costs = (1 + (2 * regrets / usual).clip(0, 20)).astype(np.float32)
    return Example(
        problem, listing.table.facts, listing.table.truth[acting], listing.actions,
        numbers, listing.pair_action, costs, np.full((len(costs), 1), GOAL),
    )  # fmt: skip


def _goal_chances(listing: StateGraph) -> tuple[Values, Values]:
    """Return the best chance of reaching the goal from each state, and after each pair."""
    reaching = listing.towards_goal()
    for before, chance in islice(pairwise(reaching.sweeps(1.0)), 5000):
        # The change is relative, since even the smallest chance decides whether a state is a dead end.
        if (chance <= before * (1 + 1e-7)).all():
            break
    return chance + listing.success, reaching.backup(before, 1.0)
