"""The plots of scores: policies beside their baselines, on one world or against the size of a problem."""

import re
from collections.abc import Sequence
from functools import partial
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from asprl.experiments.evaluation.results import ProblemScore, ProblemsEvaluation
from asprl.experiments.evaluation.scores import Score
from asprl.experiments.printing import cut
from asprl.experiments.reports.drawing import (
    COLOURS,
    DASHES,
    GREY,
    MARKERS,
    Plot,
    count_axis,
    legend,
    logarithmic_y,
    panels,
    width_of,
)

_INTERVALS = "Whiskers are 95% intervals."
_UPRIGHT_LETTERS = 30
"""Names of problems that have more letters than this between them are slanted."""
_MOST_NAMES = 12
_LINEAR_SPAN = 15
"""Sizes that differ by more than this factor get a logarithmic axis."""
_VARIED = re.compile(r"(\w+)=(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
_RANDOM: dict[str, Any] = {"color": GREY, "marker": "o", "markerfacecolor": "white", "dashes": (1, 2)}

Named = Sequence[tuple[str, Score]]
Point = tuple[float, float | None]
"""A mean and its margin."""


class Sizes(NamedTuple):
    name: str
    values: list[float]
    """For each problem."""


def returns_plot(scores: Named, controls: Named, optimum: float | None = None) -> Plot:
    caption = _INTERVALS + ("" if optimum is None else " The dashed line is the optimum.")
    return Plot("scores", "Mean returns", caption, partial(_returns, scores, controls, optimum))


def returns_by_problem(label: str, evaluation: ProblemsEvaluation, problems: Sequence[ProblemScore]) -> Plot:
    sizes = _sizes(evaluation, problems)
    control = f"random {evaluation.control_actions} actions"
    title = f"Return against {sizes.name.lower()}" if sizes else "Problem by problem"
    return Plot("by-problem", title, _INTERVALS, partial(_by_problem, label, control, problems, sizes))


def plans_by_size(evaluations: Sequence[tuple[str, ProblemsEvaluation]], narrow: bool) -> Figure:
    """Draw the length of each plan, also of the baselines and of random actions, and the policy's times."""
    plans: dict[str, list[tuple[int, float]]] = {}
    times: dict[str, list[tuple[int, float, bool]]] = {}
    random: list[tuple[int, float]] = []
    for label, evaluation in evaluations:
        name = f"{label} on {evaluation.title}"
        attempts = [(each.objects, each) for each in evaluation.problems if each.objects]
        plans.setdefault(name, []).extend((size, each.steps) for size, each in attempts if each.success)
        times.setdefault(name, []).extend((size, each.seconds, each.success) for size, each in attempts)
        sizes = {each.name: size for size, each in attempts}
        for problem in evaluation.by_problem:
            others = [(plans.setdefault(baseline.name, []), baseline.score) for baseline in problem.against]
            for points, score in [*others, (random, problem.control)]:
                if score and score.success_rate == 1 and problem.name in sizes:
                    points.append((sizes[problem.name], score.mean_steps))

    figure, (length, time) = panels(2, narrow, legend=min(len(plans), len(COLOURS)) + bool(random))

    def dots(axes: Axes, points: Sequence[tuple[int, float]], least: float, style: dict[str, Any]) -> None:
        heights = [max(least, height) for _, height in points]
        axes.plot([size for size, _ in points], heights, markersize=4.5, alpha=0.75, **style)[0].set_linestyle("")

    for series, (name, points) in enumerate(list(plans.items())[: len(COLOURS)]):
        dots(length, points, 1, _style(series) | {"label": name})
        for success, style in ((True, _style(series)), (False, _style(series) | {"marker": "x"})):
            dots(time, [(size, seconds) for size, seconds, won in times.get(name, []) if won == success], 1e-3, style)
    if random:
        dots(length, random, 1, _RANDOM | {"label": "random actions"})
    for axes, title in ((length, "Plan length"), (time, "Seconds")):
        axes.set(xlabel="Objects", ylabel=title)
        if any(len(np.asarray(line.get_xdata())) for line in axes.lines):
            count_axis(axes, "Objects", True)
            logarithmic_y(axes)
    legend(figure, length, narrow)
    return figure


def _returns(scores: Named, controls: Named, optimum: float | None, narrow: bool) -> Figure:
    rows = [*scores, *controls]
    names = [fill(cut(name, 72), 18 if narrow else 40) for name, _ in rows]
    lines = max(name.count("\n") + 1 for name in names)
    figure = Figure((width_of(narrow), 0.7 + len(rows) * (0.14 + 0.18 * lines)))
    axes = figure.subplots()
    for row, (_, score) in enumerate(rows):
        style = _style(0) if row < len(scores) else _RANDOM
        axes.errorbar(score.mean_return, row, xerr=score.margin, capsize=3, **style)
    if optimum is not None:
        axes.axvline(optimum, color="black", linestyle="--", linewidth=1, label="optimum")
        axes.set_xticks([optimum], ["optimum"], minor=True)
        axes.xaxis.remove_overlapping_locs = False
        axes.tick_params("x", which="minor", top=True, labeltop=True, bottom=False, labelbottom=False)
    axes.set_yticks(range(len(rows)), names)
    axes.set(xlabel="Mean return", ylim=(len(rows) - 0.5, -0.5))
    axes.locator_params("x", nbins=4 if narrow else 8)
    return figure


def _sizes(evaluation: ProblemsEvaluation, problems: Sequence[ProblemScore]) -> Sizes | None:
    """Return the one number that was varied, or else how many objects each problem has, if they differ in that."""
    varied = [found for problem in problems if (found := _VARIED.fullmatch(problem.name))]
    if len(varied) == len(problems):
        return Sizes(varied[0][1], [float(found[2]) for found in varied])
    objects = {attempt.name: attempt.objects for attempt in evaluation.problems}
    counts = [float(objects[problem.name] or 0) for problem in problems]
    return Sizes("Objects", counts) if all(counts) and len(set(counts)) > 1 else None


def _by_problem(
    label: str, control: str, problems: Sequence[ProblemScore], sizes: Sizes | None, narrow: bool
) -> Figure:
    """Draw the returns, and beside them the lead over each baseline or, if there is none, any steps left to chance."""
    baselines = [baseline.name for baseline in problems[0].against][: len(COLOURS) - 1]
    has_fallbacks = any(problem.fallback_share for problem in problems)
    figure, (returns, *beside) = panels(2 if baselines or has_fallbacks else 1, narrow, legend=len(baselines) + 2)
    places = sizes.values if sizes else list(map(float, range(len(problems))))
    # A line says that what lies between two points is between them, which holds only of different sizes.
    is_curve = sizes is not None and len(set(places)) == len(places)

    def draw(axes: Axes, points: Sequence[Point | None], style: dict[str, Any], name: str | None = None) -> None:
        known = sorted((place, point[0], point[1] or 0) for place, point in zip(places, points, strict=True) if point)
        if known:
            x, means, margins = zip(*known, strict=True)
            axes.errorbar(x, means, margins, fmt="none", ecolor=style["color"], elinewidth=1, capsize=2.5, zorder=1.5)
            [line] = axes.plot(x, means, markersize=4.5, linewidth=1.2, label=name, **style)
            if not is_curve:
                line.set_linestyle("")

    draw(returns, [(each.mean_return, each.margin) for each in problems], _style(0) | {"zorder": 3}, label)
    for place, name in enumerate(baselines):
        compared = [problem.against[place] for problem in problems]
        draw(returns, [(each.mean_return, each.score.margin) for each in compared], _style(place + 1), name)
        draw(beside[0], [(each.difference, each.margin) for each in compared], _style(place + 1))
    controls = [problem.control for problem in problems]
    draw(returns, [(each.mean_return, each.margin) if each else None for each in controls], _RANDOM, control)
    returns.set(ylabel="Mean return")
    if baselines:
        beside[0].axhline(0, color=GREY, linewidth=1)
        beside[0].set(ylabel="The policy's lead")
    elif has_fallbacks:
        draw(beside[0], [(100 * each.fallback_share, None) for each in problems], _style(0))
        beside[0].set(ylabel="Steps left to chance, %", ylim=(-4, 104))
    for axes in (returns, *beside):
        if sizes and max(places) > _LINEAR_SPAN * min(places) > 0:
            count_axis(axes, sizes.name, logarithmic=True)
        elif sizes:
            axes.set(xlabel=sizes.name)
            axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5], integer=all(map(float.is_integer, places))))
        else:
            _name_problems(axes, problems)
    legend(figure, returns, narrow)
    return figure


def _name_problems(axes: Axes, problems: Sequence[ProblemScore]) -> None:
    places = range(0, len(problems), -(-len(problems) // _MOST_NAMES))
    names = [cut(problems[place].name, 20) for place in places]
    is_crowded = sum(map(len, names)) > _UPRIGHT_LETTERS
    axes.set_xticks(places, names, rotation=45 if is_crowded else 0, ha="right" if is_crowded else "center")
    axes.set(xlabel="Problem")


def _style(series: int) -> dict[str, Any]:
    return {"color": COLOURS[series], "marker": MARKERS[series], "dashes": DASHES[series]}
