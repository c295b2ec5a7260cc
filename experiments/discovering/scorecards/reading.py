"""A user's scorecard as text: where its lines stand, and how they read with other points."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from asprl.abstraction_service import syntax
from asprl.abstraction_service.syntax import Atom, Expression, Operation
from asprl.discovery.language.relations import Predicate
from asprl.discovery.scorecards.lines import Scorecard
from asprl.discovery.worlds.given import applied
from asprl.programs import blanked, fault_at, statements, without_comments
from asprl.terms import signature

POINTS = "cPoints/3"
_LINE_START = re.compile(r"cPoints\s*\(")
_LEADING_NUMBER = re.compile(r"\s*(-?\s*\d+)")
_STRING = re.compile(r'"(?:\\.|[^"\\])*"')


class UserLine(NamedTuple):
    """A statement that gives `points`, times `factor` if it has one, over `unit`."""

    name: str
    """No other line has it."""
    rules: list[syntax.Rule]
    """There are several if the statement has a pool."""
    points: int
    factor: Expression | None
    unit: int
    statement: slice
    worth: slice
    """Where its second argument stands in the text."""
    number: slice | None
    """Where `points` stands. None if they are an unwritten 1, so that the whole term has to be multiplied."""


class UserProgram:
    """The user's lines and helpers. The text itself is what is stored, so only its points ever change."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.code = without_comments(text)
        self.lines: list[UserLine] = []
        self.helpers: dict[str, list[syntax.Rule]] = {}
        """The other rules, by the signature of their head."""
        for place, rules in self._statements():
            if any(signature(head.term) == POINTS for rule in rules for head in rule.heads):
                self.lines.append(self._line(place, rules))
                continue
            for rule in rules:
                for head in rule.heads:
                    self.helpers.setdefault(signature(head.term), []).append(rule)

    @property
    def outer_helpers(self) -> list[str]:
        """The helpers that are more than a step toward another."""
        inner = {read for name, rules in self.helpers.items() for read in _reads(rules) if read != name}
        inner -= _reads([rule for line in self.lines for rule in line.rules])
        return [name for name in self.helpers if name not in inner]

    def needed(self) -> set[str]:
        """Return the signatures that lines with any points read, directly or through helpers."""
        needed = _reads([rule for line in self.lines if line.points for rule in line.rules])
        while more := _reads([rule for name in needed for rule in self.helpers.get(name, [])]) - needed:
            needed |= more
        return needed

    def reads_any(self, names: Collection[str]) -> bool:
        return any(signature(atom.term).partition("/")[0] in names for atom in syntax.parse(self.text).reads())

    def with_points(self, scorecard: Scorecard) -> str:
        """Return the text with other points, also in the comment above each line. A line that is left out gets 0."""
        tuned = {line.name: points for line, points in scorecard.items()}
        text = self.text
        for line in reversed(self.lines):
            points = tuned.get(line.name, 0)
            if points != line.points:
                old = line.number or line.worth
                new = str(points) if line.number else f" {points}*({text[old].strip()})"
                start = line.statement.start
                above = len(self.code[:start].rstrip())
                said = re.sub(rf"(?<=: ){re.escape(f'{line.points:+}')}\b", f"{points:+}", text[above:start])
                text = text[:above] + said + text[start : old.start] + new + text[old.stop :]
        return text

    def without_lines(self) -> str:
        """Return the helpers, each in its place. If they read the points, the lines have to stay."""
        text = self.text
        for line in [] if self.reads_any({"cPoints"}) else self.lines:
            place = line.statement
            text = text[: place.start] + blanked(text[place]) + text[place.stop :]
        return text

    def factor_text(self, line: UserLine) -> str:
        """Return the term by which a line's points are multiplied."""
        if line.factor is None:
            return "1"
        if line.number is None:
            return self.code[line.worth]
        factor = self.code[line.worth].partition("*")[2]
        return factor.rpartition("/")[0] if line.unit > 1 else factor

    def _statements(self) -> Iterator[tuple[slice, list[syntax.Rule]]]:
        constants = " ".join(syntax.parse(self.text).definitions)
        for offset, code in statements(self.code):
            parsed = syntax.parse(f"{constants} {code}" if not code.startswith("#") else "")
            facts = [syntax.Rule("normal", (Atom(fact, 1),), (), code) for fact, _ in parsed.facts]
            rules = [rule for statement in parsed.statements for rule in statement.rules]
            yield slice(offset, offset + len(code)), [*facts, *rules]

    def _line(self, statement: slice, rules: list[syntax.Rule]) -> UserLine:
        if rules[0].kind != "normal" or not _LINE_START.match(self.code, statement.start):
            raise fault_at(self.text, statement.start, "points can be tuned only where cPoints is a rule's one head")
        worth = _second_argument(self.code, statement)
        terms = [arguments_of(rule.heads[0].term)[1] for rule in rules]
        points, factor, unit = _split(terms[0])
        number = _LEADING_NUMBER.match(self.code, worth.start)
        name = f"line {len(self.lines) + 1}"
        is_sum = factor is None and number and self.code[number.end() : worth.stop].strip()
        if points is None or not number or is_sum or len(set(terms)) > 1:
            return UserLine(name, rules, 1, terms[0], 1, statement, worth, None)
        return UserLine(name, rules, points, factor, unit, statement, worth, slice(*number.span(1)))


def predicate_of(name_and_arity: str) -> Predicate:
    name, _, arity = name_and_arity.partition("/")
    return Predicate(applied(name, ["{}"] * int(arity)), int(arity))


def _reads(rules: Iterable[syntax.Rule]) -> set[str]:
    return {signature(atom.term) for rule in rules for atom in rule.reads()}


def arguments_of(term: Expression) -> tuple[Expression, ...]:
    return term[1:] if isinstance(term, tuple) else ()


def _split(worth: Expression) -> tuple[int | None, Expression | None, int]:
    """Take `3`, `3*V` or `3*V/1000` apart into the points, the factor and the unit."""
    match worth:
        case int(points):
            return points, None, 1
        case Operation("*", (int(points), factor)):
            return points, factor, 1
        case Operation("/", (Operation("*", (int(points), factor)), int(unit))) if unit > 1:
            return points, factor, unit
    return None, worth, 1


def _second_argument(code: str, statement: slice) -> slice:
    """Return where the second argument of a statement's first atom stands."""
    depth = 0
    commas = []
    without_strings = _STRING.sub(lambda string: " " * len(string[0]), code[statement])
    for place, character in enumerate(without_strings, statement.start):
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 1:
            commas.append(place)
    return slice(commas[0] + 1, commas[1])
