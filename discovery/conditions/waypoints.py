"""Things that need help for each move, such as a crate that is pushed. The next place on their way acts as a goal."""

from collections.abc import Hashable, Iterator, Sequence

from asprl.discovery.conditions.goals import Goal, goals_of
from asprl.discovery.conditions.pool import RelationPool
from asprl.discovery.language.joins import Join, connected, holds_somewhere
from asprl.discovery.language.relations import SEARCH_SIZE, Body, Literal, Relation, variables_of, whole
from asprl.discovery.language.tables import Table, Tables, expanded, picker
from asprl.discovery.worlds.effects import DESTINATION, ORIGIN, Move, movements
from asprl.discovery.writing.writer import Writer

_THING, _HERE, _GOAL = range(3)
_SEARCH = """\
% A breadth-first search back from each thing's goal, until it comes to the thing.
{places}(N) :- N = #count {{ Place : {way}(Place,_) }}.
{away}(Thing,Goal,0) :- {route}(Thing,_,Goal).
{away}(Thing,From,D+1) :- {away}(Thing,To,D), {way}(From,To), {route}(Thing,Here,_), {places}(N), D < N,
    not {away}(Thing,Here,D), not {away}(Thing,From,D), not {away}(Thing,From,D-1).
{waypoint}(Thing,To) :- {route}(Thing,Here,_), {away}(Thing,Here,D), {way}(Here,To), {away}(Thing,To,D-1)."""


class Waypoint(Relation, frozen=True):
    """Each thing, with the places that are one move nearer to its goal."""

    routes: Join
    """Each thing, with where it is and where it has to be."""
    ways: Join
    arity: int = 2

    def parts(self) -> Sequence[Relation]:
        return self.routes, self.ways

    def evaluate(self, tables: Tables) -> Table:
        ways_into = tables.index(whole(self.ways), (1,))
        ways_from = tables.index(whole(self.ways), (0,))
        waypoints: Table = {}
        for (thing, here, goal), searching in tables.table(self.routes).items():
            frontier: Table = {(goal,): searching}
            reached = dict(frontier)
            while frontier:
                for (_, place), is_open in ways_from.get((here,), ()):
                    if found := is_open & frontier.get((place,), 0):
                        waypoints[thing, place] = waypoints.get((thing, place), 0) | found
                        searching &= ~found
                frontier = {place: states & searching for place, states in frontier.items() if states & searching}
                frontier = expanded(frontier, ways_into, picker((0,)), lambda _, way: way[:1], reached)
        return waypoints

    def write(self, writer: Writer) -> None:
        own = {"places": writer.shared_name(self, "way_starts"), "away": writer.shared_name(self, "moves_away")}
        read = {"route": writer.names[self.routes], "way": writer.names[self.ways]}
        writer.helpers.append(_SEARCH.format(**own, **read, waypoint=writer.names[self]))

    def stem(self) -> str:
        return "next_place"

    def sources(self, position: int) -> list[tuple[Body, int]]:
        return self.routes.sources(position)

    def shared_sizes(self) -> dict[Hashable, int]:
        return {self: SEARCH_SIZE}


def waypoints(pool: RelationPool) -> Iterator[tuple[Literal, Waypoint]]:
    """Yield the fact that says where a thing (0) is (1), with where it has to be next."""
    for moves in movements(pool.model):
        for goal in goals_of(pool):
            if goal.aim.positive and goal.changed == moves[0].position.relation and all(map(_needs_help, moves)):
                yield from _waypoints_to(goal, moves, pool.tables)


def _needs_help(move: Move) -> bool:
    """Return whether a move needs more than the thing's own position and a free place to go to."""
    others = [need for need in move.schema.fluent if need.relation != move.position.relation]
    return move.mover is not None and any(need.variables != (move.destination,) for need in others)


def _waypoints_to(goal: Goal, moves: Sequence[Move], tables: Tables) -> Iterator[tuple[Literal, Waypoint]]:
    bodies = [_way(move, with_obstacles=False) for move in moves]
    if not all({ORIGIN, DESTINATION} <= variables_of(body) for body in bodies):
        return
    first = moves[0]
    position = first.position.on(*[int(one != first.mover) for one in range(first.schema.action.arity)])
    route = [position.on(_THING, _HERE), Literal(goal.unmet, position.on(_THING, _GOAL).arguments)]
    routes = Join.of((_THING, _HERE, _GOAL), route, name="route")
    ways = Join.of((ORIGIN, DESTINATION), *bodies, name="way")
    is_ever_far = holds_somewhere(tables, whole(routes), Literal(ways, (_HERE, _GOAL), positive=False))
    # Where the way never forks, plain facts say what comes next, and further conditions only mislead the search.
    if is_ever_far and _forks(ways, tables):
        free_ways = ways.with_bodies((ORIGIN, DESTINATION), *[_way(move, with_obstacles=True) for move in moves])
        yield from [(position, Waypoint(routes, own)) for own in dict.fromkeys([ways, free_ways])]


def _way(move: Move, with_obstacles: bool) -> list[Literal]:
    """Return what a move needs of the way, whichever thing takes it."""
    needs = [one for one in move.schema.static if move.mover not in one.variables]
    if with_obstacles:
        needs += [one for one in move.schema.fluent if one.variables == (move.destination,)]
    return [one.on(*move.renaming) for one in connected(needs, {move.origin, move.destination})]


def _forks(ways: Join, tables: Tables) -> bool:
    ends = Join.of((1, 2), [Literal(ways, (0, 1)), Literal(ways, (0, 2))]).evaluate(tables)
    return any(one != other for one, other in ends)
