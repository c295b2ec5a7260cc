"""The conditions that a rule may use, with a cost for each: simple ones, and those that serve the goal, are cheap."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from asprl.discovery.conditions.kinds import KINDS, LEAN_KINDS
from asprl.discovery.conditions.pool import Offer, PoolEntry, RelationPool
from asprl.discovery.examples.graphs import Batch
from asprl.discovery.language.relations import Literal, Predicate
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.effects import Model
from asprl.mdp import Flags, Values


@dataclass
class Conditions:
    """The conditions on one action, cheapest first, and their truth for its pairs in the sample."""

    literals: list[Literal]
    costs: Values
    truth: Flags
    purposes: list[Literal]
    """Those that say that the action serves the goal."""


def conditions_for(sample: Batch, model: Model, is_lean: bool = False) -> dict[Predicate, Conditions]:
    """Return each action's conditions, with only the cheapest of those that agree on the sample."""
    pool = RelationPool(LEAN_KINDS if is_lean else KINDS, sample, model)
    entries = [*pool.concepts, *pool.roles, *pool.others]
    result = {}
    for action in pool.actions:
        columns = pool.columns(action)
        offers = [*pool.offers[action], *[offer for entry in entries for offer in _placed(entry, columns)]]
        result[action] = _distinct(sample, action, offers)
    return result


def _placed(entry: PoolEntry, columns: tuple[frozenset[object], ...]) -> Iterator[Offer]:
    """Yield the ways to apply a relation to an action's arguments, and the condition that it holds of anything."""
    places = [[i for i, column in enumerate(columns) if column & own] for own in entry.columns]
    for chosen in product(*places):
        if len(set(chosen)) == len(chosen):
            yield Offer(entry.cost, entry.literal.on(*chosen))
    arity = len(entry.columns)
    if arity and entry.cost < (TUNING.dearest_unplaced_concept if arity == 1 else TUNING.dearest_unplaced_role):
        yield Offer(entry.cost + TUNING.unplaced_cost, entry.literal.on(*[None] * arity))


def _distinct(sample: Batch, action: Predicate, offers: list[Offer]) -> Conditions:
    """Keep the cheapest of the conditions that are alike or opposite in the sample, and none that is constant."""
    kept: list[Offer] = []
    truths: dict[bytes, Flags] = {}
    for offer in sorted(offers, key=lambda offer: (offer.cost, not offer.serves_goal)):
        truth = sample.truth(action, offer.literal)
        key = np.packbits(truth ^ truth[0]).tobytes()
        if key not in truths and any(key):
            truths[key] = truth
            kept.append(offer)
            if len(kept) == TUNING.max_conditions:
                break
    serving = {offer.literal for offer in offers if offer.serves_goal}
    literals = [offer.literal for offer in kept]
    return Conditions(
        literals,
        costs=np.array([offer.cost for offer in kept]),
        truth=np.array(list(truths.values()), bool).reshape(len(kept), len(sample.pairs[action])),
        purposes=[literal for literal in literals if literal in serving],
    )
