"""Things that have to change vehicles on the way to their goal, as a parcel goes by truck, plane and truck again."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import ClassVar, NamedTuple

from asprl.discovery.conditions.goals import Goal, goals_of
from asprl.discovery.conditions.pool import RelationPool
from asprl.discovery.language.joins import Join, connected, holds_somewhere, joined
from asprl.discovery.language.relations import Body, Literal, Relation, variables_of, whole
from asprl.discovery.language.tables import Table, Tables, expanded, picker
from asprl.discovery.worlds.effects import ActionSchema, Move, movements
from asprl.discovery.writing.writer import Writer

_THING, _NEXT, _HERE, _GOAL, _OTHER, _RIDES, _FEWER = range(7)
_FURTHER_RIDES = """\
{meets}(Vehicle,Other) :- {serves}(Vehicle,Place), {serves}(Other,Place).
{vehicles}(N) :- N = #count {{ Vehicle : {serves}(Vehicle,_) }}.
{rides}(Goal,Vehicle,D+1) :- {rides}(Goal,Other,D), {meets}(Vehicle,Other), {vehicles}(N), D < N,
    not {rides}(Goal,Vehicle,D), not {rides}(Goal,Vehicle,D-1)."""


class Serves(Join, frozen=True):
    """Each vehicle, with the places that it can come to."""

    is_steady: ClassVar[bool] = True


class Rides(Relation, frozen=True):
    """For each goal's place and each vehicle, the fewest rides that lead there if that vehicle is the first."""

    serves: Serves
    goals: Literal
    arity: int = 3
    variable_names: ClassVar[tuple[str, ...]] = "Goal", "Vehicle", "Rides"

    @property
    def last(self) -> Body:
        """That a vehicle (1) serves a goal's place (0)."""
        return self.goals, Literal(self.serves, (1, 0))

    def parts(self) -> Sequence[Relation]:
        return self.serves, self.goals.relation

    def evaluate(self, tables: Tables) -> Table:
        meets = Join.of((0, 1), [Literal(self.serves, (0, 2)), Literal(self.serves, (1, 2))])
        links = tables.index(whole(meets), (1,))
        frontier = joined(tables, self.last, 2)
        reached = dict(frontier)
        rides: Table = {}
        count = 1
        while frontier:
            rides |= {(*row, count): states for row, states in frontier.items()}
            frontier = expanded(frontier, links, picker((1,)), lambda row, link: (row[0], link[0]), reached)
            count += 1
        return rides

    def write(self, writer: Writer) -> None:
        names = {name: writer.shared_name(self, name) for name in ("meets", "vehicles")}
        writer.helpers += [
            "% The fewest rides to each goal's place, by the vehicle that is taken first.",
            writer.clause(f"{writer.names[self]}({{}},{{}},1)", (0, 1), self.last, named={0: "Goal", 1: "Vehicle"}),
            _FURTHER_RIDES.format(**names, serves=writer.names[self.serves], rides=writer.names[self]),
        ]

    def stem(self) -> str:
        return "rides"

    def sources(self, position: int) -> list[tuple[Body, int]]:
        return [(self.last, position)] if position < 2 else []


class OneFewer(Relation, frozen=True):
    """Each number of rides, after the number that is one less."""

    rides: Rides
    arity: int = 2
    variable_names: ClassVar[tuple[str, ...]] = "Fewer", "Rides"

    def parts(self) -> Sequence[Relation]:
        return [self.rides]

    def evaluate(self, tables: Tables) -> Table:
        counts = tables.where(Literal(self.rides, (None, None, 0)))
        return {(count - 1, count): tables.everywhere for (count,) in counts}

    def write(self, writer: Writer) -> None:
        """It is built in."""

    def stem(self) -> str:
        return "one_fewer"

    def atom(self, writer: Writer) -> str:
        return "{} = {}-1"


class NextLeg(Join, frozen=True):
    """Each thing, with the vehicle to take or the place to get out at, on a route with the fewest rides."""


class _Carrying(NamedTuple):
    """How a thing is carried. Each literal is over the thing (0) and where it is (1)."""

    waits: Literal
    aboard: Literal
    vehicle_at: Relation


