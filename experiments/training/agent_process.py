"""A further agent of a run, with services of its own. It learns or scores seeds, and writes no file."""

import logging
import os
import signal
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from queue import SimpleQueue

from asprl import watchdog
from asprl.errors import AsprlError
from asprl.experiments.evaluation.trials import TooLongError, Trial, play
from asprl.experiments.launch.auditing import Auditor
from asprl.experiments.launch.pool import PoolReply, join
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.journal import JournalEntry, Notes
from asprl.experiments.training.agents import AgentSetup, LearnJob, Order, Report, ScoreJob
from asprl.experiments.training.share import SeedShare


class Agent:
    def __init__(self, setup: AgentSetup, services: Services, line: Connection) -> None:
        self._task = task = setup.task
        self._services = services
        self._line = line
        self._warnings: SimpleQueue[logging.LogRecord] = SimpleQueue()
        logging.getLogger("asprl").addHandler(QueueHandler(self._warnings))
        services.start(abstraction=task.abstraction is not None)
        self._driver = services.driver(task)
        self._driver.environments.describe()  # Seeds are better off where they are until the world has loaded.
        auditor = Auditor(services, task.settings.max_steps, setup.transcripts)
        services.on_restart = auditor.require_alike_after_restart
        self._fault = None
        try:
            auditor.require_alike_in_this_process()
        except AsprlError as error:
            if setup.wiring.in_process:  # The caller's own process has the world that is meant.
                raise
            self._fault = error

    def serve(self) -> None:
        self._line.send(PoolReply(None))
        while True:
            if not isinstance(job := self._line.recv(), Order):
                try:
                    if self._fault:
                        raise self._fault
                    self._report(self._learn(job) if isinstance(job, LearnJob) else self._score(job))
                except (AsprlError, TooLongError) as error:
                    self._report(error)

    def _learn(self, job: LearnJob) -> JournalEntry:
        notes = Notes()

        def attend() -> None:
            while self._line.poll():
                notes.closing |= self._line.recv() is Order.CLOSE
                notes.wanted.update(job.seeds)
            self._report(notes.take(), is_last=False)

        try:
            SeedShare(self._task, self._services, job.seeds, job.saved).learn(notes, attend)
        except AsprlError:
            attend()
            raise
        return notes.take()

    def _score(self, job: ScoreJob) -> list[Trial]:
        return play(self._driver, *job)

    def _report(self, result: JournalEntry | list[Trial] | Exception, is_last: bool = True) -> None:
        warnings = [self._warnings.get().getMessage() for _ in range(self._warnings.qsize())]
        self._line.send(PoolReply(Report(result, warnings), is_last))


def _work(setup: AgentSetup, line: Connection) -> None:
    if setup.wiring.in_process:
        watchdog.watch(lambda error: None)  # The first agent takes these seeds back, and reports the fault.
    with Services(setup.wiring, setup.task.world, separate=True) as services:

        def leave(*_: object) -> None:
            """End the services first, and spend no time on freeing the caches."""
            services.close()
            os._exit(0)

        signal.signal(signal.SIGTERM, leave)
        try:
            agent = Agent(setup, services, line)
        except AsprlError:  # The run goes on without this agent, and reports the fault if it meets it too.
            line.recv()  # Ending now would only get it started again.
        else:
            agent.serve()


if __name__ == "__main__":
    join(_work)
