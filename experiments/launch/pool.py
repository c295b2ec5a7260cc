"""Processes that take jobs one at a time, and may die at any moment."""

import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Generic, NamedTuple, Self, TypeVar

from asprl.processes import Child, follow_parent, relax_garbage_collection

J = TypeVar("J")


class PoolReply(NamedTuple):
    content: Any
    is_last: bool = True


LOST = PoolReply(None)
"""The last reply to a job whose process died."""


class Pool(Generic[J]):
    """Keeps copies of `python -m module` running. Each calls `join`, and is sent `setup`.

    A process brings a line of its own, so one that dies in the middle of a message garbles nothing.
    """

    def __init__(self, module: str, setup: object) -> None:
        self._module, self._setup = module, setup
        self._idle: list[Connection] = []
        self._starting: list[Connection] = []
        self._busy: dict[Connection, J] = {}
        self._stack = ExitStack()
        self._doors: list[socket.socket] = []
        """Where processes hand in their lines."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
        for line in (*self._idle, *self._starting, *self._busy):
            line.close()

    @property
    def idle(self) -> int:
        return len(self._idle)

    @property
    def busy(self) -> int:
        return len(self._busy)

    def start(self, count: int) -> None:
        ours, theirs = map(self._stack.enter_context, socket.socketpair(type=socket.SOCK_DGRAM))
        self._doors.append(ours)
        for _ in range(count):
            self._stack.enter_context(Child(self._module, [str(theirs.fileno())], [theirs.fileno()]))

    def give(self, job: J) -> None:
        """There must be an idle process."""
        line = self._idle.pop()
        self._busy[line] = job
        _send(line, job)

    def tell(self, message: object) -> None:
        """Send a short message to all that are busy. It may come after their job has ended."""
        for line in self._busy:
            _send(line, message)

    def replies(self, seconds: float | None) -> Iterator[tuple[J, PoolReply]]:
        """Wait at most this long for anything to happen. Yield the replies that are there, each with its job."""
        ready: list[Any] = wait([*self._doors, *self._starting, *self._busy], seconds)
        for line in ready:
            if line in self._doors:
                self._starting.append(Connection(socket.recv_fds(line, 1, 1)[1][0]))
                _send(self._starting[-1], self._setup)
            elif line in self._starting:
                self._starting.remove(line)
                self._release(line, _received(line))
            else:
                yield from self._replies_on(line)

    def _replies_on(self, line: Connection) -> Iterator[tuple[J, PoolReply]]:
        while line in self._busy and line.poll():
            job, reply = self._busy[line], _received(line)
            if reply.is_last:
                del self._busy[line]
                self._release(line, reply)
            yield job, reply

    def _release(self, line: Connection, last: PoolReply) -> None:
        if last is LOST:
            line.close()
        else:
            self._idle.append(line)


def join(work: Callable[[Any, Connection], None]) -> None:
    """Run a pool's process. `work` gets the setup, and the line on which to send a first reply once it is ready."""
    follow_parent()
    relax_garbage_collection()
    ours, theirs = Pipe()
    with socket.socket(fileno=int(sys.argv[1])) as door, theirs:
        socket.send_fds(door, [b"."], [theirs.fileno()])
    with suppress(EOFError, ConnectionError):  # The parent has ended.
        work(ours.recv(), ours)


def _send(line: Connection, message: object) -> None:
    with suppress(ConnectionError):  # Reading tells of the death.
        line.send(message)


def _received(line: Connection) -> PoolReply:
    try:
        reply: PoolReply = line.recv()
    except (EOFError, OSError):
        return LOST
    return reply
