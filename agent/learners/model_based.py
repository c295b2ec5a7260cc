"""A learner for rows that are exact states.

It counts what follows each action, and plans on those counts by prioritized sweeping. Old counts fade,
so it follows a world that changes without being told.
"""

from heapq import heapify, heappop, heappush
from math import isclose
from random import Random
from typing import Any

from msgspec.structs import astuple

from asprl.agent.choices import best_of
from asprl.agent.learner import Learner
from asprl.agent.learners.reward_mean import RewardMean
from asprl.agent.observation import Observation, Transition, discount_over
from asprl.agent.policy import Policy
from asprl.agent.table import Row, Table

MEMORY = 100.0
"""The most samples that an entry's counts add up to."""
RARE = 0.25
IMPLAUSIBLE = 2e-4
"""After an implausible run of rare successors, the world has changed, and the counts shrink to one sample."""
OPTIMISM = 0.3
"""Every entry has this much of an imagined sample, which pays the largest reward seen."""
FIRST_HOPE = 1.0
"""What the imagined sample pays until a reward has been seen."""
SWEEPS_PER_STEP = 2
FINAL_SWEEPS = 1000
NEGLIGIBLE = 1e-3
"""As a share of the largest reward, the change in a state's value that is not worth passing on."""


class ModelEntry:
    """What is known of one action in one state."""

    __slots__ = ("action", "duration", "node", "reward", "rewards", "run_chance", "samples", "successors")

    def __init__(self, node: "ModelNode", action: str) -> None:
        self.node = node
        self.action = action
        self.duration = 1.0
        """The mean of its steps'. A short step is discounted less, and has less optimism."""
        self.samples = 0.0
        self.rewards = 0.0
        """Their sum, which fades with the counts."""
        self.reward = RewardMean()
        self.successors: dict[ModelNode, float] = {}
        self.run_chance = 1.0
        """The chance of the latest run of rare successors."""

    def count(self, transition: Transition, successor: "ModelNode | None", memory: float) -> None:
        chance = 1.0
        if successor is not None:
            if successor not in self.successors:
                successor.predecessors.append(self)
            chance = (self.successors.setdefault(successor, 0.0) + 0.5) / (self.samples + 0.5)
        self.run_chance = self.run_chance * chance if chance < RARE else 1.0
        kept = memory - 1
        if self.run_chance < IMPLAUSIBLE:
            kept = 1.0
            self.run_chance = 1.0
        if self.samples > kept:
            fade = kept / self.samples
            self.samples = kept
            self.rewards *= fade
            for node in self.successors:
                self.successors[node] *= fade
        self.samples += 1
        self.rewards += transition.reward
        self.reward.add(transition.reward)
        self.duration += (transition.duration - self.duration) / self.samples
        if successor is not None:
            self.successors[successor] += 1

    def expected_reward(self) -> float:
        """Where outcomes differ, the reward may depend on them, and so must fade with their counts."""
        has_one_outcome = all(isclose(count, self.samples) for count in self.successors.values())
        return self.reward.mean if has_one_outcome and self.reward.variance else self.rewards / self.samples


class ModelNode:
    __slots__ = ("entries", "number", "offered", "predecessors", "priority", "value", "values")

    def __init__(self, number: int, values: dict[str, float]) -> None:
        self.number = number
        self.values = values
        self.offered: tuple[str, ...] | None = None
        """Set where constraints leave only some of the actions."""
        self.value = max(values.values())
        """The state's value as it was last propagated to its predecessors."""
        self.priority = 0.0
        self.entries: dict[str, ModelEntry] = {}
        self.predecessors: list[ModelEntry] = []

    def usable(self) -> list[ModelEntry]:
        """Return the entries of the tried actions that constraints leave."""
        return [entry for action, entry in self.entries.items() if self.offered is None or action in self.offered]

    def best(self) -> float:
        return max(map(self.values.__getitem__, self.offered) if self.offered else self.values.values())


