"""Relations that plain ASP rules define. Most kinds of condition are joins, and so need no evaluator of their own."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Self

from msgspec.structs import replace

from asprl.discovery.language.relations import Body, Literal, Relation, variables_of
from asprl.discovery.language.tables import Picker, Table, Tables, picker

if TYPE_CHECKING:
    from asprl.discovery.writing.writer import Writer

_LONGEST_STEM = 39


class Join(Relation, frozen=True):
    """The values of the first `arity` variables for which one of the bodies holds."""

    arity: int
    bodies: tuple[Body, ...]
    name: str = ""
    """What it stands for, where that is known from how it was made."""
    note: str = ""
    """A comment, where the name does not say enough."""

    @classmethod
    def of(cls, head: Iterable[int], *bodies: Iterable[Literal], **fields: str) -> Self:
        """Make one over the `head` variables. The others are renumbered, or anonymous if they occur once."""
        return cls(0, (), **fields).with_bodies(head, *bodies)

    def with_bodies(self, head: Iterable[int], *bodies: Iterable[Literal]) -> Self:
        first = tuple(head)
        distinct = dict.fromkeys([_renumbered(first, tuple(dict.fromkeys(body))) for body in bodies])
        return replace(self, arity=len(first), bodies=tuple(distinct))

    @property
    def is_open(self) -> bool:
        """Whether its body may be changed or spelt out. That of a named helper may not, or the name would lie."""
        return len(self.bodies) == 1 and not self.name

    def parts(self) -> Sequence[Relation]:
        return [literal.relation for body in self.bodies for literal in body]

    def evaluate(self, tables: Tables) -> Table:
        first, *others = [joined(tables, body, self.arity) for body in self.bodies]
        for other in others:
            for row, states in other.items():
                first[row] = first.get(row, 0) | states
        return first

    def write(self, writer: "Writer") -> None:
        writer.define(self, self.bodies, self.note)

    def stem(self) -> str:
        if self.name:
            return self.name
        words = [("" if literal.positive else "not_") + literal.relation.stem() for literal in self.bodies[0]]
        if len("_".join(words)) > _LONGEST_STEM:
            words = list(dict.fromkeys([words[0], words[-1]]))
        return "_".join(words)

    def sources(self, position: int) -> list[tuple[Body, int]]:
        return [(body, position) for body in self.bodies]

    def flattened(self, literal: Literal) -> Literal:
        if not self.is_open:
            return literal
        body: Body = ()
        for part in map(Literal.flattened, self.bodies[0]):
            first_free = count_variables(body + self.bodies[0])
            body += spelt_out(part, first_free) if is_inlinable(part) else (part,)
        return self._applied(literal, body)

    def plainer(self, literal: Literal) -> Iterator[Literal]:
        if not self.is_open:
            return
        [body] = self.bodies
        for rest in shorter_bodies(body):
            yield self._applied(literal, rest)
        for position, part in enumerate(body):
            for plainer in part.plainer():
                changed = (*body[:position], plainer, *body[position + 1 :])
                if _is_safe(changed):
                    yield self._applied(literal, changed)

    def _applied(self, literal: Literal, body: Body) -> Literal:
        """Return a literal of this relation with another body, over the arguments that this body still uses."""
        used = variables_of(body)
        head = [i for i, argument in enumerate(literal.arguments) if i in used and argument is not None]
        changed = self.with_bodies(head, body)
        arguments = tuple([literal.arguments[i] for i in head])
        first, *others = changed.bodies[0]
        if not others and count_variables((first,)) <= len(head):
            return replace(first.on(*arguments), positive=first.positive == literal.positive)
        return Literal(changed, arguments, literal.positive)


def holds_somewhere(tables: Tables, *body: Literal) -> bool:
    """Return whether the literals hold together in some state of the batch."""
    return bool(Join.of((), body).evaluate(tables))


def connected(literals: Iterable[Literal], variables: set[int]) -> list[Literal]:
    """Return the literals that share a variable with `variables`, directly or through others, or have none."""
    literals = list(literals)
    reached = set(variables)
    for _ in literals:
        reached |= variables_of([literal for literal in literals if reached & set(literal.variables)])
    return [literal for literal in literals if set(literal.variables) <= reached]


def is_inlinable(literal: Literal) -> bool:
    """Return whether a literal can be replaced by its relation's body. A negated one cannot."""
    return literal.positive and isinstance(literal.relation, Join) and literal.relation.is_open


