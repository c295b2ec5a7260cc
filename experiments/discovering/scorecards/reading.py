"""Reads a user's helpers and scorecard into the rule language, so that they are played in thousands of states at once.

The user's text itself is what is stored. These relations only stand in for it during the search.
"""

import operator
import re
from collections import ChainMap
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from asprl.abstraction_service import syntax
from asprl.abstraction_service.syntax import ANONYMOUS, Aggregate, Atom, Comparison, Expression, Operation, Variable
from asprl.discovery.language.counts import AtLeast
from asprl.discovery.language.facts import is_number
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Literal, Predicate, Relation, closure, variables_of
from asprl.discovery.language.tables import Table, Tables
from asprl.discovery.scorecards.lines import ANY_ACTION, Scorecard, ScoreLine
from asprl.errors import AsprlError
from asprl.programs import position, statements, without_comments
from asprl.terms import signature

if TYPE_CHECKING:
    from asprl.discovery.writing.writer import Writer

POINTS = "cPoints/3"
_LEADING_NUMBER = re.compile(r"\s*(-?\s*\d+)")
_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: int(left / right),
    "neg": operator.neg,
    "abs": abs,
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class _Unplayable(Exception):
    """The argument names what the search cannot evaluate."""


class _Clause(Relation, frozen=True):
    """The values of `head` where the atoms hold, and then the comparisons. `names` are those of the atoms' columns."""

    head: tuple[Expression, ...]
    atoms: Join
    names: tuple[Variable, ...]
    comparisons: tuple[Comparison, ...] = ()

    @property
    def arity(self) -> int:
        return len(self.head)

    def parts(self) -> Sequence[Relation]:
        return (self.atoms,)

    def evaluate(self, tables: Tables) -> Table:
        table: Table = {}
        for row, states in tables.table(self.atoms).items():
            values = {name: int(one) if is_number(one) else one for name, one in zip(self.names, row, strict=True)}
            try:
                if all(_holds(comparison, values) for comparison in self.comparisons):
                    head = tuple([str(_value(term, values)) for term in self.head])
                    table[head] = table.get(head, 0) | states
            except (TypeError, ZeroDivisionError):
                pass  # Where arithmetic is undefined, a rule does not apply.
        return table

    def stem(self) -> str:
        return "clause"


class Helper(Relation, frozen=True):
    """A predicate that the user's text defines. Its clauses may read it in turn, as `predicate`."""

    predicate: Predicate
    clauses: tuple[_Clause, ...]

    @property
    def arity(self) -> int:
        return self.predicate.arity

    def parts(self) -> Sequence[Relation]:
        return self.clauses

    def evaluate(self, tables: Tables) -> Table:
        is_recursive = self.predicate in closure(self.clauses)
        table: Table = {}
        while True:
            before = dict(table)
            for clause in self.clauses:
                for row, states in tables.table(clause).items():
                    table[row] = table.get(row, 0) | states
            if table == before or not is_recursive:
                return table
            tables = Tables(ChainMap({self.predicate: dict(table)}, dict(tables.facts)), tables.everywhere)

    def write(self, writer: "Writer") -> None:
        """The user's text defines it."""

    def written_parts(self, writer: "Writer") -> Sequence[Relation]:
        return ()

    def atom(self, writer: "Writer") -> str:
        return self.predicate.pattern

    def stem(self) -> str:
        return self.predicate.stem()


class _Written(NamedTuple):
    """Where a line's points stand in the text: a number, or if `is_whole_term` a term to multiply."""

    points: int
    statement: int
    start: int
    end: int
    is_whole_term: bool


