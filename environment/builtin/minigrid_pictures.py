"""Pictures of Minigrid's states, from their facts alone."""

from asprl.environment.pictures import Picture, Shape, Tile, symbol
from asprl.records import State
from asprl.terms import Term, read_atom

_ARROWS: dict[str, tuple[str, Shape]] = {
    "east": (">", "east"), "south": ("v", "south"), "west": ("<", "west"), "north": ("^", "north"),
}  # fmt: skip
_THINGS: dict[str, tuple[str, Shape]] = {"key": ("K", "key"), "ball": ("O", "disc"), "box": ("B", "ring")}
_SCENERY = {"goal": "G", "lava": "~", "empty": "."}


def minigrid_picture(state: State) -> Picture:
    """Draw the grid. A partial view is drawn as Minigrid shows it: the agent is at the bottom, looking up."""
    placed: list[tuple[Term, int, int]] = []
    for atom in map(read_atom, state.all_facts()):
        match atom:
            case ("obj", thing, ("", int(x), int(y))):
                placed.append((thing, x, y))
            case ("sees", thing, ("", int(right), int(ahead))):
                placed.append((thing, right, -ahead))
            case ("direction", _):
                placed.append((("agent", "north"), 0, 0))
    tiles = [tile for thing, x, y in placed if (tile := _tile(thing, x, y))]
    return sorted(tiles, key=lambda tile: tile.shape in _ARROWS)


def _tile(thing: Term, x: int, y: int) -> Tile | None:
    match thing:
        case ("agent", str(way)) if way in _ARROWS:
            return Tile(x, y, *_ARROWS[way], "red")
        case ("wall", _):
            return symbol(x, y, "#")
        case str(kind) if kind in _SCENERY:
            return symbol(x, y, _SCENERY[kind])
        case ("door", str(colour), "open"):
            return Tile(x, y, "/", "door", colour)
        case ("door", str(colour), status):
            letter = "L" if status == "locked" else "D"
            return Tile(x, y, letter, "block", colour, letter)
        case (str(kind), str(colour)) if kind in _THINGS:
            return Tile(x, y, *_THINGS[kind], colour)
    return None
