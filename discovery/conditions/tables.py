"""Evaluates relations in many states at once.

A table maps a tuple of objects to an integer with one bit for each state, set where the tuple is in the relation.
So a join over thousands of small states takes about as many operations as in one. A lone state is a batch of one.
"""

from collections.abc import Callable, Hashable, Mapping
from functools import cache, lru_cache
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias, TypeVar

from asprl.discovery.conditions.language import Body, Join, Literal, Nearest, Predicate, Reach, Relation

Row: TypeAlias = tuple[Any, ...]
Table: TypeAlias = dict[Row, int]
Index: TypeAlias = dict[Row, list[tuple[Row, int]]]
Picker: TypeAlias = Callable[[Row], Row]
T = TypeVar("T")


@cache
def picker(positions: tuple[int, ...]) -> Picker:
    """Return a function that takes these positions of a row, as a tuple."""
    if len(positions) > 1:
        return itemgetter(*positions)
    return itemgetter(slice(positions[0], positions[0] + 1) if positions else slice(0))


class Tables:
    """The relations of a batch of states. `everywhere` has the bit of each state set."""

    def __init__(self, facts: Mapping[Predicate, Table], everywhere: int) -> None:
        self.facts = facts
        self.everywhere = everywhere
        self.cache: dict[Hashable, Any] = {}

    def remembered(self, relation: Relation, key: Hashable, compute: Callable[[], T]) -> T:
        """Return what is computed from `relation` alone, computing it once."""
        value: T | None = self.cache.get(key)
        if value is None:
            value = self.cache[key] = compute()
        return value

    def table(self, relation: Relation) -> Table:
        if isinstance(relation, Predicate):
            return self.facts.get(relation, {})
        return self.remembered(relation, relation, lambda: self.compute(relation))

    def where(self, literal: Literal) -> Table:
        """Return the table of a literal's atom, whatever its sign, over `literal.variables`."""
        shape = _shape(literal.arguments)
        if shape is None:
            return self.table(literal.relation)
        key = literal.relation, shape
        return self.remembered(literal.relation, key, lambda: _projected(self.table(literal.relation), shape))

    def compute(self, relation: Relation) -> Table:
        """Return a relation's table without keeping it."""
        match relation:
            case Join():
                first, *others = [self._joined(body, relation.arity) for body in relation.bodies]
                for other in others:
                    for row, states in other.items():
                        first[row] = first.get(row, 0) | states
                return first
            case Reach():
                return self._reach(relation)
            case Nearest():
                return self._nearest(relation)
        return self.table(relation)

    def _index(self, literal: Literal, known: tuple[int, ...]) -> Index:
        """Group a literal's rows by the columns `known`."""

        def compute() -> Index:
            key, index = picker(known), Index()
            for row, states in self.where(literal).items():
                index.setdefault(key(row), []).append((row, states))
            return index

        return self.remembered(literal.relation, (literal.relation, _shape(literal.arguments), known), compute)

    def _joined(self, body: Body, arity: int) -> Table:
        rows: Table = {(): self.everywhere}
        for literal, known, key, kept in _plan(body, arity):
            grown: Table = {}
            if known is None:
                table = self.where(literal)
                for row, states in rows.items():
                    there = table.get(key(row), 0)
                    if both := states & (there if literal.positive else ~there):
                        new = kept(row)
                        grown[new] = grown.get(new, 0) | both
            else:
                index = self._index(literal, known)
                for row, states in rows.items():
                    for more, there in index.get(key(row), ()):
                        if both := states & there:
                            new = kept(row + more)
                            grown[new] = grown.get(new, 0) | both
            rows = grown
            if not rows:
                break
        return rows

    def _reach(self, relation: Reach) -> Table:
        end = relation.link.variables.index(1)
        links, start = self._index(relation.link, (end,)), picker((1 - end,))
        frontier = self.where(relation.target)
        reached: Table = dict(frontier) if relation.inclusive else {}
        while frontier:
            frontier = _expanded(frontier, links, picker((0,)), lambda _, link: start(link), reached)
        return reached

    def _nearest(self, relation: Nearest) -> Table:
        steps, target = self.table(relation.steps), self.where(relation.target)
        own_links, own_target = relation.links.arity == 3, len(relation.target.variables) == 2
        links = self._index(Literal(relation.links, tuple(range(relation.links.arity))), (0, 2) if own_links else (1,))
        frontier = target
        if own_links and not own_target:
            movers = dict.fromkeys([step[0] for step in steps])
            frontier = {(mover, *place): states for mover in movers for place, states in target.items()}
        of_step = picker((0, 1) if own_links or own_target else (relation.arity - 1,))
        key = picker((0, 1) if own_links else (int(own_target),))
        reached, nearest, unanswered = dict(frontier), Table(), self.everywhere
        while frontier:
            answered = 0
            for step, states in steps.items():
                if both := states & frontier.get(of_step(step), 0):
                    nearest[step] = nearest.get(step, 0) | both
                    answered |= both
            unanswered &= ~answered
            frontier = {row: left for row, states in frontier.items() if (left := states & unanswered)}
            frontier = _expanded(frontier, links, key, lambda row, link: (*row[:-1], link[-2]), reached)
        return nearest


def _expanded(frontier: Table, links: Index, key: Picker, follow: Callable[[Row, Row], Row], reached: Table) -> Table:
    """Take one step of a breadth-first search. What is new is returned, and added to `reached`."""
    found: Table = {}
    for row, states in frontier.items():
        for link, there in links.get(key(row), ()):
            other = follow(row, link)
            before = reached.get(other, 0)
            if new := states & there & ~before:
                reached[other] = before | new
                found[other] = found.get(other, 0) | new
    return found


@cache
def _shape(arguments: tuple[int | None, ...]) -> tuple[int | None, ...] | None:
    """For each argument, where its variable first occurs. Nothing if the arguments are distinct variables."""
    shape = tuple([None if a is None else arguments.index(a) for a in arguments])
    return None if shape == tuple(range(len(arguments))) else shape


def _projected(table: Table, shape: tuple[int | None, ...]) -> Table:
    kept = picker(tuple([i for i, first in enumerate(shape) if first == i]))
    repeats = [(i, first) for i, first in enumerate(shape) if first is not None and first != i]
    result: Table = {}
    for row, states in table.items():
        if not repeats or all(row[i] == row[j] for i, j in repeats):
            new = kept(row)
            result[new] = result.get(new, 0) | states
    return result


class _Step(NamedTuple):
    literal: Literal
    known: tuple[int, ...] | None
    """The literal's columns that are bound before it. Nothing if all are, which makes it a test."""
    key: Picker
    kept: Picker


@lru_cache(maxsize=1 << 13)
def _plan(body: Body, arity: int) -> list[_Step]:
    """Order a body: tests first, then what is most bound. A variable is dropped once nothing needs it."""
    steps, left = [], list(body)
    bound: list[int] = []
    while left:
        tests = [literal for literal in left if set(literal.variables) <= set(bound)]
        sources = [literal for literal in left if literal.positive]
        literal = tests[0] if tests else max(sources, key=lambda source: len(set(source.variables) & set(bound)))
        left.remove(literal)
        known = tuple([i for i, variable in enumerate(literal.variables) if variable in bound])
        key = picker(tuple([bound.index(literal.variables[i]) for i in known]))
        columns = bound if tests else [*bound, *literal.variables]
        needed = {*range(arity), *[variable for other in left for variable in other.variables]}
        bound = sorted(needed & set(columns))
        steps.append(_Step(literal, None if tests else known, key, picker(tuple(map(columns.index, bound)))))
    return steps
