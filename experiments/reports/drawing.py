"""The style of a report's plots, and the parts that they share."""

import io
from collections.abc import Callable
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import LogLocator, NullLocator

from asprl.cache import Cache
from asprl.experiments.reports.measures import Array, quartiles

STYLE: Any = {
    "font.size": 10.5, "axes.spines.top": False, "axes.spines.right": False, "axes.edgecolor": "#8b929a",
    "axes.grid": True, "grid.color": "#e6e9ed", "axes.axisbelow": True, "axes.titlelocation": "left",
    "axes.titlesize": 11.5, "legend.frameon": False, "text.parse_math": False, "svg.hashsalt": "asprl",
    "pdf.fonttype": 42, "hatch.linewidth": 0.7,
}  # fmt: skip
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#8a56b8")
"""After Okabe and Ito, for readers of any colour vision."""
GREY = "#8b929a"
MARKERS = ("o", "s", "^", "D", "v", "P", "<", ">")
DASHES = ((), (4, 1.5), (1, 1), (5, 1, 1, 1), (8, 2), (2, 2), (4, 1, 1, 1, 1, 1), (1, 2))
"""Each colour has a marker and a dash of its own, which tell it from the others in grey print."""
_POINTS = 120
_KEPT_FIGURES = 60
_DOTS_PER_INCH = 240
"""That is over 300 once a figure is fitted to a paper."""


class Plot(NamedTuple):
    name: str
    title: str
    caption: str
    draw: Callable[[bool], Figure]
    """It is told whether to be narrow, as for a phone or a column of a paper."""


class Painter:
    """Turns plots into files. Laying a plot out takes most of the time, so that is done once for all formats."""

    def __init__(self) -> None:
        self._figures: Cache[tuple[object, bool], Figure] = Cache(_KEPT_FIGURES)

    def drawn(self, plot: Plot, narrow: bool, file_format: str = "svg") -> bytes:
        """The file has no date, so that the same figure is the same file."""
        key = (plot.draw, narrow)
        figure = self._figures.get(key) or self._figures.keep(key, _laid_out(plot.draw(narrow)))
        buffer = io.BytesIO()
        metadata = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}.get(file_format)
        figure.savefig(buffer, format=file_format, dpi=_DOTS_PER_INCH, metadata=metadata)
        return buffer.getvalue()


def _laid_out(figure: Figure) -> Figure:
    ConstrainedLayoutEngine().execute(figure)
    return figure


def width_of(narrow: bool) -> float:
    """Return a figure's inches. Its letters have 7 to 8 points once it is fitted to a paper's column, or to two."""
    return 4.6 if narrow else 10


def panels(count: int, narrow: bool, height: float = 3.2, legend: int = 0) -> tuple[Figure, list[Axes]]:
    """Return panels two abreast or, on a narrow page, one above the other. `legend` is the number of its entries."""
    columns = 1 if narrow else min(2, count)
    rows = -(-count // columns)
    figure = Figure((width_of(narrow), rows * height * (0.85 if narrow else 1) + 0.25 * -(-legend // columns)))
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def by_episode(values: Array, logarithmic: bool) -> tuple[Array, Array]:
    """Average a table by seed and episode over neighbouring episodes. Return their middles, and the new table."""
    count = values.shape[1]
    spaced = np.geomspace(1, count + 1, _POINTS // 2) if logarithmic else np.linspace(1, count + 1, _POINTS + 1)
    edges = np.unique(spaced.round().astype(int)) - 1
    return edges[:-1] + (np.diff(edges) + 1) / 2, np.add.reduceat(values, edges[:-1], axis=1) / np.diff(edges)


def by_step(values: Array, steps: Array, logarithmic: bool) -> tuple[Array, Array]:
    """Do the same over neighbouring steps, each of which has the value of its episode, as far as all seeds got."""
    ends = np.hstack([np.zeros((len(steps), 1)), steps.cumsum(axis=1)])
    sums = np.hstack([np.zeros((len(steps), 1)), (values * steps).cumsum(axis=1)])
    first, last = ends[:, 1].min(), ends[:, -1].min()
    spaced = np.geomspace(first, last, _POINTS // 2) if logarithmic else np.linspace(0, last, _POINTS + 1)
    edges = np.unique([0, *spaced.round()])
    totals = np.array([np.interp(edges, *seed) for seed in zip(ends, sums, strict=True)])
    return edges[1:], np.diff(totals) / np.diff(edges)


def band(axes: Axes, x: Array, values: Array, colour: str, label: str | None = None, mean: bool = False) -> None:
    """Draw the median of the seeds with its quartiles, or their mean."""
    low, middle, high = quartiles(values)
    if mean:
        middle = values.mean(axis=0)
    else:
        axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
    series = COLOURS.index(colour)
    marker = MARKERS[series] if len(x) == 1 else ""
    axes.plot(x, middle, dashes=DASHES[series], color=colour, linewidth=1.5, label=label, marker=marker)


def count_axis(axes: Axes, name: str, logarithmic: bool) -> None:
    axes.set(xlabel=name, xscale="log" if logarithmic else "linear", xmargin=0.02)
    low, high = axes.get_xlim()
    if logarithmic and high < 100 * low:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(
        lambda x, _: f"{x / 1e6:g}M" if x >= 1e6 else f"{x / 1e3:g}k" if x >= 1e4 else f"{x:,g}"
    )
    axes.xaxis.set_minor_locator(NullLocator())


def logarithmic_y(axes: Axes) -> None:
    axes.set(yscale="log")
    low, high = axes.get_ylim()
    if high < 100 * low:
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.yaxis.set_minor_locator(NullLocator())


def legend(figure: Figure, source: Axes, narrow: bool) -> None:
    lines = [line for line in source.lines if not str(line.get_label()).startswith(("_child", "_nolegend"))]
    labels = [fill(str(line.get_label()), 48 if narrow else 110) for line in lines]
    columns = 1 if narrow else max(1, min(len(lines), 120 // (max(map(len, labels)) + 6)))
    figure.legend(lines, labels, loc="outside lower center", ncols=columns)
