"""Serving many clients from one thread, in turns, without ever falling silent."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from asprl.errors import AsprlError
from asprl.wire import messages as m
from asprl.wire.queues import TURN_SECONDS, Job, Queues
from asprl.wire.router import TICK, Router

Work = Iterator[bytes | None]
"""Yields nothing wherever it may be paused, and at last the reply."""
_AT_ONCE = 1000
"""Messages to read between two turns, so that a flood of them cannot stop the work."""


@dataclass(slots=True)
class _Started(Job):
    """A request, with the work on it so far."""

    work: Work


class TurnServer:
    """All work is done in the thread that calls `serve`. While a turn overruns, a second thread answers pings."""

    def __init__(self, router: Router, service: str, begin: Callable[[m.Request, bytes, bytes], Work]) -> None:
        """`begin` is given a request's envelope, its bytes and its client. It must do nothing until iterated."""
        self._router = router
        self._service = service
        self._begin = begin
        self._queues: Queues[_Started] = Queues(router)
        self._lock = threading.Lock()
        """Guards the router and the queues. The serving thread lets go of it only to work."""
        self._awake = threading.Event()
        self._turn_ends = 0.0

    def serve(self) -> None:
        self._lock.acquire()
        self._awake.set()
        threading.Thread(target=self._cover_long_turns, daemon=True).start()
        waiting = self._queues.waiting
        while True:
            if waiting:
                self._take_turn(waiting.popleft())
            elif frames := self._router.receive():
                self._accept(frames)
            else:
                self._awake.clear()
                self._router.sleep()
                self._awake.set()

    def departed(self, clients: set[bytes]) -> set[bytes]:
        """Return those that are no longer connected. This is for work to call."""
        with self._lock:
            self._router.refresh()
            return {client for client in clients if not self._router.is_connected(client)}

    def _take_turn(self, job: _Started) -> None:
        ends = self._turn_ends = time.monotonic() + TURN_SECONDS
        self._lock.release()
        try:
            for reply in job.work:
                if reply or time.monotonic() > ends:
                    break
        finally:
            self._lock.acquire()
        if reply:
            self._queues.finish(job, reply)
            if self._queues.waiting:
                self._collect()
        else:
            self._collect()
            self._queues.put_back(job)

    def _collect(self) -> None:
        for _ in range(_AT_ONCE):
            if not self._router.has_message():
                return
            if frames := self._router.receive():
                self._accept(frames)

    def _accept(self, frames: list[bytes]) -> None:
        *route, data = frames
        try:
            request = m.read_envelope(data)
            if request.type == "ping":
                pong = m.Pong(v=m.VERSION, id=request.id, service=self._service, pending=route[0] in self._queues)
                self._router.send([*route, m.encode(pong)])
            else:
                self._queues.add(_Started(route, data, self._begin(request, data, route[0])))
        except AsprlError as error:
            self._router.send([*route, m.refusal(data, error)])

    def _cover_long_turns(self) -> None:
        while self._awake.wait():
            time.sleep(TICK / 2)
            if time.monotonic() > self._turn_ends and self._lock.acquire(blocking=False):
                try:
                    self._collect()
                finally:
                    self._lock.release()
