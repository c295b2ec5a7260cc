"""The atoms of states, as text. Most are plain, like `at(c1,3)` and `goal(at(c1,3))`, and need no parser."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse

from asprl.terms import Term, read_atom, show

_NAME = r"(?!not\b)[a-z][A-Za-z0-9_]*+"
_ARGUMENT = rf"(?:{_NAME}|0|-?[1-9][0-9]{{0,8}})"
_FLAT = rf"{_NAME}\({_ARGUMENT}(?:,{_ARGUMENT})*+\)"
_is_plain = re.compile(rf"{_FLAT}|{_NAME}\({_FLAT}\)").fullmatch


def read(text: str) -> Term:
    """Do as `terms.read_atom` does."""
    if not _is_plain(text):
        return read_atom(text)
    parts = [int(part) if part < "a" else part for part in text.rstrip(")").replace("(", ",").split(",")]
    return (parts[0], tuple(parts[1:])) if text.endswith("))") else tuple(parts)


def spelt(atom: str) -> str:
    """Return an atom as clingo spells it, or refuse text that is anything else."""
    if _is_plain(atom):
        return atom
    return _spelt(atom) if len(atom) < 200 else _spelt.__wrapped__(atom)


def are_spelt(atoms: Iterable[str]) -> bool:
    """Return whether all are already spelt as clingo does."""
    return all(spelt(atom) == atom for atom in filterfalse(_is_plain, atoms))


def as_facts(atoms: Iterable[str]) -> str:
    return "".join([f"{atom}. " for atom in atoms])


@lru_cache(maxsize=2**17)
def _spelt(atom: str) -> str:
    return show(read_atom(atom))
