"""The state graph: a world's states, with where each action leads and what it pays."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from asprl.mdp import Dynamics, Flags, Indices, Values
from asprl.records import State

SETTLED = 1e-11
"""Values that change by no more than this in a sweep count as exact."""
_ROUNDS = 40
_SWEEPS_PER_ROUND = 500


def new_links() -> "array[float]":
    """Return a store for outcomes. Each adds four numbers: its pair, the state it leads to, its chance, its reward."""
    return array("d")


class TruthTable(NamedTuple):
    """States of one problem as a table, which is how discovery reads them."""

    facts: list[str]
    """The changing facts, sorted."""
    truth: Flags
    """Whether each fact (column) holds in each state (row)."""

    @classmethod
    def of(cls, states: Sequence[State]) -> "TruthTable":
        facts = sorted({fact for state in states for fact in state.facts})
        columns = {fact: column for column, fact in enumerate(facts)}
        truth = np.zeros((len(states), len(facts)), bool)
        for row, state in zip(truth, states, strict=True):
            row[[columns[fact] for fact in state.facts]] = True
        return cls(facts, truth)


@dataclass
class StateGraph(Dynamics):
    """All that can be reached from the start states, which come first. Outcomes are numbered pair by pair."""

    nodes: list[State] | TruthTable
    """The states, in the form in which they were listed. `states` and `table` give either form."""
    fixed: frozenset[str]
    """The fixed facts of the first state."""
    start: Values
    """The chance that an episode begins in each state."""
    success: Flags
    """Whether each state is a goal."""
    actions: list[str]
    pair_action: Indices
    outcome_reward: Values
    sampled: bool = False
    """Whether the chances are only estimates."""

    @classmethod
    def of(
        cls,
        nodes: list[State] | TruthTable,
        fixed: frozenset[str],
        start_weights: Sequence[float],
        success: Sequence[bool],
        actions: Sequence[Sequence[str]],
        links: "array[float]",
    ) -> "StateGraph":
        """Build a graph from the actions of each state, and the outcomes of all. There must be at least one."""
        columns = np.frombuffer(links).reshape(-1, 4).T
        outcome_pair, outcome_state = columns[:2].astype(np.intp, order="C")
        chances, outcome_reward = columns[2:].copy()
        start = np.zeros(len(actions))
        start[: len(start_weights)] = start_weights
        names, pair_action = _numbered(actions)
        return cls(
            state_count=len(actions),
            pair_state=np.repeat(np.arange(len(actions)), list(map(len, actions))),
            rewards=np.bincount(outcome_pair, chances * outcome_reward).astype(float),
            outcome_pair=outcome_pair,
            outcome_state=outcome_state,
            chances=chances,
            nodes=nodes,
            fixed=fixed,
            start=start / start.sum(),
            success=np.array(success),
            actions=names,
            pair_action=pair_action,
            outcome_reward=outcome_reward,
        )

    @cached_property
    def states(self) -> list[State]:
        if not isinstance(self.nodes, TruthTable):
            return self.nodes
        actions: list[list[str]] = [[] for _ in range(self.state_count)]
        for state, action in self.pairs:
            actions[state].append(action)
        facts = np.array(self.nodes.facts, object)
        rows = zip(self.nodes.truth, actions, strict=True)
        return [State(tuple(facts[row]), tuple(own), self.fixed) for row, own in rows]

    @cached_property
    def table(self) -> TruthTable:
        return self.nodes if isinstance(self.nodes, TruthTable) else TruthTable.of(self.nodes)

    @cached_property
    def pairs(self) -> list[tuple[int, str]]:
        """The state and the action of each pair."""
        actions = [self.actions[action] for action in self.pair_action.tolist()]
        return list(zip(self.pair_state.tolist(), actions, strict=True))

    def renamed(self, states: list[State]) -> Self:
        """Return the graph with its states in other words. Each must have as many actions as before, in their order."""
        names, pair_action = _numbered(state.actions for state in states)
        return replace(self, nodes=states, fixed=states[0].fixed, actions=names, pair_action=pair_action)

    def towards_goal(self) -> Dynamics:
        """Return the same moves with a reward of 1 for reaching a goal, so that values are chances of success."""
        rewards = np.bincount(self.outcome_pair, self.chances * self.success[self.outcome_state]).astype(float)
        return Dynamics(self.state_count, self.pair_state, rewards, self.outcome_pair, self.outcome_state, self.chances)

    def q_values(self, gamma: float, policy: Values | None = None) -> Values | None:
        """Return the optimal value of each pair with no step limit, or a policy's. None if they grow without end."""
        values = None
        last_change = np.inf
        for _ in range(_ROUNDS):
            values, change = self.iterate(gamma, _SWEEPS_PER_ROUND, SETTLED, policy, values)
            if change <= SETTLED:
                return self.backup(values, gamma)
            if change > 0.999 * last_change:
                break
            last_change = change
        return None

    def expected_return(self, steps: int, policy: Values | None = None) -> float:
        """Return the undiscounted return within a step limit: a policy's, or else the best possible."""
        return float(self.start @ self.iterate(1.0, steps, SETTLED, policy)[0])


def _numbered(actions: Iterable[Sequence[str]]) -> tuple[list[str], Indices]:
    """Return the different actions of some states, and the number of each pair's action among them."""
    numbers: dict[str, int] = {}
    pair_action = np.array([numbers.setdefault(action, len(numbers)) for own in actions for action in own])
    return list(numbers), pair_action
