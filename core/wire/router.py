"""A server's socket: where it listens, whom it lets in, and which clients are still there."""

import errno
import ipaddress
import os
import secrets
import socket
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import zmq

from asprl import limits
from asprl.errors import AsprlError
from asprl.wire import keys
from asprl.wire.messages import refusal, too_large
from asprl.wire.sockets import EXAMPLE, Socket, deliver, events_of, has_message, monitor, new_socket
from asprl.wire.waiting import BRIEF_SECONDS, USUAL_SECONDS, spin_until

TICK = 0.1
"""Seconds that `Router.receive` waits for a message."""
_COMMAND_BYTES = 16
_PROBE_SECONDS = 10
"""ZeroMQ greets a caller or hangs up at once. This only bounds the wait, should it do neither."""
_BIND_ADVICE = {
    errno.EADDRINUSE: "Stop that server, or choose another port.",
    errno.EACCES: "Choose a port above 1023, or a path that you may write to.",
    errno.EADDRNOTAVAIL: "Choose an address of this machine.",
    errno.ENODEV: f"Choose an address of this machine, by number. {EXAMPLE}",
}


@dataclass(frozen=True)
class Listener:
    """Where a server listens, and who may connect."""

    endpoint: str
    keys: Path | None = None
    private_network: bool = False
    descriptor: int | None = None
    """A listening socket that the parent opened for itself alone, so that the address outlasts this process."""


class Router:
    """A client is known by its routing id, which is the first frame of its messages."""

    def __init__(self, socket: Socket, events: Socket, is_private: bool) -> None:
        self.socket = socket
        self._spin_seconds = BRIEF_SECONDS if is_private else USUAL_SECONDS
        self.send = partial(deliver, socket)
        self.has_message = partial(has_message, socket)
        self.few = 1
        """While no more than this many peers are sending, it stays awake for their next message."""
        self._senders: deque[bytes] = deque(maxlen=8)
        self._events = events
        self._clients: dict[bytes, str] = {}
        """The right that each client's key gives it, or nothing on a server without keys."""
        self._connections: dict[int, list[bytes]] = {}
        """The clients heard on each open file descriptor."""

    @property
    def endpoint(self) -> str:
        """The endpoint as bound, with the port that a `*` chose."""
        return self.socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def receive(self) -> list[bytes]:
        """Return the frames of the next message, or none after a tick of silence or a message that is too large."""
        recv = self.socket.recv
        if len(set(self._senders)) <= self.few:
            spin_until(self.has_message, self._spin_seconds)
        try:
            client = recv()
        except zmq.Again:
            return []
        self._senders.append(client)
        # A frame knows whether more follow, which is quicker than asking the socket.
        frame = recv(0, False)
        frames = [client, frame.bytes]
        while frame.more:
            frame = recv(0, False)
            frames.append(frame.bytes)
        if client not in self._clients:
            self._register(client, frame)
        # A request alone is measured when it is decoded. A worker's reply, behind its short command, has no limit.
        if len(frames) > 2 and (len(frames) > 3 or len(frames[1]) > _COMMAND_BYTES) and _is_too_large(frames[1:]):
            delimiter = [] if frames[1] else [b""]
            self.send([frames[0], *delimiter, refusal(frames[-1], too_large())])
            return []
        return frames

    def sleep(self) -> None:
        """Use no processor time until a message comes, or a connection opens or closes."""
        zmq.zmq_poll([(self.socket, zmq.POLLIN), (self._events, zmq.POLLIN)], -1)
        self.refresh()

    def refresh(self) -> None:
        """Take note of the connections that have opened and closed."""
        for event, descriptor in events_of(self._events):
            for client in self._connections.pop(descriptor, ()):
                del self._clients[client]
            if event == zmq.EVENT_ACCEPTED:
                self._connections[descriptor] = []

    def is_connected(self, client: bytes) -> bool:
        """Return whether a client was still there at the last `refresh`."""
        return client in self._clients

    def has_worker_key(self, client: bytes) -> bool:
        return self._clients.get(client) == keys.WORK

    def _register(self, client: bytes, frame: zmq.Frame) -> None:
        # ZeroMQ reports a disconnection by file descriptor alone.
        self.refresh()
        descriptor = int(frame.get(zmq.SRCFD))
        if descriptor in self._connections:
            self._connections[descriptor].append(client)
            self._clients[client] = str(frame.get("User-Id")) if self.socket.curve_server else ""


