"""A short random walk, which tells whether a world is worth listing before any time is spent on that."""

from random import Random
from statistics import fmean

from asprl.discovery.problems import Problem
from asprl.discovery.tuning import TUNING
from asprl.records import State

_WALKS = (100, 400, 1600)
"""The steps of each of two walks. They grow until the answer is plain."""
_LONGEST_EPISODE = 200
_MOST_PAIRS_WITH_CHANCE = 4000
"""With chance and no goal, each state-action pair takes many samples, and a scorecard tends to be the better policy."""
_DOUBT = 5
"""This is added to the states that both walks met, so that a few lucky misses do not condemn a small world."""


class Glimpse:
    """What two random walks in one problem show. The fewer states they share, the more there must be."""

    def __init__(self, problem: Problem, seed: int) -> None:
        self._problem = problem
        self._has_goal = False
        self._rewards: set[float] = set()
        self._has_chance = False
        self._successors: dict[tuple[State, str], State] = {}
        self._rng = Random(seed)

    def is_worth_listing(self) -> bool:
        """Return False if the world is surely too large, and has rewards that a scorecard could learn from.

        Walks keep to likely states, so they underrate a world.
        """
        for steps in _WALKS:
            first = self._walk(steps)
            second = self._walk(steps)
            shared = len(first & second)
            if self._has_goal:
                return True
            states = len(first) * len(second) / (shared + _DOUBT)
            pairs = states * fmean([len(state.actions) for state in first])
            is_dear = self._has_chance and pairs > _MOST_PAIRS_WITH_CHANCE
            if (is_dear or states > TUNING.last_resorts[-1]) and len(self._rewards) > 1:
                return False
            if shared > len(second) / 2:
                break
        return True

    def _walk(self, steps: int) -> set[State]:
        met = {self._problem.start}
        while steps:
            state = self._problem.start
            take = self._problem.attempt(self._rng)
            for _ in range(min(_LONGEST_EPISODE, steps)):
                action = self._rng.choice(state.actions)
                outcome = take(action)
                steps -= 1
                self._rewards.add(outcome.reward)
                self._has_goal |= outcome.success
                self._has_chance |= self._successors.setdefault((state, action), outcome.state) != outcome.state
                state = outcome.state
                met.add(state)
                if outcome.terminated or outcome.truncated or not state.actions:
                    break
        return met
