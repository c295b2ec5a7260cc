"""From forms to checked conditions and effects. Every name must have been declared."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import count

from asprl.environment.pddl.declarations import declared, typed_list
from asprl.environment.pddl.model import (
    EQUALS,
    TOTALS,
    Amount,
    And,
    Arithmetic,
    Condition,
    Declarations,
    Effect,
    Exists,
    Forall,
    Or,
    PddlLiteral,
    Probabilistic,
    Reward,
    Variables,
    When,
    negated,
)
from asprl.environment.pddl.syntax import Form, number
from asprl.errors import counted, shortened
from asprl.records import Atom

Scope = Mapping[str, str]
"""From a variable's name in the file to its name in the model."""

_ROUNDING = 1e-6
"""By how much probabilities may miss a sum of 1."""
_UNSUPPORTED = {
    "oneof": "uncertain conditions",
    "preference": "preferences",
    "unknown": "unknown facts",
    **dict.fromkeys(("<", "<=", ">", ">=", "assign", "scale-up", "scale-down", "change"), "numeric fluents"),
    **dict.fromkeys(("eval", "test", "fluent-eval", "fluent-test", "equation", "bounded-int"), "numeric fluents"),
    **dict.fromkeys(
        ("always", "sometime", "within", "at-most-once", "sometime-after", "sometime-before", "always-within"),
        "trajectory constraints",
    ),
    **dict.fromkeys(("hold-during", "hold-after"), "trajectory constraints"),
}
"""The features that the head of a formula stands for, unless it is a predicate's name."""


