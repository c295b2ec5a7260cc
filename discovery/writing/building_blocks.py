"""The given text that a discovered program needs."""

import re
from collections.abc import Sequence

from asprl.discovery.worlds.given import Given
from asprl.discovery.writing.names import names_in
from asprl.programs import statements, without_comments, without_origins

_SHOW = re.compile(r"#show\s+[^.]*/\s*\d+\s*\. *")


def paragraphs_for(rules: str, given: Sequence[Given]) -> list[str]:
    """Return the paragraphs that the rules read, directly or not, and all those of the user's own."""
    paragraphs = []
    for one in given:
        text = _SHOW.sub("", without_origins(one.text)).strip()
        paragraphs += [(paragraph, one.whole) for paragraph in ([text] if one.whole else text.split("\n\n"))]
    read, kept = names_in(rules), set[str]()
    for _ in paragraphs:
        kept.update([text for text, whole in paragraphs if whole or defined_by(text) & read])
        read.update(*map(names_in, kept))
    return [text for text, _ in paragraphs if text in kept]


def defined_by(text: str) -> set[str]:
    return {found[0] for _, code in statements(without_comments(text)) if (found := re.match(r"[a-z][\w']*", code))}
