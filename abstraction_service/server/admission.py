"""Who may join a service as a worker, and so answer other clients' questions."""

import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from asprl.errors import AsprlError
from asprl.files import state_folder

VARIABLE = "ASPRL_WORKER_SECRET"


class OwnerCheck:
    """A service without keys knows its owner's workers by a shared secret, which never crosses the wire."""

    def __init__(self) -> None:
        self._secret = worker_secret()
        self._salt = secrets.token_bytes(16)

    def challenge(self, worker: bytes) -> bytes:
        return hmac.digest(self._salt, worker, "sha256")

    def accepts(self, worker: bytes, answer: bytes) -> bool:
        with suppress(AsprlError):  # The file may have been deleted, and made anew by the worker.
            self._secret = worker_secret()
        return hmac.compare_digest(answer, answer_to(self.challenge(worker), self._secret))


def answer_to(challenge: bytes, secret: bytes) -> bytes:
    return hmac.digest(secret, challenge, "sha256")


def worker_secret() -> bytes:
    """Return the secret from the environment, or else from a file that only this user can read, made on first use."""
    if given := os.environb.get(VARIABLE.encode(), b"").strip():
        return given
    with suppress(OSError, RuntimeError):
        if secret := _kept_at(state_folder() / "worker-secret"):
            return secret
    with suppress(OSError):  # For a user without a home folder.
        if secret := _kept_at(Path(f"/tmp/asprl-{os.geteuid()}-worker-secret")):
            return secret
    raise AsprlError(f"Cannot keep a private file in ~/.local/state/asprl. Set {VARIABLE} to a long random text.")


def _create(path: Path) -> None:
    """Of several processes that start at once, the first wins, and none sees half a file."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
        print(secrets.token_hex(32), file=draft, flush=True)
        os.link(draft.name, path)


def _kept_at(path: Path) -> bytes:
    """Return the secret in a file, or nothing if another user put the file there."""
    if not os.path.lexists(path):
        _create(path)
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        status = os.fstat(file.fileno())
        if status.st_uid != os.geteuid():
            return b""
        if status.st_mode & 0o077:
            raise AsprlError(f"Other users can read {path}. Delete it, or run: chmod 600 {path}")
        return file.read().strip()
