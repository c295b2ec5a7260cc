"""A run folder, as docs/runs.md describes it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from asprl.agent.constraints import Sighted
from asprl.agent.learner import Learner
from asprl.agent.learners import LEARNERS
from asprl.agent.table import SavedRow
from asprl.environment.identity import Identity, identify
from asprl.errors import AsprlError
from asprl.experiments.runs.policies import SeedPolicy, StoredPolicy
from asprl.experiments.runs.transcripts import Transcript
from asprl.experiments.settings import Settings
from asprl.experiments.task import Task
from asprl.files import read_text
from asprl.parameters import checked
from asprl.programs import fingerprint
from asprl.protocols import Solver
from asprl.records import Description

FORMAT = 3
RUNS = Path("runs")
"""Where a run goes without --out."""
SETTINGS, EPISODES, VALUES, POLICY = "settings.json", "episodes.csv", "values.json", "policy.json"
ABSTRACTION, CONSTRAINTS = "abstraction.lp", "constraints.lp"
TRANSCRIPTS = "transcripts.json"
_TOY_TEXT = ("Taxi", "FrozenLake", "CliffWalking")
_PLAIN_ARRAYS = ("CartPole-v0", "CartPole-v1", "MountainCar-v0", "Acrobot-v1", "LunarLander-v3")
"""Gymnasium's own ids whose observations have no structure, so that flattening changes no fact."""
T = TypeVar("T")


class RunRecord(Struct):
    """settings.json"""

    format: int
    settings: Settings
    environment: Description
    versions: dict[str, str]
    seconds: float = 0.0
    """The wall time of training, over all resumptions."""
    programs: dict[str, str] = {}
    """The fingerprint of each program in the folder, by its file's name."""


class Checkpoint(Struct):
    """All that one seed has learnt after `episodes` episodes. values.json is a list of these."""

    seed: int
    episodes: int
    values: list[SavedRow]
    learner: Any = None
    sighted: Sighted = {}

    def restored(self, task: Task, solver: Solver) -> Learner:
        learner = task.new_learner(solver)
        try:
            learner.table.load(self.values)
            learner.load(self.learner)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise AsprlError(f"The saved values of seed {self.seed} are damaged: {error!r}.") from None
        return learner


class _Versioned(Struct):
    format: int


