"""Writing a run's episodes and checkpoints, so that any crash leaves a folder that can be resumed.

A seed's rows always reach the disk before the checkpoint that follows them. Resuming drops the rows
that are later than the checkpoint, and learns those episodes again, with the same rows.
"""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec

from asprl.errors import AsprlError
from asprl.experiments.runs.episodes import HEADER, EpisodeRow, read_episodes
from asprl.experiments.runs.folder import EPISODES, VALUES, Checkpoint, Run
from asprl.files import write_atomically

RECENT = 100
_CHECKPOINT_SECONDS = 0.5
_CHECKPOINT_SHARE = 0.03
"""Large tables are saved less often, so that saving takes about this share of the time."""


class Tally:
    """One seed's episodes so far."""

    def __init__(self) -> None:
        self.episodes = self.steps = self.successes = 0
        self.total = 0.0
        self.recent: deque[EpisodeRow] = deque(maxlen=RECENT)

    def add(self, row: EpisodeRow) -> None:
        self.episodes += 1
        self.steps += row.steps
        self.successes += row.success
        self.total += row.total
        self.recent.append(row)


class JournalEntry(NamedTuple):
    rows: list[EpisodeRow]
    checkpoints: dict[int, bytes]
    """By seed, as JSON."""
    seconds: float
    """How long the checkpoints took to make."""


class Notes:
    """What the seeds of one process have to hand to the journal."""

    def __init__(self) -> None:
        self.rows: list[EpisodeRow] = []
        self.wanted: set[int] = set()
        """The seeds that should offer a checkpoint when their episode ends."""
        self.closing = False
        """Whether the seeds should also begin no further episode."""
        self._checkpoints: dict[int, bytes] = {}
        self._seconds = 0.0

    def offer(self, seed: int, checkpoint: Callable[[], Checkpoint]) -> None:
        start = time.monotonic()
        self._checkpoints[seed] = msgspec.json.encode(checkpoint())
        self.wanted.discard(seed)
        self._seconds += time.monotonic() - start

    def take(self) -> JournalEntry:
        """Return what is new, and forget it."""
        entry = JournalEntry(self.rows, self._checkpoints, self._seconds)
        self.rows, self._checkpoints, self._seconds = [], {}, 0.0
        return entry


class Journal:
    def __init__(self, run: Run, seeds: Iterable[int], checkpoints: list[Checkpoint]) -> None:
        self._path = run.folder / EPISODES
        self._values = run.folder / VALUES
        self.tallies = {seed: Tally() for seed in seeds}
        self._rows: list[str] = []
        self._saved = {checkpoint.seed: msgspec.json.encode(checkpoint) for checkpoint in checkpoints}
        self._fresh = False
        self._spent = 0.0
        self._due = time.monotonic() + _CHECKPOINT_SECONDS
        self._rewind({checkpoint.seed: checkpoint.episodes for checkpoint in checkpoints})

    def add(self, entry: JournalEntry) -> None:
        """A seed that moves to another process goes on from its checkpoint, so some rows come twice."""
        for row in entry.rows:
            if row.episode > (tally := self.tallies[row.seed]).episodes:
                tally.add(row)
                self._rows.append(row.line())
        self._saved |= entry.checkpoints
        self._fresh |= bool(entry.checkpoints)
        self._spent += entry.seconds

    def saved(self, seeds: Iterable[int]) -> list[Checkpoint]:
        """Return the last checkpoint of each that has had one."""
        return [msgspec.json.decode(self._saved[seed], type=Checkpoint) for seed in seeds if seed in self._saved]

    def tick(self) -> bool:
        """Write what is due. Return whether it is time for new checkpoints."""
        if (start := time.monotonic()) < self._due:
            self._flush()
            return False
        self.checkpoint()
        pause = (self._spent + time.monotonic() - start) / _CHECKPOINT_SHARE
        self._spent, self._due = 0.0, time.monotonic() + max(_CHECKPOINT_SECONDS, pause)
        return True

    def checkpoint(self) -> None:
        self._flush(durably=self._fresh)
        if self._fresh:
            checkpoints = b",\n".join(self._saved[seed] for seed in sorted(self._saved))
            write_atomically(self._values, b"[\n%s\n]\n" % checkpoints)
            self._fresh = False

    def sort(self) -> None:
        """Order the rows by episode, then seed."""
        if len(self.tallies) > 1:
            with self._path.open("rb") as file:
                header = next(file)
                by_seed: dict[bytes, list[bytes]] = {b"%d" % seed: [] for seed in self.tallies}
                for line in file:
                    by_seed[line[: line.index(b",")]].append(line)
            longest = max(map(len, by_seed.values()))
            rows = (lines[i] for i in range(longest) for lines in by_seed.values() if i < len(lines))
            write_atomically(self._path, header + b"".join(rows))

    def _flush(self, durably: bool = False) -> None:
        with self._path.open("a") as file:
            file.write("".join(self._rows))
            self._rows.clear()
            if durably:
                file.flush()
                os.fsync(file.fileno())

    def _rewind(self, checkpointed: dict[int, int]) -> None:
        kept = [HEADER]
        for row in read_episodes(self._path) if self._path.exists() else ():
            if row.seed not in self.tallies:
                raise AsprlError(f"{self._path} has a row of seed {row.seed}, which is not this run's.")
            if row.episode == self.tallies[row.seed].episodes + 1 <= checkpointed.get(row.seed, 0):
                self.tallies[row.seed].add(row)
                kept.append(row.line())
        for number, episodes in checkpointed.items():
            if self.tallies[number].episodes != episodes:
                raise AsprlError(f"{self._path} lacks episodes of seed {number}, so the run cannot go on.")
        write_atomically(self._path, "".join(kept).encode())
