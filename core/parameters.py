"""A world's parameters: plain values that can be stored, compared and sent."""

import ast
from collections.abc import Collection, Mapping
from math import isfinite
from os import PathLike, fspath
from typing import Any

from asprl.errors import AsprlError, nearest, shortened
from asprl.records import Parameters

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def plain(value: Any) -> Any:
    """Return a value with Python's own types in place of NumPy's, text for a path, and tuples for lists."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return tuple(map(plain, value))
    if isinstance(value, Mapping):
        return {plain(key): plain(part) for key, part in value.items()}
    return fspath(value) if isinstance(value, PathLike) else value


def checked(parameters: Parameters | None) -> dict[str, Any]:
    """Return the parameters as plain values, in the order of their keys."""
    if not isinstance(parameters, Mapping | None):
        raise AsprlError(f"A world's parameters are a table of keys and values, not {shortened(repr(parameters))}.")
    found = plain(parameters or {})
    for key, value in found.items():
        if not isinstance(key, str) or not key:
            raise AsprlError(f"A parameter needs a name, not {key!r}.")
        if not _is_plain(value):
            kinds = "a finite number, a truth value, text, or a list of those"
            raise AsprlError(f"The parameter {shortened(key)} must be {kinds}, not {shortened(repr(value))}.")
    return dict(sorted(found.items()))


def read_assignment(text: str) -> tuple[str, Any]:
    """Read KEY=VALUE. A value is text, unless it is written like a number, a truth value or a list."""
    key, found, value = map(str.strip, text.partition("="))
    if not key or not found:
        raise AsprlError(f"--set takes KEY=VALUE, not {shortened(text)!r}.")
    return key, _read_value(value)


def read_variation(text: str) -> tuple[str, tuple[Any, ...]]:
    """Read KEY=V1,V2,... Each value is read as that of an assignment, and one that has commas needs brackets."""
    key, _, listed = map(str.strip, text.partition("="))
    parts = [part.strip() for part in listed.split(",")]
    if not key or not all(parts):
        raise AsprlError(f"--vary takes KEY=V1,V2,..., such as n=4,6,9, not {shortened(text)!r}.")
    values = _read_value(f"[{listed}]")
    return key, values if isinstance(values, tuple) else tuple(map(_read_value, parts))


def _read_value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        return plain(ast.literal_eval(text))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return text


def assignments(parameters: Parameters) -> list[str]:
    """Return what `read_assignment` reads back as these parameters."""
    written = []
    for key, value in parameters.items():
        bare = f"{key}={value}"
        written.append(bare if read_assignment(bare) == (key, value) else f"{key}={value!r}")
    return written


def require_known(parameters: Parameters, known: Collection[str], world: str) -> None:
    for key in parameters:
        if key not in known:
            choices = f"It has {', '.join(sorted(known))}." if known else "It has none."
            message = f"{world} has no parameter {shortened(key)!r}.{nearest(key, known)} {choices}"
            raise AsprlError(message, "unknown_parameter")


def _is_plain(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    if isinstance(value, int):
        return -(2**63) <= value < 2**63
    return isfinite(value) if isinstance(value, float) else isinstance(value, str | None)
