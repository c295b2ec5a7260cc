"""Learning a task in a run folder, so that whatever stops it, the folder can be resumed."""

import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from math import inf
from typing import NamedTuple

from asprl.agent.loop import Driver
from asprl.errors import AsprlError
from asprl.experiments.launch.services import Services
from asprl.experiments.runs import writing
from asprl.experiments.runs.folder import Run
from asprl.experiments.runs.journal import Journal
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.experiments.training.seeds import SeedRun
from asprl.files import write_atomically
from asprl.processes import on_signal
from asprl.wire.interleaving import interleave

Progress = Callable[[Task, Journal], None]
_GROUPS = 3
"""One each for the agent, the world and the solver to work on."""
_GRACE_SECONDS = 2.0
"""How long episodes under way get to finish when a run is stopped."""


class Learnt(NamedTuple):
    journal: Journal
    policies: list[SeedPolicy]
    driver: Driver


def learn(
    task: Task,
    services: Services,
    run: Run,
    resumed: bool = False,
    progress: Progress = lambda task, journal: None,
    started: float | None = None,
) -> Learnt:
    """The caller holds the folder's lock. `started` is when the command began, for the recorded wall time."""
    started = started or time.monotonic()
    if not resumed:
        writing.require_free(run)
    groups = _groups(task, services, run if resumed else None)
    seed_runs = sorted((each for _, group in groups for each in group), key=lambda each: each.seed)
    record = writing.begin(run, task, run.record.seconds if resumed else 0.0)
    journal = Journal(run, task.settings.seed_range(), [each.checkpoint() for each in seed_runs if each.episodes])
    try:
        _drive(groups, journal, services, lambda: progress(task, journal))
    except AsprlError as error:
        raise writing.after_failure(error, run, any(tally.episodes for tally in journal.tallies.values())) from error
    except OSError as error:
        raise AsprlError(
            f"Cannot write to {run.folder}: {error.strerror}. Put that right, and go on with --resume."
        ) from None
    record.seconds += time.monotonic() - started
    writing.write_record(run, record)
    if journal.closing:
        raise KeyboardInterrupt(f"Stopped. The finished episodes are saved; go on with --resume --out {run.folder}")
    policies = [each.policy() for each in seed_runs]
    writing.write_policies(run, task, policies)
    for each in seed_runs:
        for stem, text in each.learner.programs().items():
            write_atomically(run.file_for(stem, each.seed), text.encode())
    return Learnt(journal, policies, groups[0][0])


def _groups(task: Task, services: Services, old: Run | None) -> list[tuple[Driver, list[SeedRun]]]:
    """Share the seeds among drivers, so that one works while another waits for a reply."""
    seeds, init_from = task.settings.seed_range(), task.settings.init_from
    checkpoints = {checkpoint.seed: checkpoint for checkpoint in old.checkpoints()} if old else {}
    if (done := max((checkpoint.episodes for checkpoint in checkpoints.values()), default=0)) > task.episodes:
        raise AsprlError(f"The run already has {done} episodes, so --episodes cannot be {task.episodes}.")
    source = Run(init_from) if init_from and len(checkpoints) < len(seeds) else None
    initial = {checkpoint.seed: checkpoint for checkpoint in source.learnt()} if source else {}
    is_remote = services.remote_world or services.remote_solver
    count = min(len(seeds), max(_GROUPS, services.wiring.workers or 0)) if is_remote else 1
    groups = []
    for first in range(count):
        solver = services.solver()
        group = [SeedRun(task, seed, solver, checkpoints.get(seed)) for seed in seeds[first::count]]
        for each in group:
            if source and not each.episodes:
                each.inherit(
                    source, deepcopy(initial.get(each.seed) or list(initial.values())[each.seed % len(initial)])
                )
        groups.append((services.driver(task), group))
    return groups


class _Halted(Exception):
    pass


def _drive(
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
    with on_signal(stop):
        try:
            interleave(jobs)
        except (AsprlError, _Halted) as error:
            failure = error
        journal.checkpoint()
        journal.sort()
    if failure and not journal.closing:
        raise failure
    progress()
