"""From a file's text to nested lists of words, which know where they stand."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from asprl.errors import AsprlError, shortened

MAX_DEPTH = 50
"""Formulas are read by recursion, and compiled to nested Python expressions."""

_COMMENT = re.compile(r";[^\n]*")
_FOREIGN = re.compile(r"[^!-~\s\w]")
_TOKEN = re.compile(r"\(([^()]*)\)|[()]|[^\s()]+")
"""A list without inner lists is one token, since nearly all of a large file is such lists."""
_TOKEN_BY_TOKEN = re.compile(r"[()]|[^\s()]+")
_NUMBER = re.compile(r"[-+]?(\d{1,20}\.?\d{0,30}|\.\d{1,30})(/0*[1-9]\d{0,20}|e[-+]?\d\d?)?", re.ASCII)
_NESTING = (
    *("define", "and", "or", "not", "imply", "exists", "forall", "when", "probabilistic", "oneof"),
    *("increase", "decrease", "=", "+", "-", "*", "/"),
)
"""With the keywords, the heads of lists that may hold other lists."""


class PddlSource(NamedTuple):
    """Text as `code_of` returns it."""

    path: str
    code: str

    def fault(self, offset: int, reason: str) -> AsprlError:
        line = self.code.count("\n", 0, offset) + 1
        return AsprlError.at(f"{self.path}:{line}", reason)


class Form(list["Form | str"]):
    """What stands between a pair of brackets."""

    __slots__ = ("offset", "source")
    source: PddlSource
    offset: int

    @property
    def head(self) -> str:
        """The first item, or nothing unless that is a word."""
        return self[0] if self and isinstance(self[0], str) else ""

    def fault(self, reason: str, item: "Form | str" = "") -> AsprlError:
        """Return an error with the line of this form, or of one of its items."""
        if isinstance(item, Form):
            return item.fault(reason)
        offset = self.offset
        depth = 0
        for token in _TOKEN_BY_TOKEN.finditer(self.source.code, self.offset):
            depth += (token[0] == "(") - (token[0] == ")")
            if depth <= 0:
                break
            if depth == 1 and item and token[0].lstrip("-") == item:
                offset = token.start()  # The last is the one to blame where a word may not stand twice.
        return self.source.fault(offset, reason)

    def unsupported(self, feature: str, word: str = "") -> AsprlError:
        needs = f"{shortened(word or self.head)} needs them"
        return self.fault(f"{feature} are not supported, and {needs}. docs/pddl.md lists the language.", word)

    def unexpected(self, item: "Form | str", expected: str) -> AsprlError:
        found = f"({shortened(item.head)} ...)" if isinstance(item, Form) else repr(shortened(item))
        return self.fault(f"unexpected {found} in ({shortened(self.head)} ...). Expected {expected}.", item)

    def operands(self, count: int, expected: str) -> list["Form | str"]:
        """Return the items after the head, which must be this many."""
        if len(self) != count + 1:
            raise self.fault(f"({shortened(self.head)} ...) takes {expected}, but has {len(self) - 1} parts.")
        return self[1:]

    def word(self, index: int, expected: str) -> str:
        if index >= len(self):
            raise self.fault(f"({shortened(self.head)} ...) lacks {expected}.")
        item = self[index]
        if isinstance(item, Form):
            raise self.unexpected(item, expected)
        return item

    def inner(self, item: "Form | str", expected: str) -> "Form":
        """Return one of the items, which must be in brackets."""
        if isinstance(item, str):
            raise self.unexpected(item, f"{expected}, in brackets")
        return item

    def bracketed(self, item: "Form | str") -> "Form":
        """Return one of the items as a form. A predicate or function without arguments may go without brackets."""
        if isinstance(item, Form):
            return item
        return _form([item] if item else [], self.source, self.offset)


def code_of(text: str) -> str:
    """Return the text in lower case and without comments. Lines keep their numbers."""
    return unicodedata.normalize("NFC", _COMMENT.sub("", text)).lower()


def number(item: Form | str) -> float | None:
    """Return the value of a word such as 2, .5 or 1/3, or None if it is no number."""
    if isinstance(item, Form) or not _NUMBER.fullmatch(item):
        return None
    numerator, _, denominator = item.partition("/")
    return float(numerator) / float(denominator or 1)


def parse(source: PddlSource) -> Form:
    """Return the one `(define ...)` of a source."""
    _check_characters(source)
    source = PddlSource(source.path, source.code.replace("?", " ?"))
    whole = _form([], source, 0)
    unclosed = [whole]
    surplus = None
    for token in _TOKEN.finditer(source.code):
        if token[1] is not None:
            unclosed[-1].append(_form(token[1].split(), source, token.start()))
        elif token[0] == "(":
            form = _form([], source, token.start())
            unclosed[-1].append(form)
            unclosed.append(form)
            if len(unclosed) > MAX_DEPTH:
                raise form.fault(f"brackets are nested more than {MAX_DEPTH} deep.")
        elif token[0] != ")":
            unclosed[-1].append(token[0])
        elif len(unclosed) > 1:
            unclosed.pop()
        elif surplus is None:
            surplus = token.start()
    if surplus is not None:
        raise _surplus_bracket(whole, surplus)
    if len(unclosed) > 1:
        raise _missing_bracket(whole, unclosed[-1])
    return _definition(whole)


def _form(items: list[str], source: PddlSource, offset: int) -> Form:
    form = Form(items)
    form.source = source
    form.offset = offset
    return form


def _check_characters(source: PddlSource) -> None:
    """A typographic dash would pass for an object, and silently change the types."""
    found = _FOREIGN.search(source.code)
    if found is None:
        return
    if found[0] == "\N{REPLACEMENT CHARACTER}":  # A byte that could not be decoded.
        raise source.fault(found.start(), "this is not UTF-8 text. Save the file as UTF-8.")
    name = unicodedata.name(found[0], "a control character").lower()
    reason = f"PDDL has no character {found[0]!r} ({name}). Type plain punctuation in its place."
    raise source.fault(found.start(), reason)


def _definition(whole: Form) -> Form:
    """The files of 1998 were Lisp, and begin with `(in-package ...)`."""
    items = [item for item in whole if isinstance(item, str) or not item.head.endswith("in-package")]
    if not items:
        raise whole.fault("this file is empty. PDDL starts with (define.")
    first = items[0]
    if isinstance(first, str) or first.head != "define":
        raise whole.fault("PDDL starts with (define (domain NAME) or (define (problem NAME).", first)
    if len(items) > 1:
        raise whole.fault("this stands outside (define ...). A bracket before it may close too early.", items[1])
    return first


def _inner_first(form: Form) -> Iterator[Form]:
    for item in form:
        if isinstance(item, Form):
            yield from _inner_first(item)
            yield item


def _missing_bracket(whole: Form, last: Form) -> AsprlError:
    """Blame the first form that holds what it cannot, since all that follows a missing bracket falls into it."""
    for form in _inner_first(whole):
        heads = [item.head for item in form if isinstance(item, Form) and item.head != "either"]
        words = [item for item in form if isinstance(item, str)]
        is_section = form.head.startswith(":")
        swallowed_section = form.head != "define" and any(head.startswith(":") for head in heads)
        swallowed_keyword = not is_section and any(word.startswith(":") for word in words)
        swallowed_form = heads and not is_section and form.head not in _NESTING
        if swallowed_section or swallowed_keyword or swallowed_form:
            return form.fault(f"a closing bracket is missing: ({shortened(form.head)} is still open.")
    return last.fault(f"a closing bracket is missing: ({shortened(last.head)} is still open at the end of the file.")


def _surplus_bracket(whole: Form, offset: int) -> AsprlError:
    """Blame the first item that seems to have lost its opening bracket, or to have fallen out of its section."""
    reason = "an opening bracket is missing, or a closing one is too many, here or just before."
    for form in _inner_first(whole):
        for item in form[1:]:
            if isinstance(item, str):
                if form.head in ("define", ":init", ":predicates", "and", "or"):
                    return form.fault(reason, item)
            elif form.head == "define" and item is not form[1] and not item.head.startswith(":"):
                return item.fault(reason)
    return whole.source.fault(offset, reason)
