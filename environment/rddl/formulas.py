"""Checking pyRDDLGym's expression trees, and giving each part its type."""

from collections.abc import Mapping, Sequence
from typing import Any

from asprl.environment.rddl.distributions import DELTAS, DISTRIBUTIONS
from asprl.environment.rddl.functions import FUNCTIONS
from asprl.environment.rddl.model import (
    BOOL,
    DISCRETE,
    INT,
    NUMERIC,
    REAL,
    Aggregation,
    Application,
    Constant,
    Draw,
    Fluent,
    FluentValue,
    Formula,
    ObjectVariable,
    PlacedFormula,
    nested,
)
from asprl.environment.words import declared, fault_at, respelt
from asprl.errors import AsprlError, counted, shortened

MAX_DEPTH = 150
"""Python's stack holds a few calls for each level."""

_LOGICAL = ("^", "|", "~", "=>", "<=>")
_ORDERINGS = ("<", "<=", ">", ">=")
_AGGREGATIONS = dict.fromkeys(("exists", "forall", "sum", "prod", "avg", "min", "max", "argmin", "argmax", *DISCRETE))
_KINDS = {BOOL: "a truth value", INT: "a whole number", REAL: "a real number"}

Scope = Mapping[str, str]
"""The type of each variable that is bound."""


def unsupported(word: str, feature: str) -> AsprlError:
    return fault_at(word, f"{feature} are not supported, and {shortened(word)} needs them. See docs/rddl.md.")


def type_of(number: float) -> str:
    return BOOL if isinstance(number, bool) else INT if isinstance(number, int) else REAL


def require_type(word: str, found: str, wanted: str) -> None:
    """Refuse a value of the type `found` where `word` takes one of the type `wanted`."""
    widens = found in NUMERIC and wanted in NUMERIC and NUMERIC.index(found) < NUMERIC.index(wanted)
    if found != wanted and not widens:
        kinds = [_KINDS.get(name, f"an object of the type {name}") for name in (wanted, found)]
        raise fault_at(word, f"{shortened(word)} takes {kinds[0]} here, not {kinds[1]}.")


def require_arity(word: str, found: int, wanted: int) -> None:
    if found != wanted:
        raise fault_at(word, f"{shortened(word)} takes {counted(wanted, 'argument')}, not {found}.")


