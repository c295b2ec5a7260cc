"""An instance as a `Simulation`, which is how discovery steps many states at once."""

from collections.abc import Sequence

import numpy as np

from asprl.environment.rddl import batch
from asprl.environment.rddl.circuit import gates_of
from asprl.environment.rddl.model import REAL, RddlDomain
from asprl.environment.rddl.names import CHOSEN
from asprl.environment.rddl.simulator import StateSimulator
from asprl.mdp import Flags, Indices, Values
from asprl.simulation import States

_EFFORT_PER_CHOICE = 8
"""Scoring an action takes about as long as this many operations of the circuit."""


def hidden_facts(domain: RddlDomain) -> set[str]:
    """Return the names of the facts that a simulation does not show."""
    reals = [fluent for fluent in domain.with_role("state-fluent") if fluent.type == REAL]
    return {CHOSEN, *[fluent.spelling for fluent in [*reals, *domain.with_role("derived-fluent")]]}


class RddlSimulation:
    """States are the truths, the numbers, and the actions chosen so far, whose last row says that no more will be."""

    def __init__(self, simulator: StateSimulator) -> None:
        dynamics = simulator.dynamics
        instance = dynamics.instance
        self._simulator = simulator
        self._batch = batch.BatchSimulator(dynamics)
        self.fixed = simulator.fixed
        types = {instance.domain.types[name] for name in instance.domain.enumerations}
        typed = [fact[len("type(") : -1].split(",") for fact in self.fixed if fact.startswith("type(")]
        self.constants = frozenset([name for name, kind in typed if kind in types])
        self.actions: Sequence[str] = simulator.actions
        self.choices = dynamics.most_choices()
        self.horizon = instance.horizon
        self.discount = instance.discount
        operations = len(gates_of([*dynamics.successors, dynamics.reward]))
        self.effort = operations + _EFFORT_PER_CHOICE * self.choices * len(self.actions)
        self._can_end = dynamics.offers[-1] is not True
        self._places = np.arange(len(self.actions))[:, None]

    def start(self, count: int) -> States:
        return *self._batch.start(count), np.zeros((len(self.actions), count), bool)

    def facts(self, states: States) -> tuple[Sequence[str], Flags]:
        """Reals that change are left out: nearly every state would have a fact of its own."""
        truths, numbers, _ = states
        facts = list(self._simulator.writer.atoms)
        rows = [truths]
        for ground, row in zip(self._simulator.dynamics.numbers, numbers, strict=True):
            if ground.fluent.type != REAL:
                values = np.unique(row)
                facts += [self._simulator.facts.valued(ground, value) for value in values.tolist()]
                rows.append(values[:, None] == row)
        return facts, np.concatenate(rows)

    def offered(self, states: States) -> Flags:
        truths, numbers, chosen = states
        offered = self._batch.offered(batch.States(truths, numbers), chosen[:-1])
        offered[:-1] &= ~chosen[-1]
        offered[-1] |= ~offered.any(axis=0)
        return offered

    def choose(self, states: States, picks: Indices) -> States:
        truths, numbers, chosen = states
        return truths, numbers, chosen | (self._places.astype(picks.dtype) == picks)

    def step(self, states: States, rng: np.random.Generator, luck: Indices) -> tuple[States, Values]:
        truths, numbers, chosen = states
        now = batch.States(truths, numbers)
        draws = self._batch.luck(rng, int(luck.max()) + 1).take(luck, axis=1)
        following, rewards = self._batch.step(now, chosen[:-1], draws)
        if self._can_end:
            ended = ~self._batch.offered(now, chosen[:-1])[-1]
            rewards[ended] = 0.0
            for new, old in zip(following, now, strict=True):
                new[:, ended] = old[:, ended]
        return (*following, np.zeros_like(chosen)), rewards
