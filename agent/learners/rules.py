"""What an oASP agent has observed, as choice rules: one for each state and action."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from asprl.errors import AsprlError
from asprl.programs import code_of, from_origin, statements
from asprl.records import Program
from asprl.terms import STRING, read_term, show

Pair = tuple[str, str]
"""A state's label and an action."""

_FRAME = (
    "1 { in(S) : state(S) } 1.",
    "1 { do(A) : action(A) } 1.",
    ":- not next(_).",
    "#show in/1.",
    "#show do/1.",
    "#show next/1.",
)
_HEADER = """\
% What the agent has seen happen. Each answer set is one transition: in(State), do(Action), next(State).
% List them with: clingo THIS_FILE 0
% --init-from reads this file. Delete a rule, and that pair counts as untried. Add a constraint, such as
%   :- in(at(0,0)), do(up).
% and a pair that it leaves without an answer set is no longer taken.
"""
_RULE = re.compile(r"1\s*\{\s*next\((.*)\)\s*\}\s*1\s*:-\s*in\((.*)\)\s*,\s*do\((.*)\)\s*\.", re.DOTALL)
_ALTERNATIVE = re.compile(rf'(?:{STRING}|[^;"])+')


@dataclass
class Rules:
    successors: dict[Pair, list[str]] = field(default_factory=dict)
    added: str = ""
    """The statements that a user added to a saved file."""

    def program(self, pairs: Iterable[Pair]) -> Program:
        return Program(self._text(list(pairs)), ("in/1", "do/1", "next/1"))

    def text(self) -> str:
        return _HEADER + self._text(sorted(self.successors))

    def _text(self, pairs: list[Pair]) -> str:
        states = [f"state({state})." for state in dict.fromkeys(state for state, _ in pairs)]
        actions = [f"action({action})." for action in dict.fromkeys(action for _, action in pairs)]
        rules = [f"1 {{ next({';'.join(self.successors[s, a])}) }} 1 :- in({s}), do({a})." for s, a in pairs]
        return "\n".join([*_FRAME, "", *actions, *states, "", *rules, self.added])

    @classmethod
    def read(cls, name: str, text: str) -> "Rules":
        rules = cls()
        line = done = 0
        code = code_of(from_origin(name, text))
        for start, statement in statements(code):
            line += code.count("\n", done, start)
            done = start
            if statement in _FRAME or re.match(r"(state|action)\(", statement):
                continue
            if not rules._adopt(statement):
                rules.added += from_origin(name, statement, line)
        return rules

    def _adopt(self, statement: str) -> bool:
        """Take over a statement if it has the form of the agent's own rules."""
        rule = _RULE.fullmatch(statement)
        if not rule:
            return False
        try:
            state, action, *ends = (show(read_term(t)) for t in (rule[2], rule[3], *_ALTERNATIVE.findall(rule[1])))
        except AsprlError:
            return False
        self.successors[state, action] = sorted(ends)
        return True
