"""A program that is given by a built-in's name, by a file, or as text."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from asprl.abstraction_service import library
from asprl.errors import AsprlError
from asprl.programs import from_origin, read_program

TEXT = "(text)"
"""The name that a program given as text is recorded under."""


class Source(NamedTuple):
    name: str
    text: str | None

    def required(self) -> str:
        if self.text is None:
            raise AsprlError("This needs an abstraction's program, and `none` has none. Name a built-in or a file.")
        return self.text


def read_abstraction(given: str | Path) -> Source:
    return Source(library.NONE, None) if given == library.NONE else _read(given, library.load)


def read_constraints(given: str | Path) -> Source:
    return _read(given, read_program)


def is_text(given: str | Path) -> bool:
    """A rule ends in a full stop, which a file's name hardly does."""
    return isinstance(given, str) and bool(re.search(r"[\w)}]\s*\.\s*(%|$)|:-|\n", given)) and not os.path.exists(given)


def _read(given: str | Path, load: Callable[[str], str]) -> Source:
    return Source(TEXT, from_origin(TEXT, str(given))) if is_text(given) else Source(str(given), load(str(given)))
