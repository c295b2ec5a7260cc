"""Parsing with plado, from tokens of our own.

They carry their line into plado's syntax tree, and they smooth over common PDDL that its parser lacks:
`either`, empty effects, `reward` without brackets, and names that are keywords or start with a digit.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any

from plado.parser.parser import LookaheadStreamer
from plado.parser.tokenizer import Category, Token

from asprl.errors import AsprlError, shortened

MAX_DEPTH = 50
TOTALS = ("total-cost", "reward")
"""The only functions that an action may change."""

_COMMENT = re.compile(r";[^\n]*")
_FOREIGN = re.compile(r"[^!-~\s\w]")
_WORD = re.compile(r"[()]|\??[^\s()?]+|\?")
_NUMBER = re.compile(r"-?(\d{1,20}\.?\d{0,30}|\.\d{1,30})(/0*[1-9]\d{0,20}|e[-+]?\d\d?)?", re.ASCII)
_SECTIONS = {
    f":{name}": Category[name.upper().replace("-", "_")]
    for name in (
        *("domain", "types", "constants", "predicates", "functions", "derived", "action"),
        *("objects", "init", "goal", "goal-reward", "metric"),
    )
}
_PARTS = {f":{name}": Category[name.upper()] for name in ("parameters", "precondition", "effect")}
_HEADERS = {"define": Category.DEFINE, "domain": Category.DOMAIN_DEF, "problem": Category.PROBLEM_DEF}
_OPERATORS = {
    **{name: Category[name.upper()] for name in ("and", "or", "not", "imply", "exists", "forall", "when")},
    "probabilistic": Category.PROBABILISTIC,
    "=": Category.EQUAL,
    "+": Category.PLUS,
    "-": Category.MINUS,
    "*": Category.TIMES,
    "/": Category.DIVIDE,
}
_UPDATES = ("increase", "decrease", "assign", "scale-up", "scale-down")
_TAKE_NUMBERS = ("probabilistic", "increase", "decrease", "+", "-", "*", "/", ":goal-reward")
_UNSUPPORTED = {
    ":durative-action": "durative actions",
    ":process": "processes",
    ":event": "events",
    ":constraints": "trajectory constraints",
    ":task": "hierarchical tasks",
    ":method": "hierarchical tasks",
    "oneof": "effects with oneof (write probabilistic instead)",
    **dict.fromkeys(("<", "<=", ">", ">="), "numeric fluents"),
}


class Word(str):
    """A word that knows where it stands."""

    path: str
    line: int

    def fault(self, reason: str) -> AsprlError:
        return AsprlError.at(f"{self.path}:{self.line}", reason)

    def unsupported(self, feature: str) -> AsprlError:
        return self.fault(
            f"{feature} are not supported, and {shortened(self)} needs them. docs/pddl.md lists the language."
        )

    def respelt(self, text: str) -> "Word":
        return word_at(text, self.path, self.line)


def word_at(text: str, path: str, line: int) -> Word:
    word = Word(text)
    word.path, word.line = path, line
    return word


def code_of(text: str) -> str:
    """Return the text in lower case and without comments. Lines keep their numbers."""
    return unicodedata.normalize("NFC", _COMMENT.sub("", text)).lower()


def checked_code(text: str, path: str) -> str:
    """Return `code_of` a file. A typographic dash would pass for an object, and silently change the types."""
    code = code_of(text)
    if found := _FOREIGN.search(code):
        name = unicodedata.name(found[0], "a control character").lower()
        word = word_at(found[0], path, code.count("\n", 0, found.start()) + 1)
        raise word.fault(f"PDDL has no character {found[0]!r} ({name}). Type plain punctuation in its place.")
    return code


def number(word: str) -> float:
    numerator, _, denominator = word.partition("/")
    return float(numerator) / float(denominator or 1)


def parse(parser: Callable[[Any], Any], code: str, path: str) -> Any:
    """Return the syntax tree that one of plado's parsers makes of a file's `checked_code`."""
    tokens = _Tokens(code, path)
    stream = LookaheadStreamer(iter(tokens))
    try:
        tree = parser(stream)
    except (ValueError, StopIteration):
        raise tokens.fault() from None
    if next(stream, None):
        raise tokens.fault()
    return tree


class _Tokens:
    def __init__(self, code: str, path: str) -> None:
        lines = enumerate(code.split("\n"), 1)
        self._words = [word_at(text, path, line) for line, row in lines for text in _WORD.findall(row)]
        if not self._words:
            raise word_at("", path, 1).fault("this file is empty. PDDL starts with (define.")
        self._unclosed = code.count("(") - code.count(")")
        self._at = -1
        self._open: list[Word] = []
        """The first word in each bracket that is open."""
        self._closed = self._words[0]
        """The first word in the bracket that was closed last."""

    def __iter__(self) -> Iterator[Any]:
        while self._ahead(1):
            self._at += 1
            word = self._words[self._at]
            for category, text in self._read(word):
                yield Token(category, word.line, 0, text)

    def fault(self) -> AsprlError:
        """Explain why parsing stopped at the present word."""
        word = self._words[self._at]
        if self._unclosed > 0 and self._open:
            # An opening bracket is noticed one word late, when it is itself the innermost.
            head = self._open[-2 if len(self._open) > 1 and "(" in (word, self._ahead(-1)) else -1]
            until = f"on line {word.line}" if self._ahead(1) else "at the end of the file"
            return head.fault(f"a closing bracket is missing: ({shortened(head)} is still open {until}.")
        if self._unclosed < 0:
            return word.fault("an opening bracket is missing, or a closing one is too many, here or just before.")
        if word == ")" and self._closed == ":action":
            return self._closed.fault("this action has no :effect.")
        if word == ")" and self._closed == "define":
            needs = "A domain needs :predicates and an :action, and a problem needs :domain and :goal."
            return self._closed.fault(f"a section is missing. {needs}")
        if word in _SECTIONS and len(self._open) == 2:
            return word.fault(f"{word} stands here twice, or belongs in the other file.")
        where = f"in ({shortened(self._open[-1])} ...)" if self._open else "outside (define ...)"
        return word.fault(f"unexpected {shortened(word)!r} {where}. Check the spelling and the brackets.")

    def _ahead(self, distance: int) -> str:
        index = self._at + distance
        return self._words[index] if 0 <= index < len(self._words) else ""

    def _read(self, word: Word) -> list[tuple[Any, str]]:
        """Return the tokens that a word stands for."""
        if word == "(":
            return self._opening(word)
        if word == ")":
            if self._open:
                self._closed = self._open.pop()
            return [(Category.RBRACK, word)]
        previous, head = self._ahead(-1), self._open[-1] if self._open else ""
        if previous == "(":
            return [(self._category_of_head(word), word)]
        if word[0] == ":":
            if word not in _PARTS:
                raise self.fault()
            return [(_PARTS[word], word)]
        if previous == ":metric" and word in ("minimize", "maximize"):
            return [(Category[word.upper()], word)]
        if previous in (*_UPDATES, "minimize", "maximize") and word in TOTALS:
            return [(Category.LBRACK, "("), (Category.NAME, word), (Category.RBRACK, ")")]
        if (head in _TAKE_NUMBERS or (head == "=" and previous == ")")) and _NUMBER.fullmatch(word):
            return [(Category.CONSTANT, word)]
        if word[0] == "-":
            return [(Category.MINUS, "-"), *([(Category.NAME, word.respelt(word[1:]))] if word[1:] else [])]
        return [(Category.VARIABLE if word[0] == "?" else Category.NAME, word)]

    def _opening(self, bracket: Word) -> list[tuple[Any, str]]:
        head = self._ahead(1)
        if head == ":requirements" or (head == "either" and self._ahead(-1) == "-"):
            self._open.append(bracket.respelt(head))
            start = self._at = self._at + 2
            while self._at < len(self._words) - 1 and self._ahead(0) not in ("(", ")"):
                self._at += 1
            self._at = min(self._at, len(self._words) - 1)
            if self._ahead(0) != ")":
                self._open.append(bracket)
                raise self.fault()
            self._open.pop()
            # What a file uses decides whether it is supported, whatever it claims to require.
            types = bracket.respelt(" ".join(self._words[start : self._at]))
            return [(Category.NAME, types)] if head == "either" else []
        self._open.append(bracket.respelt(head))
        if len(self._open) > MAX_DEPTH:
            raise bracket.fault(f"brackets are nested more than {MAX_DEPTH} deep.")
        if head == ")" and self._ahead(-1) == ":effect":
            return [(Category.LBRACK, bracket), (Category.AND, "and")]
        return [(Category.LBRACK, bracket)]

    def _category_of_head(self, word: Word) -> Any:
        if word in _UNSUPPORTED and (word != "oneof" or self._ahead(1) == "("):
            raise word.unsupported(_UNSUPPORTED[word])
        if word in _UPDATES and self._ahead(1) in ("(", *TOTALS):
            if word not in ("increase", "decrease"):
                raise word.unsupported("numeric fluents")
            return Category[word.upper()]
        if ":init" in self._open:
            if word == "probabilistic":
                raise word.unsupported("random initial states")
            if word == "at" and _NUMBER.fullmatch(self._ahead(1)) and self._ahead(2) == "(":
                raise word.unsupported("timed initial literals")
        if word in _HEADERS and len(self._open) <= 2:
            return _HEADERS[word]
        if word[0] == ":" and word not in _SECTIONS:
            raise self.fault()
        return _SECTIONS.get(word) or _OPERATORS.get(word) or (Category.VARIABLE if word[0] == "?" else Category.NAME)
