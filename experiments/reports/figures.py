"""The plots of how runs were trained."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import product
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from asprl.experiments.reports.drawing import (
    COLOURS,
    Plot,
    band,
    by_episode,
    by_step,
    count_axis,
    legend,
    logarithmic_y,
    panels,
    width_of,
)
from asprl.experiments.reports.measures import Array, Labelled, Results, distinguishing, interquartile_mean
from asprl.experiments.settings import Settings

_NUMERIC = ("alpha", "epsilon", "gamma", "q0", "max_steps")


def training_plots(runs: Labelled) -> Iterator[Plot]:
    """Yield the plots for runs on one world."""
    shown = highlights(runs)
    picked = "" if len(shown) == len(runs) else " Of each method, the setting with the best median NCR is shown."
    if changes := shown[0][1].changes:
        when = " and ".join(f"{last:,}" for last in changes)
        caption = f"It changes after episodes {when}. Median and quartiles."
        yield Plot("changes", "A world that changes", caption, partial(_changing_world, shown))
    goals = ", and goals their mean" if any(result.has_goal for _, result in shown) else ""
    caption = f"Returns are the median and quartiles over the seeds{goals}. Neighbouring episodes are averaged."
    yield Plot("learning-curves", "Learning curves", caption + picked, partial(_learning_curves, shown))
    if len(shown) > 1 or len(shown[0][1].seeds) > 1:
        caption = "Circles are interquartile means, bars their 95% bootstrap intervals, and ticks the seeds."
        yield Plot("comparison", "Comparison", caption + picked, partial(_comparison, shown))
    yield from _heat_maps([result for _, result in runs])


def highlights(runs: Labelled) -> Labelled:
    """Return as many runs as there are colours."""
    if len(runs) <= len(COLOURS):
        return runs
    ranked = sorted(runs, key=lambda pair: pair[1].figure("ncr") or 0)
    best = {(result.settings.abstraction, result.settings.learner): (label, result) for label, result in ranked}
    return [pair for pair in runs if pair in best.values()][: len(COLOURS)]


def _learning_curves(runs: Labelled, narrow: bool) -> Figure:
    has_goal = any(result.has_goal for _, result in runs)
    figure, axes = panels(4 if has_goal else 2, narrow, legend=len(runs) + 1)
    # Where learners differ by orders of magnitude in speed, only a logarithmic axis shows both.
    logarithmic = not any(result.changes for _, result in runs)
    for colour, (label, result) in zip(COLOURS, runs, strict=False):
        steps = result.columns["steps"]
        band(axes[0], *by_episode(result.returns, logarithmic), colour, label)
        band(axes[1], *by_step(result.returns, steps, logarithmic), colour)
        if has_goal:
            reached = 100 * result.columns["success"]
            band(axes[2], *by_episode(reached, logarithmic), colour, mean=True)
            band(axes[3], *by_step(reached, steps, logarithmic), colour, mean=True)
    if baseline := runs[0][1].baseline:
        axes[0].axhline(baseline.total, color="#555555", linestyle=":", linewidth=1, label=f"baseline: {baseline.name}")
    for panel, (what, unit) in zip(axes, product(("Return", "Goal reached, %"), ("Episode", "Step")), strict=False):
        count_axis(panel, unit, logarithmic)
        panel.set(ylabel=what)
    for panel in axes[2:]:
        panel.set(ylim=(-4, 104))
    legend(figure, axes[0], narrow)
    return figure


def _compared(results: Iterable[Results]) -> tuple[str, str]:
    return "ncr", "successes" if any(result.counts_successes for result in results) else "final_return"


def _changing_world(runs: Labelled, narrow: bool) -> Figure:
    figure, (rmsd, returns, steps, pairs) = panels(4, narrow, legend=len(runs) + 1)
    for colour, (label, result) in zip(COLOURS, runs, strict=False):
        band(rmsd, *by_episode(np.maximum(result.columns["rmsd"], 1e-4), False), colour)
        band(returns, *by_episode(result.returns, False), colour)
        band(steps, *by_episode(result.columns["steps"], False), colour, label)
        band(pairs, *by_episode(result.columns["pairs"], True), colour)
    if (optimum := runs[0][1].optimum) is not None:
        total, fewest = np.median(optimum, axis=1)
        steps.plot(np.arange(1, len(total) + 1), fewest, "k--", linewidth=1, label="optimum, by value iteration")
        returns.plot(np.arange(1, len(total) + 1), total, "k--", linewidth=1)
    titles = ("Change of the values (RMSD)", "Return", "Steps", "Known state-action pairs")
    for axes, title in zip((rmsd, returns, steps, pairs), titles, strict=True):
        axes.set(ylabel=title)
        count_axis(axes, "Episode", axes is pairs)
    logarithmic_y(rmsd)
    logarithmic_y(steps)
    legend(figure, steps, narrow)
    return figure


def _comparison(runs: Labelled, narrow: bool) -> Figure:
    figure, both = panels(2, narrow, 1.1 + (0.6 if narrow else 0.42) * len(runs))
    for axes, measure in zip(both, _compared(result for _, result in runs), strict=True):
        for row, (colour, (_, result)) in enumerate(zip(COLOURS, runs, strict=False)):
            values = result.by_seed(measure)
            assert values is not None
            mean, low, high = interquartile_mean(values)
            axes.plot(values, np.full(len(values), row), "|", color=colour, alpha=0.4, markersize=9)
            axes.plot([low, high], [row, row], color=colour, linewidth=5, solid_capstyle="butt")
            axes.plot(mean, row, "o", color="white", markeredgecolor=colour, markeredgewidth=1.6)
        axes.set(xlabel=fill(runs[0][1].name_of(measure), 28 if narrow else 40), ylim=(len(runs) - 0.5, -0.5))
        labels = [fill(label, 16 if narrow else 34) if narrow or axes is both[0] else "" for label, _ in runs]
        axes.set_yticks(range(len(runs)), labels)
        axes.locator_params("x", nbins=3 if narrow else 5)
    return figure


def _heat_maps(results: Sequence[Results]) -> Iterator[Plot]:
    """Yield a plot for each method that was run with several values of two numeric settings."""
    methods: dict[tuple[str | None, str | None], list[Results]] = {}
    for result in results:
        methods.setdefault((result.settings.abstraction, result.settings.learner), []).append(result)
    titles = distinguishing([Settings(results[0].settings.env, *method) for method in methods])
    for number, (title, group) in enumerate(zip(titles, methods.values(), strict=True), 1):
        given = [name for name in _NUMERIC if all(getattr(result.settings, name) is not None for result in group)]
        values = {name: sorted({getattr(result.settings, name) for result in group}) for name in given}
        varied = dict([(name, own) for name, own in values.items() if len(own) > 1][:2])
        if len(varied) == 2 and len(group) >= 0.75 * np.prod(list(map(len, varied.values()))):
            caption = "Medians over the seeds. Where further settings vary, a cell shows the best."
            yield Plot(f"heat-map-{number}", f"Settings: {title}", caption, partial(_heat_map, group, varied))


def _heat_map(group: Sequence[Results], values: dict[str, list[float]], narrow: bool) -> Figure:
    across, down = values
    if narrow:  # The setting with more values goes down the page.
        across, down = sorted(values, key=lambda name: len(values[name]))
    figure = Figure((width_of(narrow), 2.2 + 0.62 * len(values[down])))
    for panel, measure in zip(figure.subplots(2, 1), _compared(group), strict=True):
        cells = np.full((len(values[down]), len(values[across])), np.nan)
        for result in group:
            place = tuple(values[name].index(getattr(result.settings, name)) for name in (down, across))
            cells[place] = np.fmax(cells[place], result.figure(measure) or 0)
        _heat(panel, cells)
        panel.set(title=group[0].name_of(measure), xlabel=across, ylabel=down)
        panel.set_xticks(range(len(values[across])), [f"{value:g}" for value in values[across]])
        panel.set_yticks(range(len(values[down])), [f"{value:g}" for value in values[down]])
    return figure


def _heat(axes: Axes, cells: Array) -> None:
    axes.imshow(cells, cmap="viridis", aspect="auto")
    axes.grid(False)
    for (row, column), value in np.ndenumerate(cells):
        if not np.isnan(value):
            ink = "black" if value > 0.6 * np.nanmax(cells) + 0.4 * np.nanmin(cells) else "white"
            text = f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
            axes.text(column, row, text, color=ink, ha="center", va="center")
