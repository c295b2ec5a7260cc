"""What an action does in a state: the facts that it adds and deletes, its reward, and its chances."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from math import prod
from random import Random
from typing import NamedTuple

from asprl.environment.pddl.database import Database
from asprl.environment.pddl.metrics import Metric
from asprl.environment.pddl.model import (
    Amount,
    Arithmetic,
    Domain,
    Effect,
    PddlLiteral,
    Probabilistic,
    Reward,
    When,
    atom_of,
    bound,
    nested,
    text_of,
)
from asprl.errors import AsprlError
from asprl.records import Atom

MAX_OUTCOMES = 10_000
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class Change(NamedTuple):
    """A fact that is both deleted and added stays true."""

    added: frozenset[str]
    deleted: frozenset[str]
    reward: float
    lotteries: tuple[tuple[tuple[float, "Change"], ...], ...] = ()
    """Independent draws, each of one further change."""

    def plus(self, other: "Change") -> "Change":
        return Change(self.added | other.added, self.deleted | other.deleted, self.reward + other.reward)

    def drawn(self, rng: Random) -> "Change":
        change = self
        for lottery in self.lotteries:
            [(_, branch)] = rng.choices(lottery, [probability for probability, _ in lottery])
            change = change.plus(branch.drawn(rng))
        return change

    def expected_reward(self) -> float:
        return self.reward + sum(p * branch.expected_reward() for lottery in self.lotteries for p, branch in lottery)

    def rarest(self) -> float:
        """Return the least chance of any one branch."""
        return min((p * branch.rarest() for lottery in self.lotteries for p, branch in lottery), default=1.0)

    def distribution(self) -> list[tuple[float, "Change"]]:
        changes = [(1.0, self)]
        for lottery in self.lotteries:
            branches = [(p * q, change) for p, branch in lottery for q, change in branch.distribution()]
            if len(changes) * len(branches) > MAX_OUTCOMES:
                raise AsprlError(f"An action has more than {MAX_OUTCOMES:,} outcomes, too many to list.", "too_large")
            changes = [(p * q, change.plus(branch)) for p, change in changes for q, branch in branches]
        return changes


class Prices(NamedTuple):
    """Bounds on what one step of a problem costs. A gain is a negative cost."""

    cheapest: float
    unit: float
    """The least cost above zero that an effect states, or else 1."""
    dearest: float


class Effects:
    def __init__(self, domain: Domain, database: Database, values: Mapping[Atom, float], metric: Metric) -> None:
        self._domain = domain
        self._database = database
        self._values = values
        self._metric = metric
        self.conditional = {
            name for name, schema in domain.schemas.items() if When in map(type, nested(schema.effects))
        }
        """The schemas whose effects depend on the state."""
        self._step_reward = -1.0 if metric == "steps" else 0.0
        self._queries: dict[int, Callable[..., Iterator[Atom]]] = {}

    def of(self, action: str) -> Change:
        """Conditions are read from the database as it is now."""
        name, *arguments = atom_of(action)
        schema = self._domain.schemas[name]
        binding = {variable: value for (variable, _), value in zip(schema.parameters, arguments, strict=True)}
        try:
            return self._change(schema.effects, binding, self._step_reward)
        except ZeroDivisionError:
            raise AsprlError(f"{self._domain.path}: the cost of {action} divides by zero.") from None

    @cached_property
    def prices(self) -> Prices:
        ranges = [self._reward_range(schema.effects) for schema in self._domain.schemas.values()]
        lowest = self._step_reward + min((low for low, _ in ranges), default=0.0)
        highest = self._step_reward + max((high for _, high in ranges), default=0.0)
        single = (
            -reward
            for schema in self._domain.schemas.values()
            for effect in nested(schema.effects)
            if isinstance(effect, Reward) and effect.total == self._metric
            for reward in self._candidates(effect.amount)
        )
        return Prices(-highest, min((cost for cost in single if cost > 0), default=1.0), -lowest)

    def _change(self, effects: Iterable[Effect], binding: dict[str, str], reward: float = 0.0) -> Change:
        added = set[str]()
        deleted = set[str]()
        lotteries = []
        pending = [(effects, binding)]
        for effects, binding in pending:
            for effect in effects:
                if isinstance(effect, PddlLiteral):
                    (added if effect.positive else deleted).add(text_of(bound(effect.atom, binding)))
                elif isinstance(effect, Reward):
                    if effect.total == self._metric:
                        reward += value_of(effect.amount, self._values, binding)
                elif isinstance(effect, When):
                    pending += [(effect.effects, inner) for inner in self._bindings(effect, binding)]
                else:
                    lotteries.append(tuple((p, self._change(branch, binding)) for p, branch in effect.branches))
        return Change(frozenset(added), frozenset(deleted), reward, tuple(lotteries))

    def _bindings(self, when: When, binding: dict[str, str]) -> list[dict[str, str]]:
        """They are sorted, so that a seed always draws the same chances."""
        variables = tuple(variable for variable, _ in when.variables)
        if id(when) not in self._queries:
            self._queries[id(when)] = self._database.query(variables, when.variables, when.condition, list(binding))
        found = sorted(self._queries[id(when)](*binding.values()))
        return [binding | dict(zip(variables, values, strict=True)) for values in found]

    def _reward_range(self, effects: Iterable[Effect]) -> tuple[float, float]:
        """Return bounds on the reward of effects that happen together."""
        ranges = []
        for effect in effects:
            if isinstance(effect, Reward) and effect.total == self._metric:
                rewards = self._candidates(effect.amount)
                ranges.append((min(rewards, default=0.0), max(rewards, default=0.0)))
            elif isinstance(effect, When):
                low, high = self._reward_range(effect.effects)
                times = prod(len(self._database.members(either)) for _, either in effect.variables)
                ranges.append((times * min(low, 0.0), times * max(high, 0.0)))
            elif isinstance(effect, Probabilistic):
                lows, highs = zip(*(self._reward_range(branch) for _, branch in effect.branches), strict=True)
                ranges.append((min(lows), max(highs)))
        return sum(low for low, _ in ranges), sum(high for _, high in ranges)

    def _candidates(self, amount: Amount) -> list[float]:
        """Return values of an amount that include its extremes, and those next to zero."""
        if isinstance(amount, Arithmetic):
            apply = _OPERATORS[amount.operator]
            rights = [right for right in self._candidates(amount.right) if right or amount.operator != "/"]
            return _landmarks([apply(left, right) for left in self._candidates(amount.left) for right in rights])
        return self._landmarks_of.get(amount[0], []) if isinstance(amount, tuple) else [amount]

    @cached_property
    def _landmarks_of(self) -> dict[str, list[float]]:
        values: dict[str, list[float]] = {}
        for call, value in self._values.items():
            values.setdefault(call[0], []).append(value)
        return {function: _landmarks(own) for function, own in values.items()}


def _landmarks(values: list[float]) -> list[float]:
    """Return the least and the greatest of the negative values, of the zeros, and of the positive values."""
    groups = [[v for v in values if v < 0], [v for v in values if v == 0], [v for v in values if v > 0]]
    return [extreme(group) for group in groups if group for extreme in (min, max)]


def value_of(amount: Amount, values: Mapping[Atom, float], binding: Mapping[str, str]) -> float:
    if isinstance(amount, Arithmetic):
        left = value_of(amount.left, values, binding)
        right = value_of(amount.right, values, binding)
        return float(_OPERATORS[amount.operator](left, right))
    return values[bound(amount, binding)] if isinstance(amount, tuple) else amount
