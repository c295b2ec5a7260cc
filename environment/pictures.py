"""States as grids of tiles, for a terminal or an animation."""

from typing import Literal, NamedTuple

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

_SYMBOLS: dict[str, tuple[Shape, str]] = {
    "#": ("block", "grey"), "@": ("disc", "red"), "G": ("block", "green"), "~": ("block", "orange"),
    "$": ("ring", "yellow"), "*": ("ring", "green"), ".": ("text", "grey"), " ": ("text", "grey"),
}  # fmt: skip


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
