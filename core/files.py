"""Reading what users write, and writing what must never be left half done."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from asprl.errors import AsprlError, cause_of


def read_text(path: str | Path, errors: str = "strict") -> str:
    """Return a UTF-8 file's text, or standard input's for `-`, with plain newlines and no byte-order mark."""
    source = sys.stdin.fileno() if path == "-" else path
    try:
        with open(source, encoding="utf-8-sig", errors=errors, closefd=path != "-") as file:
            return file.read()
    except OSError as error:
        raise AsprlError(f"Cannot read {path}: {cause_of(error)}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise AsprlError(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def write_atomically(path: Path, data: bytes) -> None:
    """Leave either the old content or the new, even after a crash or on a full disk."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_output(path: Path, data: bytes, mark: bytes) -> None:
    """Write a file that holds `mark`, which only asprl's files of its kind do. Refuse to replace any other."""
    require_replaceable(path, mark)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data)


def require_replaceable(path: Path, mark: bytes) -> None:
    if path.exists() and (not path.is_file() or (path.stat().st_size and mark not in path.read_bytes())):
        raise AsprlError(f"{path} exists, and asprl did not make it. Choose another name.")


class Ledger:
    """What asprl has written to a place, for files whose format has no room for a mark, such as plans and tables.

    It is kept in the state folder, and holds a digest of each file's path and content. So an edited file is the user's.
    """

    def __init__(self, place: Path) -> None:
        self._file: Path | None = None
        self._entries: set[str] = set()
        with suppress(OSError, RuntimeError):  # Without a home folder, nothing counts as asprl's.
            self._file = state_folder() / "written" / _entry(place, b"")
            self._entries = set(self._file.read_text("ascii", "replace").split())

    def is_empty(self) -> bool:
        return not self._entries

    def require_replaceable(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path.exists() and not (path.is_file() and _entry(path, path.read_bytes()) in self._entries):
                raise AsprlError(
                    f"{path} exists, and asprl did not make it, or it has been edited. Move it, or write elsewhere."
                )

    def write(self, path: Path, data: bytes) -> None:
        """The entry comes first, so that a crash leaves no file of asprl's that it does not know."""
        entry = _entry(path, data)
        if self._file and entry not in self._entries:
            with suppress(OSError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                with self._file.open("a", encoding="ascii") as file:
                    file.write(f"{entry}\n")
        self._entries.add(entry)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)


def _entry(path: Path, data: bytes) -> str:
    return sha256(bytes(path.resolve()) + b"\0" + data).hexdigest()[:32]


def state_folder() -> Path:
    """Return where asprl keeps what it remembers for this user."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "asprl"
