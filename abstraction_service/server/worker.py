"""A worker process. It holds nothing of value, so it may be killed, and ends itself when in trouble."""

import logging
import os
import resource
import sys
import time
from pathlib import Path

import zmq

from asprl import watchdog
from asprl.abstraction_service.server.requests import Answerer
from asprl.abstraction_service.server.workforce import DONE, JOB, JOIN, LAST, WELCOME, Terms
from asprl.errors import AsprlError
from asprl.processes import follow_parent, relax_garbage_collection
from asprl.wire import messages as m
from asprl.wire.sockets import connected, deliver, receive

_RETIRE_MEGABYTES = 450
"""clingo never frees a symbol, so a worker that has grown this large makes way for a new one."""


class Worker:
    def __init__(self, endpoint: str, key: Path | None) -> None:
        self._socket = connected(endpoint, key)
        self._socket.rcvtimeo = 250
        self._request = b""
        self._terms: Terms | None = None

    def run(self) -> None:
        weighed = time.monotonic()
        deliver(self._socket, [JOIN, b""])
        while True:
            try:
                command, data = receive(self._socket)
            except zmq.Again:
                deliver(self._socket, [JOIN, b""])  # The broker may have been restarted.
                continue
            if command == WELCOME:
                self._agree(m.decode(data, Terms))
            elif command == JOB:
                reply = self._work(data)
                if time.monotonic() - weighed > 1:
                    weighed = time.monotonic()
                    if watchdog.resident_megabytes() > _RETIRE_MEGABYTES:
                        self._leave(reply)
                deliver(self._socket, [DONE, reply])

    def _agree(self, terms: Terms) -> None:
        if self._terms is None:
            self._terms = terms
            self._answerer = Answerer(terms.solver, terms.text)
            watchdog.watch(lambda error: self._leave(m.refusal(self._request, error)), terms.seconds, terms.megabytes)
            if sys.platform == "linux":  # A backstop for one huge allocation, which the watchdog would see too late.
                ceiling = (2 * terms.megabytes + 1536) << 20
                hard = resource.getrlimit(resource.RLIMIT_AS)[1]
                resource.setrlimit(resource.RLIMIT_AS, (ceiling if hard < 0 else min(ceiling, hard), hard))
            relax_garbage_collection()
        elif terms != self._terms:
            os._exit(0)

    def _work(self, data: bytes) -> bytes:
        self._request = data
        try:
            return self._answerer.answer(data)
        except MemoryError:
            self._leave(m.refusal(data, AsprlError("A solve ran out of memory.", "memory_limit")))
            raise
        except Exception as error:
            logging.getLogger("asprl").exception("A request failed.")
            return m.refusal(data, AsprlError(f"The solver failed: {error!r}", "internal"))

    def _leave(self, reply: bytes) -> None:
        deliver(self._socket, [LAST, reply])
        self._socket.close(linger=2000)
        zmq.Context.instance().term()
        os._exit(0)


if __name__ == "__main__":
    follow_parent()
    Worker(sys.argv[1], Path(sys.argv[2]) if len(sys.argv) > 2 else None).run()
