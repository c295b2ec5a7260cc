"""The seeds that one agent process learns."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from functools import partial
from time import monotonic

from asprl.agent.loop import Driver, Player
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.folder import Checkpoint, Run
from asprl.experiments.runs.journal import Notes
from asprl.experiments.task import Task
from asprl.experiments.training.seeds import SeedRun
from asprl.wire.interleaving import interleave

TICK = 0.1
"""Seconds between two looks at anything other than the episodes."""


class Share:
    """With several `groups` of seeds, one works while another waits for a reply."""

    def __init__(
        self, task: Task, services: Services, seeds: Sequence[int], saved: Iterable[Checkpoint], groups: int = 1
    ) -> None:
        checkpoints = {checkpoint.seed: checkpoint for checkpoint in saved}
        self.seed_runs: dict[int, SeedRun] = {}
        self._groups: list[tuple[Driver, Sequence[int]]] = []
        self._players: dict[int, Player] = {}
        for first in range(min(groups, len(seeds))):
            solver, own = services.solver(), seeds[first::groups]
            self.seed_runs |= {seed: SeedRun(task, seed, solver, checkpoints.get(seed)) for seed in own}
            self._groups.append((services.driver(task), own))
        if task.settings.init_from and (new := [each for each in self.seed_runs.values() if not each.episodes]):
            source = Run(task.settings.init_from)
            initial = {checkpoint.seed: checkpoint for checkpoint in source.learnt()}
            for each in new:
                checkpoint = initial.get(each.seed) or list(initial.values())[each.seed % len(initial)]
                each.inherit(source, deepcopy(checkpoint))

    def learn(self, notes: Notes, attend: Callable[[], None]) -> None:
        """Play all seeds to their end, and call `attend` at every tick."""
        due = 0.0

        def between() -> None:
            nonlocal due
            if monotonic() > due:
                attend()
                due = monotonic() + TICK

        jobs = []
        for driver, seeds in self._groups:
            self._players |= {seed: self.seed_runs[seed].learn(driver.constraints, notes) for seed in seeds}
            jobs.append(partial(driver.drive, [self._players[seed] for seed in seeds], between))
        interleave(jobs)

    def give_up(self, seeds: Iterable[int]) -> None:
        """Drop these seeds, in the middle of their episodes."""
        for seed in seeds:
            if self.seed_runs.pop(seed, None):
                self._players[seed].close()