class ModelBased(Learner):
    def __init__(self, gamma: float) -> None:
        self._gamma = gamma
        self._optimism = OPTIMISM
        self._memory = MEMORY
        self.table = Table(FIRST_HOPE)
        self._rewarded = False
        self._nodes: dict[Row, ModelNode] = {}
        self._queue: list[tuple[float, int, ModelNode]] = []

    def begin_episode(self, rng: Random) -> None:
        self._rng = rng
        self._path: list[ModelNode] = []

    def choose(self, seen: Observation) -> str:
        return best_of(self.table.among(seen.row, seen.view.actions), self._rng)

    def update(self, transition: Transition) -> None:
        entry, successor = self.locate(transition)
        self.learn(entry, transition, successor)

    def locate(self, transition: Transition) -> tuple[ModelEntry, ModelNode | None]:
        """Return the entry that a step adds to, and the node that it led to, making room for both."""
        self.table.visits[transition.seen.row] += 1
        if transition.reward > (self.table.initial if self._rewarded else 0):
            self._rescale(transition.reward)
        node = self._node(transition.seen)
        entry = node.entries.get(transition.abstract)
        if entry is None:
            entry = node.entries[transition.abstract] = ModelEntry(node, transition.abstract)
        return entry, self._node(transition.successor) if transition.successor else None

    def learn(self, entry: ModelEntry, transition: Transition, successor: ModelNode | None) -> None:
        entry.count(transition, successor, self._memory)
        self._evaluate(entry)
        self._propagate(entry.node)
        self._path.append(entry.node)
        self._sweep(SWEEPS_PER_STEP)

    def end_episode(self) -> None:
        for node in reversed(self._path):
            self._propagate(node)

    def _node(self, seen: Observation) -> ModelNode:
        node = self._nodes.get(seen.row)
        if node is None:
            node = self._nodes[seen.row] = ModelNode(len(self._nodes), self.table[seen.row])
        node.offered = tuple(seen.view.actions) if len(seen.view.actions) < len(node.values) else None
        return node

    def _total(self, entry: ModelEntry) -> float:
        """Return the sum of the entry's sampled returns, by today's values of its successors."""
        future = 0.0
        for successor, count in entry.successors.items():
            future += count * successor.value
        return entry.rewards + discount_over(entry.duration, self._gamma) * future

    def _scale(self) -> float:
        """Return the size of a reward."""
        return self.table.initial

    def _evaluate(self, entry: ModelEntry) -> None:
        imagined = self._optimism * entry.duration
        total = self._total(entry) + imagined * self.table.initial
        self.table.changing(entry.node.values)[entry.action] = total / (entry.samples + imagined)

    def _propagate(self, node: ModelNode) -> None:
        """Pass a state's new value on to the entries that lead to it, and queue their states."""
        change = node.best() - node.value
        node.priority = 0.0
        negligible = NEGLIGIBLE * self._scale()
        changing = self.table.changing
        if abs(change) <= negligible:
            return
        node.value += change
        for entry in node.predecessors:
            passed_on = discount_over(entry.duration, self._gamma) * change * entry.successors[node]
            weight = entry.samples + self._optimism * entry.duration
            changing(entry.node.values)[entry.action] += passed_on / weight
        for before in {entry.node for entry in node.predecessors}:
            priority = abs(before.best() - before.value)
            if priority > max(negligible, before.priority):
                before.priority = priority
                heappush(self._queue, (-priority, before.number, before))

    def _sweep(self, budget: int) -> None:
        while budget and self._queue:
            priority, _, node = heappop(self._queue)
            if node.priority == -priority:  # Otherwise the node was served or queued again since.
                self._propagate(node)
                budget -= 1
        if len(self._queue) > 100 + 4 * len(self._nodes):
            self._requeue()

    def _requeue(self) -> None:
        self._queue = [(-node.priority, node.number, node) for node in self._nodes.values() if node.priority]
        heapify(self._queue)

    def _rescale(self, reward: float) -> None:
        """A record reward is rare, so this may visit every entry."""
        self._rewarded = True
        self.table.initial = reward
        for values in self.table.values():
            self.table.changing(values).update(dict.fromkeys(values, reward))
        self._reevaluate()

    def _reevaluate(self) -> None:
        for node in self._nodes.values():
            for entry in node.entries.values():
                self._evaluate(entry)
            node.priority = abs(node.best() - node.value)
        self._requeue()

    def policy(self) -> Policy:
        """Plan once more, without the optimism that would keep a finished policy trying what it hardly knows."""
        entries = [entry for node in self._nodes.values() for entry in node.usable()]
        values = self._planned_values(entries)
        rows = list(self._nodes)
        policy: dict[Row, dict[str, float]] = {}
        for entry, value in sorted(zip(entries, values, strict=True), key=lambda pair: pair[0].action):
            policy.setdefault(rows[entry.node.number], {})[entry.action] = value
        return Policy.greedy(policy, self.table.visits)

    def _planned_values(self, entries: list[ModelEntry]) -> list[float]:
        """Return the entries' values by value iteration on their counts."""
        import numpy as np

        from asprl.mdp import Dynamics

        owners = np.array([entry.node.number for entry in entries], int)
        rewards = np.array([entry.expected_reward() for entry in entries], float)
        discounts = np.array([discount_over(entry.duration, self._gamma) for entry in entries], float)
        links = [
            (pair, successor.number, count / entry.samples)
            for pair, entry in enumerate(entries)
            for successor, count in entry.successors.items()
        ]
        sources, targets, chances = np.array(links).reshape(-1, 3).T
        pairs = sources.astype(int)
        gamma = self._gamma
        start = None
        if (discounts != gamma).any():
            chances = chances * discounts[pairs]
            gamma = 1.0
            # From above, a circle of short steps would take very many sweeps to lose its appeal.
            start = np.full(len(self._nodes), (rewards / (1 - discounts)).min())
        model = Dynamics(len(self._nodes), owners, rewards, pairs, targets.astype(int), chances)
        values, _ = model.iterate(gamma, FINAL_SWEEPS, 1e-9 * np.abs(rewards).max(initial=0.0), start=start)
        return list(map(float, model.backup(values, gamma)))

    def save(self) -> Any:
        rows = {row: number for number, row in enumerate(self.table)}
        nodes = [
            (
                rows[row],
                node.value,
                node.priority,
                node.offered,
                [_saved(entry) for entry in node.entries.values()],
            )
            for row, node in self._nodes.items()
        ]
        return {
            "reward": self.table.initial if self._rewarded else None,
            "model": nodes,
            "visits": self.table.saved_visits(),
        }

    def load(self, saved: Any) -> None:
        self.table.load_visits(saved.get("visits"))
        self._rewarded = saved["reward"] is not None
        self.table.initial = saved["reward"] or FIRST_HOPE
        rows = list(self.table)
        nodes = [ModelNode(number, self.table[rows[row]]) for number, (row, *_) in enumerate(saved["model"])]
        for node, (row, value, priority, offered, entries) in zip(nodes, saved["model"], strict=True):
            self._nodes[rows[row]] = node
            node.value = value
            node.priority = priority
            node.offered = offered and tuple(offered)
            for fields in entries:
                entry = _loaded(fields, node, nodes)
                node.entries[entry.action] = entry
                for successor in entry.successors:
                    successor.predecessors.append(entry)
        self._requeue()


def _saved(entry: ModelEntry) -> Any:
    successors = [(node.number, count) for node, count in entry.successors.items()]
    counts = (entry.action, entry.samples, entry.rewards, entry.run_chance, successors)
    return *counts, entry.duration, astuple(entry.reward)


def _loaded(fields: Any, node: ModelNode, nodes: list[ModelNode]) -> ModelEntry:
    action, samples, rewards, run_chance, successors, *added_later = fields
    entry = ModelEntry(node, action)
    entry.samples = samples
    entry.rewards = rewards
    entry.run_chance = run_chance
    entry.successors = {nodes[number]: count for number, count in successors}
    mean = rewards / samples
    entry.duration, reward = added_later or (1.0, (round(samples), mean, 0.0, mean))
    entry.reward = RewardMean(*reward)
    return entry
