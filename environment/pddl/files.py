"""Finding problems and their domains, as planners' benchmarks lay them out."""

import re
from collections.abc import Mapping
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from asprl.environment.pddl.syntax import code_of
from asprl.errors import AsprlError
from asprl.files import read_text
from asprl.parameters import require_known

MAX_FILE_BYTES = 32 * 2**20

_DEFINES_DOMAIN = re.compile(r"\s*\(\s*define\s*\(\s*domain\b")


class PddlFile:
    """A file's text, read once, so that editing it cannot change a run under way.

    One that cannot be read is refused only when it is used, so that it does not stop the others of its folder.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text, self._fault = "", ""
        try:
            if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
                raise AsprlError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB, the limit for a PDDL file.")
            self._text = read_text(path)
        except AsprlError as error:
            self._fault = str(error)

    def text(self) -> str:
        if self._fault:
            raise AsprlError(self._fault)
        return self._text

    def is_domain(self) -> bool:
        return bool(_DEFINES_DOMAIN.match(code_of(self._text[:100_000])))

    @cached_property
    def identity(self) -> tuple[int, str]:
        """The number of words and their digest, which neither comments, case nor layout change."""
        words = code_of(self._text).replace("(", " ( ").replace(")", " ) ").split()
        return len(words), sha256(" ".join(words).encode()).hexdigest()


def find_problems(source: str, parameters: Mapping[str, object]) -> dict[str, tuple[PddlFile, PddlFile]]:
    """Return each problem and its domain by the problem's name, in the order that a person would list them."""
    require_known(parameters, ["domain"], "A PDDL world")
    root = Path(source)
    given = Path(str(parameters["domain"])) if "domain" in parameters else None
    domains: dict[Path, PddlFile] = {}
    found = {}
    for name, problem in (_problems_in(root) if root.is_dir() else {root.stem: _problem(root)}).items():
        path = given or _domain_of(problem.path)
        if path not in domains:
            domains[path] = PddlFile(path)
        found[name] = (problem, domains[path])
    return found


def files_of(source: str, parameters: Mapping[str, object]) -> list[Path]:
    """Return all the files that a world reads, domains first."""
    pairs = find_problems(source, parameters).values()
    return [*dict.fromkeys(domain.path for _, domain in pairs), *(problem.path for problem, _ in pairs)]


def _problem(path: Path) -> PddlFile:
    file = PddlFile(path)
    file.text()
    if file.is_domain():
        raise AsprlError(f"{path} is a domain. Name one of its problems, or a folder of them.")
    return file


def _problems_in(folder: Path) -> dict[str, PddlFile]:
    """Subfolders count only where the folder itself holds no problem."""
    for pattern in ("*", "**/*"):
        paths = [path for path in folder.glob(pattern) if path.suffix.lower() == ".pddl" and not path.is_dir()]
        files = [PddlFile(path) for path in sorted(paths, key=_natural) if not path.name.startswith(".")]
        if problems := [file for file in files if file.path.stem != "domain" and not file.is_domain()]:
            return {file.path.relative_to(folder).with_suffix("").as_posix(): file for file in problems}
    raise AsprlError(f"The folder {folder} holds no PDDL problem. Their names must end in .pddl.")


def _natural(path: Path) -> list[str]:
    """Put p2 before p10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))]


def _domain_of(problem: Path) -> Path:
    folder = problem.absolute().parent.resolve() if ".." in problem.parts else problem.absolute().parent
    # PDDLGym keeps the problems of blocks.pddl in blocks/ and blocks_test/.
    parts = folder.name.split("_")
    candidates = [
        *(folder / name for name in (f"{problem.stem}-domain.pddl", f"domain-{problem.stem}.pddl", "domain.pddl")),
        *(folder.parent / f"{'_'.join(parts[:count])}.pddl" for count in range(len(parts), 0, -1)),
        *(above / "domain.pddl" for above in folder.parents),
    ]
    for path in candidates:
        if path.is_file():
            return path
    raise AsprlError(
        f"Found no domain for {problem}. Name it with --set domain=FILE, or call it domain.pddl and put it in "
        "the problem's folder or one above."
    )
