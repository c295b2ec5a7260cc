"""Tables that set runs beside each other, and beside published figures. The first row is the heading."""

from collections.abc import Sequence

from asprl.errors import AsprlError
from asprl.experiments.reports.measures import MEASURES, Results, distinguishing, quartiles
from asprl.experiments.reports.published import Published
from asprl.experiments.settings import Settings

Table = list[list[str]]


def overview(results: Sequence[Results]) -> Table:
    changing = any(result.changes for result in results)
    measures = ["steps_lost", "final_excess"] if changing else ["successes", "for_good"]
    rows = [["Run", "Seeds", "Median NCR", "Quartiles", *(MEASURES[name] for name in measures), "Seconds"]]
    for label, result in zip(distinguishing([result.settings for result in results]), results, strict=True):
        low, middle, high = map(number, quartiles(result.returns.mean(axis=1)))
        figures = [number(result.figure(name)) for name in measures]
        rows.append(
            [
                label,
                str(len(result.seeds)),
                middle,
                f"{low} to {high}",
                *figures,
                f"{result.run.record.seconds:.0f}",
            ]
        )
    return rows


def beside_published(published: Sequence[Published], finished: Sequence[tuple[Settings, Results]]) -> Table:
    """`finished` pairs each result with the settings that were asked for, which tell the defaults' run apart."""
    defaults = {r.settings.env: r for asked, r in finished if asked.learner is None and asked.abstraction is None}
    labels = distinguishing([result.settings for _, result in finished])
    rows = [["Method", "Measure", "Published", "Ours", "Our defaults"]]
    for paper in published:
        if unknown := paper.figures.keys() - MEASURES.keys():
            raise AsprlError(f"There is no measure {min(unknown)!r}. Choose from {', '.join(MEASURES)}.")
        for label, (asked, result) in zip(labels, finished, strict=True):
            if paper.where.items() <= asked.given().items():
                # The defaults use an abstraction, so they are no match for a run without one.
                default = defaults.get(result.settings.env)
                default = (
                    None
                    if default and result.settings.abstraction == "none" != default.settings.abstraction
                    else default
                )
                for name, value in paper.figures.items():
                    ours = [number(each.figure(name)) if each else "" for each in (result, default)]
                    rows.append([label, MEASURES[name], number(value), *ours])
    return rows


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
