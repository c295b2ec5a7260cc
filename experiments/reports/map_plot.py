"""The plot of a policy's map."""

from collections import Counter
from functools import partial
from itertools import groupby
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from asprl.experiments.printing import cut
from asprl.experiments.reports.drawing import Plot, width_of
from asprl.experiments.reports.maps import Place, PolicyMap
from asprl.experiments.reports.measures import Array

_FILLS = (
    ("#4477aa", ""), ("#eedd88", ""), ("#dd7755", "///"), ("#44aa99", "..."), ("#aa4499", "\\\\\\"),
    ("#77bbdd", "xxx"), ("#999933", "|||"), ("#222222", ""), ("#882255", "---"),
)  # fmt: skip
"""Colours, after Paul Tol, and hatching. Those with none differ much in lightness, so all can be told apart in grey."""
_ANY_FILL = ("#d9dce0", "")
_ANY = "any action"
_OTHERS = "other choices"
_MOST_TICKS = 12
_MOST_RULED = 40
"""Up to so many cells along an axis have lines between them."""


def map_plot(found: PolicyMap) -> Plot:
    where = f" of the problem {found.problem}" if found.problem else ""
    caption = f"The action that the policy takes in each state{where}. " + (
        "The axes span the states that the policy and random actions met."
        if found.is_complete
        else "A cell is blank if neither the policy nor random actions had a choice to make there."
    )
    if any(axis.values.step > 1 for axis in found.axes):
        caption += " A cell holds several states, and shows one of them."
    return Plot("map", "The policy as a map", caption, partial(_draw, found))


def _draw(found: PolicyMap, narrow: bool) -> Figure:
    names = _names(found)
    in_order = sorted(filter(None, names), key=lambda actions: (names[actions] == _OTHERS, len(actions), actions))
    fills = dict(zip(dict.fromkeys(names[actions] for actions in in_order), _FILLS, strict=False))
    if _ANY in names.values():
        fills[_ANY] = _ANY_FILL
    across, *down = found.axes
    columns = 1 if narrow else min(2, len(found.panels))
    rows = -(-len(found.panels) // columns)
    height = 1.1 if not down else 2.9 if narrow else 3.6 if columns > 1 else 4.2
    legend_columns = max(1, min(len(fills), (54 if narrow else 125) // (max(map(len, fills)) + 6)))
    figure = Figure((width_of(narrow), rows * height + 0.15 + 0.25 * -(-len(fills) // legend_columns)))
    x_edges = np.array(across.edges)
    y_edges = np.array(down[0].edges if down else [0.0, 1.0])
    for index, (title, cells) in enumerate(found.panels.items(), 1):
        axes = figure.add_subplot(rows, columns, index)
        for name, filling in fills.items():
            if places := [place for place, actions in cells.items() if names[actions] == name]:
                axes.add_artist(PathPatch(_outline(places, x_edges, y_edges), **_style(*filling)))
        axes.grid(False)
        axes.set(title=fill(title, 45), xlabel=across.name, xlim=x_edges[[0, -1]], ylim=y_edges[[0, -1]])
        if down:
            axes.set(ylabel=down[0].name)
        else:
            axes.set(yticks=[])
        for axis, ruler in zip(found.axes, (axes.xaxis, axes.yaxis), strict=False):
            is_short = len(axis.values) <= _MOST_TICKS and not axis.is_real
            ruler.set_major_locator(
                MaxNLocator(_MOST_TICKS if is_short else 6, steps=[1, 2, 5], integer=not axis.is_real)
            )
            if not axis.is_real and len(axis.values) <= _MOST_RULED:
                ruler.set_ticks(axis.edges, minor=True)
                ruler.grid(True, "minor", color="white", linewidth=1)
        axes.set_axisbelow(False)
        axes.tick_params(which="minor", length=0)
        if found.points_down:
            axes.invert_yaxis()
            axes.set_aspect("equal")
    keys = [Patch(**_style(*filling)) for filling in fills.values()]
    figure.legend(keys, list(fills), loc="outside lower center", ncols=legend_columns, handleheight=1.2)
    return figure


def _names(found: PolicyMap) -> dict[tuple[str, ...], str]:
    """Name each choice for the legend. If there are more than fills, the rarest share one."""
    counts = Counter(actions for cells in found.panels.values() for actions in cells.values() if actions)
    named = [actions for actions, _ in counts.most_common(len(_FILLS) - (len(counts) > len(_FILLS)))]
    names = {actions: cut(" or ".join(actions), 42) if actions in named else _OTHERS for actions in counts}
    return names | ({(): _ANY} if any(() in cells.values() for cells in found.panels.values()) else {})


def _style(colour: str, hatch: str) -> dict[str, Any]:
    return {"facecolor": colour, "hatch": hatch, "edgecolor": "white", "linewidth": 0}


def _outline(places: list[Place], x_edges: Array, y_edges: Array) -> Path:
    """Return the cells as one shape, in which neighbours in a row are joined, so that the file stays small."""
    strips = []
    by_row = sorted((row, column) for column, row in places)
    for (row, _), neighbours in groupby(enumerate(by_row), lambda pair: (pair[1][0], pair[1][1] - pair[0])):
        columns = [column for _, (_, column) in neighbours]
        left, right = x_edges[[columns[0], columns[-1] + 1]]
        low, high = y_edges[[row, row + 1]]
        strips.append(Path([(left, low), (right, low), (right, high), (left, high), (left, low)], closed=True))
    return Path.make_compound_path(*strips)
