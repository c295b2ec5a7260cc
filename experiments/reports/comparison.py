"""Tables that set runs beside each other, and beside published figures."""

from collections.abc import Sequence

import numpy as np

from asprl.errors import AsprlError
from asprl.experiments.reports.measures import MEASURES, Labelled, Results, distinguishing, quartiles
from asprl.experiments.reports.published import Published
from asprl.experiments.reports.tables import Cell, ReportTable, number, share
from asprl.experiments.settings import Settings


def training_table(runs: Labelled) -> ReportTable:
    """Each figure is a median over the seeds. Runs on worlds with and without a baseline fill different columns."""
    rows: list[dict[str, float | None]] = []
    for _, result in runs:
        low, middle, high = map(float, quartiles(result.returns.mean(axis=1)))
        row: dict[str, float | None] = {
            "Seeds": len(result.seeds),
            "Episodes": result.episodes,
            MEASURES["ncr"]: middle,
        }
        row |= {"Lower quartile": low, "Upper quartile": high} if len(result.seeds) > 1 else {}
        if result.has_goal:
            row["Episodes reaching the goal"] = float(np.median(result.columns["success"].sum(axis=1)))
        measures = ("steps_lost", "final_excess") if result.changes else ("successes", "for_good")
        rows.append(row | {result.name_of(name): result.figure(name) for name in measures})
    names = list(dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row))
    cells: list[list[Cell]] = [
        [label, *(number(row.get(name)) for name in names), number(result.run.record.seconds)]
        for (label, result), row in zip(runs, rows, strict=True)
    ]
    return ReportTable("training", ["Run", *names, "Seconds"], cells).without_empty_columns()


def beating_table(name: str, samples: Sequence[tuple[str, Sequence[float]]]) -> ReportTable:
    """Give the probability that a seed of each row's run beats one of each column's. A tie counts half."""
    rows: list[list[Cell]] = []
    for label, values in samples:
        chances = [(np.sign(np.subtract.outer(values, others)).mean() + 1) / 2 for _, others in samples]
        rows.append(
            [label, *("" if other == label else share(p) for (other, _), p in zip(samples, chances, strict=True))]
        )
    return ReportTable(name, ["This run beats", *(label for label, _ in samples)], rows)


def beside_published(published: Sequence[Published], finished: Sequence[tuple[Settings, Results]]) -> ReportTable:
    """`finished` pairs each result with the settings that were asked for, which tell the defaults' run apart."""
    defaults = {r.settings.env: r for asked, r in finished if asked.learner is None and asked.abstraction is None}
    labels = distinguishing([result.settings for _, result in finished])
    rows: list[list[Cell]] = []
    for paper in published:
        if unknown := paper.figures.keys() - MEASURES.keys():
            raise AsprlError(f"There is no measure {min(unknown)!r}. Choose from {', '.join(MEASURES)}.")
        for label, (asked, result) in zip(labels, finished, strict=True):
            if paper.where.items() <= asked.given().items():
                default = defaults.get(result.settings.env)
                if default and result.settings.abstraction == "none" != default.settings.abstraction:
                    default = None  # Its abstraction would pass for the learner's merit.
                for name, value in paper.figures.items():
                    ours = [number(each.figure(name)) if each else "" for each in (result, default)]
                    rows.append([label, result.name_of(name), number(value), *ours])
    return ReportTable("published", ["Method", "Measure", "Published", "Ours", "Our defaults"], rows)
