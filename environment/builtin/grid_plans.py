"""What a changing grid looks like in each phase: the paper's two, or a user's file."""

import tomllib
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from asprl.errors import AsprlError
from asprl.files import read_text

Cell = tuple[int, int]
"""X counts right and Y counts up."""
MAX_SIDE = 500


class Phase(Struct, frozen=True, forbid_unknown_fields=True):
    """What is left out stays as it was in the phase before."""

    episodes: Annotated[int, Meta(ge=1)] = 1000
    """The last phase lasts for ever."""
    success: Annotated[float, Meta(gt=0, le=1)] | None = None
    walls: Annotated[float, Meta(ge=0, le=0.9)] | None = None
    map: str | None = None


class GridPlan(Struct, frozen=True, forbid_unknown_fields=True):
    phase: Annotated[tuple[Phase, ...], Meta(min_length=1)] = (Phase(),)
    size: int | tuple[int, int] = 10  # msgspec 0.23 crashes on bounds inside this union, so they are checked below.
    max_steps: Annotated[int, Meta(ge=1)] | None = None


class Map(Struct, frozen=True):
    width: int
    height: int
    walls: frozenset[Cell]
    start: Cell
    goal: Cell

    def free(self, cell: Cell) -> bool:
        return 0 <= cell[0] < self.width and 0 <= cell[1] < self.height and cell not in self.walls

    def reachable(self) -> set[Cell]:
        seen, queue = {self.start}, [self.start]
        for x, y in queue:
            for cell in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
                if cell not in seen and self.free(cell):
                    seen.add(cell)
                    queue.append(cell)
        return seen


PAPER = {
    "walls": (Phase(success=0.9, walls=0.0), Phase(walls=0.1), Phase(walls=0.25)),
    "slip": (Phase(success=0.5, walls=0.25), Phase(success=0.75), Phase(success=0.9)),
}


def paper_plan(name: str, size: int) -> GridPlan:
    return _checked(f"grid:{name}:{size}", {"size": size, "phase": PAPER[name]})


def read_plan(path: str) -> GridPlan:
    """Read a `.toml` schedule, or a file that holds only a map."""
    text = read_text(path)
    try:
        return _checked(path, tomllib.loads(text) if path.lower().endswith(".toml") else {"phase": [{"map": text}]})
    except tomllib.TOMLDecodeError as error:
        raise AsprlError(f"{path}: {error}.") from None


def read_map(text: str) -> Map:
    rows = ["".join(line.split()) for line in text.splitlines() if line.strip()]
    cells = {(x, y): sign for y, row in enumerate(reversed(rows)) for x, sign in enumerate(row.upper())}
    for number, row in enumerate(rows, 1):
        if strange := sorted(set(row.upper()) - set(".#WSG")):
            raise ValueError(f"row {number} of the map has {strange[0]!r}; use . for free, # for wall, S and G")
        if len(row) != len(rows[0]):
            raise ValueError(f"row {number} of the map has {len(row)} cells, but the first has {len(rows[0])}")
    starts, goals, walls = ([cell for cell, sign in cells.items() if sign in signs] for signs in ("S", "G", "#W"))
    if len(starts) != 1 or len(goals) != 1:
        raise ValueError("a map needs exactly one S and one G")
    found = Map(len(rows[0]), len(rows), frozenset(walls), starts[0], goals[0])
    if found.goal not in found.reachable():
        raise ValueError("the map has no way from S to G")
    return found


def _checked(name: str, data: object) -> GridPlan:
    try:
        plan = msgspec.convert(data, GridPlan, from_attributes=True)
        if not all(2 <= side <= MAX_SIDE for side in ([plan.size] if isinstance(plan.size, int) else plan.size)):
            raise ValueError(f"each side of the grid must have 2 to {MAX_SIDE} cells")
        for phase in plan.phase:
            if phase.map is not None and phase.walls is not None:
                raise ValueError("a phase has either walls or a map, not both")
            if phase.map is not None:
                read_map(phase.map)
    except (msgspec.ValidationError, ValueError) as error:
        raise AsprlError(f"{name}: {error}.") from None
    return plan
