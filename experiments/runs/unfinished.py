"""Finding the run that the same command left unfinished, for `--resume` without `--out`."""

from contextlib import suppress

import msgspec

from asprl.errors import AsprlError
from asprl.experiments.runs.folder import POLICY, RUNS, Run, slug
from asprl.experiments.task import Task


def unfinished_run(task: Task) -> Run | None:
    """Return the latest unfinished run under runs/ with just this task's world, programs and settings."""
    folders = RUNS.glob(f"{slug(task.world.short_name)}-*")
    for folder in sorted(folders, key=lambda folder: folder.lstat().st_mtime, reverse=True):
        with suppress(AsprlError):  # It holds no run, or a damaged one.
            if not (folder / POLICY).exists() and _essence(Run(folder).task()) == _essence(task):
                return Run(folder)
    return None


def _essence(task: Task) -> bytes:
    """Return what decides a task's episodes, in the form that it has after being saved."""
    parts = (task.settings, task.environment.fingerprint, task.abstraction, task.constraints)
    return msgspec.json.encode(parts, order="sorted")
