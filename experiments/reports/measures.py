"""The figures that the thesis and the paper report, computed from a run's episodes."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from asprl.cache import Cache
from asprl.environment.identity import identify
from asprl.environment.world import Baseline, Optimum, World
from asprl.errors import AsprlError
from asprl.experiments.evaluation.scores import has_goal
from asprl.experiments.launch.resolving import world_for
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.episodes import HEADER, read_episodes
from asprl.experiments.runs.folder import EPISODES, Run
from asprl.experiments.settings import DISCOVERED, Settings
from asprl.parameters import assignments
from asprl.records import Episode

Array = NDArray[np.float64]
AFTER_CHANGE = 200
MEASURES = {
    "ncr": "Mean return in training, NCR",
    "successes": "Episodes reaching {aim}",
    "first_positive": "First episode with a positive median return",
    "for_good": "Last episode in which the median seed misses {aim}",
    "final_return": "Median return at the end",
    "pairs_settle": "Episodes until the known pairs level off",
    "steps_lost": f"Steps above the optimum, in {AFTER_CHANGE} episodes after each change",
    "final_excess": "Steps above the optimum, in an episode at the end",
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
        rows = np.fromiter(chain.from_iterable(read_episodes(run.folder / EPISODES)), float).reshape(-1, 7)
        seeds, counts = np.unique(rows[:, 0], return_counts=True)
        if not len(seeds):
            raise AsprlError(f"{run.folder} has no finished episode.")
        rows = rows[rows[:, 1] <= counts.min()]
        table = rows[np.lexsort((rows[:, 1], rows[:, 0]))].reshape(len(seeds), -1, 7)
        self.seeds: list[int] = seeds.astype(int).tolist()
        self.episodes = int(counts.min())
        self.columns: dict[str, Array] = {name: table[:, :, i] for i, name in enumerate(HEADER.strip().split(","))}

    @property
    def returns(self) -> Array:
        return self.columns["return"]

    @cached_property
    def baseline(self) -> Baseline | None:
        return self._world.baseline() if self._world else None

    @property
    def is_discovered(self) -> bool:
        """If so, nothing was trained: its episodes only tried the program, and its learner is there for a later run."""
        return self.settings.abstraction == DISCOVERED

    @cached_property
    def has_goal(self) -> bool:
        declared = self._world.has_goal if self._world else self.run.record.environment.has_goal
        return has_goal(declared, reached=bool(self.columns["success"].any()))

    @property
    def counts_successes(self) -> bool:
        return self.has_goal or self.baseline is not None

    @property
    def successes(self) -> Array:
        """As the thesis counts them: where a world has a baseline, the episodes that reach it."""
        return (self.returns >= self.baseline.total).astype(float) if self.baseline else self.columns["success"]

    @cached_property
    def changes(self) -> list[int]:
        """The episodes after which the world changed."""
        return [last for last in self._world.changes() if last < self.episodes] if self._world else []

    @cached_property
    def optimum(self) -> Array | None:
        """The best policy's expected return and its steps, each by seed and episode, where the world knows them."""
        firsts = [1, *(last + 1 for last in self.changes)]
        if self._optimum(self.seeds[0], 1) is None:
            return None
        phases = np.array([[self._optimum(seed, first) for first in firsts] for seed in self.seeds], float)
        return np.repeat(phases.transpose(2, 0, 1), np.diff([*firsts, self.episodes + 1]), axis=2)

    def name_of(self, measure: str) -> str:
        return MEASURES[measure].format(aim="the baseline return" if self.baseline else "the goal")

    def by_seed(self, measure: str) -> Array | None:
        if measure in ("ncr", "successes"):
            found: Array = self.returns.mean(axis=1) if measure == "ncr" else self.successes.sum(axis=1)
            return found
        if measure == "final_return":
            return np.array(np.median(self._last_returns, axis=1), float)
        if measure == "pairs_settle":
            pairs = self.columns["pairs"][:, : [*self.changes, self.episodes][0]]
            return np.array(np.argmax(pairs >= 0.99 * pairs[:, -1:], axis=1) + 1, float)
        if self.optimum is None:
            return None
        excess: Array = self.columns["steps"] - self.optimum[1]
        if measure == "final_excess":
            return np.array(excess[:, -AFTER_CHANGE:].mean(axis=1), float)
        return sum((excess[:, last : last + AFTER_CHANGE].sum(axis=1) for last in self.changes), excess[:, 0] * 0)

    def figure(self, measure: str) -> float | None:
        """Return one of `MEASURES`, as a median over the seeds, or nothing if it does not apply or never happens."""
        if measure in ("successes", "for_good") and not self.counts_successes:
            return None
        curve = np.median(self.returns, axis=0)
        if measure == "first_positive":
            return float(np.argmax(curve > 0) + 1) if (curve > 0).any() else None
        if measure == "for_good":
            fails = curve < self.baseline.total if self.baseline else np.median(self.successes, axis=0) < 0.5
            return None if fails[-1] else float(np.max(np.flatnonzero(fails), initial=-1) + 1)
        if measure == "final_return":
            return float(np.median(self._last_returns))
        values = self.by_seed(measure)
        return None if values is None else float(np.median(values))

    @property
    def _last_returns(self) -> Array:
        return self.returns[:, -(100 if self.episodes < 10_000 else 1000) :]

    @cached_property
    def _world(self) -> World | None:
        """The run's world, if it can be opened here and has not been edited."""
        try:
            with Services(world=world_for(self.run)) as services:
                world = services.open(self.settings.max_steps)
        except AsprlError:
            return None
        return world if self.run.world.fingerprint in ("", world.fingerprint) else None

    def _optimum(self, seed: int, episode: int) -> Optimum | None:
        key = (str(self.run.world), self._world and self._world.fingerprint, self.settings.max_steps, seed, episode)
        if self._world and key not in _optima:
            _optima.keep(key, self._world.optimum(Episode(seed, episode)))
        return _optima.get(key)


