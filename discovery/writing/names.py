"""Names for a program's variables and helpers, made from the domain's own."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from asprl.discovery.conditions.effects import Model, movements
from asprl.discovery.conditions.language import Atom, Join, Literal, Nearest, Predicate, Reach, Relation, parts
from asprl.programs import without_comments

_RESERVED = ("admissible", "not", "remembered", "did", "rule", "applicable", "choose")
_LETTERS = "XYZUVW"


class Vocabulary:
    """What the world calls things. `problems` holds the facts and actions seen in each of some problems."""

    def __init__(self, problems: Sequence[Iterable[Atom]], model: Model, given: Iterable[str]) -> None:
        self.taken = {*_RESERVED, *[name for text in given for name in names_in(text)]}
        self.predicates: set[Predicate] = set()
        self._types: dict[tuple[Predicate, int], set[str]] = {}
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
        """A type is a declared one, or where none is, any unchanging property."""
        declared = any(p.is_type and p.words[-1] != "object" for p, _ in atoms)
        actions = {schema.action for schema in model.schemas}
        types: dict[str, set[str]] = {}
        for predicate, objects in atoms:
            self.taken.update(predicate.words[:1])
            self.predicates.update([predicate] if predicate.words else [])
            is_property = predicate.arity == len(predicate.words) == 1 and predicate.pattern[0] != "{"
            is_property = is_property and predicate not in model.changing and predicate not in actions
            if (predicate.is_type if declared else is_property) and predicate.words[-1] != "object":
                types.setdefault(objects[0], set()).add(predicate.words[-1])
        self._members.update([name for own in types.values() for name in own])
        for predicate, objects in atoms:
            for position, name in enumerate(objects):
                own = types.get(name, set())
                self._types[predicate, position] = self._types.get((predicate, position), own) & own

    def variables(self, body: Sequence[Literal], head: Iterable[int]) -> dict[int, str]:
        """Name a clause's variables. One that occurs once is anonymous."""
        uses = Counter([*head, *[variable for lit in body for variable in lit.arguments if variable is not None]])
        stems = {variable: self._stem(body, variable) for variable in sorted(uses) if uses[variable] > 1}
        names, counts = dict.fromkeys(uses, "_"), Counter(stems.values())
        for variable, word in stems.items():
            numbered = [f"{word or 'X'}{number}" for number in range(1, len(uses) + 2)]
            first = [word] if word and counts[word] == 1 else [] if word else list(_LETTERS)
            names[variable] = next(name for name in [*first, *numbered] if name not in names.values())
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
        match relation:
            case Join():
                return set.intersection(*[self._types_in(body, position) for body in relation.bodies])
            case Reach():
                return self._types_in([relation.link], 0)
            case Nearest():
                return self._column(relation.steps, position)
        return self._types.get((relation, position), set())

    def new(self, *options: str) -> str:
        """Take the first of these names that is free, or else number the last."""
        numbered = [f"{options[-1]}_{number}" for number in range(2, len(self.taken) + 3)]
        name = next(name for name in [*options, *numbered] if name not in self.taken)
        self.taken.add(name)
        return name


def _positions(literal: Literal, variable: int) -> list[int]:
    return [position for position, argument in enumerate(literal.arguments) if argument == variable]


def stem(relation: Relation) -> str:
    """Return a name that says what a relation is made of."""
    match relation:
        case Predicate():
            return "_".join(relation.words[1:] if relation.is_type else relation.words)
        case Reach() if not relation.name:
            return f"{stem(relation.link.relation)}_leads_to_{stem(relation.target.relation)}"
        case Nearest():
            return f"toward_{target_stem(relation)}"
    if isinstance(relation, Reach) or relation.name:
        return relation.name
    words = [stem(lit.relation) if lit.positive else f"not_{stem(lit.relation)}" for lit in relation.bodies[0]]
    return "_".join(words if len("_".join(words)) < 40 else list(dict.fromkeys([words[0], words[-1]])))


def target_stem(nearest: Nearest) -> str:
    target = nearest.target.relation
    if isinstance(target, Join) and not target.name and len(parts(target)) == 1:
        target = parts(target)[0]
    return target.serves if isinstance(target, Join) and target.serves else stem(target)


def names_in(text: str) -> set[str]:
    return set(re.findall(r"\b[a-z][\w']*", without_comments(text)))
