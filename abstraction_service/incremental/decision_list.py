"""The service's decision list, rewritten so that the rules of outranked abstract states need not be evaluated.

Where each abstract state has a priority of its own, given as a fact, the choice is simply the first that covers.
"""

from dataclasses import dataclass, replace
from typing import Any

from asprl.abstraction_service.completion import RLASP, THESIS, Names, decision_list
from asprl.abstraction_service.syntax import (
    ANONYMOUS,
    Atom,
    Comparison,
    Expression,
    Operation,
    Rule,
    Statement,
    Syntax,
    Variable,
    variables,
)
from asprl.terms import Term, order, show, signature

_MOST_LABELS = 100


@dataclass(frozen=True)
class Ranking:
    statements: list[Statement]
    """The program without the rules that `choice` replaces."""
    choice: Rule
    """Its one true head is the one in the place of the first atom of its body that holds."""
    closed: tuple[str, ...]
    """The signatures that no state may have, for this to be right."""


def ranking_of(text: str, syntax: Syntax) -> Ranking | None:
    names = next((names for names in (THESIS, RLASP) if decision_list(names) in text), None)
    if names is None or not (labels := _labels_in_order(syntax, names)):
        return None
    # The service's own rules stand one to a line, and read or derive its reserved predicates.
    first = text.count("\n", 0, text.rindex(decision_list(names))) + 1
    lines = range(first, first + decision_list(names).count("\n"))
    own = [statement for statement in syntax.statements if statement.line in lines]
    others = [statement for statement in syntax.statements if statement.line not in lines]
    rest = replace(syntax, statements=others)
    internal = {signature(head.term) for statement in own for head in statement.rules[0].heads}
    if not own or any(signature(head.term) in internal for head in rest.heads()):
        return None
    if any(signature(atom.term) in internal - {f"{names.choice}/1"} for atom in rest.reads()):
        return None
    covering = [head.term for head in rest.heads() if signature(head.term) == f"{names.applies}/2"]
    if not all(isinstance(term, tuple) and term[1] in labels for term in covering):
        others.append(own[-1])  # It finds a label that has no priority.
    heads = tuple(Atom((names.choice, label), first) for label in labels)
    body = tuple(Atom((names.applies, label, ANONYMOUS), first) for label in labels)
    statements = [case for statement in others for case in _for_each_label(statement, names, labels)]
    return Ranking(statements, Rule("normal", heads, body, ""), tuple(names.signatures()[:3]))


def _labels_in_order(syntax: Syntax, names: Names) -> list[Term]:
    """Return nothing unless the priorities are facts, all different, and one for each label."""
    ranks: set[Any] = {fact for fact, _ in syntax.facts if signature(fact) == f"{names.state}/2"}
    for rule in (rule for statement in syntax.statements for rule in statement.rules):
        for head in rule.heads:
            if signature(head.term) == f"{names.state}/2":
                if rule.body or not _is_ground(head.term):
                    return []
                ranks.add(head.term)
    labels, priorities = {rank[1] for rank in ranks}, {rank[2] for rank in ranks}
    if not len(labels) == len(priorities) == len(ranks) <= _MOST_LABELS:
        return []
    return [label for _, label, _ in sorted(ranks, key=lambda rank: order(rank[2]))]


def _for_each_label(statement: Statement, names: Names, labels: list[Term]) -> list[Statement]:
    """Split a rule like `... :- cStateChoice(S), cStateCovers(S,A).`, so that it reads only what the choice covers."""
    rule, *more = statement.rules
    if more or rule.kind != "normal" or not all(isinstance(part, Atom | Comparison) for part in rule.body):
        return [statement]
    terms = [p.term for p in rule.body if isinstance(p, Atom) and not p.negations and isinstance(p.term, tuple)]
    chosen = {term[1] for term in terms if signature(term) == f"{names.choice}/1"} - {ANONYMOUS}
    covering = [term[1] for term in terms if signature(term) == f"{names.applies}/2"]
    variable = next((label for label in covering if isinstance(label, Variable) and label in chosen), None)
    if variable is None:
        return [statement]

    def case(label: Term) -> Statement:
        def put(term: Any) -> Any:
            if isinstance(term, Operation):
                return Operation(term.operator, put(term.operands))
            return tuple(map(put, term)) if isinstance(term, tuple) else label if term == variable else term

        def literal(part: Any) -> Any:
            return (
                replace(part, term=put(part.term)) if isinstance(part, Atom) else replace(part, terms=put(part.terms))
            )

        text = f"{rule.text[:-1]}; {variable.name} = {show(label)}."
        special = Rule("normal", (literal(rule.heads[0]),), tuple(map(literal, rule.body)), text)
        return Statement(text, statement.line, (special,))

    return list(map(case, labels))


def _is_ground(term: Expression) -> bool:
    if isinstance(term, tuple):
        return all(map(_is_ground, term))
    return not isinstance(term, Operation) and not any(variables(term))
