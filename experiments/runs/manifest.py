"""sweep.json: the runs that a sweep last asked for, since its folder may hold earlier ones too."""

from pathlib import Path

import msgspec

from asprl.errors import AsprlError
from asprl.files import read_text, write_atomically

_NAME = "sweep.json"


class Manifest(msgspec.Struct):
    title: str
    runs: list[str]

    def write(self, folder: Path) -> None:
        write_atomically(folder / _NAME, msgspec.json.format(msgspec.json.encode(self)))


def read_manifest(folder: Path) -> Manifest | None:
    try:
        return msgspec.json.decode(read_text(folder / _NAME), type=Manifest) if (folder / _NAME).exists() else None
    except msgspec.DecodeError as error:
        raise AsprlError(f"{folder / _NAME} is damaged: {error}.") from None
