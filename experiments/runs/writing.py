"""The files that a run writes as it begins and ends. In between, its journal does the writing."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from platform import python_version

import msgspec

from asprl.errors import AsprlError
from asprl.experiments.runs import policies
from asprl.experiments.runs.folder import (
    ABSTRACTION,
    CONSTRAINTS,
    EPISODES,
    FORMAT,
    POLICY,
    SETTINGS,
    TRANSCRIPTS,
    VALUES,
    Run,
    RunRecord,
)
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.runs.policy_rules import policy_text
from asprl.experiments.runs.transcripts import Transcript
from asprl.experiments.task import Task
from asprl.files import write_atomically
from asprl.programs import fingerprint

_FILES = (SETTINGS, EPISODES, VALUES, POLICY, ABSTRACTION, CONSTRAINTS, TRANSCRIPTS)
_FAILURE_HEADER = "% asprl wrote this file, which reproduces an error.\n"
_READABLE_ROWS = 2000
"""A larger policy is written out as rules for the first seed only."""


def require_free(run: Run) -> None:
    if run.exists():
        raise AsprlError(f"{run.folder} already holds a run. Continue it with --resume, or choose another --out.")
    for path in run.folder.glob("*"):
        if path.name in _FILES or path.match("policy*.lp") or path.match("rules*.lp"):
            raise AsprlError(
                f"{run.folder} has a file {path.name}, which the run would overwrite. Choose another --out."
            )


def begin(run: Run, task: Task, seconds: float = 0.0) -> RunRecord:
    """Write what a run is about to learn. `seconds` have been spent on it before."""
    libraries = ("asprl", "clingo", "gymnasium", "minigrid", "numpy")
    versions = {"python": python_version()} | {name: version(name) for name in libraries}
    texts = {CONSTRAINTS: task.constraints, ABSTRACTION: task.abstraction}
    programs = {name: text for name, text in texts.items() if text is not None}
    fingerprints = {name: fingerprint(text) for name, text in programs.items()}
    record = RunRecord(FORMAT, task.settings, task.environment, versions, seconds, fingerprints)
    write_record(run, record)
    for name, text in programs.items():
        write_atomically(run.folder / name, text.encode())
    (run.folder / POLICY).unlink(missing_ok=True)  # Until the run ends, its policy is that of its checkpoint.
    return record


def write_record(run: Run, record: RunRecord) -> None:
    write_atomically(run.folder / SETTINGS, msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def write_transcripts(run: Run, transcripts: Sequence[Transcript]) -> None:
    if transcripts:
        write_atomically(run.folder / TRANSCRIPTS, msgspec.json.encode(transcripts))


def write_policies(run: Run, task: Task, learnt: Sequence[SeedPolicy]) -> None:
    write_atomically(run.folder / POLICY, policies.encoded(learnt))
    for each in learnt:
        path = run.file_for("policy", each.seed)
        if each is learnt[0] or len(each.policy.rows) <= _READABLE_ROWS:
            write_atomically(path, policy_text(task, each).encode())
        else:
            path.unlink(missing_ok=True)  # It may be left from before the run was resumed.


def after_failure(error: AsprlError, run: Run, has_episodes: bool) -> AsprlError:
    """Return the error, with what the folder now holds."""
    notes = [str(error)]
    if error.attachment:
        path = _failure_file(run)
        write_atomically(path, (_FAILURE_HEADER + error.attachment).encode())
        notes.append(f"{path} reproduces it.")
    if has_episodes:
        notes.append(f"The finished episodes are saved in {run.folder}, and --resume goes on from there.")
    else:  # Nothing was learnt, so leave the folder free for the next try.
        for name in _FILES:
            (run.folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            run.folder.rmdir()
    return error.reworded("\n".join(notes))


def _failure_file(run: Run) -> Path:
    """Return failure.lp, or where the user has a file of that name, the likes of failure-2.lp."""
    path = run.folder / "failure.lp"
    number = 1
    while path.exists() and not path.read_bytes().startswith(_FAILURE_HEADER.encode()):
        number += 1
        path = run.folder / f"failure-{number}.lp"
    return path
