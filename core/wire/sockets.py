"""Opening sockets, with the settings that keep them from hanging, leaking or letting strangers in."""

import ipaddress
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import zmq

from asprl import limits
from asprl.errors import AsprlError
from asprl.wire.keys import AllowedClients, read_key

Socket: TypeAlias = "zmq.Socket[bytes]"
_EXAMPLE = "An endpoint looks like tcp://127.0.0.1:5555."


@dataclass(frozen=True)
class Listener:
    """Where a server listens, and who may connect."""

    endpoint: str
    keys: Path | None = None
    private_network: bool = False
    descriptor: int | None = None
    """A listening socket that the parent opened, so that its port outlasts this process."""


@contextmanager
def listening(listener: Listener) -> Iterator[Socket]:
    endpoint = listener.endpoint.replace("//localhost:", "//127.0.0.1:")
    if not (_is_local(endpoint) or listener.keys or listener.private_network):
        raise AsprlError(
            f"{endpoint} can be reached from other machines. Add --keys FOLDER (`asprl keys` makes one), "
            "or --private-network if everyone on that network is trusted."
        )
    with ExitStack() as stack:
        context = stack.enter_context(zmq.Context())
        router = stack.enter_context(_socket(context, zmq.ROUTER))
        router.router_mandatory = True
        # ZeroMQ drops an oversized sender without a word, so leave room to answer most with an error.
        router.maxmsgsize = 8 * limits.MESSAGE_BYTES
        router.rcvhwm = limits.QUEUED_REQUESTS
        if listener.keys:
            from zmq.auth.thread import ThreadAuthenticator

            router.curve_secretkey = read_key(listener.keys / "server.key").secret.encode()
            router.curve_server = True
            authenticator = ThreadAuthenticator(context)
            authenticator.start()
            stack.callback(authenticator.stop)
            authenticator.configure_curve_callback(credentials_provider=AllowedClients(listener.keys))
        if listener.descriptor is not None:
            router.use_fd = listener.descriptor
            if endpoint.startswith("ipc://@"):  # An abstract socket has no permissions, but the kernel names the peer.
                router.set(zmq.IPC_FILTER_UID, os.geteuid())
        elif endpoint.startswith("ipc://") and not endpoint.startswith("ipc://@"):
            path = Path(endpoint.removeprefix("ipc://"))
            _refuse_if_taken(path)
            stack.callback(path.unlink, missing_ok=True)
        try:
            router.bind(endpoint)
        except zmq.ZMQError as error:
            way_out = "Stop that server, or choose another port." if error.errno == zmq.EADDRINUSE else _EXAMPLE
            raise AsprlError(f"Cannot listen at {endpoint}: {zmq.strerror(error.errno or 0)}. {way_out}") from None
        yield router


def connected(endpoint: str, key: Path | None = None) -> Socket:
    dealer = _socket(zmq.Context.instance(), zmq.DEALER)
    dealer.reconnect_ivl = 20
    dealer.reconnect_ivl_max = 200
    if key:
        keys = read_key(key)
        dealer.curve_publickey = keys.public.encode()
        dealer.curve_secretkey = keys.secret.encode()
        dealer.curve_serverkey = keys.server.encode()
    try:
        dealer.connect(endpoint)
    except zmq.ZMQError as error:
        dealer.close()
        raise AsprlError(f"Cannot connect to {endpoint}: {zmq.strerror(error.errno or 0)}. {_EXAMPLE}") from None
    return dealer


def endpoint_of(router: Socket) -> str:
    """Return the endpoint as bound, with the port that a `*` chose."""
    return router.getsockopt_string(zmq.LAST_ENDPOINT)


def receive(router: Socket) -> list[bytes]:
    """Return the frames of the next message. This takes half the time of pyzmq's recv_multipart."""
    frames = [router.recv(copy=False)]
    while frames[-1].more:
        frames.append(router.recv(copy=False))
    return [frame.bytes for frame in frames]


def deliver(router: Socket, frames: list[bytes]) -> bool:
    """Send without ever waiting. Return whether the peer is there and reading."""
    try:
        for frame in frames[:-1]:
            router.send(frame, _MORE)
        router.send(frames[-1], _LAST)
    except zmq.ZMQError:
        return False
    return True


# Plain integers: pyzmq's send_multipart spends longer on its flag enums than on sending.
_LAST = int(zmq.DONTWAIT)
_MORE = int(zmq.DONTWAIT | zmq.SNDMORE)


def _socket(context: "zmq.Context[Socket]", kind: int) -> Socket:
    opened = context.socket(kind)
    opened.linger = 0
    # Notices a host that vanished without closing its connections.
    opened.tcp_keepalive = 1
    opened.tcp_keepalive_idle = 10
    opened.tcp_keepalive_intvl = 5
    opened.tcp_keepalive_cnt = 3
    return opened


def _is_local(endpoint: str) -> bool:
    scheme, separator, address = endpoint.partition("://")
    if not separator or scheme not in ("tcp", "ipc"):
        raise AsprlError(f"Cannot listen at {endpoint}. {_EXAMPLE}")
    try:
        return scheme == "ipc" or ipaddress.ip_address(address.rpartition(":")[0]).is_loopback
    except ValueError:
        return False


def _refuse_if_taken(path: Path) -> None:
    """ZeroMQ would silently delete whatever is at an ipc path."""
    with socket.socket(socket.AF_UNIX) as probe:
        if path.exists() and (not path.is_socket() or probe.connect_ex(str(path)) == 0):
            raise AsprlError(f"Cannot listen at ipc://{path}: it is already in use. Choose another path.")
