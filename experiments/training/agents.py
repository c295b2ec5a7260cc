"""Sharing a run's seeds with further agent processes.

A seed's results do not depend on who learns it. So an agent gets seeds only once it is ready, and those of one that
dies go to whoever is free first.
"""

import logging
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

from asprl.agent.loop import Driver
from asprl.experiments.evaluation.trials import TooLongError, Trial, in_order, play
from asprl.experiments.launch.pool import LOST, Pool, PoolReply
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.folder import Checkpoint
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.runs.transcripts import Transcript
from asprl.experiments.settings import Wiring
from asprl.experiments.task import Task
from asprl.load import core_count, free_gigabytes

log = logging.getLogger("asprl")

_MOST_BY_DEFAULT = 8
"""Each agent brings its own services and caches, which take a few hundred megabytes."""


class AgentSetup(NamedTuple):
    """What a further agent starts with."""

    task: Task
    wiring: Wiring
    transcripts: Sequence[Transcript]


class LearnJob(NamedTuple):
    seeds: Sequence[int]
    saved: list[Checkpoint]


class ScoreJob(NamedTuple):
    policies: Sequence[SeedPolicy]
    numbers: range
    longest: float


class Order(Enum):
    """For an agent that is learning."""

    CHECKPOINT = auto()
    CLOSE = auto()


class Report(NamedTuple):
    result: Any
    """A journal's entry, trials or an exception."""
    warnings: list[str]


class Agents:
    """This process is the first of `count`. The others end with the services."""

    def __init__(self, task: Task, services: Services, transcripts: Sequence[Transcript]) -> None:
        self._task = task
        self._services = services
        self.count = _agent_count(task, services.wiring)
        self._told: set[str] = set()
        setup = AgentSetup(task, services.wiring, transcripts)
        self.pool = services.stack.enter_context(Pool[Any](f"{__package__}.agent_process", setup))
        if self.count > 1:
            log.addFilter(self._is_news)
            services.stack.callback(log.removeFilter, self._is_news)
            self.pool.start(self.count - 1)

    def results(self, seconds: float | None) -> Iterator[tuple[Any, Any]]:
        """Yield jobs, each with a further result, or with none if it was lost. Raise what an agent raised."""
        for job, reply in self.pool.replies(seconds):
            yield job, None if reply is LOST else _result(reply)

    def play(self, policies: Sequence[SeedPolicy], numbers: range, longest: float) -> list[Trial]:
        count = min(1 + self.pool.idle, len(policies))
        own = [ScoreJob(policies[first::count], numbers, longest) for first in range(count)]
        while len(own) > 1:
            self.pool.give(own.pop())
        trials: list[Trial] = []
        too_long = False
        while own or self.pool.busy:
            try:
                while own:
                    trials += play(self._driver, *own.pop())
                for job, result in self.results(None) if self.pool.busy else ():
                    if result is None:
                        own.append(job)
                    trials += result or []
            except TooLongError:  # The others are awaited all the same, so that their replies reach no later call.
                too_long = True
        if too_long:
            raise TooLongError
        return in_order(trials)

    @cached_property
    def _driver(self) -> Driver:
        return self._services.driver(self._task)

    def _is_news(self, record: logging.LogRecord) -> bool:
        """Every agent warns of the same things, perhaps with another state below the first line."""
        before = len(self._told)
        self._told.add(record.getMessage().partition("\n")[0])
        return len(self._told) > before


def _agent_count(task: Task, wiring: Wiring) -> int:
    """Each agent has one solver, so --workers asks for agents too."""
    seeds = task.settings.seeds or 1
    if seeds == 1 or task.world.kind == "object":
        return 1
    asked = wiring.agents or wiring.workers
    return min(seeds, asked or min(core_count(), max(1, free_gigabytes()), _MOST_BY_DEFAULT))


def _result(reply: PoolReply) -> Any:
    result, warnings = reply.content
    for warning in warnings:
        log.warning("%s", warning)
    if isinstance(result, Exception):
        raise result
    return result
