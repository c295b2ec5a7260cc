"""The requests that a server holds, and whose turn it is."""

from collections import deque
from dataclasses import dataclass
from typing import Generic, TypeVar

from asprl import limits
from asprl.errors import AsprlError
from asprl.wire.messages import refusal
from asprl.wire.router import Router

TURN_SECONDS = 0.02
"""How long one request is worked on before the others get their turn. A single move or state is never cut short."""


@dataclass(slots=True)
class Job:
    route: list[bytes]
    """The frames before the request. The first names the client."""
    data: bytes


J = TypeVar("J", bound=Job)


class Queues(Generic[J]):
    """Clients take turns, each with its oldest request, so that none can keep the others waiting."""

    def __init__(self, router: Router) -> None:
        self._router = router
        self._queues: dict[bytes, deque[J]] = {}
        self.waiting: deque[J] = deque()
        """Each client's oldest request, unless it is having its turn. Take from the left, and put back on the right."""

    def __contains__(self, client: bytes) -> bool:
        return client in self._queues

    def __bool__(self) -> bool:
        return bool(self._queues)

    def add(self, job: J) -> None:
        queue = self._queues.get(job.route[0])
        if queue is None:
            self._queues[job.route[0]] = deque([job])
            self.waiting.append(job)
        elif len(queue) < limits.QUEUED_REQUESTS and sum(map(_size, queue)) <= 2 * limits.MESSAGE_BYTES:
            queue.append(job)
        else:
            raise AsprlError("Too many requests are waiting on this connection. Read some replies first.", "busy")

    def finish(self, job: J, reply: bytes) -> None:
        """Answer a request that is having its turn. If its client has left, forget the later ones."""
        queue = self._queues[job.route[0]]
        queue.popleft()
        if self._router.send([*job.route, reply]) and queue:
            self.waiting.append(queue[0])
        else:
            del self._queues[job.route[0]]

    def put_back(self, job: J) -> None:
        """End the turn of an unfinished request. It gets another unless its client has left."""
        self._router.refresh()
        self._keep_if_wanted(job)

    def drop_abandoned(self) -> None:
        """Forget the waiting requests of clients that have left."""
        self._router.refresh()
        for _ in range(len(self.waiting)):
            self._keep_if_wanted(self.waiting.popleft())

    def _keep_if_wanted(self, job: J) -> None:
        if self._router.is_connected(job.route[0]):
            self.waiting.append(job)
        else:  # A client that chose its own routing id may be back under it, and must not wait in vain.
            self.finish(job, refusal(job.data, AsprlError("The connection was lost. Send it again.", "unavailable")))


def _size(job: Job) -> int:
    return len(job.data) + sum(map(len, job.route))
