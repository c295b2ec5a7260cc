"""Starting a service for this command alone."""

import os
import secrets
import socket
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from tempfile import TemporaryDirectory, gettempdir

from asprl.processes import Child
from asprl.wire.router import can_turn_users_away

_LONGEST_TMPDIR = 80
"""Bytes. On macOS a socket's path has at most 103, and its own folder and name take 22."""


def start_service(service: str, options: Sequence[str], stack: ExitStack) -> str:
    """Keep `asprl serve SERVICE OPTIONS` running until `stack` closes. Return its private endpoint."""
    # Holding the listening socket here keeps the address ours while the child restarts.
    address = _private_address(stack)
    listener = stack.enter_context(socket.socket(socket.AF_UNIX))
    listener.bind(address)
    listener.listen()
    listener.setblocking(False)
    endpoint = "ipc://" + address.replace("\0", "@")
    arguments = ["serve", service, "--bind", endpoint, "--descriptor", str(listener.fileno()), *options]
    stack.enter_context(Child("asprl.cli", arguments, [listener.fileno()]))
    return endpoint


def _private_address(stack: ExitStack) -> str:
    """Return an abstract address, which leaves no file, or else a path in a folder that no other user may enter."""
    if sys.platform == "linux" and can_turn_users_away():
        return f"\0asprl-{secrets.token_hex(8)}"
    parent = gettempdir() if len(os.fsencode(gettempdir())) <= _LONGEST_TMPDIR else "/tmp"
    return f"{stack.enter_context(TemporaryDirectory(prefix='asprl-', dir=parent))}/socket"
