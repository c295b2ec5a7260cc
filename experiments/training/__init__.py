"""Training: the Python form of `asprl train`."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from functools import partial
from math import inf
from pathlib import Path

from msgspec.structs import replace

from asprl.agent.loop import Driver
from asprl.agent.observer import ObservationCache
from asprl.environment import names
from asprl.errors import AsprlError
from asprl.experiments.launch.services import Services
from asprl.experiments.launch.soundness import require_sound
from asprl.experiments.launch.task import Task, absolute, new_task, resumed_task
from asprl.experiments.runs import folder as runs
from asprl.experiments.runs.folder import Run
from asprl.experiments.runs.journal import Journal
from asprl.experiments.settings import Settings, Wiring
from asprl.experiments.training import run_files
from asprl.experiments.training.seeds import SeedRun
from asprl.experiments.training.summary import Summary, summarise
from asprl.wire.interleaving import interleave

Progress = Callable[[Task, Journal], None]
_GRACE_SECONDS = 2.0
"""How long episodes under way get to finish when a run is stopped."""


def train(
    settings: Settings,
    out: str | Path | None = None,
    wiring: Wiring = Wiring(),  # noqa: B008
    resume: bool = False,
    progress: Progress = lambda task, journal: None,
) -> Summary:
    """Learn, and leave a run folder. Whatever stops it early, the folder can be resumed."""
    started = time.monotonic()
    settings = replace(settings, env=absolute(settings.env))
    settings.validate()
    if resume and out is None:
        raise AsprlError("--resume needs --out, to say which run to continue.")
    old = Run(out) if resume and out is not None and Run(out).exists() else None
    seeds = len((old.settings if old else settings).seed_range())
    with ExitStack() as stack:
        services = stack.enter_context(Services(wiring, settings.env, streams=seeds))
        services.start("environment")
        if (old.settings if old else settings).abstraction != "none":
            services.start("abstraction")
        task = resumed_task(old, settings, services) if old else new_task(settings, services)
        require_sound(task)
        run = Run(out if out is not None else runs.new_folder(runs.slug(names.short(settings.env))))
        stack.enter_context(runs.locked(run.folder))
        streams = 1 if wiring.in_process else min(seeds, max(2, services.workers))
        groups = _groups(task, services, streams, run if old else None)
        seed_runs = sorted((t for _, group in groups for t in group), key=lambda seed_run: seed_run.seed)
        record = run_files.begin(run, task, old)
        journal = Journal(run, task.settings.seed_range(), [t.memory() for t in seed_runs if t.episodes])
        try:
            _learn(groups, journal, services, lambda: progress(task, journal))
        except AsprlError as error:
            raise run_files.after_failure(error, run, journal) from None
        except OSError as error:
            reason = f"Cannot write to {run.folder}: {error.strerror}. Put that right, and go on with --resume."
            raise AsprlError(reason) from None
        record.seconds += time.monotonic() - started
        run_files.write_record(run, record)
        if journal.closing:
            raise KeyboardInterrupt(f"Stopped. The finished episodes are saved; go on with --resume --out {run.folder}")
        policy = run_files.write_programs(run, task, seed_runs)
        return summarise(run, journal.tallies, policy, time.monotonic() - started)


def _groups(task: Task, services: Services, count: int, old: Run | None) -> list[tuple[Driver, list[SeedRun]]]:
    """Share the seeds among drivers, so that one works while another waits for a reply."""
    settings, cache = task.settings, ObservationCache()
    memories = {memory.seed: memory for memory in old.memories()} if old else {}
    if (done := max((memory.episodes for memory in memories.values()), default=0)) > (settings.episodes or 0):
        raise AsprlError(f"The run already has {done} episodes, so --episodes cannot be {settings.episodes}.")
    source = Run(settings.init_from) if settings.init_from and len(memories) < (settings.seeds or 1) else None
    bequests = {memory.seed: memory for memory in source.learnt()} if source else {}
    groups = []
    for first in range(count):
        solver = services.solver()
        group = [SeedRun(task, seed, solver, memories.get(seed)) for seed in settings.seed_range()[first::count]]
        for seed_run in group:
            if source and not seed_run.episodes:
                bequest = bequests.get(seed_run.seed) or list(bequests.values())[seed_run.seed % len(bequests)]
                seed_run.inherit(source, deepcopy(bequest))
        groups.append((task.driver(services, cache), group))
    return groups


class _Halted(Exception):
    pass


def _learn(
    groups: Sequence[tuple[Driver, list[SeedRun]]],
    journal: Journal,
    services: Services,
    progress: Callable[[], None],
) -> None:
    """Drive all groups to their end, or to a signal or an error, and leave the journal in order."""
    due, deadline = 0.0, inf

    def between() -> None:
        nonlocal due
        if (now := time.monotonic()) > deadline:
            raise _Halted
        if now > due:
            journal.tick()
            progress()
            due = time.monotonic() + 0.1

    def stop() -> None:
        nonlocal deadline
        journal.closing, deadline = True, min(deadline, time.monotonic() + _GRACE_SECONDS)
        services.hurry(_GRACE_SECONDS)

    jobs = [
        partial(driver.drive, [seed_run.learn(driver.constraints, journal) for seed_run in seed_runs], between)
        for driver, seed_runs in groups
    ]
    failure = None
    with _on_signal(stop):
        try:
            interleave(jobs)
        except (AsprlError, _Halted) as error:
            failure = error
        journal.checkpoint()
        journal.sort()
    if failure and not journal.closing:
        raise failure
    progress()


@contextmanager
def _on_signal(handler: Callable[[], None]) -> Iterator[None]:
    """Call `handler` for Ctrl-C and SIGTERM, which would otherwise strike in the middle of a write."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: handler()))
        yield
