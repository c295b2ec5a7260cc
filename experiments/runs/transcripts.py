"""transcripts.json: some episodes step by step, by which a world is known again however it is written."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from zlib import crc32

from msgspec import Struct

from asprl.records import Episode, Outcome


class Transcript(Struct):
    """The start of an episode, or all of it."""

    episode: Episode
    actions: list[str] = []
    checksums: list[int] = []
    """Of the first state, and then of what each action gave."""

    def note(self, move: Episode | str, outcome: Outcome) -> None:
        if isinstance(move, str):
            self.actions.append(move)
        self.checksums.append(_checksum(outcome))

    def departure(self, outcomes: Sequence[Outcome]) -> int | None:
        """Return the first step at which a replay differs, where 0 is the start, or None if it is alike."""
        pairs = zip_longest(self.checksums, map(_checksum, outcomes))
        return next((step for step, (then, now) in enumerate(pairs) if then != now), None)


def _checksum(outcome: Outcome) -> int:
    state = outcome.state
    reward = f"{outcome.reward:.9g}"  # Machines differ in the last digits.
    ending = f"{outcome.terminated:d}{outcome.truncated:d}{outcome.success:d}"
    text = " ".join([*sorted(state.facts), "|", *sorted(state.actions), reward, ending])
    return crc32(text.encode(), _fixed_checksum(state.fixed))


@lru_cache(maxsize=16)
def _fixed_checksum(fixed: frozenset[str]) -> int:
    return crc32(" ".join(sorted(fixed)).encode())
