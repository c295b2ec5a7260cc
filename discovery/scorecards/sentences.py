"""Says a scorecard's line in words, which are made from the names of the world's facts."""

from collections.abc import Mapping, Sequence

from asprl.discovery.conditions.comparisons import Less
from asprl.discovery.conditions.paths import Nearest
from asprl.discovery.conditions.recursion import Reach
from asprl.discovery.language.compounds import Compound
from asprl.discovery.language.counts import AtLeast, Threshold
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Body, Literal, Predicate, Relation
from asprl.discovery.scorecards.lines import ANY_ACTION, ScoreLine
from asprl.discovery.scorecards.moves import Arrival
from asprl.discovery.scorecards.words import Exactly, Forecast, Lexicon
from asprl.discovery.writing.names import Vocabulary

_PREPOSITIONS = ("at", "in", "on", "to", "into", "of", "by", "from")
_ANONYMOUS = "something"


class Speaker:
    def __init__(self, words: Vocabulary, lexicon: Lexicon) -> None:
        self._words = words
        self._lexicon = lexicon

    def sentence(self, line: ScoreLine, points: int, names: Mapping[int, str]) -> str:
        """`names` are those of the variables in the line's clause."""
        names = {variable: _ANONYMOUS if name == "_" else name for variable, name in names.items()}
        arguments = [names[variable] for variable in range(line.action.arity)]
        subject = "Any action" if line.action == ANY_ACTION else f"{_spaced(line.action)} {','.join(arguments)}"
        worth = f"{points:+}"
        conditions = line.body
        for literal in line.body:
            if line.factor is not None and literal.arguments[-1:] == (line.factor,):
                owners = [_ANONYMOUS if a is None else names[a] for a in literal.arguments[:-1]]
                worth += f" times {_number(literal.relation, owners)}" + f", over {line.unit}," * (line.unit > 1)
                conditions = tuple([other for other in conditions if other != literal])
        each = ",".join([names[variable] for variable in line.each])
        said = self._all(conditions, names)
        when = f"for each {each} where {said}" if each else f"if {said}" if said else "in any case"
        return f"{subject[0].upper()}{subject[1:].rstrip()}: {worth} {when}."

    def _all(self, body: Body, names: Mapping[int, str]) -> str:
        told = [one for one in body if not isinstance(one.relation, Compound) and not _is_type(one.relation)]
        parts = [self._said(one, [_ANONYMOUS if a is None else names[a] for a in one.arguments]) for one in told]
        return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))

    def _inner(self, body: Body, outer: Sequence[str], counted: int = 0) -> dict[int, str]:
        """Name the variables of a helper's body. The first are `outer`, and the next so many are counted."""
        names = dict(enumerate(outer))
        for variable, name in self._words.variables(body, range(len(outer) + counted)).items():
            other = _ANONYMOUS if name == "_" else name
            while other != _ANONYMOUS and other in names.values():
                other += "'"
            names.setdefault(variable, other)
        return names

    def _grouped(self, relation: Relation, objects: Sequence[str]) -> list[str]:
        """Speak of coordinates that only ever come together as one thing."""
        groups = [[objects[place] for place in slot] for slot in self._lexicon.slots(self._lexicon.types_of(relation))]
        return [group[0] if len(group) == 1 else f"({','.join(group)})" for group in groups] or list(objects)

    def _counted(self, count: AtLeast, objects: Sequence[str], how_many: str) -> str:
        names = self._inner(count.body, objects, count.counted.arity - count.arity)
        counted = ",".join([names[variable] for variable in range(count.arity, count.counted.arity)])
        return f"(for {how_many} {counted}, {self._all(count.body, names)})"

    def _said(self, literal: Literal, objects: Sequence[str]) -> str:
        relation = literal.relation
        positive = literal.positive
        no = "" if positive else "not "
        match relation:
            case Predicate():
                return _fact(relation, self._grouped(relation, objects), positive)
            case Forecast():
                fact = _fact(Predicate(relation.name, relation.arity), self._grouped(relation, objects), positive)
                return f"{fact} after a step of doing nothing"
            case Arrival():
                return f"it ends at {','.join(objects[1:])}"
            case Nearest():
                target = relation.target.relation
                assert isinstance(target, Join)
                [body] = target.bodies
                names = self._inner(body, ["Place"])
                packed = [one.arguments[1:] for one in body if isinstance(one.relation, Compound)]
                place = ",".join([names[a] for a in packed[0] if a is not None]) if packed else "Place"
                return f"it is the first move on a shortest way to some {place} where {self._all(body, names)}"
            case Threshold():
                return f"{_number(relation.number, objects)} is {'at least' if positive else 'below'} {relation.least}"
            case Less():
                small, large = [_number(side.relation, objects) for side in (relation.small, relation.large)]
                return f"{small} is {no}below {large}"
            case Reach():
                way = "on from" if relation.link.arguments == (0, 1) else "back from"
                chain = f"{'a' if positive else 'no'} chain of {_spaced(relation.link.relation)} leads {way}"
                end = "some End (itself included)" if relation.inclusive else "some End"
                return f"{chain} {objects[0]} to {end} where {self._said(relation.target, ['End'])}"
            case AtLeast(least=1):
                return self._counted(relation, objects, "some" if positive else "no")
            case AtLeast():
                return self._counted(relation, objects, f"{'at least' if positive else 'fewer than'} {relation.least}")
            case Exactly(bodies=((Literal(AtLeast() as count), _),)):
                return self._counted(count, objects, f"{'exactly' if positive else 'other than'} {count.least}")
            case Join() if relation.note == "":
                either = "; or ".join([self._all(body, self._inner(body, objects)) for body in relation.bodies])
                return f"({either})" if positive else f"it is not so that ({either})"
        return _fact(Predicate(relation.stem(), relation.arity), objects, positive)


