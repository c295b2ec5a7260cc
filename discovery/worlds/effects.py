"""What each action needs and does, as far as sample steps show it. Only proposals rest on this, so it may be wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from random import Random

from asprl.discovery.language.facts import read, readings
from asprl.discovery.language.joins import holds_somewhere
from asprl.discovery.language.relations import Atom, Literal, Predicate, Relation
from asprl.discovery.language.tables import Table, Tables
from asprl.discovery.problems import Problem
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.sorts import Sorter, Split, Usage, has_one_value
from asprl.records import Outcome, State

MOVER, ORIGIN, DESTINATION = range(3)
"""The variables of a move. Its other arguments come after these."""
_MAX_LIFTINGS = 64
"""An action with many equal arguments has very many ways to say one fact."""


@dataclass(frozen=True)
class SeenStep:
    """An action, and the facts before and after it."""

    fixed: frozenset[Atom]
    before: frozenset[Atom]
    action: str
    after: frozenset[Atom]


def step_of(problem: Problem, fixed: frozenset[Atom], state: State, action: str, successor: State) -> SeenStep:
    def atoms(state: State) -> frozenset[Atom]:
        return frozenset([atom for fact in state.facts for atom in readings(fact, problem.constants)])

    return SeenStep(fixed, atoms(state), action, atoms(successor))


def walk(problem: Problem, length: int, rng: Random) -> Iterator[tuple[State, SeenStep, Outcome]]:
    """Take random steps. The kind of action is drawn first, so that kinds with few actions are met too."""
    fixed = frozenset(problem.fixed_atoms)
    state = problem.start
    attempt = problem.attempt(rng)
    for _ in range(length):
        kind = rng.choice(sorted({read(action)[0] for action in state.actions}))
        action = rng.choice([action for action in state.actions if read(action)[0] == kind])
        outcome = attempt(action)
        yield state, step_of(problem, fixed, state, action, outcome.state), outcome
        state = outcome.state
        if outcome.terminated or outcome.truncated or not state.actions:
            state = problem.start
            attempt = problem.attempt(rng)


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
    look_back: int = 1
    """The most steps that it takes to undo a move."""
    scales: dict[tuple[Relation, int], int | None] = field(default_factory=dict)
    """For the arguments of facts, as far as is known, the number of their kind of quantity, or None for names."""

    def are_comparable(self, *arguments: tuple[Relation, int]) -> bool:
        """Return whether nothing speaks against comparing them, as it does for a stock level and a shelf's number."""
        scales = {self.scales[argument] for argument in arguments if argument in self.scales}
        return len(scales) <= 1 and None not in scales


@dataclass
class ActionSchema:
    """The preconditions and effects of an action, as literals over its arguments."""

    action: Predicate
    static: list[Literal]
    """Preconditions that no action makes true."""
    fluent: list[Literal]
    added: list[Literal]
    deleted: list[Literal]


@dataclass
class Model:
    """All that is known of how a world's facts change."""

    schemas: list[ActionSchema]
    changing: set[Relation]
    dense: set[Relation]
    """Predicates with many facts for each object, which are slow to join in large problems."""
    plural: set[Relation]
    """Predicates of which some state has several facts."""
    hints: Hints
    shared: set[tuple[Relation, int]] = field(default_factory=set)
    """The positions in which alone some state has two facts of a predicate differ."""
    splits: dict[Relation, Split] = field(default_factory=dict)
    """The predicates that serve several sorts of object. Schemas have their parts in their place."""
    counters: set[Relation] = field(default_factory=set)
    """Predicates such as a level of fuel, which change as a position does, but are on no map."""

    def parts(self, predicate: Relation) -> list[Relation]:
        """Return the parts of a predicate that is split, or else the predicate."""
        split = self.splits.get(predicate)
        return [split.part(predicate, sort) for sort in split.sorts] if split else [predicate]

    def aim(self, goal: Predicate) -> Literal | None:
        return self.hints.aims.get(goal) or goal.aim


