"""The plots of a report."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from asprl.experiments.reports.measures import Array, Results, distinguishing, interquartile_mean, quartiles
from asprl.experiments.settings import Settings

STYLE: Any = {
    "font.size": 10.5, "axes.spines.top": False, "axes.spines.right": False, "axes.edgecolor": "#8b929a",
    "axes.grid": True, "grid.color": "#e6e9ed", "axes.axisbelow": True, "axes.titlelocation": "left",
    "axes.titlesize": 11.5, "legend.frameon": False, "text.parse_math": False, "svg.hashsalt": "asprl",
    "pdf.fonttype": 42, "figure.constrained_layout.use": True,
}  # fmt: skip
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#8a56b8")
"""After Okabe and Ito, for readers of any colour vision."""
_POINTS = 300


class Plot(NamedTuple):
    name: str
    title: str
    caption: str
    figure: Figure


Labelled = Sequence[tuple[str, Results]]


def plots(labelled: Labelled) -> Iterator[Plot]:
    """Yield the plots for runs on one environment."""
    shown = _highlights(labelled)
    picked = "" if len(shown) == len(labelled) else " Of each method, the setting with the best median NCR is shown."
    if any(result.changes for _, result in shown):
        yield _changing_world(shown)
    yield _learning_curves(shown, picked)
    if any(len(result.seeds) > 1 for _, result in shown) or len(shown) > 1:
        yield _comparison(shown, picked)
    yield from _heat_maps([result for _, result in labelled])


def _highlights(labelled: Labelled) -> Labelled:
    if len(labelled) <= len(_COLOURS):
        return labelled
    ranked = sorted(labelled, key=lambda pair: pair[1].figure("ncr") or 0)
    best = {(result.settings.abstraction, result.settings.learner): (label, result) for label, result in ranked}
    return [pair for pair in labelled if pair in best.values()][: len(_COLOURS)]


def _learning_curves(labelled: Labelled, picked: str) -> Plot:
    figure = Figure((10, 4.2))
    left, right = figure.subplots(1, 2)
    # Where learners differ by orders of magnitude in speed, only a logarithmic axis shows both.
    logarithmic = not any(result.changes for _, result in labelled)
    for colour, (label, result) in zip(_COLOURS, labelled, strict=False):
        ncr = result.returns.cumsum(axis=1) / np.arange(1, result.episodes + 1)
        _band(left, result.returns, colour, label, logarithmic)
        _band(right, ncr, colour, None, logarithmic)
    if (baseline := labelled[0][1].baseline) is not None:
        left.axhline(baseline.total, color="#555555", linestyle=":", linewidth=1, label=baseline.name)
    left.set(title="Return")
    right.set(title="Mean return so far (NCR)")
    _legend(figure, left)
    caption = "Median and quartiles over the seeds, averaged over neighbouring episodes where they are dense."
    return Plot("learning-curves", "Learning curves", caption + picked, figure)


def _changing_world(labelled: Labelled) -> Plot:
    figure = Figure((10, 7))
    rmsd, returns, steps, pairs = figure.subplots(2, 2).flat
    for colour, (label, result) in zip(_COLOURS, labelled, strict=False):
        _band(rmsd, np.maximum(result.columns["rmsd"], 1e-4), colour, None)
        _band(returns, result.returns, colour, None)
        _band(steps, result.columns["steps"], colour, label)
        _band(pairs, result.columns["pairs"], colour, None, logarithmic=True)
    if (optimum := labelled[0][1].optimum) is not None:
        total, best = np.median(optimum, axis=1)
        steps.plot(np.arange(1, len(best) + 1), best, "k--", linewidth=1, label="optimum, by value iteration")
        returns.plot(np.arange(1, len(best) + 1), total, "k--", linewidth=1)
    rmsd.set(title="RMSD of the values, by episode", yscale="log")
    returns.set(title="Return")
    steps.set(title="Steps", yscale="log")
    for axes in (rmsd, steps):
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
    steps.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    pairs.set(title="Known state-action pairs")
    _legend(figure, steps)
    changes = " and ".join(f"{last:,}" for last in labelled[0][1].changes)
    return Plot(
        "changes",
        "A world that changes",
        f"It changes after episodes {changes}. Median and quartiles.",
        figure,
    )


def _comparison(labelled: Labelled, picked: str) -> Plot:
    figure = Figure((10, 1.1 + 0.42 * len(labelled)))
    both = figure.subplots(1, 2, sharey=True)
    for axes, measure, title in zip(both, ("ncr", "successes"), ("NCR", "Successful episodes"), strict=True):
        for row, (colour, (_, result)) in enumerate(zip(_COLOURS, labelled, strict=False)):
            values = result.by_seed(measure)
            assert values is not None
            mean, low, high = interquartile_mean(values)
            axes.plot(values, np.full(len(values), row), "|", color=colour, alpha=0.4, markersize=9)
            axes.plot([low, high], [row, row], color=colour, linewidth=5, solid_capstyle="butt")
            axes.plot(mean, row, "o", color="white", markeredgecolor=colour, markeredgewidth=1.6)
        axes.set(title=title, ylim=(len(labelled) - 0.5, -0.5))
        axes.set_yticks(range(len(labelled)), [label for label, _ in labelled])
    caption = "Circles are interquartile means, bars their 95% bootstrap intervals, and ticks the seeds."
    return Plot("comparison", "Comparison", caption + picked, figure)


def _heat_maps(results: Sequence[Results]) -> Iterator[Plot]:
    """Yield a plot for each method that was run with several values of two numeric settings."""
    methods: dict[tuple[str | None, str | None], list[Results]] = {}
    for result in results:
        methods.setdefault((result.settings.abstraction, result.settings.learner), []).append(result)
    titles = distinguishing([_bare(group[0]) for group in methods.values()])
    for number, (title, group) in enumerate(zip(titles, methods.values(), strict=True), 1):
        axes = {
            n: sorted({getattr(r.settings, n) for r in group})
            for n in _NUMERIC
            if all(getattr(r.settings, n) is not None for r in group)
        }
        varied = [name for name, values in axes.items() if len(values) > 1][:2]
        if len(varied) < 2 or len(group) < 0.75 * len(axes[varied[0]]) * len(axes[varied[1]]):
            continue
        across, down = varied
        figure = Figure((10, 2.2 + 0.62 * len(axes[down])))
        for panel, measure, name in zip(
            figure.subplots(2, 1), ("ncr", "successes"), ("NCR", "Successful episodes"), strict=True
        ):
            cells = np.full((len(axes[down]), len(axes[across])), np.nan)
            for result in group:
                place = tuple(axes[n].index(getattr(result.settings, n)) for n in (down, across))
                cells[place] = np.fmax(cells[place], result.figure(measure) or 0)
            _heat(panel, cells)
            panel.set(title=name, xlabel=across, ylabel=down)
            panel.set_xticks(range(len(axes[across])), [f"{value:g}" for value in axes[across]])
            panel.set_yticks(range(len(axes[down])), [f"{value:g}" for value in axes[down]])
        caption = "Medians over the seeds. Where further settings vary, a cell shows the best."
        yield Plot(f"heat-map-{number}", f"Settings: {title}", caption, figure)


_NUMERIC = ("alpha", "epsilon", "gamma", "q0", "max_steps")


def _bare(result: Results) -> Settings:
    return Settings(result.settings.env, result.settings.abstraction, result.settings.learner)


def _heat(axes: Axes, cells: Array) -> None:
    axes.imshow(cells, cmap="viridis", aspect="auto")
    axes.grid(False)
    for (row, column), value in np.ndenumerate(cells):
        if not np.isnan(value):
            ink = "black" if value > 0.6 * np.nanmax(cells) + 0.4 * np.nanmin(cells) else "white"
            axes.text(
                column,
                row,
                f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}",
                color=ink,
                ha="center",
                va="center",
            )


def _band(axes: Axes, values: Array, colour: str, label: str | None, logarithmic: bool = False) -> None:
    count = values.shape[1]
    spaced = np.geomspace(1, count + 1, _POINTS // 2) if logarithmic else np.linspace(1, count + 1, _POINTS + 1)
    edges = np.unique(spaced.round().astype(int)) - 1
    sizes = np.diff(edges)
    low, middle, high = np.add.reduceat(quartiles(values), edges[:-1], axis=1) / sizes
    episodes = edges[:-1] + (sizes + 1) / 2
    axes.fill_between(episodes, low, high, color=colour, alpha=0.18, linewidth=0)
    # A curve that equals an earlier one is dashed, so that it does not hide it.
    twin = any(np.array_equal(np.asarray(line.get_ydata()), middle) for line in axes.lines)
    axes.plot(
        episodes,
        middle,
        linestyle=(0, (2, 2)) if twin else "-",
        color=colour,
        linewidth=1.5,
        label=label,
        marker="o" if count == 1 else "",
    )
    axes.set(xlabel="Episode", xscale="log" if logarithmic else "linear", xmargin=0.01)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("")


def _legend(figure: Figure, source: Axes) -> None:
    lines = [line for line in source.lines if not str(line.get_label()).startswith("_child")]
    labels = [str(line.get_label()) for line in lines]
    figure.legend(
        lines,
        labels,
        loc="outside lower center",
        ncols=max(1, min(len(lines), 120 // (max(map(len, labels)) + 6))),
    )