def spelt_out(literal: Literal, first_free: int) -> Body:
    """Return the body of an inlinable literal, with its own variables numbered from `first_free`."""
    assert isinstance(literal.relation, Join)
    [body] = literal.relation.bodies
    given = [*literal.arguments, *[None] * count_variables(body)]
    return tuple([part.on(*[first_free + i if a is None else a for i, a in enumerate(given)]) for part in body])


def count_variables(body: Body) -> int:
    return 1 + max(variables_of(body), default=-1)


def shorter_bodies(body: Body, head: Iterable[int] = ()) -> Iterator[Body]:
    """Yield the safe bodies that have one literal less."""
    for position in reversed(range(len(body))):
        rest = body[:position] + body[position + 1 :]
        if rest and _is_safe(rest, head):
            yield rest


def _is_safe(body: Body, head: Iterable[int] = ()) -> bool:
    bound = variables_of([literal for literal in body if literal.positive])
    return bound >= {*head, *variables_of(body)}


def _renumbered(head: tuple[int, ...], body: Body) -> Body:
    uses = [a for literal in body for a in literal.arguments if a is not None]
    order = list(dict.fromkeys([*head, *[a for a in uses if uses.count(a) > 1]]))
    numbers = [order.index(a) if a in order else None for a in range(max(uses, default=-1) + 1)]
    return tuple([literal.on(*numbers) for literal in body])


def joined(tables: Tables, body: Body, arity: int) -> Table:
    """Return the values of the first `arity` variables for which the body holds."""
    rows: Table = {(): tables.everywhere}
    for literal, known, key, kept in _plan(body, arity):
        grown: Table = {}
        if known is None:
            table = tables.where(literal)
            for row, states in rows.items():
                there = table.get(key(row), 0)
                both = states & (there if literal.positive else ~there)
                if both:
                    new = kept(row)
                    grown[new] = grown.get(new, 0) | both
        else:
            index = tables.index(literal, known)
            for row, states in rows.items():
                for more, there in index.get(key(row), ()):
                    both = states & there
                    if both:
                        new = kept(row + more)
                        grown[new] = grown.get(new, 0) | both
        rows = grown
        if not rows:
            break
    return rows


class _JoinStep(NamedTuple):
    literal: Literal
    known: tuple[int, ...] | None
    """The literal's columns that are bound before it. None if all are, which makes it a test."""
    key: Picker
    kept: Picker


@lru_cache(maxsize=1 << 13)
def _plan(body: Body, arity: int) -> list[_JoinStep]:
    """Order a body: tests first, then what is most bound. A variable is dropped once nothing needs it."""
    steps = []
    left = list(body)
    bound: list[int] = []
    while left:
        tests = [literal for literal in left if set(literal.variables) <= set(bound)]
        sources = [literal for literal in left if literal.positive]
        literal = tests[0] if tests else max(sources, key=lambda source: len(set(source.variables) & set(bound)))
        left.remove(literal)
        known = tuple([i for i, variable in enumerate(literal.variables) if variable in bound])
        key = picker(tuple([bound.index(literal.variables[i]) for i in known]))
        columns = bound if tests else [*bound, *literal.variables]
        needed = {*range(arity), *variables_of(left)}
        bound = sorted(needed & set(columns))
        steps.append(_JoinStep(literal, None if tests else known, key, picker(tuple(map(columns.index, bound)))))
    return steps
