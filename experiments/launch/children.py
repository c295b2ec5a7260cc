"""Starting a service for this command alone."""

import secrets
import socket
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from tempfile import TemporaryDirectory

from asprl.processes import Child


def start_service(service: str, options: Sequence[str], stack: ExitStack) -> str:
    """Keep `asprl serve SERVICE OPTIONS` running until `stack` closes. Return its private endpoint."""
    # Holding the listening socket here keeps the address ours while the child restarts.
    listener, endpoint = _private_listener(stack)
    stack.enter_context(listener).setblocking(False)
    arguments = ["serve", service, "--bind", endpoint, "--descriptor", str(listener.fileno()), *options]
    stack.enter_context(Child("asprl.cli", arguments, [listener.fileno()]))
    return endpoint


def _private_listener(stack: ExitStack) -> tuple[socket.socket, str]:
    """Linux has abstract sockets, which leave no file; their server turns other users away."""
    if sys.platform == "linux":
        name = f"asprl-{secrets.token_hex(8)}"
        return socket.create_server(f"\0{name}", family=socket.AF_UNIX), f"ipc://@{name}"
    path = f"{stack.enter_context(TemporaryDirectory(prefix='asprl-'))}/socket"
    return socket.create_server(path, family=socket.AF_UNIX), f"ipc://{path}"
