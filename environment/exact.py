"""A world listed in full, and its exact values."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from asprl.environment.world import ExactWorld, World
from asprl.errors import AsprlError
from asprl.records import Episode, State

Values = NDArray[np.float64]
Indices = NDArray[np.intp]
MAX_STATES = 50_000
MAX_PAIRS = 400_000
_SWEEPS = 20_000


@dataclass
class Mdp:
    """Pairs are numbered state by state, and outcomes pair by pair."""

    states: list[State]
    start: Values
    pairs: list[tuple[int, str]]
    pair_state: Indices
    rewards: Values
    """The expected reward of each pair."""
    outcome_pair: Indices
    outcome_state: Indices
    chances: Values

    def backup(self, values: Values, gamma: float) -> Values:
        """Return the value of each pair, given those of the states."""
        future = np.bincount(self.outcome_pair, self.chances * values[self.outcome_state], len(self.pairs))
        return self.rewards + gamma * future

    def over_actions(self, q: Values, policy: Values | None = None) -> Values:
        """Return the value of each state: under a probability for each pair, or else the best."""
        if policy is not None:
            return np.bincount(self.pair_state, policy * q, len(self.states)).astype(float)
        values = np.full(len(self.states), -np.inf)
        np.maximum.at(values, self.pair_state, q)
        return np.where(np.isinf(values), 0.0, values)

    def q_values(self, gamma: float, policy: Values | None = None) -> Values | None:
        """Iterate to the optimal values, or to a policy's. Return nothing if they grow without end."""
        values, last = np.zeros(len(self.states)), np.inf
        for sweep in range(1, _SWEEPS):
            q = self.backup(values, gamma)
            old, values = values, self.over_actions(q, policy)
            change = float(np.abs(values - old).max())
            if change < 1e-11:
                return q
            if sweep % 500 == 0:
                if change > 0.999 * last:
                    break
                last = change
        return None

    def expected_return(self, steps: int, policy: Values | None = None) -> float:
        """Return the undiscounted return within a step limit: a policy's, or else the best possible."""
        values = np.zeros(len(self.states))
        for _ in range(steps):
            old, values = values, self.over_actions(self.backup(values, 1.0), policy)
            if np.abs(values - old).max() < 1e-11:
                break
        return float(self.start @ values)


def enumerate_world(world: World, name: str, episode: Episode = Episode(0, 1)) -> Mdp:  # noqa: B008
    """List all that can be reached from the start states."""
    if not isinstance(world, ExactWorld):
        raise AsprlError(f"{name} cannot list its states and chances, so it has no exact analysis.")
    too_large = AsprlError(
        f"{name} is too large for an exact analysis, which takes up to {MAX_STATES:,} states and "
        f"{MAX_PAIRS:,} state-action pairs. Try a smaller size.",
        "too_large",
    )
    if (world.size() or 0) > MAX_STATES:
        raise too_large
    numbers: dict[State, int] = {}
    states: list[State] = []

    def number(state: State) -> int:
        if numbers.setdefault(state, len(states)) == len(states):
            states.append(state)
            if len(states) > MAX_STATES:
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
        if len(pairs) > MAX_PAIRS:
            raise too_large
    start = np.bincount([i for i, _ in starts], [weight for _, weight in starts], len(states)).astype(float)
    pair, successor, chance = map(np.array, zip(*outcomes, strict=True))
    owners = np.array([index for index, _ in pairs])
    return Mdp(states, start / start.sum(), pairs, owners, np.array(rewards), pair, successor, chance)
