"""Splitting a step of a world in ASP in two, where all its chances are independent dice.

A die is a choice of which each side gives one `chance` atom. The first program lists the dice, by the rules of
`dice_rules`. The second is given the sides that came up, as facts, and derives what follows. Neither guesses, so both
suit the incremental solver. By the splitting theorem, the answer sets are the throws, provided that no guess or
constraint depends on a die.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from asprl.abstraction_service import dice_rules
from asprl.abstraction_service.atoms import as_facts
from asprl.abstraction_service.incremental.analyse import MOST_RULES, RuleNode, closure, rule_sources
from asprl.abstraction_service.incremental.patterns import Pattern, pattern_of
from asprl.abstraction_service.syntax import Atom, BodyLiteral, Rule, Statement, atoms_in, parse
from asprl.records import Program
from asprl.reserved import DIE, NO_DICE, THROWN
from asprl.terms import show, signature

_CHANCE, _STARTING = "chance/2", "starting/0"
_OUTCOME = {"next/1", "reward/1", "reward/2"}


class _Split(NamedTuple):
    listing: str
    """The rules that find the dice."""
    following: str
    """The rules that find what follows from a throw."""


class _Entangled(Exception):
    """No step of the world can be told to be a throw of independent dice."""


def as_asked(program: Program) -> Program:
    """Return the half that a program's `show` asks for, as `reserved.DIE` and `THROWN` say, or else the program."""
    if f"{DIE}/1" in program.show:
        split = _split(program.text)
        return Program(split.listing if split else f"{NO_DICE}(ever).", program.show)
    if f"{THROWN}/0" in program.show and (split := _split(program.text)):
        return Program(split.following, program.show)
    return program


@lru_cache(maxsize=8)
def _split(text: str) -> _Split | None:
    syntax = parse(text)
    nodes = [RuleNode(each.text, each.line, each.rules, None) for each in syntax.statements if _acts_in_steps(each)]
    if syntax.directives or len(nodes) > MOST_RULES:
        return None
    given = [*syntax.definitions, as_facts(show(fact) for fact, _ in syntax.facts)]
    try:
        step = _StepRules(nodes)
        return _Split("\n".join([*given, *step.listing()]), "\n".join([*given, *step.following()]))
    except _Entangled:
        return None


class _StepRules:
    """The rules of a step, by how they stand to its dice."""

    def __init__(self, nodes: list[RuleNode]) -> None:
        self._nodes = nodes
        self._sources = rule_sources(nodes)
        graph = {node: self._sources_of(pattern for pattern, _ in _reads(node)) for node in nodes}
        self._upstream = closure(graph)
        before_chance = {rule for node in nodes if _CHANCE in _heads([node]) for rule in self._upstream[node]}
        self._dice = {node for node in before_chance if all(map(dice_rules.is_die, node.rules))}
        self._consequences = {node for node in nodes if self._depend_on_dice(graph[node])}
        self._weighers = self._consequences & before_chance
        """The rules that lead from a guess to its `chance` atom."""
        self._check()

    def listing(self) -> Iterator[str]:
        for number, node in enumerate(self._nodes):
            if node in self._dice:
                for case, rule in enumerate(node.rules):
                    yield from dice_rules.of_die(rule, (number, case))
            elif node in self._weighers:
                for rule in node.rules:
                    yield from dice_rules.of_weigher(rule, self._thrown_place(rule))
            elif not _is_deterministic(node):
                yield dice_rules.refusal_of(node.text)
            elif node not in self._consequences:
                yield node.text
        yield dice_rules.COMMON
        # Only dice may make their own atoms true, and nothing may contradict what follows from them.
        own = _heads(self._dice | self._weighers)
        for predicate in sorted({_STARTING, *own, *(f"-{head}" for head in own | _heads(self._consequences))}):
            yield f"{NO_DICE}(here) :- {_any_atom(predicate)}."

    def following(self) -> list[str]:
        return [node.text for node in self._nodes if _is_deterministic(node)]

    def _check(self) -> None:
        for node in self._nodes:
            tested = self._sources_of(pattern for pattern, is_plain in _reads(node) if not is_plain)
            if any(node in self._upstream[source] for source in tested):
                raise _Entangled  # Recursion through negation is a guess, or a constraint.
        derived = _heads(self._consequences)
        guessed = _heads(self._dice) - {_CHANCE}
        faults = [
            not self._dice,
            any(rule.kind != "normal" for node in self._consequences for rule in node.rules),
            derived & {_STARTING, *guessed},
            any(head.startswith("-") for head in derived | guessed),
            # The sampler orders such sides by more than their `chance` atoms, so a seed's episodes would change.
            _OUTCOME & _heads(self._dice | self._weighers),
        ]
        if any(faults):
            raise _Entangled

    def _thrown_place(self, rule: Rule) -> int:
        """Return the place in a body of the one literal that depends on a die."""
        places = [place for place, literal in enumerate(rule.body) if self._depend_on_dice(self._read_by(literal))]
        if len(places) != 1 or not dice_rules.can_weigh(rule, places[0]):
            raise _Entangled
        dice = self._dice & {node for source in self._read_by(rule.body[places[0]]) for node in self._upstream[source]}
        if any(dice_rules.is_plain(each) for die in dice for each in die.rules):
            raise _Entangled  # A side would have two weights.
        return places[0]

    def _read_by(self, literal: BodyLiteral) -> set[RuleNode]:
        return self._sources_of(pattern_of(atom.term) for atom in atoms_in(literal))

    def _sources_of(self, patterns: Iterable[Pattern]) -> set[RuleNode]:
        return {source for pattern in patterns for source in self._sources(pattern)}

    def _depend_on_dice(self, nodes: Iterable[RuleNode]) -> bool:
        return any(self._dice & self._upstream[node] for node in nodes)


def _acts_in_steps(statement: Statement) -> bool:
    return not all(any(_is_positive(part, _STARTING) for part in rule.body) for rule in statement.rules)


def _is_positive(literal: BodyLiteral, predicate: str) -> bool:
    return isinstance(literal, Atom) and not literal.negations and signature(literal.term) == predicate


def _is_deterministic(node: RuleNode) -> bool:
    return all(rule.kind in ("normal", "constraint") for rule in node.rules)


def _heads(nodes: Iterable[RuleNode]) -> set[str]:
    return {signature(head) for node in nodes for head in node.heads}


def _reads(node: RuleNode) -> Iterator[tuple[Pattern, bool]]:
    """Yield what a rule's body and conditions read, and whether they do so in a plain positive literal."""
    for rule in node.rules:
        for literal in rule.body:
            for atom in atoms_in(literal):
                if not any(atom is head for head in rule.heads):
                    yield pattern_of(atom.term), atom is literal and not atom.negations


def _any_atom(predicate: str) -> str:
    name, arity = predicate.split("/")
    return show((name, *(f"X{place}" for place in range(int(arity))))) if int(arity) else name
