"""What a server's clients may open: built-ins, and only those files and classes that its owner named."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from itertools import takewhile
from operator import eq
from pathlib import Path

from msgspec.structs import replace

from asprl.environment.catalog import Catalog
from asprl.environment.identity import Identity, identify
from asprl.environment.world import World
from asprl.errors import AsprlError, shortened
from asprl.parameters import checked
from asprl.records import Parameters

_NAMES_A_FILE = re.compile(r"path|file|dir$|directory|folder|module|import|entry_?point|domain|url", re.IGNORECASE)


class Offers:
    def __init__(self, catalog: Catalog, offered: Iterable[Identity]) -> None:
        self._catalog = catalog
        self._offered = list(offered)

    def open(self, name: str, max_steps: int | None = None, parameters: Parameters | None = None) -> World:
        """Open a world for a client. Its parameters are added to those that the owner gave."""
        identity, asked = self._find(identify(name)), checked(parameters)
        for key, value in list(asked.items()):
            if key in identity.parameters and _is_same_file(value, identity.parameters[key]):
                del asked[key]
            elif identity.kind != "asp" and not _is_harmless(key, value):
                raise AsprlError(
                    f"A client cannot set {shortened(key)} to {shortened(repr(value))}, which may name a file "
                    "or a module. Give it to `asprl serve environment` with --set.",
                    "unknown_parameter",
                )
        identity = replace(identity, parameters=identity.parameters | asked)
        world = self._catalog.open(identity, max_steps)
        world.served_with = identity.parameters
        return world

    def require_unedited(self, name: str, fingerprint: str) -> None:
        """Python reads a module once, so a run that began after an edit would silently get the old world."""
        identity = self._find(identify(name))
        if identity.kind == "python":
            from asprl.environment.python_world import fingerprint_of

            with suppress(OSError, SyntaxError, UnicodeDecodeError):
                if fingerprint_of(identity) == fingerprint:
                    return
            reason = f"{identity.source} has been edited since its environment server started. Start that again."
            raise AsprlError(reason, "different_world")

    def _find(self, asked: Identity) -> Identity:
        """A client's folders may differ from the server's, so files are matched by the ends of their paths."""
        scores = [_likeness(asked, offered) for offered in self._offered]
        best = {o.name: o for o, score in zip(self._offered, scores, strict=True) if score == max(scores) > 0}
        if len(best) > 1:
            choices = " or ".join(_distinct_ends(list(best.values())))
            raise AsprlError(f"This server offers several {asked.short_name}. Name {choices}.", "unknown_environment")
        if not best and not asked.built_in:
            raise AsprlError(
                f"This server does not offer {shortened(asked.short_name)}. Files and classes open only "
                "when `asprl serve environment` names them.",
                "unknown_environment",
            )
        return next(iter(best.values()), asked)


def _likeness(asked: Identity, offered: Identity) -> int:
    if asked.name == offered.name:
        return sys.maxsize
    # A folder of problems that only the server has looks like an unknown id.
    may_be_folder = asked.kind == "gymnasium" and offered.is_problem_set
    if offered.path is None or not (asked.family == offered.family or may_be_folder):
        return 0
    return len(list(takewhile(bool, map(eq, reversed(Path(asked.source).parts), reversed(offered.path.parts)))))


def _distinct_ends(identities: list[Identity]) -> list[str]:
    shared = os.path.commonpath([identity.source for identity in identities])
    return [identity.at(Path(identity.source).relative_to(shared)).name for identity in identities]


def _is_same_file(asked: object, owners: object) -> bool:
    if isinstance(asked, str) and isinstance(owners, str) and os.path.exists(owners):
        return Path(asked).name == Path(owners).name
    return asked == owners


def _is_harmless(key: str, value: object) -> bool:
    """Return whether a world's own code cannot take the value for a file or a module."""
    if isinstance(value, tuple):
        return all(_is_harmless(key, part) for part in value)
    if not isinstance(value, str):
        return True
    if _NAMES_A_FILE.search(key) or not re.fullmatch(r"[\w ,+-]*", value) or os.path.lexists(value):
        return False
    is_module = os.path.exists(f"{value}.py") or (
        value.isidentifier() and value not in sys.modules and find_spec(value)
    )
    return not is_module
