"""Which worlds in Python this user has named. A run folder is data: by itself, it never makes asprl import a module."""

import os
import sys
from contextlib import suppress
from hashlib import sha256
from importlib.machinery import PathFinder
from pathlib import Path
from shlex import join

from asprl.environment.identity import Identity
from asprl.errors import AsprlError
from asprl.files import state_folder
from asprl.parameters import assignments


def remember(world: Identity) -> Identity:
    """Note that the user named this world, so that runs on it open without naming it again."""
    if world.kind == "python":
        with suppress(OSError, RuntimeError):  # Without a home folder, the user names it each time.
            (note := _note(world)).parent.mkdir(parents=True, exist_ok=True)
            note.touch()
    return world


def is_named(world: Identity) -> bool:
    with suppress(OSError, RuntimeError):
        return world.kind != "python" or _note(world).exists()
    return False


def require_named(world: Identity, folder: Path) -> None:
    if is_named(world):
        return
    options = join(
        ["--env", world.name, *(word for given in assignments(world.parameters) for word in ("--set", given))]
    )
    raise AsprlError(
        f"{folder} was learnt on the Python class {world.name}, and opening that runs its code. "
        f"If you trust it, name it once, from the folder that holds its module:\n"
        f"  asprl evaluate {join([str(folder)])} {options}",
        "unnamed_code",
    )


def _note(world: Identity) -> Path:
    """A module of the same name in another folder is other code."""
    found = PathFinder.find_spec(world.source.partition(":")[0].partition(".")[0], [*sys.path, os.getcwd()])
    place = found and os.path.realpath(found.origin or next(iter(found.submodule_search_locations or ()), ""))
    return (
        state_folder() / "named-worlds" / sha256(repr((world.name, world.parameters, place)).encode()).hexdigest()[:32]
    )
