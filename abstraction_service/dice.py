"""Splitting a step of a world in ASP in two, where all its chances are independent dice.

A die is a ground instance of a rule that picks exactly one `chance` atom. The first program lists the dice:

    1 { chance(fails(M),R); chance(lasts(M),100-R) } 1 :- risk(M,R).

    __asprl_die((7,M,R)) :- risk(M,R).
    __asprl_side((7,M,R),fails(M),R)     :- __asprl_die((7,M,R)).
    __asprl_side((7,M,R),lasts(M),100-R) :- __asprl_die((7,M,R)).

The second is given the sides that came up, as facts, and derives what follows. Neither guesses, so both suit the
incremental solver. By the splitting theorem, the answer sets are the throws, provided that no guess or constraint
depends on a die.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from clingo import ast

from asprl.abstraction_service.atoms import as_facts
from asprl.abstraction_service.incremental.analyse import MOST_RULES, RuleNode, closure, rule_sources
from asprl.abstraction_service.incremental.patterns import Pattern, pattern_of
from asprl.abstraction_service.syntax import (
    ANONYMOUS,
    Aggregate,
    Atom,
    BodyLiteral,
    Conditional,
    Rule,
    Statement,
    atoms_in,
    parse,
    variables,
)
from asprl.abstraction_service.wraps import outer_terms
from asprl.records import Program
from asprl.reserved import DIE, LINKED, NO_DICE, SIDE, THROWN
from asprl.terms import show, signature

_INPUTS = {"chance/2", "starting/0"}
"""The split takes it that only dice derive the first, and that the second is false."""
_EXACTLY_ONE = (
    [ast.ComparisonOperator.Equal],
    [ast.ComparisonOperator.LessEqual, ast.ComparisonOperator.LessEqual],
)


@dataclass
class _Split:
    listing: list[str] = field(default_factory=list)
    """The rules that find the dice."""
    following: list[str] = field(default_factory=list)
    """The rules that find what follows from a throw."""


def as_asked(program: Program) -> Program:
    """Return the half that a program's `show` asks for, as `reserved.DIE` and `THROWN` say, or else the program."""
    if f"{DIE}/1" in program.show:
        split = _split(program.text)
        return Program("\n".join(split.listing) if split else f"{NO_DICE}(ever).", program.show)
    if f"{THROWN}/0" in program.show and (split := _split(program.text)):
        return Program("\n".join(split.following), program.show)
    return program


@lru_cache(maxsize=8)
def _split(text: str) -> _Split | None:
    syntax = parse(text)
    nodes = [RuleNode(each.text, each.line, each.rules, None) for each in syntax.statements if _acts_in_steps(each)]
    dice = {node for node in nodes if all(map(_is_die, node.rules))}
    if syntax.directives or len(nodes) > MOST_RULES or not dice:
        return None
    sources = rule_sources(nodes)
    graph = {node: {source for pattern, _ in _reads(node) for source in sources(pattern)} for node in nodes}
    upstream = closure(graph)
    given = [*syntax.definitions, as_facts(show(fact) for fact, _ in syntax.facts)]
    split = _Split(given.copy(), given.copy())
    forbidden = _INPUTS | {"-chance/2"}
    for number, node in enumerate(nodes):
        tested = [source for pattern, is_plain in _reads(node) if not is_plain for source in sources(pattern)]
        if any(node in upstream[source] for source in tested):
            return None  # Recursion through negation is a guess, or a constraint.
        is_after_dice = any(dice & upstream[source] for source in graph[node])
        is_definition = all(rule.kind == "normal" for rule in node.rules)
        if is_after_dice:
            heads = set(map(signature, node.heads))
            if not is_definition or heads & _INPUTS or any(head[0] == "-" for head in heads):
                return None
            forbidden |= {f"-{head}" for head in heads}
            split.following.append(node.text)
            is_recursive = any(node in upstream[source] for source in graph[node])
            gathered = [source for pattern in _gathered(node) for source in sources(pattern)]
            if is_recursive or any(dice & upstream[source] for source in gathered):
                split.listing.append(f"{LINKED}.")
        elif node in dice:
            split.listing += [line for case, rule in enumerate(node.rules) for line in _listing(rule, number, case)]
        elif is_definition or all(rule.kind == "constraint" for rule in node.rules):
            split.listing.append(node.text)
            split.following.append(node.text)
        else:
            split.listing.append(f"{NO_DICE}(here) :- {_body(_tree(node.text))}.")
    split.listing += [f"{NO_DICE}(here) :- {_any_atom(name)}." for name in sorted(forbidden)]
    return split


