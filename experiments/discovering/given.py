"""Reads the building blocks that the world suggests and those that the user gives."""

import re
from collections.abc import Sequence
from pathlib import Path

from asprl.abstraction_service.completion import THESIS
from asprl.abstraction_service.syntax import Syntax, parse
from asprl.discovery.worlds.given import Given
from asprl.errors import AsprlError
from asprl.experiments.launch.lint import lint_names
from asprl.experiments.launch.programs import read_constraints
from asprl.programs import ENCODINGS, fault_at, position, read_program, without_comments
from asprl.records import Description
from asprl.terms import signature

BUILT_IN = {"minigrid-geometry": ENCODINGS / "minigrid" / "geometry.lp"}
_OUTPUTS = (*THESIS.signatures(), "cRemember/1", "cPoints/3")
_OTHER_PART = re.compile(r"^[^\"\n]*?(#program)\b(?!\s+base\s*\.)", re.MULTILINE)
_SHOWN = re.compile(r"#show\s+(-?[\w']+)\s*/\s*(\d+)\s*\.")


def building_blocks(files: Sequence[str | Path], environment: Description) -> list[Given]:
    """Return the world's own building blocks, and then the user's. Refuse those that no program could include."""
    # Only a built-in's name is taken from a world, since a server must not make this process read a file.
    suggested = [read_program(BUILT_IN[environment.given])] if environment.given in BUILT_IN else []
    texts = [*suggested, *[read_constraints(file).required() for file in files]]
    everything = "".join(texts)
    syntax = parse(everything)
    if part := _OTHER_PART.search(without_comments(everything)):
        reason = "--given takes no #program part but base, since the rules that are found would become part of it"
        raise fault_at(everything, part.start(1), reason)
    _require_helpers_only(everything, syntax)
    defined = [signature(head.term) for head in syntax.heads()]
    if syntax.statements and not defined:
        reason = "--given takes helper predicates, and this defines none."
        raise AsprlError.at(position(everything, syntax.statements[0].line), reason)
    if environment.predicates and not syntax.directives:
        _require_defined(everything, {*defined, *environment.predicates})
    findings = lint_names(everything, syntax, environment.predicates, defined)
    if faults := [str(finding) for finding in findings if finding.level == "fault"]:
        raise AsprlError("\n".join(dict.fromkeys(faults)))
    return [Given(text, _shown(text), whole=text not in suggested) for text in texts]


def _require_helpers_only(text: str, syntax: Syntax) -> None:
    for head in syntax.heads():
        name = signature(head.term)
        if name in _OUTPUTS:
            reason = f"--given takes helper predicates, and this defines {name}. To improve an abstraction, use --from."
        elif name == "admissible/1":
            reason = "--given takes helper predicates, and only the world says what is admissible."
        else:
            continue
        raise AsprlError.at(position(text, head.line), reason)


def _require_defined(text: str, defined: set[str]) -> None:
    for shown in _SHOWN.finditer(without_comments(text)):
        name = "/".join(shown.groups())
        if name not in defined:
            raise fault_at(text, shown.start(), f"#show names {name}, which nothing defines")


def _shown(text: str) -> tuple[str, ...]:
    """Return the predicates that `#show` names, or else all that the text defines."""
    named = [f"{name}/{arity}" for name, arity in _SHOWN.findall(without_comments(text))]
    defined = [signature(head.term) for head in parse(text).heads()]
    return tuple(dict.fromkeys(named or defined))