def _fact(predicate: Predicate, objects: Sequence[str], positive: bool) -> str:
    """Guess from the words of a name how it reads in a sentence."""
    name = _spaced(predicate)
    words = name.split()
    verb = "is" if positive else "is not"
    if not objects and len(predicate.words) == 2:
        return f"the {predicate.words[0].replace('_', ' ')} {verb} {predicate.words[1]}"
    if not objects:
        return f'"{name}" {"holds" if positive else "does not hold"}'
    listed = ",".join(objects)
    if predicate.constant:
        return f"{listed} {verb} {predicate.constant}"
    if len(objects) > 1 and len(words) > 1 and words[1] in _PREPOSITIONS and objects[0].lower().startswith(words[0]):
        return f"{objects[0]} {verb} {words[1]} {','.join(objects[1:])}"
    if len(objects) == 2 and words[0].endswith("ed"):
        return f"{objects[0]} {verb} {name}{'' if words[-1] in _PREPOSITIONS else ' to'} {objects[1]}"
    if len(objects) == 2 and words[0].endswith("s") and positive:
        return f"{objects[0]} {name} {objects[1]}"
    if words[-1] in _PREPOSITIONS:
        return f"there is {'' if positive else 'no '}{name} {listed}"
    if len(objects) == 1:
        return f"{listed} {verb} {name}"
    if len(objects) == 2:
        return f'"{name}" {"links" if positive else "does not link"} {objects[0]} to {objects[1]}'
    return f'"{name}" {"holds" if positive else "does not hold"} of {listed}'


def _number(relation: Relation, owners: Sequence[str]) -> str:
    return f"the {_spaced(relation)}" + f" of {','.join(owners)}" * bool(owners)


def _spaced(relation: Relation) -> str:
    return relation.stem().replace("_", " ")


def _is_type(relation: Relation) -> bool:
    return isinstance(relation, Predicate) and relation.is_type
