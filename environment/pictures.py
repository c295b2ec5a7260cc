"""States as grids of tiles, for a terminal or an animation."""

from typing import Literal, NamedTuple

from asprl.records import State
from asprl.terms import Term, read_atom, show

Shape = Literal["block", "disc", "ring", "door", "key", "east", "south", "west", "north", "text"]


class Tile(NamedTuple):
    x: int
    y: int
    """Counted downwards."""
    text: str
    shape: Shape = "text"
    colour: str = "blue"
    label: str = ""


Picture = list[Tile]
"""Later tiles lie on earlier ones. It is empty where nothing is known of how to draw the state."""

_ARROWS: dict[str, tuple[str, Shape]] = {
    "east": (">", "east"), "south": ("v", "south"), "west": ("<", "west"), "north": ("^", "north"),
}  # fmt: skip
_THINGS: dict[str, Shape] = {"key": "key", "ball": "disc", "box": "ring"}
_SYMBOLS: dict[str, tuple[Shape, str]] = {
    "#": ("block", "grey"), "@": ("disc", "red"), "G": ("block", "green"), "~": ("block", "orange"),
    "$": ("ring", "yellow"), "*": ("ring", "green"), ".": ("text", "grey"), " ": ("text", "grey"),
}  # fmt: skip


def picture_of(state: State) -> Picture:
    """Draw the facts of blocks world or of Minigrid."""
    atoms = [atom for atom in map(read_atom, state.all_facts()) if isinstance(atom, tuple) and len(atom) == 3]
    objects = [tile for name, thing, cell in atoms if name == "obj" and (tile := _object(thing, cell))]
    objects.sort(key=lambda tile: tile.colour == "red" and tile.shape in _ARROWS)
    return objects or _towers({show(block): show(place) for name, block, place in atoms if name == "on"})


def symbol(x: int, y: int, text: str) -> Tile:
    """Return the tile for a character of a map, such as `#` for a wall or `@` for the agent."""
    if text in _SYMBOLS:
        return Tile(x, y, text, *_SYMBOLS[text], label=text if text == "." else "")
    return Tile(x, y, text, "block", label=text)


def as_text(picture: Picture) -> str:
    cells = {(tile.x, tile.y): tile.text for tile in picture}
    if not cells:
        return ""
    xs, ys = ([cell[axis] for cell in cells] for axis in (0, 1))
    if (max(xs) - min(xs) + 1) * (max(ys) - min(ys) + 1) > 100_000:
        return "(too large to draw)"
    width = max(map(len, cells.values())) + 1
    rows = (
        "".join(cells.get((x, y), "").ljust(width) for x in range(min(xs), max(xs) + 1)).rstrip()
        for y in range(min(ys), max(ys) + 1)
    )
    return "\n".join(rows)


def _object(thing: Term, cell: Term) -> Tile | None:
    match thing, cell:
        case ("agent", way), ("", int(x), int(y)) if way in _ARROWS:
            return Tile(x, y, *_ARROWS[way], "red")
        case ("wall", _), ("", int(x), int(y)):
            return symbol(x, y, "#")
        case "goal" | "lava", ("", int(x), int(y)):
            return symbol(x, y, "G" if thing == "goal" else "~")
        case ("door", str(colour), str(status)), ("", int(x), int(y)):
            text = {"open": "/", "locked": "L"}.get(status, "D")
            return Tile(x, y, text, "door" if status == "open" else "block", colour, text.strip("/"))
        case (kind, str(colour)), ("", int(x), int(y)) if kind in _THINGS:
            return Tile(x, y, "O" if kind == "ball" else kind[0].upper(), _THINGS[kind], colour)
    return None


def _towers(on: dict[str, str]) -> Picture:
    above = {place: block for block, place in on.items()}
    names = sorted(on, key=lambda name: (len(name), name))
    tiles = []
    # Each block has its own column on the table, so that towers stand still from frame to frame.
    for x, name in enumerate(names):
        tiles.append(Tile(x, 0, "=" * max(map(len, names)), "block", "grey"))
        block, y = (name if on[name] not in on else None), -1
        while block is not None:
            tiles.append(Tile(x, y, block, "block", label=block))
            block, y = above.get(block), y - 1
    return tiles
