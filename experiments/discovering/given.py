"""Reads the building blocks that the world suggests and those that the user gives."""

import re
from collections.abc import Sequence
from pathlib import Path

from asprl.abstraction_service.completion import THESIS
from asprl.abstraction_service.syntax import parse
from asprl.discovery.worlds.given import Given
from asprl.errors import AsprlError
from asprl.experiments.launch.lint import lint_names
from asprl.experiments.launch.programs import read_constraints
from asprl.programs import ENCODINGS, read_program, without_comments
from asprl.records import Description
from asprl.terms import signature

BUILT_IN = {"minigrid-geometry": ENCODINGS / "minigrid" / "geometry.lp"}
_OUTPUTS = (*THESIS.signatures(), "cRemember/1")


def building_blocks(files: Sequence[str | Path], environment: Description) -> list[Given]:
    # Only a built-in's name is taken from a world, since a server must not make this process read a file.
    suggested = [read_program(BUILT_IN[environment.given])] if environment.given in BUILT_IN else []
    texts = [*suggested, *[read_constraints(file).required() for file in files]]
    syntax = parse(everything := "".join(texts))
    defined = [signature(head.term) for head in syntax.heads()]
    if reserved := [name for name in defined if name in _OUTPUTS]:
        raise AsprlError(
            f"--given takes helper predicates, and this defines {reserved[0]}. To improve an abstraction, use --from."
        )
    findings = lint_names(everything, syntax, environment.predicates, defined)
    if faults := [str(finding) for finding in findings if finding.level == "fault"]:
        raise AsprlError("\n".join(dict.fromkeys(faults)))
    return [Given(text, _shown(text), whole=text not in suggested) for text in texts]


def _shown(text: str) -> tuple[str, ...]:
    """Return the predicates that `#show` names, or else all that the text defines."""
    named = re.findall(r"#show\s+(-?[\w']+)\s*/\s*(\d+)\s*\.", without_comments(text))
    defined = [signature(head.term) for head in parse(text).heads()]
    return tuple(dict.fromkeys([f"{name}/{arity}" for name, arity in named] or defined))
