"""Rules as data. A rule names an action and puts conditions on its arguments; conditions read relations."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeAlias, TypeGuard

from msgspec import Struct
from msgspec.structs import replace

from asprl.terms import Term, read_term, show

_SEARCH_SIZE = 15
VERBATIM = "_is"
"""A term that is wrapped in this function belongs to a fact's shape, and is no object."""


class Predicate(Struct, frozen=True, cache_hash=True, order=True):
    """The facts or actions of one shape, such as `at({},{})`, `goal(at({},{}))` or `type({},car)`."""

    pattern: str
    arity: int

    @property
    def words(self) -> list[str]:
        return re.findall(r"[a-z][A-Za-z0-9_]*|(?<=[(,])\d+(?=[,)])", self.pattern.replace("-", "not "))

    @property
    def is_type(self) -> bool:
        return self.pattern.startswith("type({},") and self.arity == 1

    @property
    def aim(self) -> "Literal | None":
        """For goals, what is to hold. It is negative for the likes of `goal(-at({},{}))`."""
        if not (match := re.fullmatch(r"goal\((-?)([a-z].*)\)", self.pattern)):
            return None
        return Literal(Predicate(match[2], self.arity), tuple(range(self.arity)), not match[1])


class Literal(Struct, frozen=True, cache_hash=True):
    """A relation applied to numbered variables. `None` is the anonymous variable."""

    relation: "Relation"
    arguments: tuple[int | None, ...]
    positive: bool = True

    @property
    def variables(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys([a for a in self.arguments if a is not None]))

    def negated(self) -> "Literal":
        return Literal(self.relation, self.arguments, not self.positive)

    def on(self, *variables: int | None) -> "Literal":
        """Return the literal with variable i replaced by `variables[i]`."""
        return replace(self, arguments=tuple([None if a is None else variables[a] for a in self.arguments]))


Body: TypeAlias = tuple[Literal, ...]


class Join(Struct, frozen=True, cache_hash=True):
    """The values of the first `arity` variables for which one of the bodies holds."""

    arity: int
    bodies: tuple[Body, ...]
    name: str = ""
    """What it stands for, where that is known from how it was made."""
    serves: str = ""
    """For facts that are wanted because an action needs them, that action's name."""
    note: str = ""
    """A comment, where the name does not say enough."""


class Reach(Struct, frozen=True, cache_hash=True):
    """The objects from which a chain of one or more links (from variable 0 to 1) leads to a target."""

    link: Literal
    target: Literal
    inclusive: bool = False
    """Whether the targets themselves count too."""
    name: str = ""
    note: str = ""
    arity: int = 1


class Nearest(Struct, frozen=True, cache_hash=True):
    """Of the possible steps ([mover,] place), those that end the fewest links ([mover,] from, to) from a target.

    The target is over ([mover,] place). Links and targets without a mover are the same for all.
    """

    steps: Join
    links: Join
    target: Literal
    arity: int

    @property
    def by_mover(self) -> bool:
        """Whether each mover needs a search of its own."""
        return self.links.arity == 3 or len(self.target.variables) == 2


Relation: TypeAlias = Predicate | Join | Reach | Nearest


class Rule(Struct, frozen=True, cache_hash=True):
    """Matches the admissible actions of one predicate whose arguments (variables 0, 1, ...) meet all conditions."""

    action: Predicate
    conditions: Body = ()


Rules: TypeAlias = tuple[Rule, ...]
"""A decision list: the first rule that matches any action decides."""
Atom: TypeAlias = tuple[Predicate, tuple[str, ...]]


def whole(relation: Relation) -> Literal:
    return Literal(relation, tuple(range(relation.arity)))


def join(head: Iterable[int], *bodies: Iterable[Literal], name: str = "", serves: str = "", note: str = "") -> Join:
    """Make a relation over the `head` variables. The others are renumbered, or anonymous if they occur once."""
    first = tuple(head)
    distinct = dict.fromkeys([_renumbered(first, tuple(dict.fromkeys(body))) for body in bodies])
    return Join(len(first), tuple(distinct), name, serves, note)


def _renumbered(head: tuple[int, ...], body: Body) -> Body:
    uses = [a for literal in body for a in literal.arguments if a is not None]
    order = list(dict.fromkeys([*head, *[a for a in uses if uses.count(a) > 1]]))
    numbers = [order.index(a) if a in order else None for a in range(max(uses, default=-1) + 1)]
    return tuple([literal.on(*numbers) for literal in body])


def parts(relation: Relation) -> list[Relation]:
    """Return the relations that one is directly made of."""
    match relation:
        case Join():
            return [literal.relation for body in relation.bodies for literal in body]
        case Reach():
            return [relation.link.relation, relation.target.relation]
        case Nearest():
            return [relation.steps, relation.links, relation.target.relation]
    return []


def closure(relations: Iterable[Relation]) -> Iterator[Relation]:
    """Yield the relations and all that they are made of, each once, and parts first."""
    seen: set[Relation] = set()

    def visit(relation: Relation) -> Iterator[Relation]:
        if relation not in seen:
            seen.add(relation)
            for part in parts(relation):
                yield from visit(part)
            yield relation

    for relation in relations:
        yield from visit(relation)


def relations_of(rules: Rules) -> list[Relation]:
    return list(closure([literal.relation for rule in rules for literal in rule.conditions]))


def is_function(term: Term) -> TypeGuard[tuple[Any, ...]]:
    return isinstance(term, tuple) and term[0] not in ("", "-")


def size(rules: Rules) -> int:
    """Return how much there is to read: rules and literals, with each helper and each search counted once."""
    relations = relations_of(rules)
    searches = {(one.links, one.by_mover) for one in relations if isinstance(one, Nearest)}
    helpers = sum([len(parts(relation)) for relation in relations]) + _SEARCH_SIZE * len(searches)
    return helpers + sum([2 + len(rule.conditions) for rule in rules])


@lru_cache(maxsize=1 << 17)
def read(text: str) -> Atom:
    """Take a fact or an action apart. Named functions belong to its shape; numbers and tuples are objects."""
    term = read_term(text)
    if isinstance(term, tuple) and term[0] == "type" and len(term) == 3:
        return Predicate(f"type({{}},{_escaped(show(term[2]))})", 1), (show(term[1]),)
    if isinstance(term, tuple) and term[0] == "goal" and len(term) == 2 and isinstance(term[1], str):
        return Predicate(_escaped(text), 0), ()
    objects: list[str] = []

    def shape(part: Term) -> str:
        if isinstance(part, tuple) and part[0] == VERBATIM:
            return _escaped(show(part[1]))
        if is_function(part):
            return f"{part[0]}({','.join(map(shape, part[1:]))})"
        objects.append(show(part))
        return "{}"

    pattern = shape(term) if isinstance(term, tuple) else text
    return Predicate(pattern, len(objects)), tuple(objects)


@lru_cache(maxsize=1 << 17)
def readings(text: str, constants: frozenset[str]) -> tuple[Atom, ...]:
    """Return a fact as `read` does, and once more for each constant in it: `at(t,kitchen)` as `at({},kitchen)`."""
    predicate, objects = read(text)
    atoms = [(predicate, objects)]
    for index, name in enumerate(objects):
        if name in constants and not predicate.is_type:
            holes = [name if i == index else "{}" for i in range(len(objects))]
            special = Predicate(predicate.pattern.format(*holes), len(objects) - 1)
            atoms.append((special, objects[:index] + objects[index + 1 :]))
    return tuple(atoms)


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
