"""The table and the plot of what each rule or line of a program does for the policy."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from textwrap import wrap

from matplotlib.figure import Figure
from matplotlib.transforms import blended_transform_factory

from asprl.experiments.reports.ablation import Contribution
from asprl.experiments.reports.clauses import ReadableProgram
from asprl.experiments.reports.drawing import COLOURS, GREY, Plot, width_of
from asprl.experiments.reports.tables import Cell, ReportTable, mean_and_margin, number, share

_DRAWN = 25
"""Of more clauses than this, the plot has those that decide most often."""
_FEW_EPISODES = 30
_TEXT_LINES = 3
_LINE_INCHES = 0.17
_BAR_LINES = 1.6
"""The height of a bar with its spacing, in lines of text."""


def contributions_table(contributions: Sequence[Contribution], has_goal: bool) -> ReportTable:
    rows: list[list[Cell]] = []
    for place, each in enumerate(contributions, 1):
        loss = each.loss
        rows.append(
            [
                number(place),
                each.clause.sentence,
                each.clause.code,
                share(each.decided),
                *mean_and_margin(loss.mean if loss else None, loss.margin if loss else None),
                share(loss.without.success_rate if loss and has_goal else None),
                number(loss.without.episodes if loss else None),
            ]
        )
    heading = ["No.", "In words", "In ASP", "Steps decided", "Return lost without it", "±", "Goal reached without it"]
    return ReportTable("rules", [*heading, "Episodes"], rows).without_empty_columns()


def contributions_plot(program: ReadableProgram, contributions: Sequence[Contribution]) -> Plot:
    numbered = list(enumerate(contributions, 1))
    most_often = sorted(numbered, key=lambda pair: -(pair[1].decided or 0))[:_DRAWN]
    drawn = [pair for pair in numbered if pair in most_often]
    caption = "Whiskers are 95% intervals."
    if any(each.loss and each.loss.without.episodes < _FEW_EPISODES for each in contributions):
        caption += " Some rest on few episodes, and --seconds gives time for more."
    if len(drawn) < len(numbered):
        caption += f" These are the {_DRAWN} that decide most often."
    return Plot("rules", f"What each {program.noun} does", caption, partial(_draw, drawn))


def _draw(numbered: Sequence[tuple[int, Contribution]], narrow: bool) -> Figure:
    """Draw each clause's words across the figure, with its two bars below them. The y axis counts lines of text."""
    texts = [
        wrap(
            f"{place}. {each.clause.sentence or each.clause.code}",
            58 if narrow else 135,
            max_lines=_TEXT_LINES,
            placeholder=" ...",
        )
        for place, each in numbered
    ]
    tops = [0, *accumulate(len(text) + _BAR_LINES for text in texts)]
    figure = Figure((width_of(narrow), 0.75 + _LINE_INCHES * tops[-1]))
    decided, lost = figure.subplots(1, 2, sharey=True)
    across = blended_transform_factory(decided.transAxes, decided.transData)
    for (_, each), text, top in zip(numbered, texts, tops, strict=False):
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        words = figure.text(0, top, "\n".join(text), transform=across, va="top", size=9.5, bbox=backing)
        words.set_in_layout(False)
        middle = top + len(text) + 0.6
        decided.barh(middle, 100 * (each.decided or 0), height=0.8, color=GREY)
        if each.loss and each.loss.margin is not None:  # Without a whisker, one episode would look exact.
            lost.barh(middle, each.loss.mean, height=0.8, color=COLOURS[5])
            lost.errorbar(each.loss.mean, middle, xerr=each.loss.margin, fmt="o", color="black", ms=3, capsize=2, lw=1)
        else:
            beside = lost.get_yaxis_transform()
            remark = "only one episode" if each.loss else "not measured"
            lost.text(0.5, middle, remark, transform=beside, ha="center", va="center", size=9, style="italic")
    lost.axvline(0, color=GREY, linewidth=1, zorder=1)
    decided.set(xlabel="Steps decided, %", xlim=(0, 100), ylim=(tops[-1], -0.2), yticks=[])
    lost.set(xlabel="Return lost without it")
    lost.use_sticky_edges = False
    for axes in (decided, lost):
        axes.spines["left"].set_visible(False)
        axes.locator_params("x", nbins=4 if narrow else 6)
    return figure
