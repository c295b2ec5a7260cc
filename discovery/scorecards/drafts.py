"""Lines in the making. A draft grows by a test, or by a link to further objects and a test of those."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import count, product
from typing import NamedTuple

from asprl.discovery.language.relations import Body, Literal, variables_of
from asprl.discovery.scorecards.lines import ScoreLine
from asprl.discovery.scorecards.words import Lexicon, LexiconWord, Types

MOST_LITERALS = 6
_MOST_SLOTS = 6
"""With more objects than this, a line is slow to evaluate and hard to follow."""


class DraftSubject(NamedTuple):
    """What the first variables of a draft stand for: an action's arguments, or the place to which an action leads."""

    types: Types
    line: Callable[[Body], ScoreLine]
    """It makes a line from conditions on those variables."""
    counts: bool = True
    """Whether that line's body ends with the conditions themselves, so that their objects can be counted."""
    needs_conditions: bool = False
    first: int = 0
    """The line's number for the draft's variable 0."""
    sums: bool = True
    """Whether a line may give its points once for each further object."""


class Draft(NamedTuple):
    subject: DraftSubject
    body: Body
    types: Types
    """Of each variable."""
    cost: float = 0.0

    @property
    def known(self) -> list[int]:
        return sorted({*range(len(self.subject.types)), *variables_of([one for one in self.body if one.positive])})

    def with_literal(self, literal: Literal, word: LexiconWord) -> "Draft":
        new = [name for variable, name in zip(literal.arguments, word.types, strict=True) if self.is_new(variable)]
        return Draft(self.subject, (*self.body, literal), (*self.types, *new), self.cost + word.cost)

    def is_new(self, variable: int | None) -> bool:
        return variable is not None and variable >= len(self.types)


def lines_of(draft: Draft, lexicon: Lexicon) -> Iterator[tuple[ScoreLine, float]]:
    """Yield a draft as a test, as a count and with each factor, each with how much there is to read."""
    subject = draft.subject
    if subject.needs_conditions and not variables_of(draft.body) >= set(range(len(subject.types))):
        return
    line = subject.line(draft.body)
    yield line, draft.cost
    if not subject.counts:
        return

    def further(line: ScoreLine) -> tuple[int, ...]:
        """The line's own numbers for the variables that the draft's links have brought in."""
        own = variables_of(line.body[len(line.body) - len(draft.body) :]) if draft.body else set()
        before = variables_of(line.body[: len(line.body) - len(draft.body)])
        return tuple(sorted(own - before - set(range(line.action.arity))))

    if further(line) and subject.sums:
        yield ScoreLine(line.action, line.body, further(line)), draft.cost + 0.5
    for factor in lexicon.factors:
        for arguments in placings(draft, factor.types, lexicon, linking=False):
            with_factor = subject.line((*draft.body, Literal(factor.predicate, (*arguments, len(draft.types)))))
            number = with_factor.body[-1].arguments[-1]
            each = further(line) if max(arguments, default=-1) >= len(subject.types) else ()
            if subject.sums or not each:
                yield ScoreLine(line.action, with_factor.body, each, number, factor.unit), draft.cost + 1.5


def shorter(draft: Draft, lexicon: Lexicon) -> Iterator[Draft]:
    """Yield the draft without each of its literals, where the others still hang together."""
    for position in range(len(draft.body)):
        body = draft.body[:position] + draft.body[position + 1 :]
        rest = draft._replace(body=body, cost=draft.cost * len(body) / len(draft.body))
        if is_connected(rest, lexicon):
            yield rest


def is_connected(draft: Draft, lexicon: Lexicon) -> bool:
    """Return whether links lead to all its variables from the subject, or if that has none, from a changing fact."""
    links = [literal for literal in draft.body if literal.positive and literal.variables]
    changing = [link for link in links if lexicon.changes(link.relation)]
    reached = set(range(len(draft.subject.types))) or variables_of(changing[:1])
    for _ in links:
        reached |= variables_of([link for link in links if reached.intersection(link.variables)])
    return variables_of(draft.body) <= reached


def linked(draft: Draft, lexicon: Lexicon) -> Iterator[Draft]:
    """Yield the draft with a link to further objects."""
    if len(draft.body) < MOST_LITERALS:
        used = {literal.relation for literal in draft.body}
        has_dense = any(word.is_dense and word.relation in used for word in lexicon.words)
        for word in lexicon.words:
            if not word.links or (word.is_dense and has_dense):
                continue
            for arguments in placings(draft, word.types, lexicon, linking=True):
                longer = draft.with_literal(Literal(word.relation, arguments), word)
                if len(lexicon.slots(longer.types)) <= _MOST_SLOTS and is_connected(longer, lexicon):
                    yield longer


def tested(draft: Draft, lexicon: Lexicon) -> Iterator[Draft]:
    """Yield the draft with a test of its objects."""
    if len(draft.body) < MOST_LITERALS:
        placed = cache(lambda types: list(placings(draft, types, lexicon, linking=False)))
        for word in lexicon.words:
            for arguments in placed(word.types):
                test = Literal(word.relation, arguments)
                if test not in draft.body and test.negated() not in draft.body:
                    yield draft.with_literal(test, word)
                    yield draft.with_literal(test.negated(), word)


def placings(draft: Draft, types: Types, lexicon: Lexicon, linking: bool) -> Iterator[tuple[int, ...]]:
    """Yield distinct variables for arguments of these types. If `linking`, some are new, and otherwise none."""
    variables = draft.known
    known = [slot for slot in lexicon.slots(draft.types) if slot[0] in variables]
    slots = lexicon.slots(types)
    choices = [[*[own for own in known if draft.types[own[0]] == types[slot[0]]], *[()] * linking] for slot in slots]
    for chosen in product(*choices):
        old = [own for own in chosen if own]
        if len(set(old)) == len(old) and linking == (len(old) < len(chosen)):
            new = count(len(draft.types))
            yield tuple([v for own, slot in zip(chosen, slots, strict=True) for v in own or [next(new) for _ in slot]])
