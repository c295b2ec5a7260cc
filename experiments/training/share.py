"""The seeds that one agent process learns."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from time import monotonic

from asprl.agent.loop import Player
from asprl.experiments.launch.auditing import Auditor
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.folder import Checkpoint, Run
from asprl.experiments.runs.journal import Notes
from asprl.experiments.task import Task
from asprl.experiments.training.seeds import SeedRun

TICK = 0.1
"""Seconds between two looks at anything other than the episodes."""


class SeedShare:
    """Some seeds of a run, which are played side by side so that one request serves them all."""

    def __init__(self, task: Task, services: Services, seeds: Sequence[int], saved: Iterable[Checkpoint]) -> None:
        checkpoints = {checkpoint.seed: checkpoint for checkpoint in saved}
        solver = services.solver()
        self.seed_runs = {seed: SeedRun(task, seed, solver, checkpoints.get(seed)) for seed in seeds}
        self._driver = services.driver(task)
        self._players: dict[int, Player] = {}
        beginners = [each for each in self.seed_runs.values() if not each.episodes]
        if task.settings.init_from and beginners:
            _inherit(beginners, Run(task.settings.init_from))

    def learn(self, notes: Notes, attend: Callable[[], None], auditor: Auditor | None = None) -> None:
        """Play all seeds to their end, and call `attend` at every tick. The auditor watches the first seed."""
        due = 0.0

        def between() -> None:
            nonlocal due
            if monotonic() > due:
                attend()
                due = monotonic() + TICK

        for seed, each in self.seed_runs.items():
            self._players[seed] = each.learn(self._driver.constraints, notes, None if self._players else auditor)
        self._driver.drive(list(self._players.values()), between)

    def give_up(self, seeds: Iterable[int]) -> None:
        """Drop these seeds, in the middle of their episodes."""
        for seed in seeds:
            if self.seed_runs.pop(seed, None):
                self._players[seed].close()


def _inherit(seed_runs: Sequence[SeedRun], source: Run) -> None:
    """Start each from the source's seed of its number. Where that has none, its seeds take turns."""
    learnt = {checkpoint.seed: checkpoint for checkpoint in source.learnt()}
    for each in seed_runs:
        checkpoint = learnt.get(each.seed) or list(learnt.values())[each.seed % len(learnt)]
        each.inherit(source, deepcopy(checkpoint))
