"""The checks that need only a program's text."""

from collections.abc import Collection, Iterator
from typing import Literal

from msgspec import Struct

from asprl.abstraction_service.completion import complete
from asprl.abstraction_service.incremental.patterns import overlap, pattern_of
from asprl.abstraction_service.syntax import Atom, Syntax, parse, written
from asprl.errors import nearest
from asprl.programs import position
from asprl.terms import signature


class Finding(Struct, frozen=True):
    level: Literal["fault", "note"]
    where: str
    """A `file:line`, or a state file that shows it."""
    message: str

    def __str__(self) -> str:
        return f"{self.where}: {self.level}: {self.message}"


def lint_abstraction(text: str, predicates: Collection[str]) -> list[Finding]:
    """`predicates` are those that the environment declares; none means that they are not known."""
    completed = complete(text)
    syntax, words = completed.syntax, completed.names
    outputs = words.signatures()
    findings = list(lint_names(text, syntax, predicates, outputs, given=outputs[:3]))
    heads: dict[str, list[Atom]] = {name: [] for name in outputs}
    for head in syntax.heads():
        heads.get(signature(head.term), []).append(head)
    priorities, states, choices = (heads[name] for name in outputs[:3])
    if priorities or not choices:
        for head in _unmatched(states, priorities):
            message = f"the label {_label(head)} has no priority; add {words.state}({_label(head)},N)."
            findings.append(Finding("fault", position(text, head.line), message))
    chosen = [atom for atom in syntax.reads() if signature(atom.term) == outputs[2]]
    for atom in _unmatched(chosen, states + choices):
        hint = nearest(_label(atom), [_label(head) for head in states])
        message = f"no {words.applies} rule defines the label {_label(atom)}.{hint}"
        findings.append(Finding("fault", position(text, atom.line), message))
    findings += _unknown_actions(text, heads[outputs[3]], predicates)
    return list(dict.fromkeys(findings))


def lint_constraints(text: str, predicates: Collection[str]) -> list[Finding]:
    syntax = parse(text)
    findings = list(lint_names(text, syntax, predicates, ["forbidden/0", "forbidden/1"]))
    heads = [head for head in syntax.heads() if signature(head.term) == "forbidden/1"]
    return list(dict.fromkeys([*findings, *_unknown_actions(text, heads, predicates, "fault")]))


def _unknown_actions(
    text: str, heads: list[Atom], predicates: Collection[str], level: Literal["fault", "note"] = "note"
) -> Iterator[Finding]:
    """Find heads whose last argument cannot be one of the environment's actions."""
    for head in heads if predicates else ():
        action = head.term[-1] if isinstance(head.term, tuple) else None
        if isinstance(action, str | tuple) and (name := signature(action)) not in predicates:
            message = f"the environment has no action {name}.{_likeliest(name, set(predicates))}"
            yield Finding(level, position(text, head.line), message)


def lint_names(
    text: str,
    syntax: Syntax,
    predicates: Collection[str],
    outputs: Collection[str],
    given: Collection[str] = (),
) -> Iterator[Finding]:
    """Find predicates that are read and never defined, or defined and never read."""
    heads, reads = list(syntax.heads()), list(syntax.reads())
    defined = {signature(atom.term) for atom in heads} | {
        *predicates,
        *given,
        *syntax.declared,
        "admissible/1",
    }
    read = {signature(atom.term) for atom in reads} | set(outputs)
    for atom in reads:
        if (name := signature(atom.term)) not in defined:
            hint = _likeliest(name, defined)
            # Where the environment declares nothing, or a directive may define it, this could be an input.
            certain = bool(predicates) and not syntax.directives
            message = f"neither the program nor the environment defines {name}.{hint}"
            if not certain:
                message = f"the program does not define {name}, so the environment has to.{hint}"
            yield Finding("fault" if certain else "note", position(text, atom.line), message)
    for atom in heads:
        if (name := signature(atom.term)) not in read:
            misspelt_output = _likeliest(name, set(outputs), 0.8)
            message = f"{name} is defined and never read.{misspelt_output or _likeliest(name, read)}"
            yield Finding("fault" if misspelt_output else "note", position(text, atom.line), message)


def _likeliest(name: str, known: set[str], cutoff: float = 0.6) -> str:
    """Prefer the same name with another arity, and else go by spelling."""
    stem = name.partition("/")[0]
    if twins := sorted(other for other in known if other.partition("/")[0] == stem):
        return f" Did you mean {twins[0]}?"
    return nearest(name, sorted(known), cutoff)


def _unmatched(atoms: list[Atom], others: list[Atom]) -> Iterator[Atom]:
    labels = [pattern_of(other.term[1]) for other in others if isinstance(other.term, tuple)]
    for atom in atoms:
        label = pattern_of(atom.term[1])  # type: ignore[index]
        if not any(overlap(label, other) for other in (*labels, "gutter")):
            yield atom


def _label(atom: Atom) -> str:
    return written(atom.term[1])  # type: ignore[index]
