"""The conditions that a rule may use, with a cost for each: simple ones, and those that serve the goal, are cheap."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from asprl.discovery.conditions.effects import Model, movements
from asprl.discovery.conditions.language import Literal, Predicate, whole
from asprl.discovery.conditions.paths import approaches
from asprl.discovery.conditions.pool import Entry, Pool
from asprl.discovery.conditions.regression import regress
from asprl.discovery.examples.graphs import Batch
from asprl.discovery.problems import Flags, Values

MAX_CONDITIONS = 1500


@dataclass
class Conditions:
    """The conditions on one action, cheapest first, and their truth for its pairs in the sample."""

    literals: list[Literal]
    costs: Values
    truth: Flags
    purposes: list[Literal]
    """Those that say that the action serves the goal."""


def conditions_for(sample: Batch, model: Model, check: Callable[[], None]) -> dict[Predicate, Conditions]:
    """Return each action's conditions, with only the cheapest of those that agree on the sample."""
    pool = Pool(sample, model, check)
    wanted = regress(model, sample.tables)
    purposes: dict[Predicate, list[tuple[float, Literal]]] = {action: [] for action in sample.pairs}
    others: dict[Predicate, list[tuple[float, Literal]]] = {action: [] for action in sample.pairs}
    searched = set()
    for moves in movements(model):
        for cost, nearest, serves in approaches(moves, wanted, pool):
            for move in moves:
                place = (move.destination,) if move.mover is None else (move.mover, move.destination)
                (purposes if serves else others).get(move.schema.action, []).append((cost, Literal(nearest, place)))
                searched.add((move.schema.action, move.position))
    for schema in model.schemas:
        for one in wanted if schema.action in purposes else ():
            for effect in one.effects_in(schema):
                # In small problems most places are one move away, which must not hide the need to search.
                surcharge = 1.0 if (schema.action, effect) in searched else 0.0
                purposes[schema.action].append((one.cost + surcharge, one.by(effect)))
    entries = [*pool.concepts, *pool.roles, *pool.others]
    entries += [pool.entry(one.cost + 1, whole(one.literal.relation)) for one in wanted if one.path]
    result = {}
    for action in [action for action in sample.pairs if action not in model.hints.hidden]:
        check()
        columns = pool.entry(0, whole(action)).columns
        candidates = [*purposes[action], *others[action], *[c for e in entries for c in _placed(e, columns)]]
        serving = {literal for _, literal in purposes[action]}
        result[action] = _distinct(sample, action, candidates, serving, check)
    return result


def _placed(entry: Entry, columns: tuple[frozenset[object], ...]) -> Iterator[tuple[float, Literal]]:
    """Yield the ways to apply a relation to an action's arguments, and the condition that it holds of anything."""
    if not entry.literal.positive:
        return
    places = [[i for i, column in enumerate(columns) if column & own] for own in entry.columns]
    for chosen in product(*places):
        if len(set(chosen)) == len(chosen):
            yield entry.cost, entry.literal.on(*chosen)
    if entry.columns and entry.cost < 4 and (len(entry.columns) == 1 or entry.cost < 2):
        yield entry.cost + 0.5, entry.literal.on(*[None] * len(entry.columns))


def _distinct(
    sample: Batch,
    action: Predicate,
    candidates: list[tuple[float, Literal]],
    purposes: set[Literal],
    check: Callable[[], None],
) -> Conditions:
    kept: dict[bytes, tuple[float, Literal, Flags]] = {}
    useful = []
    for cost, literal in sorted(candidates, key=lambda candidate: candidate[0]):
        check()
        truth = sample.truth(action, literal)
        key = np.packbits(truth ^ truth[0]).tobytes()
        if key not in kept and any(key):
            kept[key] = cost, literal, truth
            if literal in purposes:
                useful.append(literal)
            if len(kept) == MAX_CONDITIONS:
                break
    table = np.array([truth for _, _, truth in kept.values()], bool).reshape(len(kept), len(sample.pairs[action]))
    return Conditions([k[1] for k in kept.values()], np.array([k[0] for k in kept.values()]), table, useful)
