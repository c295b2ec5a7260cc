"""Building blocks that are written in ASP, and the facts that they add to a state."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from asprl.errors import AsprlError
from asprl.protocols import Solver
from asprl.records import Program, State

_NEW, _KNOWN = "_newFact", "_knownFact"


class Given(NamedTuple):
    text: str = ""
    shown: tuple[str, ...] = ()
    """The signatures of the predicates that conditions may read."""
    whole: bool = False
    """Whether a discovered program keeps all of the text, and not only the paragraphs that it needs."""


class Deriver:
    """What follows from the fixed facts alone is derived once, unless it fails in one of the sample's states."""

    def __init__(self, given: Sequence[Given], solver: Solver, sample: Sequence[State]) -> None:
        self.shown = list(dict.fromkeys([name for one in given for name in one.shown]))
        atoms = map(_general, self.shown)
        rules = [f"{_NEW}({atom}) :- {atom}, not {_KNOWN}({atom})." for atom in atoms]
        self._program = Program("\n".join([*[one.text for one in given], "#program base.", *rules]), (f"{_NEW}/1",))
        self._solver = solver
        self._fixed: dict[frozenset[str], tuple[frozenset[str], frozenset[str]]] = {}
        self._unsteady: set[str] = set()
        for state in sample if self.shown else ():
            lost = self._of_fixed(state.fixed) - self._solve(state)
            self._unsteady.update(map(name_of, lost))

    def derive(self, state: State) -> State:
        if not self.shown:
            return state
        if state.fixed not in self._fixed:
            steady = [fact for fact in self._of_fixed(state.fixed) if name_of(fact) not in self._unsteady]
            self._fixed[state.fixed] = state.fixed.union(steady), state.fixed.union([f"{_KNOWN}({f})" for f in steady])
        fixed, asked = self._fixed[state.fixed]
        new = self._solve(State(state.facts, state.actions, asked)).difference(state.facts, fixed)
        return State((*state.facts, *sorted(new)), state.actions, fixed)

    def _of_fixed(self, fixed: frozenset[str]) -> set[str]:
        (answers,) = self._solver.solve(self._program, [State((), (), fixed)])
        return {fact for _, fact in answers[0]} if len(answers) == 1 else set()

    def _solve(self, state: State) -> set[str]:
        (answers,) = self._solver.solve(self._program, [state])
        if len(answers) != 1:
            count = "several answer sets" if answers else "no answer set"
            raise AsprlError(f"What --given defines must follow from the state, but in one state it has {count}.")
        return {fact for _, fact in answers[0]}


def name_of(fact: str) -> str:
    return fact.partition("(")[0]


def applied(name: str, arguments: Iterable[str]) -> str:
    inside = ",".join(arguments)
    return f"{name}({inside})" if inside else name


def _general(signature: str) -> str:
    name, _, arity = signature.partition("/")
    return applied(name, [f"X{i}" for i in range(int(arity))])
