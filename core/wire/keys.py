"""CURVE keys: a folder for the server, and one file to hand to each client."""

import logging
import os
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec
import zmq
from zmq.utils import z85

from asprl.errors import AsprlError, cause_of
from asprl.files import read_text

log = logging.getLogger("asprl")

QUERY, WORK = "query", "work"
"""The rights of a key. Whoever may work may also query."""
_Z85 = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-zA-Z.:+=^!/*?&<>()\[\]{}@%$#-]{40}$")]


class Key(msgspec.Struct):
    public: _Z85
    secret: _Z85
    server: _Z85
    """The public key of the server that this key opens."""


def read_key(path: str | Path) -> Key:
    try:
        return msgspec.json.decode(read_text(path), type=Key)
    except msgspec.DecodeError as error:
        raise AsprlError(f"{path} is not a key made by `asprl keys`: {error}.") from None


def make_keys(folder: Path, clients: Sequence[str], workers: Sequence[str] = ()) -> list[Path]:
    """Make the server's key if there is none, and allow a new key for each name. Return the new files."""
    names = [*clients, *workers]
    for name in names:
        if name == "server" or not re.fullmatch(r"\w[\w.-]*", name):
            raise AsprlError(f"{name!r} cannot name a client: use letters and digits, and not 'server'.")
        if (folder / f"{name}.key").exists() or names.count(name) > 1:
            raise AsprlError(f"{folder} already has a key for {name}. Choose another name.")
    (folder / "allowed").mkdir(parents=True, exist_ok=True)
    server = folder / "server.key"
    if not server.exists():
        names.insert(0, "server")  # It is allowed too, because the server's own workers connect with its key.
    for name in names:
        public, secret = (key.decode() for key in zmq.curve_keypair())
        key = Key(public, secret, public if name == "server" else read_key(server).public)
        with open(os.open(folder / f"{name}.key", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(msgspec.json.encode(key))
        (folder / "allowed" / name).write_text(f"{public} {QUERY if name in clients else WORK}\n")
    return [folder / f"{name}.key" for name in names]


def require_keys(router: "zmq.Socket[bytes]", folder: Path) -> None:
    """Let in only the keys that `folder` allows, for as long as the router's context lasts.

    The messages of a connection carry its right as their `User-Id`.
    """
    router.curve_secretkey = read_key(folder / "server.key").secret.encode()
    router.curve_server = True
    handler = router.context.socket(zmq.REP)
    handler.linger = 0
    handler.bind("inproc://zeromq.zap.01")
    threading.Thread(target=_authenticate, args=(handler, folder / "allowed"), daemon=True).start()


def _authenticate(handler: "zmq.Socket[bytes]", allowed: Path) -> None:
    """Answer ZeroMQ's question about each new connection (RFC 27). The list is read anew, so edits need no restart."""
    warned = False
    with handler, suppress(zmq.ContextTerminated):
        while True:
            version, number, *_, public = handler.recv_multipart()
            try:
                right, warned = _right_of(z85.encode(public), allowed), False
            except OSError as error:
                if not warned:
                    log.warning("Cannot read %s: %s. Nobody new is let in until it is back.", allowed, cause_of(error))
                right, warned = "", True
            handler.send_multipart([version, number, b"200" if right else b"400", b"", right.encode(), b""])


def _right_of(public: bytes, allowed: Path) -> str:
    for file in sorted(allowed.iterdir()):
        with suppress(OSError):  # One unreadable entry must not shut out the other clients.
            words = file.read_bytes().split() if file.is_file() else []
            if words[:1] == [public]:
                return WORK if words[1:] in ([], [WORK.encode()]) else QUERY
    return ""
