"""Reading and checking a domain file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from plado.parser.parser import parse_domain

from asprl.environment.pddl.formulas import Formulas, declared, spellings, types_of
from asprl.environment.pddl.model import (
    Condition,
    Domain,
    Exists,
    Literal,
    Names,
    Or,
    Rule,
    Schema,
    Variables,
    literals,
    nested,
)
from asprl.environment.pddl.syntax import TOTALS, Word, checked_code, parse
from asprl.errors import shortened
from asprl.records import Atom

_RESERVED = ("goal", "type", "admissible", "remembered", "did")
_ACTION_PREDICATES = re.compile(r";\s*\(:actions\s([^()]*)\)")


@lru_cache(maxsize=16)
def read_domain(text: str, path: str) -> Domain:
    tree = parse(parse_domain, checked_code(text, path), path)
    functions = [function for function in tree.functions if function.name not in TOTALS]
    names = _names(tree, functions)
    supertypes = _supertypes(tree.types, names.types)
    parameters: dict[str, Variables] = {}
    formulas = Formulas(names, parameters, names.constants)
    for definitions, spelt in ((tree.predicates, names.predicates), (functions, names.functions)):
        for definition in definitions:
            # Published domains repeat a variable here, as in (on ?x ?x), where only its type matters.
            types = [types_of(parameter, names.types) for parameter in definition.parameters]
            variables = tuple((f"?{place}", either) for place, either in enumerate(types))
            if len(parameters.setdefault(spelt[definition.name], variables)) != len(variables):
                raise definition.name.fault(f"{shortened(definition.name)} is declared twice, with different arities.")

    rules = [rule for definition in tree.derived_predicates for rule in _rules(definition, names, formulas)]
    derived = frozenset(rule.head[0] for _, rule in rules)
    schemas: dict[str, Schema] = {}
    changed: set[str] = set()
    for action in tree.actions:
        schema = _schema(action, names, formulas)
        if schemas.setdefault(schema.name, schema) is not schema:
            raise action.name.fault(f"the action {shortened(action.name)} is defined twice.")
        changed |= {effect.atom[0] for effect in nested(schema.effects) if isinstance(effect, Literal)}
        if both := changed & derived:
            raise action.name.fault(f"{shortened(action.name)} changes {min(both)}, which is a derived predicate.")

    listed = " ".join(_ACTION_PREDICATES.findall(text.lower())).split()
    return Domain(
        str(tree.name),
        path,
        names,
        supertypes,
        typed_objects(tree.constants, names.constants, names.types, supertypes),
        parameters,
        dict(sorted(schemas.items())),
        _strata(rules),
        derived,
        derived | changed,
        tuple(names.predicates[name] for name in listed if name in names.predicates),
    )


def typed_objects(
    definitions: Iterable[Any],
    objects: Mapping[str, str],
    types: Mapping[str, str],
    supertypes: Mapping[str, frozenset[str]],
) -> dict[str, frozenset[str]]:
    """Return all the types of each object. One that is declared twice has the types of both."""
    result: dict[str, frozenset[str]] = defaultdict(frozenset)
    for definition in definitions:
        for name in types_of(definition, types):
            result[objects[definition.name]] |= supertypes[name]
    return dict(result)


def _names(tree: Any, functions: list[Any]) -> Names:
    """Actions, predicates and functions all become atoms, so they must differ from each other too."""
    types = {"object", *(name for kind in tree.types for name in (kind.name, *kind.parent_type_name.split()))}
    actions = spellings((action.name for action in tree.actions), _RESERVED)
    taken = [*_RESERVED, *actions.values()]
    predicates = spellings((predicate.name for predicate in tree.predicates), taken)
    return Names(
        spellings(types),
        spellings(constant.name for constant in tree.constants),
        predicates,
        spellings((function.name for function in functions), [*taken, *predicates.values()]),
        actions,
    )


def _supertypes(definitions: Iterable[Any], types: Mapping[str, str]) -> dict[str, frozenset[str]]:
    parents: dict[str, list[str]] = defaultdict(list)
    for definition in definitions:
        parents[types[definition.name]] += [types[parent] for parent in definition.parent_type_name.split()]
    return {name: frozenset({"object", *_reachable(name, parents)}) for name in types.values()}


def _reachable(start: str, edges: Mapping[str, Iterable[str]]) -> set[str]:
    found, frontier = {start}, [start]
    while frontier:
        new = set(edges.get(frontier.pop(), ())) - found
        found |= new
        frontier += new
    return found


def _schema(action: Any, names: Names, formulas: Formulas) -> Schema:
    parameters, scope = formulas.variables(action.parameters, {})
    precondition = formulas.condition(action.precondition, scope, action.name)
    effects = formulas.effects(action.effect, scope, action.name)
    return Schema(names.actions[action.name], parameters, precondition, effects)


def _rules(definition: Any, names: Names, formulas: Formulas) -> Iterator[tuple[Word, Rule]]:
    word = definition.predicate.name
    name = declared("predicate", word, names.predicates)
    variables, scope = formulas.variables(definition.predicate.parameters, {})
    formulas.check_arity(word, name, len(variables))
    head = (name, *(variable for variable, _ in variables))
    for rule in _split(head, variables, formulas.condition(definition.condition, scope, word)):
        yield word, rule


def _split(head: Atom, variables: Variables, body: Condition) -> Iterator[Rule]:
    """Yield a rule for each alternative, so that its atoms are joined rather than tested for all objects."""
    if isinstance(body, Or):
        for part in body.parts:
            yield from _split(head, variables, part)
    elif isinstance(body, Exists):
        yield from _split(head, variables + body.variables, body.body)
    else:
        yield Rule(head, variables, body)


def _strata(rules: list[tuple[Word, Rule]]) -> tuple[tuple[Rule, ...], ...]:
    """Group the rules whose predicates depend on each other, and put each group after those that it reads."""
    reads: dict[str, set[str]] = defaultdict(set)
    for _, rule in rules:
        reads[rule.head[0]] |= {literal.atom[0] for literal in literals(rule.body)}
    needs = {name: frozenset(_reachable(name, reads)) for name in reads}
    groups = defaultdict(list)
    for word, rule in rules:
        for atom, positive in literals(rule.body):
            if not positive and rule.head[0] in needs.get(atom[0], ()):
                raise word.fault(f"the derived predicate {shortened(word)} depends on its own negation.")
        groups[needs[rule.head[0]]].append(rule)
    return tuple(tuple(groups[group]) for group in sorted(groups, key=len))
