"""All the states of a small problem, as bit masks. Discovery lists hundreds of problems, so this must be quick."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from asprl.environment.pddl.actions import MAX_LISTED
from asprl.environment.pddl.database import Database
from asprl.environment.pddl.effects import Change
from asprl.environment.pddl.model import (
    And,
    Condition,
    Literal,
    atom_of,
    bound,
    conjuncts,
    predicates_in,
    text_of,
)
from asprl.environment.pddl.simulator import Simulator
from asprl.environment.pddl.transitions import Transitions
from asprl.records import State

Move = tuple[str, list[tuple[float, int, int, float]]]
"""An action, and for each outcome its chance, the facts that it keeps, those that it adds, and its reward."""
Expansion = Callable[[int], list[Move] | None]
"""The moves in a state, or nothing at the goal."""


class Listing(NamedTuple):
    """State 0 is the first. Pairs of a state and an action are numbered state by state."""

    atoms: list[str]
    states: list[int]
    """Bit `i` says whether `atoms[i]` holds."""
    goals: list[bool]
    actions: list[list[str]]
    """Those of each state, sorted."""
    outcomes: list[tuple[int, float, int, float]]
    """Each is a pair, a chance, the next state, and the action's reward without that for the ending."""


class _Bits(dict[str, int]):
    def __missing__(self, fact: str) -> int:
        return self.setdefault(fact, 1 << len(self))

    def mask(self, facts: Iterable[str]) -> int:
        return sum(map(self.__getitem__, facts))


def list_states(model: Transitions, start: State, max_states: int) -> Listing | None:
    """Return all that can be reached from a state, or nothing if that is more than `max_states`."""
    bits = _Bits()
    states = [bits.mask(start.facts)]
    expand = _grounded(model.simulator, start, bits) or _lifted(model, start, bits)
    numbers = {states[0]: 0}
    goals, actions, outcomes, pair = [], [], [], 0
    for state in states:
        moves = expand(state)
        goals.append(moves is None)
        actions.append([action for action, _ in moves or ()])
        for _, changes in moves or ():
            for chance, kept, added, reward in changes:
                successor = state & kept | added
                if (number := numbers.get(successor)) is None:
                    number = numbers[successor] = len(states)
                    states.append(successor)
                outcomes.append((pair, chance, number, reward))
            pair += 1
        if len(states) > max_states:
            return None
    return Listing(list(bits), states, goals, actions, outcomes)


def count_states(simulator: Simulator, most: int) -> int:
    """Count the states that can be reached from the simulator's, until there are more than `most`.

    Each is held as its difference from the first, so that large ones take little time and memory.
    """
    first = frozenset(simulator.facts)
    here = frozenset[str]()
    differences, seen = [here], {here}
    for difference in differences:
        flipped, here = here ^ difference, difference
        simulator.apply(Change(flipped - simulator.facts, flipped & simulator.facts, 0.0))
        for action in simulator.state().actions:
            for _, (added, deleted, _, _) in simulator.effects.of(action).distribution():
                successor = (here - added - deleted) | (added - first) | ((deleted - added) & first)
                if successor not in seen:
                    seen.add(successor)
                    differences.append(successor)
            if len(seen) > most:
                return len(seen)
    return len(seen)


def _lifted(model: Transitions, start: State, bits: _Bits) -> Expansion:
    known = {bits.mask(start.facts): model.arrival(model.simulator.basic(start.facts))}

    def expand(mask: int) -> list[Move] | None:
        state, moves = known[mask].state, []
        facts = model.simulator.basic(state.facts)
        for action in state.actions:
            changes = []
            for chance, (added, deleted, reward, _) in model.changes(state, action):
                arrival = model.arrival(facts - deleted | added)
                known[successor := bits.mask(arrival.state.facts)] = arrival
                changes.append((chance, 0, successor, reward))
            moves.append((action, changes))
        return None if known[mask].success else moves

    return expand


def _grounded(simulator: Simulator, start: State, bits: _Bits) -> Expansion | None:
    """Ground the actions that might ever apply, if there are few and each only tests and sets some facts."""
    domain, effects = simulator.domain, simulator.effects
    conditions = {name: conjuncts(schema.precondition) for name, schema in domain.schemas.items()}
    changing = {
        name: [part for part in parts if predicates_in(part) & domain.fluents] for name, parts in conditions.items()
    }
    tests = [*simulator.goals, *(part for parts in changing.values() for part in parts)]
    if domain.strata or effects.conditional or not all(isinstance(test, Literal) for test in tests):
        return None

    def masks(parts: Iterable[Condition], binding: dict[str, str]) -> tuple[int, int]:
        """Return the facts that the literals test, and those of them that must hold. A contradiction matches none."""
        signed = {(text_of(bound(part.atom, binding)), part.positive) for part in parts if isinstance(part, Literal)}
        facts = {fact for fact, _ in signed}
        tested = bits.mask(sorted(facts))
        return tested, bits.mask(fact for fact, positive in signed if positive) if len(facts) == len(signed) else -1

    # While deletes and negative conditions are ignored, facts only accumulate.
    database = Database([*simulator.statics, *map(atom_of, start.facts)], simulator.types)
    queries = {}
    for name, schema in domain.schemas.items():
        negative = [part for part in changing[name] if isinstance(part, Literal) and not part.positive]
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
        goal_wanted = -1

    def expand(state: int) -> list[Move] | None:
        if state & goal_tested == goal_wanted:
            return None
        return [move for tested, wanted, move in ordered if state & tested == wanted]

    return expand
