"""A world listed in full, and its exact values."""

from dataclasses import dataclass

import numpy as np

from asprl.environment.world import ExactWorld, World
from asprl.errors import AsprlError
from asprl.mdp import Dynamics, Values
from asprl.records import Episode, State

MAX_STATES = 50_000
MAX_PAIRS = 400_000
_ROUNDS, _SWEEPS_PER_ROUND = 40, 500
_FIRST = Episode(0, 1)
_TOLERANCE = 1e-11


@dataclass
class Mdp(Dynamics):
    """Pairs are numbered state by state, and outcomes pair by pair."""

    states: list[State]
    start: Values
    pairs: list[tuple[int, str]]

    def q_values(self, gamma: float, policy: Values | None = None) -> Values | None:
        """Iterate to the optimal values, or to a policy's. Return nothing if they grow without end."""
        values, last = None, np.inf
        for _ in range(_ROUNDS):
            values, change = self.iterate(gamma, _SWEEPS_PER_ROUND, _TOLERANCE, policy, values)
            if change <= _TOLERANCE:
                return self.backup(values, gamma)
            if change > 0.999 * last:
                break
            last = change
        return None

    def expected_return(self, steps: int, policy: Values | None = None) -> float:
        """Return the undiscounted return within a step limit: a policy's, or else the best possible."""
        return float(self.start @ self.iterate(1.0, steps, _TOLERANCE, policy)[0])


def enumerate_world(world: World, name: str, episode: Episode = _FIRST, most_pairs: int | None = None) -> Mdp:
    """List all that can be reached from the start states. `most_pairs` lowers the limit on their number."""
    if not isinstance(world, ExactWorld):
        raise AsprlError(f"{name} cannot list its states and chances, so it has no exact analysis.", "not_exact")
    too_large = AsprlError(
        f"{name} is too large for an exact analysis, which takes up to {MAX_STATES:,} states and "
        f"{MAX_PAIRS:,} state-action pairs. Try a smaller size, or leave out --exact to check a sample.",
        "too_large",
    )
    most_states = min(MAX_STATES, most_pairs or MAX_STATES)
    if (world.size() or 0) > most_states:
        raise too_large
    numbers: dict[State, int] = {}
    states: list[State] = []

    def number(state: State) -> int:
        if numbers.setdefault(state, len(states)) == len(states):
            states.append(state)
            if len(states) > most_states:
                raise too_large
        return numbers[state]

    starts = [(number(state), weight) for weight, state in world.starts(episode)]
    pairs, rewards, outcomes = list[tuple[int, str]](), list[float](), list[tuple[int, int, float]]()
    for index, state in enumerate(states):
        for action in state.actions:
            weighted = world.outcomes(state, action)
            total = sum([weight for weight, _ in weighted])
            outcomes += [(len(pairs), number(o.state), weight / total) for weight, o in weighted if weight]
            rewards.append(sum([weight * outcome.reward for weight, outcome in weighted]) / total)
            pairs.append((index, action))
        if len(pairs) > (most_pairs or MAX_PAIRS):
            raise too_large
    start = np.bincount([i for i, _ in starts], [weight for _, weight in starts], len(states)).astype(float)
    pair, successor, chance = map(np.array, zip(*outcomes, strict=True))
    owners = np.array([index for index, _ in pairs])
    return Mdp(len(states), owners, np.array(rewards), pair, successor, chance, states, start / start.sum(), pairs)
