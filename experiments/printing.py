"""Results as text, for a terminal and a notebook."""

from collections.abc import Iterable, Sequence
from html import escape
from math import floor, log10

from msgspec import Struct


class Printable(Struct):
    """A result whose `__str__` is what its command prints."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


def table(rows: Iterable[Sequence[object]], indent: str = "  ") -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join((indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells)


def without_empty_columns(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """Drop the columns that have nothing below their heading."""
    kept = [column for column in range(len(rows[0])) if any(row[column] for row in rows[1:])]
    return [[row[column] for column in kept] for row in rows]


def cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


def some(items: Sequence[object], separator: str = " ", most: int = 12) -> str:
    """Join the first items, and count the others."""
    shown = separator.join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def with_margin(mean: float, margin: float | None) -> str:
    """Write a mean with its margin, and with no more digits than that supports, as in `-0.19 ± 0.03`.

    A mean with no margin, or with one of 0, stands alone.
    """
    if not margin:
        return f"{mean:,.0f}" if abs(mean) >= 1000 else f"{mean + 0:.4g}"
    # The margin keeps one digit, or two if it begins with 1 or 2, where rounding would change it much.
    decimals = -floor(log10(margin / 3))
    return " ± ".join(f"{round(number, decimals) + 0:,.{max(0, decimals)}f}" for number in (mean, margin))


def percent(share: float) -> str:
    """Write a share in whole percent, but never round it to all or nothing."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"
