"""The lister's fast path: states as bit masks. Discovery lists hundreds of problems, so this must be quick."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from asprl import listing
from asprl.environment.pddl.actions import MAX_LISTED
from asprl.environment.pddl.database import Database
from asprl.environment.pddl.model import (
    And,
    Condition,
    PddlLiteral,
    atom_of,
    bound,
    conjuncts,
    predicates_in,
    text_of,
)
from asprl.environment.pddl.simulator import Simulator
from asprl.environment.pddl.transitions import Transitions
from asprl.graphs import StateGraph, TruthTable, new_links
from asprl.records import State

Move = tuple[str, list[tuple[float, int, int, float]]]
"""An action, and for each outcome its chance, the facts that it keeps, those that it adds, and its reward."""
_NEVER = -1
"""As the facts that must hold, it matches no state."""


class _Bits(dict[str, int]):
    """Gives each fact a bit of its own, when it is first asked for."""

    def __missing__(self, fact: str) -> int:
        return self.setdefault(fact, 1 << len(self))

    def mask(self, facts: Iterable[str]) -> int:
        return sum(map(self.__getitem__, facts))

    def table(self, masks: list[int]) -> TruthTable:
        """Return states as a table, without the facts that hold in none."""
        facts = list(self)
        width = len(facts) // 8 + 1
        packed = np.frombuffer(b"".join([mask.to_bytes(width, "little") for mask in masks]), np.uint8)
        truth = np.unpackbits(packed.reshape(-1, width), axis=1, count=len(facts), bitorder="little").view(bool)
        columns = sorted(np.flatnonzero(truth.any(axis=0)), key=facts.__getitem__)
        return TruthTable([facts[column] for column in columns], truth[:, columns])


class _Grounding(NamedTuple):
    """A test is two masks: the facts that it reads, and those of them that must hold."""

    moves: list[tuple[int, int, Move]]
    """Each after the test of its precondition."""
    goal_tested: int
    goal_wanted: int

    def moves_in(self, state: int) -> list[Move] | None:
        """Return None at the goal."""
        if state & self.goal_tested == self.goal_wanted:
            return None
        return [move for tested, wanted, move in self.moves if state & tested == wanted]


def is_hopeless(model: Transitions, start: State) -> bool:
    """Return whether the goal asks for a fact that no action can ever bring about. False proves nothing."""
    bits = _Bits()
    attainable = bits.mask(start.facts)
    grounding = _grounded(model.simulator, start, bits)
    if grounding is None:
        return False
    for _, _, (_, changes) in grounding.moves:
        for _, _, added, _ in changes:
            attainable |= added
    return grounding.goal_wanted & attainable != grounding.goal_wanted


def list_states(model: Transitions, start: State, max_states: int) -> StateGraph | None:
    """Return all that can be reached from a state, or None if that is more than `max_states`.

    The reward of a step that ends the episode may lack what the ending pays.
    """
    bits = _Bits()
    masks = [bits.mask(start.facts)]
    grounding = _grounded(model.simulator, start, bits)
    if grounding is None:
        return listing.list_states([(1.0, start)], model.outcomes, listing.Limits(max_states))
    numbers = {masks[0]: 0}
    success = []
    actions = []
    links = new_links()
    pair = 0
    for mask in masks:
        moves = grounding.moves_in(mask)
        success.append(moves is None)
        actions.append([action for action, _ in moves or ()])
        for _, changes in moves or ():
            for chance, kept, added, reward in changes:
                successor = mask & kept | added
                number = numbers.get(successor)
                if number is None:
                    number = numbers[successor] = len(masks)
                    masks.append(successor)
                links.fromlist([pair, number, chance, reward])
            pair += 1
        if len(masks) > max_states:
            return None
    return StateGraph.of(bits.table(masks), start.fixed, [1.0], success, actions, links) if links else None


def _grounded(simulator: Simulator, start: State, bits: _Bits) -> _Grounding | None:
    """Ground the actions that might ever apply, if there are few and each only tests and sets some facts."""
    domain, effects = simulator.domain, simulator.effects
    conditions = {name: conjuncts(schema.precondition) for name, schema in domain.schemas.items()}
    changing = {
        name: [part for part in parts if predicates_in(part) & domain.fluents] for name, parts in conditions.items()
    }
    tests = [*simulator.goals, *(part for parts in changing.values() for part in parts)]
    if domain.strata or effects.conditional or not all(isinstance(test, PddlLiteral) for test in tests):
        return None

    def masks(parts: Iterable[Condition], binding: dict[str, str]) -> tuple[int, int]:
        """Return the facts that the literals test, and those of them that must hold. A contradiction matches none."""
        signed = {
            (text_of(bound(part.atom, binding)), part.positive) for part in parts if isinstance(part, PddlLiteral)
        }
        facts = {fact for fact, _ in signed}
        tested = bits.mask(sorted(facts))
        wanted = bits.mask(fact for fact, positive in signed if positive)
        return tested, wanted if len(facts) == len(signed) else _NEVER

    # While deletes and negative conditions are ignored, facts only accumulate.
    database = Database([*simulator.statics, *map(atom_of, start.facts)], simulator.types)
    queries = {}
    for name, schema in domain.schemas.items():
        negative = [part for part in changing[name] if isinstance(part, PddlLiteral) and not part.positive]
        relaxed = And(tuple(part for part in conditions[name] if part not in negative))
        queries[name] = database.query(tuple(dict(schema.parameters)), schema.parameters, relaxed)
    grounded: dict[tuple[str, ...], tuple[int, int, Move]] = {}
    while new := [
        (name, *arguments)
        for name, query in queries.items()
        for arguments in islice(query(), MAX_LISTED + 1)
        if (name, *arguments) not in grounded
    ]:
        if len(grounded) + len(new) > MAX_LISTED:
            return None
        for action in sorted(new):
            text, changes = text_of(action), []
            for chance, (added, deleted, reward, _) in effects.of(text).distribution():
                database.add(map(atom_of, added))
                changes.append((chance, ~bits.mask(sorted(deleted)), bits.mask(sorted(added)), reward))
            binding = dict(zip(dict(domain.schemas[action[0]].parameters), action[1:], strict=True))
            grounded[action] = (*masks(changing[action[0]], binding), (text, changes))

    ordered = sorted(grounded.values(), key=lambda entry: entry[2][0])
    goal_tested, goal_wanted = masks([goal for goal in simulator.goals if predicates_in(goal) & domain.fluents], {})
    settled = And(tuple(goal for goal in simulator.goals if not predicates_in(goal) & domain.fluents))
    if not any(database.query(("goal",), (), settled)()):
        goal_wanted = _NEVER
    return _Grounding(ordered, goal_tested, goal_wanted)
