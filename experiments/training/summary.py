"""What a finished run has to say."""

from collections.abc import Mapping
from heapq import nsmallest
from statistics import fmean, median

from msgspec import Struct

from asprl.agent.policy import Policy
from asprl.agent.table import SavedRow
from asprl.experiments.runs.folder import Run
from asprl.experiments.runs.journal import Tally
from asprl.experiments.settings import Settings

_ROWS_SHOWN = 12


class Summary(Struct):
    """Figures of returns and successes are medians over the seeds."""

    folder: str
    settings: Settings
    steps: int
    seconds: float
    ncr: float
    """The mean return over all episodes."""
    recent_episodes: int
    recent_return: float
    recent_success_rate: float
    rows: int
    policy: list[SavedRow]
    """Of the first seed's rows, those with the highest values."""


def summarise(run: Run, tallies: Mapping[int, Tally], policy: Policy, seconds: float) -> Summary:
    seeds = list(tallies.values())
    count = min(len(seeds[0].recent), max(1, seeds[0].episodes // 3))
    recent = [list(tally.recent)[-count:] for tally in seeds]
    return Summary(
        str(run.folder),
        run.settings,
        sum(tally.steps for tally in seeds),
        seconds,
        median(tally.total / tally.episodes for tally in seeds),
        count,
        median(fmean(result.total for result in results) for results in recent),
        median(fmean(result.success for result in results) for results in recent),
        len(policy.rows),
        best_rows(policy, _ROWS_SHOWN),
    )


def best_rows(policy: Policy, count: int) -> list[SavedRow]:
    """Rows whose best action is clear come first, and among those the ones of highest value."""

    def rank(row: SavedRow) -> tuple[bool, float]:
        values = list(row[1].values())
        return values.count(max(values)) > 1, -max(values)

    return nsmallest(count, ((label, d.values) for (label, _), d in policy.rows.items()), key=rank)