@contextmanager
def listening(listener: Listener) -> Iterator[Router]:
    endpoint = listener.endpoint.replace("//localhost:", "//127.0.0.1:")
    if not (_is_local(endpoint) or listener.keys or listener.private_network):
        raise AsprlError(
            f"{endpoint} can be reached from other machines. Add --keys FOLDER (`asprl keys` makes one), "
            "or --private-network if everyone on that network is trusted."
        )
    with ExitStack() as stack:
        context = zmq.Context()
        stack.callback(context.term)  # As a context manager it would close the socket of the authenticating thread.
        router = stack.enter_context(new_socket(context, zmq.ROUTER, endpoint))
        router.router_mandatory = True
        # ZeroMQ drops an oversized sender without a word, so leave room to answer most with an error.
        router.maxmsgsize = 8 * limits.MESSAGE_BYTES
        router.rcvhwm = limits.QUEUED_REQUESTS
        router.rcvtimeo = int(TICK * 1000)
        events = stack.enter_context(monitor(router, zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED))
        stack.callback(router.monitor, None, 0)
        if listener.keys:
            keys.require_keys(router, listener.keys)
        is_abstract = endpoint.startswith("ipc://@")
        if listener.descriptor is not None:
            router.use_fd = listener.descriptor
            if is_abstract:  # Such a socket has no permissions, but the kernel says who connects.
                if not can_turn_users_away():
                    raise AsprlError(f"Cannot listen at {endpoint}: this ZeroMQ would let other users in.")
                router.set(zmq.IPC_FILTER_UID, os.geteuid())
        elif endpoint.startswith("ipc://") and not is_abstract:
            path = Path(endpoint.removeprefix("ipc://"))
            _refuse_if_taken(path)
            stack.callback(path.unlink, missing_ok=True)
        try:
            router.bind(endpoint)
        except zmq.ZMQError as error:
            number = error.errno or 0
            way_out = _BIND_ADVICE.get(number, EXAMPLE)
            raise AsprlError(f"Cannot listen at {endpoint}: {zmq.strerror(number)}. {way_out}") from None
        yield Router(router, events, listener.descriptor is not None)


@cache
def can_turn_users_away() -> bool:
    """Return whether ZeroMQ keeps other users out of an abstract socket.

    Its option for that is deprecated, and one day may be refused or ignored. So this calls a socket that admits
    only someone else, and sees whether it hangs up.
    """
    name = f"asprl-probe-{secrets.token_hex(8)}"
    try:
        with zmq.Context() as context, context.socket(zmq.ROUTER) as router, socket.socket(socket.AF_UNIX) as caller:
            router.set(zmq.IPC_FILTER_UID, 1 if os.geteuid() == 0 else 0)
            router.bind(f"ipc://@{name}")
            caller.settimeout(_PROBE_SECONDS)
            caller.connect(f"\0{name}")
            return caller.recv(1) == b""
    except (AttributeError, OSError, zmq.ZMQError):
        return False


def _is_too_large(frames: list[bytes]) -> bool:
    return len(frames) > limits.MESSAGE_FRAMES or sum(map(len, frames)) > limits.MESSAGE_BYTES


def _is_local(endpoint: str) -> bool:
    scheme, separator, address = endpoint.partition("://")
    host, _, port = address.rpartition(":")
    is_port = port == "*" or (port.isdecimal() and int(port) < 2**16)
    if not separator or not (scheme == "ipc" or (scheme == "tcp" and host and is_port)):
        raise AsprlError(f"Cannot listen at {endpoint}. {EXAMPLE}")
    try:
        return scheme == "ipc" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def _refuse_if_taken(path: Path) -> None:
    """ZeroMQ would silently delete whatever is at an ipc path."""
    with socket.socket(socket.AF_UNIX) as probe:
        if path.exists() and (not path.is_socket() or probe.connect_ex(str(path)) == 0):
            raise AsprlError(f"Cannot listen at ipc://{path}: it is already in use. Choose another path.")