def next_legs(pool: RelationPool) -> Iterator[tuple[Literal, NextLeg]]:
    """Yield, where some thing must change vehicles, each fact that a next leg makes true, and for which objects."""
    moves = {group[0].position.relation: group for group in movements(pool.model)}
    for goal in goals_of(pool):
        carryings = [
            one for schema in pool.model.schemas for one in _carryings(goal, schema) if one.vehicle_at in moves
        ]
        own_moves = [move for at in dict.fromkeys([one.vehicle_at for one in carryings]) for move in moves[at]]
        if carryings and (serves := _served(own_moves, pool.tables)):
            yield from _legs(goal, carryings, serves, pool.tables)


def _carryings(goal: Goal, schema: ActionSchema) -> Iterator[_Carrying]:
    """Yield the ways in which an action takes a thing from its place into something that is at the same place."""
    for old, new, beside in product(schema.deleted, schema.added, schema.fluent):
        are_pairs = all(len(one.variables) == 2 == len(one.arguments) for one in (old, new, beside))
        things = set(old.variables) & set(new.variables)
        if not (goal.aim.positive and old.relation == goal.changed != new.relation and are_pairs and things):
            continue
        if set(beside.variables) == set(old.variables) ^ set(new.variables):
            numbers = [int(variable not in things) for variable in range(schema.action.arity)]
            yield _Carrying(old.on(*numbers), new.on(*numbers), beside.relation)


def _served(moves: Sequence[Move], tables: Tables) -> Serves | None:
    """Return the places that each vehicle can come to, or None if some take more than one move."""
    bodies = list(map(_destinations, moves))
    if not all(bodies):
        return None
    serves = Serves.of((0, 1), *bodies, name="serves")
    for move in moves:
        start, end = [Literal(serves, (move.mover, place)) for place in (move.origin, move.destination)]
        if holds_somewhere(tables, start, _position(move, None), *_needs(move), end.negated()):
            return None
    return serves


def _needs(move: Move) -> list[Literal]:
    return connected(move.schema.static, set(move.position.variables))


def _position(move: Move, place: int | None) -> Literal:
    return move.position.on(*[place if one == move.destination else one for one in range(move.schema.action.arity)])


def _destinations(move: Move) -> list[Literal]:
    """Return a body over the vehicle (0) and a place, or an empty one if nothing fixed says where it can go.

    If it can, the body does without where the vehicle now is, so that the routes are found only once.
    """
    body = [one for one in _needs(move) if move.origin not in one.variables]
    if not any(set(one.variables) >= set(move.position.variables) for one in body):
        body = [_position(move, move.origin), *_needs(move)]
    if move.destination not in variables_of(body):
        return []
    numbers = {move.mover: 0, move.destination: 1}
    return [one.on(*[numbers.get(a, 2 + a) for a in range(move.schema.action.arity)]) for one in body]


def _legs(goal: Goal, carryings: Sequence[_Carrying], serves: Serves, tables: Tables) -> list[tuple[Literal, NextLeg]]:
    waits = carryings[0].waits
    aboard = list(dict.fromkeys([carrying.aboard for carrying in carryings]))
    asked = Literal(goal.predicate, waits.arguments)
    rides = Rides(serves, asked.on(None, 0))
    fewer = Literal(OneFewer(rides), (_FEWER, _RIDES))
    arrives = [asked.on(_THING, _NEXT), Literal(serves, (_HERE, _NEXT))]
    changes = [
        asked.on(_THING, _GOAL),
        Literal(rides, (_GOAL, _HERE, _RIDES)),
        fewer,
        Literal(rides, (_GOAL, _OTHER, _FEWER)),
        Literal(serves, (_HERE, _NEXT)),
        Literal(serves, (_OTHER, _NEXT)),
    ]
    stops = [[one.on(_THING, _HERE), *body] for one in aboard for body in (arrives, changes)]
    stop = NextLeg.of((_THING, _NEXT), *stops, name="next_stop")
    if not holds_somewhere(tables, whole(stop), asked.negated()):
        return []
    unmet = Literal(goal.unmet, waits.arguments).on(_THING, _GOAL)
    comes = [waits.on(_THING, _HERE), unmet, Literal(serves, (_NEXT, _HERE)), Literal(rides, (_GOAL, _NEXT, _RIDES))]
    option = Join.of((_THING, _NEXT, _RIDES), comes, name="could_take")
    is_best = [Literal(option, (_THING, _NEXT, _RIDES)), fewer, Literal(option, (_THING, None, _FEWER), False)]
    vehicle = NextLeg.of((_THING, _NEXT), is_best, name="next_vehicle")
    return [(waits, stop), *[(one, vehicle) for one in aboard]]
