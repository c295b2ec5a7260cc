"""How a real number is cut into bands, and the parameters that say so."""

from bisect import bisect_right
from collections.abc import Sequence
from math import atanh
from typing import Any, NamedTuple

from asprl.errors import AsprlError
from asprl.records import Parameters

MAX_BINS = 10_000
FARTHEST_BAND = 1_000_000
"""Bands of one width end here, so that a scorecard's sums of their multiples fit clingo's 32 bits."""
_CELLS = 1500
"""By default, the bands cut the whole space into about this many cells."""
_MOST_DEFAULT_BINS = 16
_UNBOUNDED = 1e30


class Bins(NamedTuple):
    """So many bands, which count from 0. The first and the last have no outer end."""

    edges: Sequence[float]

    def band(self, value: float) -> int:
        return bisect_right(self.edges, value)

    def start(self, band: int) -> float:
        """Return the value at which a band begins."""
        if band < 1:
            return float("-inf")
        return self.edges[band - 1] if band <= len(self.edges) else float("inf")


class Multiples(NamedTuple):
    """Bands of one width. Band 0 lies around zero, and band -3 around -3 times the width."""

    width: float

    def band(self, value: float) -> int:
        return round(max(-FARTHEST_BAND, min(FARTHEST_BAND, value / self.width)))

    def start(self, band: int) -> float:
        """Return the value at which a band begins."""
        return (band - 0.5) * self.width


Bands = Bins | Multiples


def bands_for(bounds: Sequence[tuple[float, float]], parameters: Parameters) -> list[Bands]:
    """Return the bands of each real number, given the bounds that its space declares."""
    count = len(bounds)
    usual = min(max(2, 2 * round(_CELLS ** (1 / max(count, 1)) / 2)), _MOST_DEFAULT_BINS)  # Even, so 0 is an edge.
    given = [_for_each(parameters, key, count) for key in ("band_width", "bins", "low", "high")]
    found: list[Bands] = []
    for (least, most), width, bins, low, high in zip(bounds, *given, strict=True):
        if width is None:
            edges = _edges(
                usual if bins is None else bins, least if low is None else low, most if high is None else high
            )
            found.append(Bins(edges))
        elif (bins, low, high) != (None, None, None):
            raise AsprlError("band_width takes the place of bins, low and high. Give a number one or the other.")
        elif width <= 0:
            raise AsprlError(f"band_width must be above 0, not {width:g}.")
        else:
            found.append(Multiples(width))
    return found


def _edges(bins: int, low: float, high: float) -> list[float]:
    """Bands are equally wide between bounds. Without one, they widen away from the other, or from 0."""
    if not 1 <= bins <= MAX_BINS:
        raise AsprlError(f"bins must be from 1 to {MAX_BINS:,}, not {bins}.")
    if low > high:
        raise AsprlError(f"low cannot be above high, as {low:g} is above {high:g}.")
    shares = [step / bins for step in range(1, bins)]
    if low > -_UNBOUNDED and high < _UNBOUNDED:
        return [low + share * (high - low) for share in shares]
    if low > -_UNBOUNDED:
        return [low + share / (1 - share) for share in shares]
    if high < _UNBOUNDED:
        return [high - (1 - share) / share for share in shares]
    return [atanh(2 * share - 1) for share in shares]


def _for_each(parameters: Parameters, key: str, count: int) -> tuple[Any, ...]:
    """Return a value for each real number. One value stands for all, and None for the default."""
    given = parameters.get(key)
    if given is not None and not count:
        raise AsprlError(f"{key} is for real numbers, and these observations have only whole ones.")
    values = given if isinstance(given, tuple) else (given,) * count
    kind = int if key == "bins" else int | float
    if len(values) != count or not all(value is None or isinstance(value, kind) for value in values):
        noun = "whole number" if kind is int else "number"
        raise AsprlError(f"{key} must be one {noun}, or a list of {count}, not {given!r}.")
    return values
