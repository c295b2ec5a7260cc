"""Names for a program's variables and helpers, made from the domain's own."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal

from asprl.discovery.language.compounds import Compound
from asprl.discovery.language.counts import Threshold
from asprl.discovery.language.facts import is_number, names_in
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Atom, Literal, Predicate, Relation, closure
from asprl.discovery.worlds.effects import Model, movements
from asprl.discovery.writing.english import PREPOSITIONS, spaced

ANONYMOUS = "_"
LONGEST_NAME = 28
"""A helper's name with more letters than this reads like a sentence."""
_RESERVED = ("admissible", "not", "remembered", "did", "rule", "applicable", "choose")
_LETTERS = "XYZUVW"


class Vocabulary:
    """What the world calls things.

    `problems` holds the facts and actions seen in each of some problems. No helper gets a name that is in `texts`.
    """

    def __init__(self, problems: Sequence[Iterable[Atom]], model: Model, texts: Iterable[str]) -> None:
        self.taken = {*_RESERVED, *[name for text in texts for name in names_in(text)]}
        self.predicates: set[Predicate] = set()
        self._types: dict[tuple[Relation, int], set[str]] = {}
        """For each argument of a predicate, the types that all its objects have."""
        self._members = Counter[str]()
        self._kinds: dict[str, set[Relation]] = {}
        """For each type, the type predicates that hold of all its objects."""
        self._with_names: set[Relation] = set()
        """The predicates whose last argument is not always a number."""
        self._changing = model.changing
        self.thousandths: Collection[str] = ()
        """The names of facts that give a real number in thousandths."""
        for atoms in map(list, problems):
            self._observe(atoms, model)
        self.unique = self.predicates & (model.changing - model.plural)
        """The predicates of which no state has two facts."""
        self.single: set[Relation] = {one for one in self.predicates if one not in model.plural | self._with_names}
        """Those whose last argument is a number that can be spoken of as in "the stock of this station"."""
        self.partial: set[Relation] = set()
        """Of those, the ones that some states lack."""
        self.flags: set[Relation] = set()
        """And the ones that are only ever 0 or 1."""
        self._ends: dict[tuple[Relation, int], str] = {
            (move.schema.action, position): name
            for moves in movements(model)
            for move in moves
            for position, name in [(move.origin, "From"), (move.destination, "To")]
            if move.schema.added == [move.position] or move.schema.action == model.hints.move
        }
        if model.hints.move:
            self._ends[model.hints.move, 0] = "Action"

    def _observe(self, atoms: list[Atom], model: Model) -> None:
        predicates = {predicate for predicate, _ in atoms if predicate.words}
        self.predicates |= predicates
        self.taken.update([predicate.words[0] for predicate in predicates])
        self._with_names.update([predicate for predicate, objects in atoms if not any(map(is_number, objects[-1:]))])
        type_predicates = _type_predicates(predicates, model)
        kinds: dict[str, set[Predicate]] = {}
        for predicate, objects in atoms:
            if predicate in type_predicates:
                kinds.setdefault(objects[0], set()).add(predicate)
        types = {name: {predicate.words[-1] for predicate in own} for name, own in kinds.items()}
        self._members.update([name for own in types.values() for name in own])
        for member, own in kinds.items():
            for name in map(spaced, types[member]):
                self._kinds[name] = self._kinds.get(name, {*own}) & own
        for predicate, objects in atoms:
            for position, name in enumerate(objects):
                seen = types.get(name, set())
                self._types[predicate, position] = self._types.get((predicate, position), seen) & seen

    def variables(
        self, body: Sequence[Literal], elsewhere: Iterable[int], named: Mapping[int, str] | None = None
    ) -> dict[int, str]:
        """Name a body's variables, except for those that are `named` already.

        One that occurs once, and not `elsewhere` in the clause, is anonymous.
        """
        uses = Counter([*elsewhere, *[variable for lit in body for variable in lit.arguments if variable is not None]])
        names = dict(named or {})
        for variable in sorted(set(uses) - set(names)):
            stem = self._stem(body, variable)
            numbered = [f"{stem or 'X'}{number}" for number in range(2, len(names) + 3)]
            options = [*([stem] if stem else _LETTERS), *numbered] if uses[variable] > 1 else []
            names[variable] = next((name for name in options if name not in names.values()), ANONYMOUS)
        return names

    def noun(self, relation: Relation, position: int, widest: bool = False) -> str:
        """Return the most specific type of an argument, or else nothing.

        A sample may have missed some facts of a predicate that changes. `widest` allows for that.
        """
        types = self._column(relation, position)
        if widest and relation in self._changing:
            return max(types, key=lambda name: (self._members[name], name), default="")
        return self._narrowest(types)

    def noun_in(self, body: Iterable[Literal], variable: int) -> str:
        """Return the most specific type of a variable, or else nothing."""
        return self._narrowest(self._types_in(body, variable))

    def is_a(self, noun: str, relation: Relation) -> bool:
        """Return whether a relation is a type that all objects with this noun have."""
        return relation in self._kinds.get(noun, ())

    def changes(self, relation: Relation) -> bool:
        return not self._changing.isdisjoint(closure([relation]))

    def in_units(self, relation: Relation, value: int) -> str:
        """Return the number of a fact as the world's author would write it."""
        is_real = isinstance(relation, Predicate) and relation.pattern.partition("(")[0] in self.thousandths
        return f"{Decimal(value).scaleb(-3).normalize():f}" if is_real else str(value)

    def short_name(self, relation: Relation, room: int = LONGEST_NAME) -> str:
        """Return a name for a helper that is made of its parts' names, in so many letters if that can be done."""
        if isinstance(relation, Join) and relation.note:
            return relation.stem()
        if type(relation) is Join:
            # A name that only joins those of the first body tells nothing of the others.
            is_made_up = relation.name in ("", Join(relation.arity, relation.bodies).stem())
            if is_made_up or len(relation.name) > room:
                return self._join_name(relation, room)
        name = relation.stem()
        for part in reversed(list(closure(relation.parts()))):
            if len(name) > room and part.stem():
                shorter = self.short_name(part, room - len(name) + len(part.stem()))
                name = name.replace(part.stem(), _last_word(shorter) if isinstance(part, Predicate) else shorter)
        return name

    def literal_name(self, literal: Literal, room: int = LONGEST_NAME) -> str:
        name = self.short_name(literal.relation, room)
        if literal.positive:
            return name
        for start, opposite in ("some_", "no_"), ("at_least_", "under_"):
            if name.startswith(start) and not isinstance(literal.relation, Predicate):
                return opposite + name.removeprefix(start)
        return name.replace("_at_least_", "_below_") if isinstance(literal.relation, Threshold) else f"not_{name}"

    def _join_name(self, join: Join, room: int) -> str:
        """The less room there is, the more is left out: types, then the literals that link, then all but last words."""
        if len(join.bodies) > 1:
            told = [[one for one in body if not all(one in other for other in join.bodies)] for body in join.bodies]
            names = list(dict.fromkeys([self._without_types((own or join.bodies[0])[-1]) for own in told]))
            start = names[0].rpartition("_")[0] + "_"
            is_shared = start != "not_" and all(name.startswith(start) for name in names)
            options = [
                "_or_".join([names[0], *[name.removeprefix(start) if is_shared else name for name in names[1:]]]),
                "_or_".join(map(_last_word, names)),
                f"{_last_word(names[0])}_or_other",
            ]
        else:
            literals = [one for one in join.bodies[0] if not self._is_type(one)] or list(join.bodies[0])
            fewest = min([len(literal.variables) for literal in literals])
            tests = [literal for literal in literals if len(literal.variables) == fewest][-2:]
            some = "some_" if any(variable >= join.arity for test in tests for variable in test.variables) else ""
            names = list(dict.fromkeys(map(self._without_types, tests)))
            options = [
                "_".join(dict.fromkeys(map(self.literal_name, literals))),
                "_".join(dict.fromkeys(map(self._without_types, literals))),
                some + "_".join(names),
                some + "_".join(map(_last_word, names)),
            ]
        return next((name for name in options if len(name) <= room), min(options, key=len))

    def _is_type(self, literal: Literal) -> bool:
        is_declared = isinstance(literal.relation, Predicate) and literal.relation.is_type
        return is_declared or isinstance(literal.relation, Compound)

    def _without_types(self, literal: Literal) -> str:
        """Return `at` for `elevator_at_floor`, since the variables say the rest."""
        name = self.literal_name(literal)
        nouns = [self.noun(literal.relation, position) for position in range(literal.relation.arity)]
        words = [word for word in name.split("_") if word not in nouns]
        return "_".join(words) if set(words) - {"not"} and words[0][:1].islower() else name

    def _stem(self, body: Sequence[Literal], variable: int) -> str:
        """Return the variable's end of a move, or else its most specific type, or else nothing."""
        for literal in body:
            for position in _positions(literal, variable):
                if (literal.relation, position) in self._ends:
                    return self._ends[literal.relation, position]
        given = [
            one.relation.variable_names[i]
            for one in body
            if one.relation.variable_names
            for i in _positions(one, variable)
        ]
        return as_variable(self.noun_in(body, variable)) or next(iter(given), "")

    def _narrowest(self, types: set[str]) -> str:
        return min(types, key=lambda name: (self._members[name], name), default="")

    def _types_in(self, body: Iterable[Literal], variable: int) -> set[str]:
        found = [self._column(lit.relation, i) for lit in body if lit.positive for i in _positions(lit, variable)]
        return set().union(*found)

    def _column(self, relation: Relation, position: int) -> set[str]:
        found = [self._types_in(body, variable) for body, variable in relation.sources(position)]
        return set.intersection(*found) if found else self._types.get((relation, position), set())

    def new(self, *options: str) -> str:
        """Take the first of these names that is free, or else number the last."""
        numbered = [f"{options[-1]}_{number}" for number in range(2, len(self.taken) + 3)]
        name = next(name for name in [*options, *numbered] if name not in self.taken)
        self.taken.add(name)
        return name


def as_variable(name: str) -> str:
    return "".join([part.capitalize() for part in name.split("_")])


def _type_predicates(predicates: set[Predicate], model: Model) -> set[Predicate]:
    """Return the declared types, or where there are none, the unchanging properties."""
    telling = {predicate for predicate in predicates if predicate.words[-1] != "object"}
    declared = {predicate for predicate in telling if predicate.is_type}
    properties = {p for p in telling if p.arity == len(p.words) == 1 and not p.constant}
    return declared or properties - model.changing - {schema.action for schema in model.schemas}


def _positions(literal: Literal, variable: int) -> list[int]:
    return [position for position, argument in enumerate(literal.arguments) if argument == variable]


def _last_word(name: str) -> str:
    """In English, that is the one that matters most. A leading `not` stays, and so does an index or an axis."""
    words = [word for word in name.split("_") if word not in (*PREPOSITIONS, "not") and word[:1].islower()]
    if not words or not name[-1].isalpha() or len(words[-1]) == 1:
        return name
    return f"not_{words[-1]}" if name.startswith("not_") else words[-1]
