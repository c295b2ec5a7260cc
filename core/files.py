"""Reading what users write, and writing what must never be left half done."""

import os
import sys
from pathlib import Path

from asprl.errors import AsprlError


def read_text(path: str | Path) -> str:
    """Return a UTF-8 file's text, or standard input's for `-`, with plain newlines and no byte-order mark."""
    source = sys.stdin.fileno() if path == "-" else path
    try:
        with open(source, encoding="utf-8-sig", closefd=path != "-") as file:
            return file.read()
    except OSError as error:
        raise AsprlError(f"Cannot read {path}: {error.strerror}.") from None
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


def write_output(path: Path, data: bytes, start: bytes) -> None:
    """Write a picture or a page that holds the word asprl. Refuse to replace a file that is not one of those."""
    require_replaceable(path, start)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data)


def require_replaceable(path: Path, start: bytes) -> None:
    old = path.read_bytes() if path.is_file() else b""
    if (path.exists() and not path.is_file()) or (old and not (old.startswith(start) and b"asprl" in old)):
        raise AsprlError(f"{path} exists, and asprl did not make it. Choose another name.")


def state_folder() -> Path:
    """Return where asprl keeps what it remembers for this user."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "asprl"
