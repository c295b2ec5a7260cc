"""Goals as facts, and back.

Each conjunct of a goal becomes one `goal(Term)`. The term is an atom, `-atom`, `and(...)`, `or(...)`,
`forall(var(N),Type,Term)` or `exists(var(N),Type,Term)`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from asprl.environment.pddl.model import (
    And,
    Condition,
    Exists,
    Forall,
    Or,
    PddlLiteral,
    bound,
    conjuncts,
    is_variable,
    text_of,
)
from asprl.records import Atom
from asprl.terms import read_term

_MAX_INSTANCES = 100_000
_TRUE, _FALSE = And(), Or()

Members = Callable[[tuple[str, ...]], Sequence[str]]
"""The objects that have any of some types."""
Known = Callable[[Atom], bool | None]
"""Whether a ground atom holds, if no action can change that."""


def goal_facts(goal: Condition, members: Members, known: Known) -> Iterator[str]:
    """A `forall` is spelt out for each object, so that abstractions see plain atoms wherever they can."""
    for conjunct in conjuncts(goal):
        if isinstance(conjunct, Forall):
            variables = [name for name, _ in conjunct.variables]
            types = [members(either) for _, either in conjunct.variables]
            if prod(map(len, types)) <= _MAX_INSTANCES and not _has_forall(conjunct.body):
                for objects in product(*types):
                    instance = _instance(conjunct.body, dict(zip(variables, objects, strict=True)), known)
                    yield from goal_facts(instance, members, known)
                continue
        yield f"goal({_term(conjunct)})"


def read_goal(text: str) -> Condition:
    """Return the condition that the argument of a `goal` fact stands for."""
    return _condition(read_term(text))


def _has_forall(condition: Condition) -> bool:
    """Spelling out one inside another could multiply without bound."""
    if isinstance(condition, And | Or):
        return any(map(_has_forall, condition.parts))
    return isinstance(condition, Forall)


def _instance(condition: Condition, binding: Mapping[str, str], known: Known) -> Condition:
    """Bind variables, and leave out whatever is then settled."""
    match condition:
        case PddlLiteral(atom, positive):
            atom = bound(atom, binding)
            holds = None if any(map(is_variable, atom)) else known(atom)
            return PddlLiteral(atom, positive) if holds is None else _TRUE if holds == positive else _FALSE
        case And(parts) | Or(parts):
            neutral, decisive = (_TRUE, _FALSE) if isinstance(condition, And) else (_FALSE, _TRUE)
            instances = [_instance(part, binding, known) for part in parts]
            left = tuple(instance for instance in instances if instance != neutral)
            return decisive if decisive in left else left[0] if len(left) == 1 else type(condition)(left)
        case Exists(variables, body) | Forall(variables, body):
            return type(condition)(variables, _instance(body, binding, known))


def _term(condition: Condition) -> str:
    match condition:
        case PddlLiteral(atom, positive):
            text = text_of(tuple(f"var({part[1:]})" if is_variable(part) else part for part in atom))
            return text if positive else f"-{text}"
        case And(parts) | Or(parts):
            return text_of(("and" if isinstance(condition, And) else "or", *map(_term, parts)))
        case Exists(variables, body) | Forall(variables, body):
            quantifier = "exists" if isinstance(condition, Exists) else "forall"
            text = _term(body)
            for variable, types in reversed(variables):
                kind = types[0] if len(types) == 1 else text_of(("either", *types))
                text = f"{quantifier}(var({variable[1:]}),{kind},{text})"
            return text


def _condition(term: Any) -> Condition:
    name, *arguments = term if isinstance(term, tuple) else (term,)
    if name in ("and", "or"):
        return (And if name == "and" else Or)(tuple(map(_condition, arguments)))
    if name in ("exists", "forall"):
        (_, number), kind, body = arguments
        variables = ((f"?{number}", kind[1:] if isinstance(kind, tuple) else (kind,)),)
        return (Exists if name == "exists" else Forall)(variables, _condition(body))
    parts = (f"?{argument[1]}" if isinstance(argument, tuple) else argument for argument in arguments)
    return PddlLiteral((name.removeprefix("-"), *parts), not name.startswith("-"))
