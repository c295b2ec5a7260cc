"""An instance's fluents as facts."""

import re
from collections.abc import Iterable, Sequence
from itertools import compress
from math import isfinite

from asprl.environment.rddl.model import BOOL, INT, REAL, GroundFluent, Instance, RddlDomain
from asprl.environment.rddl.names import CHOSEN, NOOP, NUMBERS, object_spellings
from asprl.environment.words import fault_at

THOUSANDTHS = 1000
_VALUED = re.compile(r"(.*)[(,]([^(,]*)\)")


def signatures(domain: RddlDomain) -> tuple[list[str], list[str]]:
    """Return those of the facts, and those of the actions."""
    fluents = [*domain.with_role("non-fluent"), *domain.with_role("state-fluent"), *domain.with_role("derived-fluent")]
    facts = [f"{fluent.spelling}/{len(fluent.parameters) + (fluent.type != BOOL)}" for fluent in fluents]
    actions = [f"{fluent.spelling}/{len(fluent.parameters)}" for fluent in domain.with_role("action-fluent")]
    return [*facts, "type/2", f"{CHOSEN}/1"], [*actions, f"{NOOP}/0"]


class Speller:
    """Spells the atoms of one instance."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        spelt = object_spellings(instance.domain.enumerations, instance.objects)
        self._objects = {kind: [spelt[name] for name in names] for kind, names in instance.objects.items()}

    def atom(self, ground: GroundFluent, *value: str) -> str:
        """Return an action, or the fact that a fluent is true or has a value."""
        fluent, row = ground
        arguments = [*(self._objects[kind][place] for kind, place in zip(fluent.parameters, row, strict=True)), *value]
        return f"{fluent.spelling}({','.join(arguments)})" if arguments else fluent.spelling

    def valued(self, ground: GroundFluent, value: float) -> str:
        """Return the fact that a fluent has a number or an object for its value."""
        kind = ground.fluent.type
        if kind not in (INT, REAL):
            return self.atom(ground, self._objects[kind][int(value)])
        number = value * THOUSANDTHS if kind == REAL else value
        if not isfinite(number) or round(number) not in NUMBERS:
            unit = ", in thousandths," if kind == REAL else ""
            reason = f"{self._instance.written(ground)} is {value:.12g}, which{unit} does not fit the 32 bits"
            raise fault_at(self._instance.name, f"{reason} that a number in a fact has.")
        return self.atom(ground, str(round(number)))

    def value_of(self, text: str, kind: str) -> float:
        """Return what the last argument of a fact stands for, as far as rounding allows."""
        if kind not in (INT, REAL):
            return float(self._objects[kind].index(text))
        return int(text) / (THOUSANDTHS if kind == REAL else 1)

    def fixed(self) -> frozenset[str]:
        """Return the objects' types and the non-fluents."""
        instance = self._instance
        types = instance.domain.types
        facts = [f"type({name},{types[kind]})" for kind, names in self._objects.items() for name in names]
        for fluent in instance.domain.with_role("non-fluent"):
            is_sparse = fluent.type == BOOL and not fluent.default
            for row in instance.given[fluent.name] if is_sparse else instance.rows(fluent.parameters):
                value = instance.value(fluent.name, row)
                if fluent.type != BOOL:
                    facts.append(self.valued(GroundFluent(fluent, row), value))
                elif value:
                    facts.append(self.atom(GroundFluent(fluent, row)))
        return frozenset(facts)


class FactWriter:
    """Turns the values of some fluents into facts, again and again."""

    def __init__(self, facts: Speller, truths: Sequence[GroundFluent], numbers: Sequence[GroundFluent]) -> None:
        self.atoms = [facts.atom(ground) for ground in truths]
        self._spelt = [_Spelt(facts, ground) for ground in numbers]
        self._facts = facts
        self._heads = {facts.atom(ground, "")[:-2]: ground.fluent.type for ground in numbers}
        """Each number's fact up to its value, such as `stock(s1` or `time`."""

    def facts(self, truths: Iterable[float], numbers: Iterable[float]) -> list[str]:
        return [*compress(self.atoms, truths), *map(_Spelt.__getitem__, self._spelt, numbers)]

    def numbers_in(self, facts: Iterable[str]) -> tuple[float, ...]:
        """Read the numbers back."""
        if not self._heads:
            return ()
        values = {found[1]: found[2] for found in map(_VALUED.fullmatch, facts) if found}
        return tuple([self._facts.value_of(values[head], kind) for head, kind in self._heads.items()])


class _Spelt(dict[float, str]):
    """The fact for each value of one fluent."""

    _KEPT = 64
    """A real seldom has the same value twice."""

    def __init__(self, facts: Speller, ground: GroundFluent) -> None:
        self._facts = facts
        self._ground = ground

    def __missing__(self, value: float) -> str:
        fact = self._facts.valued(self._ground, value)
        if len(self) < self._KEPT:
            self[value] = fact
        return fact
