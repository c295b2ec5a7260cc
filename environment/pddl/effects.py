"""What an action does in a state: the facts that it adds and deletes, its reward, and its chances."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from math import prod
from random import Random
from typing import NamedTuple

from asprl.environment.pddl.database import Database
from asprl.environment.pddl.model import (
    Amount,
    Arithmetic,
    Domain,
    Effect,
    Literal,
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


class Effects:
    def __init__(self, domain: Domain, database: Database, values: Mapping[Atom, float]) -> None:
        self._domain, self._database, self._values = domain, database, values
        everything = {name: list(nested(schema.effects)) for name, schema in domain.schemas.items()}
        self.conditional = {name for name, effects in everything.items() if When in map(type, effects)}
        """The schemas whose effects depend on the state."""
        priced = any(Reward in map(type, effects) for effects in everything.values())
        self._step_reward = 0.0 if priced else -1.0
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

    def highest_cost(self) -> float:
        """Return at least 1, and at least what any one step can cost."""
        return max(1.0, *(self._cost_bound(schema.effects) for schema in self._domain.schemas.values()))

    def _change(self, effects: Iterable[Effect], binding: dict[str, str], reward: float = 0.0) -> Change:
        added, deleted, lotteries = set[str](), set[str](), []
        pending = [(effects, binding)]
        for effects, binding in pending:
            for effect in effects:
                if isinstance(effect, Literal):
                    (added if effect.positive else deleted).add(text_of(bound(effect.atom, binding)))
                elif isinstance(effect, Reward):
                    reward += self._value(effect.amount, binding)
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

    def _value(self, amount: Amount, binding: Mapping[str, str]) -> float:
        if isinstance(amount, Arithmetic):
            left, right = self._value(amount.left, binding), self._value(amount.right, binding)
            return float(_OPERATORS[amount.operator](left, right))
        if not isinstance(amount, tuple):
            return amount
        call = bound(amount, binding)
        if call not in self._values:
            raise AsprlError(f"The problem gives no value for {text_of(call)}, which an action costs. Set it in :init.")
        return self._values[call]

    def _cost_bound(self, effects: Iterable[Effect]) -> float:
        total = 0.0
        for effect in effects:
            if isinstance(effect, Reward):
                total += max(0.0, -min(self._extremes(effect.amount)))
            elif isinstance(effect, When) and (each := self._cost_bound(effect.effects)):
                total += each * prod(len(self._database.members(either)) for _, either in effect.variables)
            elif isinstance(effect, Probabilistic):
                total += max(self._cost_bound(branch) for _, branch in effect.branches)
        return total

    def _extremes(self, amount: Amount) -> tuple[float, float]:
        if isinstance(amount, Arithmetic):
            apply, lefts, rights = _OPERATORS[amount.operator], *map(self._extremes, (amount.left, amount.right))
            values = [apply(left, right) for left in lefts for right in rights if right or amount.operator != "/"]
        elif isinstance(amount, tuple):
            values = [value for call, value in self._values.items() if call[0] == amount[0]]
        else:
            values = [amount]
        return min(values, default=0.0), max(values, default=0.0)
