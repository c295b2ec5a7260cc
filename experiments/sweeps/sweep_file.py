"""Reading a sweep file: which runs it asks for."""

import tomllib
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from asprl.errors import AsprlError, nearest
from asprl.experiments.reports.published import Published
from asprl.experiments.settings import DISCOVERED, Settings
from asprl.files import read_text

STUDIES = Path(__file__).parent / "studies"
MAX_RUNS = 10_000
QUICK_SEEDS = 3


@dataclass(frozen=True)
class Sweep:
    title: str
    folder: Path
    """File names in the settings are relative to this."""
    runs: list[Settings]
    published: list[Published]


def read_sweep(path: Path, quick: bool = False) -> Sweep:
    try:
        shared = tomllib.loads(read_text(path))
        title = msgspec.convert(shared.pop("title", path.stem), str)
        blocks = msgspec.convert(shared.pop("runs", [{}]), list[dict[str, Any]])
        published = msgspec.convert(shared.pop("published", []), list[Published])
        grid = [settings for block in blocks for settings in _combinations(_merged(shared, block))]
        for settings in grid:
            settings.validate()
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, AsprlError) as error:
        raise AsprlError(f"{path}: {str(error).removesuffix('.')}.") from None
    if quick:
        grid = [replace(settings, seeds=min(settings.seeds or 1, QUICK_SEEDS)) for settings in grid]
    grid = [run for settings in grid for run in _discoveries(settings, path) or [settings]]
    return Sweep(title, path.parent, list({repr(settings): settings for settings in grid}.values()), published)


def _discoveries(settings: Settings, path: Path) -> list[Settings]:
    """Each seed finds a program of its own, so it is a run of its own."""
    if settings.abstraction != DISCOVERED:
        return []
    if others := sorted(settings.given().keys() - {"env", "set", "vary", "abstraction", "seed", "seeds"}):
        allowed = "env, set, vary, seed and seeds"
        raise AsprlError(f'{path}: abstraction = "{DISCOVERED}" goes with {allowed}, not {others[0]}.')
    return [replace(settings, seed=seed, seeds=None) for seed in settings.seed_range()]


def study(name: str) -> Path:
    known = sorted(path.stem for path in STUDIES.glob("*.toml"))
    if name not in known:
        raise AsprlError(f"There is no study {name!r}.{nearest(name, known)} `asprl reproduce` lists them.")
    return STUDIES / f"{name}.toml"


def _merged(shared: dict[str, Any], block: dict[str, Any]) -> dict[str, Any]:
    both = isinstance(shared.get("set"), dict) and isinstance(block.get("set"), dict)
    return shared | block | ({"set": shared["set"] | block["set"]} if both else {})


def _combinations(block: dict[str, Any]) -> list[Settings]:
    """A list is an axis, in `set` too. `restart_at` is itself a list, so its axis is a list of lists."""
    axes = {}
    for key, value in block.items():
        name = key.replace("-", "_")
        if name not in (known := list(Settings.__struct_fields__)):
            raise AsprlError(f"there is no setting {key!r}.{nearest(name, known)} There are {', '.join(known)}")
        if name == "set" and isinstance(value, dict):
            value = _grid({key: part if isinstance(part, list) else [part] for key, part in value.items()})
        is_axis = isinstance(value, list) and (name != "restart_at" or any(isinstance(v, list) for v in value))
        axes[name] = value if is_axis else [value]
    return [msgspec.convert(point, Settings) for point in _grid(axes)]


def _grid(axes: dict[str, list[Any]]) -> list[dict[str, Any]]:
    if not 1 <= (size := prod(map(len, axes.values()))) <= MAX_RUNS:
        raise AsprlError(f"a block asks for {size:,} runs, and may have 1 to {MAX_RUNS:,}")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
