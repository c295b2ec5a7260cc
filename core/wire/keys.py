"""CURVE keys: a folder for the server, and one file to hand to each client."""

import os
import re
from pathlib import Path
from typing import Annotated

import msgspec
import zmq

from asprl.errors import AsprlError
from asprl.files import read_text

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


def make_keys(folder: Path, clients: list[str]) -> list[Path]:
    """Make the server's key if there is none, and allow a new key for each client. Return the new files."""
    for name in clients:
        if name == "server" or not re.fullmatch(r"\w[\w.-]*", name):
            raise AsprlError(f"{name!r} cannot name a client: use letters and digits, and not 'server'.")
        if (folder / f"{name}.key").exists() or clients.count(name) > 1:
            raise AsprlError(f"{folder} already has a key for {name}. Choose another name.")
    (folder / "allowed").mkdir(parents=True, exist_ok=True)
    server = folder / "server.key"
    # The server is allowed too, because its own workers connect with its key.
    names = clients if server.exists() else ["server", *clients]
    for name in names:
        public, secret = (key.decode() for key in zmq.curve_keypair())
        key = Key(public, secret, public if name == "server" else read_key(server).public)
        with open(os.open(folder / f"{name}.key", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(msgspec.json.encode(key))
        (folder / "allowed" / name).write_text(f"{public}\n")
    return [folder / f"{name}.key" for name in names]


class AllowedClients:
    """Reads the list at each connection, so that adding or deleting a file needs no restart."""

    def __init__(self, folder: Path) -> None:
        self._allowed = folder / "allowed"

    def callback(self, domain: str, key: bytes) -> bool:
        return any(file.read_bytes().strip() == key for file in self._allowed.iterdir() if file.is_file())