class UserProgram:
    """`hidden` are the names of the world's facts that its simulations do not show."""

    def __init__(self, text: str, hidden: Collection[str]) -> None:
        self.text = text
        self._hidden = hidden
        self._rules: dict[str, list[tuple[int, syntax.Rule]]] = {}
        """By the signature of their head, each with its offset in the text."""
        self._helpers: dict[str, Helper] = {}
        self._open: list[str] = []
        self._code = without_comments(text)
        constants = " ".join(syntax.parse(text).definitions)
        for offset, code in statements(self._code):
            parsed = syntax.parse(f"{constants} {code}" if not code.startswith("#") else "")
            facts = [syntax.Rule("normal", (Atom(fact, 1),), (), code) for fact, _ in parsed.facts]
            for rule in [*facts, *[rule for statement in parsed.statements for rule in statement.rules]]:
                for head in rule.heads:
                    self._rules.setdefault(signature(head.term), []).append((offset, rule))
        self._written: dict[ScoreLine, _Written] = {}
        for offset, rule in self._rules.get(POINTS, []):
            self._located(offset, self._read_line, offset, rule)

    @property
    def scorecard(self) -> Scorecard:
        return {line: written.points for line, written in self._written.items()}

    @property
    def signatures(self) -> list[str]:
        return [name for name in self._rules if name != POINTS]

    def with_points(self, scorecard: Scorecard) -> str:
        """Return the text with other points, also in the comment above each line. A line that is left out gets 0."""
        text = self.text
        for line, old in reversed(self._written.items()):
            points = scorecard.get(line, 0)
            if points != old.points:
                term = f"{points}*({text[old.start : old.end].strip()})" if old.is_whole_term else str(points)
                above = len(self._code[: old.statement].rstrip())
                said = re.sub(rf"(?<=: ){re.escape(f'{old.points:+}')}\b", f"{points:+}", text[above : old.statement])
                text = text[:above] + said + text[old.statement : old.start] + term + text[old.end :]
        return text

    def helper(self, name: str) -> Helper:
        if name not in self._helpers:
            self._open.append(name)
            clauses = [self._located(at, self._clause, _arguments(r.heads[0].term), r) for at, r in self._rules[name]]
            self._open.pop()
            self._helpers[name] = Helper(_predicate(self._rules[name][0][1].heads[0].term), tuple(clauses))
        return self._helpers[name]

    def _located(self, offset: int, read: Callable[..., Any], *arguments: object) -> Any:
        try:
            return read(*arguments)
        except _Unplayable as what:
            reason = f"the search for a scorecard cannot evaluate {what}. docs/scorecards.md lists what it can."
            raise AsprlError.at(position(self.text, self.text.count("\n", 0, offset) + 1), reason) from None

    def _read_line(self, offset: int, rule: syntax.Rule) -> None:
        action, worth, why = _arguments(rule.heads[0].term)
        start, end = _second_argument(self._code, offset)
        if any(written.statement == offset for written in self._written.values()):
            raise _Unplayable("a pool in a line")
        points, factor, unit = _split(worth)
        number = _LEADING_NUMBER.match(self._code, start)
        if points is None or not number:
            written = _Written(1, offset, start, end, is_whole_term=True)
            factor = worth
            unit = 1
        else:
            written = _Written(points, offset, *number.span(1), is_whole_term=False)
        own = (action,) if isinstance(action, Variable) else _arguments(action)
        each = tuple(dict.fromkeys(syntax.variables(why)))
        clause = self._clause((*own, *each, *([] if factor is None else [factor])), rule)
        line = ScoreLine(
            ANY_ACTION if isinstance(action, Variable) else _predicate(action),
            (Literal(clause, tuple(range(clause.arity))),),
            each=tuple(range(len(own), len(own) + len(each))),
            factor=None if factor is None else clause.arity - 1,
            unit=unit,
            name=f"{syntax.written(why)} {offset}",
        )
        self._written[line] = written

    def _clause(self, head: tuple[Expression, ...], rule: syntax.Rule) -> _Clause:
        if rule.kind != "normal":
            raise _Unplayable("a choice")
        names: list[Variable] = []
        body = [self._literal(part, names) for part in rule.body if isinstance(part, Atom)]
        bound = {names[variable] for variable in variables_of([one for one in body if one.positive])}
        if set(names) - bound:
            raise _Unplayable("a negated atom with a computed argument")
        others = [part for part in rule.body if not isinstance(part, Atom | Comparison)]
        body += [self._count(part, names) for part in others]
        comparisons = tuple([part for part in rule.body if isinstance(part, Comparison)])
        for comparison in comparisons:
            first, *rest = comparison.terms
            _require_plain(rest, bound)
            if comparison.operators == ("=",) and isinstance(first, Variable):
                bound.add(first)
            _require_plain([first], bound)
        _require_plain(head, bound)
        return _Clause(head, Join.of(range(len(names)), body), tuple(names), comparisons)

    def _literal(self, atom: Atom, names: list[Variable]) -> Literal:
        """Add its variables to `names`."""
        term = atom.term
        if signature(term) == "admissible/1" and not isinstance(_arguments(term)[0], Variable):
            [term] = _arguments(term)
        name = signature(term)
        arguments = _arguments(term)
        relation: Relation = _predicate(term)
        if name.partition("/")[0] in self._hidden:
            raise _Unplayable(f"the fact {name}")
        if name in self._open and (name != self._open[-1] or atom.negations):
            raise _Unplayable("recursion through negation or through several predicates")
        if name in self._rules and name not in self._open:
            relation = self.helper(name)
        if name == "type/2":
            if not isinstance(arguments[1], str):
                raise _Unplayable("a type that is a variable")
            relation = Predicate(f"type({{}},{arguments[1]})", 1)
            arguments = arguments[:1]
        if not all(isinstance(one, Variable | int | str) for one in arguments):
            raise _Unplayable("a computed or compound argument in a body")
        if not all(isinstance(one, Variable) for one in arguments):
            columns = tuple([Variable(str(place)) for place in range(len(arguments))])
            pairs = list(zip(columns, arguments, strict=True))
            tests = tuple([Comparison(pair, ("=",)) for pair in pairs if not isinstance(pair[1], Variable)])
            atoms = Join.of(range(len(columns)), [Literal(relation, tuple(range(len(columns))))])
            relation = _Clause(columns, atoms, columns, tests)
        named = [one if isinstance(one, Variable) and one != ANONYMOUS else None for one in arguments]
        names += [one for one in dict.fromkeys(named) if one and one not in names]
        return Literal(relation, tuple([names.index(one) if one else None for one in named]), atom.negations != 1)

    def _count(self, aggregate: object, outer: list[Variable]) -> Literal:
        match aggregate:
            case Aggregate("count", ((">=" | ">" as sign, int(bound)),), ((terms, conditions),), (), 0):
                names = list(outer)
                body = [self._literal(part, names) for part in conditions if isinstance(part, Atom)]
                own = sorted(variables_of(body) & set(range(len(outer))))
                counted = [names.index(term) for term in terms if term in names[len(outer) :]]
                is_safe = variables_of(body) == variables_of([one for one in body if one.positive])
                least = bound + (sign == ">")
                if is_safe and least > 0 and len(body) == len(conditions) and len(counted) == len(terms):
                    return Literal(AtLeast(len(own), Join.of([*own, *counted], body), least), tuple(own))
        raise _Unplayable("this aggregate or condition")


