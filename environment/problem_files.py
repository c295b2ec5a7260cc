"""The files of a set of problems, whatever their format."""

import re
from abc import ABC, abstractmethod
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import ClassVar

from asprl.environment.identity import Identity, Kind
from asprl.environment.problem_sets import Member
from asprl.errors import AsprlError
from asprl.files import read_text

MAX_FILE_BYTES = 32 * 2**20


class FileText(ABC):
    """The text of a domain or a problem, read once, so that editing its file cannot change a run under way.

    A file that cannot be read is refused only when it is used, so that it does not stop the others of its folder.
    """

    kind: ClassVar[Kind]

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = ""
        self._fault = ""
        try:
            if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
                limit = f"{MAX_FILE_BYTES >> 20} MB, the limit for a file of {self.kind.upper()}"
                raise AsprlError(f"{path} is larger than {limit}.")
            self._text = self._read()
        except AsprlError as error:
            self._fault = str(error)

    @classmethod
    def paths_in(cls, folder: Path, pattern: str = "*") -> list[Path]:
        """Return a folder's files of this format, in the order that a person would list them."""
        paths = [path for path in folder.glob(pattern) if path.suffix.lower() == f".{cls.kind}" and not path.is_dir()]
        return sorted((path for path in paths if not path.name.startswith(".")), key=_natural)

    def text(self) -> str:
        if self._fault:
            raise AsprlError(self._fault)
        return self._text

    @abstractmethod
    def is_domain(self) -> bool: ...

    @cached_property
    def identity(self) -> tuple[int, str]:
        """The number of words and their digest, which neither comments nor layout change."""
        words = self._words()
        return len(words), sha256(" ".join(words).encode()).hexdigest()

    def as_member(self, name: str, domain: "FileText") -> Member:
        world = Identity(self.kind, str(self.path), parameters={"domain": str(domain.path)})
        return Member(name, world, self.identity[0])

    def find_domain(self) -> Path:
        """Return the domain file in this problem's folder, or in the nearest above."""
        name = f"domain.{self.kind}"
        for path in (folder / name for folder in (self.folder, *self.folder.parents)):
            if path.is_file():
                return path
        raise AsprlError(
            f"Found no domain for {self.path}. Name it with --set domain=FILE, or call it {name} and put it in "
            "its folder or one above."
        )

    @property
    def folder(self) -> Path:
        folder = self.path.absolute().parent
        return folder.resolve() if ".." in self.path.parts else folder

    @abstractmethod
    def _words(self) -> list[str]: ...

    def _read(self) -> str:
        return read_text(self.path)


def _natural(path: Path) -> list[str]:
    """Put p2 before p10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))]
