"""An episode as a GIF, with the abstract state and action under each picture."""

import io
from collections.abc import Sequence
from functools import lru_cache
from textwrap import wrap

from PIL import Image, ImageDraw, ImageFont

from asprl.environment.pictures import Picture, Tile
from asprl.experiments.evaluation.replays import Frame

_COLOURS = {
    "red": "#d64541", "green": "#3fa45b", "blue": "#3b78c3", "purple": "#8a56b8",
    "yellow": "#e0a800", "grey": "#8b929a", "orange": "#ee7d30",
}  # fmt: skip
_INK, _FAINT, _FLOOR = "#1d2530", "#66707c", "#e9edf2"
_WIDTH, _HEIGHT, _CAPTION, _MARGIN = 480, 360, 104, 16
_SMOOTHING = 2
"""Pillow does not antialias shapes, so they are drawn larger and shrunk."""
MOST_FRAMES = 150
GIF_MARK = b"!\xfe\x05asprl\0"
"""The comment in each of these files, as the format writes it."""
_LEAST_LABELLED = 3
"""Pixels. A tile of a smaller radius has no room for its label."""
_font = lru_cache(ImageFont.load_default)
_ARROWS = {"east": (1, 0), "south": (0, 1), "west": (-1, 0), "north": (0, -1)}


class _Canvas:
    """Draws the frames of one episode at one scale. What they all share is drawn once."""

    def __init__(self, pictures: Sequence[Picture], height: int | None = None) -> None:
        tiles = {tile for picture in pictures for tile in picture}
        xs, ys = [tile.x for tile in tiles] or [0], [tile.y for tile in tiles] or [0]
        columns, rows = max(xs) - min(xs) + 1, max(ys) - min(ys) + 1
        cell = min((_WIDTH - 2 * _MARGIN) / columns, (_HEIGHT - 2 * _MARGIN) / rows, 64)
        self.drawn = bool(tiles)
        self.height = height or (int(cell * rows + 2 * _MARGIN) if tiles else _MARGIN)
        self._size = cell * _SMOOTHING
        left, top = (_WIDTH - cell * columns) / 2 * _SMOOTHING, _MARGIN * _SMOOTHING
        self._origin = left + (0.5 - min(xs)) * self._size, top + (0.5 - min(ys)) * self._size
        room = _CAPTION if tiles or height else _CAPTION + 40
        self._background = Image.new("RGB", (_WIDTH * _SMOOTHING, (self.height + room) * _SMOOTHING), "white")
        if tiles:
            ImageDraw.Draw(self._background).rectangle(
                (left, top, left + self._size * columns, top + self._size * rows), _FLOOR
            )
        shared = tiles.intersection(*pictures)
        self._changing = {(tile.x, tile.y) for tile in tiles - shared}
        self._draw(self._background, [tile for tile in pictures[0] if (tile.x, tile.y) not in self._changing])

    def image(self, picture: Picture) -> Image.Image:
        large = self._background.copy()
        self._draw(large, [tile for tile in picture if (tile.x, tile.y) in self._changing])
        return large.reduce(_SMOOTHING)

    def _draw(self, image: Image.Image, tiles: Picture) -> None:
        draw = ImageDraw.Draw(image)
        x, y = self._origin
        size = self._size
        for tile in tiles:
            _tile(draw, tile, x + tile.x * size, y + tile.y * size, size / 2)


def as_gif(frames: Sequence[Frame]) -> bytes:
    canvas = _Canvas([frame.picture for frame in frames])
    images = [_captioned(frame, canvas) for frame in frames]
    first, *others = (image.quantize(64, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE) for image in images)
    pauses = [450 if len(frames) < 40 else 180] * len(others) + [1500]
    buffer = io.BytesIO()
    first.save(buffer, "GIF", save_all=True, append_images=others, duration=pauses, loop=0, comment="asprl")
    return buffer.getvalue()


def as_image(frame: Frame) -> Image.Image:
    """Return one frame, always of the same size."""
    return _captioned(frame, _Canvas([frame.picture], _HEIGHT))


def _captioned(frame: Frame, canvas: _Canvas) -> Image.Image:
    image = canvas.image(frame.picture)
    draw = ImageDraw.Draw(image)
    font = _font(15)
    action = frame.abstract if frame.abstract == frame.concrete else f"{frame.abstract}  >  {frame.concrete}"
    captions = [("step", str(frame.step)), ("state", frame.state), ("action", action if frame.concrete else "")]
    if not canvas.drawn:
        captions.insert(1, ("facts", " ".join(frame.facts)))
    y = canvas.height
    for name, text in captions:
        lines = wrap(text[:200].replace(",", ", "), 54, max_lines=2, placeholder=" ...")
        draw.text((_MARGIN, y), name if lines else "", _FAINT, font)
        for line in lines:
            draw.text((_MARGIN + 56, y), line, _INK, font)
            y += 20
    return image


def _tile(draw: ImageDraw.ImageDraw, tile: Tile, x: float, y: float, r: float) -> None:
    colour = _COLOURS.get(tile.colour, _COLOURS["blue"])
    line = max(1, int(r / 4))

    def square(share: float) -> tuple[float, float, float, float]:
        return x - r * share, y - r * share, x + r * share, y + r * share

    if tile.shape in _ARROWS:
        dx, dy = _ARROWS[tile.shape]
        corners = [(0.75, 0.0), (-0.6, 0.62), (-0.6, -0.62)]
        draw.polygon([(x + r * (a * dx - b * dy), y + r * (a * dy + b * dx)) for a, b in corners], colour)
    elif tile.shape == "block":
        draw.rounded_rectangle(square(0.96), r / 8, colour)
    elif tile.shape == "disc":
        draw.ellipse(square(0.62), colour)
    elif tile.shape in ("ring", "door"):
        draw.rounded_rectangle(square(0.66 if tile.shape == "ring" else 0.94), r / 8, None, colour, line)
    elif tile.shape == "key":
        draw.ellipse((x - r * 0.36, y - r * 0.78, x + r * 0.36, y - r * 0.06), None, colour, line)
        draw.line([(x, y - r * 0.1), (x, y + r * 0.7), (x + r * 0.36, y + r * 0.7)], colour, line)
        draw.line([(x, y + r * 0.34), (x + r * 0.3, y + r * 0.34)], colour, line)
    if tile.label and r >= _LEAST_LABELLED * _SMOOTHING:
        font = _font(max(4.0, min(r, 2.6 * r / len(tile.label))))
        draw.text((x, y), tile.label, "white" if tile.shape == "block" else colour, font, anchor="mm")
