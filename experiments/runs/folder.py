"""A run folder, as docs/runs.md describes it."""

import csv
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from asprl.agent.constraints import Sighted
from asprl.agent.table import SavedRow
from asprl.errors import AsprlError
from asprl.experiments.settings import Settings
from asprl.files import read_text
from asprl.records import Description

FORMAT = 1
COLUMNS = "seed,episode,return,steps,success,rmsd,pairs"
SETTINGS, EPISODES, VALUES = "settings.json", "episodes.csv", "values.json"
ABSTRACTION, CONSTRAINTS = "abstraction.lp", "constraints.lp"
T = TypeVar("T")


class Record(Struct):
    """settings.json"""

    format: int
    settings: Settings
    environment: Description
    versions: dict[str, str]
    seconds: float = 0.0
    """The wall time of training, over all resumptions."""


class Memory(Struct):
    """All that one seed has learnt after `episodes` episodes. values.json is a list of these."""

    seed: int
    episodes: int
    values: list[SavedRow]
    learner: Any = None
    sighted: Sighted = {}


class _Versioned(Struct):
    format: int


class Run:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)

    def exists(self) -> bool:
        return (self.folder / SETTINGS).exists()

    @cached_property
    def record(self) -> Record:
        if not self.exists():
            raise AsprlError(f"{self.folder} holds no run: it has no {SETTINGS}.")
        if (found := self._decoded(SETTINGS, _Versioned).format) != FORMAT:
            raise AsprlError(f"{self.folder} has format {found}, but this asprl reads {FORMAT}. Upgrade asprl.")
        return self._decoded(SETTINGS, Record)

    @property
    def settings(self) -> Settings:
        return self.record.settings

    def text(self, name: str) -> str | None:
        return read_text(self.folder / name) if (self.folder / name).exists() else None

    def abstraction(self) -> str | None:
        return None if self.settings.abstraction == "none" else read_text(self.folder / ABSTRACTION)

    def memories(self) -> list[Memory]:
        """Return the last checkpoint, which lacks the seeds that had none yet."""
        return self._decoded(VALUES, list[Memory]) if (self.folder / VALUES).exists() else []

    def learnt(self) -> list[Memory]:
        if self.record and not (memories := self.memories()):
            raise AsprlError(f"{self.folder} has no learnt values yet. Continue it with `asprl train --resume`.")
        return memories

    def episodes(self) -> Iterator[dict[str, str]]:
        with (self.folder / EPISODES).open(encoding="utf-8-sig", newline="") as file:
            yield from csv.DictReader(file)

    def file_for(self, stem: str, seed: int) -> Path:
        """Return policy.lp for the first seed, and the likes of policy-7.lp for the others."""
        return self.folder / (f"{stem}.lp" if seed == self.settings.seed else f"{stem}-{seed}.lp")

    def _decoded(self, name: str, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(read_text(self.folder / name), type=shape)
        except msgspec.DecodeError as error:
            raise AsprlError(f"{self.folder / name} is damaged: {error}.") from None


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


def new_folder(stem: str, parent: Path = Path("runs")) -> Path:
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
