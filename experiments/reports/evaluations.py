"""The tables and plots of what `evaluate` has stored: sets of problems, varied worlds and baselines."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from asprl.experiments.evaluation.results import BaselineScore, Evaluation, ProblemScore, ProblemsEvaluation
from asprl.experiments.evaluation.scores import Score, ScoreRow
from asprl.experiments.printing import some
from asprl.experiments.reports.drawing import COLOURS, Plot, count_axis, legend, logarithmic_y, panels
from asprl.experiments.reports.tables import Cell, Number, ReportTable, mean_and_margin, number, share

_GREY = "#8b929a"
_UPRIGHT_LETTERS = 60
"""Names of problems that have more letters than this between them are slanted."""


class Exhibit(NamedTuple):
    title: str
    caption: str
    table: ReportTable
    plot: Plot | None


def exhibits(evaluations: Sequence[tuple[str, Evaluation]]) -> list[Exhibit]:
    """Return one exhibit for all sets of planning problems together, and one for each other evaluation.

    Each evaluation comes with the label of its run.
    """
    planning = [
        (label, each) for label, each in evaluations if isinstance(each, ProblemsEvaluation) and each.is_planning
    ]
    found = [_planning(planning)] if planning else []
    others = [(label, each) for label, each in evaluations if (label, each) not in planning]
    return found + [_returns(label, each, place) for place, (label, each) in enumerate(others, 1)]


def score_cells(score: Score | None, has_goal: bool) -> list[Number]:
    """Return the share that reached the goal, and the mean return with its margin."""
    if score is None:
        return [number(None)] * 3
    return [share(score.success_rate if has_goal else None), *mean_and_margin(score.mean_return, score.margin)]


def _planning(evaluations: Sequence[tuple[str, ProblemsEvaluation]]) -> Exhibit:
    heading = ["Run", "Problems", "Solved", "Tried", "Coverage", "Left to chance", "Mean plan length", "Cost in all"]
    rows = [row for label, evaluation in evaluations for row in _planning_rows(label, evaluation)]
    table = ReportTable("problems", [*heading, "Mean seconds", "Most seconds"], rows).without_empty_columns()
    caption = "A dot is a solved problem, and a cross one that is not."
    plot = Plot("problems", "Against the size of a problem", caption, partial(_by_size, evaluations))
    caption = "The last evaluation on each set. Random actions try only the smallest problems of a large one."
    return Exhibit("Sets of problems", caption, table, plot)


def _planning_rows(label: str, evaluation: ProblemsEvaluation) -> Iterator[list[Cell]]:
    def coverage(name: str, score: Score) -> list[Cell]:
        solved = round(score.success_rate * score.episodes)
        return [name, evaluation.title, number(solved), number(score.episodes), share(score.success_rate)]

    attempts = evaluation.problems
    solved = [attempt for attempt in attempts if attempt.success]
    has_costs = any(attempt.cost not in (None, attempt.steps) for attempt in solved)
    yield [
        *coverage(label, evaluation.score),
        share(evaluation.fallback_share if evaluation.has_rules else None),
        number(fmean(attempt.steps for attempt in solved) if solved else None),
        number(sum(attempt.cost or 0 for attempt in solved) if has_costs else None),
        number(fmean(attempt.seconds for attempt in attempts)),
        number(max(attempt.seconds for attempt in attempts)),
    ]
    others = [ScoreRow(baseline.name, baseline.score, baseline.has_rules) for baseline in evaluation.against]
    others.append(ScoreRow(f"Random {evaluation.control_actions} actions", evaluation.control, has_rules=False))
    for name, score, has_rules in others:
        if score is None:
            continue
        length = number(score.mean_steps if score.success_rate == 1 else None)
        yield [*coverage(name, score), share(score.fallback_share if has_rules else None), length, *[number(None)] * 3]


def _by_size(evaluations: Sequence[tuple[str, ProblemsEvaluation]], narrow: bool) -> Figure:
    has_several_runs = len({label for label, _ in evaluations}) > 1
    figure, (length, time) = panels(2, narrow, legend=min(len(evaluations), len(COLOURS)))
    for colour, (label, evaluation) in zip(COLOURS, evaluations, strict=False):
        name = f"{label}: {evaluation.title}" if has_several_runs else evaluation.title
        dots: dict[str, Any] = {"color": colour, "linestyle": "", "markersize": 4.5, "alpha": 0.75}
        for success, marker in ((True, "o"), (False, "x")):
            group = [attempt for attempt in evaluation.problems if attempt.objects and attempt.success == success]
            sizes = [attempt.objects or 0 for attempt in group]
            time.plot(sizes, [max(1e-3, attempt.seconds) for attempt in group], marker=marker, **dots)
            if success:
                length.plot(sizes, [max(1, attempt.steps) for attempt in group], marker=marker, label=name, **dots)
    for axes, title in ((length, "Plan length"), (time, "Seconds")):
        axes.set(title=title)
        if any(len(np.asarray(line.get_xdata())) for line in axes.lines):
            count_axis(axes, "Objects", True)
            logarithmic_y(axes)
    legend(figure, length, narrow)
    return figure


def _returns(label: str, evaluation: Evaluation, place: int) -> Exhibit:
    def rows_of(problem: str, score: Score, against: list[BaselineScore], control: Score | None) -> list[list[Cell]]:
        def row(name: str, score: Score, has_rules: bool, lead: BaselineScore | None = None) -> list[Cell]:
            leads = mean_and_margin(lead.difference, lead.margin) if lead else mean_and_margin(None, None)
            cells = score_cells(score, evaluation.has_goal)
            return [
                problem,
                name,
                number(score.episodes),
                *cells,
                share(score.fallback_share if has_rules else None),
                *leads,
            ]

        return [
            row(label, score, evaluation.has_rules),
            *(row(baseline.name, baseline.score, baseline.has_rules, baseline) for baseline in against),
            *([row(f"Random {evaluation.control_actions} actions", control, has_rules=False)] if control else []),
        ]

    plot = None
    caption = "Baselines play the policy's own episodes, so its lead over them is known better than either mean."
    caption = caption if evaluation.against else ""
    if isinstance(evaluation, ProblemsEvaluation):
        finished = list(filter(_is_finished, evaluation.by_problem))
        rows = [row for each in finished for row in rows_of(each.name, each, each.against, each.control)]
        if unfinished := [problem.name for problem in evaluation.by_problem if not _is_finished(problem)]:
            caption += f" Left out, since episodes ran out of time or met an error: {some(unfinished, ', ')}."
        if len(finished) > 1:
            draw = partial(_by_problem, label, finished)
            plot = Plot(f"by-problem-{place}", "Problem by problem", "Bars are 95% intervals.", draw)
    else:
        rows = rows_of("", evaluation.score, evaluation.against, evaluation.control)
    heading = ["Problem", "Played by", "Episodes", "Goal reached", "Mean return", "±", "Left to chance"]
    table = ReportTable(f"evaluation-{place}", [*heading, "The policy's lead", "Lead ±"], rows).without_empty_columns()
    return Exhibit(evaluation.title, caption, table, plot)


def _is_finished(problem: ProblemScore) -> bool:
    return not problem.unfinished and not any(baseline.unfinished for baseline in problem.against)


def _by_problem(label: str, problems: Sequence[ProblemScore], narrow: bool) -> Figure:
    """Draw the returns, and beside them the lead over each baseline or, if there is none, what was left to chance."""
    baselines = [baseline.name for baseline in problems[0].against]
    figure, (returns, beside) = panels(2, narrow, legend=len(baselines) + 2)

    def draw(axes: Axes, points: Sequence[tuple[float, float | None] | None], colour: str, name: str | None) -> None:
        places = [place for place, point in enumerate(points) if point]
        means = [point[0] for point in points if point]
        axes.errorbar(places, means, [point[1] or 0 for point in points if point], fmt="none", ecolor=colour)
        axes.plot(places, means, marker="o", markersize=4.5, linewidth=1, color=colour, label=name)

    draw(returns, [(each.mean_return, each.margin) for each in problems], COLOURS[0], label)
    for place, (colour, name) in enumerate(zip(COLOURS[1:], baselines, strict=False)):
        compared = [problem.against[place] for problem in problems]
        draw(returns, [(each.mean_return, each.score.margin) for each in compared], colour, name)
        draw(beside, [(each.difference, each.margin) for each in compared], colour, None)
    controls = [problem.control for problem in problems]
    draw(returns, [(each.mean_return, each.margin) if each else None for each in controls], _GREY, "random actions")
    returns.set(title="Mean return")
    if baselines:
        beside.axhline(0, color=_GREY, linewidth=1)
        beside.set(title="The policy's lead")
    else:
        draw(beside, [(100 * each.fallback_share, None) for each in problems], COLOURS[0], None)
        beside.set(title="Steps left to chance, %", ylim=(-4, 104))
    names = [fill(problem.name, 20) for problem in problems]
    is_crowded = sum(map(len, names)) > _UPRIGHT_LETTERS / (2 if narrow else 1)
    for axes in (returns, beside):
        axes.set_xticks(
            range(len(names)), names, rotation=45 if is_crowded else 0, ha="right" if is_crowded else "center"
        )
    legend(figure, returns, narrow)
    return figure
