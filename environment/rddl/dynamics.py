"""An instance as a circuit, with only the actions and the luck that matter."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

from asprl.environment.rddl import legality
from asprl.environment.rddl.circuit import (
    MAX_OPERANDS,
    Circuit,
    Gate,
    TooManyOperands,
    Value,
    Vector,
    places_read,
    reads,
)
from asprl.environment.rddl.domains import PRIME
from asprl.environment.rddl.grounding import Grounder, Requirement
from asprl.environment.rddl.model import (
    BOOL,
    Aggregation,
    Constant,
    FluentValue,
    Formula,
    GroundFluent,
    Instance,
    ObjectVariable,
    PlacedFormula,
    parts_of,
)
from asprl.environment.words import fault_at
from asprl.errors import AsprlError

MAX_FLUENTS = 200_000
MAX_TERMS = 20_000_000


@dataclass(frozen=True, eq=False)
class GroundInstance:
    """An instance as values of a circuit. `truths`, `numbers` and `actions` say what stands at each place."""

    instance: Instance
    truths: list[GroundFluent]
    numbers: list[GroundFluent]
    """The state fluents that are numbers or objects."""
    actions: list[GroundFluent]
    luck_count: int
    successors: list[Value]
    """The next value of each of the truths, and then of the numbers."""
    reward: Value
    is_sound: Value
    """Whether all the requirements hold."""
    requirements: list[Requirement]
    offers: list[Value]
    """Whether each action may be chosen next, and last whether time may pass. None may where the episode is over."""
    derived: dict[GroundFluent, Value]
    """The derived fluents that the state alone decides."""
    conditions: list[Requirement]
    """What `offers` was made from, to explain why a state has none."""

    def start(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Return the first values of the truths, and those of the numbers."""
        value = self.instance.value
        truths = tuple(value(fluent.name, row) for fluent, row in self.truths)
        return truths, tuple(float(value(fluent.name, row)) for fluent, row in self.numbers)

    def unsound(self, holding: Iterable[Any]) -> AsprlError:
        """Return the error for a step, given whether each requirement holds in it."""
        broken = self.requirements[list(holding).index(False)]
        return fault_at(broken.word, f"{broken.reason}, but a step of {self.instance.name} breaks that.")

    def most_choices(self) -> int:
        """Return how many choices one time step can take."""
        return int(max(1, min(self.instance.most_actions, len(self.actions))))


def dynamics_of(instance: Instance) -> GroundInstance:
    _require_small(instance)
    try:
        return _ground(instance)
    except TooManyOperands:
        raise _too_large(instance, f"a step has more than {MAX_OPERANDS:,} operands") from None


def _ground(instance: Instance) -> GroundInstance:
    circuit = Circuit()
    grounder = Grounder(instance, circuit)
    domain = instance.domain
    successors = [grounder.tables[fluent.name + PRIME][row] for fluent, row in (*grounder.truths, *grounder.numbers)]
    reward = grounder.value(domain.reward.formula, {})
    is_finite = circuit.all([circuit.less(-inf, reward), circuit.less(reward, inf)])
    grounder.require(is_finite, domain.reward.word, "the reward must be a finite number")
    conditions = _conditions(instance, grounder, circuit)
    requirements = grounder.requirements

    groups: list[list[Value]] = [
        [*successors, reward],
        [requirement.holds for requirement in requirements],
        [condition.holds for condition in conditions],
    ]
    illegal: dict[Gate, Value] = dict.fromkeys(legality.forbidden(groups[2]), False)
    effects, required, legal = [circuit.replaced(group, illegal) for group in groups]
    kept = sorted({*places_read(effects, Vector.ACTIONS), *legality.helpful(circuit, legal)})
    luck = places_read([*effects, *required], Vector.LUCK)
    moved: dict[Gate, Value] = {circuit.input(Vector.ACTIONS, place): False for place in range(len(grounder.actions))}
    moved |= {circuit.input(Vector.ACTIONS, old): circuit.input(Vector.ACTIONS, new) for new, old in enumerate(kept)}
    moved |= {circuit.luck(old): circuit.luck(new) for new, old in enumerate(luck)}
    moved = {old: new for old, new in moved.items() if old is not new}
    effects, required, legal = [circuit.replaced(group, moved) for group in (effects, required, legal)]

    derived = {g: grounder.tables[g.fluent.name][g.row] for g in instance.ground_fluents("derived-fluent")}
    return GroundInstance(
        instance,
        grounder.truths,
        grounder.numbers,
        [grounder.actions[place] for place in kept],
        len(luck),
        effects[:-1],
        effects[-1],
        circuit.all(required),
        _holding(requirements, required),
        legality.offers(circuit, legal, len(kept), instance.most_actions, instance.name),
        {ground: value for ground, value in derived.items() if not reads(value, Vector.ACTIONS | Vector.LUCK)},
        _holding(conditions, legal),
    )


