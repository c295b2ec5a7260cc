"""From plado's syntax trees to checked conditions and effects. Every name must have been declared."""

import re
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

from plado import pddl

from asprl.environment.pddl.model import (
    EQUALS,
    Amount,
    And,
    Arithmetic,
    Condition,
    Effect,
    Exists,
    Forall,
    Literal,
    Names,
    Or,
    Probabilistic,
    Reward,
    Variables,
    When,
    negated,
)
from asprl.environment.pddl.syntax import TOTALS, Word, number
from asprl.errors import nearest, shortened
from asprl.records import Atom

Scope = Mapping[str, str]
_ARITHMETIC = {pddl.Sum: "+", pddl.Subtraction: "-", pddl.Product: "*", pddl.Division: "/"}
_ROUNDING = 1e-6


def spellings(names: Iterable[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """Give each PDDL name a distinct ASP name that is not taken. Those that need no change choose first."""
    used = {"not", *taken}
    plain = {str(name): _plain(name) for name in names}
    result = {}
    for name in sorted(plain, key=lambda name: (plain[name] != name or name in used, name)):
        spelling = plain[name]
        while spelling in used:
            spelling += "_"
        used.add(spelling)
        result[name] = spelling
    return result


def _plain(name: str) -> str:
    text = re.sub(r"[^a-z0-9_]", lambda odd: "_" if odd[0].isascii() else f"u{ord(odd[0]):x}", name)
    return text if text[0].isalpha() else f"n{text}"


def declared(kind: str, word: Word, known: Mapping[str, str]) -> str:
    """Return a name's spelling in the facts, or refuse it."""
    if word not in known:
        advice = nearest(word, list(known)[:5000]) or " Declare it, or check the spelling."
        raise word.fault(f"unknown {kind} {shortened(word)}.{advice}")
    return known[word]


def types_of(definition: Any, types: Mapping[str, str]) -> tuple[str, ...]:
    """Return the type of a parameter or object, or those that its `either` lists."""
    word = definition.type_name
    if word in types:
        return (types[word],)
    return tuple(declared("type", word.respelt(name), types) for name in word.split() or ["(either)"])


class Formulas:
    """Reads the formulas of one file."""

    def __init__(self, names: Names, parameters: Mapping[str, Variables], objects: Mapping[str, str]) -> None:
        self._names, self._parameters, self._objects = names, parameters, objects
        self._numbers = count(1)

    def variables(self, definitions: Iterable[Any], scope: Scope) -> tuple[Variables, Scope]:
        """Return new variables, and the scope that includes them."""
        new: dict[str, str] = {}
        variables = []
        for definition in definitions:
            if definition.name in new:
                raise definition.name.fault(f"the variable {shortened(definition.name)} is declared twice.")
            new[definition.name] = f"?{next(self._numbers)}"
            variables.append((new[definition.name], types_of(definition, self._names.types)))
        return tuple(variables), {**scope, **new}

    def atom(self, tree: Any, scope: Scope) -> Atom:
        name, arguments = tree.name, [argument.name for argument in tree.arguments]
        if name == "=":
            return (EQUALS, *(self._argument(argument, scope) for argument in arguments))
        if isinstance(tree, pddl.FunctionCall):
            spelling = declared("function", name, self._names.functions)
        else:
            spelling = declared("predicate", name, self._names.predicates)
        self.check_arity(name, spelling, len(arguments))
        return (spelling, *(self._argument(argument, scope) for argument in arguments))

    def check_arity(self, name: Word, spelling: str, given: int) -> None:
        arity = len(self._parameters[spelling])
        if given != arity:
            raise name.fault(f"{shortened(name)} takes {arity} argument{'' if arity == 1 else 's'}, not {given}.")

    def condition(self, tree: Any, scope: Scope, near: Word) -> Condition:
        """`near` is where a fault is reported if it has no name of its own."""
        match tree:
            case None | pddl.Truth():
                return And()
            case pddl.Atom():
                return Literal(self.atom(tree, scope))
            case pddl.Negation():
                return negated(self.condition(tree.sub_formula, scope, near))
            case pddl.Conjunction() | pddl.Disjunction():
                parts = tuple(self.condition(part, scope, near) for part in tree.sub_formulas)
                return And(parts) if isinstance(tree, pddl.Conjunction) else Or(parts)
            case pddl.Exists() | pddl.Forall():
                variables, scope = self.variables(tree.parameters, scope)
                body = self.condition(tree.sub_formula, scope, near)
                return Exists(variables, body) if isinstance(tree, pddl.Exists) else Forall(variables, body)
        word: Word = getattr(tree.lhs, "name", near)
        raise word.unsupported("numeric fluents")

    def effects(self, tree: Any, scope: Scope, near: Word) -> tuple[Effect, ...]:
        match tree:
            case pddl.AtomEffect():
                return (Literal(self.atom(tree, scope)),)
            case pddl.NegativeEffect():
                return (Literal(self.atom(tree.atom, scope), False),)
            case pddl.ConjunctiveEffect():
                return tuple(effect for part in tree.effects for effect in self.effects(part, scope, near))
            case pddl.ConditionalEffect():
                return (When((), self.condition(tree.condition, scope, near), self.effects(tree.effect, scope, near)),)
            case pddl.UniversalEffect():
                variables, scope = self.variables(tree.parameters, scope)
                # With the condition beside the variables, a join finds the objects that it holds for.
                return tuple(
                    When(variables + effect.variables, effect.condition, effect.effects)
                    if isinstance(effect, When)
                    else When(variables, And(), (effect,))
                    for effect in self.effects(tree.effect, scope, near)
                )
            case pddl.ProbabilisticEffect():
                return (self._probabilistic(tree.outcomes, scope, near),)
        total = tree.variable.name
        if total not in TOTALS or tree.variable.arguments:
            raise total.unsupported("numeric fluents")
        amount = self._amount(tree.expression, scope)
        gains = isinstance(tree, pddl.IncreaseEffect) == (total == "reward")
        return (Reward(amount if gains else Arithmetic("-", 0.0, amount)),)

    def _argument(self, word: Word, scope: Scope) -> str:
        return declared("variable", word, scope) if word[0] == "?" else declared("object", word, self._objects)

    def _probabilistic(self, outcomes: Iterable[Any], scope: Scope, near: Word) -> Probabilistic:
        branches, left = [], 1.0
        for outcome in outcomes:
            word = outcome.probability.value_str
            probability = number(word)
            left -= probability
            if probability < 0 or left < -_ROUNDING:
                raise word.fault("probabilities must not be negative, and must sum to at most 1.")
            effects = self.effects(outcome.effect, scope, near)
            if probability:
                branches.append((probability, effects))
        return Probabilistic((*branches, (left, ())) if left > _ROUNDING else tuple(branches))

    def _amount(self, tree: Any, scope: Scope) -> Amount:
        if isinstance(tree, pddl.NumericConstant):
            return number(tree.value_str)
        if isinstance(tree, pddl.FunctionCall):
            if tree.name in TOTALS:
                raise tree.name.unsupported("numeric fluents")
            return self.atom(tree, scope)
        return Arithmetic(_ARITHMETIC[type(tree)], self._amount(tree.lhs, scope), self._amount(tree.rhs, scope))
