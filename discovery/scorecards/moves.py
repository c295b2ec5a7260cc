"""Finds actions that move something along fixed links, so that one line can speak of where any of them leads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from asprl.discovery.conditions.paths import Nearest, Ways
from asprl.discovery.language.compounds import Compound
from asprl.discovery.language.facts import read
from asprl.discovery.language.joins import Join, count_variables
from asprl.discovery.language.relations import Body, Literal, Predicate, whole
from asprl.discovery.language.tables import Row
from asprl.discovery.scorecards.drafts import DraftSubject
from asprl.discovery.scorecards.lines import ANY_ACTION, ScoreLine
from asprl.discovery.scorecards.playing import Stage
from asprl.discovery.scorecards.words import Lexicon
from asprl.simulation import States, taken

_TRIES = 1500
_LEAST_SIGHTINGS = 5


class Arrival(Join, frozen=True):
    """Each action, with the place at which it leaves something that moves."""


class _Sighting(NamedTuple):
    """An action after which one fact of a predicate had given way to another."""

    stage: Stage
    arguments: Row
    before: Row
    after: Row


class _MoveByLink(NamedTuple):
    """Variable 0 is the action. Then come the position's arguments, and then the new values of those that change."""

    action: Body
    link: Literal
    after: tuple[int, ...]
    """The variable of each of the position's arguments after the move."""


def subjects_of_moves(
    lexicon: Lexicon, batches: Sequence[tuple[Stage, States]], rng: np.random.Generator
) -> Iterator[DraftSubject]:
    """Yield two subjects for each thing that moves: where an action leaves it, and what an action brings it nearer."""
    for position, by_action in _sightings(batches, rng).items():
        found = [_explained(position, action, seen, lexicon) for action, seen in by_action.items()]
        moves = [move for move in found if move]
        # What also moves when nothing is done is not moved by the actions.
        if moves and read(batches[0][0].simulation.actions[-1])[0] not in by_action:
            yield from _subjects(position, moves, lexicon)


def _sightings(
    batches: Sequence[tuple[Stage, States]], rng: np.random.Generator
) -> dict[Predicate, dict[Predicate, list[_Sighting]]]:
    """Try single actions in the states. Return what was seen, by the predicates of the fact and of the action."""
    found: dict[Predicate, dict[Predicate, list[_Sighting]]] = {}
    for stage, met in batches:
        simulation = stage.simulation
        states = taken(met, rng.integers(met[0].shape[1], size=_TRIES))
        picks = (simulation.offered(states) * (1 + rng.random((len(simulation.actions), _TRIES)))).argmax(axis=0)
        following, _ = stage.step(simulation.choose(states, picks), rng, np.arange(_TRIES))
        before = stage.changing_tables(states)
        after = stage.changing_tables(following)
        for position in before:
            lost = _single_rows(before[position], after.get(position, {}))
            gained = _single_rows(after.get(position, {}), before[position])
            for column in sorted(lost.keys() & gained.keys()):
                action, arguments = read(simulation.actions[picks[column]])
                sighting = _Sighting(stage, arguments, lost[column], gained[column])
                found.setdefault(position, {}).setdefault(action, []).append(sighting)
    return found


def _single_rows(table: dict[Row, int], other: dict[Row, int]) -> dict[int, Row]:
    """Return the states in which the table has just one row that the other lacks, each with that row."""
    rows: dict[int, list[Row]] = {}
    for row, states in table.items():
        left = states & ~other.get(row, 0)
        while left:
            state = left.bit_length() - 1
            rows.setdefault(state, []).append(row)
            left ^= 1 << state
    return {state: own[0] for state, own in rows.items() if len(own) == 1}


