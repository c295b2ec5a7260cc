"""The abstraction server. It never reads an atom or a program, so nothing that a client sends can hurt it."""

import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import msgspec
import zmq

from asprl import limits
from asprl.abstraction_service.server.workforce import DONE, JOB, JOIN, LAST, PROBE, WELCOME, Terms
from asprl.cache import Cache
from asprl.errors import AsprlError, shortened
from asprl.programs import fingerprint
from asprl.wire import messages as m
from asprl.wire.sockets import Socket, deliver, receive

_TICK = 0.1
_GRACE = 5.0
"""Seconds beyond its limits after which a silent worker is given up."""


@dataclass(slots=True)
class _Job:
    route: list[bytes]
    data: bytes
    stream: str
    since: float
    singles: deque[Any] | None = None
    """After a worker's death, the states that have yet to be retried."""
    envelope: dict[str, Any] = field(default_factory=dict)
    results: list[Any] = field(default_factory=list)


class Broker:
    """Clients take turns, with one request at a time each, so that none can occupy every worker."""

    def __init__(self, router: Socket, terms: Terms) -> None:
        self._router = router
        self._terms = terms
        self._queues: dict[bytes, deque[_Job]] = {}
        self._turns: deque[bytes] = deque()
        self._idle: list[bytes] = []
        self._busy: dict[bytes, _Job] = {}
        self._affinity: Cache[tuple[bytes, str], bytes] = Cache(10_000)
        self._now = self._staffed = time.monotonic()

    def serve(self) -> None:
        self._router.rcvtimeo = int(_TICK * 1000)
        checked = self._now
        while True:
            try:
                frames = receive(self._router)
            except zmq.Again:
                frames = []
            self._now = time.monotonic()
            if len(frames) == 3 and frames[1] in (JOIN, DONE, LAST):
                self._from_worker(*frames)
            elif frames:
                self._from_client(frames[:-1], frames[-1])
            if self._now - checked >= _TICK:
                checked = self._now
                self._check_workers()
            self._dispatch()

    def _from_client(self, route: list[bytes], data: bytes) -> None:
        try:
            request = m.read_envelope(data)
            if request.type in ("abstract", "solve"):
                self._enqueue(_Job(route, data, request.stream, self._now))
            else:
                deliver(self._router, [*route, m.encode(self._own_reply(request, route[0]))])
        except AsprlError as error:
            deliver(self._router, [*route, m.refusal(data, error)])

    def _own_reply(self, request: m.Request, client: bytes) -> m.Reply:
        if request.type == "program":
            return m.Served(v=m.VERSION, id=request.id, name=self._terms.name, text=self._terms.text)
        if request.type == "ping":
            return m.Pong(
                v=m.VERSION,
                id=request.id,
                service="abstraction",
                pending=client in self._queues,
                workers=len(self._idle) + len(self._busy),
                solver=self._terms.solver,
            )
        raise AsprlError(f"This is an abstraction server: it has no {shortened(request.type)!r}.", "unknown_type")

    def _enqueue(self, job: _Job) -> None:
        client = job.route[0]
        if client not in self._queues:
            self._queues[client] = deque([job])
            self._turns.append(client)
            return
        queue = self._queues[client]
        if len(queue) >= limits.QUEUED_REQUESTS or sum(len(j.data) for j in queue) > 2 * limits.MESSAGE_BYTES:
            raise AsprlError("Too many requests are waiting on this connection. Read some replies first.", "busy")
        queue.append(job)

    def _dispatch(self) -> None:
        while self._turns and self._idle:
            job = self._queues[self._turns[0]][0]
            stream = (job.route[0], job.stream)
            worker = self._affinity.get(stream)
            if worker not in self._idle or worker is None:
                worker = self._affinity.keep(stream, self._idle[0])
            self._idle.remove(worker)
            data = m.encode(job.envelope | {"states": [job.singles[0]]}) if job.singles else job.data
            if deliver(self._router, [worker, JOB, data]):
                self._turns.popleft()
                self._busy[worker], job.since = job, self._now

    def _from_worker(self, worker: bytes, command: bytes, data: bytes) -> None:
        if command == JOIN:
            known = worker in self._idle or worker in self._busy
            if not known and deliver(self._router, [worker, WELCOME, m.encode(self._terms)]):
                self._idle.append(worker)
        elif job := self._busy.pop(worker, None):
            if command == DONE:
                self._idle.append(worker)
            self._answered(job, data)

    def _answered(self, job: _Job, data: bytes) -> None:
        if not job.singles:
            return self._finish(job, data)
        reply = _as_map(data)
        if not isinstance(reply.get("results"), list):
            return self._finish(job, data)
        job.singles.popleft()
        job.results += reply["results"]
        if job.singles:
            self._turns.append(job.route[0])
        else:
            self._finish(job, m.encode(reply | {"results": job.results}))

    def _finish(self, job: _Job, reply: bytes) -> None:
        client = job.route[0]
        queue = self._queues[client]
        queue.popleft()
        if deliver(self._router, [*job.route, reply]) and queue:
            self._turns.append(client)
        else:
            del self._queues[client]

    def _check_workers(self) -> None:
        """ZeroMQ reports no deaths, but it does refuse to send to a peer that is gone."""
        self._idle = [worker for worker in self._idle if deliver(self._router, [worker, PROBE, b""])]
        for worker, job in list(self._busy.items()):
            if not deliver(self._router, [worker, PROBE, b""]) or self._frozen(job):
                del self._busy[worker]
                self._retry(job)
        if self._idle or self._busy:
            self._staffed = self._now
        while self._turns and self._now - self._staffed > limits.WAIT_SECONDS:
            job = self._queues[self._turns.popleft()][0]
            self._finish(job, m.refusal(job.data, AsprlError("The service has no workers.", "unavailable")))

    def _frozen(self, job: _Job) -> bool:
        solves = (self._now - job.since - _GRACE) / self._terms.seconds
        return solves > 1 and (job.singles is not None or solves > len(_states_in(_as_map(job.data))))

    def _retry(self, job: _Job) -> None:
        """Retry each state alone, so that one that kills workers takes no others with it."""
        request = _as_map(job.data)
        if job.singles is None and (states := _states_in(request)):
            job.singles, job.envelope = deque(states), request
            self._turns.appendleft(job.route[0])
            return
        error = AsprlError("A worker died on this state, and so did a second one.", "worker_died")
        serves = fingerprint(self._terms.text) if self._terms.text else ""
        reply = {
            "v": m.VERSION,
            "id": request.get("id", 0),
            "results": [{"error": m.Fault.of(error)}],
            "serves": serves,
        }
        self._answered(job, m.encode(reply) if job.singles else m.refusal(job.data, error))


def _as_map(data: bytes) -> dict[str, Any]:
    try:
        return msgspec.msgpack.decode(data, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError, TypeError, ValueError):
        return {}


def _states_in(request: dict[str, Any]) -> list[Any]:
    states = request.get("states")
    return states if isinstance(states, list) else []
