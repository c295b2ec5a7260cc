"""The sentence above a rule of a list, or above a line of a scorecard."""

from collections.abc import Iterator, Sequence

from asprl.discovery.conditions.paths import Nearest
from asprl.discovery.conditions.regression import Needed
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Body, Literal, Rule, variables_of
from asprl.discovery.scorecards.lines import ScoreLine
from asprl.discovery.scorecards.moves import Arrival
from asprl.discovery.writing.english import spaced
from asprl.discovery.writing.numbers import head_variables
from asprl.discovery.writing.speaker import Speaker
from asprl.discovery.writing.writer import Writer


def rule_in_words(rule: Rule, writer: Writer) -> str:
    """Return the likes of "Sail if a car on board still has to be at the new place."."""
    body = writer.body(rule)
    speaker = Speaker(writer, rule.action, writer.rule_variables(rule), body)
    ways = [one for one in body if one.positive and isinstance(one.relation, Nearest)][:1]
    said = speaker.all_of(tuple([one for one in body[1:] if one not in ways]))
    served = next(_served(rule.conditions), "")
    purpose = f', to prepare for "{spaced(served)}",' if served else ""
    if ways:
        rest = f"{purpose.rstrip(',')}, if {said}," if said else purpose
        return speaker.sentence(f"{rest} {speaker.way(ways[0])}")
    return speaker.sentence(f"{purpose} if {said}" if said else " whenever possible")


def _served(body: Body) -> Iterator[str]:
    """Yield the later actions whose needs the conditions stand for."""
    for literal in body:
        if literal.positive and literal.variables and isinstance(literal.relation, Needed):
            yield literal.relation.serves
        elif literal.positive and isinstance(literal.relation, Nearest):
            target = literal.relation.target
            yield from _served(target.relation.bodies[0] if type(target.relation) is Join else (target,))


def line_in_words(line: ScoreLine, points: int, writer: Writer) -> str:
    """Return the likes of "Weed: +2 for each overgrown bed that this bed adjoins."."""
    body = writer.body(line.rule)
    speaker = Speaker(writer, line.action, writer.words.variables(body, head_variables(line)), body)
    source = _source_of_factor(line, body)
    each = _counted(line, source)
    conditions = [one for one in body[1:] if one != source]
    linked = _linked(conditions, each, line.action.arity)
    speaker.bring_in(each)
    worth = f"{points:+}"
    if source:
        unit = writer.words.in_units(source.relation, line.unit)
        owners = source.arguments[:-1]
        worth += " times " if unit == "1" else f" per {unit} of "
        worth += speaker.number(source.relation, () if owners == each else owners)
    elif line.factor is not None:
        worth += f" times {speaker.by_name([line.factor])}" + (f"/{line.unit}" if line.unit > 1 else "")
    if each:
        link = " for each" if line.factor is None else ", for each"
        if source and source.arguments[:-1] == each:
            link = " of each" if line.each else " of the"
        worth += f"{link} {speaker.such(each, linked)}"
    said = speaker.all_of(tuple([one for one in conditions if one not in linked]))
    is_bare = line.factor is None and not each
    if said:
        return speaker.sentence(f": {worth}{'' if is_bare else ','} if {said}")
    return speaker.sentence(f": {worth}{' in any case' if is_bare else ''}")


def _source_of_factor(line: ScoreLine, body: Body) -> Literal | None:
    """Return the literal that gives a line its factor, if it does no more than that."""
    sources = [one for one in body if line.factor is not None and line.factor in one.arguments]
    # An action leads to one place, so that place's number is counted once.
    ends = variables_of([one for one in body if one.positive and isinstance(one.relation, Arrival)])
    if len(sources) == 1 and set(sources[0].arguments[:-1]) <= {*range(line.action.arity), *line.each, *ends}:
        return sources[0]
    return None


def _counted(line: ScoreLine, source: Literal | None) -> tuple[int, ...]:
    """Return the variables for each of whose values a line gives its points."""
    if source is None:
        return line.each if line.factor is None else (*line.each, line.factor)
    return tuple(sorted({*line.each, *source.variables[:-1]} - set(range(line.action.arity))))


def _linked(body: Sequence[Literal], variables: Sequence[int], arity: int) -> Body:
    """Return the literals that are tied to some variables, other than through the action's arguments."""
    reached = set(variables)
    for _ in body:
        reached |= variables_of([one for one in body if reached.intersection(one.variables)]) - set(range(arity))
    return tuple([one for one in body if reached.intersection(one.variables)])
