"""Where the attempts at PDDL problems are made: in worker processes that may die, or in this one."""

import signal
import time
from collections.abc import Generator, Sequence
from multiprocessing.connection import Connection

from asprl.experiments.evaluation.attempts import Attempter
from asprl.experiments.evaluation.problems import Attempt, Job, Setup
from asprl.experiments.launch.pool import Pool, Reply, join
from asprl.experiments.launch.services import Services
from asprl.experiments.settings import Wiring

Results = Generator[tuple[Attempt, str | None], None, None]
"""Each attempt and its plan, as it ends."""

_GRACE_SECONDS = 2.0
"""A worker that is still within one step this long after the time limit ends itself."""


def in_this_process(jobs: Sequence[Job], setup: Setup, wiring: Wiring) -> Results:
    with Services(wiring) as services:
        yield from map(Attempter(setup, services).attempt, jobs)


def in_workers(jobs: Sequence[Job], setup: Setup, wiring: Wiring, count: int) -> Results:
    waiting = list(reversed(jobs))
    with Pool[tuple[Job, float]](__name__, (setup, wiring)) as pool:
        pool.start(count)
        while waiting or pool.busy:
            while waiting and pool.idle:
                pool.give((waiting.pop(), time.monotonic()))
            for (job, began), reply in pool.replies(None):
                yield reply.content or (_lost(job, time.monotonic() - began, setup.seconds), None)


def _lost(job: Job, seconds: float, limit: float) -> Attempt:
    if seconds > limit:
        return job.unfinished("time limit", seconds)
    return job.unfinished("error", seconds, "Its process ended early, perhaps for lack of memory.")


def _work(given: tuple[Setup, Wiring], line: Connection) -> None:
    setup, wiring = given
    with Services(wiring) as services:
        attempter, result = Attempter(setup, services), None
        while True:
            line.send(Reply(result))
            job, _ = line.recv()
            signal.setitimer(signal.ITIMER_REAL, min(setup.seconds, 1e8) + _GRACE_SECONDS)
            result = attempter.attempt(job)
            signal.setitimer(signal.ITIMER_REAL, 0)


if __name__ == "__main__":
    join(_work)
