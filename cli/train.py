"""asprl train"""

from argparse import Namespace
from statistics import fmean

from asprl.cli.output import parameters_of, print_result, progress_bar, wiring_of
from asprl.experiments import training
from asprl.experiments.runs.journal import Journal
from asprl.experiments.settings import Settings
from asprl.experiments.task import Task


def train(arguments: Namespace) -> None:
    given = {name: getattr(arguments, name) for name in Settings.__struct_fields__ if name != "vary"}
    given["set"] = parameters_of(arguments)
    settings = Settings(**given)
    with progress_bar("episodes") as bar:

        def progress(task: Task, journal: Journal) -> None:
            tallies = journal.tallies.values()
            last = [tally.recent[-1].total for tally in tallies if tally.recent]
            note = f"return {fmean(last):.3g}" if last else ""
            bar.update(sum(tally.episodes for tally in tallies), len(tallies) * task.episodes, note)

        summary = training.train(settings, arguments.out, wiring_of(arguments), arguments.resume, progress)
    print_result(summary, arguments)
