"""A card in the language of all scorecards, and its text."""

from collections.abc import Sequence
from math import inf

from asprl.discovery.continuous.cards import ALWAYS, Card, Condition, Line, NumericWorld, Quantity
from asprl.discovery.language.counts import Threshold
from asprl.discovery.language.relations import Body, Literal, Predicate, whole
from asprl.discovery.language.tables import Tables
from asprl.discovery.scorecards.lines import Scorecard, ScoreLine
from asprl.discovery.scorecards.program import scorecard_text
from asprl.discovery.scorecards.words import Lexicon
from asprl.discovery.writing.writer import comment


def scorecard_of(card: Card, world: NumericWorld) -> Scorecard:
    """The card is in bands and whole points."""
    return {_score_line(line, world): int(points) for line, points in card.by_line.items()}


def program_text(card: Card, world: NumericWorld) -> str:
    scorecard = scorecard_of(card, world)
    facts = [_fact(quantity) for quantity in world.quantities]
    actions = list({line.action: None for line in scorecard})
    sample = Tables({one: {("0",) * one.arity: 1} for one in [*facts, *actions]}, 1)
    return scorecard_text(scorecard, Lexicon(sample, actions, set(facts), ()), _on_bands(card, world.quantities))


def _score_line(line: Line, world: NumericWorld) -> ScoreLine:
    if len(line.actions) > 1:
        array = Predicate(f"{world.quantities[line.factors[0]].name}({{}},{{}})", 2)
        return ScoreLine(Predicate("action({})", 1), (whole(array),), factor=1)
    action = Predicate(f"action({world.actions[line.actions[0]]})", 0)
    conditions = _literals(line.condition, world.quantities)
    if line.is_constant:
        return ScoreLine(action, conditions)
    return ScoreLine(action, (whole(_fact(world.quantities[line.factors[0]])), *conditions), factor=0)


def _literals(condition: Condition, quantities: Sequence[Quantity]) -> Body:
    if condition == ALWAYS:
        return ()
    fact = _fact(quantities[condition.number])
    if condition.high == inf:
        return (whole(Threshold(fact, int(condition.low))),)
    if condition.low == -inf:
        return (Literal(Threshold(fact, int(condition.high) + 1), (), positive=False),)
    return (whole(Predicate(fact.pattern.format(int(condition.low)), 0)),)


def _fact(quantity: Quantity) -> Predicate:
    return Predicate(f"{quantity.name}({','.join([*map(str, quantity.indices), '{}'])})", 1)


def _on_bands(card: Card, quantities: Sequence[Quantity]) -> str:
    """Return a comment that says what the numbers in the facts stand for."""
    read = {number for line in card.lines for number in (*line.factors, line.condition.number)}
    named: dict[float, list[str]] = {}
    for number, width in enumerate(card.widths):
        if width and number in read:
            named.setdefault(width, []).append(
                " ".join(map(str, [quantities[number].name, *quantities[number].indices]))
            )
    units = "; ".join([f"{width:g} for {', '.join(names)}" for width, names in named.items()])
    return comment(f"The facts count in steps of {units}.") if units else ""
