"""Where the attempts at PDDL problems are made: in worker processes that may die, or in this one."""

import os
import signal
import sys
import time
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any

from asprl.experiments.evaluation.attempts import Attempter
from asprl.experiments.evaluation.problems import Attempt, Job, Setup
from asprl.experiments.launch.services import Services
from asprl.experiments.settings import Wiring
from asprl.processes import Child, follow_parent, relax_garbage_collection

Results = Generator[tuple[Attempt, str | None], None, None]
"""Each attempt and its plan, as it ends."""

_GRACE_SECONDS = 2.0
"""A worker that is still within one step this long after the time limit ends itself."""


def in_this_process(jobs: Sequence[Job], setup: Setup, wiring: Wiring) -> Results:
    with Services(wiring) as services:
        yield from map(Attempter(setup, services).attempt, jobs)


def in_workers(jobs: Sequence[Job], setup: Setup, wiring: Wiring, count: int) -> Results:
    """A worker that dies is replaced, and its successor's greeting on the same line says that the job was lost."""
    waiting = list(reversed(jobs))
    running: dict[Any, tuple[Job, float]] = {}
    with ExitStack() as stack:
        lines: list[Any] = []
        for _ in range(count):
            ours, theirs = map(stack.enter_context, Pipe())
            stack.enter_context(Child(__name__, [str(theirs.fileno())], [theirs.fileno()]))
            lines.append(ours)
        while waiting or running:
            ready: list[Any] = wait(lines)
            for line in ready:
                result, last = line.recv(), running.pop(line, None)
                if isinstance(result, int):
                    line.send({result: (setup, wiring)})
                    result = None
                if waiting:
                    running[line] = (waiting[-1], time.monotonic())
                    line.send(waiting.pop())
                if last:
                    yield result or (_lost(last[0], time.monotonic() - last[1], setup.seconds), None)


def _lost(job: Job, seconds: float, limit: float) -> Attempt:
    if seconds > limit:
        return job.unfinished("time limit", seconds)
    return job.unfinished("error", seconds, "Its process ended early, perhaps for lack of memory.")


def _work(line: Any) -> None:
    """Greet with this process's id. What comes before the answer to that was meant for a worker that died."""
    line.send(os.getpid())
    while not isinstance(answer := line.recv(), dict) or os.getpid() not in answer:
        pass
    setup, wiring = answer[os.getpid()]
    with Services(wiring) as services:
        attempter = Attempter(setup, services)
        while True:
            job = line.recv()
            signal.setitimer(signal.ITIMER_REAL, min(setup.seconds, 1e8) + _GRACE_SECONDS)
            result = attempter.attempt(job)
            signal.setitimer(signal.ITIMER_REAL, 0)
            line.send(result)


if __name__ == "__main__":
    follow_parent()
    relax_garbage_collection()
    _work(Connection(int(sys.argv[1])))
