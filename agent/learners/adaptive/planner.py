"""The half of the default learner that plans on a model of the rows."""

from math import sqrt
from random import Random
from typing import Any

from msgspec import convert, to_builtins

from asprl.agent.choices import any_of, best_of
from asprl.agent.learners.adaptive.confidence import Payments, neglected, tries_in
from asprl.agent.learners.model_based import FIRST_HOPE, OPTIMISM, ModelBased, ModelEntry, ModelNode
from asprl.agent.observation import Observation, Transition, discount_over
from asprl.agent.table import Row

LEAST_SAMPLES = 5
"""An entry with fewer says too little about noise."""
SLACK = 1.25
"""Optimism is changed only by more than this factor, because a change visits every entry."""
MOST_OPTIMISM = 1.0
MOST_CONFIDENCE = 4.0
"""In standard errors, the benefit of the doubt that an action gets where optimism is highest."""
PRIOR_SPREAD = 0.05
"""The imagined sample weighs as much as a real one when noise is this share of how far values are below it."""
AVERAGING = 0.002
"""The step size of the running means of that noise and that distance."""
LONG_MEMORY = 10_000.0
"""The most samples of an entry where gains are noisy, since close actions take thousands to tell apart."""


class Planner(ModelBased):
    """`ModelBased`, with optimism that fits the world.

    An unlucky first try is likelier to bury a good action where outcomes are noisy, so optimism rises with noise.
    Where rewards add up over an episode, the imagined sample pays the best return instead of the best reward.
    Where steps pay along the way, confidence bounds take the imagined sample's place.
    """

    def __init__(self, gamma: float) -> None:
        super().__init__(gamma)
        self._noise = 0.0
        self._distance = 0.0
        self.payments = Payments()
        self.uses_bounds = False
        self.acting = True
        """While another learner acts, the model is backed up only when the episode ends, which is cheaper."""

    def begin_episode(self, rng: Random) -> None:
        super().begin_episode(rng)
        self._return = 0.0
        self._discount = 1.0
        self._counted: dict[ModelEntry, None] = {}

    def choose(self, seen: Observation) -> str:
        values = self.table.among(seen.row, seen.view.actions)
        node = self._nodes.get(seen.row)
        if node and self.uses_bounds:
            due = neglected(node, values)
            if due:
                return any_of(due, self._rng)
        elif node and self._optimism > OPTIMISM:
            # Optimism fades as 1/n, and so faster than the error of a mean.
            doubt = MOST_CONFIDENCE * self._noise * (self._optimism - OPTIMISM) / (MOST_OPTIMISM - OPTIMISM)
            entries = node.entries
            values = {a: q + doubt / sqrt(entries[a].samples if a in entries else 1) for a, q in values.items()}
        return best_of(values, self._rng)

    def learn(self, entry: ModelEntry, transition: Transition, successor: ModelNode | None) -> None:
        reward = transition.reward
        discount = transition.discount(self._gamma)
        self._return += self._discount * reward
        self._discount *= discount
        if entry.samples >= LEAST_SAMPLES:
            value = entry.node.values[entry.action]
            target = reward + discount * successor.value if successor else reward
            expected = value + (value - self.table.initial) * self._optimism * entry.duration / entry.samples
            self._noise += AVERAGING * (abs(target - expected) - self._noise)
            self._distance += AVERAGING * (abs(self.table.initial - value) - self._distance)
        if self.acting:
            super().learn(entry, transition, successor)
        else:
            entry.count(transition, successor, self._memory)
            self._counted[entry] = None
        if successor:
            self.payments.add(reward, entry)
        else:
            self.payments.can_end = True

    def needs_bounds(self) -> bool:
        """Return whether the last episode showed the imagined sample to be pessimistic."""
        if self.uses_bounds or self.payments.are_for_survival():
            return False
        highest = self._highest_value()
        if highest <= SLACK * self.table.initial:
            return False
        # After a small first reward, values that are yet to be updated still hold the first hope.
        return highest > SLACK * FIRST_HOPE or not any(node.priority for node in self._nodes.values())

    def use_bounds(self) -> None:
        self.uses_bounds = True
        self._optimism = 0.0
        self._fit_memory()
        self._reevaluate()

    def _scale(self) -> float:
        return self.payments.range if self.uses_bounds and self.payments.range else self.table.initial

    def _evaluate(self, entry: ModelEntry) -> None:
        if not self.uses_bounds:
            return super()._evaluate(entry)
        # A try of one action widens the bounds of the others.
        values = self.table.changing(entry.node.values)
        tries = tries_in(entry.node)
        for other in entry.node.entries.values():
            future = sum([count * successor.value for successor, count in other.successors.items()]) / other.samples
            expected = other.expected_reward() + discount_over(other.duration, self._gamma) * future
            values[other.action] = expected + self.payments.bonus(other, future, tries)

    def end_episode(self) -> None:
        for entry in reversed(self._counted):
            self._evaluate(entry)
            self._propagate(entry.node)
        self._sweep(len(self._counted))
        super().end_episode()
        self._fit_memory()
        if self.uses_bounds:
            self._keep_new_rows_attractive()
        else:
            self._fit_optimism()

    def _fit_memory(self) -> None:
        if self.uses_bounds or self.payments.are_noisy_gains():
            self._memory = LONG_MEMORY

    def _highest_value(self) -> float:
        return max([node.value for node in (*self._path, *(entry.node for entry in self._counted))])

    def _keep_new_rows_attractive(self) -> None:
        highest = self._highest_value()
        if highest > SLACK * self.table.initial:
            self._rescale(highest)

    def _fit_optimism(self) -> None:
        wanted = (self._noise / self._distance / PRIOR_SPREAD) ** 2 if self._distance else 0.0
        wanted = min(max(wanted, OPTIMISM), MOST_OPTIMISM)
        if not 1 / SLACK < wanted / self._optimism < SLACK:
            self._optimism = wanted
            self._reevaluate()
        if self._return > SLACK * self.table.initial:
            self._rescale(self._return)

    def greedy_actions(self) -> list[str | None]:
        """Return the best tried action of each node, leaving out that action's own optimism."""
        return [
            max(entries, key=lambda entry: self._total(entry) / entry.samples).action if entries else None
            for entries in map(ModelNode.usable, self._nodes.values())
        ]

    def planned(self, actions: list[str | None], row: Row) -> str | None:
        """Look a row up in what `greedy_actions` returned earlier."""
        node = self._nodes.get(row)
        return actions[node.number] if node and node.number < len(actions) else None

    def save(self) -> Any:
        return super().save() | {
            "optimism": self._optimism,
            "noise": self._noise,
            "distance": self._distance,
            "payments": to_builtins(self.payments),
        }

    def load(self, saved: Any) -> None:
        super().load(saved)
        self._optimism = saved["optimism"]
        self._noise = saved["noise"]
        self._distance = saved["distance"]
        # A run that was stored without payments is taken to have had endings, so that it goes on as it was.
        self.payments = convert(saved.get("payments", {"can_end": True}), Payments)
        self.uses_bounds = not self._optimism
        self._fit_memory()
