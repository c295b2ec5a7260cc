"""Running several blocking clients in one thread, so that one computes while another waits for its reply.

Threads would do the same, but handing the interpreter back and forth costs them about as much as they gain.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import zmq
from greenlet import getcurrent, greenlet

from asprl.wire.sockets import Socket, has_message
from asprl.wire.waiting import spin_until

_PATIENCE = 0.1
"""Seconds after which a job goes on without its reply, to find out what has become of it."""
_READABLE = int(zmq.POLLIN)


class _Job(greenlet):
    pass


def interleave(jobs: Sequence[Callable[[], None]]) -> None:
    """Return when all have ended, or raise the first exception."""
    if len(jobs) == 1:
        return jobs[0]()
    waiting: dict[Socket, tuple[_Job, float]] = {}

    def resume(job: _Job) -> None:
        if socket := job.switch():
            waiting[socket] = job, time.monotonic()

    for job in jobs:
        resume(_Job(job))
    while waiting:
        ready: list[Any] = zmq.zmq_poll([(socket, _READABLE) for socket in waiting], int(_PATIENCE * 1000))
        oldest = next(iter(waiting))
        late = not ready or time.monotonic() - waiting[oldest][1] > _PATIENCE
        for socket in [oldest] if late else [socket for socket, _ in ready]:
            resume(waiting.pop(socket)[0])


def give_way(socket: Socket) -> None:
    """In a job, let the others run until `socket` has a message. Elsewhere, stay awake for it."""
    job = getcurrent()
    if isinstance(job, _Job) and job.parent is not None:
        job.parent.switch(socket)
    else:
        spin_until(partial(has_message, socket))
