"""episodes.csv: a row for each episode."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from asprl.errors import AsprlError
from asprl.files import read_text

HEADER = "seed,episode,return,steps,success,rmsd,pairs\n"


class EpisodeRow(NamedTuple):
    seed: int
    episode: int
    total: float
    steps: int
    success: bool
    rmsd: float
    pairs: int

    def line(self) -> str:
        return f"{self.seed},{self.episode},{self.total!r},{self.steps},{self.success:d},{self.rmsd:.6g},{self.pairs}\n"


def read_episodes(path: Path) -> Iterator[EpisodeRow]:
    """A last line without its line end was cut off by a crash, and is left out."""
    for number, line in enumerate(read_text(path).split("\n")[1:-1], 2):
        try:
            if line.strip():
                seed, episode, total, steps, success, rmsd, pairs = line.split(",")
                numbers = int(seed), int(episode), float(total), int(steps), bool(int(success)), float(rmsd), int(pairs)
                yield EpisodeRow(*numbers)
        except ValueError:
            raise AsprlError.at(f"{path}:{number}", "this row is damaged.") from None