def _conditions(instance: Instance, grounder: Grounder, circuit: Circuit) -> list[Requirement]:
    """Return all that must hold for time to pass."""

    def value(statement: PlacedFormula, noun: str, unknown: Vector) -> Value:
        found = grounder.value(statement.formula, {})
        if reads(found, unknown):
            cause = "chance" if reads(found, Vector.LUCK) else "actions"
            raise fault_at(statement.word, f"{noun} cannot depend on {cause}, and this one does.")
        return found

    domain = instance.domain
    unknown = Vector.ACTIONS | Vector.LUCK
    conditions = []
    for statement in domain.invariants:
        holds = value(statement, "an invariant", unknown)
        conditions.append(Requirement(holds, statement.word, "this invariant does not hold"))
    for statement in domain.terminations:
        holds = circuit.negation(value(statement, "a termination", unknown))
        conditions.append(Requirement(holds, statement.word, "this termination holds"))
    for statement in domain.preconditions:
        holds = value(statement, "a precondition", Vector.LUCK)
        reason = "no set of actions is legal, and doing nothing breaks this precondition"
        conditions.append(Requirement(holds, statement.word, reason))
    return conditions


def _holding(requirements: Sequence[Requirement], values: Sequence[Value]) -> list[Requirement]:
    return [requirement._replace(holds=value) for requirement, value in zip(requirements, values, strict=True)]


def _require_small(instance: Instance) -> None:
    domain = instance.domain
    # A Boolean non-fluent takes room only where it is true.
    fluents = [f for f in domain.fluents.values() if (f.role, f.type, f.default) != ("non-fluent", BOOL, False)]
    count = sum(instance.count(fluent.parameters) for fluent in fluents)
    if count > MAX_FLUENTS:
        raise _too_large(instance, f"it has {count:,} ground fluents, and the limit is {MAX_FLUENTS:,}")
    statements = [domain.reward, *domain.preconditions, *domain.invariants, *domain.terminations]
    terms = sum(_terms(statement.formula, instance) for statement in statements)
    for fluent, _, formula in domain.definitions.values():
        terms += instance.count(fluent.parameters) * _terms(formula, instance)
    if terms > MAX_TERMS:
        reason = f"its formulas have {terms:,} terms when written out, and the limit is {MAX_TERMS:,}"
        raise _too_large(instance, reason)


def _terms(formula: Formula, instance: Instance) -> int:
    """Return how many fluents a formula mentions, when it is written out for all objects."""
    inner = sum([_terms(part, instance) for part in parts_of(formula)])
    if isinstance(formula, Aggregation):
        return max(1, inner) * instance.count([name for _, name in formula.variables])
    if isinstance(formula, FluentValue):
        unknown = [part.type for part in formula.arguments if not isinstance(part, Constant | ObjectVariable)]
        return inner + instance.count(unknown)
    return inner


def _too_large(instance: Instance, reason: str) -> AsprlError:
    error = fault_at(instance.name, f"this instance is too large: {reason}.")
    error.code = "too_large"
    return error
