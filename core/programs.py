"""ASP source text: joining included files, naming positions, and refusing what clingo must not see."""

import re
import unicodedata
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from asprl import limits
from asprl.errors import AsprlError, shortened
from asprl.files import read_text
from asprl.terms import MAX_INT, STRING

# That folder is installed inside this package. In a checkout, and so in an editable install, it lies beside it.
ENCODINGS = next(filter(Path.is_dir, [folder / "encodings" for folder in Path(__file__).parents[:2]]))

# A joined program is plain ASP. These comments remember where each part of it came from.
_ORIGIN = re.compile(r"^%% from (.+):(\d+)$", re.MULTILINE)
_COMMENT_OR_STRING = re.compile(rf"{STRING}|%\*|(?:%|#!)[^\n]*")
_IN_BLOCK_COMMENT = re.compile(r"%\*|\*%|%[^\n]*")
_INCLUDE = re.compile(rf"{STRING}|#include\s*({STRING})\s*\.")
_STATEMENT = re.compile(rf'(?=\S)(?:{STRING}|\.\.|[^."])*+\.?')
_SUSPECT = re.compile(
    rf"{STRING}|(?P<directive>#include|#script)|(?P<open>\()|(?P<close>\))|[A-Za-z_][\w']*"
    r"|(?P<number>-?(?:0x[0-9A-Fa-f]+|0o[0-7]+|0b[01]+|[1-9]\d*))|(?P<stray>[^\t\r\n -~]|\")",
    re.ASCII,
)


def read_program(path: str | Path) -> str:
    """Return a file's program as one text, with the files that it includes."""
    return "".join(_parts(Path(path), set()))


def from_origin(name: str | Path, text: str, line: int = 1) -> str:
    """Mark `text` as standing at a line of a file, so that messages point there."""
    path = Path(name)
    name = path.relative_to(ENCODINGS) if path.is_relative_to(ENCODINGS) else path
    return f"%% from {' '.join(str(name).splitlines())}:{line}\n{text}\n"


def without_origins(text: str) -> str:
    """Return a joined program as a file of its own, in which messages point at its own lines."""
    text = re.sub(rf"{_ORIGIN.pattern}\n", "", text, flags=re.MULTILINE)
    plain = text.replace("#program base.", "")
    return text if "#program" in plain else plain


def position(text: str, line: int) -> str:
    """Return `file:line` for a line of a joined program."""
    before = "\n".join(text.split("\n")[: line - 1])
    origins = list(_ORIGIN.finditer(before))
    if not origins:
        return f"program:{line}"
    last = origins[-1]
    below = before.count("\n", last.start())
    return f"{last[1]}:{int(last[2]) + below}"


def code_of(text: str) -> str:
    """Return a program without its comments, each character in its place, once it is safe for clingo."""
    if len(text) > limits.PROGRAM_BYTES:
        raise AsprlError(f"The program is longer than {limits.PROGRAM_BYTES:,} characters.", "too_large")
    code = without_comments(text)
    depth = 0
    for token in _SUSPECT.finditer(code):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth > limits.TERM_DEPTH:
            raise fault_at(text, token.start(), f"a term is nested more than {limits.TERM_DEPTH} deep")
        if token.lastgroup and (reason := _objection(token)):
            raise fault_at(text, token.start(), reason)
    return code


def statements(code: str) -> Iterator[tuple[int, str]]:
    """Split code without comments at its full stops. Yield where each part starts, and its text."""
    return ((found.start(), found[0].rstrip()) for found in _STATEMENT.finditer(code))


def fingerprint(text: str) -> str:
    """Name a program by its rules, whatever its comments, spacing and file names."""
    tokens = re.findall(rf"{STRING}|[\w']+|\S", without_comments(text))
    return sha256(" ".join(tokens).encode()).hexdigest()[:16]


def fault_at(text: str, offset: int, reason: str) -> AsprlError:
    column = offset - text.rfind("\n", 0, offset)
    where = position(text, text.count("\n", 0, offset) + 1)
    return AsprlError.at(f"{where}:{column}", f"{reason}.", "bad_program")


def blanked(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def without_comments(text: str) -> str:
    pieces, done = [], 0
    while token := _COMMENT_OR_STRING.search(text, done):
        end = _end_of_block(text, token.start()) if token[0] == "%*" else token.end()
        found = text[token.start() : end]
        pieces += [text[done : token.start()], found if found[0] == '"' else blanked(found)]
        done = end
    return "".join(pieces) + text[done:]


def _end_of_block(text: str, start: int) -> int:
    depth = 0
    for token in _IN_BLOCK_COMMENT.finditer(text, start):
        depth += (token[0] == "%*") - (token[0] == "*%")
        if depth == 0:
            return token.end()
    raise fault_at(text, start, "this %* comment is never closed by *%")


def _objection(token: re.Match[str]) -> str | None:
    found = token[0]
    if found == "#script":
        return "#script is not allowed, because a program may not run code"
    if found == "#include":
        return 'only a file may include another, as #include "name.lp"'
    if token["number"] and (len(found) > 40 or not -MAX_INT - 1 <= int(found, 0) <= MAX_INT):
        return f"{shortened(found, 20)} does not fit in 32 bits"
    if token["stray"] == '"':
        return 'this string is not closed on its line, or has an escape other than \\", \\\\ and \\n'
    if token["stray"]:
        name = unicodedata.name(found, "a control character")
        return f"unexpected U+{ord(found):04X} ({name}). Outside strings and comments, ASP is plain ASCII"
    return None


def _parts(path: Path, seen: set[Path]) -> Iterator[str]:
    if path.resolve() in seen:
        return
    seen.add(path.resolve())
    text = from_origin(path, read_text(str(path)))
    done = 0
    for include in _INCLUDE.finditer(without_comments(text)):
        if include[1]:
            yield text[done : include.start()] + "\n"
            yield from _parts(path.parent / include[1][1:-1], seen)
            done = include.end()
            yield from_origin(path, "#program base.", text.count("\n", 0, done)).removesuffix("\n")
    yield text[done:]
