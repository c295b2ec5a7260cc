"""Building blocks that are written in ASP, and the facts that they add to a state."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from asprl.discovery.language.facts import NAME, defined_by, names_in
from asprl.errors import AsprlError
from asprl.protocols import Solver
from asprl.records import Program, State

_COMMENT_OR_NAME = re.compile(f"%.*|{NAME.pattern}")
_NEW = "_newFact"
_KNOWN = "_knownFact"


class Given(NamedTuple):
    """A piece of ASP whose predicates conditions may read."""

    text: str = ""
    shown: tuple[str, ...] = ()
    """The signatures of the predicates that conditions may read."""
    whole: bool = False
    """Whether a discovered program keeps all of the text, and not only the paragraphs that it needs."""
    is_host: bool = False
    """Whether it is the program that the rules will be added to, and so is not to be written again."""


class Namer:
    """Gives out names that none of some texts has."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._taken = {name for text in texts for name in names_in(text)}

    def __call__(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def renamed_apart(given: Sequence[Given], host: str) -> list[Given]:
    """Return the building blocks with other names for what they define and the host program mentions too."""
    new_name = Namer([host, *[one.text for one in given]])
    clashes = names_in(host) & {name for one in given if not one.is_host for name in defined_by(one.text)}
    names = {name: new_name(name) for name in sorted(clashes)}

    def renamed(text: str) -> str:
        return _COMMENT_OR_NAME.sub(lambda found: names.get(found[0], found[0]), text)

    return [
        one if one.is_host else one._replace(text=renamed(one.text), shown=tuple(map(renamed, one.shown)))
        for one in given
    ]


class Deriver:
    """Adds to a state what the building blocks derive from it.

    What follows from the fixed facts alone is derived once, unless it fails in one of the sample's states.
    """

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
            reason = f"What --given defines must follow from the state, but in one state it has {count}."
            raise AsprlError(reason, "bad_program")
        return {fact for _, fact in answers[0]}


def name_of(fact: str) -> str:
    return fact.partition("(")[0]


def applied(name: str, arguments: Iterable[str]) -> str:
    inside = ",".join(arguments)
    return f"{name}({inside})" if inside else name


def _general(signature: str) -> str:
    name, _, arity = signature.partition("/")
    return applied(name, [f"X{i}" for i in range(int(arity))])
