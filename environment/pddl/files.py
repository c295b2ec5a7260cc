"""Finding problems and their domains, as planners' benchmarks lay them out."""

import re
from collections.abc import Iterator, Mapping
from copy import copy
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from asprl.environment.pddl.syntax import PddlSource, code_of
from asprl.environment.problem_files import FileText
from asprl.errors import AsprlError, cause_of, nearest, shortened
from asprl.parameters import require_known

_DEFINE = re.compile(r"\(\s*define\s*\(\s*(domain|problem)\b\s*([^\s()]*)")
_FOR_DOMAIN = re.compile(r"\(\s*:domain\s+([^\s()]+)")
_ACTION_PREDICATES = re.compile(r";\s*\(:actions\s([^()]*)\)", re.IGNORECASE)
_DOMAIN_IN_NAME = re.compile(r"^dom(ain)?[-_.]?|[-_.]dom(ain)?$")
_DIGITS = re.compile(r"\d+")


class PddlText(FileText):
    """A file as `code_of` returns it, or one of several definitions in a file."""

    kind = "pddl"
    action_predicates: tuple[str, ...] = ()
    """Those that PDDLGym's comment `; (:actions ...)` lists."""
    shares_file = False
    is_missing = False

    def definitions(self) -> list["PddlText"]:
        """Return at least one, which is refused when it is used if the file holds none."""
        later_starts = [found.start() for found in _DEFINE.finditer(self._text)][1:]
        parts = []
        for start, end in pairwise([0, *later_starts, len(self._text)]):
            part = copy(self)
            part._text = "\n" * self._text.count("\n", 0, start) + self._text[start:end]
            part.shares_file = bool(later_starts)
            parts.append(part)
        return parts

    def missing(self, fault: str) -> "PddlText":
        """Return a stand-in for this problem's domain, which is refused when it is used."""
        domain = copy(self)
        domain._text = ""
        domain._fault = fault
        domain.is_missing = True
        return domain

    def source(self) -> PddlSource:
        return PddlSource(str(self.path), self.text())

    def is_domain(self) -> bool:
        header = _DEFINE.search(self._text)
        return header[1] == "domain" if header else "domain" in re.split(r"[^a-z]", self.path.stem.lower())

    @cached_property
    def name(self) -> str:
        header = _DEFINE.search(self._text)
        return header[2] if header else ""

    @cached_property
    def domain_name(self) -> str:
        """The domain that a problem says it is for."""
        found = _FOR_DOMAIN.search(self._text)
        return found[1] if found else ""

    def _words(self) -> list[str]:
        return self._text.replace("(", " ( ").replace(")", " ) ").split()

    def _read(self) -> str:
        try:
            # Published files have bytes of other encodings in their comments.
            text = self.path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise AsprlError(f"Cannot read {self.path}: {cause_of(error)}.") from None
        self.action_predicates = tuple(" ".join(_ACTION_PREDICATES.findall(text)).lower().split())
        return code_of(text)


def find_problems(source: str, parameters: Mapping[str, object]) -> dict[str, tuple[PddlText, PddlText]]:
    """Return each problem and its domain by the problem's name, in the order that a person would list them."""
    require_known(parameters, ["domain", "problem"], "A PDDL world")
    root = Path(source)
    finder = _Finder()
    problems = finder.problems_in_folder(root) if root.is_dir() else finder.problems_in_file(root)
    if "problem" in parameters:
        wanted = str(parameters["problem"]).lower()
        names = [problem.name for problem in problems.values()]
        if wanted not in names:
            raise AsprlError(f"{source} defines no problem {shortened(wanted)}.{nearest(wanted, names)}")
        problems = {name: problem for name, problem in problems.items() if problem.name == wanted}
    given = Path(str(parameters["domain"])) if "domain" in parameters else None
    return {name: (problem, finder.domain_of(problem, given)) for name, problem in problems.items()}


def _ending(path: Path) -> str:
    return re.sub(r"^\D*", "", path.stem.lower())


