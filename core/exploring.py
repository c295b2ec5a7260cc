"""The explorer: it learns a world's states by acting, and returns to a state by replaying the way there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from asprl.graphs import StateGraph
from asprl.listing import Limits, Outcomes, list_states
from asprl.records import Episode, Outcome, State

Play = Callable[[Episode | str], Outcome]
"""Begins an episode, or takes an action in the one under way."""
Route = tuple[str, ...]

SAMPLES = 12
"""In a world with chance, each action is tried this often in each state."""
_TRIAL_STEPS = 3000
"""Random steps that look for chance."""
_STEPS_WITH_CHANCE = 20_000
"""Random steps once chance has shown, since each new episode brings new luck to its first steps."""
_LONGEST_TRIAL = 200
_LONGEST_WANDER = 400
_NEARBY = 60
"""States that are looked at for something to try, before a replay seems quicker."""
_MOST_REPLAYS = 30
"""To one state. If its actions still lack samples then, they are hard to get."""
_OVER = State(())


class History(NamedTuple):
    """An episode and the actions taken in it, which together decide the state."""

    episode: Episode
    actions: Route = ()

    def then(self, action: str) -> "History":
        return History(self.episode, (*self.actions, action))


@dataclass(slots=True)
class Visited:
    """What is known of a state."""

    history: History
    """The shortest that has led to it."""
    tried: dict[str, list[Outcome]] = field(default_factory=dict)
    replays: int = 0


class Explorer:
    """Keeps all that it has seen, since the episodes of a world share many of their states.

    `listing` explores all of an episode. A subclass that explores only a part says which through `wants`.
    """

    def __init__(self, play: Play, seed: int) -> None:
        self.play = play
        self.visited: dict[State, Visited] = {}
        self.has_chance = False
        """Whether one action has led from one state to different ones."""
        self._seed = seed
        self._rng = Random(seed)
        self._histories: set[int] = set()
        self._has_looked_for_chance = False
        self._undoing: dict[str, str] = {}
        """For an action, one that has led straight back."""

    def listing(self, episode: Episode, limits: Limits) -> StateGraph | None:
        """Try every action in every state of an episode. Return the graph, or None if it passes the limits."""
        if not self._has_looked_for_chance:
            self._look_for_chance()
        start = self.replay(History(episode))
        most = int(limits.states)
        while True:
            routes = dict(islice(self._reachable(start), most + 1))
            if len(routes) > most or sum([len(state.actions) for state in routes]) > limits.pairs:
                return None
            wanting = [state for state in routes if self.wants(state)]
            if not wanting:
                break
            known = len(self.visited)
            for state in wanting:
                if self.wants(state) and len(self.visited) <= known + most:
                    # With chance, a route that is pieced together from several episodes may lead elsewhere.
                    history = self.visited[state].history if self.has_chance else History(episode, routes[state])
                    self.visited[state].replays += 1
                    self.wander(history)
        # Terminal states were not counted above.
        graph = list_states([(1.0, start)], self.outcomes, Limits(2 * most, 2 * limits.pairs))
        if graph:
            graph.sampled = self.has_chance
        return graph

    def explore(self, state: State, history: History, nearby: Callable[[State], bool]) -> None:
        """Try every action in the state that a history leads to, and on the way those of the `nearby` states."""
        if not self._has_looked_for_chance:
            self._look_for_chance()
        if state not in self.visited:
            self.reach(state, history)
        visited = self.visited[state]
        while self.wants(state):
            visited.replays += 1
            self.wander(visited.history if self.has_chance else history, nearby)

    def outcomes(self, state: State, action: str) -> Outcomes:
        """Return what an action has led to, as a model would."""
        return [(1.0, outcome) for outcome in self.visited[state].tried.get(action, ())]

    def wants(self, state: State) -> bool:
        """Return whether some action should be tried in a state."""
        visited = self.visited[state]
        samples = self._samples()
        lacks_samples = any(len(visited.tried.get(action, ())) < samples for action in state.actions)
        return lacks_samples and visited.replays < _MOST_REPLAYS

    def replay(self, history: History) -> State:
        """Play a history again. Return the state that it ends in, without actions if the episode is over."""
        outcome = self.play(history.episode)
        if outcome.state not in self.visited:
            self.reach(outcome.state, History(history.episode))
        for action in history.actions:
            if action not in outcome.state.actions:
                return _OVER
            outcome = self.play(action)
            if outcome.truncated or outcome.terminated:
                return _OVER
        if outcome.state not in self.visited:
            self.reach(outcome.state, history)
        return outcome.state

    def wander(self, history: History, within: Callable[[State], bool] | None = None) -> None:
        """Replay a history, and go on for as long as there is something to try nearby, and `within` some states."""
        state = self.replay(history)
        longest = len(history.actions) + _LONGEST_WANDER
        while state.actions and len(history.actions) <= longest:
            nearby = islice(self._reachable(state), _NEARBY)
            wanted = (route for other, route in nearby if self.wants(other) and (not within or within(other)))
            route = next(wanted, None)
            if route is None:
                return
            route = route or (self._least_tried(state),)
            for action in route[:1] if self.has_chance else route:
                if action in state.actions:
                    before = state
                    history = history.then(action)
                    state = self.step(state, history)
                    if within and state.actions and not within(state) and within(before):
                        history = history.then(self._way_back(state, action))
                        state = self.step(state, history)
                        if state == before:
                            self._undoing[action] = history.actions[-1]

    def step(self, state: State, history: History) -> State:
        """Take a history's last action in `state`. Return the next state, without actions if the episode is over."""
        outcome = self.play(history.actions[-1])
        self.note(state, history, outcome)
        if not outcome.terminated:
            self.reach(outcome.state, history)
        return _OVER if outcome.terminated or outcome.truncated else outcome.state

    def note(self, state: State, history: History, outcome: Outcome) -> None:
        """Keep the outcome of a history's last action, which was taken in `state`, if samples are lacking."""
        outcomes = self.visited[state].tried.setdefault(history.actions[-1], [])
        if outcomes and (outcomes[0].state, outcomes[0].terminated) != (outcome.state, outcome.terminated):
            self.has_chance = True
        # The same history meets the same luck, so it counts once.
        if len(outcomes) < self._samples() and hash(history) not in self._histories:
            self._histories.add(hash(history))
            outcomes.append(replace(outcome, truncated=False) if outcome.truncated else outcome)

    def reach(self, state: State, history: History) -> bool:
        """Note that a history leads to a state. Return whether it is the shortest so far."""
        visited = self.visited.get(state)
        if visited is None:
            self.visited[state] = Visited(history)
        elif len(history.actions) < len(visited.history.actions):
            visited.history = history
        else:
            return False
        return True

    def _samples(self) -> int:
        return SAMPLES if self.has_chance else 1

    def _least_tried(self, state: State) -> str:
        tried = self.visited[state].tried
        return min(state.actions, key=lambda action: len(tried.get(action, ())) + self._rng.random())

    def _way_back(self, state: State, last_action: str) -> str:
        """Return an action that may undo the last one, which would save a replay."""
        known = self._undoing.get(last_action, "")
        return known if known in state.actions else self._least_tried(state)

    def _look_for_chance(self) -> None:
        steps = number = 0
        while steps < (_STEPS_WITH_CHANCE if self.has_chance else _TRIAL_STEPS):
            number += 1
            history = History(Episode(self._seed, number))
            state = self.replay(history)
            while state.actions and len(history.actions) < _LONGEST_TRIAL:
                history = history.then(self._rng.choice(state.actions))
                state = self.step(state, history)
            steps += 1 + len(history.actions)
        self._has_looked_for_chance = True

    def _reachable(self, start: State) -> Iterator[tuple[State, Route]]:
        """Yield the states that known steps lead to, nearest first, with the way there if nothing is left to chance."""
        routes: dict[State, Route] = {start: ()}
        queue = [start]
        for state in queue:
            yield state, routes[state]
            for action, outcomes in self.visited[state].tried.items():
                for outcome in outcomes:
                    if not outcome.terminated and outcome.state not in routes:
                        routes[outcome.state] = (*routes[state], action)
                        queue.append(outcome.state)
