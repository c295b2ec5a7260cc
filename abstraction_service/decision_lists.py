"""CARCASS decision lists as text, translated to ASP by the thesis's Definitions 3.3.1 to 3.3.6.

    state two_towers: on(A,B), on(B,table), on(C,table), B != C.
        action move(A,C).
        action unstack: move(A,table).

Any other statement is background knowledge, in ASP. Every line keeps its number, so that errors point to it.
"""

import re
from pathlib import Path

from asprl.programs import code_of, fault_at, from_origin, read_program, statements
from asprl.terms import STRING, quoted, show

_KEYWORD = re.compile(rf"(state|action)\s+(?:([a-z][\w']*|{STRING})\s*:(?!-))?(.*)\.", re.DOTALL)
# Nothing at all, a label without its colon, or the next statement after a missing full stop.
_MALFORMED = re.compile(r"^\s*$|^\s*(?!not\b)\w+\s+\w|\n\s*(state|action)\s+\w")
_VARIABLE = re.compile(rf"{STRING}|\{{[^}}]*\}}|\b(_*[A-Z][\w']*)")
_ORDER = """\
% Guess one covering state, and check that no earlier one covers.
1 = { cStateChoice(S) : cStateCovers(S,_) }.
:- cStateChoice(S), cState(S,N), cStateCovers(T,_), cState(T,M), M < N."""


def translate(path: Path) -> str:
    text = read_program(path)
    pieces, done = [], 0
    labels: list[str] = []
    bound: list[str] = []
    for start, statement in statements(code_of(text)):
        if not re.match(r"(state|action)\s+[^\s(:]", statement):
            continue
        found = _KEYWORD.fullmatch(statement)
        if not found or _MALFORMED.search(found[3]):
            raise fault_at(text, start, "expected `state LABEL: CONDITIONS.` or `action ACTION.`, with its full stop")
        keyword, label, content = found[1], found[2], " ".join(map(str.strip, found[3].split("\n"))).strip()
        variables = list(dict.fromkeys(filter(None, _VARIABLE.findall(content))))
        if keyword == "state":
            if (label := label or f"s{len(labels) + 1}") in labels:
                raise fault_at(text, start, f"there is already a state {label}")
            labels.append(label)
            bound, bindings = variables, show(("", *variables))
            rule = f"cState({label},{len(labels)}). cStateCovers({label},{bindings}) :- {content}."
        elif not labels:
            raise fault_at(text, start, "an action must follow the state that it belongs to")
        elif re.search(r"\b_\b", re.sub(STRING, "", content)):
            raise fault_at(text, start, "an action cannot have _; name that variable in its state")
        elif strangers := [variable for variable in variables if variable not in bound]:
            raise fault_at(text, start, f"the variable {strangers[0]} does not occur in the state {labels[-1]}")
        else:
            covers = f"cStateChoice({labels[-1]}), cStateCovers({labels[-1]},{bindings}), {content}"
            rule = f"cActionCovers({label or quoted(content)},{content}) :- {covers}."
        pieces += [text[done:start], rule, "\n" * statement.count("\n")]
        done = start + len(statement)
    if not labels:
        raise fault_at(text, text.index("\n") + 1, "a decision list needs a line `state LABEL: CONDITIONS.`")
    return "".join([*pieces, text[done:], from_origin("(decision list)", _ORDER)])
