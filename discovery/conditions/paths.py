"""Conditions of the form "this move leads nearest to a target"."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Self

from msgspec.structs import replace

from asprl.discovery.conditions.pool import Kind, Offer, PoolEntry, RelationPool
from asprl.discovery.conditions.regression import Needed, regress
from asprl.discovery.language.joins import Join, connected, holds_somewhere, shorter_bodies
from asprl.discovery.language.relations import (
    SEARCH_SIZE,
    Body,
    Literal,
    Predicate,
    Relation,
    closure,
    variables_of,
    whole,
)
from asprl.discovery.language.tables import Table, Tables, expanded, picker
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.effects import DESTINATION, MOVER, ORIGIN, Move, movements
from asprl.discovery.writing.searches import WAYS, Map, SearchText
from asprl.discovery.writing.writer import Writer

_WANTED_DISCOUNT = 0.01
"""Where a search and a single move agree on the sample, the search wins."""
_BLIND_COST = 0.5
"""For a target that no goal asks for."""
_DETOUR_COST = 0.2
"""For going round obstacles that an action could clear away."""
_RESTLESS_COST = 2.0
"""In a large problem, a search for each mover that has to be made again after each move is too slow."""
_RUNNING_SIZE = 10
"""Each further target is little to read, but another search to run, which takes most of a large problem's time."""
_TARGET_LITERALS = 10
"""A target's helper is spelt out up to this length, since nothing else stands in that body."""


class Ways(Join, frozen=True):
    """The steps or the links of a search, which are written in a paragraph of their own."""

    def write(self, writer: Writer) -> None:
        writer.define(self, self.bodies, heading=WAYS)


class Nearest(Relation, Kind, frozen=True):
    """Of the possible steps ([mover,] place), those that end the fewest links ([mover,] from, to) from a target.

    The target is over ([mover,] place). Links and targets without a mover are the same for all.
    """

    steps: Ways
    links: Ways
    target: Literal
    arity: int

    @property
    def has_own_links(self) -> bool:
        return self.links.arity == 3

    @property
    def has_own_target(self) -> bool:
        return len(self.target.variables) == 2

    @property
    def by_mover(self) -> bool:
        """Whether each mover needs a search of its own."""
        return self.has_own_links or self.has_own_target

    @classmethod
    def propose(cls, pool: RelationPool) -> None:
        for moves in movements(pool.model):
            for cost, literal, serves_goal in _approaches(moves, pool):
                for move in moves:
                    place = (move.destination,) if move.mover is None else (move.mover, move.destination)
                    pool.offer(move.schema.action, cost, literal.on(*place), serves_goal)
                    pool.searched.add((move.schema.action, move.position))

    def parts(self) -> Sequence[Relation]:
        return self.steps, self.links, self.target.relation

    def evaluate(self, tables: Tables) -> Table:
        steps = tables.table(self.steps)
        links = tables.index(whole(self.links), (0, 2) if self.has_own_links else (1,))
        frontier = tables.where(self.target)
        if self.has_own_links and not self.has_own_target:
            movers = dict.fromkeys([step[0] for step in steps])
            frontier = {(mover, *place): states for mover in movers for place, states in frontier.items()}
        end_of_step = picker((0, 1) if self.by_mover else (self.arity - 1,))
        end_of_link = picker((0, 1) if self.has_own_links else (int(self.has_own_target),))
        reached = dict(frontier)
        nearest: Table = {}
        unanswered = tables.everywhere
        while frontier:
            answered = 0
            for step, states in steps.items():
                both = states & frontier.get(end_of_step(step), 0)
                if both:
                    nearest[step] = nearest.get(step, 0) | both
                    answered |= both
            unanswered &= ~answered
            frontier = {row: states & unanswered for row, states in frontier.items() if states & unanswered}
            frontier = expanded(frontier, links, end_of_link, lambda row, link: (*row[:-1], link[-2]), reached)
        return nearest

    def write(self, writer: Writer) -> None:
        _search_text(writer).write(self.map, writer.names[self], self._target_body(writer))

    def stem(self) -> str:
        target = self._named_target
        return f"toward_{target.serves if isinstance(target, Needed) else target.stem()}"

    def atom(self, writer: Writer) -> str:
        target = self._named_target
        stem = target.serves if isinstance(target, Needed) else writer.words.short_name(target)
        taken = [name for other, name in writer.names.items() if isinstance(other, Nearest)]
        options = [stem, *[f"{stem}_{number}" for number in range(2, len(taken) + 2)]]
        writer.names[self] = next(name for name in options if name not in taken)
        return _search_text(writer).toward(self.map, writer.names[self])

    def written_parts(self, writer: Writer) -> Sequence[Relation]:
        return *_search_text(writer).written_parts(self.map), *[one.relation for one in self._target_body(writer)]

    def sources(self, position: int) -> list[tuple[Body, int]]:
        return self.steps.sources(position)

    def shared_sizes(self) -> dict[Hashable, int]:
        return {(self.links, self.by_mover): SEARCH_SIZE, self: _RUNNING_SIZE}

    def flattened(self, literal: Literal) -> Literal:
        return replace(literal, relation=replace(self, target=_in_order(self.target.flattened())))

    def plainer(self, literal: Literal) -> Iterator[Literal]:
        place = max(self.target.variables)
        for plainer in self.target.plainer():
            if plainer.positive and place in plainer.variables:
                target = plainer if len(plainer.variables) == 2 else plainer.on(0, 0)
                yield replace(literal, relation=replace(self, target=_in_order(target)))

    @classmethod
    def plainer_together(cls, relations: Sequence[Self]) -> Iterator[dict[Relation, Relation]]:
        for links in dict.fromkeys([relation.links for relation in relations]):
            head = range(links.arity)
            for index, body in enumerate(links.bodies):
                for rest in shorter_bodies(body, head):
                    plainer = links.with_bodies(head, *links.bodies[:index], rest, *links.bodies[index + 1 :])
                    yield {old: replace(old, links=plainer) for old in relations if old.links == links}

    @property
    def map(self) -> Map:
        return Map(self.steps, self.links, self.by_mover)

    @property
    def _named_target(self) -> Relation:
        target = self.target.relation
        if isinstance(target, Join) and not target.name and len(target.parts()) == 1:
            [target] = target.parts()
        return target

    def _target_body(self, writer: Writer) -> Body:
        """Return the body for the target, over the mover (0) and the place (1)."""
        body: Body = (self.target if self.has_own_target else self.target.on(1),)
        if self.by_mover and not self.has_own_target:
            body += (_search_text(writer).can_step(self.map),)
        return writer.inlined(body, _TARGET_LITERALS)


