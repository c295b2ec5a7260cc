"""Which world a name stands for, decided once and without opening anything."""

import os
import re
import secrets
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from asprl.errors import AsprlError, shortened
from asprl.parameters import assignments, checked
from asprl.programs import ENCODINGS
from asprl.records import Parameters

Kind = Literal["blocks", "grid", "asp", "pddl", "gymnasium", "python", "object"]

ASP_WORLDS = {name: ENCODINGS / "worlds" / f"{name}.lp" for name in ("sliding-puzzle", "sokoban", "vacuum")}
PDDL_WORLDS = ENCODINGS / "pddl"
EXAMPLES = ["blocks:5", "blocks-any:5", "grid:walls", "grid:slip", *ASP_WORLDS, "cafe/training", "dishes/training"]
_PDDL = re.compile(r"(cafe|dishes)/(training|testing)(/[a-z0-9-]+\.pddl)?")
_BLOCKS = re.compile(r"blocks(-any)?:[0-9]{1,9}")
_GRID = re.compile(r"grid:(walls|slip)(:[0-9]{1,9})?")
_OBJECT = re.compile(r"<(.+) #[0-9a-f]{12}>")
OBSERVATION_PARAMETERS = ("view", "bins", "low", "high", "names")
"""These say how a Gymnasium environment's observations become facts."""
_CARRIED = {"gymnasium": OBSERVATION_PARAMETERS, "object": OBSERVATION_PARAMETERS, "pddl": ("domain",)}

OBJECTS: dict[str, Any] = {}
"""The worlds that this process was given as objects, by the names that stand for them."""


class Identity(Struct, frozen=True):
    """What a run, a restarted server and a resumed run all hold to."""

    kind: Kind
    source: str
    """A built-in's name, a user's file or folder, a module:Class, or the name given to an object."""
    built_in: bool = False
    parameters: dict[str, Any] = {}
    fingerprint: str = ""
    """Changes when a user's world is edited. It is empty until the world has been opened."""

    @property
    def path(self) -> Path | None:
        """The user's file or folder."""
        return Path(self.source) if self.kind in ("grid", "asp", "pddl") and not self.built_in else None

    @property
    def name(self) -> str:
        """The name that stands for this world from any folder."""
        return f"grid:{self.source}" if self.kind == "grid" and self.path else self.source

    @property
    def short_name(self) -> str:
        """The name without a file's folder, which differs from machine to machine."""
        if self.kind == "object":
            return _OBJECT.sub(r"\1", self.source)
        return self.at(Path(self.path.name)).name if self.path else self.name

    def at(self, path: Path) -> "Identity":
        return replace(self, source=str(path))

    def relative(self) -> "Identity":
        """Return it as the user would type it in the current folder."""
        is_below = self.path and self.path.is_relative_to(Path.cwd()) and self.path != Path.cwd()
        return self.at(self.path.relative_to(Path.cwd())) if self.path and is_below else self

    def is_like(self, other: "Identity") -> bool:
        """Return whether both name one world with the same parameters, wherever its files have been moved."""
        return (self.kind, self.short_name, self.parameters) == (other.kind, other.short_name, other.parameters)

    def inheriting(self, earlier: "Identity") -> "Identity":
        """Add an earlier run's parameters: all for the same world, or else those that a policy depends on."""
        same = (self.kind, self.short_name) == (earlier.kind, earlier.short_name)
        carried = _CARRIED.get(self.kind, ()) if _CARRIED.get(self.kind) == _CARRIED.get(earlier.kind) else ()
        kept = {key: value for key, value in earlier.parameters.items() if same or key in carried}
        return replace(self, parameters=checked(kept | self.parameters))

    def __str__(self) -> str:
        given = f" ({', '.join(assignments(self.parameters))})" if self.parameters else ""
        # Benchmarks repeat names such as easy/p01.pddl, so those are told from the domain's folder on.
        above = self.path.parents if self.path and self.kind == "pddl" else ()
        home = next((folder for folder in above if os.path.exists(folder / "domain.pddl")), None)
        return (os.path.relpath(self.source, home.parent) if home else self.short_name) + given


def identify(env: object, parameters: Parameters | None = None) -> Identity:
    """Take a world's name, a path, or a `World` or Gymnasium object."""
    identity = _parsed(name_of(env))
    if identity.path and os.path.exists(identity.path):
        identity = identity.at(identity.path.resolve())
    given = checked(parameters)
    if identity.kind == "pddl" and isinstance(domain := given.get("domain"), str) and os.path.exists(domain):
        given["domain"] = str(Path(domain).resolve())
    return replace(identity, parameters=given)


def name_of(env: object) -> str:
    """Return a name for a world that may be given as a path or an object."""
    if isinstance(env, str | Path):
        return str(env)
    if isinstance(env, type) or not all(callable(getattr(env, method, None)) for method in ("reset", "step")):
        raise AsprlError(f"A world is a name, a World object or a Gymnasium environment, not {shortened(repr(env))}.")
    name = next((name for name, known in OBJECTS.items() if known is env), None)
    if name is None:
        title = getattr(getattr(env, "spec", None), "id", None) or type(getattr(env, "unwrapped", env)).__name__
        OBJECTS[name := f"<{title} #{secrets.token_hex(6)}>"] = env
    return name


def _parsed(name: str) -> Identity:
    module, _, attribute = name.partition(":")
    if _BLOCKS.fullmatch(name):
        return Identity("blocks", name, built_in=True)
    if _GRID.fullmatch(name):
        return Identity("grid", name, built_in=True)
    if name in ASP_WORLDS:
        return Identity("asp", name, built_in=True)
    shipped = name.removesuffix("/")
    if _PDDL.fullmatch(shipped) and os.path.exists(PDDL_WORLDS / shipped) and not os.path.exists(name):
        return Identity("pddl", shipped, built_in=True)
    if _OBJECT.fullmatch(name):
        return Identity("object", name)
    if module == "grid" and "." in attribute:
        return Identity("grid", attribute)
    if name.lower().endswith(".lp"):
        return Identity("asp", name)
    if all(map(str.isidentifier, [*module.split("."), attribute])) and module not in ("blocks", "grid"):
        return Identity("python", name)
    # Gymnasium's ids end in a version, so a run folder that is named after one is never taken for a set of problems.
    is_id = re.search(r"-v[0-9]+$", name) and not name.startswith((".", "/"))
    if name.lower().endswith(".pddl") or (not is_id and name and ("/" in name or os.path.isdir(name))):
        return Identity("pddl", name)
    return Identity("gymnasium", name, built_in=True)
