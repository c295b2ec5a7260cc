"""Problems of a world that is played. Without a model it is explored by acting, and a state is restored by replay."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from random import Random

from msgspec.structs import replace

from asprl.discovery.problems import PAIRS_PER_STATE, Attempt, Listing, Outcomes, Problem, listing_from
from asprl.errors import AsprlError
from asprl.protocols import Environments
from asprl.records import Episode, Outcome, State

SAMPLES = 12
"""In a world with chance, each action is tried this often in each state."""
_TRIAL_STEPS, _LUCKY_STEPS = 3000, 20_000
_NEARBY = 60
_MAX_RESTORES = 30

Path = tuple[Episode, tuple[str, ...]]
Model = Callable[[State, str], Outcomes]


class PlayedProblem(Problem):
    """One episode. `model` begins it in a world that can list its outcomes, if there is one."""

    def __init__(self, explorer: "Explorer", episode: Episode, model: Callable[[Episode], Model] | None) -> None:
        self._explorer, self._episode, self._model = explorer, episode, model
        self.name, self.start = f"episode {episode.number}", explorer.play(episode).state

    def attempt(self, rng: Random) -> Attempt:
        self._explorer.play(self._episode)
        return self._explorer.play

    def listing(self, limit: int) -> Listing | None:
        if self._model:
            try:
                return listing_from(self.start, self._explorer.checked(self._model(self._episode)), limit)
            except AsprlError as error:
                if error.code != "too_large":
                    raise
        return self._explorer.listing(self._episode, limit)


@dataclass(slots=True)
class _Node:
    path: Path
    tried: dict[str, list[Outcome]] = field(default_factory=dict)
    restores: int = 0


class Explorer:
    """Keeps all that it has seen, since the problems of a world share many of their states."""

    def __init__(self, environments: Environments, seed: int, check: Callable[[], None]) -> None:
        self._environments, self._seed, self._check = environments, seed, check
        self._rng = Random(seed)
        self._nodes: dict[State, _Node] = {}
        self._histories: set[int] = set()
        self._samples = 1
        self._tried_for_chance = lru_cache(1)(self._try_for_chance)

    def play(self, move: Episode | str) -> Outcome:
        return self._environments.play({0: move})[0]

    def checked(self, model: Model) -> Model:
        def outcomes(state: State, action: str) -> Outcomes:
            self._check()
            return model(state, action)

        return outcomes

    def listing(self, episode: Episode, limit: int) -> Listing | None:
        self._tried_for_chance()
        start = self._begin((episode, ()))
        while True:
            paths = dict(islice(self._reachable(start, episode), limit + 1))
            if len(paths) > limit or sum([len(state.actions) for state in paths]) > limit * PAIRS_PER_STATE:
                return None
            if not (wanting := [state for state in paths if self._wants(state)]):
                break
            known = len(self._nodes)
            for state in wanting:
                if self._wants(state) and len(self._nodes) <= known + limit:
                    self._nodes[state].restores += 1
                    self._wander(paths[state] if self._samples == 1 else self._nodes[state].path)
        listing = listing_from(start, self._outcomes, 2 * limit)
        if listing:
            listing.sampled = self._samples > 1
        return listing

    def _outcomes(self, state: State, action: str) -> Outcomes:
        return [(1.0, outcome) for outcome in self._nodes[state].tried.get(action, ())]

    def _try_for_chance(self) -> None:
        """Act at random. If that shows chance, go on, since each new episode brings new luck to its first steps."""
        steps = number = 0
        while steps < (_TRIAL_STEPS if self._samples == 1 else _LUCKY_STEPS):
            number += 1
            episode = Episode(self._seed, number)
            state, actions = self._begin((episode, ())), tuple[str, ...]()
            while state.actions and len(actions) < 200:
                actions += (self._rng.choice(state.actions),)
                state = self._step(state, (episode, actions))
            steps += 1 + len(actions)

    def _wants(self, state: State) -> bool:
        node = self._nodes[state]
        return node.restores < _MAX_RESTORES and any(len(node.tried.get(a, ())) < self._samples for a in state.actions)

    def _reachable(self, start: State, episode: Episode) -> Iterator[tuple[State, Path]]:
        """Yield the states that known steps lead to, nearest first, with the way there if nothing is left to chance."""
        routes, queue = {start: tuple[str, ...]()}, [start]
        for state in queue:
            yield state, (episode, routes[state])
            for action, outcomes in self._nodes[state].tried.items():
                for outcome in outcomes:
                    if not outcome.terminated and outcome.state not in routes:
                        routes[outcome.state] = (*routes[state], action)
                        queue.append(outcome.state)

    def _begin(self, path: Path) -> State:
        """Replay a path. Return the state that it ends in, without actions if the episode is over."""
        self._check()
        outcome = self.play(path[0])
        self._nodes.setdefault(outcome.state, _Node((path[0], ())))
        for action in path[1]:
            if action not in outcome.state.actions:
                return State(())
            if (outcome := self.play(action)).truncated or outcome.terminated:
                return State(())
        self._nodes.setdefault(outcome.state, _Node(path))
        return outcome.state

    def _wander(self, path: Path) -> None:
        """Restore a state, and go on for as long as there is something to try nearby."""
        state, (episode, actions) = self._begin(path), path
        while state.actions:
            nearby = islice(self._reachable(state, episode), _NEARBY)
            wanting, (_, route) = next(((s, way) for s, way in nearby if self._wants(s)), (None, (episode, ())))
            if wanting is None or len(actions) > len(path[1]) + 400:
                return
            if not route:
                tried = self._nodes[state].tried
                route = (min(state.actions, key=lambda action: len(tried.get(action, ())) + self._rng.random()),)
            for action in route if self._samples == 1 else route[:1]:
                if action in state.actions:
                    actions += (action,)
                    state = self._step(state, (episode, actions))

    def _step(self, state: State, path: Path) -> State:
        """Take a path's last action in `state`. Return the next state, without actions if the episode is over."""
        outcome = self.play(action := path[1][-1])
        outcomes = self._nodes[state].tried.setdefault(action, [])
        if outcomes and (outcomes[0].state, outcomes[0].terminated) != (outcome.state, outcome.terminated):
            self._samples = SAMPLES
        # The same history meets the same luck, so it counts once.
        if len(outcomes) < self._samples and (history := hash(path)) not in self._histories:
            self._histories.add(history)
            outcomes.append(replace(outcome, truncated=False) if outcome.truncated else outcome)
        if not outcome.terminated:
            node = self._nodes.setdefault(outcome.state, _Node(path))
            if len(path[1]) < len(node.path[1]):
                node.path = path
        return State(()) if outcome.terminated or outcome.truncated else outcome.state
