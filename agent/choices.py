"""Ways of picking an action."""

from collections.abc import Sequence
from random import Random

from asprl.agent.observation import Transition
from asprl.records import State


def any_of(choices: Sequence[str], rng: Random) -> str:
    return choices[0] if len(choices) == 1 else choices[int(rng.random() * len(choices))]


def best_of(values: dict[str, float], rng: Random) -> str:
    best = max(values.values())
    return any_of([action for action in values if values[action] == best], rng)


def draw(probabilities: dict[str, float], rng: Random) -> str:
    left = rng.random() if len(probabilities) > 1 else 0.0
    for action, probability in probabilities.items():
        if (left := left - probability) < 0:
            return action
    return action


class Tries:
    """How often each action was taken in each concrete state of one episode.

    States that look alike to an abstraction can send a policy round in circles. Trying something else ends that,
    but an action that is worse than circling for ever is no way out.
    """

    def __init__(self, gamma: float) -> None:
        self._horizon = 1 / max(1 - gamma, 1e-6)
        self._counts: dict[State, dict[str, int]] = {}
        self._total = 0.0
        self._time = 0.0

    def least_tried(self, state: State, values: dict[str, float], patience: int) -> dict[str, float]:
        if not (counts := self._counts.get(state)):
            return values
        circling = self._horizon * self._total / self._time
        least = min(max(values.values()), circling) - 1e-9
        rounds = {action: counts.get(action, 0) // patience for action, value in values.items() if value >= least}
        fewest = min(rounds.values())
        return {action: values[action] for action in rounds if rounds[action] == fewest}

    def count(self, transition: Transition) -> int:
        """Return how often this action has now been taken there."""
        self._total += transition.reward
        self._time += transition.duration
        counts = self._counts.setdefault(transition.seen.state, {})
        counts[transition.abstract] = counts.get(transition.abstract, 0) + 1
        return counts[transition.abstract]
