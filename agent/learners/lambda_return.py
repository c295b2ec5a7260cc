"""A learner for abstractions in which one row stands for many states.

There, one-step targets and planning both find loops that only look profitable. So this learner takes most of
its target from what really followed, and avoids repeating itself in a concrete state within an episode.
"""

from functools import lru_cache
from random import Random
from typing import Any

from asprl.agent.choices import Tries, any_of, best_of
from asprl.agent.learner import Learner
from asprl.agent.observation import Observation, Transition
from asprl.agent.policy import Policy
from asprl.agent.table import Row, Table
from asprl.records import State

LAMBDA = 0.9
"""The share of a target that comes from what really followed, rather than from the next row's value."""
STEP_DECAY = 0.6
"""Step sizes fall more slowly than a mean's, since early targets come from a worse policy."""
NOISY_PATIENCE = 3
"""Once one action has had two outcomes in one state, it gets this many tries there before the next best."""


class LambdaReturn(Learner):
    def __init__(self, gamma: float) -> None:
        self._gamma = gamma
        # Entries start at half the largest reward: optimism that fades, and needs no scale from the user.
        self._largest_reward = 0.0
        self.table = Table(0.5)
        self._updates: dict[Row, dict[str, int]] = {}
        self._episodes = 0
        self._patience = 1

    def begin_episode(self, rng: Random) -> None:
        self._rng = rng
        self._epsilon = 3 / (31 + self._episodes)
        self._path: list[Transition] = []
        self._tries = Tries(self._gamma)
        self._outcomes: dict[tuple[State, str], Observation | None] = {}

    def choose(self, seen: Observation) -> str:
        values = self.table.among(seen.row, seen.view.actions)
        values = self._tries.least_tried(seen.state, values, self._patience)
        explore = self._rng.random() < self._epsilon
        return any_of(list(values), self._rng) if explore else best_of(values, self._rng)

    def update(self, transition: Transition) -> None:
        self.table.visits[transition.seen.row] += 1
        self._path.append(transition)
        if transition.reward > self._largest_reward:
            self._rescale(transition.reward)
        successor = transition.successor
        earlier = self._outcomes.setdefault((transition.seen.state, transition.concrete), successor)
        if earlier is not successor and (earlier and earlier.state) != (successor and successor.state):
            self._patience = NOISY_PATIENCE
        if self._tries.count(transition) > 1:
            self._move(transition, transition.reward + transition.discount(self._gamma) * self._value(successor))

    def end_episode(self) -> None:
        self._episodes += 1
        target = self._value(self._path[-1].successor)
        for transition in reversed(self._path):
            onward = LAMBDA * target + (1 - LAMBDA) * self._value(transition.successor)
            target = transition.reward + transition.discount(self._gamma) * onward
            self._move(transition, target)

    def _value(self, seen: Observation | None) -> float:
        return 0.0 if seen is None else max(self.table.among(seen.row, seen.view.actions).values())

    def _move(self, transition: Transition, target: float) -> None:
        row = transition.seen.row
        action = transition.abstract
        updates = self._updates.get(row) or self._updates.setdefault(row, dict.fromkeys(row[1], 0))
        updates[action] += 1
        values = self.table.changing(self.table[row])
        values[action] += step_size(updates[action]) * (target - values[action])

    def _rescale(self, reward: float) -> None:
        """Raise every entry by the share of its initial value that it still holds."""
        rise = reward / 2 - self.table.initial
        self._largest_reward = reward
        self.table.initial = reward / 2
        for row, values in self.table.items():
            for action in self.table.changing(values):
                values[action] += rise * initial_share(self._updates.get(row, {}).get(action, 0))

    def policy(self) -> Policy:
        return Policy.greedy(self.table, self.table.visits)

    def save(self) -> Any:
        updates = [list(self._updates.get(row, {}).values()) for row in self.table]
        return {
            "episodes": self._episodes,
            "patience": self._patience,
            "reward": self._largest_reward,
            "updates": updates,
            "visits": self.table.saved_visits(),
        }

    def load(self, saved: Any) -> None:
        self.table.load_visits(saved.get("visits"))
        self._episodes = saved["episodes"]
        self._patience = saved["patience"]
        self._largest_reward = saved["reward"]
        self.table.initial = (self._largest_reward or 1) / 2
        for row, counts in zip(self.table, saved["updates"], strict=True):
            if counts:
                self._updates[row] = dict(zip(row[1], counts, strict=True))


def step_size(update: int) -> float:
    """Return the step size of an entry's first update, second update, and so on."""
    return float((update + 1) ** -STEP_DECAY)


@lru_cache(maxsize=1024)
def initial_share(updates: int) -> float:
    """Return the share of its initial value that an entry still holds."""
    share = 1.0
    for n in range(1, min(updates, 300) + 1):  # By then it is below 1e-9.
        share *= 1 - step_size(n)
    return share