def model_of(steps: Sequence[SeenStep], hints: Hints) -> Model:
    by_action: dict[Predicate, list[SeenStep]] = {}
    for step in steps:
        by_action.setdefault(read(step.action)[0], []).append(step)
    made: set[Relation] = {predicate for step in steps for predicate, _ in step.after - step.before}
    changing: set[Relation] = {predicate for step in steps for predicate, _ in step.after ^ step.before}
    states = [_tables(step) for step in steps[:: max(1, len(steps) // TUNING.inspected_states)]]
    usages = {action: _usage(own) for action, own in sorted(by_action.items())}
    sorter = Sorter(list(usages.values()), changing, states)
    usages = {action: sorter.narrowed(usage) for action, usage in usages.items()}
    made |= {literal.relation for usage in usages.values() for literal in usage.added}
    changing |= made | {literal.relation for usage in usages.values() for literal in usage.deleted}
    schemas = []
    for action, usage in usages.items():
        needs = _essential(usage.needs, changing, states)
        static = [literal for literal in needs if literal.relation not in made]
        fluent = [literal for literal in needs if literal.relation in made]
        schemas.append(ActionSchema(action, static, fluent, usage.added, usage.deleted))
    tables = [(relation, state.table(relation)) for state in states for relation in {*state.facts, *changing}]
    dense = {relation for relation, table in tables if _is_dense(table)}
    plural = {relation for relation, table in tables if len(table) > 1}
    shared = {(one, i) for one in changing for i in range(one.arity) if not has_one_value(one, i, states)}
    model = Model(schemas, changing, dense, plural, hints, shared, sorter.splits)
    model.counters = {own[0].position.relation for own in _moves(model) if _only_count(own, model, by_action, states)}
    return model


def _usage(steps: Sequence[SeenStep]) -> Usage:
    added = _effects(steps, [step.after - step.before for step in steps], holds=True)
    deleted = _effects(steps, [step.before - step.after for step in steps], holds=False)
    return Usage(_preconditions(steps), added, deleted)


def _is_dense(table: Table) -> bool:
    objects = {name for row in table for name in row}
    return bool(objects) and len(table) > TUNING.dense_facts * len(objects)


def _tables(step: SeenStep) -> Tables:
    facts: dict[Predicate, Table] = {}
    for predicate, objects in step.fixed | step.before:
        facts.setdefault(predicate, {})[objects] = 1
    return Tables(facts, 1)


def _liftings(atom: Atom, action: str) -> Iterator[Literal]:
    """Yield the ways to write a fact over the action's arguments."""
    predicate, objects = atom
    arguments = read(action)[1]
    places = [[i for i, argument in enumerate(arguments) if argument == name] for name in objects]
    return (Literal(predicate, variables) for variables in islice(product(*places), _MAX_LIFTINGS))


def _grounded(literal: Literal, action: str) -> tuple[Relation, tuple[str, ...]]:
    arguments = read(action)[1]
    return literal.relation, tuple([arguments[a] for a in literal.arguments if a is not None])


def _preconditions(steps: Sequence[SeenStep]) -> list[Literal]:
    """Return what held before each of these steps of one action, goals aside."""

    def held(literal: Literal, step: SeenStep) -> bool:
        atom = _grounded(literal, step.action)
        return atom in step.before or atom in step.fixed

    first = steps[0]
    atoms = [atom for atom in sorted(first.fixed | first.before) if not atom[0].aim]
    literals = [literal for atom in atoms for literal in _liftings(atom, first.action)]
    return [literal for literal in literals if all(held(literal, step) for step in steps)]


def _essential(needs: list[Literal], changing: set[Relation], states: Sequence[Tables]) -> list[Literal]:
    """Leave out the unchanging preconditions that follow from one other, such as types and mirrored links."""

    def implies(other: Literal, literal: Literal) -> bool:
        if not set(literal.variables) <= set(other.variables):
            return False
        return not any(holds_somewhere(state, other, literal.negated()) for state in states)

    def is_type(literal: Literal) -> bool:
        return literal.relation.arity == 1

    def types_then_mirrored(literal: Literal) -> tuple[bool, bool]:
        return not is_type(literal), literal.variables == tuple(sorted(literal.variables))

    kept = list(needs)
    for literal in sorted(needs, key=types_then_mirrored):
        others = [o for o in kept if o != literal and (is_type(literal) or o.relation not in changing)]
        if literal.relation not in changing and any(implies(other, literal) for other in others):
            kept.remove(literal)
    return kept


def _effects(steps: Sequence[SeenStep], changes: Sequence[frozenset[Atom]], holds: bool) -> list[Literal]:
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

    schema: ActionSchema
    position: Literal
    """The fact that it adds."""
    mover: int | None
    origin: int
    destination: int

    @property
    def renaming(self) -> list[int]:
        """The variable for each of the action's arguments."""
        numbers = {self.mover: MOVER, self.origin: ORIGIN, self.destination: DESTINATION}
        return [numbers.get(i, DESTINATION + 1 + i) for i in range(self.schema.action.arity)]


def movements(model: Model) -> list[list[Move]]:
    """Return the moves on each map. Those that also move other things are left out."""
    return [_plainest(moves) for moves in _moves(model) if moves[0].position.relation not in model.counters]


def _moves(model: Model) -> list[list[Move]]:
    """Group the moves by the predicate that they change."""
    groups: dict[Relation, list[Move]] = {}
    for schema in model.schemas:
        for new, old in product(schema.added, schema.deleted):
            move = _move(schema, old, new, model)
            if move:
                groups.setdefault(new.relation, []).append(move)
    return list(groups.values())


def _only_count(
    moves: list[Move], model: Model, steps: dict[Predicate, list[SeenStep]], states: Sequence[Tables]
) -> bool:
    """Return whether moves come with other effects, each go only one way, and pass no thing and no goal."""
    if all(len(move.schema.added) == 1 for move in moves):
        return False
    levels: set[object] = set()
    for move in moves:
        taken = [(id(step.fixed), read(step.action)[1]) for step in steps[move.schema.action]]
        ways = {(problem, row[move.origin], row[move.destination]) for problem, row in taken}
        if any((problem, end, start) in ways for problem, start, end in ways if start != end):
            return False
        levels.update([end for _, _, end in ways])
    goals = {predicate for state in states for predicate in state.facts if model.aim(predicate)}
    others = (model.changing | goals) - {moves[0].position.relation}
    return all(levels.isdisjoint(row) for state in states for other in others for row in state.table(other))


def _move(schema: ActionSchema, old: Literal, new: Literal, model: Model) -> Move | None:
    """Return the move, if replacing one fact by the other takes one thing from one place to another."""
    if new.relation != old.relation or old not in schema.fluent:
        return None
    origins = [v for v in old.variables if v not in new.variables]
    destinations = [v for v in new.variables if v not in old.variables]
    movers = [v for v in new.variables if v in old.variables]
    if len(origins) != 1 or len(destinations) != 1 or len(movers) > 1:
        return None
    if (new.relation, new.arguments.index(destinations[0])) in model.shared:
        return None  # Nothing moves. The place that is left becomes free, say, and another is taken.
    return Move(schema, new, movers[0] if movers else None, origins[0], destinations[0])


def _plainest(moves: list[Move]) -> list[Move]:
    def side_effects(move: Move) -> int:
        own = {move.mover, move.origin, move.destination}
        return sum([not own.issuperset(effect.variables) for effect in move.schema.added])

    fewest = min(map(side_effects, moves))
    return [move for move in moves if side_effects(move) == fewest]
