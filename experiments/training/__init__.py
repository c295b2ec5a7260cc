"""Training: the Python form of `asprl train`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from asprl.experiments.launch.resolving import named_world, new_task, resumed_task
from asprl.experiments.launch.services import Services
from asprl.experiments.launch.soundness import require_sound
from asprl.experiments.runs.folder import Run, locked, new_folder, slug
from asprl.experiments.runs.unfinished import unfinished_run
from asprl.experiments.settings import DEFAULT_WIRING, Settings, Wiring, with_options
from asprl.experiments.task import Task
from asprl.experiments.training.learning import Learnt, Progress, audited, learn
from asprl.experiments.training.summary import Summary, summarise


def train(
    settings: Any = None,
    out: str | Path | None = None,
    wiring: Wiring = DEFAULT_WIRING,
    resume: bool = False,
    progress: Progress = lambda task, journal: None,
    **options: Any,
) -> Summary:
    """Learn, leave a run folder, and score the policy.

    `settings` is a `Settings`, or just the world. `options` are further fields of `Settings` and `Wiring`.
    """
    if not isinstance(settings, Settings):
        settings = Settings(options.pop("env", None) if settings is None else settings)
    started, (asked, wiring) = time.monotonic(), with_options(settings, wiring, options)
    with trained(asked, out, wiring, resume, progress) as (run, task, learnt):
        summary = summarise(run, task, learnt.journal.tallies, learnt.policies, learnt.play)
    summary.seconds = time.monotonic() - started
    return summary


@contextmanager
def trained(
    asked: Settings,
    out: str | Path | None,
    wiring: Wiring,
    resume: bool,
    progress: Progress = lambda task, journal: None,
) -> Iterator[tuple[Run, Task, Learnt]]:
    """Learn and leave a run folder. The services last as long as the `with` block."""
    started = time.monotonic()
    asked.validate()
    old = Run(out) if resume and out is not None and Run(out).exists() else None
    world = named_world(asked.env, asked.set, old or (Run(asked.init_from) if asked.init_from else None))
    expected = old.settings if old else asked
    with Services(wiring, world, separate=True) as services:
        services.start(abstraction=expected.abstraction != "none")
        task = resumed_task(old, asked, services) if old else new_task(asked, services)
        if resume and out is None:
            old = unfinished_run(task)
        require_sound(task, services)
        auditor = audited(task, services, old)
        run = old or Run(out if out is not None else new_folder(slug(world.short_name)))
        with locked(run.folder):
            learnt = learn(task, services, run, old is not None, progress, started, auditor)
        yield run, task, learnt
