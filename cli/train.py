"""asprl train"""

import sys
from argparse import Namespace
from shlex import quote
from statistics import fmean
from typing import Any

from tqdm import tqdm

from asprl.cli.output import prepare_to_solve, print_json, table, wiring_of
from asprl.environment import names
from asprl.experiments import training
from asprl.experiments.launch.task import Task
from asprl.experiments.runs.journal import Journal
from asprl.experiments.settings import Settings
from asprl.experiments.training.summary import Summary


def train(arguments: Namespace) -> None:
    settings = Settings(**{name: getattr(arguments, name) for name in Settings.__struct_fields__})
    prepare_to_solve()
    bar: Any = None

    def progress(task: Task, journal: Journal) -> None:
        nonlocal bar
        tallies = journal.tallies.values()
        done = sum(tally.episodes for tally in tallies)
        if bar is None:
            total = len(tallies) * (task.settings.episodes or 0)
            pause = 0.1 if sys.stderr.isatty() else 5  # A log needs fewer lines than a terminal.
            bar = tqdm(total=total, initial=done, unit=" episodes", mininterval=pause, miniters=0, delay=pause / 50)
        if last := [tally.recent[-1].total for tally in tallies if tally.recent]:
            bar.set_postfix_str(f"return {fmean(last):.3g}", refresh=False)
        bar.update(done - bar.n)

    try:
        summary = training.train(settings, arguments.out, wiring_of(arguments), arguments.resume, progress)
    finally:
        if bar is not None:
            bar.close()
    if arguments.json:
        print_json(summary)
    else:
        print(_worded(summary))


def _worded(summary: Summary) -> str:
    settings, folder = summary.settings, quote(summary.folder)
    over = "without an abstraction" if settings.abstraction == "none" else f"over {settings.abstraction}"
    seeds = "" if settings.seeds == 1 else f" for each of {settings.seeds} seeds"
    figures = [
        ("Mean return, all episodes (NCR)", f"{summary.ncr:.4g}"),
        (f"Mean return, last {summary.recent_episodes}", f"{summary.recent_return:.4g}"),
        (f"Goal reached, last {summary.recent_episodes}", f"{summary.recent_success_rate:.0%}"),
    ]
    rows = [("State", "Best action", "Value", "Rather than")]
    for label, values in summary.policy:
        best = max(values, key=values.__getitem__)
        others = " ".join(action for action in values if action != best)
        rows.append((_cut(label, 70), _cut(best, 30), f"{values[best]:.3g}", _cut(others, 40)))
    return f"""\
Learnt {names.short(settings.env)} with {settings.learner}, {over}.
{settings.episodes:,} episodes{seeds}, {summary.steps:,} steps, {summary.seconds:.1f} s.{" Medians:" * bool(seeds)}

{table(figures)}

Policy of seed {settings.seed} ({len(summary.policy)} of {summary.rows:,} rows; policy.lp has all):
{table(rows)}

Saved in {summary.folder}. Next:
  asprl evaluate {folder}
  asprl report {folder}"""


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."
