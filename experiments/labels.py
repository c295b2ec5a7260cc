"""Numbers for abstract states and actions, which any number of processes can share."""

import fcntl
from hashlib import sha256
from pathlib import Path
from typing import Literal

import msgspec

from asprl.errors import AsprlError
from asprl.experiments.task import Task
from asprl.files import read_text, state_folder, write_atomically
from asprl.programs import fingerprint

Kind = Literal["states", "actions"]


class Labels(msgspec.Struct):
    """Which index stands for what. Indices are given out as labels are met, and never change."""

    abstraction: str
    states: list[str] = msgspec.field(default_factory=lambda: ["(end)"])
    actions: list[str] = msgspec.field(default_factory=list)


class Numbering:
    """It is kept in `path`, or else in a file that all of this user's environments of the same kind share."""

    def __init__(self, task: Task, capacity: dict[Kind, int], path: Path | None) -> None:
        self._labels = Labels(fingerprint(task.abstraction or ""))
        self._capacity = capacity
        self._indices: dict[tuple[Kind, str], int] = {}
        self.path = path or _usual_path(task, capacity)
        self.labels()

    def index(self, kind: Kind, label: str) -> int:
        if (kind, label) not in self._indices:
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with open(f"{self.path}.lock", "a") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX)
                    self._add(kind, label)
            except OSError as error:
                raise AsprlError(f"Cannot write {self.path}: {error.strerror}. Choose a file with `labels=`.") from None
        return self._indices[kind, label]

    def labels(self) -> Labels:
        """Return all that have been given out so far, by any process."""
        if self.path.exists():
            try:
                saved = msgspec.json.decode(read_text(self.path), type=Labels)
            except msgspec.DecodeError as error:
                raise AsprlError(f"{self.path} is not a table of labels: {error}.") from None
            if saved.abstraction != self._labels.abstraction:
                raise AsprlError(f"{self.path} holds the labels of another abstraction.")
            if any(len(getattr(saved, kind)) > most for kind, most in self._capacity.items()):
                raise AsprlError(f"{self.path} has more labels than `states=` or `actions=` allows.", "too_large")
            self._labels = saved
            self._indices = {
                (kind, label): i for kind in self._capacity for i, label in enumerate(getattr(saved, kind))
            }
        return self._labels

    def _add(self, kind: Kind, label: str) -> None:
        known: list[str] = getattr(self.labels(), kind)
        if (kind, label) in self._indices:
            return
        if len(known) >= self._capacity[kind]:
            reason = f"There are more than {len(known)} abstract {kind} in {self.path}. Raise `{kind}=`."
            raise AsprlError(reason, "too_large")
        self._indices[kind, label] = len(known)
        known.append(label)
        write_atomically(self.path, msgspec.json.format(msgspec.json.encode(self._labels)))


def _usual_path(task: Task, capacity: dict[Kind, int]) -> Path:
    """An abstraction has one numbering on all sizes of a world, so that one size can test what another taught."""
    kind = (fingerprint(task.abstraction), task.environment.predicates) if task.abstraction else str(task.world)
    return state_folder() / "labels" / f"{sha256(repr((kind, capacity)).encode()).hexdigest()[:16]}.json"