class FormulaReader:
    """Reads the formulas of one domain."""

    def __init__(
        self, types: Mapping[str, str], enumerations: Mapping[str, Sequence[str]], fluents: Mapping[str, Fluent]
    ) -> None:
        self._types = types
        self._enumerations = enumerations
        self._fluents = fluents
        self._constants = {
            f"@{value}": Constant(name, place)
            for name, values in enumerations.items()
            for place, value in enumerate(values)
        }
        self._words: list[str] = []
        """Those that have been read, to say where a formula stands."""
        self._depth = 0

    def statement(self, tree: Any, wanted: str, fallback: str) -> PlacedFormula:
        """Read the reward or a condition. `fallback` is the word to blame if it has none."""
        self._words.clear()
        formula = self.read(tree, {})
        word = self._words[0] if self._words else fallback
        require_type(word, formula.type, wanted)
        return PlacedFormula(word, formula)

    def read(self, tree: Any, scope: Scope) -> Formula:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise fault_at(self._words[-1], f"this formula is nested more than {MAX_DEPTH} deep.")
        formula = self._formula(tree, scope)
        self._depth -= 1
        return formula

    def _formula(self, tree: Any, scope: Scope) -> Formula:
        if isinstance(tree, str):
            return self._name(tree, (), scope)
        tag, content = tree[0], tree[1]
        if tag in ("number", "boolean"):
            return Constant(type_of(content), content if tag == "boolean" else float(content))
        is_named = tag in ("pvar_expr", "func", "randomvar", "randomvector", "pyfunc")
        word, parts = content if is_named else (tag, content)
        self._words.append(word)
        if tag == "pvar_expr":
            return self._name(word, parts or (), scope)
        if tag in ("randomvector", "pyfunc"):
            raise unsupported(word, "random vectors" if tag == "randomvector" else "functions in Python")
        if tag in ("det", "inverse", "pinverse", "cholesky"):
            raise unsupported(word, "matrices")
        if isinstance(parts[0], tuple) and parts[0][0] == "typed_var":
            return self._aggregation(word, parts, scope)
        if tag == "switch":
            return self._switch(word, parts, scope)
        if tag == "randomvar":
            return self._draw(word, parts, scope)
        arguments = tuple([self.read(part, scope) for part in parts])
        return _function(word, arguments) if tag == "func" else _operation(word, arguments)

    def _name(self, word: str, parts: Sequence[Any], scope: Scope) -> Formula:
        if word[0] == "?":
            return ObjectVariable(declared("variable", word, scope), word)
        if word[0] == "@":
            return declared("value", word, self._constants)
        if word not in self._fluents and not parts and f"@{word}" in self._constants:
            return self._constants[f"@{word}"]
        fluent = declared("fluent", word, self._fluents)
        require_arity(word, len(parts), len(fluent.parameters))
        arguments = tuple([self.read(part, scope) for part in parts])
        for argument, wanted in zip(arguments, fluent.parameters, strict=True):
            require_type(word, argument.type, wanted)
        return FluentValue(fluent.type, word, fluent, arguments)

    def _aggregation(self, word: str, parts: Sequence[Any], scope: Scope) -> Formula:
        *bound, tree = parts
        variables = tuple(variable for _, variable in bound)
        for _, name in variables:
            declared("type", name, self._types)
        if word.endswith("(p)"):  # So the parser marks Discrete_{?x : type}, and the word loses its place.
            word = respelt(variables[0][0], word.removesuffix("(p)"))
            [tree] = tree
        declared("aggregation", word, _AGGREGATIONS)
        body = self.read(tree, {**scope, **dict(variables)})
        is_logical = word in ("exists", "forall")
        require_type(word, body.type, BOOL if is_logical else REAL)
        if word in ("argmin", "argmax", *DISCRETE):
            require_arity(word, len(variables), 1)
            return Aggregation(variables[0][1], word, variables, body)
        result = BOOL if is_logical else REAL if word == "avg" else _number_type(word, [body])
        return Aggregation(result, word, variables, body)

    def _switch(self, word: str, parts: Sequence[Any], scope: Scope) -> Formula:
        subject = self.read(parts[0], scope)
        defaults = [self.read(tree, scope) for tag, tree in parts[1:] if tag == "default"]
        listed = [case for tag, case in parts[1:] if tag == "case"]
        cases = self._cases(word, subject.type, listed, defaults[0] if defaults else None, scope)
        return Application(_common_type(word, cases), word, (subject, *cases))

    def _draw(self, word: str, parts: Sequence[Any], scope: Scope) -> Formula:
        if word in DISCRETE:
            name = parts[0][1]
            declared("type", name, self._types)
            weights = self._cases(word, name, [case for _, case in parts[1:]], Constant(REAL, 0.0), scope)
            _number_type(word, weights)
            return Draw(name, word, weights)
        if word not in (*DELTAS, *DISTRIBUTIONS):
            raise unsupported(word, "random vectors")
        arguments = tuple([self.read(part, scope) for part in parts])
        if word in DELTAS:
            return arguments[0]
        _number_type(word, arguments)
        return Draw(DISTRIBUTIONS[word].type, word, arguments)

    def _cases(
        self, word: str, name: str, listed: Sequence[tuple[Any, Any]], default: Formula | None, scope: Scope
    ) -> tuple[Formula, ...]:
        """Return a formula for each value of the enumerated type `name`."""
        if name not in self._enumerations:
            raise fault_at(word, f"{word} takes an enumerated type, and {name} is none.")
        cases: dict[float, Formula] = {}
        for label, tree in listed:
            value = self.read(label, scope)
            require_type(word, value.type, name)
            if not isinstance(value, Constant) or value.value in cases:
                raise fault_at(word, f"each case of {word} must be another value of {name}.")
            cases[value.value] = self.read(tree, scope)
        ordered = []
        for place, text in enumerate(self._enumerations[name]):
            case = cases.get(place, default)
            if case is None:
                raise fault_at(word, f"this {word} has no case for @{text}, and no default.")
            ordered.append(case)
        return tuple(ordered)


def _operation(word: str, arguments: tuple[Formula, ...]) -> Formula:
    if word == "&":
        word = respelt(word, "^")
    if word in _LOGICAL:
        for argument in arguments:
            require_type(word, argument.type, BOOL)
        return _junction(word, arguments) if word in ("^", "|") else Application(BOOL, word, arguments)
    if word == "if":
        require_type(word, arguments[0].type, BOOL)
        return Application(_common_type(word, arguments[1:]), word, arguments)
    if word in ("==", "~="):
        _common_type(word, arguments)
        return Application(BOOL, word, arguments)
    result = _number_type(word, arguments)
    return Application(BOOL if word in _ORDERINGS else REAL if word == "/" else result, word, arguments)


def _junction(word: str, arguments: tuple[Formula, ...]) -> Formula:
    """Put fixed parts first, which spare grounding the others, and random ones last, which the others guard."""
    parts: list[Formula] = []
    for argument in arguments:
        parts += argument.arguments if isinstance(argument, Application) and argument.name == word else [argument]
    return Application(BOOL, word, tuple(sorted(parts, key=_variability)))


def _variability(formula: Formula) -> tuple[bool, bool]:
    inner = list(nested(formula))
    is_random = any(isinstance(part, Draw) for part in inner)
    return is_random, any(isinstance(part, FluentValue) and part.fluent.role != "non-fluent" for part in inner)


def _function(word: str, arguments: tuple[Formula, ...]) -> Formula:
    function = declared("function", word, FUNCTIONS)
    require_arity(word, len(arguments), function.arity)
    given = _number_type(word, arguments)
    return Application(INT if function.rounds else given if function.keeps_whole else REAL, word, arguments)


def _number_type(word: str, arguments: Sequence[Formula]) -> str:
    for argument in arguments:
        require_type(word, argument.type, REAL)
    return REAL if any(argument.type == REAL for argument in arguments) else INT


def _common_type(word: str, arguments: Sequence[Formula]) -> str:
    types = [argument.type for argument in arguments]
    widest = max(types, key=NUMERIC.index) if set(types) <= set(NUMERIC) else types[0]
    for found in types:
        require_type(word, found, widest)
    return widest
