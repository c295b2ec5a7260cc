"""The atoms of states, as text. Most are flat, like `at(c1,3)`, and reading those needs no parser."""

import re
from collections.abc import Iterable
from functools import lru_cache

from asprl.terms import Term, read_atom, show

_NAME = r"(?!not\b)[a-z][A-Za-z0-9_]*+"
_ARGUMENT = rf"(?:{_NAME}|0|[1-9][0-9]{{0,8}})"
_is_flat = re.compile(rf"{_NAME}\({_ARGUMENT}(?:,{_ARGUMENT})*+\)").fullmatch


def read(text: str) -> Term:
    """Do as `terms.read_atom` does."""
    if not _is_flat(text):
        return read_atom(text)
    return tuple([int(part) if part < "a" else part for part in text[:-1].replace("(", ",").split(",")])


def spelt(atom: str) -> str:
    """Return an atom as clingo spells it, or refuse text that is anything else."""
    if _is_flat(atom):
        return atom
    return _spelt(atom) if len(atom) < 200 else _spelt.__wrapped__(atom)


def as_facts(atoms: Iterable[str]) -> str:
    return "".join([f"{atom}. " for atom in atoms])


@lru_cache(maxsize=2**17)
def _spelt(atom: str) -> str:
    return show(read_atom(atom))
