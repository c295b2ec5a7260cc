"""Which world a name stands for, decided once and without opening anything."""

import os
import re
import secrets
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from asprl.errors import AsprlError, shortened
from asprl.parameters import assignments, checked
from asprl.programs import ENCODINGS
from asprl.records import Parameters

Kind = Literal["blocks", "grid", "asp", "pddl", "rddl", "gymnasium", "python", "object"]


class Format(NamedTuple):
    """A language in which sets of problems are written. Their files end in `.KIND`."""

    kind: Kind
    opener: str
    """The `module:function` that takes a path and parameters, and returns a `ProblemSet`."""
    domains: tuple[str, ...]
    """Those that are shipped, each in encodings/KIND/DOMAIN, with the folders `training` and `testing`."""

    @property
    def suffix(self) -> str:
        return f".{self.kind}"

    @property
    def shipped(self) -> Path:
        return ENCODINGS / self.kind

    def ships(self, name: str) -> bool:
        found = _SHIPPED_PROBLEMS.fullmatch(name)
        return found is not None and found[1] in self.domains and os.path.exists(self.shipped / name)


FORMATS: dict[Kind, Format] = {
    "pddl": Format("pddl", "asprl.environment.pddl:open_pddl", ("cafe", "dishes")),
    "rddl": Format("rddl", "asprl.environment.rddl.world:open_rddl", ("garden", "bikes")),
}

ASP_WORLDS = {name: ENCODINGS / "worlds" / f"{name}.lp" for name in ("sliding-puzzle", "sokoban", "vacuum")}
PDDL_WORLDS = FORMATS["pddl"].shipped
EXAMPLES = ["blocks:5", "blocks-any:5", "grid:walls", "grid:slip", *ASP_WORLDS]
EXAMPLES += [f"{domain}/training" for language in FORMATS.values() for domain in language.domains]
_SHIPPED_PROBLEMS = re.compile(r"([a-z]+)/(training|testing)(/[a-z0-9-]+\.[a-z]+)?")
_BLOCKS = re.compile(r"blocks(-any)?:[0-9]{1,9}")
_GRID = re.compile(r"grid:(walls|slip)(:[0-9]{1,9})?")
_OBJECT = re.compile(r"<(.+) #[0-9a-f]{12}>")
BAND_PARAMETERS = ("band_width", "bins", "low", "high")
OBSERVATION_PARAMETERS = ("view", "names", "flattened", *BAND_PARAMETERS)
"""These say how a Gymnasium environment's observations become facts."""
_CARRIED = {"gymnasium": OBSERVATION_PARAMETERS, "object": OBSERVATION_PARAMETERS, "problems": ("domain",)}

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
    def is_problem_set(self) -> bool:
        """Whether it opens as a `ProblemSet`."""
        return self.kind in FORMATS

    @property
    def family(self) -> str:
        """Its kind, with all formats of problems as one: a folder that is not on this machine does not show which."""
        return "problems" if self.is_problem_set else self.kind

    @property
    def path(self) -> Path | None:
        """The user's file or folder."""
        return Path(self.source) if self.family in ("grid", "asp", "problems") and not self.built_in else None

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
        return (self.family, self.short_name, self.parameters) == (other.family, other.short_name, other.parameters)

    def inheriting(self, earlier: "Identity") -> "Identity":
        """Add an earlier run's parameters: all for the same world, or else those that a policy depends on."""
        same = (self.family, self.short_name) == (earlier.family, earlier.short_name)
        carried = _CARRIED.get(self.family, ()) if _CARRIED.get(self.family) == _CARRIED.get(earlier.family) else ()
        kept = {key: value for key, value in earlier.parameters.items() if same or key in carried}
        return replace(self, parameters=checked(kept | self.parameters))

    def __str__(self) -> str:
        given = f" ({', '.join(assignments(self.parameters))})" if self.parameters else ""
        # Benchmarks repeat names such as easy/p01.pddl, so those are told from the domain's folder on.
        above = self.path.parents if self.path and self.is_problem_set else ()
        home = next((folder for folder in above if os.path.exists(folder / f"domain.{self.kind}")), None)
        return (os.path.relpath(self.source, home.parent) if home else self.short_name) + given


def identify(env: object, parameters: Parameters | None = None) -> Identity:
    """Take a world's name, a path, or a `World` or Gymnasium object."""
    identity = _parsed(name_of(env))
    if identity.path and os.path.exists(identity.path):
        identity = identity.at(identity.path.resolve())
    given = checked(parameters)
    domain = given.get("domain")
    if identity.is_problem_set and isinstance(domain, str) and os.path.exists(domain):
        given["domain"] = str(Path(domain).resolve())
    return replace(identity, parameters=given)


def name_of(env: object) -> str:
    """Return a name for a world that may be given as a path or an object."""
    if isinstance(env, str | Path):
        return str(env)
    if isinstance(env, type) or not all(callable(getattr(env, method, None)) for method in ("reset", "step")):
        raise AsprlError(f"A world is a name, a World object or a Gymnasium environment, not {shortened(repr(env))}.")
    if is_pyrddlgym(env):
        raise AsprlError("Name the instance's .rddl file as the world. Only load_policy takes a pyRDDLGym environment.")
    name = next((name for name, known in OBJECTS.items() if known is env), None)
    if name is None:
        title = getattr(getattr(env, "spec", None), "id", None) or type(getattr(env, "unwrapped", env)).__name__
        OBJECTS[name := f"<{title} #{secrets.token_hex(6)}>"] = env
    return name


def is_pyrddlgym(env: object) -> bool:
    return hasattr(getattr(getattr(env, "unwrapped", None), "model", None), "ast")


def _parsed(name: str) -> Identity:
    module, _, attribute = name.partition(":")
    if _BLOCKS.fullmatch(name):
        return Identity("blocks", name, built_in=True)
    if _GRID.fullmatch(name):
        return Identity("grid", name, built_in=True)
    if name in ASP_WORLDS:
        return Identity("asp", name, built_in=True)
    shipped = name.removesuffix("/")
    for language in FORMATS.values():
        if language.ships(shipped) and not os.path.exists(name):
            return Identity(language.kind, shipped, built_in=True)
    if _OBJECT.fullmatch(name):
        return Identity("object", name)
    if module == "grid" and "." in attribute:
        return Identity("grid", attribute)
    if name.lower().endswith(".lp"):
        return Identity("asp", name)
    if all(map(str.isidentifier, [*module.split("."), attribute])) and module not in ("blocks", "grid"):
        return Identity("python", name)
    for language in FORMATS.values():
        if name.lower().endswith(language.suffix):
            return Identity(language.kind, name)
    # Gymnasium's ids end in a version, so a run folder that is named after one is never taken for a set of problems.
    is_id = re.search(r"-v[0-9]+$", name) and not name.startswith((".", "/"))
    if not is_id and name and ("/" in name or os.path.isdir(name)):
        return Identity(_format_in(name), name)
    return Identity("gymnasium", name, built_in=True)


def _format_in(folder: str) -> Kind:
    """Return the format of the first files that a walk from the folder meets, or else the first of all formats."""
    for _, subfolders, files in os.walk(folder):
        subfolders.sort()
        suffixes = {Path(file).suffix.lower() for file in files}
        for language in FORMATS.values():
            if language.suffix in suffixes:
                return language.kind
    return next(iter(FORMATS))
