"""One request at a time to one server, through that server's restarts."""

import logging
import time
from functools import partial
from math import inf
from pathlib import Path
from typing import Self, TypeVar, cast

import zmq

from asprl import limits
from asprl.errors import AsprlError
from asprl.wire.messages import VERSION, Pong, Reply, Request, decode, encode, too_large
from asprl.wire.sockets import HANDSHAKE_FAILED, Socket, connect, deliver, has_message, monitor, new_dealer
from asprl.wire.waiting import spin_until

R = TypeVar("R", bound=Reply)
log = logging.getLogger("asprl")

_PING_MILLISECONDS = 100
ATTEMPTS = 8
"""How often a server may die on one request before that is blamed."""


class Connection:
    """A client's socket. A call blocks until the reply comes, or the server has been silent for `wait` seconds.

    Every request is safe to repeat. So after a silence it pings, and repeats a request
    that the server says it does not hold. Use one connection for each thread.
    """

    def __init__(self, endpoint: str, key: Path | None = None, wait: float = limits.WAIT_SECONDS) -> None:
        self.endpoint = endpoint
        self.wait = wait
        self._key = key
        self._refusals: Socket | None = None
        self._socket = self._open()
        self._longest = inf
        self._last_id = 0
        self._answered = False
        self._refused = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._refusals and not self._refusals.closed:
            self._socket.monitor(None, 0)
            self._refusals.close()
        self._socket.close(linger=100 * self._answered)  # Long enough for a last `send` to leave.

    def hurry(self, seconds: float) -> None:
        """From now on, wait at most this long for a reply, even from a server that is at work on it."""
        self._longest = min(self._longest, seconds)

    def ping(self) -> Pong:
        return self.call(Request(v=VERSION, type="ping"), Pong)

    def call(self, request: Request, shape: type[R]) -> R:
        for _ in range(ATTEMPTS):
            self.send(request)
            reply = self._await(request.id, shape)
            if reply is not None:
                return reply
        raise AsprlError(
            f"The server at {self.endpoint} ended {ATTEMPTS} times while it was answering one request.", "server_died"
        )

    def send(self, request: Request) -> None:
        self._last_id = request.id = self._last_id + 1
        data = encode(request)
        if len(data) > limits.MESSAGE_BYTES:
            raise too_large()
        if not deliver(self._socket, [data]):
            self._reopen()
            deliver(self._socket, [data])

    def _reopen(self) -> None:
        """ZeroMQ never connects again after a refused handshake, but the server's keys may yet change."""
        self._refused = True
        self.close()
        self._socket = self._open()

    def _open(self) -> Socket:
        socket = new_dealer(self.endpoint, self._key)
        if self._key:  # A socket whose key was refused mostly fails to send, but now and then it takes messages still.
            self._refusals = monitor(socket, HANDSHAKE_FAILED)
        connect(socket, self.endpoint)
        socket.rcvtimeo = _PING_MILLISECONDS
        socket.sndhwm = 0
        return socket

    def _await(self, number: int, shape: type[R]) -> R | None:
        """Return the reply to the request with this id, or None if the request was lost."""
        spin_until(partial(has_message, self._socket))
        began = heard = pinged = time.monotonic()
        warned = False
        while True:
            try:
                data = self._socket.recv()
            except zmq.Again:
                now = time.monotonic()
                if now - heard > self.wait or now - began > self._longest:
                    raise self._unavailable() from None
                warned = warned or self._warn(now - heard, now - began)
                if now - pinged > self._ping_interval(now - began):
                    pinged = now
                    if self._refusals and has_message(self._refusals):
                        self._reopen()
                    self.send(Request(v=VERSION, type="ping"))
                continue
            self._answered = True
            self._refused = False
            reply = _reply_in(data, shape, number)
            if reply.id == number:
                if reply.error:
                    raise reply.error.error()
                return cast(R, reply)
            if reply.id > number:  # It answers a ping.
                if reply.error or not decode(data, Pong).pending:
                    return None
                heard = time.monotonic()

    def _ping_interval(self, waited: float) -> float:
        """Pings grow rarer, since a busy server has better things to do."""
        return min(waited / 4, self.wait / 8, 1)

    def _warn(self, silence: float, waited: float) -> bool:
        """Say why nothing happens, if that has lasted long enough. Return whether it has."""
        if silence > min(3, self.wait / 3) and self._answered:
            log.warning("No answer from %s. Waiting up to %g s for it.", self.endpoint, self.wait)
        elif waited > limits.WAIT_SECONDS > silence:
            log.warning("%s has been busy with one request for %.0f s. Waiting on.", self.endpoint, waited)
        else:
            return False
        return True

    def _unavailable(self) -> AsprlError:
        if self._refused:
            return AsprlError(key_mismatch(self.endpoint, self._key), "unavailable")
        about_keys = f"Was {self._key} made for its --keys?" if self._key else "Does it need a --key?"
        hint = "" if self._answered else f" Is `asprl serve` running there? {about_keys}"
        seconds = min(self.wait, self._longest)
        return AsprlError(f"No answer from {self.endpoint} for {seconds:g} s.{hint}", "unavailable")


def _reply_in(data: bytes, shape: type[Reply], number: int) -> Reply:
    """Only a successful reply to the request with this id must have the shape. Of others, return the envelope."""
    try:
        return decode(data, shape)
    except AsprlError:
        reply = decode(data, Reply)
        if reply.id == number and not reply.error:
            raise
        return reply


def key_mismatch(endpoint: str, key: Path | None) -> str:
    """Word a refused handshake."""
    if key is None:
        return f"{endpoint} refused the connection. If it is an asprl server with --keys, pass a key with --key."
    return (
        f"{endpoint} refused the key {key}. It must come from that server's --keys folder, and be listed in "
        "allowed/ there. A server without --keys takes no --key."
    )
