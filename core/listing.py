"""The lister: from start states and what each action leads to, to the state graph."""

from collections.abc import Callable, Iterable, Sequence
from math import inf
from typing import NamedTuple

from asprl.graphs import StateGraph, new_links
from asprl.records import Outcome, State

Outcomes = Sequence[tuple[float, Outcome]]
"""What an action can lead to, with weights that need not sum to 1."""
Model = Callable[[State, str], Outcomes]
"""The outcomes of any action in any state."""


class Limits(NamedTuple):
    """The most that a listing may hold."""

    states: float = inf
    pairs: float = inf
    outcomes: float = inf
    atoms: float = inf
    """Changing facts and actions, over all states. It bounds time and memory where states are large."""


def list_states(starts: Iterable[tuple[float, State]], model: Model, limits: Limits) -> StateGraph | None:
    """List all that can be reached from weighted start states, breadth first. An action without outcomes is left out.

    Return None if that is more than the limits allow, or if there is no action to take.
    """
    start_weights: dict[State, float] = {}
    atoms = 0
    for weight, state in starts:
        atoms += 0 if state in start_weights else len(state.facts) + len(state.actions)
        start_weights[state] = start_weights.get(state, 0.0) + weight
        if len(start_weights) > limits.states or atoms > limits.atoms:
            return None
    states = list(start_weights)
    numbers = {state: number for number, state in enumerate(states)}
    goals: dict[State, int] = {}  # Kept apart, since a good ending and a bad one may have the same facts.
    success = [False] * len(states)
    links = new_links()
    pairs = outcome_count = 0
    for number, state in enumerate(states):
        listed = []
        for action in state.actions:
            outcomes = [(weight, outcome) for weight, outcome in model(state, action) if weight > 0]
            total = sum([weight for weight, _ in outcomes])
            for weight, outcome in outcomes:
                after = outcome.state
                if outcome.terminated and after.actions:
                    after = State(after.facts, (), after.fixed)
                has_won = outcome.success and outcome.terminated
                successor = (goals if has_won else numbers).setdefault(after, len(states))
                if successor == len(states):
                    states.append(after)
                    success.append(has_won)
                    atoms += len(after.facts) + len(after.actions)
                links.fromlist([pairs, successor, weight / total, outcome.reward])
            if outcomes:
                listed.append(action)
                pairs += 1
                outcome_count += len(outcomes)
            if len(states) > limits.states or pairs > limits.pairs:
                return None
            if outcome_count > limits.outcomes or atoms > limits.atoms:
                return None
        if len(listed) < len(state.actions):
            states[number] = State(state.facts, tuple(listed), state.fixed)
    if not links:
        return None
    actions = [state.actions for state in states]
    return StateGraph.of(states, states[0].fixed, list(start_weights.values()), success, actions, links)
