"""The conditions that a rule may use, with a cost for each: simple ones, and those that serve the goal, are cheap."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from asprl.discovery.conditions.effects import Model, Move, movements
from asprl.discovery.conditions.language import Literal, Nearest, Predicate, Reach, join, whole
from asprl.discovery.conditions.regression import Wanted, connected, regress, unmet
from asprl.discovery.conditions.tables import Tables
from asprl.discovery.graphs import Batch
from asprl.discovery.problems import Flags, Values

MAX_CONCEPTS, MAX_ROLES, MAX_TARGETS, MAX_PASSABLE, MAX_CONDITIONS = 900, 350, 250, 12, 1500


class Entry(NamedTuple):
    """A concept (a literal over variable 0), a role (over 0 and 1), or a longer relation."""

    cost: float
    literal: Literal
    columns: tuple[frozenset[object], ...]
    """The objects that each variable can be. Relations are only combined where these overlap."""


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
    pool = _Pool(sample, model, check)
    wanted = regress(model, sample.tables)
    purposes: dict[Predicate, list[tuple[float, Literal]]] = {action: [] for action in sample.pairs}
    others: dict[Predicate, list[tuple[float, Literal]]] = {action: [] for action in sample.pairs}
    searched = set()
    for moves in movements(model):
        for cost, nearest, serves in _approaches(moves, wanted, pool):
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
    for action in sample.pairs:
        check()
        columns = pool.entry(0, whole(action)).columns
        candidates = [*purposes[action], *others[action], *[c for e in entries for c in _placed(e, columns)]]
        result[action] = _distinct(sample, action, candidates, {literal for _, literal in purposes[action]})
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
    sample: Batch, action: Predicate, candidates: list[tuple[float, Literal]], purposes: set[Literal]
) -> Conditions:
    kept: dict[bytes, tuple[float, Literal, Flags]] = {}
    useful = []
    for cost, literal in sorted(candidates, key=lambda candidate: candidate[0]):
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


def _approaches(moves: list[Move], wanted: list[Wanted], pool: "_Pool") -> Iterator[tuple[float, Nearest, bool]]:
    """Yield conditions of the form "this move leads nearest to a target", and whether the goal wants that target."""
    has_mover, changing = moves[0].mover is not None, pool.model.changing
    steps, links = [], []
    for move in moves:
        numbers = {move.mover: 0, move.origin: 1, move.destination: 2}
        renamed = [numbers.get(i, i + 3) for i in range(move.schema.action.arity)]
        ends = {move.origin, move.destination}
        on_the_way = [lit for lit in move.schema.fluent if move.destination in lit.variables]
        needs = [lit for lit in [*move.schema.static, *on_the_way] if set(lit.variables) - {move.mover}]
        link = [literal.on(*renamed) for literal in connected(needs, ends)]
        if not {1, 2} <= {variable for lit in link if lit.relation not in changing for variable in lit.variables}:
            return
        steps.append([whole(move.schema.action).on(*renamed)])
        links.append(link)
    own_links = all(any(0 in literal.variables for literal in link) for link in links)
    step = join((0, 2) if has_mover else (2,), *steps, name="step")
    link_relation = join((0, 1, 2) if own_links else (1, 2), *links, name="link")
    position, columns = moves[0].position, pool.entry(0, whole(step)).columns
    place = position.arguments.index(moves[0].destination)
    renumbered = [int(i == place) for i in range(len(position.arguments))]
    targets = []
    for one in wanted:
        if one.true and one.predicate == position.relation and place in one.literal.variables:
            own = len(one.literal.variables) == 2
            targets.append((one.cost - 0.01, one.literal.on(*(renumbered if own else [0] * len(renumbered))), True))
    blind = [e for e in pool.concepts if e.literal.positive and e.columns[0] & columns[-1]]
    if has_mover:
        blind += [e for e in pool.roles if e.columns[0] & columns[0] and e.columns[1] & columns[1]]
    targets += [(e.cost + 0.5, e.literal, False) for e in sorted(blind, key=lambda e: e.cost)[:MAX_TARGETS]]
    passable = [
        concept
        for concept in pool.simple
        if isinstance(concept.literal.relation, Predicate) and concept.literal.relation.arity == 1
        if concept.columns[0] & columns[-1] and concept.literal.relation != position.relation
    ][:MAX_PASSABLE]
    # Where every place is next to every other, there is no need to search.
    mover = (0,) if own_links else ()
    hops = [Literal(link_relation, (*mover, *ends)) for ends in [(1, 2), (2, 3), (1, 3)]]
    far = pool.tables.compute(join((1, 3), [hops[0], hops[1], hops[2].negated()]))
    if any(start != end for start, end in far):
        for cost, target, serves in targets:
            if target.variables != tuple(sorted(target.variables)):
                target = whole(join((0, 1), [target]))
            yield cost, Nearest(step, link_relation, target, step.arity), serves
            # Some places may have to be avoided, or some kind of place kept to.
            for concept in passable if serves and cost < 1 else ():
                bodies = [(*link, concept.literal.on(1)) for link in links]
                narrower = join((0, 1, 2) if own_links else (1, 2), *bodies, name="link")
                yield cost + concept.cost / 2, Nearest(step, narrower, target, step.arity), serves


class _Pool:
    """Relations composed blindly from the facts, level by level, as in description logics."""

    def __init__(self, sample: Batch, model: Model, check: Callable[[], None]) -> None:
        self.tables: Tables = sample.tables
        self.concepts: list[Entry] = []
        self.roles: list[Entry] = []
        self.others: list[Entry] = []
        self._seen: set[int] = set()
        self.model, self._check = model, check
        self._add_facts([p for p in sorted(self.tables.facts) if p not in sample.pairs], model)
        self._basic = list(self.roles)
        self.simple = [*self.concepts, *map(_negated, self.concepts)]
        self._add_roles()
        self._add_concepts()

    def entry(self, cost: float, literal: Literal) -> Entry:
        table, order = self.tables.where(literal), literal.variables
        return Entry(cost, literal, tuple([frozenset([row[order.index(v)] for row in table]) for v in sorted(order)]))

    def _keep(self, cost: float, literal: Literal) -> None:
        self._check()
        table = self.tables.where(literal)
        rows = table.items() if literal.variables != (1, 0) else [(row[::-1], bits) for row, bits in table.items()]
        # Python hashes integers modulo 2**61 - 1, which would confuse states 61 apart.
        key = hash(frozenset([(row, bits % _PRIME) for row, bits in rows]))
        if table and key not in self._seen:
            self._seen.add(key)
            kinds = {1: self.concepts, 2: self.roles}
            kinds.get(len(literal.variables), self.others).append(self.entry(cost, literal))
        elif not isinstance(literal.relation, Predicate):
            self.tables.cache.pop(literal.relation, None)

    def _add_facts(self, predicates: list[Predicate], model: Model) -> None:
        goals = [predicate for predicate in predicates if predicate.aim]
        literals = [(1.0, whole(unmet(goal))) for goal in goals] + [(1.0, whole(p)) for p in predicates]
        for goal in goals:
            assert goal.aim
            name, head = "_".join(goal.words[1:]), range(goal.arity)
            if goal.aim.positive:
                literals.append((1.1, whole(join(head, [goal.aim, whole(goal).negated()], name=f"stray_{name}"))))
                literals.append((1.2, whole(join(head, [goal.aim, whole(goal)], name=f"met_{name}"))))
        subjects = [[Literal(unmet(goal), (0, *[None] * (goal.arity - 1)))] for goal in goals if goal.arity]
        for cost, literal in sorted(literals, key=lambda pair: pair[1].relation.arity):
            arity = literal.relation.arity
            cost += 1.0 if literal.relation in model.dense else 0.0
            if arity not in (1, 2):
                self._keep(cost, literal)
            for count in (1, 2):
                for chosen in permutations(range(arity), count):
                    variables = [chosen.index(i) if i in chosen else None for i in range(arity)]
                    self._keep(cost + (0.25 if count < arity else 0.0), literal.on(*variables))
        if len(subjects) > 1:
            self._keep(1.0, whole(join((0,), *subjects, name="unfinished")))

    def _add_roles(self) -> None:
        for role, concept in product(self._basic, self.simple):
            if len(self.roles) < MAX_ROLES / 2 and role.columns[1] & concept.columns[0]:
                self._keep(role.cost + concept.cost, whole(join((0, 1), [role.literal, concept.literal.on(1)])))
        for role, other in permutations(self._basic, 2):
            if len(self.roles) < MAX_ROLES / 2 and all(map(frozenset.intersection, role.columns, other.columns)):
                for second in (other, _negated(other)):
                    self._keep(role.cost + second.cost, whole(join((0, 1), [role.literal, second.literal])))
        for level in (1, 2, 3):
            for role in sorted([r for r in self.roles if int(r.cost) == level], key=lambda r: r.cost):
                for step in self._basic:
                    if len(self.roles) < MAX_ROLES and role.columns[1] & step.columns[0]:
                        chain = join((0, 1), [role.literal.on(0, 2), step.literal.on(2, 1)])
                        self._keep(role.cost + step.cost, whole(chain))

    def _add_concepts(self) -> None:
        for level in range(1, 5):
            known = [*self.concepts, *map(_negated, self.concepts)]
            for concept in sorted([c for c in known if int(c.cost) == level], key=lambda c: c.cost):
                if len(self.concepts) > MAX_CONCEPTS:
                    return
                for role in self._basic:
                    if role.columns[1] & concept.columns[0]:
                        cost = concept.cost + role.cost
                        some = whole(join((0,), [role.literal, concept.literal.on(1)]))
                        # Recursion is the cheaper: where small problems cannot tell, it is what holds in large ones.
                        if role.columns[0] & role.columns[1]:
                            ends = whole(join((0,), [role.literal.on(None, 0), concept.literal]))
                            target = concept.literal if concept.literal.positive else ends
                            self._keep(cost - 0.1, whole(Reach(role.literal, target)))
                        self._keep(cost, some)
                for other in self.simple:
                    if concept.columns[0] & other.columns[0] and (concept.literal.positive or other.literal.positive):
                        self._keep(concept.cost + other.cost, whole(join((0,), [concept.literal, other.literal])))


_PRIME = 2**60 - 93


def _negated(entry: Entry) -> Entry:
    return Entry(entry.cost + 0.5, entry.literal.negated(), entry.columns)
