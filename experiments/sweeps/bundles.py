"""One run of a sweep with the files that it reads, so that a worker needs no shared disk."""

import os
import shutil
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import msgspec
from msgspec.structs import replace

from asprl.abstraction_service import library
from asprl.environment.identity import FORMATS, Identity, identify
from asprl.environment.problem_sets import ProblemSet
from asprl.experiments.launch.programs import TEXT, read_abstraction, read_constraints
from asprl.experiments.launch.services import Services
from asprl.experiments.runs import writing
from asprl.experiments.runs.folder import SETTINGS, Run, slug
from asprl.experiments.settings import DISCOVERED, Settings
from asprl.files import read_text
from asprl.programs import ENCODINGS, read_program


class Bundle(msgspec.Struct):
    settings: Settings
    """With the names that the files have in the bundle."""
    files: dict[str, bytes]

    def name(self) -> str:
        """Return a folder name that changes with any setting or file, and with asprl itself."""
        given = self.settings.given()
        words = [Path(str(given[name])).stem for name in ("abstraction", "learner") if name in given]
        words += [f"{name}{given[name]:g}" for name in ("alpha", "epsilon") if name in given]
        digest = sha256(msgspec.json.encode((given, self.files, _release()), order="sorted")).hexdigest()[:8]
        return f"{slug('-'.join([str(identify(self.settings.env, self.settings.set)), *words]))}-{digest}"


def bundle_of(settings: Settings, world: Identity) -> Bundle:
    """File names in the settings are relative to the current folder."""
    files: dict[str, bytes] = {}
    shipped = _pack_world(world, files)
    changes: dict[str, object] = {"env": shipped.name, "set": shipped.parameters or None}
    abstraction = settings.abstraction
    if abstraction is None and settings.init_from is None and world.kind in ("asp", "python") and not world.built_in:
        with Services(world=world) as services:
            abstraction = services.describe().abstraction  # It may be a file of its own.
    if abstraction not in (None, DISCOVERED, library.NONE, *library.BUILT_IN):
        source = read_abstraction(str(abstraction))
        changes["abstraction"] = _pack(source.name, source.required(), files)
    if settings.constraints:
        source = read_constraints(settings.constraints)
        changes["constraints"] = _pack(source.name, source.required(), files)
    if settings.init_from:
        earlier = Run(settings.init_from)
        earlier.learnt()
        files |= {f"source/{p.name}": p.read_bytes() for p in earlier.folder.iterdir() if p.suffix in (".json", ".lp")}
        changes["init_from"] = "source"
    return Bundle(replace(settings, **changes), files)


def unpack(files: dict[str, bytes], run: Run, asked: Settings, world: Identity) -> None:
    """Write a finished run all at once, with the user's names for files in place of the bundle's."""
    draft = Run(run.folder.with_name(f".{run.folder.name}.draft"))
    shutil.rmtree(draft.folder, ignore_errors=True)
    draft.folder.mkdir()
    for name in (*files, SETTINGS):
        (draft.folder / Path(name).name).write_bytes(files[name])
    named = {
        name: value for name, value in asked.given().items() if name in ("abstraction", "constraints", "init_from")
    }
    parameters = (draft.settings.set or {}) | world.parameters
    draft.record.settings = replace(draft.settings, env=world.name, set=parameters or None, **named)
    writing.write_record(draft, draft.record)
    draft.folder.rename(run.folder)


def _pack_world(world: Identity, files: dict[str, bytes]) -> Identity:
    """Add a world's files, and return its identity among them."""
    if world.kind == "python":
        from asprl.environment import python_world

        python_world.open_class(world)
        own = python_world.files_of(world).items()
        files |= {name: path.read_bytes() for name, path in own if path == Path(name).absolute()}
    if world.path is None:
        return world
    if world.kind == "asp":
        return world.at(Path(_pack(world.source, read_program(world.path), files)))
    if world.kind == "grid":
        return world.at(Path(_pack(world.source, read_text(world.path), files, world.path.suffix)))
    with Services(world=world) as services:
        problems = services.open()
    assert isinstance(problems, ProblemSet)
    paths = [path.resolve() for path in problems.files()]
    root = Path(os.path.commonpath([path.parent for path in (world.path, *paths)]))
    files |= {f"world/{path.relative_to(root)}": path.read_bytes() for path in paths}
    domain = {"domain": f"world/{paths[0].relative_to(root)}"} if "domain" in world.parameters else {}
    return replace(world.at("world" / world.path.relative_to(root)), parameters=world.parameters | domain)


def _pack(origin: str, text: str, files: dict[str, bytes], suffix: str = ".lp") -> str:
    """Add a file, and return its name in the bundle."""
    path = Path("program" if origin == TEXT else origin)
    # The folder would otherwise enter the text, in the comments that say where each part came from.
    data = text.replace(f"%% from {path.parent}/", "%% from ").encode()
    name = path.stem + suffix
    while files.setdefault(name, data) != data:
        name = f"_{name}"
    return name


@cache
def _release() -> str:
    suffixes = [".lp", ".carcass", *(language.suffix for language in FORMATS.values())]
    built_in = (path.read_bytes() for path in sorted(ENCODINGS.rglob("*")) if path.suffix in suffixes)
    return f"{version('asprl')} {sha256(b''.join(built_in)).hexdigest()}"
