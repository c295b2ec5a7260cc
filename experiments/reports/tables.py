"""Tables, and their forms as CSV and LaTeX, in which users' text stays text."""

import csv
import io
from collections.abc import Sequence
from typing import NamedTuple

from asprl.experiments.printing import percent, with_margin

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # After \\ these would be options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " ", "\r": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}", "±": r"$\pm$"}
    | {"\N{GREEK SMALL LETTER ALPHA}": r"$\alpha$", "ε": r"$\epsilon$", "\N{GREEK SMALL LETTER GAMMA}": r"$\gamma$"}
)


class Number(NamedTuple):
    value: float | None
    text: str

    def __str__(self) -> str:
        return self.text


Cell = str | Number


class ReportTable(NamedTuple):
    name: str
    """For its files."""
    heading: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def lines(self) -> list[list[str]]:
        return [list(map(str, row)) for row in (self.heading, *self.rows)]

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Number) for row in self.rows)

    def without_empty_columns(self) -> "ReportTable":
        kept = [i for i in range(len(self.heading)) if any(str(row[i]) not in ("", "-") for row in self.rows)]
        return ReportTable(self.name, [self.heading[i] for i in kept], [[row[i] for i in kept] for row in self.rows])

    def csv(self) -> str:
        """Numbers are whole, not rounded. Text that a spreadsheet would run gets an apostrophe first."""
        buffer = io.StringIO()
        csv.writer(buffer).writerows([_for_spreadsheet(cell) for cell in row] for row in (self.heading, *self.rows))
        return buffer.getvalue()

    def latex(self) -> str:
        columns = "".join("r" if self.is_numeric(column) else "l" for column in range(len(self.heading)))
        heading, *rows = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in self.lines())
        return "\n".join(
            [rf"\begin{{tabular}}{{{columns}}}", r"\hline", heading, r"\hline", *rows, r"\hline", r"\end{tabular}", ""]
        )


def number(value: float | None) -> Number:
    if value is None:
        return Number(None, "-")
    return Number(value, f"{value:,.0f}" if abs(value) >= 100 else f"{value + 0:.3g}")


def mean_and_margin(mean: float | None, margin: float | None) -> list[Number]:
    """Return two cells, which show no more digits than the margin supports."""
    if mean is None:
        return [number(None), number(None)]
    shown, _, spread = with_margin(mean, margin).partition(" ± ")
    return [Number(mean, shown), Number(margin, spread or ("-" if margin is None else "0"))]


def share(value: float | None) -> Number:
    return Number(value, "-" if value is None else percent(value))


def _for_spreadsheet(cell: Cell) -> str:
    if isinstance(cell, Number):
        return "" if cell.value is None else f"{cell.value:.12g}"
    return f"'{cell}" if cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
