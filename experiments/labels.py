"""Numbers for abstract states and actions, which any number of processes share, and which follow a model elsewhere."""

import fcntl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any, Literal
from zlib import crc32

import msgspec
import numpy as np
from gymnasium.spaces import Discrete

from asprl.errors import AsprlError, cause_of, shortened
from asprl.experiments.task import Task
from asprl.files import read_text, state_folder, write_atomically
from asprl.programs import fingerprint

Kind = Literal["states", "actions"]
KINDS: tuple[Kind, ...] = ("states", "actions")

_MOST_SPREAD = 1024
"""A label prefers an index below this, so that a large capacity does not make a large file."""


class Labels(msgspec.Struct):
    """Which index stands for what. One that is given out never changes, and one that is still free has no text."""

    abstraction: str
    states: list[str] = msgspec.field(default_factory=lambda: ["(end)"])
    actions: list[str] = msgspec.field(default_factory=list)

    def indices(self) -> dict[tuple[Kind, str], int]:
        return {(kind, label): i for kind in KINDS for i, label in enumerate(getattr(self, kind)) if label}

    def put(self, kind: Kind, index: int, label: str) -> None:
        known: list[str] = getattr(self, kind)
        known += [""] * (index + 1 - len(known))
        known[index] = label

    def clash_with(self, other: "Labels") -> str | None:
        """Return a label that the two number differently, or whose index they give to different labels."""
        own = self.indices()
        moved = (label for (kind, label), i in other.indices().items() if own.get((kind, label), i) != i)
        pairs = (pair for kind in KINDS for pair in zip(getattr(self, kind), getattr(other, kind), strict=False))
        displaced = (ours for ours, theirs in pairs if ours and theirs and ours != theirs)
        return next(chain(moved, displaced), None)


class Numbering:
    """Gives out indices, and keeps them in `path`, or else in a file that this user's environments of a kind share.

    That shared file stays at home when a model moves. So a pickle holds the labels, and unpickling enters them there.
    """

    def __init__(self, task: Task, capacity: dict[Kind, int], path: Path | None) -> None:
        self._labels = Labels(fingerprint(task.abstraction or ""))
        self._capacity = capacity
        self._indices: dict[tuple[Kind, str], int] = {}
        self._shared_name = None if path else _shared_name(task, capacity)
        self.path = path or self._shared_path()
        self.labels()

    def index(self, kind: Kind, label: str) -> int:
        if (kind, label) not in self._indices:
            with self._editing():
                self._add(kind, label)
        return self._indices[kind, label]

    def begin_with(self, met: dict[Kind, set[str]]) -> None:
        """Number these labels in sorted order, so that the same ones get the same indices on any machine."""
        with self._editing():
            for kind, labels in met.items():
                if len(labels) < self._capacity[kind]:  # Otherwise they might crowd out those that are really met.
                    for label in sorted(labels):
                        self._add(kind, label)

    def labels(self) -> Labels:
        """Return all that have been given out so far, by any process."""
        if self.path.exists():
            saved = self._read()
            if saved != self._labels:
                self._require_agreement(saved)
                for (kind, label), index in saved.indices().items():
                    self._labels.put(kind, index, label)
                self._indices = self._labels.indices()
        return self._labels

    def agrees_with(self, other: "Numbering") -> bool:
        """An empty table stands for a file that was left behind, so it agrees only with another empty one."""
        ours = self.labels()
        theirs = other.labels()
        return bool(ours.actions) == bool(theirs.actions) and ours.clash_with(theirs) is None

    def __getstate__(self) -> dict[str, Any]:
        with suppress(AsprlError):  # A damaged file must not keep a model from being saved.
            self.labels()  # Environments in other processes may have added some.
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._shared_name:
            self.path = self._shared_path()
            is_entered = self.path.exists() and self._read() == self.labels()
            if self._indices and not is_entered:
                with self._editing():
                    pass  # It writes all that is known.

    def _shared_path(self) -> Path:
        return state_folder() / "labels" / f"{self._shared_name}.json"

    def _read(self) -> Labels:
        try:
            saved = msgspec.json.decode(read_text(self.path), type=Labels)
        except msgspec.DecodeError as error:
            raise AsprlError(f"{self.path} is not a table of labels: {error}.") from None
        if saved.abstraction != self._labels.abstraction:
            raise AsprlError(f"{self.path} holds the labels of another abstraction.")
        if any(len(getattr(saved, kind)) > most for kind, most in self._capacity.items()):
            raise AsprlError(f"{self.path} has higher indices than `states=` or `actions=` allows.", "too_large")
        return saved

    def _require_agreement(self, saved: Labels) -> None:
        if label := saved.clash_with(self._labels):
            way_out = "set XDG_STATE_HOME to an empty folder" if self._shared_name else "put its own file there"
            raise AsprlError(
                f"This model or environment numbers its labels differently from {self.path}, so it would misread "
                f"{shortened(label)}. Before you load it, {way_out}."
            )

    @contextmanager
    def _editing(self) -> Iterator[None]:
        """Hold the file's lock, take in what others have written, and in the end write all that is known."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with open(f"{self.path}.lock", "a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                self.labels()
                yield
                write_atomically(self.path, msgspec.json.format(msgspec.json.encode(self._labels)))
        except OSError as error:
            raise AsprlError(f"Cannot write {self.path}: {cause_of(error)}. Choose a file with `labels=`.") from None

    def _add(self, kind: Kind, label: str) -> None:
        if (kind, label) in self._indices:
            return
        known = getattr(self._labels, kind)
        capacity = self._capacity[kind]
        index = next((i for i in _preferences(label, capacity) if i >= len(known) or not known[i]), None)
        if index is None:
            reason = f"There are more than {capacity} abstract {kind} in {self.path}. Raise `{kind}=`."
            raise AsprlError(reason, "too_large")
        self._labels.put(kind, index, label)
        self._indices[kind, label] = index


class NumberedSpace(Discrete[np.int64]):
    """A space that knows what its indices stand for. Libraries save it with a model, and compare it on loading."""

    def __init__(self, n: int, numbering: Numbering) -> None:
        super().__init__(n)
        self.numbering = numbering

    def __eq__(self, other: object) -> bool:
        is_alike = not isinstance(other, NumberedSpace) or self.numbering.agrees_with(other.numbering)
        return super().__eq__(other) and is_alike

    def __repr__(self) -> str:
        return f"{super().__repr__()} with the labels of {self.numbering.path}"


def _preferences(label: str, capacity: int) -> Iterable[int]:
    """Return all indices, from one that the label's text decides, so that the order of meeting seldom matters."""
    first = crc32(label.encode()) % min(capacity, _MOST_SPREAD)
    return chain(range(first, capacity), range(first))


def _shared_name(task: Task, capacity: dict[Kind, int]) -> str:
    """An abstraction has one numbering on all sizes of a world, so that one size can test what another taught."""
    kind = (fingerprint(task.abstraction), task.environment.predicates) if task.abstraction else str(task.world)
    return sha256(repr((kind, capacity)).encode()).hexdigest()[:16]