class Formulas:
    """Reads the formulas of one file."""

    def __init__(
        self, vocabulary: Declarations, objects: Mapping[str, str], object_types: Mapping[str, frozenset[str]]
    ) -> None:
        self._vocabulary = vocabulary
        self._names = vocabulary.names
        self._objects = objects
        self._possible_types = dict(object_types)
        """The types that an object has, or that a variable's value may have."""
        self._numbers = count(1)

    def variables(self, form: Form, items: Sequence[Form | str], scope: Scope) -> tuple[Variables, Scope]:
        """Return the variables that some items of a form declare, and the scope that includes them."""
        new: dict[str, str] = {}
        variables = []
        for name, either in typed_list(form, items, variables=True):
            if name in new:
                raise form.fault(f"the variable {shortened(name)} is declared twice.", name)
            new[name] = f"?{next(self._numbers)}"
            types = tuple(declared("type", form, kind, self._names.types) for kind in either)
            variables.append((new[name], types))
            self._possible_types[new[name]] = self._vocabulary.overlapping(types)
        return tuple(variables), {**scope, **new}

    def atom(self, form: Form, scope: Scope) -> Atom:
        name = form.word(0, "a predicate")
        if name in _UNSUPPORTED and not self._is_atom(form):
            raise form.unsupported(_UNSUPPORTED[name])
        return self._applied(declared("predicate", form, name, self._names.predicates), form, scope)

    def call(self, form: Form, scope: Scope) -> Atom:
        """Return a function with its arguments."""
        return self._applied(declared("function", form, form.word(0, "a function"), self._names.functions), form, scope)

    def check_arity(self, form: Form, spelling: str, given: int) -> None:
        arity = len(self._vocabulary.parameters[spelling])
        if given != arity:
            raise form.fault(f"{shortened(form.head)} takes {counted(arity, 'argument')}, not {given}.")

    def condition(self, form: Form, scope: Scope) -> Condition:
        def inner(items: Sequence[Form | str]) -> tuple[Condition, ...]:
            return tuple(self.condition(form.bracketed(item), scope) for item in items)

        if not form:
            return And()
        match "" if self._is_atom(form) else form.head:
            case "and":
                return And(inner(form[1:]))
            case "or":
                return Or(inner(form[1:]))
            case "not":
                return negated(*inner(form.operands(1, "one condition")))
            case "imply":
                premise, conclusion = inner(form.operands(2, "two conditions"))
                return Or((negated(premise), conclusion))
            case "exists" | "forall":
                variables, scope, body = self._quantified(form, scope, "a condition")
                quantifier = Exists if form.head == "exists" else Forall
                return quantifier(variables, self.condition(body, scope))
            case "=":
                sides = form.operands(2, "two objects")
                if any(self._is_numeric(side) for side in sides):
                    raise form.unsupported("numeric fluents")
                return PddlLiteral((EQUALS, *(self._argument(form, side, scope) for side in sides)))
        return PddlLiteral(self.atom(form, scope))

    def effects(self, form: Form, scope: Scope) -> tuple[Effect, ...]:
        if not form:
            return ()
        match "" if self._is_atom(form) else form.head:
            case "and":
                return tuple(effect for item in form[1:] for effect in self.effects(form.bracketed(item), scope))
            case "not":
                [atom] = form.operands(1, "one atom")
                return (PddlLiteral(self.atom(form.bracketed(atom), scope), False),)
            case "when":
                condition, effect = map(form.bracketed, form.operands(2, "a condition and an effect"))
                return (When((), self.condition(condition, scope), self.effects(effect, scope)),)
            case "forall":
                variables, scope, body = self._quantified(form, scope, "an effect")
                # With the condition beside the variables, a join finds the objects that it holds for.
                return tuple(
                    When(variables + effect.variables, effect.condition, effect.effects)
                    if isinstance(effect, When)
                    else When(variables, And(), (effect,))
                    for effect in self.effects(body, scope)
                )
            case "probabilistic":
                return (self._probabilistic(form, scope),)
            case "oneof":
                return (self._oneof(form, scope),)
            case "increase" | "decrease":
                return (self._reward(form, scope),)
        return (PddlLiteral(self.atom(form, scope)),)

    def amount(self, parent: Form, item: Form | str, scope: Scope) -> Amount:
        value = number(item)
        if value is not None:
            return value
        form = parent.bracketed(item)
        if form.head in TOTALS:
            raise form.unsupported("numeric fluents")
        if form.head not in ("+", "-", "*", "/"):
            return self.call(form, scope)
        operands = [self.amount(form, operand, scope) for operand in form[1:]]
        if form.head == "-" and len(operands) == 1:
            return Arithmetic("-", 0.0, operands[0])
        if form.head in ("-", "/") or len(operands) < 2:
            form.operands(2, "two numbers")
        return reduce(lambda left, right: Arithmetic(form.head, left, right), operands)

    def _is_atom(self, form: Form) -> bool:
        """A domain may call a predicate `when` or `assign`. Its arguments tell it from the keyword."""
        return form.head in self._names.predicates and all(isinstance(item, str) for item in form)

    def _is_numeric(self, item: Form | str) -> bool:
        if isinstance(item, Form):
            return True
        return item not in self._objects and (item in (*self._names.functions, *TOTALS) or number(item) is not None)

    def _applied(self, spelling: str, form: Form, scope: Scope) -> Atom:
        self.check_arity(form, spelling, len(form) - 1)
        atom = [spelling]
        for item, (_, either) in zip(form[1:], self._vocabulary.parameters[spelling], strict=True):
            argument = self._argument(form, item, scope)
            if self._possible_types[argument].isdisjoint(either):
                wanted = " or ".join(name for name, kind in self._names.types.items() if kind in either)
                place = f"argument {len(atom)} of {shortened(form.head)}"
                raise form.fault(f"{place} must be of type {wanted}, and {shortened(str(item))} is not.")
            atom.append(argument)
        return tuple(atom)

    def _argument(self, form: Form, item: Form | str, scope: Scope) -> str:
        if isinstance(item, Form):
            raise form.unexpected(item, "an object or a variable")
        if item[0] == "?":
            return declared("variable", form, item, scope)
        return declared("object", form, item, self._objects)

    def _quantified(self, form: Form, scope: Scope, expected: str) -> tuple[Variables, Scope, Form]:
        first, body = form.operands(2, f"variables and {expected}")
        declaration = form.inner(first, "variables")
        return *self.variables(declaration, declaration, scope), form.bracketed(body)

    def _probabilistic(self, form: Form, scope: Scope) -> Probabilistic:
        if len(form) % 2 == 0:
            raise form.fault("(probabilistic ...) takes pairs of a probability and an effect.")
        branches = []
        left = 1.0
        for word, effect in zip(form[1::2], form[2::2], strict=True):
            probability = number(word)
            if probability is None:
                raise form.unexpected(word, "a probability, such as 0.25 or 1/4")
            left -= probability
            if probability < 0 or left < -_ROUNDING:
                raise form.fault("probabilities must not be negative, and must sum to at most 1.", word)
            effects = self.effects(form.bracketed(effect), scope)
            if probability:
                branches.append((probability, effects))
        return Probabilistic((*branches, (left, ())) if left > _ROUNDING else tuple(branches))

    def _oneof(self, form: Form, scope: Scope) -> Probabilistic:
        """An effect that stands twice is twice as likely, which is how published domains hint at their chances."""
        branches = [self.effects(form.bracketed(item), scope) for item in form[1:]]
        if not branches:
            raise form.fault("(oneof ...) takes at least one effect. Write (and) for one that changes nothing.")
        return Probabilistic(tuple((1 / len(branches), effects) for effects in branches))

    def _reward(self, form: Form, scope: Scope) -> Reward:
        changed, by = form.operands(2, "a function and an amount")
        total = form.bracketed(changed)
        if total.head not in TOTALS or len(total) > 1:
            raise total.unsupported("numeric fluents")
        amount = self.amount(form, by, scope)
        gains = (form.head == "increase") == (total.head == "reward")
        return Reward(amount if gains else Arithmetic("-", 0.0, amount), total.head)
