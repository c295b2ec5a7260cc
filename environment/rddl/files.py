"""Finding instances and their domains."""

import re
from pathlib import Path

from asprl.environment.problem_files import FileText
from asprl.environment.rddl.syntax import code_of
from asprl.errors import AsprlError
from asprl.files import read_text
from asprl.parameters import require_known
from asprl.records import Parameters

_WORD = re.compile(r"[\w'?@.-]+|\S")
_BLOCK = re.compile(r"(?<![\w?@-])(domain|instance)\s+[\w-]+\s*\{")


class RddlFile(FileText):
    kind = "rddl"

    def is_domain(self) -> bool:
        return self.blocks() == {"domain"}

    def blocks(self) -> set[str]:
        return set(_BLOCK.findall(code_of(self._text)))

    def _read(self) -> str:
        """Published files have stray bytes in their comments. The parser refuses them anywhere else."""
        return read_text(self.path, errors="replace")

    def _words(self) -> list[str]:
        return _WORD.findall(code_of(self._text))


def find_instances(source: str, parameters: Parameters) -> dict[str, tuple[RddlFile, RddlFile]]:
    """Return each instance and its domain by the instance's name, in the order that a person would list them."""
    require_known(parameters, ["domain"], "An RDDL world")
    root = Path(source)
    domains: dict[Path, RddlFile] = {}
    found = {}
    for name, file in (_instances_in(root) if root.is_dir() else {root.stem: _instance(root)}).items():
        if "domain" in parameters:
            path = Path(str(parameters["domain"]))
        else:
            path = file.path if "domain" in file.blocks() else file.find_domain()
        if path not in domains:
            domains[path] = RddlFile(path)
        found[name] = (file, domains[path])
    return found


def _instance(path: Path) -> RddlFile:
    file = RddlFile(path)
    file.text()
    if file.is_domain():
        raise AsprlError(f"{path} is a domain. Name one of its instances, or a folder of them.")
    return file


def _instances_in(folder: Path) -> dict[str, RddlFile]:
    """Subfolders count only where the folder itself holds no instance."""
    for pattern in ("*", "**/*"):
        files = map(RddlFile, RddlFile.paths_in(folder, pattern))
        instances = [file for file in files if file.path.stem != "domain" and not file.is_domain()]
        if instances:
            return {file.path.relative_to(folder).with_suffix("").as_posix(): file for file in instances}
    raise AsprlError(f"The folder {folder} holds no RDDL instance. Their names must end in .rddl.")
