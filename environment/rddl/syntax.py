"""Parsing with pyRDDLGym, from tokens that carry their file and line into its syntax tree."""

import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec, module_from_spec
from threading import Lock
from typing import Any

from ply import yacc

from asprl.environment.words import Word, word_at
from asprl.errors import AsprlError, shortened

_COMMENT = re.compile(r"//[^\n]*")
_LONG_NUMBER = re.compile(r"[0-9]{300}")
"""Floats end at 309 digits."""
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_BLOCKS = ("DOMAIN", "INSTANCE", "NON_FLUENTS")
_PACKAGE = "pyRDDLGym"
_LOCK = Lock()


def code_of(text: str) -> str:
    """Return the text without comments. Lines keep their numbers."""
    return _COMMENT.sub("", text)


def parse(text: str, path: str) -> dict[str, Any]:
    """Return those of the blocks `domain`, `non_fluents` and `instance` that a file has, as pyRDDLGym's trees."""
    with _LOCK:
        parser = _parser()
        tokens = _Tokens(code_of(text), path, parser.lexer)
        try:
            blocks: dict[str, Any] = parser.tables.parse(lexer=tokens)
        except _Unexpected as error:
            raise tokens.fault(error.args[0], set(parser.tables.action[parser.tables.state])) from None
        except KeyError as error:
            raise tokens.first.fault(f"the domain lacks its section {error.args[0]}.") from None
    return blocks


class _Unexpected(Exception):
    """Its argument is a character's position for the lexer, and a token, or None at the end, for the parser."""


class _Tokens:
    def __init__(self, code: str, path: str, lexer: Any) -> None:
        self._code = code
        self._path = path
        self.first = self._word_at("", len(code) - len(code.lstrip()))
        long_number = _LONG_NUMBER.search(code)
        if long_number:
            raise self._word_at("", long_number.start()).fault("this number has too many digits.")
        try:
            self._all = list(self._read(lexer))
        except _Unexpected as error:
            raise self._foreign(error.args[0]) from None
        self._require_single_blocks()
        self._left = iter(self._all)

    def token(self) -> Any:
        return next(self._left, None)

    def fault(self, token: Any, expected: set[str]) -> AsprlError:
        """Explain why parsing stopped at a token, or at the end."""
        position = token.lexpos if token else len(self._code.rstrip())
        found = shortened(repr(str(token.value))) if token else "end of the file"
        if "DOUBLE" in expected and "INTEGER" not in expected:
            advice = "Write a number with a decimal point."
        elif "SEMI" in expected:
            advice = "Is a semicolon missing before it?"
        elif token and token.type != "IDENT" and str(token.value)[0].isalpha() and "IDENT" in expected:
            advice = "That word has a meaning in RDDL, and cannot be a name."
        else:
            advice = "Check the spelling and the punctuation."
        return self._word_at("", position).fault(f"unexpected {found}. {self._on_brackets(position) or advice}")

    def _read(self, lexer: Any) -> Iterator[Any]:
        lexer.input(self._code)
        line = 1
        position = 0
        for token in lexer():
            line += self._code.count("\n", position, token.lexpos)
            position = token.lexpos
            if isinstance(token.value, str):
                token.value = word_at(token.value, self._path, line)
            yield token

    def _word_at(self, text: str, position: int) -> Word:
        return word_at(text, self._path, self._code.count("\n", 0, position) + 1)

    def _foreign(self, position: int) -> AsprlError:
        character = self._code[position]
        word = self._word_at(character, position)
        if character in "\N{REPLACEMENT CHARACTER}\0":
            return word.fault("this is not UTF-8 text. Save the file as UTF-8.")
        name = unicodedata.name(character, "a control character").lower()
        return word.fault(f"RDDL has no {character!r} ({name}) here. Names take plain letters, digits, - and _.")

    def _require_single_blocks(self) -> None:
        """The parser would silently keep the last of each kind."""
        seen = set()
        for token, following in zip(self._all, self._all[1:], strict=False):
            if token.type in _BLOCKS and following.type == "IDENT":
                if token.type in seen:
                    raise token.value.fault(f"this is the file's second {token.value} block. Give each its own file.")
                seen.add(token.type)

    def _on_brackets(self, position: int) -> str:
        """Return a sentence on a kind of bracket whose numbers do not match, if there is one."""
        counts = Counter(token.value for token in self._all)
        for opener, closer in _CLOSERS.items():
            if counts[opener] < counts[closer]:
                return f"An opening bracket {opener} is missing, or a {closer} is too many, here or before."
            if counts[opener] > counts[closer]:
                still_open: list[Word] = []
                for token in self._all:
                    if token.lexpos < position and token.value == opener:
                        still_open.append(token.value)
                    elif token.lexpos < position and token.value == closer:
                        del still_open[-1:]
                where = f" for the {opener} on line {still_open[-1].line}" if still_open else ""
                return f"A closing bracket {closer} is missing{where}."
        return ""


@contextmanager
def _package_unstarted() -> Iterator[None]:
    """Let the parser be imported alone. pyRDDLGym's own start loads pygame and pyplot, in most of a second."""
    spec = None if _PACKAGE in sys.modules else find_spec(_PACKAGE)
    if spec is None:
        yield
        return
    sys.modules[_PACKAGE] = module_from_spec(spec)
    try:
        yield
    finally:
        # The user's own import of pyRDDLGym then starts afresh.
        for name in [name for name in sys.modules if name.partition(".")[0] == _PACKAGE]:
            del sys.modules[name]


@cache
@_package_unstarted()
def _parser() -> Any:
    from pyRDDLGym.core.parser.parser import RDDLlex, RDDLParser

    class Lexer(RDDLlex):  # type: ignore[misc]
        def t_error(self, token: Any) -> None:
            """pyRDDLGym's own skips the character."""
            raise _Unexpected(token.lexpos)

    class Parser(RDDLParser):  # type: ignore[misc]
        def p_error(self, token: Any) -> None:
            raise _Unexpected(token)

        def fake_nonfluents_block(self, _: Any) -> None:
            """Leave an instance's objects and non-fluents where they are. pyRDDLGym's own may print."""

    parser = Parser()
    parser.lexer = Lexer()
    parser.lexer.build()
    # Starting below the grammar's top lets a domain be parsed without an instance. No file is written.
    parser.tables = yacc.yacc(
        module=parser, start="rddl_block", debug=False, write_tables=False, errorlog=yacc.NullLogger()
    )
    return parser
