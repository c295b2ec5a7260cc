"""Rules as data. A rule names an action and puts conditions on its arguments; conditions read relations."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar, Self, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

if TYPE_CHECKING:
    from asprl.discovery.language.tables import Table, Tables
    from asprl.discovery.writing.writer import Writer

RULE_SIZE = 2
"""A rule without conditions is as much to read as this many literals."""
SEARCH_SIZE = 15
"""The same for the text of a breadth-first search."""


class Relation(Struct, frozen=True, cache_hash=True):
    """A set of tuples of objects, which depends on the state alone. Each subclass has an `arity`.

    A subclass must have the first four methods. None has a default, so nothing can pass over a new one in silence.
    The other methods only make programs shorter or easier to read.
    """

    if TYPE_CHECKING:

        @property
        def arity(self) -> int: ...

    is_steady: ClassVar[bool] = False
    """Whether it seldom changes when its parts do, so that what is made from it is worth keeping."""
    variable_names: ClassVar[tuple[str, ...]] = ()
    """For its arguments, where their types give them none."""

    def parts(self) -> "Sequence[Relation]":
        """Return all the relations that `evaluate` reads. A table is reused for as long as these stay the same."""
        raise self._lacks("parts")

    def evaluate(self, tables: "Tables") -> "Table":
        """Return its tuples, each with the states of the batch in which it holds."""
        raise self._lacks("evaluate")

    def write(self, writer: "Writer") -> None:
        """Give the writer the ASP that defines it."""
        raise self._lacks("write")

    def stem(self) -> str:
        """Return a name that says what it is made of."""
        raise self._lacks("stem")

    def _lacks(self, method: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} is a relation, and needs the method {method}.")

    def atom(self, writer: "Writer") -> str:
        """Return how a program spells it, with `{}` for each argument. This is called once."""
        return writer.new_atom(self, writer.words.short_name(self))

    def written_parts(self, writer: "Writer") -> "Sequence[Relation]":
        """Return the relations that its ASP reads."""
        return self.parts()

    def sources(self, position: int) -> "list[tuple[Body, int]]":
        """Return bodies, each with the variable that an argument comes from. They give variables their names."""
        return []

    def shared_sizes(self) -> dict[Hashable, int]:
        """Return the sizes of texts that it needs, and that are written once for all relations with the same key."""
        return {}

    def flattened(self, literal: "Literal") -> "Literal":
        """Return a literal of this relation with its helpers spelt out, so that each part can be dropped by itself."""
        return literal

    def plainer(self, literal: "Literal") -> "Iterator[Literal]":
        """Yield simpler literals to try in place of one of this relation."""
        return iter(())

    @classmethod
    def plainer_together(cls, relations: Sequence[Self]) -> "Iterator[dict[Relation, Relation]]":
        """Yield replacements to try for several of a list's relations at once, because they share a part."""
        return iter(())


class Literal(Struct, frozen=True, cache_hash=True):
    """A relation applied to numbered variables. `None` is the anonymous variable."""

    relation: Relation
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

    def flattened(self) -> "Literal":
        return self.relation.flattened(self)

    def plainer(self) -> Iterator["Literal"]:
        return self.relation.plainer(self)


Body: TypeAlias = tuple[Literal, ...]


class Predicate(Relation, frozen=True, order=True):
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
    def constant(self) -> str | None:
        """For a predicate such as `{}=table`, the one object that it holds of."""
        return self.pattern.removeprefix("{}=") if self.pattern.startswith("{}=") else None

    @property
    def aim(self) -> Literal | None:
        """For goals, what is to hold. It is negative for the likes of `goal(-at({},{}))`."""
        match = re.fullmatch(r"goal\((-?)([a-z].*)\)", self.pattern)
        if not match:
            return None
        return Literal(Predicate(match[2], self.arity), tuple(range(self.arity)), positive=not match[1])

    def parts(self) -> Sequence[Relation]:
        return ()

    def evaluate(self, tables: "Tables") -> "Table":
        return tables.facts.get(self, {})

    def write(self, writer: "Writer") -> None:
        """The state defines it."""

    def stem(self) -> str:
        return "_".join(self.words[1:] if self.is_type else self.words)

    def atom(self, writer: "Writer") -> str:
        return f"{{}} = {self.constant}" if self.constant else self.pattern


class Rule(Struct, frozen=True, cache_hash=True):
    """Matches the admissible actions of one predicate whose arguments (variables 0, 1, ...) meet all conditions."""

    action: Predicate
    conditions: Body = ()


Rules: TypeAlias = tuple[Rule, ...]
"""A decision list: the first rule that matches any action decides."""
Atom: TypeAlias = tuple[Predicate, tuple[str, ...]]
"""A fact or an action, as its predicate and its objects."""


def whole(relation: Relation) -> Literal:
    """Return the relation applied to the variables 0, 1, ..."""
    return Literal(relation, tuple(range(relation.arity)))


def variables_of(body: Iterable[Literal]) -> set[int]:
    return {variable for literal in body for variable in literal.variables}


def closure(
    relations: Iterable[Relation], parts_of: Callable[[Relation], Iterable[Relation]] = lambda one: one.parts()
) -> Iterator[Relation]:
    """Yield the relations and all that they are made of, each once, and parts first."""
    seen: set[Relation] = set()

    def visit(relation: Relation) -> Iterator[Relation]:
        if relation not in seen:
            seen.add(relation)
            for part in parts_of(relation):
                yield from visit(part)
            yield relation

    for relation in relations:
        yield from visit(relation)


def relations_of(rules: Rules) -> list[Relation]:
    return list(closure([literal.relation for rule in rules for literal in rule.conditions]))


def size(rules: Rules) -> int:
    """Return how much there is to read: rules and literals, with each helper and each shared text counted once."""
    helpers = 0
    shared: dict[Hashable, int] = {}
    for relation in relations_of(rules):
        helpers += len(relation.parts())
        shared |= relation.shared_sizes()
    return helpers + sum(shared.values()) + sum([RULE_SIZE + len(rule.conditions) for rule in rules])
