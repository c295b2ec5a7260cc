"""A user's helpers and lines in the rule language, so that they are played in thousands of states at once.

That is hundreds of times as quick as the solver, but takes only a part of ASP.
"""

import operator
from collections import ChainMap
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from asprl.abstraction_service import syntax
from asprl.abstraction_service.syntax import ANONYMOUS, Aggregate, Atom, Comparison, Expression, Operation, Variable
from asprl.discovery.language.counts import AtLeast
from asprl.discovery.language.facts import is_number
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Literal, Predicate, Relation, closure, variables_of
from asprl.discovery.language.tables import Table, Tables
from asprl.discovery.scorecards.lines import ANY_ACTION, Scorecard, ScoreLine
from asprl.experiments.discovering.scorecards.reading import POINTS, UserLine, UserProgram, arguments_of, predicate_of
from asprl.terms import signature

if TYPE_CHECKING:
    from asprl.discovery.writing.writer import Writer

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


class Unplayable(Exception):
    """The argument names what the rule language cannot say."""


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


class BatchedProgram:
    """A user's program in the rule language, or `Unplayable` is raised.

    `shown` are the signatures of the helpers that new lines may read.
    """

    def __init__(self, users: UserProgram, shown: Sequence[str]) -> None:
        if syntax.parse(users.text).directives:
            raise Unplayable("a directive")
        self._rules = users.helpers
        self._helpers: dict[str, Helper] = {}
        self._open: list[str] = []
        self.scorecard: Scorecard = {self._line(line): line.points for line in users.lines}
        self.helpers = [self._helper(name) if name in self._rules else predicate_of(name) for name in shown]

    def _helper(self, name: str) -> Helper:
        if name not in self._helpers:
            self._open.append(name)
            clauses = [self._clause(arguments_of(rule.heads[0].term), rule) for rule in self._rules[name]]
            self._open.pop()
            self._helpers[name] = Helper(predicate_of(name), tuple(clauses))
        return self._helpers[name]

    def _line(self, line: UserLine) -> ScoreLine:
        rule, *pooled = line.rules
        if pooled:
            raise Unplayable("a pool in a line")
        action, _, why = arguments_of(rule.heads[0].term)
        own = (action,) if isinstance(action, Variable) else arguments_of(action)
        each = tuple(dict.fromkeys(syntax.variables(why)))
        clause = self._clause((*own, *each, *([] if line.factor is None else [line.factor])), rule)
        return ScoreLine(
            ANY_ACTION if isinstance(action, Variable) else predicate_of(signature(action)),
            (Literal(clause, tuple(range(clause.arity))),),
            each=tuple(range(len(own), len(own) + len(each))),
            factor=None if line.factor is None else clause.arity - 1,
            unit=line.unit,
            name=line.name,
        )

    def _clause(self, head: tuple[Expression, ...], rule: syntax.Rule) -> _Clause:
        if rule.kind != "normal":
            raise Unplayable("a choice")
        names: list[Variable] = []
        body = [self._literal(part, names) for part in rule.body if isinstance(part, Atom)]
        bound = {names[variable] for variable in variables_of([one for one in body if one.positive])}
        if set(names) - bound:
            raise Unplayable("a negated atom with a computed argument")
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
        if signature(term) == "admissible/1" and not isinstance(arguments_of(term)[0], Variable):
            [term] = arguments_of(term)
        name = signature(term)
        arguments = arguments_of(term)
        relation: Relation = predicate_of(name)
        if name in (POINTS, "cTop/1"):
            raise Unplayable(f"the fact {name}")
        if name in self._open and (name != self._open[-1] or atom.negations):
            raise Unplayable("recursion through negation or through several predicates")
        if name in self._rules and name not in self._open:
            relation = self._helper(name)
        if name == "type/2":
            if not isinstance(arguments[1], str):
                raise Unplayable("a type that is a variable")
            relation = Predicate(f"type({{}},{arguments[1]})", 1)
            arguments = arguments[:1]
        if not all(isinstance(one, Variable | int | str) for one in arguments):
            raise Unplayable("a computed or compound argument in a body")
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
        raise Unplayable("this aggregate or condition")


def _require_plain(terms: Sequence[Expression], bound: set[Variable]) -> None:
    for term in terms:
        if isinstance(term, Operation) and term.operator in _OPERATORS:
            _require_plain(term.operands, bound)
        elif not (isinstance(term, int | str) or term in bound):
            raise Unplayable("a compound term, an interval or an equation that has to be solved")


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
