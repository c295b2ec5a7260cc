"""Reading and checking a problem file, into facts."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import Any

from plado import pddl
from plado.parser.parser import parse_problem

from asprl import limits
from asprl.environment.pddl.domains import typed_objects
from asprl.environment.pddl.formulas import Formulas, spellings
from asprl.environment.pddl.goals import Members, goal_facts
from asprl.environment.pddl.model import EQUALS, Domain, Problem, text_of
from asprl.environment.pddl.syntax import TOTALS, Word, checked_code, number, parse, word_at
from asprl.errors import AsprlError, shortened
from asprl.records import Atom
from asprl.terms import MAX_INT

GOAL_REWARD = "goalReward"

_INIT = re.compile(r"\(\s*:init\b")
_PLAIN_FACT = re.compile(r"\s*+\(([^()?:]++)\)")
_OTHER_FACT = re.compile(r"\s*+\(\s*+(=|not)\s*+\(([^()]*+)\)[^()]*+\)")


def read_problem(text: str, path: str, domain: Domain) -> Problem:
    code, entries = _without_plain_facts(checked_code(text, path), path)
    tree = parse(parse_problem, code, path)
    if tree.domain_name != domain.name:
        raise tree.domain_name.fault(
            f"this problem is for the domain {shortened(tree.domain_name)}, but {domain.path} defines "
            f"{shortened(domain.name)}. Name the right file with --set domain=FILE."
        )
    constants = domain.names.constants
    objects = constants | spellings({o.name for o in tree.objects} - constants.keys(), constants.values())
    types = typed_objects(tree.objects, objects, domain.names.types, domain.supertypes)
    types |= {name: kinds | types.get(name, frozenset()) for name, kinds in domain.constants.items()}
    formulas = Formulas(domain.names, domain.parameters, objects)

    def members(either: tuple[str, ...]) -> list[str]:
        return [name for name, kinds in types.items() if not kinds.isdisjoint(either)]

    def known(atom: Atom) -> bool | None:
        return atom[1] == atom[2] if atom[0] == EQUALS else None if atom[0] in domain.fluents else atom in atoms

    atoms = set(_plain_facts(entries, path, domain, objects, formulas))
    atoms.update(formulas.atom(entry, {}) for entry in tree.initial if isinstance(entry, pddl.Atom))
    if not any(atom[0] in domain.action_predicates for atom in atoms):
        atoms.update(_every_action(domain, members, tree.name))
    fixed = {text_of(atom) for atom in atoms if atom[0] not in domain.fluents}
    fixed.update(f"type({name},{kind})" for name, kinds in types.items() for kind in kinds)
    fixed.update(goal_facts(formulas.condition(tree.goal, {}, tree.name), members, known))
    fixed.update(map(text_of, _numbers(tree, formulas)))
    facts = sorted(text_of(atom) for atom in atoms if atom[0] in domain.fluents and atom[0] not in domain.derived)
    if len(facts) + len(fixed) > limits.FACTS:
        raise _too_large(path)
    return Problem(tuple(facts), frozenset(fixed), {spelling: name for name, spelling in objects.items()})


def _without_plain_facts(code: str, path: str) -> tuple[str, list[tuple[int, list[str]]]]:
    """Take the atoms out of `:init`, each with its line. They are most of a large file, and slow to parse."""
    if not (init := _INIT.search(code)):
        return code, []
    at = init.end()
    line, kept, entries = code.count("\n", 0, at) + 1, [code[:at]], []
    while match := _PLAIN_FACT.match(code, at) or _OTHER_FACT.match(code, at):
        at, breaks = match.end(), match[0].count("\n")
        line += breaks
        if match.re is _PLAIN_FACT and (words := match[1].split()):
            entries.append((line, words))
            if len(entries) > limits.FACTS:
                raise _too_large(path)
        elif match[1] != "not":  # What is not listed is false anyway.
            kept.append(match[0])
            continue
        kept.append("\n" * breaks)
    return "".join([*kept, code[at:]]), entries


def _plain_facts(
    entries: list[tuple[int, list[str]]], path: str, domain: Domain, objects: Mapping[str, str], formulas: Formulas
) -> Iterator[Atom]:
    for line, (name, *arguments) in entries:
        predicate = domain.names.predicates.get(name)
        atom = (predicate, *map(objects.get, arguments))
        if predicate is None or None in atom or len(arguments) != len(domain.parameters[predicate]):
            # The slow way words the fault.
            words = [pddl.Argument(word_at(argument, path, line)) for argument in arguments]
            formulas.atom(pddl.Atom(word_at(name, path, line), words), {})
        else:
            yield atom  # type: ignore[misc]


def _every_action(domain: Domain, members: Members, near: Word) -> Iterator[Atom]:
    """In PDDLGym, a problem that lists no facts of the action predicates allows them all."""
    for predicate in domain.action_predicates:
        objects = [members(either) for _, either in domain.parameters[predicate]]
        if prod(map(len, objects)) > limits.FACTS:
            raise _too_large(near.path)
        yield from product([predicate], *objects)


def _numbers(tree: Any, formulas: Formulas) -> Iterator[Atom]:
    """Yield the functions' values and the reward for the goal, each as the last argument of an atom."""
    values: dict[Atom, str] = {}
    for entry in tree.initial:
        if isinstance(entry, pddl.NumericAssignEffect) and entry.variable.name not in TOTALS:
            value = _number_term(entry.expression.value_str)
            if values.setdefault(formulas.atom(entry.variable, {}), value) != value:
                raise entry.variable.name.fault(f"{shortened(entry.variable.name)} is given two values here.")
    yield from ((*call, value) for call, value in values.items())
    if tree.goal_reward is not None:
        if not isinstance(tree.goal_reward, pddl.NumericConstant):
            raise tree.name.fault("this problem's :goal-reward must be a plain number.")
        yield GOAL_REWARD, _number_term(tree.goal_reward.value_str)


def _number_term(word: str) -> str:
    """ASP has only 32-bit integers, so other numbers become strings."""
    value = number(word)
    return str(int(value)) if value.is_integer() and abs(value) <= MAX_INT else f'"{value}"'


def _too_large(path: str) -> AsprlError:
    return AsprlError(f"{path} has more than {limits.FACTS:,} facts, the most that a state can hold.", "too_large")
