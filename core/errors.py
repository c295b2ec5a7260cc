"""The one exception that users meet."""

from collections.abc import Iterable


class AsprlError(Exception):
    """A fault in what the user gave or set up, worded for them.

    `code` is stable and travels over the wire; docs/protocol.md lists the codes.
    `attachment` is the text of a file that reproduces the fault, if there is one.
    `where` is the place that the message starts with, such as `a.lp:3:7`, if it has one.
    `reason` is the cause alone: the message without its place, and without the state that it shows.
    """

    def __init__(
        self, message: str, code: str = "bad_input", attachment: str = "", where: str = "", reason: str = ""
    ) -> None:
        super().__init__(message)
        self.code = code
        self.attachment = attachment
        self.where = where
        self.reason = reason or message

    @classmethod
    def at(cls, where: str, reason: str, code: str = "bad_input") -> "AsprlError":
        return cls(f"{where}: {reason}", code, where=where, reason=reason)

    def reworded(self, message: str) -> "AsprlError":
        """Return the same error with more said about it."""
        return AsprlError(message, self.code, self.attachment, self.where, self.reason)


def cause_of(error: OSError) -> str:
    """Return the system's words for an error. One that Python or a library raised may have none, or no text at all."""
    return error.strerror or next((text for text in error.args if isinstance(text, str) and text), type(error).__name__)


def shortened(text: str, length: int = 80) -> str:
    """Cut users' text to a length that suits a message."""
    return text if len(text) <= length else f"{text[:length]}... ({len(text):,} characters)"


def likeliest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return what `name` may be a misspelling of."""
    from difflib import get_close_matches

    matches = get_close_matches(name[:100], [other for other in known if other != name], n=1, cutoff=cutoff)
    return matches[0] if matches else None


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """Return a sentence that suggests the likeliest of `known`, or nothing."""
    match = likeliest(name, known, cutoff)
    return f" Did you mean {match}?" if match else ""


def counted(number: int, noun: str) -> str:
    """Return the likes of `1 fault` and `1,200 faults`."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
