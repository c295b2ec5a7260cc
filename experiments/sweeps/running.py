"""Running a sweep, on this machine's cores or on a Dask cluster: the Python form of `asprl sweep`."""

import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec.structs import replace

from asprl.environment import names
from asprl.errors import AsprlError
from asprl.experiments.runs import folder as runs
from asprl.experiments.runs.folder import Record, Run
from asprl.experiments.settings import Settings, option
from asprl.experiments.sweeps.sweep_file import Parcel, Sweep, parcel_of
from asprl.processes import run_child, stop_children, usable_cores

MANIFEST = "sweep.json"
_ATTEMPTS = 3


class Manifest(msgspec.Struct):
    """Names the runs that a sweep last asked for, since its folder may hold earlier ones too."""

    title: str
    runs: list[str]


@dataclass
class Entry:
    settings: Settings
    run: Run | None = None
    error: str = ""
    skipped: bool = False


def run_sweep(
    sweep: Sweep,
    out: Path,
    scheduler: str | None = None,
    jobs: int | None = None,
    progress: Callable[[Entry], None] = lambda entry: None,
) -> list[Entry]:
    """Run what `out` lacks. One run's failure is noted in its entry, and does not stop the others."""
    entries = [Entry(settings) for settings in sweep.runs]
    with runs.locked(out), _executor(scheduler, jobs) as executor:
        pending = {}
        for entry in entries:
            try:
                parcel = parcel_of(entry.settings, sweep.folder)
            except AsprlError as error:
                entry.error = str(error)
            else:
                run = Run(out / parcel.name())
                if not run.exists():
                    pending[executor.submit(train_parcel, parcel)] = entry, run
                    continue
                entry.run, entry.skipped = run, True
            progress(entry)
        for future in as_completed(pending):
            entry, run = pending.pop(future)
            try:
                _unpack(future.result(), run, entry.settings, sweep.folder)
                entry.run = run
            except Exception as error:  # Dask has its own, such as for a task that killed several workers.
                entry.error = str(error) if isinstance(error, AsprlError) else repr(error)
            progress(entry)
        manifest = Manifest(sweep.title, [entry.run.folder.name for entry in entries if entry.run])
        (out / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
    return entries


def train_parcel(parcel: Parcel) -> dict[str, bytes]:
    """Train in a process of its own, which a bad program can harm alone. Return the run folder's files."""
    with TemporaryDirectory(prefix="asprl-") as name:
        folder = Path(name)
        for relative, data in parcel.files.items():
            (folder / relative).parent.mkdir(exist_ok=True)
            (folder / relative).write_bytes(data)
        given = parcel.settings.given()
        env = given.pop("env")
        options = [
            f"{option(n)}={','.join(map(str, v)) if isinstance(v, tuple) else v}" for n, v in given.items() if v != ()
        ]
        for _ in range(_ATTEMPTS):
            arguments = ["train", *options, "--in-process", "--json", "--resume", "--out=run", "--", env]
            status, messages = run_child("asprl.cli", arguments, folder)
            if status >= 0:
                break
        if status:
            _, found, reason = messages.partition("asprl: ")
            reason = (
                reason.partition("\nrun/")[0] if found else f"Its process ended with status {status}. {messages[-300:]}"
            )
            raise AsprlError(reason.strip())
        return {path.name: path.read_bytes() for path in (folder / "run").iterdir()}


def _unpack(files: dict[str, bytes], run: Run, asked: Settings, folder: Path) -> None:
    """Write a finished run all at once, with the user's names for files in place of the worker's."""
    record = msgspec.json.decode(files[runs.SETTINGS], type=Record)
    world = names.file_of(asked.env)
    named = {n: value for n, value in asked.given().items() if n in ("abstraction", "constraints", "init_from")}
    env = names.with_file(asked.env, (folder / world).absolute()) if world else asked.env
    record.settings = replace(record.settings, env=env, **named)
    files[runs.SETTINGS] = msgspec.json.format(msgspec.json.encode(record)) + b"\n"
    draft = run.folder.with_name(f".{run.folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    for name, data in files.items():
        (draft / Path(name).name).write_bytes(data)
    draft.rename(run.folder)


@contextmanager
def _executor(scheduler: str | None, jobs: int | None) -> Iterator[Executor]:
    if scheduler is None:
        pool = ThreadPoolExecutor(jobs or len(usable_cores()))
        try:
            yield pool
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            stop_children()
        return
    try:
        from distributed import Client
    except ImportError:
        raise AsprlError('--scheduler needs Dask. Install asprl with its extra: pip install ".[dask]"') from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AsprlError(f"Cannot reach a Dask scheduler at {scheduler}: {error}.") from None
    with client:
        yield client.get_executor(pure=False)