def _arguments(term: Expression) -> tuple[Expression, ...]:
    return term[1:] if isinstance(term, tuple) else ()


def _predicate(term: Expression) -> Predicate:
    name, _, arity = signature(term).partition("/")
    return Predicate(f"{name}({','.join(['{}'] * int(arity))})" if int(arity) else name, int(arity))


def _split(worth: Expression) -> tuple[int | None, Expression | None, int]:
    """Take `3`, `3*V` or `3*V/1000` apart into the points, the factor and the unit."""
    match worth:
        case int(points):
            return points, None, 1
        case Operation("*", (int(points), factor)):
            return points, factor, 1
        case Operation("/", (Operation("*", (int(points), factor)), int(unit))) if unit > 0:
            return points, factor, unit
    return None, worth, 1


def _second_argument(code: str, offset: int) -> tuple[int, int]:
    """Return where the second argument of the atom at `offset` starts and ends."""
    depth = 0
    commas = []
    for place in range(offset, len(code)):
        depth += (code[place] == "(") - (code[place] == ")")
        if code[place] == "," and depth == 1:
            commas.append(place)
        if len(commas) == 2:
            break
    return commas[0] + 1, commas[1]


def _require_plain(terms: Sequence[Expression], bound: set[Variable]) -> None:
    for term in terms:
        if isinstance(term, Operation) and term.operator in _OPERATORS:
            _require_plain(term.operands, bound)
        elif not (isinstance(term, int | str) or term in bound):
            raise _Unplayable("a compound term, an interval or an equation that has to be solved")


def _value(term: Expression, values: dict[Variable, Any]) -> Any:
    if isinstance(term, Operation):
        return _OPERATORS[term.operator](*[operator.index(_value(part, values)) for part in term.operands])
    return values[term] if isinstance(term, Variable) else term


def _holds(comparison: Comparison, values: dict[Variable, Any]) -> bool:
    """An equation gives its value to a variable on the left that has none. Numbers come before names."""
    first = comparison.terms[0]
    if isinstance(first, Variable) and first not in values:
        values[first] = _value(comparison.terms[1], values)
    keys = [(isinstance(value, str), value) for value in [_value(term, values) for term in comparison.terms]]
    holds = all(_OPERATORS[sign](*keys[place : place + 2]) for place, sign in enumerate(comparison.operators))
    return holds != (comparison.negations == 1)
