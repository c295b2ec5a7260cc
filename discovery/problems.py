"""What discovery needs from a world: problems that it can step, list and make smaller."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

import numpy as np
from numpy.typing import NDArray

from asprl.discovery.conditions.language import Atom, Predicate, readings
from asprl.records import Outcome, State

Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Values = NDArray[np.float64]
Attempt = Callable[[str], Outcome]
"""An episode under way, which takes an action."""
Outcomes = Sequence[tuple[float, Outcome]]
"""What an action can lead to, with weights."""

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
    sampled: bool = False
    """Whether the chances are only estimates."""

    def states(self, fixed: frozenset[str]) -> list[State]:
        actions: list[list[str]] = [[] for _ in self.truth]
        for state, action in zip(self.pair_state.tolist(), self.pair_action.tolist(), strict=True):
            actions[state].append(self.actions[action])
        facts = np.array(self.facts, object)
        return [State(tuple(facts[row]), tuple(own), fixed) for row, own in zip(self.truth, actions, strict=True)]


class Problem(ABC):
    """A start state in some world. Goals, if it has any, are facts of the form `goal(Fact)`."""

    name: str
    start: State
    constants: frozenset[str] = frozenset()
    """The objects that mean the same in every problem, so that a rule may name them."""
    ignored: frozenset[str] = frozenset()
    """The names of fixed facts that no rule should read."""
    has_variants = False
    """Whether it can be made smaller, or started in another state."""
    has_goal = True
    """Without one, rules are judged by their rewards alone."""
    has_chance = False
    """For a problem without a model, whether chance has been seen in its world."""
    step_cost, reward_unit = 0.0, 1.0
    """Rules are compared by their steps at this cost, less their return in this unit."""

    @cached_property
    def fixed_atoms(self) -> list[Atom]:
        """The fixed facts as rules read them, and for each constant the fact that it equals itself."""
        facts = [fact for fact in sorted(self.start.fixed) if fact.partition("(")[0] not in self.ignored]
        identities = [(Predicate(f"{{}}={name}", 1), (name,)) for name in sorted(self.constants)]
        return [*identities, *[atom for fact in facts for atom in readings(fact, self.constants)]]

    @abstractmethod
    def attempt(self, rng: Random) -> Attempt:
        """Begin an episode at the start. That ends any earlier attempt in the same world."""

    @abstractmethod
    def listing(self, limit: int) -> Listing | None:
        """List the reachable states, unless there are more than `limit`."""

    def variant(self, facts: Iterable[str], fixed: Iterable[str]) -> "Problem":
        """Return the problem of the same world that starts from these facts."""
        raise NotImplementedError


class ModelledProblem(Problem):
    """A problem that can say what any action leads to in any state."""

    @abstractmethod
    def outcomes(self, state: State, action: str) -> Outcomes: ...

    def attempt(self, rng: Random) -> Attempt:
        state = self.start

        def step(action: str) -> Outcome:
            nonlocal state
            weights, outcomes = zip(*self.outcomes(state, action), strict=True)
            outcome: Outcome = rng.choices(outcomes, weights)[0]
            state = outcome.state
            return outcome

        return step

    def listing(self, limit: int) -> Listing | None:
        return listing_from(self.start, self.outcomes, limit)


def listing_from(start: State, outcomes_of: Callable[[State, str], Outcomes], limit: int) -> Listing | None:
    """An action without outcomes is left out."""
    numbers = {(start.facts, False): 0}
    states, success = [start], [False]
    actions: dict[str, int] = {}
    pairs: list[tuple[int, int]] = []
    links: list[tuple[int, int]] = []
    weights: list[tuple[float, float]] = []
    for index, state in enumerate(states):
        for action in state.actions:
            outcomes = [(weight, outcome) for weight, outcome in outcomes_of(state, action) if weight > 0]
            total = sum([weight for weight, _ in outcomes])
            for weight, outcome in outcomes:
                number = numbers.setdefault((outcome.state.facts, outcome.terminated), len(states))
                if number == len(states):
                    states.append(State(outcome.state.facts) if outcome.terminated else outcome.state)
                    success.append(outcome.success and outcome.terminated)
                links.append((len(pairs), number))
                weights.append((outcome.reward, weight / total))
            if outcomes:
                pairs.append((index, actions.setdefault(action, len(actions))))
            if len(states) > limit or len(pairs) > limit * PAIRS_PER_STATE:
                return None
    if not pairs:
        return None
    pair_state, pair_action = np.array(pairs).T
    outcome_pair, outcome_state = np.array(links).T
    rewards, chances = np.array(weights).T
    return Listing(
        *truth_table(states), np.array(success), list(actions),
        pair_state, pair_action, outcome_pair, outcome_state, rewards, chances,
    )  # fmt: skip


def truth_table(states: Sequence[State]) -> tuple[list[str], Flags]:
    """Return the changing facts, and whether each (column) holds in each state (row)."""
    columns = {fact: index for index, fact in enumerate(sorted({f for state in states for f in state.facts}))}
    truth = np.zeros((len(states), len(columns)), bool)
    for row, state in zip(truth, states, strict=True):
        row[[columns[fact] for fact in state.facts]] = True
    return list(columns), truth
