"""Forks of this process. A fork inherits the world, which need not be one that can be pickled."""

import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from asprl.discovery.budget import Budget

Item = TypeVar("Item")
Result = TypeVar("Result")
_MOST_PROCESSES = 16
"""Work comes in about a hundred pieces at most, so more processes would mostly wait."""
_BYTES_EACH = 250e6
"""What a process needs for the states of its problems."""
_POLL_SECONDS = 0.1


def process_count(budget: Budget) -> int:
    """Return how many processes may work at once, this one included. Only on Linux is forking safe."""
    affordable = int(min(budget.cores, _MOST_PROCESSES, budget.memory / _BYTES_EACH))
    return max(1, affordable) if sys.platform == "linux" else 1


class Forks:
    """Running forks, each with a pipe to it. Their memory counts against the budget."""

    def __init__(self, budget: Budget) -> None:
        self.pipes: list[Connection] = []
        self._pids: list[int] = []
        self._budget = budget

    def start(self, work: Callable[[Connection], None]) -> None:
        """Let a new fork do some work with its end of a pipe. If the work fails, the pipe just closes."""
        ours, theirs = multiprocessing.Pipe()
        self.pipes.append(ours)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            parent = os.getpid()
            try:
                if pid := os.fork():
                    self._pids.append(pid)
                    self._budget.helpers.append(pid)
                else:
                    signal.signal(signal.SIGINT, signal.SIG_IGN)
                    for pipe in self.pipes:
                        pipe.close()
                    work(theirs)
            finally:
                if os.getpid() != parent:  # Whatever happens, a fork must not go on with its parent's work.
                    os._exit(0)
        theirs.close()

    def start_all(self, work: Callable[[Connection], None]) -> None:
        """Start as many forks as may work beside this process. If that is interrupted, none is left running."""
        try:
            for _ in range(process_count(self._budget) - 1):
                self.start(work)
        except BaseException:
            self.end()
            raise

    def end(self) -> None:
        while self._pids:
            pid = self._pids.pop()
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            self._budget.helpers = [other for other in self._budget.helpers if other != pid]
        while self.pipes:
            self.pipes.pop().close()


def received(pipe: Connection) -> Any:
    while not pipe.poll(_POLL_SECONDS):
        pass  # The budget cannot end a longer wait outside the main thread.
    return pipe.recv()


def shared_out(work: Callable[[Item], Result], items: Sequence[Item], budget: Budget) -> list[Result]:
    """Return the result for each item, using all the cores. What else the work changes may be lost with a fork."""
    count = max(1, min(process_count(budget), len(items)))
    shares = [items[first::count] for first in range(count)]
    forks = Forks(budget)

    def start(share: Sequence[Item]) -> None:
        forks.start(lambda pipe: pipe.send(list(map(work, share))))

    try:
        for share in shares[1:]:
            start(share)
        results = [list(map(work, shares[0]))]
        for pipe, share in zip(forks.pipes, shares[1:], strict=True):
            try:
                results.append(received(pipe))
            except (EOFError, OSError):
                # The fork was killed, or the world raised an error there. Here that error reaches the user.
                results.append(list(map(work, share)))
    finally:
        forks.end()
    return [results[place % count][place // count] for place in range(len(items))]
