"""The text of a discovered scorecard."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import reduce
from itertools import count
from operator import and_

from msgspec.structs import replace

from asprl.discovery.language.facts import defined_by, is_number, names_in
from asprl.discovery.language.relations import Body, Relation, relations_of, variables_of
from asprl.discovery.language.tables import Row, Table, Tables
from asprl.discovery.scorecards.lines import ANY_ACTION, Scorecard, ScoreLine
from asprl.discovery.scorecards.words import Lexicon
from asprl.discovery.worlds.effects import Hints, Model
from asprl.discovery.worlds.given import applied
from asprl.discovery.writing.names import Vocabulary, as_variable
from asprl.discovery.writing.numbers import factor_of, head_variables, with_plain_comparisons
from asprl.discovery.writing.sentences import line_in_words
from asprl.discovery.writing.tidying import tidied
from asprl.discovery.writing.writer import Writer, comment, without_declarations
from asprl.programs import statements, without_comments

_HEADER = "% Found by `asprl discover`. Each line gives actions points, and an action with the most is taken."
_LONGEST_VARIABLE = 16
_NO_LINES = "% No line was found that beats chance.\ncPoints(Action,0,nothing) :- admissible(Action)."


def scorecard_text(scorecard: Scorecard, lexicon: Lexicon, host: str = "", thousandths: Collection[str] = ()) -> str:
    """Return the program, with the lines of each action together and the weightiest first.

    `host` is the user's own text, which has the user's own lines, and may be what an earlier search wrote.
    `thousandths` names the facts with real numbers.
    """
    host, declared = without_declarations(host.removeprefix(_HEADER))
    host = re.sub(re.escape(_NO_LINES).replace(",0,", r",-?\d+,"), "", host).strip()
    found = [line for line in scorecard if not line.name]
    found.sort(key=lambda line: (line.action, -abs(scorecard[line])))
    bodies = {line: tidied(line.body) for line in found}
    lines = [(replace(line, body=body), scorecard[line]) for line, body in bodies.items() if body is not None]
    hints = Hints(move=ANY_ACTION)
    words = _vocabulary(lexicon, hints, host)
    _note_numbers(words, relations_of(tuple([line.rule for line, _ in lines])), lexicon.sample)
    words.thousandths = thousandths
    written = [with_plain_comparisons(line, words) for line, _ in lines]
    writer = Writer(tuple([line.rule for line, _ in written]), words, hints)
    heads = [code.partition(":-")[0] for _, code in statements(without_comments(host)) if "cPoints" in code]
    taken = names_in(" ".join(heads))
    paragraphs = []
    for (line, points), (plain, numbers) in zip(lines, written, strict=True):
        name = _name(line, words, taken)
        taken.add(name)
        paragraphs.append(
            f"{comment(line_in_words(line, points, writer))}\n{_clause(plain, points, name, numbers, writer)}"
        )
    if not (lines or "cPoints" in defined_by(host)):
        paragraphs.append(_NO_LINES)
    parts = [_HEADER, host, *writer.definitions(), *paragraphs]
    return "\n\n".join(filter(None, [*parts, *writer.declarations([host], declared)])) + "\n"


def _vocabulary(lexicon: Lexicon, hints: Hints, host: str) -> Vocabulary:
    facts = lexicon.sample.facts
    atoms = [(predicate, row) for predicate, table in facts.items() for row in table]
    plural: set[Relation] = {predicate for predicate, table in facts.items() if _has_several(table, 0)}
    return Vocabulary([atoms], Model([], {*lexicon.changing, *lexicon.actions}, set(), plural, hints), [host])


def _note_numbers(words: Vocabulary, relations: Iterable[Relation], sample: Tables) -> None:
    """Tell the vocabulary which relations give their owners one number, as the sample shows them."""
    tables = {one: sample.table(one) for one in relations if one.arity}
    numbers = {one: table for one, table in tables.items() if table and all(is_number(row[-1]) for row in table)}
    words.single = {one for one, table in numbers.items() if not _has_several(table, one.arity - 1)}
    words.flags = {one for one in words.single if {row[-1] for row in tables[one]} == {"0", "1"}}
    present: dict[str, int] = {}
    for row, states in [entry for table in sample.facts.values() for entry in table.items()]:
        for name in row:
            present[name] = present.get(name, 0) | states
    for one in words.single:
        known: dict[Row, int] = {}
        for row, states in tables[one].items():
            known[row[:-1]] = known.get(row[:-1], 0) | states
        for owners, states in known.items():
            if states != reduce(and_, [present.get(name, 0) for name in owners], sample.everywhere):
                words.partial.add(one)


def _has_several(table: Table, same: int) -> bool:
    """Return whether some state has two rows whose first so many arguments are the same."""
    seen: dict[Row, int] = {}
    for row, states in table.items():
        if seen.get(row[:same], 0) & states:
            return True
        seen[row[:same]] = seen.get(row[:same], 0) | states
    return False


def _clause(line: ScoreLine, points: int, name: str, numbers: dict[int, str], writer: Writer) -> str:
    """`numbers` has the names of the variables that stand for numbers."""
    action = "{}" if line.action == ANY_ACTION else line.action.pattern
    head = f"cPoints({action},{_worth(line, points)},{applied(name, ['{}'] * len(line.each))})"
    body = writer.body(line.rule)
    names = writer.words.variables(body, head_variables(line), dict.fromkeys(numbers, ""))
    for variable, stem in numbers.items():
        wanted = as_variable(stem if len(stem) <= _LONGEST_VARIABLE else "amount")
        names[variable] = next(one for one in _numbered(wanted, "") if one not in names.values())
    return writer.clause(head, head_variables(line), body if _needs_action(line, body[1:]) else body[1:], named=names)


def _numbered(stem: str, separator: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}{separator}{number}" for number in count(2))


def _worth(line: ScoreLine, points: int) -> str:
    if line.factor is None:
        return str(points)
    if line.grain > 1:
        return f"{points}*({{}}/{line.grain})/{line.unit // line.grain}"
    return f"{points}*{{}}/{line.unit}" if line.unit > 1 else f"{points}*{{}}"


def _name(line: ScoreLine, words: Vocabulary, taken: set[str]) -> str:
    """Name a line after its factor, or else the last of its narrowest conditions, which most often sets it apart."""
    stem = "always"
    if line.factor is not None:
        stem = words.short_name(factor_of(line).relation)
    elif line.body:
        stem = words.literal_name(min(reversed(line.body), key=lambda literal: literal.relation.arity))
    return next(name for name in _numbered(stem, "_") if name not in taken)


def _needs_action(line: ScoreLine, conditions: Body) -> bool:
    """The action itself is needed only where nothing else binds its arguments, or says that a variable is an action."""
    bound = variables_of([literal for literal in conditions if literal.positive])
    return not conditions or line.action == ANY_ACTION or not bound >= set(range(line.action.arity))
