"""A program as plain Python data, read with `clingo.ast`.

An expression is a ground term (see `asprl.terms`) that may also hold variables and operations.
"""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, TypeAlias, TypeVar

import clingo
from clingo import ast
from clingo.ast import ASTType

from asprl import watchdog
from asprl.abstraction_service import atoms
from asprl.abstraction_service.backend import helper, solving
from asprl.cache import Cache
from asprl.errors import AsprlError
from asprl.programs import blanked, position, statements
from asprl.terms import Term, read_term, show

T = TypeVar("T")
_DEEPEST = 40
"""A term that is nested deeper, operations included, is left to clingo."""


@dataclass(frozen=True)
class Variable:
    name: str


@dataclass(frozen=True)
class Operation:
    """Arithmetic, an interval `..`, or `@` for a call that only clingo can judge."""

    operator: str
    operands: tuple["Expression", ...]


Expression: TypeAlias = int | str | tuple[Any, ...] | Variable | Operation
ANONYMOUS = Variable("_")


@dataclass(frozen=True)
class Atom:
    term: Expression
    line: int
    negations: int = 0


@dataclass(frozen=True)
class Comparison:
    """A chain such as 1 < X <= 5."""

    terms: tuple[Expression, ...]
    operators: tuple[str, ...]
    negations: int = 0


@dataclass(frozen=True)
class Conditional:
    literal: Atom | Comparison
    condition: tuple[Atom | Comparison, ...]


@dataclass(frozen=True)
class Aggregate:
    """Each guard (operator, bound) reads `value operator bound`. In `{ ... }`, the elements are `counted`."""

    function: str
    guards: tuple[tuple[str, Expression], ...]
    elements: tuple[tuple[tuple[Expression, ...], tuple[Atom | Comparison, ...]], ...] = ()
    counted: tuple[Conditional, ...] = ()
    negations: int = 0


BodyLiteral: TypeAlias = Atom | Comparison | Conditional | Aggregate


@dataclass(frozen=True)
class Rule:
    """A statement without pools. Of a guess or a weak constraint, only the parts are kept."""

    kind: Literal["normal", "constraint", "guess", "weak"]
    heads: tuple[Atom, ...]
    body: tuple[BodyLiteral, ...]
    text: str
    terms: tuple[Expression, ...] = ()
    """The bounds of a guess, or the weight, priority and terms of a weak constraint."""

    def reads(self) -> Iterator[Atom]:
        for literal in self.body:
            yield from atoms_in(literal)


@dataclass(frozen=True)
class Statement:
    """A rule as written, and the rules that its pools stand for."""

    text: str
    line: int
    rules: tuple[Rule, ...]


@dataclass
class Syntax:
    statements: list[Statement] = field(default_factory=list)
    facts: list[tuple[Term, int]] = field(default_factory=list)
    """Plain ground facts and their lines."""
    constants: dict[str, Term] = field(default_factory=dict)
    definitions: list[str] = field(default_factory=list)
    constant_values: list[Statement] = field(default_factory=list)
    """Each #const, as a rule that has only its unevaluated term."""
    declared: set[str] = field(default_factory=set)
    """The signatures in #defined."""
    directives: list[tuple[str, int]] = field(default_factory=list)
    """Whatever else there is, such as #external or a theory, with its line."""

    def heads(self) -> Iterator[Atom]:
        yield from (Atom(fact, line) for fact, line in self.facts)
        yield from (head for statement in self.statements for rule in statement.rules for head in rule.heads)

    def reads(self) -> Iterator[Atom]:
        """Yield the atoms in bodies and conditions."""
        for statement in self.statements:
            for rule in statement.rules:
                yield from (atom for atom in rule.reads() if not any(atom is head for head in rule.heads))

    def substituted(self, atom: Term) -> Term:
        """Apply #const to a fact, as clingo does."""
        if not self.constants or not isinstance(atom, tuple):
            return atom
        return (atom[0], *map(self._substituted_term, atom[1:]))

    def _substituted_term(self, term: Term) -> Term:
        if isinstance(term, str) and (value := self.constants.get(term.removeprefix("-"))) is not None:
            if term[0] == "-":
                raise Unreadable(f"the fact holds {term}, and #const defines {term[1:]}")
            return value
        return self.substituted(term)


class Unreadable(Exception):
    """Valid for clingo, but outside what this module describes."""


@lru_cache(maxsize=8)
def parse(text: str) -> Syntax:
    """Read a program, or raise its first error. The result is shared, and must not be changed."""
    return _guarded(_parse, text)


@lru_cache(maxsize=8)
def checked_code(text: str) -> str:
    """Return a program without comments and output directives, or raise its first error."""
    return _guarded(solving.checked_code, text)


