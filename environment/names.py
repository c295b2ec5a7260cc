"""What an environment's name stands for, decided without opening anything."""

import re
from pathlib import Path

from asprl.programs import ENCODINGS

ASP_WORLDS = {name: ENCODINGS / "worlds" / f"{name}.lp" for name in ("sliding-puzzle", "sokoban", "vacuum")}
BLOCKS = re.compile(r"blocks(-any)?:([0-9]{1,9})")
GRID = re.compile(r"grid:(walls|slip)(?::([0-9]{1,9}))?")
EXAMPLES = ["blocks:5", "blocks-any:5", "grid:walls", "grid:slip", *ASP_WORLDS]


def file_of(name: str) -> Path | None:
    """Return the user's file that a name refers to, if any."""
    if name.startswith("grid:") and "." in name:
        return Path(name.removeprefix("grid:"))
    return Path(name) if name.lower().endswith(".lp") else None


def with_file(name: str, path: Path) -> str:
    return f"grid:{path}" if name.startswith("grid:") else str(path)


def is_class(name: str) -> bool:
    module, _, attribute = name.partition(":")
    parts = [*module.split("."), attribute]
    return all(map(str.isidentifier, parts)) and module not in ("blocks", "grid")


def is_asp(name: str) -> bool:
    return name in ASP_WORLDS or name.lower().endswith(".lp")


def short(name: str) -> str:
    """Leave out a file's folder, which differs from machine to machine."""
    path = file_of(name)
    return with_file(name, Path(path.name)) if path else name
