"""The abstraction server. It never reads an atom or a program, so nothing that a client sends can hurt it."""

import time
from dataclasses import dataclass

from asprl import limits
from asprl.abstraction_service.server import workers as w
from asprl.abstraction_service.server.admission import VARIABLE, OwnerCheck
from asprl.abstraction_service.server.batches import LongRequest
from asprl.cache import Cache
from asprl.errors import AsprlError
from asprl.programs import fingerprint
from asprl.wire import messages as m
from asprl.wire.queues import Job, Queues
from asprl.wire.router import TICK, Listener, Router

_ONLY_QUERIES = "This key may only query. Make one for workers, with `asprl keys FOLDER --worker NAME`."
_NOT_THE_OWNER = (
    "A service without --keys takes only its owner's workers. Run this as that user on that machine, "
    f"or start both with the same {VARIABLE} in their environment."
)


@dataclass(slots=True)
class _WorkerJob(Job):
    envelope: m.Request
    since: float = 0.0
    """When its turn began."""
    batch: LongRequest | None = None
    """Only for a request that one turn did not finish."""


class Broker:
    """Each client has one request with a worker at a time, so that none can occupy them all."""

    def __init__(self, router: Router, listener: Listener, settings: w.ServiceSettings) -> None:
        self._router = router
        router.few = 2  # A client and its worker.
        self._settings = settings
        self._has_keys = listener.keys is not None
        self._owner = None if self._has_keys else OwnerCheck()
        self._queues: Queues[_WorkerJob] = Queues(router)
        self._idle: list[bytes] = []
        self._busy: dict[bytes, _WorkerJob] = {}
        self._affinity: Cache[tuple[bytes, str], bytes] = Cache(10_000)
        self._now = self._checked = self._had_workers = time.monotonic()

    def serve(self) -> None:
        while True:
            frames = self._router.receive()
            self._now = time.monotonic()
            if len(frames) == 3 and frames[1] in w.FROM_WORKERS:
                self._from_worker(*frames)
            elif frames:
                self._from_client(frames[:-1], frames[-1])
            if not frames or self._now - self._checked >= TICK:
                self._check_workers()
            self._dispatch()
            if not frames and not self._queues:
                self._router.sleep()
                self._had_workers = time.monotonic()

    def _from_client(self, route: list[bytes], data: bytes) -> None:
        try:
            request = m.read_envelope(data)
            if request.type in ("abstract", "solve"):
                self._queues.add(_WorkerJob(route, data, request))
            else:
                self._router.send([*route, m.encode(self._own_reply(request, route[0]))])
        except AsprlError as error:
            self._router.send([*route, m.refusal(data, error)])

    def _own_reply(self, request: m.Request, client: bytes) -> m.Reply:
        if request.type == "program":
            return m.Served(v=m.VERSION, id=request.id, name=self._settings.name, text=self._settings.text)
        if request.type == "ping":
            return m.Pong(
                v=m.VERSION,
                id=request.id,
                service="abstraction",
                pending=client in self._queues,
                workers=len(self._idle) + len(self._busy),
                solver=self._settings.solver,
            )
        raise m.unknown_type("abstraction", request)

    def _dispatch(self) -> None:
        waiting = self._queues.waiting
        while waiting and self._idle:
            job = waiting[0]
            stream = (job.route[0], job.envelope.stream)
            worker = self._affinity.get(stream)
            if worker not in self._idle or worker is None:
                worker = self._affinity.keep(stream, self._idle[0])
            self._idle.remove(worker)
            if self._router.send([worker, w.JOB, job.batch.part() if job.batch else job.data]):
                self._busy[worker], job.since = waiting.popleft(), self._now

    def _from_worker(self, worker: bytes, command: bytes, data: bytes) -> None:
        if command == w.JOIN:
            self._admit(worker, data)
            return
        job = self._busy.pop(worker, None)
        if job and command != w.LAST:
            self._idle.append(worker)
        else:
            self._router.send([worker, w.FAREWELL if command == w.LAST else w.AGAIN, b""])
        if job and command == w.DONE and job.batch is None:
            self._queues.finish(job, data)
        elif job:
            self._add_part(job, data)

    def _admit(self, worker: bytes, answer: bytes) -> None:
        if worker in self._idle or worker in self._busy:
            return
        if self._has_keys and not self._router.has_worker_key(worker):
            self._router.send([worker, w.REFUSED, _ONLY_QUERIES.encode()])
        elif self._owner and not answer:
            self._router.send([worker, w.CHALLENGE, self._owner.challenge(worker)])
        elif self._owner and not self._owner.accepts(worker, answer):
            self._router.send([worker, w.REFUSED, _NOT_THE_OWNER.encode()])
        elif not self._is_there(worker):
            self._router.send([worker, w.AGAIN, b""])
        elif self._router.send([worker, w.WELCOME, m.encode(self._settings)]):
            self._idle.append(worker)

    def _add_part(self, job: _WorkerJob, reply: bytes) -> None:
        job.batch = job.batch or LongRequest(job.data)
        if whole := job.batch.add(reply):
            self._queues.finish(job, whole)
        else:
            self._queues.put_back(job)

    def _check_workers(self) -> None:
        self._checked = self._now
        self._queues.drop_abandoned()
        self._idle = list(filter(self._is_there, self._idle))
        for worker, job in list(self._busy.items()):
            if not self._is_there(worker) or self._now - job.since > self._settings.longest_turn:
                del self._busy[worker]
                self._retry(job)
        if self._idle or self._busy:
            self._had_workers = self._now
        while self._queues.waiting and self._now - self._had_workers > limits.WAIT_SECONDS:
            job = self._queues.waiting.popleft()
            self._queues.finish(job, m.refusal(job.data, AsprlError("The service has no workers.", "unavailable")))

    def _is_there(self, worker: bytes) -> bool:
        return self._router.is_connected(worker) and self._router.send([worker + w.HEARTBEAT, w.PROBE])

    def _retry(self, job: _WorkerJob) -> None:
        """Retry each state alone, so that one that kills workers takes no others with it."""
        job.batch = job.batch or LongRequest(job.data)
        if job.batch.retry():
            self._queues.put_back(job)
            return
        fault = m.Fault("worker_died", "A worker died on this state, and so did a second one.")
        serves = fingerprint(self._settings.text) if self._settings.text else ""
        reply = {"v": m.VERSION, "id": job.envelope.id, "results": [{"error": fault}], "serves": serves}
        self._add_part(job, m.encode(reply))
