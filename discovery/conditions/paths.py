"""Conditions of the form "this move leads nearest to a target"."""

from collections.abc import Iterator

from asprl.discovery.conditions.effects import Move
from asprl.discovery.conditions.language import Join, Literal, Nearest, Predicate, closure, join, whole
from asprl.discovery.conditions.pool import Pool
from asprl.discovery.conditions.regression import Wanted, connected

MAX_TARGETS, MAX_PASSABLE = 250, 12
SEARCHED_LINKS = 60_000
"""The more links there are, the fewer targets are tried that no goal asks for."""


def approaches(moves: list[Move], wanted: list[Wanted], pool: Pool) -> Iterator[tuple[float, Nearest, bool]]:
    """Yield each condition with its cost, and whether the goal wants its target."""
    steps = [[whole(move.schema.action).on(*_renaming(move))] for move in moves]
    links = [_link(move) for move in moves]
    for link in links:
        if not {1, 2} <= {v for lit in link if lit.relation not in pool.model.changing for v in lit.variables}:
            return
    has_mover = moves[0].mover is not None
    own_links = all(any(0 in literal.variables for literal in link) for link in links)

    def step_relation(*more: Literal) -> Join:
        return join((0, 2) if has_mover else (2,), *[(*step, *more) for step in steps], name="step")

    def link_relation(*more: Literal) -> Join:
        return join((0, 1, 2) if own_links else (1, 2), *[(*link, *more) for link in links], name="link")

    if not _needs_search(link_relation(), pool):
        return
    hints, arity = pool.model.hints, step_relation().arity
    detours = hints.detours if moves[0].schema.action == hints.move else [[]]
    most = min(MAX_TARGETS, max(16, SEARCHED_LINKS // len(pool.tables.table(link_relation()))))
    links_change = any(literal.relation in pool.model.changing for link in links for literal in link)
    passable = _passable(moves[0], step_relation(), pool)
    for cost, target, serves in _targets(moves[0], step_relation(), wanted, pool, most):
        if target.variables != tuple(sorted(target.variables)):
            target = whole(join((0, 1), [target]))
        # In a large problem, a search for each mover that has to be made again after each move is too slow.
        cost += 2.0 if links_change and len(target.variables) == 2 else 0.0
        for rank, obstacles in enumerate(detours):
            free = [obstacle.on(2).negated() for obstacle in obstacles]
            yield cost + 0.2 * rank, Nearest(step_relation(*free), link_relation(*free), target, arity), serves
        # Some places may have to be avoided, or some kind of place kept to.
        for extra, concept in passable if serves and cost < 1 else ():
            yield cost + extra / 2, Nearest(step_relation(), link_relation(concept.on(1)), target, arity), serves


def _renaming(move: Move) -> list[int]:
    """Number an action's arguments so that the mover is 0, the origin 1 and the destination 2."""
    numbers = {move.mover: 0, move.origin: 1, move.destination: 2}
    return [numbers.get(i, i + 3) for i in range(move.schema.action.arity)]


def _link(move: Move) -> list[Literal]:
    """Return what the move needs of the way, wherever the mover now is."""
    on_the_way = [lit for lit in move.schema.fluent if move.destination in lit.variables]
    needs = [lit for lit in [*move.schema.static, *on_the_way] if set(lit.variables) - {move.mover}]
    return [literal.on(*_renaming(move)) for literal in connected(needs, {move.origin, move.destination})]


def _needs_search(links: Join, pool: Pool) -> bool:
    """Where every place is next to every other, there is no need."""
    mover = (0,) if links.arity == 3 else ()
    hops = [Literal(links, (*mover, *ends)) for ends in [(1, 2), (2, 3), (1, 3)]]
    far = pool.tables.compute(join((1, 3), [hops[0], hops[1], hops[2].negated()]))
    return any(start != end for start, end in far)


def _targets(move: Move, steps: Join, wanted: list[Wanted], pool: Pool, most: int) -> list[tuple[float, Literal, bool]]:
    position, columns = move.position, pool.entry(0, whole(steps)).columns
    place = position.arguments.index(move.destination)
    renumbered = [int(i == place) for i in range(len(position.arguments))]
    targets = []
    for one in wanted:
        if one.true and one.predicate == position.relation and place in one.literal.variables:
            own = len(one.literal.variables) == 2
            targets.append((one.cost - 0.01, one.literal.on(*(renumbered if own else [0] * len(renumbered))), True))
    blind = [e for e in pool.concepts if e.literal.positive and e.columns[0] & columns[-1]]
    if move.mover is None:
        blind = [e for e in blind if position.relation not in closure([e.literal.relation])]
    else:
        blind += [e for e in pool.roles if e.columns[0] & columns[0] and e.columns[1] & columns[1]]
    return targets + [(e.cost + 0.5, e.literal, False) for e in sorted(blind, key=lambda e: e.cost)[:most]]


def _passable(move: Move, steps: Join, pool: Pool) -> list[tuple[float, Literal]]:
    places = pool.entry(0, whole(steps)).columns[-1]
    return [
        (concept.cost, concept.literal)
        for concept in pool.simple
        if isinstance(concept.literal.relation, Predicate) and concept.literal.relation.arity == 1
        if concept.columns[0] & places and concept.literal.relation != move.position.relation
    ][:MAX_PASSABLE]
