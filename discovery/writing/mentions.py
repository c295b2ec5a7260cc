"""How a sentence speaks of a variable: as "a car" and then "that car" where that is clear, and otherwise by its name.

Which of the two is clear depends on the whole sentence. So mentions are marks in the text until it is finished.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

_MARK = re.compile(r"(\bsome )?\0(\*?)(\d+)([^\0]*)\0")
"""It holds a star if a word such as "some" goes before it, the thing's number, and its adjectives."""
_INTRODUCED = re.compile(r"some \0\*(\d+)[^\0]*\0$")


class Thing(NamedTuple):
    """One variable, or a pair of coordinates. Without names, it is spoken of only once."""

    names: tuple[str, ...]
    noun: str


class Mentions:
    def __init__(self) -> None:
        self._things: list[Thing] = []

    def reference(self, thing: Thing) -> str:
        """Return the mark for "that car"."""
        if thing not in self._things or not thing.names:
            self._things.append(thing)
            return f"\0{len(self._things) - 1}\0"
        return f"\0{self._things.index(thing)}\0"

    def bare(self, thing: Thing) -> str:
        """Return the mark for "car", to follow a word such as "some" or "each"."""
        return "\0*" + self.reference(thing)[1:]

    def finished(self, text: str) -> str:
        """Return a sentence with words in place of its marks."""
        marks = [(self._things[int(number)], bool(star)) for _, star, number, _ in _MARK.findall(text)]

        def words(mark: re.Match[str]) -> str:
            some, is_bare, number, adjectives = mark.groups("")
            thing = self._things[int(number)]
            if _needs_name(thing, marks):
                return some + f"{adjectives} {listed(thing.names)}".lstrip()
            if not is_bare:
                return f"that {thing.noun}"
            noun = f"{adjectives} {thing.noun or 'thing'}".lstrip()
            return noun if not some else "something" if noun == "thing" else with_article(noun)

        return _MARK.sub(words, text).replace(" that that ", " which that ").replace(" no thing ", " nothing ")


def _needs_name(thing: Thing, marks: list[tuple[Thing, bool]]) -> bool:
    """Return whether a reader could be unsure what "that car" means."""
    for other, _ in marks:
        are_apart = other.names == thing.names and (other, True) in marks and (thing, True) in marks
        if other != thing and set(other.names) & set(thing.names) and not are_apart:
            return True
    references = [place for place, mark in enumerate(marks) if mark == (thing, False)]
    if not references:
        return False
    has_rival = any(other != thing and other.noun == thing.noun for other, _ in marks[: references[-1]])
    return has_rival or not thing.noun or (thing, True) not in marks[: references[0]]


def referred_to(words: str) -> str | None:
    """If some words end by bringing a thing in, return the mark for "that car"."""
    found = _INTRODUCED.search(words)
    return f"\0{found[1]}\0" if found else None


def with_adjective(words: str, adjective: str) -> str:
    """Give an adjective to the noun or the mark that some words end with."""
    return f"{words[:-1]} {adjective}\0" if words.endswith("\0") else f"{adjective} {words}"


def listed(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"({','.join(words)})"


def with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' or re.match('x[^aeiouy]', noun) else 'a'} {noun}"