def _guarded(read: Callable[[str], T], text: str) -> T:
    """Even in reading a program, clingo evaluates terms and expands pools, which may crash or never end."""
    if watchdog.self_guarding:
        outer = watchdog.current
        watchdog.current = outer or (time.monotonic(), None)
        try:
            return read(text)
        finally:
            watchdog.current = outer
    try:
        return helper.call(read, text)
    except helper.HelperStopped as stop:
        name = position(text, 2).rpartition(":")[0]
        reason = stop.reason if stop.code == "solver_crashed" else "It passed the limits of a solve. Is a pool huge?"
        raise AsprlError.at(name, f"the program could not be read. {reason}", "bad_program") from None


def _parse(text: str) -> Syntax:
    code, facts = _without_facts(checked_code(text))
    nodes: list[ast.AST] = []
    ast.parse_string(code, nodes.append)
    syntax = Syntax(definitions=[str(node) for node in nodes if node.ast_type == ASTType.Definition])
    _resolve_constants(syntax)
    reader, in_base = _SyntaxReader(syntax), True
    try:
        syntax.facts = [(syntax.substituted(fact), line) for fact, line in facts]
    except Unreadable as reason:
        syntax.directives.append((str(reason), 1))
    for node in nodes:
        kind, source, line = node.ast_type, str(node), node.location.begin.line
        try:
            if kind == ASTType.Program:
                in_base = source == "#program base."
            elif kind == ASTType.Defined:
                syntax.declared.add(source.removeprefix("#defined ").removesuffix("."))
            elif kind in (ASTType.Rule, ASTType.Minimize) and in_base:
                key = (source, line, *syntax.definitions)
                statement = _read.get(key) or Statement(source, line, tuple(map(reader.rule, node.unpool())))
                syntax.statements.append(_read.keep(key, statement))
            elif kind == ASTType.Definition:
                rule = Rule("weak", (), (), source, (reader.term(node.value),))
                syntax.constant_values.append(Statement(source, line, (rule,)))
            elif in_base:
                raise Unreadable(source.split()[0])
        except (Unreadable, AsprlError, RecursionError) as reason:
            syntax.directives.append((str(reason), line))
    return syntax


_read: Cache[tuple[str | int, ...], Statement] = Cache(20_000)
"""Walking clingo's tree takes milliseconds a rule, and a program is read again once the service has added to it."""


def _without_facts(code: str) -> tuple[str, list[tuple[Term, int]]]:
    """Take out the plain ground facts, of which there may be very many, and return them with their lines."""
    if re.search(r"#theory|#program(?!\s+base\s*\.)", code):
        return code, []
    pieces, facts, done, line = [], [], 0, 1
    for start, statement in statements(code):
        if (fact := _fact(statement)) is not None:
            line += code.count("\n", done, start)
            facts.append((fact, line))
            pieces += [code[done:start], blanked(statement)]
            done, line = start + len(statement), line + statement.count("\n")
    return "".join([*pieces, code[done:]]), facts


def atoms_in(literal: BodyLiteral) -> Iterator[Atom]:
    match literal:
        case Atom():
            yield literal
        case Conditional():
            for part in (literal.literal, *literal.condition):
                yield from atoms_in(part)
        case Aggregate():
            for inner in (
                *literal.counted,
                *(part for _, condition in literal.elements for part in condition),
            ):
                yield from atoms_in(inner)


def variables(expression: Expression) -> Iterator[Variable]:
    if isinstance(expression, Variable):
        yield expression
    elif isinstance(expression, tuple | Operation):
        for part in expression if isinstance(expression, tuple) else expression.operands:
            yield from variables(part)


def written(expression: Expression) -> str:
    """Return an expression for a message, with its operations left out."""

    def plain(part: Expression) -> Term:
        if isinstance(part, tuple):
            return tuple(map(plain, part))
        return part.name if isinstance(part, Variable) else "..." if isinstance(part, Operation) else part

    return show(plain(expression))


def _fact(source: str) -> Term | None:
    try:
        return None if re.search(r"[:{]", source) else atoms.read(source[:-1])
    except AsprlError:
        return None


def _resolve_constants(syntax: Syntax) -> None:
    if syntax.definitions:
        control = clingo.Control(["--warn=none"])
        control.add(" ".join(syntax.definitions))
        control.ground()
        for definition in syntax.definitions:
            name = definition.split()[1]
            try:
                syntax.constants[name] = read_term(str(control.get_const(name)))
            except (AsprlError, RuntimeError):
                syntax.directives.append((f"#const {name} has no value", 1))


_COMPARISONS = (">", "<", "<=", ">=", "!=", "=")
_MIRRORED = {">": "<", "<": ">", "<=": ">=", ">=": "<=", "!=": "!=", "=": "="}
_BINARY = ("^", "?", "&", "+", "-", "*", "/", "\\", "**")
_UNARY = ("neg", "~", "abs")
_FUNCTIONS = ("count", "sum", "sum+", "min", "max")


