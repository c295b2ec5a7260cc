"""What the service adds to an abstraction: the decision list and the gutter state."""

from dataclasses import asdict, dataclass
from functools import lru_cache

from asprl.abstraction_service.syntax import Syntax, parse
from asprl.errors import AsprlError
from asprl.programs import from_origin
from asprl.records import Program
from asprl.terms import signature


@dataclass(frozen=True)
class Names:
    state: str
    applies: str
    choice: str
    covers: str
    rest: str = "cActionRest"
    priority: str = "__asprl_priority"
    unranked: str = "__asprl_unranked"

    def signatures(self) -> list[str]:
        """Of the predicates that a program defines for the service."""
        return [
            f"{self.state}/2",
            f"{self.applies}/2",
            f"{self.choice}/1",
            f"{self.covers}/2",
            f"{self.rest}/1",
        ]


THESIS = Names("cState", "cStateCovers", "cStateChoice", "cActionCovers")
RLASP = Names("rule", "applicable", "choose", "abstractAction")

_GUTTER = "{state}(gutter,#sup). {applies}(gutter,()).\n"
_DECISION_LIST = """\
__asprl_outranked(P) :- {state}(_,P), {applies}(S,_), {state}(S,Q), Q < P.
__asprl_first(S)     :- {applies}(S,_), {state}(S,P), not __asprl_outranked(P).
__asprl_tied(S)      :- __asprl_first(S), __asprl_first(T), S != T.
{choice}(S)          :- __asprl_first(S), not __asprl_tied(S).
% Only equal priorities need a guess: each gives its own view, and the least one wins.
1 {{ {choice}(S) : __asprl_tied(S) }} 1 :- __asprl_tied(_).
{unranked}(S) :- {applies}(S,_), not {state}(S,_).
"""
_PRIORITY = "{priority}(S,P) :- {choice}(S), {state}(S,P).\n"


@dataclass(frozen=True)
class Completed:
    program: Program
    names: Names
    syntax: Syntax
    """Of the user's part."""
    additions: str

    def inputs(self) -> list[str]:
        """Return the signatures that the program reads and leaves to the state."""
        defined = {signature(atom.term) for atom in self.syntax.heads()} | {
            *self.names.signatures(),
            "admissible/1",
        }
        return sorted({signature(atom.term) for atom in self.syntax.reads()} - defined)


@lru_cache(maxsize=8)
def complete(text: str) -> Completed:
    syntax = parse(text)
    heads = [head.term for head in syntax.heads()]
    defined = set(map(signature, heads))
    names = max(THESIS, RLASP, key=lambda names: len(defined & set(names.signatures())))
    if not defined & set(names.signatures()[:4]) and not syntax.directives:
        raise AsprlError(
            "The program is not an abstraction: it defines none of cState/2, cStateCovers/2 and cActionCovers/2.",
            "bad_program",
        )
    has_last = any(signature(head) == f"{names.state}/2" and head[2] == "#sup" for head in heads)  # type: ignore[index]
    template = _GUTTER * (not has_last) + _DECISION_LIST * (f"{names.choice}/1" not in defined) + _PRIORITY
    additions = "#program base.\n" + template.format(**asdict(names))
    shown = (*names.signatures()[2:], f"{names.priority}/2", f"{names.unranked}/1")
    return Completed(Program(f"{text}\n{from_origin('(service)', additions)}", shown), names, syntax, additions)
