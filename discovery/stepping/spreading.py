"""Lines that count what lies one or two links away, for worlds in which something spreads along links."""

from collections.abc import Iterator
from itertools import product

from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Body, Predicate, variables_of, whole
from asprl.discovery.scorecards.lines import ScoreLine
from asprl.discovery.scorecards.words import NUMBER, Lexicon

_MOST_LINES = 24


def spreading_lines(lexicon: Lexicon) -> list[ScoreLine]:
    """Return the likes of "for each healthy neighbour" and "for each healthy neighbour of a sick neighbour".

    Among the beam search's thousands of lines, a long one needs a large effect to stand out from luck, and a short one
    is missed once another stands in for it. These are few, so every fit can be offered all of them at a low price.
    """
    lines: dict[object, ScoreLine] = {}
    for action in lexicon.actions:
        for body in _bodies(action, lexicon):
            further = tuple(sorted(variables_of(body) - {0}))
            if table := Join.of([0, *further], [whole(action), *body]).evaluate(lexicon.sample):
                lines.setdefault((action, frozenset(table.items())), ScoreLine(action, body, further))
            if len(lines) > _MOST_LINES:
                return []
    return list(lines.values())


def _bodies(action: Predicate, lexicon: Lexicon) -> Iterator[Body]:
    types = lexicon.types_of(action)
    if len(types) != 1 or NUMBER in types:
        return
    links = [whole(one) for one, own in lexicon.facts.items() if own == types * 2]
    facts = [whole(one) for one, own in lexicon.facts.items() if own == types]
    changing = [fact for fact in facts if lexicon.changes(fact.relation)]
    negated = [fact.negated() for fact in changing]
    for link in [*links, *[link.on(1, 0) for link in links]]:
        yield (link,)
        for test in [*facts, *negated]:
            yield link, test.on(1)
        pairs = product([*changing, *negated], repeat=2)
        for near, far in sorted(pairs, key=lambda pair: -sum([test.positive for test in pair])):
            yield link, near.on(1), link.on(1, 2), far.on(2)
