"""The checks that need only a program's text."""

from collections.abc import Collection, Iterator
from typing import Literal

from msgspec import Struct

from asprl.abstraction_service.completion import complete
from asprl.abstraction_service.incremental.patterns import overlap, pattern_of
from asprl.abstraction_service.syntax import Atom, Syntax, parse, written
from asprl.errors import likeliest
from asprl.programs import position
from asprl.terms import signature

_NEAR_MISS = 0.8
_MEMORY = ("remembered/1", "did/1")


class Finding(Struct, frozen=True, omit_defaults=True):
    level: Literal["fault", "note"]
    where: str
    """A `file:line`, or a state file that shows it."""
    message: str
    suggestion: str | None = None
    """What a name in the message may be a misspelling of."""

    def __str__(self) -> str:
        return f"{self.where}: {self.level}: {self.message}"


def finding_at(
    text: str, atom: Atom, level: Literal["fault", "note"], message: str, suggestion: str | None = None
) -> Finding:
    hint = f" Did you mean {suggestion}?" if suggestion else ""
    return Finding(level, position(text, atom.line), message + hint, suggestion)


def lint_abstraction(text: str, predicates: Collection[str]) -> list[Finding]:
    """`predicates` are those that the environment declares; none means that they are not known."""
    completed = complete(text)
    syntax, words = completed.syntax, completed.names
    outputs = words.signatures()
    given = [*outputs[:3], *completed.given()]
    findings = list(lint_names(text, syntax, predicates, [*outputs, "cRemember/1", "cPoints/3"], given))
    heads: dict[str, list[Atom]] = {name: [] for name in outputs}
    for head in syntax.heads():
        heads.get(signature(head.term), []).append(head)
    priorities, states, choices = (heads[name] for name in outputs[:3])
    if priorities or not choices:
        for head in _unmatched(states, priorities):
            message = f"the label {_label(head)} has no priority; add {words.state}({_label(head)},N)."
            findings.append(finding_at(text, head, "fault", message))
    chosen = [atom for atom in syntax.reads() if signature(atom.term) == outputs[2]]
    for atom in _unmatched(chosen, states + choices):
        message = f"no {words.applies} rule defines the label {_label(atom)}."
        findings.append(finding_at(text, atom, "fault", message, likeliest(_label(atom), map(_label, states))))
    findings += _unknown_actions(text, heads[outputs[3]], predicates, (), "note")
    points = [head for head in syntax.heads() if completed.scores and signature(head.term) == "cPoints/3"]
    findings += _unknown_actions(text, points, predicates, (), "note", place=1)
    return list(dict.fromkeys(findings))


def lint_constraints(text: str, predicates: Collection[str], facts: Collection[str]) -> list[Finding]:
    """`facts` are the predicates that are known to be no actions."""
    syntax = parse(text)
    findings = list(lint_names(text, syntax, predicates, ["forbidden/0", "forbidden/1"]))
    heads = [head for head in syntax.heads() if signature(head.term) == "forbidden/1"]
    return list(dict.fromkeys([*findings, *_unknown_actions(text, heads, predicates, facts, "fault")]))


def _unknown_actions(
    text: str,
    heads: list[Atom],
    predicates: Collection[str],
    facts: Collection[str],
    level: Literal["fault", "note"],
    place: int = -1,
) -> Iterator[Finding]:
    """Find heads whose argument at `place` cannot be one of the environment's actions."""
    for head in heads:
        action = head.term[place] if isinstance(head.term, tuple) else None
        if not isinstance(action, int | str | tuple):
            continue
        if (name := signature(action)) in facts:
            message = f"{name} is no action, but a fact. To forbid a state, write: forbidden :- {written(action)}."
            yield finding_at(text, head, level, message)
        elif predicates and name not in predicates:
            meant = _likeliest(name, set(predicates) - set(facts))
            yield finding_at(text, head, level, f"the environment has no action {name}.", meant)


def lint_names(
    text: str, syntax: Syntax, predicates: Collection[str], outputs: Collection[str], given: Collection[str] = ()
) -> Iterator[Finding]:
    """Find predicates that are read and never defined, or defined and never read."""
    heads, reads = list(syntax.heads()), list(syntax.reads())
    defined = {signature(atom.term) for atom in heads} | {*predicates, *given, *syntax.declared, "admissible/1"}
    read = {signature(atom.term) for atom in reads} | set(outputs)
    for atom in reads:
        if (name := signature(atom.term)) in defined:
            continue
        if predicates and not syntax.directives:
            message = f"neither the program nor the environment defines {name}."
            if name in _MEMORY:
                message += " Only an abstraction that derives cRemember/1 is given it."
            elif name == "cTop/1":
                message += " Only an abstraction that derives cPoints/3 is given it."
            yield finding_at(text, atom, "fault", message, _likeliest(name, defined))
        else:  # The environment declares nothing, or a directive may define it. So only a near miss is suspect.
            message = f"the program does not define {name}, so the environment has to."
            yield finding_at(text, atom, "note", message, _likeliest(name, defined, _NEAR_MISS))
    for atom in heads:
        if (name := signature(atom.term)) not in read:
            message = f"{name} is defined and never read."
            if output := _likeliest(name, set(outputs), _NEAR_MISS):
                yield finding_at(text, atom, "fault", message, output)
            else:
                yield finding_at(text, atom, "note", message, _likeliest(name, read - set(outputs)))


def _likeliest(name: str, known: set[str], cutoff: float = 0.6) -> str | None:
    """Prefer the same name with another arity, and else go by the spelling of the name alone."""
    stem, _, arity = name.partition("/")
    # Of the predicates of one name, that of the same arity is kept.
    by_stem = {other.partition("/")[0]: other for other in sorted(known, key=lambda k: (k.endswith(f"/{arity}"), k))}
    return by_stem.get(stem) or by_stem.get(likeliest(stem, by_stem, cutoff) or "")


def _unmatched(atoms: list[Atom], others: list[Atom]) -> Iterator[Atom]:
    labels = [pattern_of(other.term[1]) for other in others if isinstance(other.term, tuple)]
    for atom in atoms:
        label = pattern_of(atom.term[1])  # type: ignore[index]
        if not any(overlap(label, other) for other in (*labels, "gutter")):
            yield atom


def _label(atom: Atom) -> str:
    return written(atom.term[1])  # type: ignore[index]
