"""Facts with indexes, and conditions compiled to joins over them. Nothing is grounded in advance.

A query is a Python generator expression. Its source holds only names made here, and the literals of
`repr`, so nothing in a PDDL file can become code.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from types import CodeType
from typing import Any

from asprl.environment.pddl.model import (
    EQUALS,
    And,
    Condition,
    Exists,
    Forall,
    Or,
    PddlLiteral,
    Variables,
    conjuncts,
    is_variable,
    literals,
    negated,
    predicates_in,
)
from asprl.records import Atom

Index = dict[object, set[Atom]]

MAX_ALTERNATIVES = 64
"""A condition is split no further, since each `or` under an `and` multiplies its alternatives."""


class Database:
    def __init__(self, atoms: Iterable[Atom], types: dict[str, set[str]]) -> None:
        self.atoms: dict[str, set[Atom]] = defaultdict(set)
        """By predicate."""
        for atom in atoms:
            self.atoms[atom[0]].add(atom)
        self._types = types
        self._indexes: dict[str, list[tuple[Callable[[Atom], object], Index]]] = defaultdict(list)
        self._names: dict[object, str] = {}
        self._globals: dict[str, Any] = {"distinct": _distinct}

    def add(self, atoms: Iterable[Atom]) -> None:
        for atom in atoms:
            self.atoms[atom[0]].add(atom)
            for key, index in self._indexes[atom[0]]:
                index[key(atom)].add(atom)

    def remove(self, atoms: Iterable[Atom]) -> None:
        for atom in atoms:
            self.atoms[atom[0]].remove(atom)
            for key, index in self._indexes[atom[0]]:
                index[key(atom)].remove(atom)

    def members(self, either: tuple[str, ...]) -> set[str]:
        """Return the objects that have any of the types."""
        return set().union(*(self._types.get(name, ()) for name in either))

    def query(
        self,
        result: Atom,
        variables: Variables,
        condition: Condition,
        given: Sequence[str] = (),
        seed: Atom | None = None,
        restricted: bool = False,
        as_text: bool = False,
    ) -> Callable[..., Iterator[Any]]:
        """Return a function that yields `result` for each binding of the variables that meets the condition.

        Its arguments are the values of the `given` variables; with a `seed`, the atoms that it may match;
        and if `restricted`, the set of objects that the variables may take. The order of results is arbitrary.
        """
        arguments = [*map(_code, given), *(["seeds"] if seed else []), *(["allowed"] if restricted else [])]
        value = _text_code(result) if as_text else _tuple_code(result)
        limited = set(dict(variables)) if restricted else set()
        ways = alternatives(variables, condition, known=set(seed or ()))
        generators = [f"({value} {self._loops(own, body, seed, limited)})" for own, body in ways]
        is_split = [own for own, _ in ways] != [variables]
        results = f"distinct({', '.join(generators)})" if is_split else generators[0]
        source = f"lambda {', '.join(arguments)}: {results}"
        return eval(_compiled(source), self._globals)  # type: ignore[no-any-return]

    def _loops(
        self, variables: Variables, condition: Condition, seed: Atom | None = None, restricted: Set[str] = frozenset()
    ) -> str:
        """Return the clauses of a generator expression. Each conjunct is tested as soon as it can be."""
        free = dict(variables)
        waiting = conjuncts(condition)
        clauses = ["for _ in (0,)"]

        def bind(new: Iterable[str]) -> None:
            for variable in new:
                if variable in restricted:
                    clauses.append(f"if {_code(variable)} in allowed")
                either = free.pop(variable)
                if either != ("object",):
                    clauses.append(f"if {_code(variable)} in {self._type(either)}")

        def scan(atom: Atom, source: str, settled: Sequence[int]) -> None:
            """Loop over atoms, comparing each place that neither the source settles nor binds a variable."""
            new = {atom[place]: place for place in range(1, len(atom)) if atom[place] in free}
            compared = [place for place in range(1, len(atom)) if place not in (*settled, *new.values())]
            targets = ["_"] * len(atom)
            for place in (*compared, *new.values()):
                targets[place] = f"x{len(clauses)}_{place}" if place in compared else _code(atom[place])
            clauses.append(f"for {', '.join(targets)}, in {source}")
            clauses.extend(f"if {targets[place]} == {_code(atom[place])}" for place in compared)
            bind(new)

        if seed:
            scan(seed, "seeds", ())
        while True:
            ready = [part for part in waiting if not any(a in free for atom, _ in literals(part) for a in atom)]
            clauses.extend(f"if {self._test(part)}" for part in ready)
            waiting = [part for part in waiting if part not in ready]
            if not free:
                return " ".join(clauses)
            if joined := self._cheapest(waiting, set(free)):
                waiting.remove(joined)
                places = tuple(place for place, part in enumerate(joined.atom) if place and part not in free)
                scan(joined.atom, self._matches(joined.atom, places), places)
            else:
                variable = next(iter(free))
                clauses.append(f"for {_code(variable)} in {self._type(free[variable])}")
                bind([variable])

    def _cheapest(self, waiting: list[Condition], free: set[str]) -> PddlLiteral | None:
        """Choose the atom with the fewest matches. One that narrows nothing else only multiplies, and goes last."""

        def cost(literal: PddlLiteral) -> tuple[bool, float]:
            new = free.intersection(literal.atom)
            others = (atom for part in waiting if part is not literal for atom, _ in literals(part))
            matches = len(self.atoms[literal.atom[0]]) ** (len(new) / (len(literal.atom) - 1))
            return all(map(new.isdisjoint, others)), matches

        atoms = [part for part in waiting if isinstance(part, PddlLiteral) and _is_joinable(part)]
        return min(atoms, key=cost, default=None)

    def _test(self, condition: Condition) -> str:
        match condition:
            case PddlLiteral(atom, positive) if atom[0] == EQUALS:
                return f"{_code(atom[1])} {'==' if positive else '!='} {_code(atom[2])}"
            case PddlLiteral(atom, positive):
                return f"{_tuple_code(atom)} {'in' if positive else 'not in'} {self._matches(atom, ())}"
            case And(parts):
                return f"({' and '.join(map(self._test, parts)) or True})"
            case Or(parts):
                return f"({' or '.join(map(self._test, parts)) or False})"
            case Exists(variables, body):
                tests = [f"any(True {self._loops(*way)})" for way in alternatives(variables, body)]
                return f"({' or '.join(tests) or False})"
            case Forall(variables, body):
                return f"not {self._test(Exists(variables, negated(body)))}"
        raise AssertionError(condition)

    def _matches(self, atom: Atom, places: tuple[int, ...]) -> str:
        """Return code for the atoms of a predicate that agree with this one in some places."""
        if not places:
            return self._global((atom[0], places), lambda: self.atoms[atom[0]])
        name = self._global((atom[0], places), lambda: self._index(atom[0], places))
        return f"{name}.get(({', '.join(_code(atom[place]) for place in places)}), ())"

    def _index(self, predicate: str, places: tuple[int, ...]) -> Index:
        key = itemgetter(*places)
        index: Index = defaultdict(set)
        for atom in self.atoms[predicate]:
            index[key(atom)].add(atom)
        self._indexes[predicate].append((key, index))
        return index

    def _type(self, either: tuple[str, ...]) -> str:
        return self._global(either, lambda: self.members(either))

    def _global(self, key: object, make: Callable[[], object]) -> str:
        if key not in self._names:
            self._names[key] = f"g{len(self._names)}"
            self._globals[self._names[key]] = make()
        return self._names[key]


def alternatives(
    variables: Variables, condition: Condition, known: Set[str] = frozenset(), recursive: Set[str] = frozenset()
) -> list[tuple[Variables, Condition]]:
    """Split a condition at its `or` and `exists`, so that their atoms are joined rather than tested for all objects.

    It holds where any of the alternatives does, each of which may have further variables. `known` variables have
    values already. A part that reads a `recursive` predicate is split in any case.
    """
    done: list[tuple[Variables, Condition]] = []
    pending = [(variables, conjuncts(condition))]
    while pending:
        own, parts = pending.pop()
        free = set(dict(own)) - known
        room = MAX_ALTERNATIVES - len(done) - len(pending)
        splittable = [part for part in parts if isinstance(part, Exists | Or) and len(_branches(part)) <= room]
        worthwhile = (part for part in splittable if predicates_in(part) & recursive or _narrows(part, parts, free))
        chosen = next(worthwhile, None)
        if chosen is None:
            done.append((own, And(tuple(parts))))
            continue
        rest = [part for part in parts if part is not chosen]
        further = chosen.variables if isinstance(chosen, Exists) else ()
        pending += [(own + further, rest + conjuncts(branch)) for branch in _branches(chosen)]
    return done


def _branches(condition: Exists | Or) -> tuple[Condition, ...]:
    return condition.parts if isinstance(condition, Or) else (condition.body,)


def _narrows(part: Exists | Or, parts: list[Condition], free: set[str]) -> bool:
    """Return whether each branch of a part has atoms to join, over variables that no single atom beside it binds."""
    mentioned = {argument for atom, _ in literals(part) for argument in atom} & free
    beside = [other.atom for other in parts if isinstance(other, PddlLiteral) and _is_joinable(other)]
    if not mentioned or any(mentioned <= set(atom) for atom in beside):
        return False
    return all(
        any(_is_joinable(literal) and not free.isdisjoint(literal.atom) for literal in literals(branch))
        for branch in _branches(part)
    )


def _is_joinable(literal: PddlLiteral) -> bool:
    return literal.positive and literal.atom[0] != EQUALS


def _distinct(*generators: Iterator[Any]) -> Iterator[Any]:
    seen = set()
    for result in chain(*generators):
        if result not in seen:
            seen.add(result)
            yield result


@lru_cache(maxsize=4096)
def _compiled(source: str) -> CodeType:
    return compile(source, "<pddl>", "eval")


def _code(argument: str) -> str:
    return f"v{int(argument[1:])}" if is_variable(argument) else repr(argument)


def _tuple_code(atom: Atom) -> str:
    return f"({''.join(f'{_code(part)}, ' for part in atom)})"


def _text_code(atom: Atom) -> str:
    """The arguments must all be variables."""
    if len(atom) == 1:
        return repr(atom[0])
    return f"{atom[0] + '('!r} f'{','.join('{' + _code(variable) + '}' for variable in atom[1:])})'"
