"""What the service adds to an abstraction: the decision list, the gutter, the top scores and the memory's changes."""

from dataclasses import asdict, dataclass
from functools import lru_cache

from asprl.abstraction_service.syntax import Syntax, parse
from asprl.errors import AsprlError
from asprl.programs import from_origin
from asprl.records import Program
from asprl.reserved import WRAP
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
    remember: str = "__asprl_remember"
    forget: str = "__asprl_forget"
    scored: str = "__asprl_scored"
    unscorable: str = "__asprl_unscorable"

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
_MEMORY = """\
{remember}(T) :- cRemember(T), not remembered(T).
{forget}(T)   :- remembered(T), not cRemember(T).
"""
_SCORES = """\
__asprl_score(A,S) :- admissible(A), S = #sum {{ P,W : cPoints(A,P,W) }}.
__asprl_highest(H) :- H = #max {{ S : __asprl_score(_,S) }}.
cTop(A)            :- __asprl_score(A,S), __asprl_highest(S).
{scored} :- cPoints(A,P,_), admissible(A), P != 0.
% A sum passes over terms that are no numbers, all of which come after the numbers.
{unscorable}(P,W) :- cPoints(A,P,W), admissible(A), P >= ().
"""
_SCORECARD_ALONE = "{state}(top,1). {applies}(top,()). {covers}(top,A) :- cTop(A).\n"


@dataclass(frozen=True)
class Completed:
    program: Program
    names: Names
    syntax: Syntax
    """Of the user's part."""
    additions: str
    remembers: bool
    """Whether it derives cRemember/1, and so is given remembered/1 and did/1."""
    scores: bool
    """Whether it derives cPoints/3, and so is given cTop/1."""

    def given(self) -> list[str]:
        """Return the signatures that the service gives this program because of what it derives."""
        return [*(("remembered/1", "did/1") if self.remembers else ()), *(("cTop/1",) if self.scores else ())]

    def mentioned(self) -> set[str] | None:
        """Return the names of the predicates in the user's rules, unless the rules may read any action at all."""
        names = {
            signature(atom.term).partition("/")[0].lstrip("-") for atom in (*self.syntax.heads(), *self.syntax.reads())
        }
        names.update([name.partition("/")[0] for name in (*self.names.signatures(), *self.program.show)])
        reads_any = self.scores or self.syntax.directives or self.syntax.constants or "admissible" in names
        return None if reads_any else names

    def inputs(self) -> list[str]:
        """Return the signatures that the program reads and leaves to the state."""
        defined = {signature(atom.term) for atom in self.syntax.heads()} | {
            *self.names.signatures(),
            "admissible/1",
            *self.given(),
        }
        return sorted({signature(atom.term) for atom in self.syntax.reads()} - defined)


@lru_cache(maxsize=8)
def complete(text: str) -> Completed:
    syntax = parse(text)
    heads = [head.term for head in syntax.heads()]
    defined = set(map(signature, heads))
    names = max(THESIS, RLASP, key=lambda names: len(defined & set(names.signatures())))
    scores = "cPoints/3" in defined and "cTop/1" not in defined
    if not (scores or defined & set(names.signatures()[:4]) or syntax.directives):
        raise AsprlError(
            "The program is not an abstraction: it defines none of cState/2, cStateCovers/2, cActionCovers/2 "
            "and cPoints/3.",
            "bad_program",
        )
    has_last = any(signature(head) == f"{names.state}/2" and head[2] == "#sup" for head in heads)  # type: ignore[index]
    remembers = "cRemember/1" in defined
    additions = "#program base.\n"
    shown = [*names.signatures()[2:], f"{names.priority}/2", f"{names.unranked}/1", f"{WRAP}/1"]
    if scores:
        additions += _SCORES.format(**asdict(names))
        shown += [f"{names.scored}/0", f"{names.unscorable}/2"]
    if scores and not defined & {f"{names.state}/2", f"{names.choice}/1"}:
        additions += _SCORECARD_ALONE.format(**asdict(names))
    if not has_last:
        additions += _GUTTER.format(**asdict(names))
    if f"{names.choice}/1" not in defined:
        additions += decision_list(names)
    additions += _PRIORITY.format(**asdict(names))
    if remembers:
        additions += _MEMORY.format(**asdict(names))
        shown += [f"{names.remember}/1", f"{names.forget}/1"]
    program = Program(f"{text}\n{from_origin('(service)', additions)}", tuple(shown))
    return Completed(program, names, syntax, additions, remembers, scores)


def decision_list(names: Names) -> str:
    return _DECISION_LIST.format(**asdict(names))
