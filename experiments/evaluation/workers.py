"""Where the attempts at a set's problems are made: in worker processes that may die, or in this one."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property

from msgspec import structs

from asprl.experiments.evaluation.attempts import Assignment, Attempted, Attempter, Setup
from asprl.experiments.launch.pool import Pool
from asprl.experiments.launch.services import Services
from asprl.experiments.settings import Wiring
from asprl.load import core_count


class Attempters(ExitStack):
    """Shares out assignments. Processes start with the first that needs them, and end with the `with` block."""

    def __init__(self, setup: Setup, wiring: Wiring) -> None:
        super().__init__()
        self._setup = setup
        self._count = wiring.workers or core_count()
        self._wiring = structs.replace(wiring, environment_at=None, workers=None)
        self._started = 0

    def attempt_all(self, assignments: Sequence[Assignment]) -> Iterator[Attempted]:
        """Yield what came of each assignment as it ends. The assignments are all of one contender."""
        contender = self._setup.contenders[assignments[0].contender]
        # A function or an object cannot be sent to another process.
        if self._wiring.in_process or contender.is_function or contender.task.world.kind == "object":
            return map(self._own.attempt, assignments)
        return self._from_workers(assignments)

    @cached_property
    def _own(self) -> Attempter:
        return Attempter(self._setup, self.enter_context(Services(self._wiring)))

    @cached_property
    def _pool(self) -> Pool[tuple[Assignment, float]]:
        sendable = {place: each for place, each in self._setup.contenders.items() if not each.is_function}
        setup = replace(self._setup, contenders=sendable)
        return self.enter_context(Pool(f"{__package__}.worker_process", (setup, self._wiring)))

    def _from_workers(self, assignments: Sequence[Assignment]) -> Iterator[Attempted]:
        pool = self._pool
        if not self._started:
            self._started = min(self._count, len(assignments))
            pool.start(self._started)
        waiting = list(reversed(assignments))
        while waiting or pool.busy:
            while waiting and pool.idle:
                pool.give((waiting.pop(), time.monotonic()))
            for (assignment, began), reply in pool.replies(None):
                yield reply.content or self._lost(assignment, time.monotonic() - began)

    def _lost(self, assignment: Assignment, seconds: float) -> Attempted:
        if seconds > self._setup.seconds:
            return assignment.lost("time limit", seconds)
        return assignment.lost("error", seconds, "Its process ended early, perhaps for lack of memory.")
