"""Finding where an integer wraps at 32 bits, which clingo does without a word.

Each operation gets a probe: a rule that derives its operands wherever they are large, and that nothing reads.

    cost(X*Y) :- size(X), price(Y).
    __asprl_wrap(Line,"*",X,Y) :- size(X), price(Y), X or Y is large.

After grounding, `solving.wrap_atoms` does those operations again with exact numbers.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from asprl.abstraction_service.syntax import (
    ANONYMOUS,
    Aggregate,
    Atom,
    BodyLiteral,
    Comparison,
    Conditional,
    Expression,
    Operation,
    Rule,
    Statement,
    Variable,
    variables,
)
from asprl.reserved import WRAP
from asprl.terms import show

_LARGE = {"+": 2**30, "-": 2**30, "*": 2**15, "**": 2}
"""An operation cannot wrap while both operands are smaller than this."""
_SUM_UNIT = 1024
"""A sum is probed in these units, in which it does not wrap itself."""
_HUGE_NUMBER = re.compile(r"\d{9}|0x|\*\*")
_Element: TypeAlias = tuple[tuple[Expression, ...], tuple[Atom | Comparison, ...]]


def has_arithmetic(code: str) -> bool:
    return bool(re.search(r"[+*]|(?<!:)-|#sum", code))


class Probes:
    def __init__(self, statements: Iterable[Statement]) -> None:
        probes = [probe for each in statements for rule in each.rules for probe in _probes(rule, each.line)]
        self._all = "".join(dict.fromkeys(text for text, _ in probes))
        self._growing = "".join(dict.fromkeys(text for text, grows in probes if grows))

    def for_input(self, text: str) -> str:
        """Counting in small steps, as most rules do, can wrap only where a huge number is given."""
        return self._all if self._all != self._growing and _HUGE_NUMBER.search(text) else self._growing


def _probes(rule: Rule, line: int) -> Iterator[tuple[str, bool]]:
    """Yield each probe, and whether its operation is more than a small step."""
    body = [part for part in rule.body if not (isinstance(part, Aggregate) and part.function == "head")]
    outer = [*rule.terms, *(term for part in body for term in outer_terms(part))]
    if rule.kind == "normal":
        outer.append(rule.heads[0].term)
    scopes: list[tuple[Sequence[Expression], Sequence[BodyLiteral]]] = [(outer, body)]
    plain = [part for part in body if isinstance(part, Atom | Comparison)]
    for terms, condition in (element for part in rule.body for element in _elements(part)):
        scopes.append(([*terms, *(term for part in condition for term in outer_terms(part))], [*plain, *condition]))
    shared = set(variables(tuple(outer)))
    for expressions, literals in scopes:
        for operation in _operations(tuple(expressions)):
            others = [part for part in literals if operation not in _operations(outer_terms(part))]
            if (context := _context(set(variables(operation)), others, shared)) is not None:
                yield _probe(line, operation, context)
    for total in body:
        if isinstance(total, Aggregate) and total.function in ("sum", "sum+"):
            others = [part for part in body if part is not total]
            if _assigned(total) and (context := _context(_inner(total) & shared, others, shared)) is not None:
                yield _sum_probe(line, total, context), True


def _probe(line: int, operation: Operation, context: list[str]) -> tuple[str, bool]:
    operator, operands = operation.operator, operation.operands
    if operator in ("neg", "abs"):
        operator, operands = "-", (0, *operands)
    left, right = map(_term, operands)
    body = [f"__L = {left}", f"__R = {right}", f"(|__L| ? |__R|) / {_LARGE[operator]} != 0", *context]
    is_step = operator in ("+", "-") and any(isinstance(operand, int) and abs(operand) <= 1000 for operand in operands)
    return f'{WRAP}({line},"{operator}",__L,__R) :- {"; ".join(body)}.\n', not is_step


def _sum_probe(line: int, total: Aggregate, context: list[str]) -> str:
    elements = tuple(((Operation("/", (terms[0], _SUM_UNIT)), *terms), rest) for terms, rest in total.elements if terms)
    scaled = _literal(Aggregate(total.function, (("=", Variable("__L")),), elements))
    return f'{WRAP}({line},"*",__L,{_SUM_UNIT}) :- {"; ".join([scaled, "|__L| > 1000", *context])}.\n'


def _context(wanted: set[Variable], literals: Sequence[BodyLiteral], shared: set[Variable]) -> list[str] | None:
    """Return the literals that give values to the `wanted` variables or narrow them, or nothing if some has none."""
    bound: set[Variable] = set()
    usable: dict[BodyLiteral, set[Variable]] = {}
    for _ in literals:
        for part in literals:
            mentioned = set(variables(outer_terms(part))) | (_inner(part) & shared)
            if part not in usable and mentioned - {ANONYMOUS} <= bound | (gives := _gives(part, bound)):
                usable[part] = mentioned - {ANONYMOUS}
                bound |= gives
    if not wanted <= bound - {ANONYMOUS}:
        return None
    connected = set(wanted)
    for _ in usable:
        connected.update(*(mentioned for mentioned in usable.values() if mentioned & connected))
    return [_literal(part) for part, mentioned in usable.items() if mentioned <= connected]


def _gives(literal: BodyLiteral, bound: set[Variable]) -> set[Variable]:
    match literal:
        case Atom(term, _, 0):
            return _matched(term)
        case Comparison((left, right), ("=",), 0):
            sides = ((left, right), (right, left))
            return {v for one, other in sides if set(variables(other)) <= bound for v in _matched(one)}
        case Aggregate():
            return _assigned(literal)
    return set()


def _assigned(aggregate: Aggregate) -> set[Variable]:
    bounds = [] if aggregate.negations else [bound for operator, bound in aggregate.guards if operator == "="]
    return _matched(tuple(bounds))


def _matched(expression: Expression) -> set[Variable]:
    """Return the variables that stand outside any operation."""
    if isinstance(expression, tuple):
        return set().union(*map(_matched, expression))
    return {expression} if isinstance(expression, Variable) else set()


def _operations(expression: Expression) -> Iterator[Operation]:
    if isinstance(expression, Operation) and expression.operator in (*_LARGE, "neg", "abs"):
        yield expression
    if isinstance(expression, tuple | Operation):
        for part in expression if isinstance(expression, tuple) else expression.operands:
            yield from _operations(part)


def outer_terms(literal: BodyLiteral) -> tuple[Expression, ...]:
    """Return the terms of a literal whose variables belong to the whole rule."""
    match literal:
        case Atom():
            return (literal.term,)
        case Comparison():
            return literal.terms
        case Aggregate():
            return tuple(bound for _, bound in literal.guards)
    return ()


def _elements(literal: BodyLiteral) -> list[_Element]:
    if isinstance(literal, Conditional):
        return [(outer_terms(literal.literal), literal.condition)]
    if isinstance(literal, Aggregate):
        return [*literal.elements, *(element for counted in literal.counted for element in _elements(counted))]
    return []


def _inner(literal: BodyLiteral) -> set[Variable]:
    parts = [(terms, *map(outer_terms, condition)) for terms, condition in _elements(literal)]
    return set(variables(tuple(parts)))


def _literal(literal: BodyLiteral) -> str:
    if isinstance(literal, Conditional):
        return f"{_literal(literal.literal)} : {_condition(literal.condition)}"
    if isinstance(literal, Atom):
        text = _term(literal.term)
    elif isinstance(literal, Comparison):
        rest = [f" {sign} {_term(term)}" for sign, term in zip(literal.operators, literal.terms[1:], strict=True)]
        text = _term(literal.terms[0]) + "".join(rest)
    else:
        elements = [f"{','.join(map(_term, terms))} : {_condition(rest)}" for terms, rest in literal.elements]
        name = "" if literal.counted else f"#{literal.function}"
        text = f"{name} {{ {'; '.join([*elements, *map(_literal, literal.counted)])} }}"
        if len(literal.guards) == 2:
            sign, bound = literal.guards[0]
            text = f"{_term(bound)} {sign.translate(str.maketrans('<>', '><'))} {text}"
        text += "".join(f" {sign} {_term(bound)}" for sign, bound in literal.guards[-1:])
    return "not " * literal.negations + text


def _condition(literals: Sequence[Atom | Comparison]) -> str:
    return ", ".join(map(_literal, literals)) or "#true"


def _term(expression: Expression) -> str:
    match expression:
        case Variable(name):
            return name
        case Operation("@", _):
            return "(1/0)"  # Like an external function, it has no value.
        case Operation(operator, (operand,)):
            return {"neg": "(-({}))", "~": "(~({}))", "abs": "|{}|"}[operator].format(_term(operand))
        case Operation(operator, (left, right)):
            return f"(({_term(left)}){operator}({_term(right)}))"
        case (str(name), *arguments):
            return show((name, *map(_term, arguments)))
    return str(expression)
