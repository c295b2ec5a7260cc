"""Short random walks, which tell whether a world is worth listing before any time is spent on that."""

from collections.abc import Hashable
from itertools import count
from random import Random
from statistics import fmean

from asprl.discovery.tuning import TUNING
from asprl.exploring import Play
from asprl.records import Episode, Outcome, State

_WALKS = (100, 300, 900)
"""The steps of each of two walks. They grow until the answer is plain."""
_LONGEST_EPISODE = 200
_MOST_PAIRS_WITH_CHANCE = 1000
"""With chance, each state-action pair takes many samples and replays. So many take a few seconds."""
_MOST_PAIRS_WITH_NOISE = 100
"""Where chance decides the rewards too, a few samples of each pair rank the actions poorly, and a scorecard wins."""
_DOUBT = 3
"""This is added to the states that both walks met, so that a few unlucky misses do not condemn a small world."""


class Glimpse:
    """What two random walks through new episodes show. The fewer states they share, the more there must be."""

    def __init__(self, play: Play, may_have_goal: bool, seed: int) -> None:
        self._may_have_goal = may_have_goal
        self._play = play
        self._episodes = (Episode(seed, number) for number in count(1))
        self._rng = Random(seed)
        self._has_goal = False
        self._has_chance = False
        self._has_noise = False
        self._rewards: set[float] = set()
        self._outcomes: dict[tuple[State, str], Outcome] = {}

    def is_worth_listing(self) -> bool:
        """Return False if the world shows no goal, is plainly too large, and has rewards to learn a scorecard from.

        Walks keep to likely states, so they underrate a world.
        """
        for steps in _WALKS:
            first = self._walk(steps)
            second = self._walk(steps)
            if self._has_goal:
                return True
            if self._is_too_large(first, second) and len(self._rewards) > 1:
                return False
            if len(first & second) > 0.8 * len(second):
                break
        return True

    def _is_too_large(self, first: set[State], second: set[State]) -> bool:
        if self._has_chance:
            most = _MOST_PAIRS_WITH_NOISE if self._has_noise else _MOST_PAIRS_WITH_CHANCE
            actions = fmean([len(state.actions) for state in first])
            return _population(set(first), set(second)) * actions > most
        # Without chance, a few episodes are listed each by itself, so it does not matter how many layouts there are.
        return _population({one.facts for one in first}, {one.facts for one in second}) > TUNING.last_resorts[-1]

    def _walk(self, steps: int) -> set[State]:
        met = set()
        while steps > 0:
            state = self._play(next(self._episodes)).state
            met.add(state)
            steps -= not state.actions
            for _ in range(min(_LONGEST_EPISODE, steps) if state.actions else 0):
                action = self._rng.choice(state.actions)
                outcome = self._play(action)
                steps -= 1
                self._note(state, action, outcome)
                if outcome.terminated or outcome.truncated or not outcome.state.actions:
                    break
                state = outcome.state
                met.add(state)
        return met

    def _note(self, state: State, action: str, outcome: Outcome) -> None:
        earlier = self._outcomes.setdefault((state, action), outcome)
        self._rewards.add(outcome.reward)
        self._has_goal |= self._may_have_goal and outcome.success
        self._has_chance |= earlier.state != outcome.state
        self._has_noise |= earlier.reward != outcome.reward


def _population(first: set[Hashable], second: set[Hashable]) -> float:
    """Estimate how many there are from two samples, by mark and recapture."""
    return len(first) * len(second) / (len(first & second) + _DOUBT)
