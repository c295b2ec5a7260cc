"""The figures that the thesis and the paper report, computed from a run's episodes."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asprl.environment import names
from asprl.environment.builtin.grid import Grid
from asprl.environment.exact import enumerate_world
from asprl.errors import AsprlError
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.folder import COLUMNS, EPISODES, Run
from asprl.experiments.settings import Settings, Wiring
from asprl.records import Episode

Array = NDArray[np.float64]
AFTER_CHANGE = 200
MEASURES = {
    "ncr": "NCR",
    "successes": "Successful episodes",
    "first_positive": "First positive median return at",
    "for_good": "Median last fails at",
    "final_return": "Median return at the end",
    "pairs_settle": "Known pairs level off at",
    "steps_lost": f"Steps lost in {AFTER_CHANGE} episodes after changes",
    "final_excess": "Steps above optimum at the end",
}


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class Results:
    """Each column of episodes.csv as an array by seed and episode, cut to the episodes that all seeds have."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.settings: Settings = run.settings
        path = run.folder / EPISODES
        lines = [line for line in path.read_text("utf-8-sig").split("\n")[1:-1] if line]
        try:
            rows = np.loadtxt(lines, delimiter=",", usecols=range(7), ndmin=2) if lines else np.empty((0, 7))
        except ValueError as error:
            raise AsprlError(f"{path} is damaged: {error}") from None
        seeds, counts = np.unique(rows[:, 0], return_counts=True)
        if not len(seeds):
            raise AsprlError(f"{run.folder} has no finished episode.")
        rows = rows[rows[:, 1] <= counts.min()]
        table = rows[np.lexsort((rows[:, 1], rows[:, 0]))].reshape(len(seeds), -1, 7)
        self.seeds: list[int] = seeds.astype(int).tolist()
        self.episodes = int(counts.min())
        self.columns: dict[str, Array] = {name: table[:, :, i] for i, name in enumerate(COLUMNS.split(","))}

    @property
    def returns(self) -> Array:
        return self.columns["return"]

    @cached_property
    def baseline(self) -> float | None:
        """In blocks world, the worst return of unstacking everything and stacking it again."""
        blocks = names.BLOCKS.fullmatch(self.settings.env)
        return 100 - 2 * (int(blocks[2]) - 1) if blocks else None

    @property
    def successes(self) -> Array:
        """As the thesis counts them: in blocks world, an episode must also reach the baseline."""
        return self.columns["success"] if self.baseline is None else (self.returns >= self.baseline).astype(float)

    @cached_property
    def changes(self) -> list[int]:
        """The episodes after which a grid changed."""
        return [] if self._grid is None else [last for last in self._grid.changes() if last < self.episodes]

    @cached_property
    def optimum(self) -> Array | None:
        """On a grid, the expected steps of the best policy, by seed and episode."""
        if self._grid is None or self._grid.map.width * self._grid.map.height > 2500:
            return None
        firsts = [1, *(last + 1 for last in self.changes)]
        phases = [[_fewest_steps(self._grid, seed, first) for first in firsts] for seed in self.seeds]
        return np.repeat(phases, np.diff([*firsts, self.episodes + 1]), axis=1)

    def by_seed(self, measure: str) -> Array | None:
        if measure in ("ncr", "successes"):
            found: Array = self.returns.mean(axis=1) if measure == "ncr" else self.successes.sum(axis=1)
            return found
        if measure == "pairs_settle":
            pairs = self.columns["pairs"][:, : [*self.changes, self.episodes][0]]
            return np.array(np.argmax(pairs >= 0.99 * pairs[:, -1:], axis=1) + 1, float)
        if self.optimum is None:
            return None
        excess = self.columns["steps"] - self.optimum
        if measure == "final_excess":
            return np.array(excess[:, -AFTER_CHANGE:].mean(axis=1), float)
        return sum((excess[:, last : last + AFTER_CHANGE].sum(axis=1) for last in self.changes), excess[:, 0] * 0)

    def figure(self, measure: str) -> float | None:
        """Return one of `MEASURES`, as a median over the seeds, or nothing if it does not apply or never happens."""
        curve = np.median(self.returns, axis=0)
        if measure == "first_positive":
            return float(np.argmax(curve > 0) + 1) if (curve > 0).any() else None
        if measure == "for_good":
            fails = curve < self.baseline if self.baseline else np.median(self.successes, axis=0) < 0.5
            return None if fails[-1] else float(np.max(np.flatnonzero(fails), initial=-1) + 1)
        if measure == "final_return":
            return float(np.median(self.returns[:, -(100 if self.episodes < 10_000 else 1000) :]))
        values = self.by_seed(measure)
        return None if values is None else float(np.median(values))

    @cached_property
    def _grid(self) -> Grid | None:
        env, file = self.settings.env, names.file_of(self.settings.env)
        if not env.startswith("grid:") or (file and not file.exists()):
            return None
        return _grid(env, self.run.record.environment.fingerprint)


def interquartile_mean(values: Array) -> Interval:
    """Return the mean of the middle half, with a 95% percentile-bootstrap interval."""
    draws = np.random.default_rng(0).choice(values, (2000, len(values)))
    cut = len(values) // 4
    means = np.sort(np.vstack([values, draws]), axis=1)[:, cut : len(values) - cut].mean(axis=1)
    return Interval(float(means[0]), *map(float, np.percentile(means[1:], [2.5, 97.5])))


def distinguishing(settings: Sequence[Settings]) -> list[str]:
    """Label each run by what sets it apart from the others."""
    order = [name for name in Settings.__struct_fields__ if name != "seeds"]
    given = [each.given() for each in settings]

    def varies(name: str) -> bool:
        optional = name in ("restart_at", "constraints", "init_from", "max_steps")
        return len({each.get(name) for each in given if optional or name in each}) > 1

    shown = [name for name in order if varies(name)] or ["env", "abstraction", "learner"]
    if "time_limit" in shown and "learner" in shown:
        shown.remove("time_limit")
    labels = [", ".join(_worded(name, each[name]) for name in shown if name in each) or "plain" for each in given]
    return [
        label if labels.count(label) == 1 else f"{label} ({labels[:i].count(label) + 1})"
        for i, label in enumerate(labels)
    ]


def _worded(name: str, value: object) -> str:
    if name in ("env", "abstraction", "learner"):
        return "no abstraction" if value == "none" else names.short(str(value))
    if isinstance(value, tuple):
        return "restarted" if value else "never restarted"
    symbols = {
        "alpha": "\N{GREEK SMALL LETTER ALPHA}",
        "epsilon": "ε",
        "gamma": "\N{GREEK SMALL LETTER GAMMA}",
    }
    return f"{symbols.get(name, name.replace('_', ' '))} {f'{value:g}' if isinstance(value, float) else value}"


@lru_cache
def _grid(env: str, fingerprint: str) -> Grid | None:
    """Return one object for each plan, so that runs on it share their optima; nothing if it has been edited."""
    world = Services(Wiring(in_process=True), env).catalog.open(env)
    return world if isinstance(world, Grid) and world.fingerprint == fingerprint else None


@lru_cache(maxsize=4096)
def _fewest_steps(grid: Grid, seed: int, episode: int) -> float:
    # Every step costs 1 but the last, which pays 100.
    return 101 - enumerate_world(grid, "the grid", Episode(seed, episode)).expected_return(grid.max_steps)
