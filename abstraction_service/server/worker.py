"""A worker process. It holds nothing of value, so it may be killed, and ends itself when in trouble."""

import logging
import os
import secrets
import signal
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import NoReturn

import zmq

from asprl import watchdog
from asprl.abstraction_service.server import workers as w
from asprl.abstraction_service.server.admission import answer_to, worker_secret
from asprl.abstraction_service.server.requests import Answerer
from asprl.errors import AsprlError
from asprl.processes import follow_parent, relax_garbage_collection
from asprl.wire import messages as m
from asprl.wire.connection import key_mismatch
from asprl.wire.sockets import HANDSHAKE_FAILED, connect, deliver, events_of, monitor, new_dealer

log = logging.getLogger("asprl")

_RETIRE_MEGABYTES = 450
"""clingo never frees a symbol, so a worker that has grown this large makes way for a new one."""
_SILENCE_MILLISECONDS = 8000


class _Link:
    """A worker's connections to a broker. Once either breaks, a new link takes their place."""

    def __init__(self, endpoint: str, key: Path | None) -> None:
        name = secrets.token_hex(8).encode()  # Nobody can guess it, and so pass for this worker.
        self.socket, self._heartbeats = new_dealer(endpoint, key), new_dealer(endpoint, key)
        self.socket.routing_id, self._heartbeats.routing_id = name, name + w.HEARTBEAT
        self.socket.rcvtimeo = 50
        self._heartbeats.conflate = True  # Nobody reads the broker's probes.
        self._heartbeats.heartbeat_ivl = 1000
        self._heartbeats.heartbeat_ttl = self._heartbeats.heartbeat_timeout = _SILENCE_MILLISECONDS
        sockets = (self._heartbeats, self.socket)
        self._monitors = [monitor(socket, zmq.EVENT_DISCONNECTED | HANDSHAKE_FAILED) for socket in sockets]
        for socket in sockets:
            connect(socket, endpoint)

    def wait(self) -> list[int]:
        """Wait for a message or a break. Return the events of a break."""
        zmq.zmq_poll([(socket, zmq.POLLIN) for socket in (self.socket, *self._monitors)], -1)
        return [event for receiver in self._monitors for event, _ in events_of(receiver)]

    def close(self) -> None:
        for socket in (self.socket, self._heartbeats):
            socket.monitor(None, 0)
            socket.close()
        for receiver in self._monitors:
            receiver.close()


class Worker:
    def __init__(self, endpoint: str, key: Path | None) -> None:
        self._endpoint, self._key = endpoint, key
        self._request = b""
        self._settings: w.ServiceSettings | None = None
        self._alarm_set = 0.0
        self._weighed = time.monotonic()

    def run(self) -> None:
        told = None
        while True:
            try:
                with closing(_Link(self._endpoint, self._key)) as self._link:
                    self._serve()
                told = None
                time.sleep(0.05)
            except AsprlError as error:
                if str(error) != told:
                    told = str(error)
                    log.warning("Cannot join %s, and will keep trying. %s", self._endpoint, told)
                time.sleep(1)

    def _serve(self) -> None:
        """Work until the link breaks."""
        socket, joined = self._link.socket, False
        deliver(socket, [w.JOIN, b""])
        while True:
            try:
                command = socket.recv()
            except zmq.Again:
                self._rest()
                if events := self._link.wait():
                    if not joined and any(event & HANDSHAKE_FAILED for event in events):
                        raise AsprlError(key_mismatch(self._endpoint, self._key)) from None
                    return
                continue
            data = socket.recv() if command in w.TO_WORKERS else b""
            if command == w.JOB:
                self._work(data)
            elif command == w.CHALLENGE:
                deliver(socket, [w.JOIN, answer_to(data, worker_secret())])
            elif command == w.AGAIN:
                time.sleep(0.01)
                deliver(socket, [w.JOIN, b""])
            elif command == w.WELCOME:
                joined = True
                self._adopt(m.decode(data, w.ServiceSettings))
            elif command == w.REFUSED:
                raise AsprlError(data.decode(errors="replace"))
            else:
                raise AsprlError("That is no abstraction service, or one of another version of asprl.")

    def _adopt(self, settings: w.ServiceSettings) -> None:
        if self._settings is None:
            self._settings = settings
            watchdog.watch(lambda e: self._leave(m.refusal(self._request, e)), settings.seconds, settings.megabytes)
            self._answerer = Answerer(settings.solver, settings.text)
            watchdog.cap_address_space(settings.megabytes)
            relax_garbage_collection()
        elif settings != self._settings:
            os._exit(0)

    def _work(self, data: bytes) -> None:
        assert self._settings
        self._request = data
        if (now := time.monotonic()) - self._alarm_set > 1:
            self._alarm_set = now
            watchdog.awake.set()
            # The kernel ends a worker that the broker has given up, even one whose threads can no longer run.
            signal.alarm(min(int(self._settings.longest_turn) + 2, 2**31 - 1))
        try:
            reply, is_whole = self._answerer.take_turn(data)
        except MemoryError:
            self._leave(m.refusal(data, AsprlError("A solve ran out of memory.", "memory_limit")))
        if (now := time.monotonic()) - self._weighed > 1:
            self._weighed = now
            if watchdog.resident_megabytes() > _RETIRE_MEGABYTES:
                self._leave(reply)
        deliver(self._link.socket, [w.DONE if is_whole else w.PART, reply])

    def _rest(self) -> None:
        """Switch off what watches over a job, so that an idle worker never wakes."""
        signal.alarm(0)
        watchdog.awake.clear()
        self._alarm_set = 0.0

    def _leave(self, reply: bytes) -> NoReturn:
        deliver(self._link.socket, [w.LAST, reply])
        self._link.socket.poll(_SILENCE_MILLISECONDS)  # Leaving before the broker's answer could look like a death.
        os._exit(0)


if __name__ == "__main__":
    follow_parent()
    Worker(sys.argv[1], Path(sys.argv[2]) if len(sys.argv) > 2 else None).run()
