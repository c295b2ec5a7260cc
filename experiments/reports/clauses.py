"""The clauses of a program that is a policy: a list's rules, a scorecard's lines, and what mending added.

They are read from the program's text, since that is all that a run stores of them.
"""

import re
from typing import Literal, NamedTuple

from asprl.abstraction_service.completion import Names, complete
from asprl.programs import blanked, statements, without_comments
from asprl.terms import STRING

_DISCOVERED = "% Found by `asprl discover`"
_MENDED = "% Added by `asprl discover --from`"
_HEAD = re.compile(rf"(?P<predicate>\w+)\s*\(\s*(?:(?P<first>[a-z0-9]\w*|{STRING})\s*,)?")
_OFFER = re.compile(r"\((?P<action>\w+),Action\) :- (?P<predicate>\w+)\(First,Action\), First = #min")
"""The rule by which the list that mending added becomes one abstract action."""
_NUMBER = re.compile(r"^\d+\. ")
_FILE_NAME = re.compile(r"^\S+\.lp\b:? ?")
_HOW_OFTEN = re.compile(r" ?((Under )?\d+% of steps|For states that no training problem led to)\.$")
"""What the search counted. The report counts again, on new episodes."""
_STILL_A_SCORECARD = "\n#program base.\ncPoints(none,0,none).\n"

Kind = Literal["state", "action", "line", "advice"]


class Statement(NamedTuple):
    predicate: str
    key: str
    """The first argument of its head, if that is a constant."""
    code: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.code)

    @property
    def has_body(self) -> bool:
        return ":-" in self.code


class Clause(NamedTuple):
    """A rule that names an abstract state or an abstract action, a line of points, or a rule that mending added."""

    kind: Kind
    key: str
    """The abstract state or action, or the number of a rule of advice."""
    sentence: str
    """Its comment, if it has one."""
    code: str
    statements: tuple[Statement, ...]
    """What goes if it is left out."""


class ReadableProgram(NamedTuple):
    text: str
    clauses: list[Clause]
    is_mended: bool
    advice_predicate: str
    advice_action: str
    """Both are empty unless mending added a list."""

    @property
    def is_scorecard(self) -> bool:
        return all(clause.kind == "line" for clause in self.clauses)

    @property
    def has_lines(self) -> bool:
        return any(clause.kind == "line" for clause in self.clauses)

    @property
    def noun(self) -> str:
        return "line" if self.is_scorecard else "rule"

    def without(self, clause: Clause) -> str:
        text = self.text
        for statement in clause.statements:
            text = text[: statement.start] + blanked(statement.code) + text[statement.end :]
        return text + _STILL_A_SCORECARD if clause.kind == "line" else text


def readable(text: str, is_policy: bool) -> ReadableProgram | None:
    """Return None for a program that only groups states and actions for a learner.

    `is_policy` says that no learner chose among its abstract actions.
    """
    completed = complete(text)
    names = completed.names
    code = without_comments(text)
    found = [
        Statement(head["predicate"], head["first"] or "", statement, start)
        for start, statement in statements(code)
        if (head := _HEAD.match(statement))
    ]
    is_mended = _MENDED in text
    offer = _OFFER.search(code, text.index(_MENDED)) if is_mended else None
    advice_predicate = offer["predicate"] if offer else ""
    advice_action = offer["action"] if offer else ""

    clauses = [_clause(text, "line", [each]) for each in found if each.predicate == "cPoints" and completed.scores]
    clauses += [_clause(text, "advice", [each]) for each in found if each.predicate == advice_predicate]
    named = [each for each in found if each.key and each.key != advice_action]
    if is_mended:
        clauses += _added_rules(text, [each for each in named if each.start > text.index(_MENDED)], names)
    elif _DISCOVERED in text and (numbered := _numbered_rules(text, named, names)):
        clauses += numbered
    elif is_policy:
        clauses += _written_rules(text, named, names)
    clauses.sort(key=lambda clause: clause.statements[0].start)
    return ReadableProgram(text, clauses, is_mended, advice_predicate, advice_action) if clauses else None


def _numbered_rules(text: str, named: list[Statement], names: Names) -> list[Clause]:
    """A discovered rule's state and action have one name. The action counts, since a policy may prefer a later rule."""
    rules = [each for each in named if each.predicate == names.applies and each.has_body]
    return [_clause(text, "action", [each]) for each in rules if _NUMBER.match(_comment_above(text, each.start))]


def _added_rules(text: str, added: list[Statement], names: Names) -> list[Clause]:
    def is_rule(statement: Statement) -> bool:
        if statement.predicate == names.covers:
            return f"{names.choice}({statement.key})" not in statement.code
        return statement.predicate == names.applies

    return [_clause(text, "action", [each]) for each in added if each.has_body and is_rule(each)]


def _written_rules(text: str, named: list[Statement], names: Names) -> list[Clause]:
    """Return a rule for each abstract state, shown with its actions, and for each action that belongs to no state."""
    last_resorts = {each.key for each in named if each.predicate == names.state and "#sup" in each.code}
    states = [each for each in named if each.predicate == names.applies and each.key not in last_resorts]
    if not any(each.has_body for each in states):  # Then its states tell nothing apart.
        states = []
    actions = [each for each in named if each.predicate == names.covers]
    clauses = []
    for label, own in _by_key(states).items():
        offers = [each for each in actions if f"{names.choice}({label})" in each.code]
        clauses.append(_clause(text, "state", own, offers))
    free = [each for each in actions if not (states and names.choice in each.code)]
    return clauses + [_clause(text, "action", own) for own in _by_key(free).values()]


def _by_key(found: list[Statement]) -> dict[str, list[Statement]]:
    keys = dict.fromkeys(statement.key for statement in found)
    return {key: [statement for statement in found if statement.key == key] for key in keys}


def _clause(text: str, kind: Kind, own: list[Statement], shown_with: list[Statement] | None = None) -> Clause:
    first = own[0]
    comment = _comment_above(text, first.start) or _comment_after(text, first.end)
    sentence = _HOW_OFTEN.sub("", _NUMBER.sub("", _FILE_NAME.sub("", comment)))
    code = " ".join(word for statement in own + (shown_with or []) for word in statement.code.split())
    return Clause(kind, first.key, sentence, code, tuple(own))


def _comment_above(text: str, start: int) -> str:
    """Return the comment directly above the line with this offset."""
    above = text[:start].split("\n")[:-1]
    comment: list[str] = []
    while above and _is_remark(above[-1]):
        comment.insert(0, above.pop().removeprefix("%"))
    return " ".join(" ".join(comment).split())


def _comment_after(text: str, end: int) -> str:
    rest = text[end:].partition("\n")[0].strip()
    return rest.removeprefix("%").strip() if _is_remark(rest) else ""


def _is_remark(line: str) -> bool:
    """`%%` marks where a file was included, and `%*` opens a block."""
    return line.startswith("%") and not line.startswith(("%%", "%*"))
