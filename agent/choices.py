"""Ways of picking an action."""

from collections.abc import Sequence
from random import Random

from asprl.records import State


def any_of(choices: Sequence[str], rng: Random) -> str:
    return choices[0] if len(choices) == 1 else choices[int(rng.random() * len(choices))]


def best_of(values: dict[str, float], rng: Random) -> str:
    best = max(values.values())
    return any_of([action for action, value in values.items() if value == best], rng)


class Tries(dict[State, dict[str, int]]):
    """How often each action was taken in each concrete state of one episode.

    States that look alike to an abstraction can send a policy round in circles. Trying something else ends that.
    """

    def least_tried(self, state: State, values: dict[str, float], patience: int) -> dict[str, float]:
        if not (tries := self.get(state)):
            return values
        rounds = {action: tries.get(action, 0) // patience for action in values}
        fewest = min(rounds.values())
        return {action: value for action, value in values.items() if rounds[action] == fewest}

    def count(self, state: State, action: str) -> str:
        tries = self.setdefault(state, {})
        tries[action] = tries.get(action, 0) + 1
        return action
