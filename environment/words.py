"""The words of a file of problems: where each stands, and how a name is spelt in the facts."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from asprl.errors import AsprlError, nearest, shortened

T = TypeVar("T")

RESERVED = ("type", "admissible", "remembered", "did")
"""No action or predicate of any format is spelt like one of these, which have a meaning of their own."""
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_COMPARED_NAMES = 5000
"""Comparing a misspelt name with more would take seconds."""


class Word(str):
    """A word that knows where it stands."""

    path: str
    line: int

    def fault(self, reason: str) -> AsprlError:
        return AsprlError.at(f"{self.path}:{self.line}", reason)


def word_at(text: str, path: str, line: int) -> Word:
    word = Word(text)
    word.path = path
    word.line = line
    return word


def respelt(word: str, text: str) -> str:
    """Return other text in a word's place, if it has one."""
    return word_at(text, word.path, word.line) if isinstance(word, Word) else text


def fault_at(word: str, reason: str) -> AsprlError:
    """Return an error that names the word's place. A word that another program has parsed has none."""
    return word.fault(reason) if isinstance(word, Word) else AsprlError(reason)


def declared(kind: str, word: str, known: Mapping[str, T]) -> T:
    """Return what a name stands for, or refuse it."""
    if word not in known:
        advice = nearest(word, list(known)[:_COMPARED_NAMES]) or " Declare it, or check the spelling."
        raise fault_at(word, f"unknown {kind} {shortened(word)}.{advice}")
    return known[word]


def spellings(names: Iterable[str], taken: Iterable[str] = (), lower: Callable[[str], str] = str) -> dict[str, str]:
    """Give each name a distinct ASP name that is not taken. Those that need no change choose first.

    `lower` puts a name in lower case, unless it is so already.
    """
    used = {"not", *taken}
    plain = {str(name): _plain(lower(name)) for name in names}
    result = {}
    for name in sorted(plain, key=lambda name: (plain[name] != name or name in used, name)):
        spelling = plain[name]
        while spelling in used:
            spelling += "_"
        used.add(spelling)
        result[name] = spelling
    return result


def snake_case(name: str) -> str:
    """Return has_spare for hasSpare."""
    return _HUMP.sub("_", name).lower()


def _plain(name: str) -> str:
    text = re.sub(r"[^a-z0-9_]", lambda odd: "_" if odd[0].isascii() else f"u{ord(odd[0]):x}", name)
    return text if text[0].isalpha() else f"n{text}"
