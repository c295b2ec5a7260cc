"""Reading and checking an instance."""

from collections.abc import Iterable, Mapping, Sequence
from math import inf
from typing import Any

from asprl.environment.rddl.domains import bare, require_distinct
from asprl.environment.rddl.formulas import require_arity, require_type, type_of
from asprl.environment.rddl.model import BOOL, Fluent, Instance, RddlDomain, Role, Row
from asprl.environment.rddl.syntax import parse
from asprl.environment.words import declared, fault_at, word_at
from asprl.errors import shortened

_INFINITIES = {"pos-inf": inf, "neg-inf": -inf}


def read_instance(text: str, path: str, domain: RddlDomain) -> Instance:
    blocks = parse(text, path)
    if "instance" not in blocks:
        raise word_at("", path, 1).fault("this file has no instance block.")
    tree = blocks["instance"]
    fixed = blocks.get("non_fluents")
    for block in (fixed, tree):
        named = getattr(block, "domain", domain.name)
        if named != domain.name:
            reason = f"this is an instance of the domain {shortened(named)}, not of {shortened(domain.name)}."
            raise fault_at(named, f"{reason} Name its own with --set domain=FILE.")
    wanted = getattr(tree, "non_fluents", None)
    if wanted and wanted != getattr(fixed, "name", None):
        raise fault_at(wanted, f"this file has no non-fluents block called {shortened(wanted)}.")
    return instance_of(tree, fixed, domain)


def instance_of(tree: Any, fixed: Any, domain: RddlDomain) -> Instance:
    """Check pyRDDLGym's trees of an instance and of its non-fluents block, if it has one."""

    def entries(section: str) -> list[Any]:
        return [entry for block in (fixed, tree) for entry in getattr(block, section, ())]

    objects = _objects(entries("objects"), domain, tree.name)
    values = _Values(domain, objects)
    given = values.given(entries("init_non_fluent"), "non-fluent") | values.given(entries("init_state"), "state-fluent")
    with_default = [fluent for fluent in domain.fluents.values() if fluent.default is not None]
    defaults = {fluent.name: values.of(fluent.name, fluent, fluent.default) for fluent in with_default}
    horizon = getattr(tree, "horizon", None)
    if not isinstance(horizon, int) or horizon < 1:
        raise fault_at(tree.name, "this instance needs a horizon that is a whole number above 0.")
    discount = getattr(tree, "discount", 1.0)
    if discount > 1:
        raise fault_at(tree.name, f"the discount of this instance is {discount:g}, and must be at most 1.")
    most_actions = getattr(tree, "max_nondef_actions", inf)
    most_actions = inf if most_actions == "pos-inf" else most_actions
    instance = Instance(tree.name, domain, objects, given, defaults, horizon, discount, most_actions)
    for name, rows in given.items():
        if name not in defaults and len(rows) < instance.count(domain.fluents[name].parameters):
            raise fault_at(tree.name, f"{shortened(name)} has no default, so this instance must set all its values.")
    return instance


def _objects(listed: Sequence[tuple[str, Sequence[str]]], domain: RddlDomain, word: str) -> dict[str, tuple[str, ...]]:
    require_distinct("type", [*domain.enumerations, *(name for name, _ in listed)])
    for name, _ in listed:
        declared("type", name, domain.types)
    objects = domain.enumerations | {name: tuple(names) for name, names in listed}
    for name in domain.types:
        if not objects.get(name):
            raise fault_at(word, f"this instance has no object of the type {shortened(name)}.")
    require_distinct("object", [name for names in objects.values() for name in names])
    return objects


class _Values:
    """Reads the values that are written out, in `non-fluents`, `init-state` and defaults."""

    def __init__(self, domain: RddlDomain, objects: Mapping[str, Sequence[str]]) -> None:
        self._domain = domain
        self._places = {name: (kind, place) for kind, names in objects.items() for place, name in enumerate(names)}

    def given(self, entries: Iterable[Any], role: Role) -> dict[str, dict[Row, float]]:
        fluents = {fluent.name: fluent for fluent in self._domain.with_role(role)}
        given: dict[str, dict[Row, float]] = {name: {} for name in fluents}
        for (word, listed), written in entries:
            fluent = declared(role.replace("state-", "state "), word, fluents)
            names = listed or ()
            require_arity(word, len(names), len(fluent.parameters))
            row = tuple(self._object(word, name, kind) for name, kind in zip(names, fluent.parameters, strict=True))
            value = self.of(word, fluent, written)
            if given[word].setdefault(row, value) != value:
                raise fault_at(word, f"this sets {shortened(word)} a second time, to another value.")
        return given

    def of(self, word: str, fluent: Fluent, written: Any) -> float:
        if isinstance(written, str) and written not in _INFINITIES:
            return self._object(word, written, fluent.type)
        value = _INFINITIES.get(written, written)
        require_type(word, type_of(value), fluent.type)
        return bool(value) if fluent.type == BOOL else float(value)

    def _object(self, word: str, name: str, wanted: str) -> int:
        kind, place = declared("object", bare(name), self._places)
        require_type(word, kind, wanted)
        return place
