"""Talking to servers as other people's programs and other users do."""

import os
import subprocess
import sys
from contextlib import suppress

import msgpack
import psutil
import pytest

from asprl.wire.sockets import connected

only_as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")

_AS_ANOTHER_USER = """
import encodings.utf_8_sig, os, sys
from asprl.abstraction_service.server.worker import Worker
from asprl.wire.connection import Connection

endpoint, nobody = sys.argv[1], 2_000_000 + os.getpid()
os.setgroups([])
os.setgid(nobody)
os.setuid(nobody)
"""


def as_another_user(code, endpoint):
    """Start Python code under a user id that nobody has. It loads asprl first, as that user may not read it."""
    command = [sys.executable, "-P", "-c", _AS_ANOTHER_USER + code, endpoint]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def code_for(endpoint, message):
    """Return the error code of a request or of its first result, if there is one."""
    with connected(endpoint) as socket:
        socket.rcvtimeo = 30_000
        socket.send(message if isinstance(message, bytes) else msgpack.packb({"v": 1, **message}))
        reply = msgpack.unpackb(socket.recv())
    return (reply if "error" in reply else reply["results"][0]).get("error", {}).get("code")


def workers_of(server):
    found = []
    for child in server.process.children():
        with suppress(psutil.Error):
            if "asprl.abstraction_service.server.worker" in child.cmdline():
                found.append(child)
    return found
