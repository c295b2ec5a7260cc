"""What RDDL's formulas mean: each is worked out for all its objects, into a circuit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from math import inf
from typing import Any, NamedTuple

from asprl.environment.rddl.circuit import Circuit, Gate, Value, Vector
from asprl.environment.rddl.distributions import DISTRIBUTIONS, ROUNDING
from asprl.environment.rddl.functions import FUNCTIONS
from asprl.environment.rddl.model import (
    BOOL,
    DISCRETE,
    INT,
    REAL,
    Aggregation,
    Application,
    Constant,
    Draw,
    FluentValue,
    Formula,
    GroundFluent,
    Instance,
    ObjectVariable,
    Row,
)

_DISCRETE_ROUNDING = 1e-5
"""Files give probabilities to a few places, and pyRDDLGym lets their sum stray so far from 1."""

Binding = dict[str, int]


class Requirement(NamedTuple):
    """What must hold for a step to mean anything, such as that a probability is at most 1."""

    holds: Value
    word: str
    reason: str


class Grounder:
    """Grounds the formulas of one instance.

    Each draw reads luck of its own, except that the branches of an `if` share theirs, since only one of them counts.
    So a fluent meets the same luck in whatever state it is, and under whatever action.
    """

    def __init__(self, instance: Instance, circuit: Circuit) -> None:
        self._instance = instance
        self._circuit = circuit
        self.requirements: list[Requirement] = []
        self.luck_count = 0
        self._next_luck = 0
        self._guards: list[tuple[Gate, bool]] = []
        """The tests on the way to the present formula, each with the result that leads there."""
        self._readers: dict[type, Callable[[Any, Binding], Value]] = {
            Constant: lambda formula, _: formula.value,
            ObjectVariable: lambda formula, binding: binding[formula.name],
            FluentValue: self._lookup,
            Application: self._operation,
            Draw: self._draw,
            Aggregation: self._aggregation,
        }
        state = instance.ground_fluents("state-fluent")
        self.truths = [ground for ground in state if ground.fluent.type == BOOL]
        self.numbers = [ground for ground in state if ground.fluent.type != BOOL]
        self.actions = instance.ground_fluents("action-fluent")
        self.tables: dict[str, dict[Row, Value]] = {}
        """The values of all but the non-fluents, by the name that a `FluentValue` has."""
        for ground, value in self._inputs():
            self.tables.setdefault(ground.fluent.name, {})[ground.row] = value
        for name, (fluent, variables, formula) in instance.domain.definitions.items():
            rows = instance.rows(fluent.parameters)
            self.tables[name] = {row: self.value(formula, dict(zip(variables, row, strict=True))) for row in rows}

    def value(self, formula: Formula, binding: Binding) -> Value:
        return self._readers[type(formula)](formula, binding)

    def require(self, holds: Value, word: str, reason: str) -> None:
        if holds is not True:
            circuit = self._circuit
            skipped = [circuit.negation(test) if result else test for test, result in self._guards]
            self.requirements.append(Requirement(circuit.any([holds, *skipped]), word, reason))

    def _inputs(self) -> Iterator[tuple[GroundFluent, Value]]:
        circuit = self._circuit
        for place, ground in enumerate(self.truths):
            yield ground, circuit.input(Vector.TRUTHS, place)
        for place, ground in enumerate(self.numbers):
            kind = ground.fluent.type
            low, high = (-inf, inf) if kind in (INT, REAL) else (0, self._instance.count([kind]) - 1)
            yield ground, circuit.input(Vector.NUMBERS, place, low, high, kind != REAL)
        for place, ground in enumerate(self.actions):
            chosen = circuit.input(Vector.ACTIONS, place)
            yield ground, circuit.negation(chosen) if ground.fluent.default else chosen

    def _lookup(self, formula: FluentValue, binding: Binding) -> Value:
        return self._entry(formula, tuple([self.value(argument, binding) for argument in formula.arguments]))

    def _entry(self, formula: FluentValue, row: tuple[Any, ...]) -> Value:
        """Return a fluent's value, where the objects may themselves depend on the state."""
        if Gate in map(type, row):
            at = list(map(type, row)).index(Gate)
            places = range(self._instance.count([formula.fluent.parameters[at]]))
            rows = [(*row[:at], place, *row[at + 1 :]) for place in places]
            return self._switch(row[at], [partial(self._entry, formula, other) for other in rows])
        table = self.tables.get(formula.name)
        return self._instance.value(formula.name, row) if table is None else table[row]

    def _operation(self, formula: Application, binding: Binding) -> Value:
        circuit = self._circuit
        name = formula.name
        if name in ("^", "|"):
            return self._junction((self.value(part, binding) for part in formula.arguments), name == "|")
        first = self.value(formula.arguments[0], binding)
        if name in ("if", "switch", "=>"):
            cases = [partial(self.value, part, binding) for part in formula.arguments[1:]]
            if name == "switch":
                return self._switch(first, cases)
            return self._branch([first], cases if name == "if" else [*cases, lambda: True])
        if len(formula.arguments) == 1:
            if name in FUNCTIONS:
                return circuit.call(FUNCTIONS[name], first)
            return circuit.negation(first) if name == "~" else circuit.product([-1.0 if name == "-" else 1.0, first])
        if name == "*" and first == 0:
            return 0.0
        return self._binary(name, first, self.value(formula.arguments[1], binding))

    def _binary(self, name: str, left: Value, right: Value) -> Value:
        circuit = self._circuit
        match name:
            case "+":
                return circuit.sum([left, right])
            case "-":
                return circuit.difference(left, right)
            case "*":
                return circuit.product([left, right])
            case "/":
                return circuit.quotient(left, right)
            case "==" | "<=>":
                return circuit.equal(left, right)
            case "~=":
                return circuit.negation(circuit.equal(left, right))
            case "<":
                return circuit.less(left, right)
            case ">":
                return circuit.less(right, left)
            case "<=":
                return circuit.at_most(left, right)
            case ">=":
                return circuit.at_most(right, left)
        return circuit.call(FUNCTIONS[name], left, right)

    def _junction(self, parts: Iterable[Value], decisive: bool) -> Value:
        """Ground the parts of a disjunction until one is true, or those of a conjunction until one is false."""
        outer = len(self._guards)
        kept: list[Value] = []
        for part in parts:
            if isinstance(part, Gate):
                kept.append(part)
                self._guards.append((part, not decisive))
            elif part == decisive:
                kept = [decisive]
                break
        del self._guards[outer:]
        if len(kept) < 2:
            return kept[0] if kept else not decisive
        return self._circuit.any(kept) if decisive else self._circuit.all(kept)

    def _switch(self, subject: Value, cases: Sequence[Callable[[], Value]]) -> Value:
        return self._branch([self._circuit.equal(subject, place) for place in range(len(cases) - 1)], cases)

    def _branch(self, tests: Sequence[Value], cases: Sequence[Callable[[], Value]]) -> Value:
        """Return the case of the first test that holds, or else the last case."""
        outer = len(self._guards)
        first_luck = last_luck = self._next_luck
        taken: list[tuple[Value, Value]] = []
        for test, case in zip([*tests, True], cases, strict=True):
            if isinstance(test, Gate):
                self._guards.append((test, True))
            elif not test:
                continue
            self._next_luck = first_luck
            taken.append((test, case()))
            last_luck = max(last_luck, self._next_luck)
            if not isinstance(test, Gate):
                break
            self._guards[-1] = (test, False)
        del self._guards[outer:]
        self._next_luck = last_luck
        _, value = taken.pop()
        for test, earlier in reversed(taken):
            value = self._circuit.choice(test, earlier, value)
        return value

    def _aggregation(self, formula: Aggregation, binding: Binding) -> Value:
        circuit = self._circuit
        name = formula.name
        parts = self._instances_of(formula, dict(binding))
        if name in ("exists", "forall"):
            # The parts stand side by side: none guards a draw in another.
            return circuit.any(parts) if name == "exists" else circuit.all(parts)
        values = list(parts)
        match name:
            case "sum":
                return circuit.sum(values)
            case "prod":
                return circuit.product(values)
            case "avg":
                return circuit.quotient(circuit.sum(values), len(values))
            case "min" | "max":
                return circuit.extreme(name, values)
            case "argmin" | "argmax":
                best = circuit.extreme(name.removeprefix("arg"), values)
                tests = [circuit.equal(value, best) for value in values[:-1]]
                return self._branch(tests, [partial(float, place) for place in range(len(values))])
        return self._discrete(name, values)

    def _instances_of(self, formula: Aggregation, binding: Binding) -> Iterator[Value]:
        variables, types = zip(*formula.variables, strict=True)
        body = formula.body
        read = self._readers[type(body)]
        for row in self._instance.rows(types):
            binding.update(zip(variables, row, strict=True))
            yield read(body, binding)

    def _draw(self, formula: Draw, binding: Binding) -> Value:
        circuit = self._circuit
        name = formula.name
        arguments = [self.value(argument, binding) for argument in formula.arguments]
        if name in DISCRETE:
            return self._discrete(name, arguments)
        distribution = DISTRIBUTIONS[name]
        for value, (wording, low, high) in zip(arguments, distribution.parameters, strict=True):
            self.require(self._is_between(low, value, high), name, f"{name} takes {wording}")
        if name == "Uniform":
            self.require(circuit.at_most(*arguments), name, "Uniform takes its lower bound first")
        luck = [self._luck() for _ in range(distribution.sample.arity - len(arguments))]
        if name == "Bernoulli":
            return circuit.less(luck[0], arguments[0])
        return circuit.call(distribution.sample, *luck, *arguments)

    def _discrete(self, name: str, weights: Sequence[Value]) -> Value:
        """The value drawn is the number of partial sums that the luck is not below."""
        circuit = self._circuit
        sums = [weights[0]]
        for weight in weights[1:]:
            sums.append(circuit.sum([sums[-1], weight]))
        total = sums.pop()
        signs = [circuit.at_most(-ROUNDING, weight) for weight in weights]
        if name == "Discrete":
            is_whole = self._is_between(1 - _DISCRETE_ROUNDING, total, 1 + _DISCRETE_ROUNDING)
            self.require(circuit.all([*signs, is_whole]), name, "Discrete takes probabilities that sum to 1")
        else:
            reason = "UnnormDiscrete takes weights of at least 0, and not all 0"
            self.require(circuit.all([*signs, circuit.less(0.0, total)]), name, reason)
        luck = self._luck()
        return circuit.sum([circuit.negation(circuit.less(luck, circuit.quotient(part, total))) for part in sums])

    def _is_between(self, low: float, value: Value, high: float) -> Value:
        return self._circuit.all([self._circuit.at_most(low, value), self._circuit.at_most(value, high)])

    def _luck(self) -> Gate:
        self._next_luck += 1
        self.luck_count = max(self.luck_count, self._next_luck)
        return self._circuit.luck(self._next_luck - 1)