Labelled = Sequence[tuple[str, Results]]
_optima: Cache[object, Optimum | None] = Cache(10_000)
"""The runs of a sweep share them."""


def quartiles(values: Array) -> Array:
    """Return the three of them, over the first axis."""
    return np.asarray(np.percentile(values, np.array([25.0, 50.0, 75.0]), axis=0), float)


def interquartile_mean(values: Array) -> Interval:
    """Return the mean of the middle half, with a 95% percentile-bootstrap interval."""
    draws = np.random.default_rng(0).choice(values, (2000, len(values)))
    cut = len(values) // 4
    means = np.sort(np.vstack([values, draws]), axis=1)[:, cut : len(values) - cut].mean(axis=1)
    return Interval(float(means[0]), *map(float, np.percentile(means[1:], np.array([2.5, 97.5]))))


def labelled(results: Sequence[Results]) -> Labelled:
    return list(zip(distinguishing([result.settings for result in results]), results, strict=True))


def distinguishing(settings: Sequence[Settings]) -> list[str]:
    """Label each run by what sets it apart from the others."""
    order = [name for name in Settings.__struct_fields__ if name != "seeds"]
    given = list(map(options_of, settings))

    def varies(name: str) -> bool:
        optional = name in ("restart_at", "constraints", "init_from", "max_steps", "set", "vary")
        return len({repr(each.get(name)) for each in given if optional or name in each}) > 1

    shown = [name for name in order if varies(name)] or ["abstraction", "learner"]
    if "learner" in shown:  # What goes with a learner tells nothing more, unless it also varies for one learner.
        implied = [
            n
            for n in ("time_limit", "gamma")
            if len({(e.get("learner"), e.get(n)) for e in given}) == len({e.get("learner") for e in given})
        ]
        shown = [name for name in shown if name not in implied]
    labels = [", ".join(_worded(name, each[name]) for name in shown if name in each) or "plain" for each in given]
    return numbered(labels)


def numbered(labels: list[str]) -> list[str]:
    """Give a number to each label that is there more than once."""
    return [
        label if labels.count(label) == 1 else f"{label} ({labels[:i].count(label) + 1})"
        for i, label in enumerate(labels)
    ]


def options_of(settings: Settings) -> dict[str, Any]:
    """Return the settings that had a part in a run. No learner has one in discovery."""
    given = settings.given()
    if settings.abstraction != DISCOVERED:
        return given
    kept = ("env", "abstraction", "seed", "max_steps", "set", "vary")
    return {name: value for name, value in given.items() if name in kept}


def _worded(name: str, value: object) -> str:
    if name == "env":
        return identify(value).short_name
    if name in ("abstraction", "learner"):
        return "no abstraction" if value == "none" else Path(str(value)).name
    if name == "vary" and isinstance(value, dict):
        return " and ".join(f"{key}={','.join(map(str, values))}" for key, values in value.items())
    if isinstance(value, dict):
        return ", ".join(assignments(value))
    if isinstance(value, tuple):
        return "restarted" if value else "never restarted"
    symbols = {
        "alpha": "\N{GREEK SMALL LETTER ALPHA}",
        "epsilon": "ε",
        "gamma": "\N{GREEK SMALL LETTER GAMMA}",
    }
    return f"{symbols.get(name, name.replace('_', ' '))} {f'{value:g}' if isinstance(value, float) else value}"
