"""The one exception that users meet."""


class AsprlError(Exception):
    """A fault in what the user gave or set up, worded for them.

    `code` is stable and travels over the wire; docs/protocol.md lists the codes.
    `attachment` is the text of a file that reproduces the fault, if there is one.
    """

    def __init__(self, message: str, code: str = "bad_input", attachment: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.attachment = attachment


def shortened(text: str, length: int = 80) -> str:
    """Cut users' text to a length that suits a message."""
    return text if len(text) <= length else f"{text[:length]}... ({len(text):,} characters)"


def nearest(name: str, known: list[str], cutoff: float = 0.6) -> str:
    """Return a sentence that suggests the likeliest of `known`, or nothing."""
    from difflib import get_close_matches

    matches = get_close_matches(name[:100], known, n=1, cutoff=cutoff)
    return f" Did you mean {matches[0]}?" if matches else ""
