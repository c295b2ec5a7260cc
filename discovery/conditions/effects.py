"""What each action needs and does, as far as sample steps show it. Only proposals rest on this, so it may be wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from random import Random

from asprl.discovery.conditions.language import Atom, Literal, Predicate, Relation, join, read, readings
from asprl.discovery.conditions.tables import Table, Tables
from asprl.discovery.problems import Problem
from asprl.records import State


@dataclass(frozen=True)
class Step:
    fixed: frozenset[Atom]
    before: frozenset[Atom]
    action: str
    after: frozenset[Atom]


def step_of(problem: Problem, fixed: frozenset[Atom], state: State, action: str, successor: State) -> Step:
    def atoms(state: State) -> frozenset[Atom]:
        return frozenset([atom for fact in state.facts for atom in readings(fact, problem.constants)])

    return Step(fixed, atoms(state), action, atoms(successor))


def walk(problem: Problem, length: int, rng: Random) -> Iterator[tuple[State, Step]]:
    """Take random steps. The kind of action is drawn first, so that kinds with few actions are met too."""
    fixed, state, attempt = frozenset(problem.fixed_atoms), problem.start, problem.attempt(rng)
    for _ in range(length):
        kind = rng.choice(sorted({read(action)[0] for action in state.actions}))
        action = rng.choice([action for action in state.actions if read(action)[0] == kind])
        outcome = attempt(action)
        yield state, step_of(problem, fixed, state, action, outcome.state)
        state = outcome.state
        if outcome.terminated or outcome.truncated or not state.actions:
            state, attempt = problem.start, problem.attempt(rng)


@dataclass
class Hints:
    """What a survey of a world has found, where the world does not spell it out as PDDL does."""

    aims: dict[Predicate, Literal] = field(default_factory=dict)
    """Facts that act as goals, and what they ask for."""
    hidden: set[Predicate] = field(default_factory=set)
    """Facts that no condition is made from, and actions that no rule takes."""
    move: Predicate | None = None
    """The one action (Action,From,To) that stands for all moves."""
    position: Predicate | None = None
    """Where the agent is, if actions have been given that as an argument."""
    detours: list[list[Literal]] = field(default_factory=list)
    """Sets of obstacles that a search for paths may go round. Each is a literal over a place."""


@dataclass
class Schema:
    """Literals are over the action's arguments."""

    action: Predicate
    static: list[Literal]
    """Preconditions that no action makes true."""
    fluent: list[Literal]
    added: list[Literal]
    deleted: list[Literal]


@dataclass
class Model:
    schemas: list[Schema]
    changing: set[Relation]
    dense: set[Relation]
    """Predicates with many facts for each object, which are slow to join in large problems."""
    plural: set[Relation]
    """Predicates of which some state has several facts."""
    hints: Hints

    def aim(self, goal: Predicate) -> Literal | None:
        return self.hints.aims.get(goal) or goal.aim


