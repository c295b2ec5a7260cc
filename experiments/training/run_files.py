"""The files that a run writes as it begins and ends. In between, its journal does the writing."""

from contextlib import suppress
from importlib.metadata import version
from platform import python_version

import msgspec

from asprl.agent.policy import Policy
from asprl.errors import AsprlError
from asprl.experiments.launch.task import Task
from asprl.experiments.runs import folder as runs
from asprl.experiments.runs.folder import Record, Run
from asprl.experiments.runs.journal import Journal
from asprl.experiments.runs.policy_rules import policy_text
from asprl.experiments.training.seeds import SeedRun
from asprl.files import write_atomically

_FILES = (runs.SETTINGS, runs.EPISODES, runs.VALUES, runs.ABSTRACTION, runs.CONSTRAINTS)
_READABLE_ROWS = 2000
"""A larger policy is written out as rules for the first seed only."""


def begin(run: Run, task: Task, old: Run | None) -> Record:
    taken = [p.name for p in run.folder.iterdir() if p.name in _FILES or p.match("policy*.lp") or p.match("rules*.lp")]
    if taken and not old:
        raise AsprlError(
            f"{run.folder} already holds a run. Continue it with --resume, or choose another --out."
            if run.exists()
            else f"{run.folder} has a file {taken[0]}, which the run would overwrite. Choose another --out."
        )
    libraries = ("asprl", "clingo", "gymnasium", "minigrid", "numpy")
    versions = {"python": python_version()} | {name: version(name) for name in libraries}
    record = Record(runs.FORMAT, task.settings, task.environment, versions, old.record.seconds if old else 0.0)
    write_record(run, record)
    for name, text in ((runs.CONSTRAINTS, task.constraints), (runs.ABSTRACTION, task.abstraction)):
        if text is not None:
            write_atomically(run.folder / name, text.encode())
    return record


def write_record(run: Run, record: Record) -> None:
    write_atomically(run.folder / runs.SETTINGS, msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def after_failure(error: AsprlError, run: Run, journal: Journal) -> AsprlError:
    notes = [str(error)]
    if error.attachment:
        (path := run.folder / "failure.lp").write_text(error.attachment, "utf-8")
        notes.append(f"{path} reproduces it.")
    if any(tally.episodes for tally in journal.tallies.values()):
        notes.append(f"The finished episodes are saved in {run.folder}, and --resume goes on from there.")
    else:  # Nothing was learnt, so leave the folder free for the next try.
        for name in _FILES:
            (run.folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            run.folder.rmdir()
    return AsprlError("\n".join(notes), error.code, error.attachment)


def write_programs(run: Run, task: Task, seed_runs: list[SeedRun]) -> Policy:
    """Return the first seed's policy."""
    for seed_run in reversed(seed_runs):
        seed, learner = seed_run.seed, seed_run.learner
        if seed_run is seed_runs[0] or len(learner.table) <= _READABLE_ROWS:
            policy = learner.policy()
            write_atomically(run.file_for("policy", seed), policy_text(task, seed, policy).encode())
        for stem, text in learner.programs().items():
            write_atomically(run.file_for(stem, seed), text.encode())
    return policy
