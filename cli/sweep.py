"""asprl sweep and asprl reproduce"""

import sys
import time
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from asprl.cli.output import prepare_to_solve, table
from asprl.experiments.sweeps.running import Entry, run_sweep
from asprl.experiments.sweeps.sweep_file import QUICK_SEEDS, STUDIES, read_sweep, study


def reproduce(arguments: Namespace) -> int:
    if arguments.name is None:
        print(table((path.stem, read_sweep(path).title) for path in sorted(STUDIES.glob("*.toml"))))
        print("\nRun one with `asprl reproduce NAME`. Add --quick for fewer seeds, or --show for its file.")
        return 0
    arguments.file = study(arguments.name)
    if arguments.show:
        print(arguments.file.read_text("utf-8"), end="")
        return 0
    return sweep(arguments)


def sweep(arguments: Namespace) -> int:
    started = time.monotonic()
    plan = read_sweep(arguments.file, arguments.quick)
    out = arguments.out or Path("runs") / (arguments.file.stem + "-quick" * arguments.quick)
    with tqdm(total=len(plan.runs), unit=" runs", mininterval=0.1 if sys.stderr.isatty() else 5) as bar:

        def progress(entry: Entry) -> None:
            bar.update()

        entries = run_sweep(plan, out, arguments.scheduler, arguments.jobs, progress)
    failed = [entry for entry in entries if entry.error]
    for entry in failed:
        settings = ", ".join(f"{name} = {value}" for name, value in entry.settings.given().items())
        print(f"Failed: {settings}\n  {entry.error}", file=sys.stderr)
    if len(failed) == len(entries):
        return 2

    from asprl.experiments.reports.comparison import beside_published, overview
    from asprl.experiments.reports.measures import Results
    from asprl.experiments.reports.report import write_report

    prepare_to_solve()
    finished = [(entry.settings, Results(entry.run)) for entry in entries if entry.run]
    results = [result for _, result in finished]
    print(f"{plan.title}\n\n{table(overview(results))}")
    if published := beside_published(plan.published, finished) if plan.published else None:
        print(f"\n{table(published)}")
    if arguments.quick:
        print(f"\nThis was a quick run, with at most {QUICK_SEEDS} seeds for each setting.")
    page = write_report(plan.title, results, out / "report.html", published=published)
    skipped = sum(entry.skipped for entry in entries)
    counts = f"{len(finished) - skipped} run, {skipped} already there, {len(failed)} failed"
    print(f"\n{counts}, in {time.monotonic() - started:.0f} s. See {page}")
    return 1 if failed else 0