class _SyntaxReader:
    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax

    def rule(self, node: ast.AST) -> Rule:
        body, text = tuple(map(self._literal, node.body)), str(node)
        if node.ast_type == ASTType.Minimize:
            return Rule("weak", (), body, text, tuple(map(self.term, (node.weight, node.priority, *node.terms))))
        head = node.head
        if head.ast_type == ASTType.Literal:
            literal = self._simple(head)
            if isinstance(literal, Atom) and not literal.negations:
                return Rule("normal", (literal,), body, text)
            if str(head) == "#false":
                return Rule("constraint", (), body, text)
            elements = [Conditional(literal, ())]
        elif head.ast_type == ASTType.HeadAggregate:
            elements = [self._conditional(element.condition) for element in head.elements]
        elif head.ast_type in (ASTType.Aggregate, ASTType.Disjunction):
            elements = list(map(self._conditional, head.elements))
        else:
            raise Unreadable("a theory atom")
        heads = tuple(e.literal for e in elements if isinstance(e.literal, Atom) and not e.literal.negations)
        # Bounds and minimality depend on whatever else derives a head's atoms, so a guess reads them too.
        body = (*body, Aggregate("head", (), counted=tuple(elements)))
        has_bounds = head.ast_type in (ASTType.Aggregate, ASTType.HeadAggregate)
        guards = (head.left_guard, head.right_guard) if has_bounds else ()
        return Rule("guess", heads, body, text, tuple(self.term(guard.term) for guard in guards if guard))

    def _literal(self, node: ast.AST) -> BodyLiteral:
        if node.ast_type == ASTType.ConditionalLiteral:
            return self._conditional(node)
        atom = node.atom
        if atom.ast_type == ASTType.TheoryAtom:
            raise Unreadable("a theory atom")
        if atom.ast_type not in (ASTType.Aggregate, ASTType.BodyAggregate):
            return self._simple(node)
        guards = []
        if left := atom.left_guard:
            guards.append((_MIRRORED[_COMPARISONS[left.comparison]], self.term(left.term)))
        if right := atom.right_guard:
            guards.append((_COMPARISONS[right.comparison], self.term(right.term)))
        if atom.ast_type == ASTType.Aggregate:
            return Aggregate("count", tuple(guards), (), tuple(map(self._conditional, atom.elements)), node.sign)
        elements = [(tuple(map(self.term, e.terms)), tuple(map(self._simple, e.condition))) for e in atom.elements]
        return Aggregate(_FUNCTIONS[atom.function], tuple(guards), tuple(elements), (), node.sign)

    def _conditional(self, node: ast.AST) -> Conditional:
        return Conditional(self._simple(node.literal), tuple(map(self._simple, node.condition)))

    def _simple(self, node: ast.AST) -> Atom | Comparison:
        atom = node.atom
        if atom.ast_type == ASTType.SymbolicAtom:
            symbol = atom.symbol
            return Atom(self._atom(symbol), symbol.location.begin.line, node.sign)
        if atom.ast_type == ASTType.BooleanConstant:
            return Comparison((0, 0), ("=" if atom.value else "!=",), node.sign)
        guards = list(atom.guards)
        terms = (self.term(atom.term), *(self.term(guard.term) for guard in guards))
        return Comparison(terms, tuple(_COMPARISONS[guard.comparison] for guard in guards), node.sign)

    def _atom(self, node: ast.AST, sign: str = "") -> Expression:
        if node.ast_type == ASTType.UnaryOperation:
            return self._atom(node.argument, "-")
        if node.ast_type == ASTType.SymbolicTerm:
            return sign + str(node.symbol)
        name: str = sign + node.name
        return (name, *map(self.term, node.arguments)) if node.arguments else name

    def term(self, node: ast.AST, depth: int = 0) -> Expression:
        if depth > _DEEPEST:
            raise Unreadable(f"a term that is nested more than {_DEEPEST} deep")

        def part(inner: ast.AST) -> Expression:
            return self.term(inner, depth + 1)

        match node.ast_type:
            case ASTType.Variable:
                return Variable(node.name)
            case ASTType.SymbolicTerm:
                term = read_term(str(node.symbol))
                return self._syntax.constants.get(term, term) if isinstance(term, str) else term
            case ASTType.Function:
                name, arguments = node.name, tuple(map(part, node.arguments))
                if node.external:
                    return Operation("@", arguments)
                return (name, *arguments) if arguments or not name else self._syntax.constants.get(name, name)
            case ASTType.UnaryOperation:
                operator, operand = _UNARY[node.operator_type], part(node.argument)
                if operator == "neg" and isinstance(operand, int) and operand > -(2**31):
                    return -operand
                return Operation(operator, (operand,))
            case ASTType.BinaryOperation:
                return Operation(_BINARY[node.operator_type], (part(node.left), part(node.right)))
            case ASTType.Interval:
                return Operation("..", (part(node.left), part(node.right)))
        raise Unreadable(f"the term {node}")
