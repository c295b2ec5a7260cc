"""Searching one episode of a world that is too large to list, for its best actions."""

import re
from collections.abc import Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from asprl.environment.session import Session
from asprl.environment.world import ExactWorld, World
from asprl.errors import AsprlError
from asprl.experiments.diagnosis.horizon import regrets_in, usual_reward
from asprl.experiments.diagnosis.judge import work_of
from asprl.exploring import Explorer, History
from asprl.listing import Limits, Model, Outcomes, list_states
from asprl.records import Episode, Outcome, State

_DETOUR = 8
"""After a replay, it goes on acting while it is at most this much deeper, which saves most replays."""
_WITHOUT_SUCCESS = 3
"""Until it has reached a goal, it may take this many times its work."""
_LEAST_WORK = 5000
"""It gets this much, even if only states without a new fact are left."""
_FAVOURED_STATES = 100
"""Of the path that it is given, these many are searched before all others."""
_ON_THE_PATH, _NOVEL, _FAMILIAR = range(3)

Regrets = dict[State, dict[str, float]]
"""For each action that was tried, how much less it is worth than the best, as far as the search went."""


class Searched(NamedTuple):
    regrets: Regrets
    is_complete: bool
    """Whether every action was tried in every state that can be reached."""
    has_success: bool
    """Whether it reached a goal."""
    has_chance: bool
    """Whether it met chances that the world does not list, so that it may count on luck."""
    work: int


def search(world: World, episode: Episode, path: Sequence[str], work: int) -> Searched:
    """Search outwards from the start, and from the states along `path`. An exact world is asked for its outcomes."""
    if isinstance(world, ExactWorld):
        try:
            return _EpisodeSearch(world, episode, world.outcomes).run(path, work)
        except AsprlError as error:
            if error.code not in ("too_large", "not_exact"):
                raise
    return _EpisodeSearch(world, episode, None).run(path, work)


class _EpisodeSearch(Explorer):
    """Breadth first, but novel states before the others: those with a fact that no state of their kind has had."""

    def __init__(self, world: World, episode: Episode, model: Model | None) -> None:
        super().__init__(self._counted_play, episode.seed)
        self._session = Session(world)
        self._episode = episode
        self._model = model
        self._listed: dict[tuple[State, str], Outcomes] = {}
        self._queue: list[tuple[int, int, int, State]] = []
        self._order = count()
        self._facts_by_kind: dict[frozenset[str], set[str]] = {}
        self._novel: set[State] = set()
        self._target = State(())
        self._work = 0
        self._budget = 0
        self._has_success = False

    def run(self, path: Sequence[str], work: int) -> Searched:
        start = self.replay(History(self._episode))
        self._follow(start, path, work // 8)
        patience = 1 if self._session.world.has_goal is False else _WITHOUT_SUCCESS
        while self._queue and self._work < work * (1 if self._has_success else patience):
            rank, depth, _, state = heappop(self._queue)
            if rank == _FAMILIAR and self._has_success:
                work = min(work, max(2 * self._work, _LEAST_WORK))
            if depth == self._depth(state):
                self._budget = self._work + work // 4
                self._expand(state)
        is_complete = not any(map(self._has_untried, self.visited))
        return Searched(self._regrets(start), is_complete, self._has_success, self.has_chance, self._work)

    def wants(self, state: State) -> bool:
        """Only novel states are worth a detour."""
        if self._work > self._budget or not self._has_untried(state):
            return False
        is_near = state in self._novel and self._depth(state) <= self._depth(self._target) + _DETOUR
        return is_near or state == self._target

    def outcomes(self, state: State, action: str) -> Outcomes:
        return self._listed[state, action] if self._model else super().outcomes(state, action)

    def note(self, state: State, history: History, outcome: Outcome) -> None:
        # A reward may shrink with time, as Minigrid's does. One that was earned late is left to be tried again.
        is_late = len(history.actions) > self._depth(state) + len(state.actions)
        if not self._model and not (is_late and outcome.terminated and outcome.reward > 0):
            super().note(state, history, outcome)

    def reach(self, state: State, history: History) -> bool:
        if state not in self.visited:
            seen = self._facts_by_kind.setdefault(frozenset(map(_without_numbers, state.facts)), set())
            if self._model or not seen.issuperset(state.facts):
                self._novel.add(state)
            seen.update(state.facts)
        is_shortest = super().reach(state, history)
        if is_shortest:
            self._enqueue(state, _NOVEL if state in self._novel else _FAMILIAR)
        return is_shortest

    def _follow(self, state: State, path: Sequence[str], work: int) -> None:
        """Take the given actions, and put the first states on the way first in line."""
        history = History(self._episode)
        for action in path:
            if self._work > work or action not in state.actions:
                return
            if len(self.visited) < _FAVOURED_STATES:
                self._enqueue(state, _ON_THE_PATH)
            history = history.then(action)
            state = self.step(state, history)

    def _expand(self, state: State) -> None:
        self._target = state
        visited = self.visited[state]
        for action in state.actions:
            if not self.wants(state):
                break
            if self._model:
                self._list(self._model, state, action)
            else:
                self.wander(visited.history)
        for action, outcomes in visited.tried.items():  # Some may have been tried when the state seemed deeper.
            for outcome in outcomes:
                if not outcome.terminated:
                    self.reach(outcome.state, visited.history.then(action))

    def _list(self, model: Model, state: State, action: str) -> None:
        if (state, action) not in self._listed:
            outcomes = [(weight, self._counted(outcome)) for weight, outcome in model(state, action) if weight]
            self._listed[state, action] = outcomes
            self.visited[state].tried[action] = [outcome for _, outcome in outcomes]

    def _regrets(self, start: State) -> Regrets:
        """Where the search stopped, the world is taken to go on as most steps do."""
        rewards = [outcomes[0].reward for visited in self.visited.values() for outcomes in visited.tried.values()]
        if not rewards:
            return {}
        usual = usual_reward(np.array(rewards))
        trimmed = {
            state: replace(state, actions=tuple(visited.tried) or state.actions[:1])
            for state, visited in self.visited.items()
        }
        whole = {short: state for state, short in trimmed.items()}

        def model(short: State, action: str) -> Outcomes:
            if not self.visited[whole[short]].tried:
                return [(1.0, Outcome(short, usual))]
            return [
                (weight, outcome if outcome.terminated else replace(outcome, state=trimmed[outcome.state]))
                for weight, outcome in self.outcomes(whole[short], action)
            ]

        graph = list_states([(1.0, trimmed[start])], model, Limits())
        assert graph is not None
        regrets: Regrets = {}
        for (number, action), regret in zip(graph.pairs, regrets_in(graph, usual).tolist(), strict=True):
            state = whole[graph.states[number]]
            if self.visited[state].tried:
                regrets.setdefault(state, {})[action] = regret
        return regrets

    def _counted_play(self, move: Episode | str) -> Outcome:
        return self._counted(self._session.reset(move) if isinstance(move, Episode) else self._session.step(move))

    def _counted(self, outcome: Outcome) -> Outcome:
        self._work += work_of(outcome.state)
        self._has_success |= outcome.success
        return outcome

    def _enqueue(self, state: State, rank: int) -> None:
        heappush(self._queue, (rank, self._depth(state), next(self._order), state))

    def _depth(self, state: State) -> int:
        return len(self.visited[state].history.actions)

    def _has_untried(self, state: State) -> bool:
        return len(self.visited[state].tried) < len(state.actions)


@lru_cache(maxsize=2**16)
def _without_numbers(fact: str) -> str:
    return re.sub(r"(?<![\w'])-?\d+", "", fact)
