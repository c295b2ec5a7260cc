"""Listing a world by its own model, and testing that the listing holds for all of its episodes."""

from collections import Counter
from collections.abc import Callable
from random import Random
from typing import NamedTuple

import numpy as np

from asprl.environment.exact import list_world
from asprl.environment.problem_sets import RelationalWorld
from asprl.environment.session import Session
from asprl.environment.world import ExactWorld, World
from asprl.experiments.diagnosis.horizon import SplitSteps
from asprl.experiments.diagnosis.judge import work_of
from asprl.graphs import StateGraph
from asprl.listing import Limits
from asprl.mdp import Values
from asprl.records import Episode, State

_WORK_ON_STARTS = 5000
_LEAST_EPISODES = 5
_WORK_ON_PLAYING = 2000
_SHORT_WALK = 10
"""All walks but the first end here, since many short ones see more episodes."""


class Listed(NamedTuple):
    graph: StateGraph
    episodes: int
    """How many gave their starts."""
    starts_vary: bool
    """Whether they gave different ones, so that the graph's chances of each start are only a sample."""


def list_episodes(world: ExactWorld, episodes: Callable[[int], Episode], limits: Limits) -> Listed | None:
    """List all that can be reached from the starts of many episodes. Return None if that passes the limits."""
    if (world.size() or 0) > limits.states:
        return None
    chances: Counter[State] = Counter()
    kinds = set()
    work = number = 0
    while work < _WORK_ON_STARTS or number < _LEAST_EPISODES:
        number += 1
        starts = tuple(world.starts(episodes(number)))
        total = sum([weight for weight, _ in starts])
        for weight, state in starts:
            chances[state] += weight / total  # type: ignore[assignment]
            work += work_of(state, with_fixed=True)
        kinds.add(frozenset(starts))
        if len(chances) > limits.states:
            return None
    graph = list_world(world, [(chance, state) for state, chance in chances.items() if chance], limits)
    return Listed(graph, number, len(kinds) > 1) if graph else None


def plays_as_listed(world: World, graph: StateGraph, episodes: Callable[[int], Episode], with_step_limit: bool) -> bool:
    """Return whether random steps all have outcomes that the graph has, and are cut off only at the step limit.

    They do not if a world keeps a part of its state to itself, such as a layout that it draws for each episode.
    """
    numbers = {state: number for number, state in enumerate(graph.states)}
    pairs = {pair: number for number, pair in enumerate(graph.pairs)}
    firsts = np.searchsorted(graph.outcome_pair, np.arange(len(pairs) + 1))
    start_count = int(np.count_nonzero(graph.start))
    session = Session(world)
    rng = Random(0)
    work = number = 0
    while work < _WORK_ON_PLAYING:
        number += 1
        outcome = session.reset(episodes(number))
        work += 1 + start_count // 10
        longest = _WORK_ON_PLAYING // 4 if number == 1 else _SHORT_WALK
        while not (outcome.terminated or outcome.truncated) and session.steps < longest:
            action = rng.choice(outcome.state.actions)
            pair = pairs.get((numbers.get(outcome.state, -1), action))
            if pair is None:
                return False
            outcome = session.step(action)
            work += work_of(outcome.state)
            own = slice(firsts[pair], firsts[pair + 1])
            is_same = np.abs(graph.outcome_reward[own] - outcome.reward) < 1e-9
            successors = [graph.states[state].facts for state in graph.outcome_state[own][is_same]]
            is_cut_early = outcome.truncated and session.steps < world.max_steps
            if outcome.state.facts not in successors or (with_step_limit and is_cut_early):
                return False
    return True


def split_steps(world: ExactWorld, graph: StateGraph) -> SplitSteps | None:
    if world.horizon is None:
        return None
    is_between = np.array([world.is_between_choices(state) for state in graph.states])
    return SplitSteps(is_between, world.max_steps // world.horizon)


def failure_returns(world: World, graph: StateGraph) -> Values | None:
    """Return for each state of a set of problems what missing the goal returns. A state that ends an episode has 0."""
    if not isinstance(world, RelationalWorld):
        return None
    returns = {world.first_state(member).fixed: world.failure_return(member) for member in world.members()}
    if None in returns.values():
        return None
    return np.array([returns[state.fixed] if state.actions else 0.0 for state in graph.states])
