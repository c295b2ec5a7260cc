"""Reading a sweep file: which runs it asks for, and the files that they need."""

import tomllib
from dataclasses import dataclass, field
from hashlib import sha256
from importlib.machinery import PathFinder
from itertools import product
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from asprl.abstraction_service import library
from asprl.environment import names
from asprl.errors import AsprlError, nearest
from asprl.experiments.runs import folder as runs
from asprl.experiments.settings import Settings
from asprl.files import read_text
from asprl.programs import read_program, without_comments
from asprl.terms import read_term

STUDIES = Path(__file__).parent / "studies"
MAX_RUNS = 10_000
QUICK_SEEDS = 3


class Published(msgspec.Struct, forbid_unknown_fields=True):
    """Figures from a paper, for the run that has the settings in `where`."""

    where: dict[str, Any]
    figures: dict[str, float]


@dataclass(frozen=True)
class Sweep:
    title: str
    folder: Path
    """File names in the settings are relative to this."""
    runs: list[Settings]
    published: list[Published]


@dataclass
class Parcel:
    """One run with the files that it reads, so that a worker needs no shared disk."""

    settings: Settings
    files: dict[str, bytes] = field(default_factory=dict)

    def name(self) -> str:
        """Return a folder name that changes with any setting or file."""
        given = self.settings.given()
        words = [Path(str(given[n])).stem for n in ("abstraction", "learner") if n in given]
        words += [f"{n}{given[n]:g}" for n in ("alpha", "epsilon") if n in given]
        digest = sha256(msgspec.json.encode((given, sorted(self.files.items())))).hexdigest()[:8]
        return f"{runs.slug('-'.join([names.short(self.settings.env), *words]))}-{digest}"


def read_sweep(path: Path, quick: bool = False) -> Sweep:
    try:
        shared = tomllib.loads(read_text(path))
        title = msgspec.convert(shared.pop("title", path.stem), str)
        blocks = msgspec.convert(shared.pop("runs", [{}]), list[dict[str, Any]])
        published = msgspec.convert(shared.pop("published", []), list[Published])
        grid = [settings for block in blocks for settings in _combinations(shared | block)]
        for settings in grid:
            settings.validate()
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, AsprlError) as error:
        raise AsprlError(f"{path}: {str(error).removesuffix('.')}.") from None
    if quick:
        grid = [replace(settings, seeds=min(settings.seeds or 1, QUICK_SEEDS)) for settings in grid]
    return Sweep(title, path.parent, list(dict.fromkeys(grid)), published)


def study(name: str) -> Path:
    known = sorted(path.stem for path in STUDIES.glob("*.toml"))
    if name not in known:
        raise AsprlError(f"There is no study {name!r}.{nearest(name, known)} `asprl reproduce` lists them.")
    return STUDIES / f"{name}.toml"


def parcel_of(settings: Settings, folder: Path) -> Parcel:
    files: dict[str, bytes] = {}

    def packed(path: Path, text: str, suffix: str = ".lp") -> str:
        # The folder would otherwise enter the text, in the comments that say where each part came from.
        text = text.replace(f"%% from {path.parent}/", "%% from ")
        name = path.stem + suffix
        while files.setdefault(name, text.encode()) != text.encode():
            name = f"_{name}"
        return name

    changes: dict[str, str] = {}
    if (world := names.file_of(settings.env)) and names.is_asp(settings.env):
        text = read_program(folder / world)
        changes["env"] = packed(folder / world, text)
        if settings.abstraction is None and (own := _abstraction_file(text)):
            settings = replace(settings, abstraction=str(world.parent / own))
    elif world:
        changes["env"] = f"grid:{packed(folder / world, read_text(folder / world), world.suffix)}"
    elif names.is_class(settings.env):
        module = PathFinder.find_spec(settings.env.partition(":")[0], [str(folder.absolute())])
        if module and module.origin and module.submodule_search_locations is None:
            files[Path(module.origin).name] = Path(module.origin).read_bytes()
    if settings.abstraction and settings.abstraction not in (library.NONE, *library.BUILT_IN):
        path = folder / settings.abstraction
        changes["abstraction"] = packed(path, library.load(str(path)))
    if settings.constraints:
        changes["constraints"] = packed(folder / settings.constraints, read_program(folder / settings.constraints))
    if settings.init_from:
        source = runs.Run(folder / settings.init_from)
        source.learnt()
        files |= {f"source/{p.name}": p.read_bytes() for p in source.folder.iterdir() if p.suffix in (".json", ".lp")}
        changes["init_from"] = "source"
    return Parcel(replace(settings, **changes), files)


def _abstraction_file(world: str) -> str | None:
    for statement in without_comments(world).split("abstraction(")[1:]:
        if statement.startswith('"'):
            return str(read_term(statement.partition(")")[0])).strip('"')
    return None


def _combinations(block: dict[str, Any]) -> list[Settings]:
    """A list is an axis. `restart_at` is itself a list, so its axis is a list of lists."""
    axes = {}
    size = 1
    for key, value in block.items():
        name = key.replace("-", "_")
        if name not in (known := list(Settings.__struct_fields__)):
            raise AsprlError(f"there is no setting {key!r}.{nearest(name, known)} There are {', '.join(known)}")
        is_axis = isinstance(value, list) and (name != "restart_at" or any(isinstance(v, list) for v in value))
        axes[name] = value if is_axis else [value]
        size *= len(axes[name])
    if not 1 <= size <= MAX_RUNS:
        raise AsprlError(f"a block asks for {size:,} runs, and may have 1 to {MAX_RUNS:,}")
    return [msgspec.convert(dict(zip(axes, values, strict=True)), Settings) for values in product(*axes.values())]