class _Finder:
    """Reads each file, and lists each folder, at most once."""

    def __init__(self) -> None:
        self._definitions: dict[Path, list[PddlText]] = {}
        self._listings: dict[Path, list[Path]] = {}
        self._keyed: dict[Path, dict[str, Path]] = {}
        self._endings: dict[Path, dict[str, list[Path]]] = {}

    def problems_in_file(self, path: Path) -> dict[str, PddlText]:
        self._read(path)[0].source()
        problems = self._named_problems(path, path.stem)
        if not problems:
            raise AsprlError(f"{path} is a domain. Name one of its problems, or a folder of them.")
        return problems

    def problems_in_folder(self, folder: Path) -> dict[str, PddlText]:
        """Subfolders count only where the folder itself has no file that holds problems alone."""
        paths = self._listed(folder)
        if all(any(definition.is_domain() for definition in self._read(path)) for path in paths):
            # Beside instances/, the competitions' archive keeps notes, which hold broken versions of problems.
            paths = PddlText.paths_in(folder, "instances/**/*") or PddlText.paths_in(folder, "**/*")
        problems: dict[str, PddlText] = {}
        for path in paths:
            problems |= self._named_problems(path, path.relative_to(folder).with_suffix("").as_posix())
        if not problems:
            raise AsprlError(f"The folder {folder} holds no PDDL problem. Their names must end in .pddl.")
        return problems

    def domain_of(self, problem: PddlText, given: Path | None) -> PddlText:
        try:
            path = given or next(self._candidates(problem), None) or problem.find_domain()
        except AsprlError as error:
            return problem.missing(str(error))
        definitions = self._read(path)
        domains = [definition for definition in definitions if definition.is_domain()] or definitions
        return next((domain for domain in domains if domain.name == problem.domain_name), domains[0])

    def _candidates(self, problem: PddlText) -> Iterator[Path]:
        """Yield the files that may hold a problem's domain, the likeliest first."""
        path = problem.path
        folder = problem.folder
        stem = path.stem.lower()
        beside = self._domain_files(folder)
        apart = self._domain_files(folder.parent / "domains")
        if self._defines_domain(path, problem.domain_name):
            yield path
        # The likes of domain_p01.pddl and p01-domain.pddl, for p01.pddl or p01-small.pddl. Last comes domain.pddl.
        prefixes = [stem[: separator.start()] for separator in re.finditer(r"[-_.]", stem)]
        yield from (beside[key] for key in (stem, *reversed(prefixes), "") if key in beside)
        # The likes of domain-1.pddl for instance-1.pddl.
        numbers = _DIGITS.findall(stem)
        for key, other in (*beside.items(), *apart.items()):
            if key == stem or (numbers and _DIGITS.findall(key) == numbers):
                yield other
        # The likes of d_3_1.pddl for p_3_1.pddl.
        twins = self._by_ending(folder).get(_ending(path), [])
        yield from (twin for twin in twins if self._defines_domain(twin, problem.domain_name))
        yield from self._only_definer(folder, problem)
        # PDDLGym keeps the problems of blocks.pddl in blocks/ and blocks_test/.
        parts = folder.name.split("_")
        namesakes = [folder.parent / f"{'_'.join(parts[:count])}.pddl" for count in range(len(parts), 0, -1)]
        yield from filter(Path.is_file, [*namesakes, *(above / "domain.pddl" for above in folder.parents)])
        yield from self._only_definer(folder.parent, problem)

    def _domain_files(self, folder: Path) -> dict[str, Path]:
        """Return a folder's files that are named as domains and hold one, by the rest of their names."""
        if folder not in self._keyed:
            paths = [path for path in self._listed(folder) if _DOMAIN_IN_NAME.search(path.stem.lower())]
            paths = [path for path in paths if self._read(path)[0].is_domain()]
            self._keyed[folder] = {_DOMAIN_IN_NAME.sub("", path.stem.lower()): path for path in paths}
        return self._keyed[folder]

    def _by_ending(self, folder: Path) -> dict[str, list[Path]]:
        """Return a folder's numbered files, by their names from the first digit on."""
        if folder not in self._endings:
            self._endings[folder] = {}
            for path in filter(_ending, self._listed(folder)):
                self._endings[folder].setdefault(_ending(path), []).append(path)
        return self._endings[folder]

    def _only_definer(self, folder: Path, problem: PddlText) -> Iterator[Path]:
        """Yield the file of a folder that defines the problem's domain, unless it is named after another problem."""
        stems = {path.stem.lower() for path in self._listed(folder)}
        taken = {path for key, path in self._domain_files(folder).items() if key in stems}
        free = [path for path in self._listed(folder) if path not in taken]
        paths = [path for path in free if self._defines_domain(path, problem.domain_name)]
        if len({domain.identity for path in paths for domain in self._read(path) if domain.is_domain()}) > 1:
            raise AsprlError(
                f"Both {paths[0]} and {paths[-1]} define the domain of {problem.path}. Name one with --set domain=FILE."
            )
        yield from paths

    def _defines_domain(self, path: Path, name: str) -> bool:
        return any(definition.is_domain() and definition.name == name for definition in self._read(path))

    def _named_problems(self, path: Path, name: str) -> dict[str, PddlText]:
        problems = [definition for definition in self._read(path) if not definition.is_domain()]
        if len(problems) == 1:
            return {name: problems[0]}
        if len({problem.name for problem in problems}) < len(problems):
            raise AsprlError(f"{path} defines two problems with one name. Rename one of them.")
        # A plan's file is named after its problem, so the name must not lead to another folder.
        return {f"{name}-{problem.name.replace('/', '%2F')}": problem for problem in problems}

    def _listed(self, folder: Path) -> list[Path]:
        if folder not in self._listings:
            self._listings[folder] = PddlText.paths_in(folder)
        return self._listings[folder]

    def _read(self, path: Path) -> list[PddlText]:
        key = path.absolute()
        if key not in self._definitions:
            self._definitions[key] = PddlText(path).definitions()
        return self._definitions[key]