def model_of(steps: Sequence[Step], hints: Hints) -> Model:
    by_action: dict[Predicate, list[Step]] = {}
    for step in steps:
        by_action.setdefault(read(step.action)[0], []).append(step)
    made = {predicate for step in steps for predicate, _ in step.after - step.before}
    changing: set[Relation] = {predicate for step in steps for predicate, _ in step.after ^ step.before}
    states = [_tables(step) for step in steps[:: max(1, len(steps) // 60)]]
    schemas = []
    for action, own in sorted(by_action.items()):
        needs = _essential(_preconditions(own), changing, states)
        added = _effects(own, [step.after - step.before for step in own], holds=True)
        deleted = _effects(own, [step.before - step.after for step in own], holds=False)
        static = [literal for literal in needs if literal.relation not in made]
        schemas.append(Schema(action, static, [lit for lit in needs if lit not in static], added, deleted))
    dense: set[Relation] = {
        predicate
        for state in states
        for predicate, table in state.facts.items()
        if len(table) > 5 * len({name for row in table for name in row}) > 0
    }
    plural: set[Relation] = {p for state in states for p, table in state.facts.items() if len(table) > 1}
    return Model(schemas, changing, dense, plural, hints)


def _tables(step: Step) -> Tables:
    facts: dict[Predicate, Table] = {}
    for predicate, objects in step.fixed | step.before:
        facts.setdefault(predicate, {})[objects] = 1
    return Tables(facts, 1)


def _liftings(atom: Atom, action: str) -> Iterator[Literal]:
    """Yield the ways to write a fact over the action's arguments."""
    arguments = read(action)[1]
    places = [[i for i, argument in enumerate(arguments) if argument == name] for name in atom[1]]
    return (Literal(atom[0], variables) for variables in islice(product(*places), 64))


def _grounded(literal: Literal, action: str) -> tuple[Relation, tuple[str, ...]]:
    arguments = read(action)[1]
    return literal.relation, tuple([arguments[a] for a in literal.arguments if a is not None])


def _preconditions(steps: Sequence[Step]) -> list[Literal]:
    first = steps[0]
    always = [literal for atom in sorted(first.fixed | first.before) for literal in _liftings(atom, first.action)]
    for step in steps:
        always = [lit for lit in always if (atom := _grounded(lit, step.action)) in step.before or atom in step.fixed]
    return [lit for lit in always if isinstance(lit.relation, Predicate) and not lit.relation.aim]


def _essential(needs: list[Literal], changing: set[Relation], states: Sequence[Tables]) -> list[Literal]:
    """Leave out the unchanging preconditions that follow from one other, such as types and mirrored links."""

    def implies(other: Literal, literal: Literal) -> bool:
        if not set(literal.variables) <= set(other.variables):
            return False
        exceptions = join((), [other, literal.negated()])
        return not any(state.compute(exceptions) for state in states)

    def is_type(literal: Literal) -> bool:
        return isinstance(literal.relation, Predicate) and literal.relation.is_type

    kept = list(needs)
    for literal in sorted(needs, key=lambda lit: (not is_type(lit), lit.variables == tuple(sorted(lit.variables)))):
        others = [o for o in kept if o != literal and (is_type(literal) or o.relation not in changing)]
        if literal.relation not in changing and any(implies(other, literal) for other in others):
            kept.remove(literal)
    return kept


def _effects(steps: Sequence[Step], changes: Sequence[frozenset[Atom]], holds: bool) -> list[Literal]:
    """Lift each change. Where equal arguments allow several readings, take the one that is most often right."""
    choices = [
        list(_liftings(atom, step.action))
        for step, changed in zip(steps, changes, strict=True)
        for atom in sorted(changed)
    ]
    right = Counter[Literal]()
    for literal in {literal for choice in choices for literal in choice}:
        right[literal] = sum([(_grounded(literal, step.action) in step.after) == holds for step in steps])
    return list(dict.fromkeys([max(choice, key=right.__getitem__) for choice in choices if choice]))


@dataclass(frozen=True)
class Move:
    """An action that takes something from one place to another. Numbers are the action's arguments."""

    schema: Schema
    position: Literal
    """The fact that it adds."""
    mover: int | None
    origin: int
    destination: int


def movements(model: Model) -> list[list[Move]]:
    """Group the moves by the predicate that they change. Actions that also do more than the others are left out."""
    groups: dict[Relation, list[Move]] = {}
    for schema in model.schemas:
        for new, old in product(schema.added, schema.deleted):
            gained = [v for v in new.variables if v not in old.variables]
            lost = [v for v in old.variables if v not in new.variables]
            same = [v for v in new.variables if v in old.variables]
            if not same and new.relation in model.plural:
                continue  # Nothing moves. The place that is left becomes free, say, and another is taken.
            if new.relation == old.relation and old in schema.fluent and len(gained) == len(lost) == 1 >= len(same):
                move = Move(schema, new, same[0] if same else None, lost[0], gained[0])
                groups.setdefault(new.relation, []).append(move)
    return [
        [move for move in moves if len(move.schema.added) == min([len(other.schema.added) for other in moves])]
        for moves in groups.values()
    ]
