"""The given text that a discovered program needs."""

import re
from collections.abc import Sequence

from asprl.discovery.language.facts import defined_by, names_in
from asprl.discovery.language.relations import Predicate, Rules, relations_of
from asprl.discovery.worlds.given import Given
from asprl.programs import statements, without_comments, without_origins

_SHOW = re.compile(r"#show\s+[^.]*/\s*\d+\s*\. *")


def paragraphs_for(rules: str, given: Sequence[Given]) -> list[str]:
    """Return the paragraphs that the rules read, directly or not, and all those of the user's own."""
    paragraphs: list[str] = []
    own: list[str] = []
    for one in given:
        if one.is_host:
            continue
        text = _SHOW.sub("", without_origins(one.text)).strip()
        paragraphs += [text] if one.whole else text.split("\n\n")
        own += [text] if one.whole else []
    read = _names_read(names_in("\n".join([rules, *own])), paragraphs)
    return [text for text in paragraphs if text in own or defined_by(text) & read]


def unused(rules: Rules, given: Sequence[Given]) -> list[str]:
    """Return the signatures that the user gave and that the rules do not read, directly or through others."""
    patterns = [relation.pattern for relation in relations_of(rules) if isinstance(relation, Predicate)]
    own = [one for one in given if one.whole]
    clauses = [code for one in own for _, code in statements(without_comments(one.text))]
    read = _names_read(names_in(" ".join(patterns)), clauses)
    shown = [signature for one in own for signature in one.shown]
    return [signature for signature in shown if signature.partition("/")[0].lstrip("-") not in read]


def _names_read(names: set[str], texts: Sequence[str]) -> set[str]:
    """Return the names, and all that the texts which define them read in turn."""
    while True:
        more = names.union(*[names_in(text) for text in texts if defined_by(text) & names])
        if more == names:
            return names
        names = more
