"""One request at a time to one server, through that server's restarts."""

import logging
import time
from pathlib import Path
from typing import Self, TypeVar, cast

import zmq

from asprl import limits
from asprl.errors import AsprlError
from asprl.wire.interleaving import give_way
from asprl.wire.messages import VERSION, Pong, Reply, Request, decode, encode
from asprl.wire.sockets import connected

R = TypeVar("R", bound=Reply)
log = logging.getLogger("asprl")

_PING_MILLISECONDS = 100
_ATTEMPTS = 20


class Connection:
    """Blocks until the reply comes, or until the server has been silent for `wait` seconds.

    Every request is safe to repeat. So after a silence it pings, and repeats a request
    that the server says it does not hold. Use one connection for each thread.
    """

    def __init__(self, endpoint: str, key: Path | None = None, wait: float = limits.WAIT_SECONDS) -> None:
        self.endpoint = endpoint
        self.wait = wait
        self._socket = connected(endpoint, key)
        self._socket.rcvtimeo = _PING_MILLISECONDS
        self._socket.sndhwm = 0
        self._last_id = 0
        self._answered = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close(linger=100 * self._answered)  # Long enough for a last `send` to leave.

    def ping(self) -> Pong:
        return self.call(Request(v=VERSION, type="ping"), Pong)

    def call(self, request: Request, shape: type[R]) -> R:
        for _ in range(_ATTEMPTS):
            self.send(request)
            if (reply := self._await(request.id, shape)) is not None:
                return reply
        raise AsprlError(f"The server at {self.endpoint} lost one request {_ATTEMPTS} times.", "unavailable")

    def send(self, request: Request) -> None:
        self._last_id = request.id = self._last_id + 1
        data = encode(request)
        if len(data) > limits.MESSAGE_BYTES:
            raise AsprlError(f"A request may have at most {limits.MESSAGE_BYTES:,} bytes.", "too_large")
        self._socket.send(data)

    def _await(self, number: int, shape: type[R]) -> R | None:
        """Return the reply to a request, or nothing if the request was lost."""
        give_way(self._socket)
        silent_since, warned = time.monotonic(), False
        while True:
            try:
                data = self._socket.recv()
            except zmq.Again:
                silence = time.monotonic() - silent_since
                if silence > self.wait:
                    raise self._unavailable() from None
                if silence > min(3, self.wait / 3) and self._answered and not warned:
                    log.warning("No answer from %s. Waiting up to %g s for it.", self.endpoint, self.wait)
                    warned = True
                self.send(Request(v=VERSION, type="ping"))
                continue
            self._answered = True
            try:
                reply: Reply = decode(data, shape)
            except AsprlError:
                reply = decode(data, Reply)
                if reply.id == number and not reply.error:
                    raise
            if reply.id == number:
                if reply.error:
                    raise reply.error.error()
                return cast(R, reply)
            if reply.id > number:
                if reply.error or not decode(data, Pong).pending:
                    return None
                silent_since = time.monotonic()

    def _unavailable(self) -> AsprlError:
        hint = "" if self._answered else " Is `asprl serve` running there? Does it need a --key?"
        return AsprlError(f"No answer from {self.endpoint} for {self.wait:g} s.{hint}", "unavailable")
