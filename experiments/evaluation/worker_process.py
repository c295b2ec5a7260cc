"""A process that makes attempts at a set's problems, one at a time."""

import signal
from multiprocessing.connection import Connection

from asprl.experiments.evaluation.attempts import Attempter, Setup
from asprl.experiments.launch.pool import PoolReply, join
from asprl.experiments.launch.services import Services
from asprl.experiments.settings import Wiring

_GRACE_SECONDS = 2.0
"""A worker that is still within one step this long after the time limit ends itself."""
_LONGEST_TIMER = 1e8


def _work(given: tuple[Setup, Wiring], line: Connection) -> None:
    setup, wiring = given
    with Services(wiring) as services:
        attempter = Attempter(setup, services)
        line.send(PoolReply(None))
        while True:
            assignment, _ = line.recv()
            signal.setitimer(signal.ITIMER_REAL, min(setup.seconds, _LONGEST_TIMER) + _GRACE_SECONDS)
            attempted = attempter.attempt(assignment)
            signal.setitimer(signal.ITIMER_REAL, 0)
            line.send(PoolReply(attempted))


if __name__ == "__main__":
    join(_work)
