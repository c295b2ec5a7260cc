"""The source files that make up a user's world in Python."""

import ast
import sys
from collections.abc import Iterable
from hashlib import sha256
from importlib.util import decode_source, resolve_name
from pathlib import Path
from types import ModuleType


def source_files(module: str) -> dict[str, Path]:
    """Return a loaded module's file, and those of the user's own that it imports, by their paths from its root."""
    first = sys.modules.get(module)
    if first is None or (file := _file(first)) is None:
        return {}
    root = file.parents[module.count(".") + (file.stem == "__init__")]
    is_installed = root.name in ("site-packages", "dist-packages")
    found, names = {}, [module]
    for name in names:
        loaded, package = sys.modules.get(name), name.partition(".")[0]
        if loaded is None or (path := _file(loaded)) is None or not path.is_relative_to(root):
            continue
        relative = path.relative_to(root)
        is_own = package == module.partition(".")[0] or not (is_installed or package == "asprl")
        if is_own and (name == module or relative.parts[0] in (package, f"{package}.py")):
            found[relative.as_posix()] = path
            names += sorted({name.rpartition(".")[0], *_imports(loaded, path)} - set(names))
    return found


def digest(files: dict[str, Path]) -> str:
    """Name source code by its statements, whatever its comment lines, blank lines and line ends.

    A string may hold lines that only look like those, such as a maze's walls. They add an ending of their own.
    """
    texts = [decode_source(files[name].read_bytes()) for name in sorted(files)]
    lines = [line for text in texts for line in text.split("\n")]
    statements = _short_hash(line.rstrip() for line in lines if line.strip() and line.lstrip()[0] != "#")
    strings = [string for text in texts for string in _strings_of_several_lines(text)]
    return statements + _short_hash(strings) if strings else statements


def _strings_of_several_lines(text: str) -> list[str]:
    nodes = list(ast.walk(ast.parse(text)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    return [
        node.value
        for node in nodes
        if isinstance(node, ast.Constant)
        and isinstance(node.value, str)
        and node.end_lineno != node.lineno
        and node not in docstrings
    ]


def _short_hash(lines: Iterable[str]) -> str:
    return sha256("\n".join(lines).encode()).hexdigest()[:16]


def _file(module: ModuleType) -> Path | None:
    path = Path(getattr(module, "__file__", None) or "")
    return path.absolute() if path.suffix == ".py" and path.is_file() else None


def _imports(module: ModuleType, path: Path) -> set[str]:
    names = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and (module.__package__ or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), module.__package__)
            names |= {base, *(f"{base}.{alias.name}" for alias in node.names)}
    return names
