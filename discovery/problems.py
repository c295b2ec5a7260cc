"""What discovery needs from a world: problems that it can step, list and make smaller."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from asprl.discovery.conditions.language import Atom, Predicate, readings
from asprl.records import Outcome, State

Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Values = NDArray[np.float64]

PAIRS_PER_STATE = 30
"""A listing with a limit of n states also stops at this many times n state-action pairs."""


@dataclass
class Listing:
    """All that can be reached from state 0. Pairs are numbered state by state, and outcomes pair by pair."""

    facts: list[str]
    truth: Flags
    """Whether each of the changing facts (column) holds in each state (row)."""
    success: Flags
    actions: list[str]
    pair_state: Indices
    pair_action: Indices
    outcome_pair: Indices
    outcome_state: Indices
    outcome_reward: Values
    chances: Values


class Problem(ABC):
    """A start state in some world. Goals, if it has any, are facts of the form `goal(Fact)`."""

    name: str
    start: State
    constants: frozenset[str] = frozenset()
    """The objects that mean the same in every problem, so that a rule may name them."""
    ignored: frozenset[str] = frozenset()
    """The names of fixed facts that no rule should read."""

    @cached_property
    def fixed_atoms(self) -> list[Atom]:
        """The fixed facts as rules read them, and for each constant the fact that it equals itself."""
        facts = [fact for fact in sorted(self.start.fixed) if fact.partition("(")[0] not in self.ignored]
        identities = [(Predicate(f"{{}}={name}", 1), (name,)) for name in sorted(self.constants)]
        return [*identities, *[atom for fact in facts for atom in readings(fact, self.constants)]]

    @abstractmethod
    def outcomes(self, state: State, action: str) -> Sequence[tuple[float, Outcome]]:
        """Return what the action can lead to, with weights. `state` is the start, or was returned earlier."""

    def variant(self, facts: Iterable[str], fixed: Iterable[str]) -> "Problem | None":
        """Return the problem of the same world that starts from these facts, if the world can make it."""
        return None

    def starting_at(self, state: State) -> "Problem":
        """Return the same problem, from one of its later states."""
        later = copy(self)
        later.start = state
        return later

    def listing(self, limit: int) -> Listing | None:
        """List the reachable states, unless there are more than `limit`."""
        numbers = {(self.start.facts, False): 0}
        states, success = [self.start], [False]
        actions: dict[str, int] = {}
        pairs: list[tuple[int, int]] = []
        links: list[tuple[int, int]] = []
        weights: list[tuple[float, float]] = []
        for index, state in enumerate(states):
            for action in state.actions:
                outcomes = [(weight, outcome) for weight, outcome in self.outcomes(state, action) if weight > 0]
                total = sum([weight for weight, _ in outcomes])
                for weight, outcome in outcomes:
                    number = numbers.setdefault((outcome.state.facts, outcome.terminated), len(states))
                    if number == len(states):
                        states.append(State(outcome.state.facts) if outcome.terminated else outcome.state)
                        success.append(outcome.success)
                    links.append((len(pairs), number))
                    weights.append((outcome.reward, weight / total))
                pairs.append((index, actions.setdefault(action, len(actions))))
                if len(states) > limit or len(pairs) > limit * PAIRS_PER_STATE:
                    return None
        if not pairs:
            return None
        columns = {fact: index for index, fact in enumerate(sorted({f for state in states for f in state.facts}))}
        truth = np.zeros((len(states), len(columns)), bool)
        for row, state in zip(truth, states, strict=True):
            row[[columns[fact] for fact in state.facts]] = True
        pair_state, pair_action = np.array(pairs).T
        outcome_pair, outcome_state = np.array(links).T
        rewards, chances = np.array(weights).T
        return Listing(
            list(columns), truth, np.array(success), list(actions),
            pair_state, pair_action, outcome_pair, outcome_state, rewards, chances,
        )  # fmt: skip
