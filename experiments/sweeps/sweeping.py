"""Running a sweep: the Python form of `asprl sweep`."""

import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, as_completed
from contextlib import chdir
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

import msgspec

from asprl.environment.identity import Identity
from asprl.errors import AsprlError
from asprl.experiments.launch.resolving import named_world
from asprl.experiments.printing import Printable, table
from asprl.experiments.runs.folder import Run, locked
from asprl.experiments.runs.manifest import Manifest
from asprl.experiments.settings import Settings
from asprl.experiments.sweeps.bundles import bundle_of, unpack
from asprl.experiments.sweeps.executors import Result, on_cluster, on_this_machine
from asprl.experiments.sweeps.sweep_file import QUICK_SEEDS, Sweep, read_sweep

Progress = Callable[[int, int], None]
"""It is told how many runs have ended, and how many there are."""


@dataclass
class Combination:
    """One combination of settings, and what became of it."""

    settings: Settings
    folder: str = ""
    error: str = ""
    skipped: bool = False

    def failure(self) -> str:
        settings = ", ".join(f"{name} = {value}" for name, value in self.settings.given().items())
        return f"Failed: {settings}\n  {self.error}"


class _SweepJob(NamedTuple):
    entry: Combination
    world: Identity
    bundle: bytes
    run: Run


class Swept(Printable):
    title: str
    entries: list[Combination]
    quick: bool
    overview: list[list[str]] = msgspec.field(default_factory=list)
    published: list[list[str]] | None = None
    report: str = ""
    seconds: float = 0.0
    discoveries: list[list[str]] = msgspec.field(default_factory=list)

    @property
    def folders(self) -> list[str]:
        return [entry.folder for entry in self.entries if entry.folder]

    def failures(self) -> list[str]:
        return [entry.failure() for entry in self.entries if entry.error]

    def __str__(self) -> str:
        if not self.folders:
            return "\n".join(self.failures())
        skipped = sum(entry.skipped for entry in self.entries)
        counts = f"{len(self.folders) - skipped} run, {skipped} already there, {len(self.failures())} failed"
        paragraphs = [self.title]
        paragraphs += [table([*_folded(rows[0]), *rows[1:]]) for rows in (self.overview, self.discoveries) if rows]
        if self.published:
            paragraphs.append(table(self.published))
        if self.quick:
            paragraphs.append(f"This was a quick run, with at most {QUICK_SEEDS} seeds for each setting.")
        return "\n\n".join([*paragraphs, f"{counts}, in {self.seconds:.0f} s. See {self.report}"])


def sweep(
    file: str | Path,
    out: str | Path | None = None,
    scheduler: str | None = None,
    jobs: int | None = None,
    quick: bool = False,
    progress: Progress = lambda done, total: None,
) -> Swept:
    """Run what `out` lacks, and write a report. One run's failure is noted in its entry, and stops no other."""
    started, path = time.monotonic(), Path(file)
    plan = read_sweep(path, quick)
    out = Path(out or Path("runs") / (f"{path.stem}-quick" if quick else path.stem))
    with locked(out):
        swept = Swept(plan.title, _run(plan, out, scheduler, jobs, progress), quick)
        Manifest(plan.title, [Path(folder).name for folder in swept.folders]).write(out)
    if swept.folders:
        from asprl.experiments.reports.comparison import beside_published, training_table
        from asprl.experiments.reports.measures import Results, labelled
        from asprl.experiments.reports.page import write_report

        finished = [(entry.settings, Results(Run(entry.folder))) for entry in swept.entries if entry.folder]
        results = [result for _, result in finished]
        published = beside_published(plan.published, finished) if plan.published else None
        written = write_report(plan.title, results, out / "report.html", published=published)
        trained = [result for result in results if not result.is_discovered]
        swept.overview = training_table(labelled(trained)).lines() if trained else []
        swept.discoveries = written.discoveries.lines() if written.discoveries else []
        swept.published = published.lines() if published else None
        swept.report = str(written.path)
    swept.seconds = time.monotonic() - started
    return swept


def _run(plan: Sweep, out: Path, scheduler: str | None, jobs: int | None, progress: Progress) -> list[Combination]:
    entries = [Combination(settings) for settings in plan.runs]
    with chdir(plan.folder):  # The file's names are relative to it.
        prepared = [job for entry in entries if (job := _prepared(entry, out))]
    waiting = [job for job in prepared if not job.run.exists()]
    for job in prepared:
        if job.run.exists():
            job.entry.folder, job.entry.skipped = str(job.run.folder), True
    progress(len(entries) - len(waiting), len(entries))
    with on_cluster(scheduler) if scheduler else on_this_machine(jobs) as submit:
        pending = {submit(job.bundle): job for job in waiting}
        for future in as_completed(pending):
            _collect(future, pending.pop(future), scheduler)
            progress(len(entries) - len(pending), len(entries))
    return entries


def _prepared(entry: Combination, out: Path) -> _SweepJob | None:
    try:
        world = named_world(entry.settings.env, entry.settings.set)
        bundle = bundle_of(entry.settings, world)
    except AsprlError as error:
        entry.error = str(error)
        return None
    return _SweepJob(entry, world, msgspec.msgpack.encode(bundle), Run(out / bundle.name()))


def _collect(future: Future[Result], job: _SweepJob, scheduler: str | None) -> None:
    entry, world, _, run = job
    try:
        result = future.result()
    except CancelledError:
        result = f"The Dask scheduler at {scheduler} went away. Run the sweep again to finish what is left."
    except Exception as error:  # Dask has its own, such as for a task that killed several workers.
        result = f"{type(error).__name__}: {error}"
    if isinstance(result, str):
        entry.error = result
        return
    if not run.exists():  # Two settings that are written differently may come to the same run.
        unpack(result, run, entry.settings, world)
    entry.folder = str(run.folder)


def _folded(heading: list[str]) -> list[tuple[str, ...]]:
    """Spread long names over several lines, so that the table fits a terminal."""
    columns = [wrap(name, 12)[::-1] for name in heading]
    return list(zip_longest(*columns, fillvalue=""))[::-1]
