"""Sequences of states, such as episodes, in which each is loaded as a change to the one before."""

from collections.abc import Sequence

from asprl.abstraction_service.incremental import tables
from asprl.abstraction_service.incremental.memory import Memo
from asprl.abstraction_service.incremental.patterns import Row
from asprl.abstraction_service.incremental.tables import CountedRows, Relation
from asprl.records import State

_MOST_TRACKS, _MOST_ATOMS = 32, 1_000_000
_SAMPLE, _MOST_MISSING = 32, 4
_CREDIT, _PAUSE = 80, 3000


class Track:
    def __init__(self, fixed: frozenset[str], relations: Sequence[frozenset[Row]]) -> None:
        self.state = State((), (), fixed)
        self.facts: set[str] = set()
        self.relations: list[Relation] = list(relations)
        self.tables: Memo[int, CountedRows] = Memo(lambda number: CountedRows(relations[number]))
        self.upkeep: dict[object, object] = {}
        self.follower: Track | None = None
        """The track that was used after this one. Seeds take turns, so it is likely to be again."""

    def drop(self) -> None:
        """Break its cycles, so that it is freed without waiting for a garbage collection."""
        self.follower = None
        for table in self.tables.values():
            table.last = None


class Tracks:
    def __init__(self) -> None:
        self._sizes: dict[Track, int] = {}
        """In atoms. The track that was used last comes last."""
        self._last = Track(frozenset(), ())
        self._credit, self._pause = _CREDIT, 0

    def are_wanted(self, atoms: int) -> bool:
        """A state of medium size is quicker to load afresh than to begin a track with, so there they must pay."""
        if self._pause and atoms <= tables.LARGE:
            self._pause -= 1
            return False
        return atoms > tables.MEDIUM

    def nearest(self, state: State) -> Track | None:
        """Pick the track that has most of a sample of the facts, unless it lacks too many."""
        sample, fixed = state.facts[:: len(state.facts) // _SAMPLE + 1], state.fixed

        def missing(track: Track) -> int:
            is_alike = track.state.fixed is fixed or track.state.fixed == fixed
            return len(sample) - len(track.facts.intersection(sample)) if is_alike else _SAMPLE + _MOST_MISSING

        best = self._last.follower
        if best is None or best not in self._sizes or missing(best) > 1:
            best, fewest = None, _MOST_MISSING + 1
            for track in reversed(self._sizes):
                if (count := missing(track)) < fewest:
                    best, fewest = track, count
                if fewest <= 1:
                    break
        if best is None:
            self._credit -= 3
            if self._credit < 0:
                self._credit, self._pause = _CREDIT, _PAUSE
            return None
        self._credit += self._credit < _CREDIT
        return best

    def keep(self, track: Track) -> None:
        sizes, size = self._sizes, len(track.state.facts) + len(track.state.actions)
        has_grown = size > sizes.pop(track, 0)
        while has_grown and (len(sizes) >= _MOST_TRACKS or sum(sizes.values()) > _MOST_ATOMS):
            (oldest := next(iter(sizes))).drop()
            del sizes[oldest]
        sizes[track], self._last.follower, self._last = size, track, track
