"""Lines about what lies two links away, for worlds in which something spreads along links."""

from collections.abc import Iterator
from itertools import product

from asprl.discovery.language.relations import Literal
from asprl.discovery.scorecards.lines import ScoreLine
from asprl.discovery.scorecards.words import NUMBER, Lexicon

_MOST_LINES = 6


def spreading_lines(lexicon: Lexicon) -> list[ScoreLine]:
    """Return the likes of "for each healthy neighbour of a healthy neighbour".

    Among the beam search's thousands of lines, one so long needs a large effect to stand out from luck. These are few,
    so every fit can be offered them at the price of a short line.
    """
    lines = list(_lines(lexicon))
    return lines if len(lines) <= _MOST_LINES else []


def _lines(lexicon: Lexicon) -> Iterator[ScoreLine]:
    for action, link, test in product(lexicon.actions, lexicon.facts, lexicon.facts):
        types = lexicon.facts[test]
        fits = action.arity == 1 and lexicon.types_of(action) == types != (NUMBER,) and lexicon.facts[link] == types * 2
        if fits and lexicon.changes(test):
            body = Literal(link, (0, 1)), Literal(test, (1,)), Literal(link, (1, 2)), Literal(test, (2,))
            yield ScoreLine(action, body, each=(1, 2))
