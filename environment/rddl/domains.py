"""Reading and checking a domain."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from asprl.environment.rddl.formulas import FormulaReader, require_arity, require_type, unsupported
from asprl.environment.rddl.model import (
    BOOL,
    NUMERIC,
    REAL,
    Definition,
    Fluent,
    FluentValue,
    PlacedFormula,
    RddlDomain,
    nested,
)
from asprl.environment.rddl.names import fluent_spellings, type_spellings
from asprl.environment.rddl.syntax import parse
from asprl.environment.words import declared, fault_at, respelt, word_at
from asprl.errors import shortened

PRIME = "'"


@lru_cache(maxsize=32)
def read_domain(text: str, path: str) -> RddlDomain:
    blocks = parse(text, path)
    if "domain" not in blocks:
        raise word_at("", path, 1).fault("this file has no domain block.")
    return domain_of(blocks["domain"])


def domain_of(tree: Any) -> RddlDomain:
    """Check pyRDDLGym's tree of a domain."""
    require_distinct("type", [name for name, _ in tree.types])
    types = type_spellings(name for name, _ in tree.types)
    enumerations = {name: tuple(map(bare, values)) for name, values in tree.types if values != "object"}
    fluents = _fluents(tree.pvariables, types)
    primed = {name + PRIME: fluent for name, fluent in fluents.items() if fluent.role == "state-fluent"}
    formulas = FormulaReader(types, enumerations, fluents | primed)
    passing = {name: fluent for name, fluent in fluents.items() if fluent.role in ("derived-fluent", "interm-fluent")}

    def conditions(trees: Iterable[Any]) -> tuple[PlacedFormula, ...]:
        return tuple(formulas.statement(condition, BOOL, tree.name) for condition in trees)

    return RddlDomain(
        tree.name,
        {name: types[name] for name, _ in tree.types},
        enumerations,
        fluents,
        _in_order(_definitions(tree.cpfs[1], primed | passing, formulas)),
        formulas.statement(tree.reward, REAL, tree.name),
        conditions([*tree.preconds, *tree.constraints]),
        conditions(tree.invariants),
        conditions(tree.terminals),
    )


def bare(name: str) -> str:
    """Return an object's name without its `@`."""
    return respelt(name, name.removeprefix("@"))


def require_distinct(kind: str, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise fault_at(name, f"the {kind} {shortened(name)} is declared twice.")
        seen.add(name)


def _fluents(trees: Sequence[Any], types: Mapping[str, str]) -> dict[str, Fluent]:
    require_distinct("fluent", [tree.name for tree in trees])
    for tree in trees:
        for name in tree.param_types or ():
            declared("type", name, types)
        if tree.range not in NUMERIC:
            declared("type", tree.range, types)
        if tree.fluent_type == "observ-fluent":
            raise unsupported(tree.name, "worlds with partial observation")
        if tree.fluent_type == "action-fluent" and tree.range != BOOL:
            raise unsupported(tree.name, f"actions that are {'numbers' if tree.range in NUMERIC else 'objects'}")
    actions = {tree.name for tree in trees if tree.fluent_type == "action-fluent"}
    spelt = fluent_spellings(actions, {tree.name for tree in trees} - actions)
    return {
        tree.name: Fluent(
            tree.name, spelt[tree.name], tree.fluent_type, tuple(tree.param_types or ()), tree.range, tree.default
        )
        for tree in trees
    }


def _definitions(trees: Sequence[Any], defined: Mapping[str, Fluent], formulas: FormulaReader) -> dict[str, Definition]:
    require_distinct("formula of", [tree.pvar[1][0] for tree in trees])
    definitions = {}
    for tree in trees:
        name, listed = tree.pvar[1]
        variables = tuple(listed or ())
        fluent = declared("next state, derived or intermediate fluent", name, defined)
        require_arity(name, len(variables), len(fluent.parameters))
        require_distinct("variable", variables)
        formula = formulas.read(tree.expr, dict(zip(variables, fluent.parameters, strict=True)))
        require_type(name, formula.type, fluent.type)
        definitions[name] = Definition(fluent, variables, formula)
    for name, fluent in defined.items():
        if name not in definitions:
            raise fault_at(fluent.name, f"cpfs has no formula for {shortened(name)}.")
    return definitions


def _in_order(definitions: Mapping[str, Definition]) -> dict[str, Definition]:
    """Put each definition after those that it reads."""
    reads = {
        name: [part.name for part in nested(formula) if isinstance(part, FluentValue) and part.name in definitions]
        for name, (_, _, formula) in definitions.items()
    }
    try:
        return {name: definitions[name] for name in TopologicalSorter(reads).static_order()}
    except CycleError as error:
        circle = error.args[1]
        raise fault_at(circle[0], f"these formulas read each other in a circle: {', '.join(circle)}.") from None