def _explained(position: Predicate, action: Predicate, seen: list[_Sighting], lexicon: Lexicon) -> _MoveByLink | None:
    """Return the move, if one fixed relation links the old place to the new in every sighting."""
    if len(seen) < _LEAST_SIGHTINGS:
        return None
    changed = [i for i in range(position.arity) if any(one.before[i] != one.after[i] for one in seen)]
    old = [1 + i for i in changed]
    new = [1 + position.arity + i for i in range(len(changed))]
    bindings = [(None, *one.before, *[one.after[i] for i in changed]) for one in seen]
    columns = list(zip(*bindings, strict=True))
    arguments = list(zip(*[one.arguments for one in seen], strict=True))
    if not all(column in columns for column in arguments):
        return None
    own = tuple(map(columns.index, arguments))
    after = tuple([new[changed.index(i)] if i in changed else 1 + i for i in range(position.arity)])
    for ends in (*old, *new), (*new, *old):
        needed = {(one.stage, tuple([row[v] for v in ends])) for one, row in zip(seen, bindings, strict=True)}
        for link in lexicon.facts:
            if not isinstance(link, Predicate):
                continue
            if all(row in stage.fixed.get(link, ()) for stage, row in needed):
                term = Literal(Compound(action.pattern, (action,)), (0, *own))
                return _MoveByLink((term, whole(ANY_ACTION)), Literal(link, ends), after)
    return None


def _subjects(position: Predicate, moves: list[_MoveByLink], lexicon: Lexicon) -> Iterator[DraftSubject]:
    here = Literal(position, tuple(range(1, 1 + position.arity)))
    columns = [i for i in range(position.arity) if any(move.after[i] != 1 + i for move in moves)]
    types = tuple([lexicon.facts[position][i] for i in columns])
    if not set(types) <= set(lexicon.type_predicates):
        return
    origin = tuple([1 + i for i in columns])
    size = len(columns)
    place = tuple(range(1, 1 + size))

    def destination(move: _MoveByLink) -> tuple[int, ...]:
        return tuple([move.after[i] for i in columns])

    def union(heads_and_bodies: Sequence[tuple[tuple[int, ...], Body]]) -> list[Body]:
        return [Join.of(head, body).bodies[0] for head, body in heads_and_bodies]

    bodies = union([((0, *destination(move)), (here, move.link, *move.action)) for move in moves])
    leads = Join.of(range(1 + size), *bodies, name="leads", note=f"Where an action moves {position.stem()} to.")
    stays = (whole(ANY_ACTION), Literal(leads, (0, *[None] * size), positive=False), here)
    bodies = union([((0, *place), (whole(leads), whole(ANY_ACTION))), ((0, *origin), stays)])
    ends = Arrival.of(
        range(1 + size), *bodies, name=f"{position.stem()}_after", note="Any other action leaves it where it is."
    )

    def arriving(body: Body) -> ScoreLine:
        return ScoreLine(ANY_ACTION, (whole(ends), *[one.on(*range(1, 1 + count_variables(body))) for one in body]))

    yield DraftSubject(types, arriving, first=1)

    ranges = tuple([lexicon.type_predicates[name] for name in types])
    packing = Compound(f"({','.join(['{}'] * size)})", ranges)

    def packed(variable: int, coordinates: tuple[int, ...]) -> tuple[int, Body]:
        """A search for paths needs one variable for a place."""
        return (coordinates[0], ()) if size == 1 else (variable, (Literal(packing, (variable, *coordinates)),))

    free = 1 + 2 * position.arity
    end, packs = packed(free, place)
    steps = Ways.of((0, end), [whole(leads), *packs], name="step")
    links = []
    for move in moves:
        start, packs_start = packed(free, origin)
        end, packs_end = packed(free + 1, destination(move))
        unbound = [Literal(kind, (v,)) for kind, v in zip(ranges, origin, strict=True) if v not in move.link.variables]
        links.append(((start, end), (move.link, *unbound, *packs_start, *packs_end)))
    ways = Ways.of((0, 1), *union(links), name="link")

    def approaching(body: Body) -> ScoreLine:
        end, packs = packed(count_variables(body), tuple(range(size)))
        unbound = set(range(size)) - {v for one in body if one.positive for v in one.variables}
        kinds = [Literal(ranges[variable], (variable,)) for variable in sorted(unbound)]
        name = "_".join([("" if one.positive else "not_") + one.relation.stem() for one in body[:2]])
        target = Join.of((end,), [*body, *kinds, *packs], name=name)
        return ScoreLine(ANY_ACTION, (Literal(Nearest(steps, ways, whole(target), 2), (0, None)),))

    yield DraftSubject(types, approaching, counts=False, needs_conditions=True)