class Run:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)

    def exists(self) -> bool:
        return (self.folder / SETTINGS).exists()

    @cached_property
    def record(self) -> RunRecord:
        if not self.exists():
            raise AsprlError(f"{self.folder} holds no run: it has no {SETTINGS}.")
        if not 1 <= (found := self._decoded(SETTINGS, _Versioned).format) <= FORMAT:
            raise AsprlError(f"{self.folder} has format {found}, but this asprl reads up to {FORMAT}. Upgrade asprl.")
        record = self._decoded(SETTINGS, RunRecord)
        if record.settings.learner not in LEARNERS:
            raise AsprlError(f"{self.folder} was learnt by {record.settings.learner!r}, which this asprl lacks.")
        record = _from_format_1(record) if found == 1 else record
        record = _with_flattening_noted(record) if found == 2 else record
        return _with_wrappers_noted(record) if record.environment.altered_by is None else record

    @property
    def settings(self) -> Settings:
        return self.record.settings

    @cached_property
    def world(self) -> Identity:
        return replace(identify(self.settings.env, self.settings.set), fingerprint=self.record.environment.fingerprint)

    def task(self) -> Task:
        constraints = read_text(self.folder / CONSTRAINTS) if self.settings.constraints else None
        return Task(self.settings, self.world, self.record.environment, self.abstraction(), constraints)

    def abstraction(self) -> str | None:
        return None if self.settings.abstraction == "none" else read_text(self.folder / ABSTRACTION)

    def programs(self) -> dict[str, str]:
        """Return the text of the abstraction and of the constraints, by their files' names."""
        return {
            name: read_text(self.folder / name) for name in (ABSTRACTION, CONSTRAINTS) if (self.folder / name).is_file()
        }

    def has_programs(self) -> bool:
        needed = {ABSTRACTION: self.settings.abstraction != "none", CONSTRAINTS: self.settings.constraints}
        return all((self.folder / name).exists() for name in needed if needed[name]) or (self.folder / VALUES).exists()

    def edited_programs(self) -> list[str]:
        """Return the names of the folder's programs whose rules are no longer those that it was learnt with."""
        saved = self.record.programs
        names = [name for name in (ABSTRACTION, CONSTRAINTS) if name in saved]
        return [name for name in names if fingerprint(read_text(self.folder / name)) != saved[name]]

    def checkpoints(self) -> list[Checkpoint]:
        """Return the last of each seed that has had one."""
        return self._decoded(VALUES, list[Checkpoint]) if (self.folder / VALUES).exists() else []

    def transcripts(self) -> list[Transcript]:
        """Return none for a world that asprl plays itself, or a run from before they were kept."""
        return self._decoded(TRANSCRIPTS, list[Transcript]) if (self.folder / TRANSCRIPTS).exists() else []

    def learnt(self) -> list[Checkpoint]:
        if self.record and not (checkpoints := self.checkpoints()):
            raise AsprlError(f"{self.folder} has no learnt values yet. Continue it with `asprl train --resume`.")
        return checkpoints

    def policies(self) -> list[SeedPolicy]:
        return list(self._policies(None))

    def policy(self, seed: int | None = None) -> SeedPolicy:
        """Return a seed's policy, by default the first."""
        if (found := next(self._policies(seed), None)) is None:
            raise AsprlError(f"{self.folder} has no seed {seed}.")
        return found

    def file_for(self, stem: str, seed: int) -> Path:
        """Return policy.lp for the first seed, and the likes of policy-7.lp for the others."""
        return self.folder / (f"{stem}.lp" if seed == self.settings.seed else f"{stem}-{seed}.lp")

    def _policies(self, seed: int | None) -> Iterator[SeedPolicy]:
        if self.record and (self.folder / POLICY).exists():
            try:
                yield from (
                    each.opened() for each in self._decoded(POLICY, list[StoredPolicy]) if seed in (None, each.seed)
                )
            except ValueError as error:
                raise AsprlError(f"{self.folder / POLICY} is damaged: {error}.") from None
            return
        # A run that is unfinished, or of format 1, has only its checkpoints.
        from asprl.abstraction_service.solver import LocalSolver

        task = self.task()
        for each in self.learnt():
            if seed in (None, each.seed):
                yield SeedPolicy(each.seed, each.episodes, each.restored(task, LocalSolver()).policy(), each.sighted)

    def _decoded(self, name: str, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(read_text(self.folder / name), type=shape)
        except msgspec.DecodeError as error:
            raise AsprlError(f"{self.folder / name} is damaged: {error}.") from None


def _from_format_1(record: RunRecord) -> RunRecord:
    """Format 1 left out a learner's fixed discount, and took the fingerprint of a built-in world from its source."""
    record.settings = record.settings.filled(**LEARNERS[str(record.settings.learner)].options)
    if identify(record.settings.env).built_in:
        record.environment = replace(record.environment, fingerprint="")
    return record


def _with_flattening_noted(record: RunRecord) -> RunRecord:
    """Format 2 flattened every observation that it cut into bands, and its runs keep those facts."""
    parameters = record.settings.set or {}
    had_bands = "names" in parameters or record.environment.predicates == ("observation/2", "action/1")
    world = identify(record.settings.env)
    if had_bands and world.kind in ("gymnasium", "object") and world.source not in _PLAIN_ARRAYS:
        record.settings = replace(record.settings, set=checked(parameters | {"flattened": True}))
    return record


def _with_wrappers_noted(record: RunRecord) -> RunRecord:
    """Up to asprl 0.2, runs did not note wrappers, and any wrapper left a toy-text task with its bare observation."""
    world = identify(record.settings.env)
    if world.kind != "object":
        record.environment = replace(record.environment, altered_by="")
    elif world.short_name.startswith(_TOY_TEXT) and "observation/1" in record.environment.predicates:
        record.settings = replace(record.settings, set={"view": "raw"})
    return record


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder for this process. The kernel lets go when the process ends, however it does."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise AsprlError(f"Another run is writing {folder}. Wait for it, or choose another --out.") from None
        yield
    finally:
        os.close(descriptor)


def new_folder(stem: str, parent: Path = RUNS) -> Path:
    """Make the first free folder of the likes of runs/blocks-5-1."""
    parent.mkdir(parents=True, exist_ok=True)
    number = 1
    while True:
        try:
            (folder := parent / f"{stem}-{number}").mkdir()
        except FileExistsError:
            number += 1
        else:
            return folder


def slug(text: str) -> str:
    return "".join(c if c.isalnum() or c in "._" else "-" for c in text).strip("-.")[:80]
