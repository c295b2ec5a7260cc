"""An episode as a GIF, with the abstract state and action under each picture."""

import io
from collections.abc import Sequence
from textwrap import wrap

from PIL import Image, ImageDraw, ImageFont

from asprl.environment.pictures import Tile
from asprl.experiments.evaluation import Frame

_COLOURS = {
    "red": "#d64541", "green": "#3fa45b", "blue": "#3b78c3", "purple": "#8a56b8",
    "yellow": "#e0a800", "grey": "#8b929a", "orange": "#ee7d30",
}  # fmt: skip
_INK, _FAINT, _FLOOR = "#1d2530", "#66707c", "#f1f3f6"
_WIDTH, _HEIGHT, _CAPTION, _MARGIN = 480, 360, 104, 16
_SMOOTHING = 2
"""Pillow does not antialias shapes, so they are drawn larger and shrunk."""
_MOST_FRAMES = 150
_ARROWS = {"east": (1, 0), "south": (0, 1), "west": (-1, 0), "north": (0, -1)}


def as_gif(frames: Sequence[Frame]) -> bytes:
    """A very long episode loses its middle; the step numbers show that."""
    steps = list(enumerate(frames))
    steps = steps if len(steps) <= _MOST_FRAMES else steps[: _MOST_FRAMES - 20] + steps[-20:]
    tiles = [tile for _, frame in steps for tile in frame.picture]
    xs, ys = [tile.x for tile in tiles] or [0], [tile.y for tile in tiles] or [0]
    box = (min(xs), min(ys), max(xs) - min(xs) + 1, max(ys) - min(ys) + 1)
    first, *others = (_image(number, frame, box, bool(tiles)) for number, frame in steps)
    pause = 450 if len(steps) < 40 else 180
    buffer = io.BytesIO()
    first.save(buffer, "GIF", save_all=True, append_images=others, duration=[pause] * len(others) + [1500], loop=0)
    return buffer.getvalue()


def _image(number: int, frame: Frame, box: tuple[int, int, int, int], drawn: bool) -> Image.Image:
    left, top, columns, rows = box
    cell = min((_WIDTH - 2 * _MARGIN) / columns, (_HEIGHT - 2 * _MARGIN) / rows, 64)
    height = int(cell * rows + 2 * _MARGIN) if drawn else _MARGIN
    room = _CAPTION if drawn else _CAPTION + 40
    large = Image.new("RGB", (_WIDTH * _SMOOTHING, (height + room) * _SMOOTHING), "white")
    draw = ImageDraw.Draw(large)
    size, x0, y0 = cell * _SMOOTHING, (_WIDTH - cell * columns) / 2 * _SMOOTHING, _MARGIN * _SMOOTHING
    if drawn:
        draw.rectangle((x0, y0, x0 + size * columns, y0 + size * rows), _FLOOR)
    for tile in frame.picture:
        _tile(draw, tile, x0 + (tile.x - left + 0.5) * size, y0 + (tile.y - top + 0.5) * size, size / 2)
    image = large.reduce(_SMOOTHING)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(15)
    action = frame.abstract if frame.abstract == frame.concrete else f"{frame.abstract}  >  {frame.concrete}"
    captions = [("step", str(number)), ("state", frame.state), ("action", action if frame.concrete else "")]
    if not drawn:
        captions.insert(1, ("facts", " ".join(frame.facts)))
    y = height
    for name, text in captions:
        lines = wrap(text.replace(",", ", "), 54, max_lines=2, placeholder=" ...")
        draw.text((_MARGIN, y), name * bool(lines), _FAINT, font)
        for line in lines:
            draw.text((_MARGIN + 56, y), line, _INK, font)
            y += 20
    return image.quantize(64, dither=Image.Dither.NONE)


def _tile(draw: ImageDraw.ImageDraw, tile: Tile, x: float, y: float, r: float) -> None:
    colour, line = _COLOURS.get(tile.colour, _COLOURS["blue"]), max(1, int(r / 4))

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
    if tile.label:
        font = ImageFont.load_default(max(4.0, min(r, 2.6 * r / len(tile.label))))
        draw.text((x, y), tile.label, "white" if tile.shape == "block" else colour, font, anchor="mm")
