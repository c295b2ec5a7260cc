"""Names for a program's variables and helpers, made from the domain's own."""

from collections import Counter
from collections.abc import Iterable, Sequence

from asprl.discovery.language.facts import names_in
from asprl.discovery.language.relations import Atom, Literal, Predicate, Relation
from asprl.discovery.worlds.effects import Model, movements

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
        for atoms in map(list, problems):
            self._observe(atoms, model)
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
        type_predicates = _type_predicates(predicates, model)
        types: dict[str, set[str]] = {}
        for predicate, objects in atoms:
            if predicate in type_predicates:
                types.setdefault(objects[0], set()).add(predicate.words[-1])
        self._members.update([name for own in types.values() for name in own])
        for predicate, objects in atoms:
            for position, name in enumerate(objects):
                own = types.get(name, set())
                self._types[predicate, position] = self._types.get((predicate, position), own) & own

    def variables(self, body: Sequence[Literal], elsewhere: Iterable[int]) -> dict[int, str]:
        """Name a body's variables. One that occurs once, and not `elsewhere` in the clause, is anonymous."""
        uses = Counter([*elsewhere, *[variable for lit in body for variable in lit.arguments if variable is not None]])
        stems = {variable: self._stem(body, variable) for variable in sorted(uses) if uses[variable] > 1}
        counts = Counter(stems.values())
        names = dict.fromkeys(uses, "_")
        for variable, stem in stems.items():
            options = [f"{stem or 'X'}{number}" for number in range(1, len(uses) + 2)]
            if not stem:
                options = [*_LETTERS, *options]
            elif counts[stem] == 1:
                options = [stem, *options]
            names[variable] = next(name for name in options if name not in names.values())
        return names

    def _stem(self, body: Sequence[Literal], variable: int) -> str:
        """Return the variable's end of a move, or else its most specific type, or else nothing."""
        for literal in body:
            for position in _positions(literal, variable):
                if (literal.relation, position) in self._ends:
                    return self._ends[literal.relation, position]
        types = sorted(self._types_in(body, variable), key=lambda name: (self._members[name], name))
        return "".join([part.capitalize() for part in types[0].split("_")]) if types else ""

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


def _type_predicates(predicates: set[Predicate], model: Model) -> set[Predicate]:
    """Return the declared types, or where there are none, the unchanging properties."""
    telling = {predicate for predicate in predicates if predicate.words[-1] != "object"}
    declared = {predicate for predicate in telling if predicate.is_type}
    properties = {p for p in telling if p.arity == len(p.words) == 1 and not p.constant}
    return declared or properties - model.changing - {schema.action for schema in model.schemas}


def _positions(literal: Literal, variable: int) -> list[int]:
    return [position for position, argument in enumerate(literal.arguments) if argument == variable]
