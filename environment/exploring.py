"""Searching one episode of any world for its best actions.

An exact world is asked for its outcomes. Any other is explored by acting, and a state is restored by replay.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count, islice

import numpy as np

from asprl.environment.session import Session
from asprl.environment.world import ExactWorld, World
from asprl.errors import AsprlError
from asprl.mdp import Dynamics
from asprl.records import Episode, Outcome, State

GAMMA = 0.995
"""Regrets are discounted, so that a wasted step shows even where steps are free."""
_WANDER = 8
"""After a replay, it goes on acting while it is at most this much deeper, which saves most replays."""
_NEARBY = 30
"""States that are looked at for an untried action, before a replay seems quicker."""
_WITHOUT_SUCCESS = 3
"""Until it has reached a goal, it may take this many times its steps."""
_LEAST_STEPS = 5000
_FACTS_PER_STEP = 40
"""A step counts once more towards the budget for each so many facts and actions of its state."""


@dataclass
class Explored:
    regrets: dict[State, dict[str, float]]
    """For each action that was tried, how much less it is worth than the best, as far as the search went."""
    complete: bool
    """Whether every action was tried in every state that can be reached."""
    success: bool
    """Whether it reached a goal."""
    lucky: bool
    """Whether the world has chances that it does not list, so that the search may count on luck."""
    steps: int


@dataclass(slots=True)
class _Node:
    path: tuple[str, ...]
    """The shortest way there that is known."""
    is_novel: bool
    tried: dict[str, list[tuple[float, Outcome]]] = field(default_factory=dict)


def explore(world: World, episode: Episode, paths: Iterable[Sequence[str]], steps: int) -> Explored:
    """Search outwards from the start, and from the states along `paths`, for about `steps` steps."""
    try:
        return _Search(world, episode, isinstance(world, ExactWorld)).run(paths, steps)
    except AsprlError as error:
        if error.code != "too_large":
            raise
    return _Search(world, episode, False).run(paths, steps)  # It has too many outcomes to list.


class _Search:
    """Breadth first, but novel states before the others: those with a fact that no state of their kind has had."""

    def __init__(self, world: World, episode: Episode, exact: bool) -> None:
        self._session, self._episode = Session(world), episode
        self._exact = world if exact and isinstance(world, ExactWorld) else None
        self._nodes: dict[State, _Node] = {}
        self._queue: list[tuple[int, int, int, State]] = []
        self._order = count()
        self._facts_by_kind: dict[frozenset[str], set[str]] = {}
        self._steps = 0
        self._has_success = self._lucky = False

    def run(self, paths: Iterable[Sequence[str]], budget: int) -> Explored:
        self._reach(self._session.reset(self._episode).state, (), first=True)
        for path in paths:
            self._follow(path, self._steps + budget // 8)
        while self._queue and self._steps < budget * (1 if self._has_success else _WITHOUT_SUCCESS):
            rank, depth, _, state = heappop(self._queue)
            if rank == 2 and self._has_success and not self._exact:
                budget = min(budget, max(2 * self._steps, _LEAST_STEPS))
            if depth == len(self._nodes[state].path):
                self._expand(state, self._steps + budget // 4)
        complete = all(len(node.tried) == len(state.actions) for state, node in self._nodes.items())
        return Explored(self._regrets(), complete, self._has_success, self._lucky, self._steps)

    def _follow(self, path: Sequence[str], budget: int) -> None:
        """Put the states along a path first in line."""
        state = self._session.reset(self._episode).state
        for action in path:
            if self._steps > budget or action not in state.actions:
                return
            outcome = self._step(action)
            self._note(state, action, outcome, first=len(self._nodes) < 100)
            if outcome.terminated or outcome.truncated:
                return
            state = outcome.state

    def _expand(self, state: State, budget: int) -> None:
        node = self._nodes[state]
        while len(node.tried) < len(state.actions) and self._steps < budget:
            if self._exact:
                action = next(action for action in state.actions if action not in node.tried)
                self._list(state, action)
            elif not self._wander(state, budget):
                return
        for action, outcomes in node.tried.items():  # Some may have been tried when the state seemed deeper.
            for _, outcome in outcomes:
                self._reach(outcome.state, (*node.path, action))

    def _wander(self, start: State, budget: int) -> bool:
        """Restore a state, and take untried actions from there. Return whether it could be restored."""
        path, outcome = self._nodes[start].path, self._session.reset(self._episode)
        for action in path:
            if action not in outcome.state.actions or outcome.truncated:
                break
            outcome = self._step(action)
        if outcome.truncated:
            return False
        if (state := outcome.state) != start:
            self._lucky = True
            return False
        while route := self._route(state, start, len(path) + _WANDER):
            for action in route:
                if action not in state.actions:
                    break
                outcome = self._step(action)
                self._note(state, action, outcome)
                state = outcome.state
                if outcome.terminated or outcome.truncated or self._steps > budget:
                    return True
        return True

    def _route(self, here: State, start: State, depth: int) -> list[str]:
        """Return the known way to an untried action nearby, and that action. Only novel states are worth a detour."""
        routes, queue = {here: list[str]()}, [here]
        for state in islice(queue, _NEARBY):
            node = self._nodes[state]
            if len(node.tried) < len(state.actions) and (state == start or (node.is_novel and len(node.path) <= depth)):
                return [*routes[state], next(action for action in state.actions if action not in node.tried)]
            for action, outcomes in node.tried.items() if not self._lucky else ():
                if (successor := outcomes[0][1].state) not in routes:
                    routes[successor] = [*routes[state], action]
                    queue.append(successor)
        return []

    def _step(self, action: str) -> Outcome:
        outcome = self._session.step(action)
        self._steps += 1 + (len(outcome.state.facts) + len(outcome.state.actions)) // _FACTS_PER_STEP
        return outcome

    def _list(self, state: State, action: str, first: bool = False) -> None:
        assert self._exact is not None
        node = self._nodes[state]
        node.tried[action] = [(weight, outcome) for weight, outcome in self._exact.outcomes(state, action) if weight]
        for _, outcome in node.tried[action]:
            self._steps += 1 + (len(outcome.state.facts) + len(outcome.state.actions)) // _FACTS_PER_STEP
            self._has_success |= outcome.success
            self._reach(outcome.state, (*node.path, action), first)

    def _note(self, state: State, action: str, outcome: Outcome, first: bool = False) -> None:
        node = self._nodes[state]
        self._has_success |= outcome.success
        self._reach(outcome.state, (*node.path, action), first)
        if self._exact:
            return
        outcomes = node.tried.setdefault(action, [])
        self._lucky |= any(known.state != outcome.state for _, known in outcomes)
        # A reward may shrink with time, as Minigrid's does. One that was earned late is left to be tried again.
        if outcome.terminated and outcome.reward > 0 and self._session.steps > len(node.path) + len(state.actions):
            if not outcomes:
                del node.tried[action]
        elif not outcomes or (self._lucky and len(outcomes) < 20):
            outcomes.append((1.0, outcome))

    def _reach(self, state: State, path: tuple[str, ...], first: bool = False) -> None:
        node = self._nodes.get(state)
        if node is None:
            seen = self._facts_by_kind.setdefault(frozenset(map(_without_numbers, state.facts)), set())
            node = self._nodes[state] = _Node(path, not seen.issuperset(state.facts))
            seen.update(state.facts)
        elif len(path) < len(node.path):
            node.path = path
        else:
            return
        rank = 0 if first else 1 if node.is_novel or self._exact else 2
        heappush(self._queue, (rank, len(path), next(self._order), state))

    def _regrets(self) -> dict[State, dict[str, float]]:
        numbers = {state: number for number, state in enumerate(self._nodes)}
        owners, rewards, links = list[int](), list[float](), list[tuple[int, int, float]]()
        for state, node in self._nodes.items():
            for outcomes in node.tried.values():
                total = sum([weight for weight, _ in outcomes])
                links += [(len(owners), numbers[o.state], weight / total) for weight, o in outcomes]
                rewards.append(sum([weight * outcome.reward for weight, outcome in outcomes]) / total)
                owners.append(numbers[state])
        if not owners:
            return {}
        # Where the search stopped, the world is taken to go on as most steps do, or with no reward if that is less.
        usual, tried = min(0.0, float(np.median(rewards))), len(owners)
        for state, node in self._nodes.items():
            if state.actions and not node.tried:
                links.append((len(owners), numbers[state], 1.0))
                rewards.append(usual)
                owners.append(numbers[state])
        pair, successor, chance = map(np.array, zip(*links, strict=True))
        dynamics = Dynamics(len(numbers), np.array(owners), np.array(rewards), pair, successor, chance)
        regrets = iter(regrets_in(dynamics, usual)[:tried].tolist())
        return {state: {action: next(regrets) for action in n.tried} for state, n in self._nodes.items() if n.tried}


def regrets_in(dynamics: Dynamics, usual_reward: float) -> "np.typing.NDArray[np.float64]":
    """Return how much less each pair is worth than its state's best."""
    circling = np.zeros(dynamics.state_count)
    circling[dynamics.pair_state] = usual_reward / (1 - GAMMA)  # From below, values settle in as many sweeps as steps.
    values, _ = dynamics.iterate(GAMMA, 1500, 1e-9, start=circling)
    q = dynamics.backup(values, GAMMA)
    return np.round(dynamics.over_actions(q)[dynamics.pair_state] - q, 7)


@lru_cache(maxsize=2**16)
def _without_numbers(fact: str) -> str:
    return re.sub(r"(?<![\w'])-?\d+", "", fact)
