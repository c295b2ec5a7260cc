"""Opening sockets, with the settings that keep them from hanging or leaking, and moving frames through them."""

import struct
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TypeAlias

import zmq
import zmq.backend

from asprl.errors import AsprlError
from asprl.wire.keys import read_key

Socket: TypeAlias = "zmq.Socket[bytes]"
EXAMPLE = "An endpoint looks like tcp://127.0.0.1:5555."
HANDSHAKE_FAILED = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL

# pyzmq's own send and send_multipart spend longer on their options and flag enums than on sending.
_send = zmq.backend.Socket.send
_option = zmq.backend.Socket.get
_EVENTS, _READABLE = int(zmq.EVENTS), int(zmq.POLLIN)
_LAST = int(zmq.DONTWAIT)
_MORE = int(zmq.DONTWAIT | zmq.SNDMORE)
_monitors = count()


def new_socket(context: "zmq.Context[Socket]", kind: int, endpoint: str) -> Socket:
    socket = context.socket(kind)
    socket.linger = 0
    socket.ipv6 = "//[" in endpoint  # Otherwise a name such as localhost could resolve to where nobody listens.
    # These notice a host that vanished without closing its connections: when idle, and with data on its way.
    socket.tcp_keepalive = 1
    socket.tcp_keepalive_idle = 10
    socket.tcp_keepalive_intvl = 5
    socket.tcp_keepalive_cnt = 3
    socket.tcp_maxrt = 25_000
    return socket


def new_dealer(endpoint: str, key: Path | None) -> Socket:
    """Return a client's socket that is yet to `connect`."""
    keys = read_key(key) if key else None
    dealer = new_socket(zmq.Context.instance(), zmq.DEALER, endpoint)
    dealer.reconnect_ivl = 20
    dealer.reconnect_ivl_max = 200
    # A restarted server may have a new address. The kernel would call the old one for a minute or more.
    dealer.connect_timeout = 2_000
    dealer.handshake_ivl = 5_000  # A handshake that stalls is begun again well before a client gives up.
    if keys:
        dealer.curve_publickey = keys.public.encode()
        dealer.curve_secretkey = keys.secret.encode()
        dealer.curve_serverkey = keys.server.encode()
    return dealer


def connect(dealer: Socket, endpoint: str) -> Socket:
    try:
        dealer.connect(endpoint)
    except zmq.ZMQError as error:
        dealer.close()
        raise AsprlError(f"Cannot connect to {endpoint}: {zmq.strerror(error.errno or 0)}. {EXAMPLE}") from None
    return dealer


def connected(endpoint: str, key: Path | None = None) -> Socket:
    return connect(new_dealer(endpoint, key), endpoint)


def monitor(socket: Socket, events: int) -> Socket:
    """Return a socket that receives these events of another. Its queue has no bound, as a full one would stall both."""
    address = f"inproc://events-{next(_monitors)}"
    socket.monitor(address, events)
    receiver: Socket = socket.context.socket(zmq.PAIR)
    receiver.linger = receiver.rcvhwm = 0
    receiver.connect(address)
    return receiver


def events_of(receiver: Socket) -> Iterator[tuple[int, int]]:
    """Yield the events that wait at a `monitor`, each with its value, such as a file descriptor."""
    while receiver.poll(0):
        yield struct.unpack("=HI", receiver.recv_multipart()[0])


def has_message(socket: Socket) -> bool:
    return bool(_option(socket, _EVENTS) & _READABLE)  # type: ignore[operator]


def deliver(socket: Socket, frames: list[bytes]) -> bool:
    """Send without ever waiting. Return whether the peer is there and reading."""
    try:
        for frame in frames[:-1]:
            _send(socket, frame, _MORE)
        _send(socket, frames[-1], _LAST)
    except zmq.ZMQError:
        return False
    return True