def _acts_in_steps(statement: Statement) -> bool:
    return not all(any(_is_positive(part, "starting/0") for part in rule.body) for rule in statement.rules)


def _reads(node: RuleNode) -> Iterator[tuple[Pattern, bool]]:
    """Yield what a rule's body and conditions read, and whether they do so in a plain positive literal."""
    for rule in node.rules:
        for literal in rule.body:
            for atom in atoms_in(literal):
                if not any(atom is head for head in rule.heads):
                    yield pattern_of(atom.term), atom is literal and not atom.negations


def _gathered(node: RuleNode) -> Iterator[Pattern]:
    """Yield what a rule's aggregates and conditional literals read, but for `N = #count` of what dice show.

    Where part of those is certain, clingo adds an atom without rules, for which `components` links their dice.
    """
    for rule in node.rules:
        for literal in rule.body:
            if isinstance(literal, Conditional | Aggregate) and not _counts_sides(literal):
                yield from (pattern_of(atom.term) for atom in atoms_in(literal))


def _counts_sides(literal: Conditional | Aggregate) -> bool:
    return (
        isinstance(literal, Aggregate)
        and literal.function == "count"
        and [operator for operator, _ in literal.guards] == ["="]
        and not (literal.counted or literal.negations)
        and all(any(_is_positive(part, "chance/2") for part in condition) for _, condition in literal.elements)
    )


def _is_positive(literal: BodyLiteral, predicate: str) -> bool:
    return isinstance(literal, Atom) and not literal.negations and signature(literal.term) == predicate


def _is_die(rule: Rule) -> bool:
    if not rule.heads or set(rule.terms) != {1} or any(signature(head.term) != "chance/2" for head in rule.heads):
        return False
    *body, choice = rule.body
    assert isinstance(choice, Aggregate)
    head = _tree(rule.text).head
    return (
        head.ast_type == ast.ASTType.Aggregate
        and [guard.comparison for guard in (head.left_guard, head.right_guard) if guard] in _EXACTLY_ONE
        and len(choice.counted) == len(rule.heads)
        # clingo expands a pool in a conditional literal otherwise than its syntax trees do.
        and not any(isinstance(literal, Conditional) for literal in body)
    )


def _listing(rule: Rule, number: int, case: int) -> Iterator[str]:
    tree = _tree(rule.text)
    shared = {variable for literal in rule.body for variable in variables(outer_terms(literal))} - {ANONYMOUS}
    die = show(("", number, case, *sorted(variable.name for variable in shared)))
    yield f"{DIE}({die}) :- {_body(tree)}."
    for element in tree.head.elements:
        name, weight = element.literal.atom.symbol.arguments
        yield f"{SIDE}({die},{name},{weight}) :- {'; '.join([f'{DIE}({die})', *map(str, element.condition)])}."


def _tree(rule: str) -> ast.AST:
    nodes: list[ast.AST] = []
    ast.parse_string(rule, nodes.append)
    return nodes[-1]


def _body(rule: ast.AST) -> str:
    return "; ".join(map(str, rule.body)) or "#true"


def _any_atom(predicate: str) -> str:
    name, arity = predicate.split("/")
    return show((name, *(f"X{place}" for place in range(int(arity))))) if int(arity) else name
