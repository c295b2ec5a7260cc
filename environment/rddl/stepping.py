"""An instance as a `Simulation`, which is how discovery steps many states at once."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from asprl.environment.rddl import batch
from asprl.environment.rddl.circuit import gates_of
from asprl.environment.rddl.compiling import for_many
from asprl.environment.rddl.facts import THOUSANDTHS
from asprl.environment.rddl.model import BOOL, REAL, RddlDomain
from asprl.environment.rddl.simulator import StateSimulator
from asprl.mdp import Flags, Indices, Values
from asprl.simulation import States

_EFFORT_PER_CHOICE = 8
"""Scoring an action takes about as long as this many operations of the circuit."""
_SAMPLED_STEPS = 32
_LARGEST = 2e6
"""In thousandths, a larger real would not fit a fact. Only an episode that is really played is refused for that."""
_LEVELS = 16
"""In a batch, a real has at most about so many values. Otherwise nearly every state would have a fact of its own."""


def hidden_facts(domain: RddlDomain) -> set[str]:
    """Return the names of the facts that a simulation shows only roughly."""
    changing = [*domain.with_role("state-fluent"), *domain.with_role("derived-fluent")]
    return {fluent.spelling for fluent in changing if fluent.type == REAL}


def _coarse(reals: Values) -> Values:
    """Round down to multiples of a round number, such as 0.2, 0.5 or 1."""
    reals = np.nan_to_num(reals).clip(-_LARGEST, _LARGEST)
    least = max(np.ptp(reals) / _LEVELS, 1 / THOUSANDTHS)
    power = 10.0 ** np.floor(np.log10(least))
    width = next(times * power for times in (1, 2, 5, 10) if times * power >= least)
    coarse: Values = np.floor(reals.round(3) / width + 1e-9) * width
    return coarse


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
        self._chosen_facts = simulator.chosen_facts if self.choices > 1 else []
        self.horizon = instance.horizon
        self.discount = instance.discount
        self._derive = for_many(list(dynamics.derived.values()))
        self._valued = lru_cache(1 << 14)(simulator.facts.valued)
        self._derived_facts = {one: simulator.facts.atom(one) for one in dynamics.derived if one.fluent.type == BOOL}
        self._can_end = dynamics.offers[-1] is not True
        self._places = np.arange(len(self.actions))[:, None]
        per_choice = _EFFORT_PER_CHOICE * len(self.actions) + len(gates_of(dynamics.offers))
        self.effort = len(gates_of([*dynamics.successors, dynamics.reward])) + per_choice * self._usual_choices()

    def _usual_choices(self) -> int:
        """Return how many choices a time step takes at random. Preconditions often allow far fewer than the limit."""
        rng = np.random.default_rng(0)
        states = self.start(_SAMPLED_STEPS)
        for made in range(self.choices):
            offered = self.offered(states)
            if not offered[:-1].any():
                return max(1, made)
            states = self.choose(states, (offered * (1 + rng.random(offered.shape))).argmax(axis=0))
        return self.choices

    def start(self, count: int) -> States:
        return *self._batch.start(count), np.zeros((len(self.actions), count), bool)

    def facts(self, states: States) -> tuple[Sequence[str], Flags]:
        truths, numbers, chosen = states
        dynamics = self._simulator.dynamics
        facts = [*self._simulator.writer.atoms, *self._chosen_facts]
        rows = [truths, chosen[: len(self._chosen_facts)]]
        derived = [np.broadcast_to(row, chosen.shape[1]) for row in self._derive(truths, numbers)]
        for ground, row in zip([*dynamics.numbers, *dynamics.derived], [*numbers, *derived], strict=True):
            if ground.fluent.type == BOOL:
                facts.append(self._derived_facts[ground])
                rows.append(row[None].astype(bool))
            else:
                shown = _coarse(row) if ground.fluent.type == REAL else row
                values = np.unique(shown)
                facts += [self._valued(ground, value) for value in values.tolist()]
                rows.append(values[:, None] == shown)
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
