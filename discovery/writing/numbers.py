"""Puts a scorecard's comparisons into its lines, as in `stock(Shelf,Stock), Stock >= 2`, with no helper."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from asprl.discovery.conditions.comparisons import Less
from asprl.discovery.language.counts import Threshold
from asprl.discovery.language.joins import count_variables
from asprl.discovery.language.relations import Literal, Relation, whole
from asprl.discovery.scorecards.lines import ScoreLine
from asprl.discovery.writing.names import Vocabulary

if TYPE_CHECKING:
    from asprl.discovery.writing.writer import Writer


class _Comparison(Relation, frozen=True):
    """A built-in literal, such as `{} >= 2`. It is only ever written."""

    pattern: str
    arity: int

    def parts(self) -> Sequence[Relation]:
        return ()

    def write(self, writer: "Writer") -> None:
        """It needs no definition."""

    def atom(self, writer: "Writer") -> str:
        return self.pattern

    def stem(self) -> str:
        return "compared"


def head_variables(line: ScoreLine) -> list[int]:
    """Return those of the action, the points and the reason, in that order."""
    return [*range(line.action.arity), *([] if line.factor is None else [line.factor]), *line.each]


def factor_of(line: ScoreLine) -> Literal:
    return next(one for one in reversed(line.body) if one.positive and line.factor in one.variables)


def with_plain_comparisons(line: ScoreLine, words: Vocabulary) -> tuple[ScoreLine, dict[int, str]]:
    """Return the line as it is to be written, and a name for each of its variables that stands for a number."""
    first_free = count_variables((whole(line.action), *line.body))
    numbers: dict[int, Literal] = {} if line.factor is None else {line.factor: factor_of(line)}
    body: list[Literal] = []

    def variable_for(number: Literal) -> int:
        """Read a number, unless the line has done so already."""
        for variable, known in numbers.items():
            if _with_last(number, variable) == known and number.relation in words.single:
                body.append(known)
                return variable
        variable = first_free + len(numbers)
        numbers[variable] = _with_last(number, variable)
        body.append(numbers[variable])
        return variable

    for literal in line.body:
        sides, holds, fails = _compared(literal)
        # The opposite comparison is a denial only of numbers that are sure to be there, and to be there once.
        are_sure = all(one.relation.arity == 1 and one.relation in words.single - words.partial for one in sides)
        if sides and None not in literal.arguments and (literal.positive or are_sure):
            variables = tuple(map(variable_for, sides))
            body.append(Literal(_Comparison(holds if literal.positive else fails, len(sides)), variables))
        else:
            body.append(literal)
    names = {variable: number.relation.stem() for variable, number in numbers.items()}
    return replace(line, body=tuple(dict.fromkeys(body))), names


def _compared(literal: Literal) -> tuple[list[Literal], str, str]:
    """Return the numbers that a literal compares, each with an anonymous last argument, its test, and the opposite."""
    match literal.relation:
        case Threshold(number, least):
            return [Literal(number, (*literal.arguments, None))], f"{{}} >= {least}", f"{{}} < {least}"
        case Less(arity, small, large) if (small.arguments[-1], large.arguments[-1]) == (arity, arity + 1):
            return [side.on(*literal.arguments, None, None) for side in (small, large)], "{} < {}", "{} >= {}"
    return [], "", ""


def _with_last(literal: Literal, variable: int) -> Literal:
    return replace(literal, arguments=(*literal.arguments[:-1], variable))