def _search_text(writer: Writer) -> SearchText:
    return SearchText([one.map for one in writer.relations if isinstance(one, Nearest)], writer)


def _in_order(target: Literal) -> Literal:
    """Return a target whose table has the mover before the place."""
    return target if target.variables == tuple(sorted(target.variables)) else whole(Join.of((0, 1), [target]))


def _approaches(moves: list[Move], pool: RelationPool) -> Iterator[Offer]:
    """Yield the searches for moves that change one predicate, each as a literal over ([mover,] destination)."""
    model = pool.model
    step_bodies = [[whole(move.schema.action).on(*move.renaming)] for move in moves]
    link_bodies = list(map(_link_body, moves))
    for body in link_bodies:
        if not {ORIGIN, DESTINATION} <= variables_of([one for one in body if one.relation not in model.changing]):
            return
    step_head = (DESTINATION,) if moves[0].mover is None else (MOVER, DESTINATION)
    has_own_links = all(MOVER in variables_of(body) for body in link_bodies)
    link_head = (MOVER, ORIGIN, DESTINATION) if has_own_links else (ORIGIN, DESTINATION)

    def steps(*more: Literal) -> Ways:
        return Ways.of(step_head, *[(*body, *more) for body in step_bodies], name="step")

    def links(*more: Literal) -> Ways:
        return Ways.of(link_head, *[(*body, *more) for body in link_bodies], name="link")

    if not _needs_search(links(), pool.tables):
        return
    detours = model.hints.detours if moves[0].schema.action == model.hints.move else [[]]
    links_change = any(literal.relation in model.changing for body in link_bodies for literal in body)
    columns = pool.entry(0, whole(steps())).columns
    affordable = max(TUNING.least_targets, TUNING.searched_links // len(pool.tables.table(links())))
    blind = _blind_targets(moves[0], columns, pool)[: min(TUNING.max_targets, affordable)]
    if moves[0].schema.action == model.hints.move:
        blind += _bare_places(links(), columns[-1], pool)
    passable = _passable(moves[0], links(), pool)
    for cost, unordered, serves_goal in [*_wanted_targets(moves[0], pool), *blind]:
        target = _in_order(unordered)
        if links_change and len(target.variables) == 2:
            cost += _RESTLESS_COST
        for rank, obstacles in enumerate(detours):
            free = [obstacle.on(DESTINATION).negated() for obstacle in obstacles]
            nearest = Nearest(steps(*free), links(*free), target, len(step_head))
            yield Offer(cost + _DETOUR_COST * rank, whole(nearest), serves_goal)
        if serves_goal and cost < 1:
            for concept in passable:
                nearest = Nearest(steps(), links(concept.literal.on(ORIGIN)), target, len(step_head))
                yield Offer(cost + concept.cost / 2, whole(nearest), serves_goal)


def _link_body(move: Move) -> list[Literal]:
    """Return what the move needs of the way, wherever the mover now is."""
    on_the_way = [lit for lit in move.schema.fluent if move.destination in lit.variables]
    needs = [lit for lit in [*move.schema.static, *on_the_way] if set(lit.variables) - {move.mover}]
    return [literal.on(*move.renaming) for literal in connected(needs, {move.origin, move.destination})]


def _needs_search(links: Ways, tables: Tables) -> bool:
    """Return whether some place is two links away from another, and not one."""
    mover = (0,) if links.arity == 3 else ()
    first, second, direct = [Literal(links, (*mover, *ends)) for ends in [(1, 2), (2, 3), (1, 3)]]
    far = Join.of((1, 3), [first, second, direct.negated()]).evaluate(tables)
    return any(start != end for start, end in far)


def _wanted_targets(move: Move, pool: RelationPool) -> Iterator[Offer]:
    """Yield the places at which the goal wants the mover."""
    arity = len(move.position.arguments)
    place = move.position.arguments.index(move.destination)
    for wanted in pool.once(regress):
        is_position = wanted.true and wanted.predicate == move.position.relation
        if is_position and place in wanted.literal.variables and not wanted.is_near:
            names_mover = len(wanted.literal.variables) == 2
            variables = [int(i == place) for i in range(arity)] if names_mover else [0] * arity
            yield Offer(wanted.cost - _WANTED_DISCOUNT, wanted.literal.on(*variables), serves_goal=True)


def _blind_targets(move: Move, columns: tuple[frozenset[object], ...], pool: RelationPool) -> list[Offer]:
    """Return whatever the pool says of places, cheapest first. `columns` are those of the steps."""
    entries = [e for e in pool.concepts if e.literal.positive and e.columns[0] & columns[-1]]
    if move.mover is None:
        entries = [e for e in entries if move.position.relation not in closure([e.literal.relation])]
    else:
        entries += [e for e in pool.roles if e.columns[0] & columns[0] and e.columns[1] & columns[1]]
    return [Offer(e.cost + _BLIND_COST, e.literal) for e in sorted(entries, key=lambda e: e.cost)]


def _bare_places(links: Ways, places: frozenset[object], pool: RelationPool) -> list[Offer]:
    """Return the places of which a changing fact says nothing, such as those with room to put a thing down."""
    place = Literal(links, (0, None))
    return [
        Offer(concept.cost + _BLIND_COST, whole(Join.of((0,), [place, concept.literal])))
        for concept in map(PoolEntry.negated, pool.basic_concepts)
        if concept.columns[0] & places and concept.literal.relation in pool.model.changing & pool.model.plural
    ]


def _passable(move: Move, links: Ways, pool: RelationPool) -> list[PoolEntry]:
    """Return the kinds of place that a path may have to keep to, or to avoid."""
    place = Literal(links, (None, 0, None) if links.arity == 3 else (0, None))
    return [
        concept
        for concept in pool.simple_concepts
        if isinstance(concept.literal.relation, Predicate) and concept.literal.relation.arity == 1
        if all(holds_somewhere(pool.tables, place, test) for test in (concept.literal, concept.literal.negated()))
        if concept.literal.relation != move.position.relation
    ][: TUNING.max_passable]
