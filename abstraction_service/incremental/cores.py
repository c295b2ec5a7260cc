"""The parts of a program that clingo solves: guesses, their constraints, and whatever joins cannot express."""

from collections.abc import Sequence
from functools import lru_cache
from time import monotonic

from asprl.abstraction_service.atoms import as_facts
from asprl.abstraction_service.backend import solving
from asprl.abstraction_service.backend.helper import Call, HelperStopped
from asprl.abstraction_service.clingo_engine import showing
from asprl.abstraction_service.incremental.analyse import Unit
from asprl.abstraction_service.incremental.clock import AskClingo, Clock, OutOfTime
from asprl.abstraction_service.incremental.memory import RelationStore
from asprl.abstraction_service.incremental.patterns import (
    ANY,
    EMPTY,
    SLOT,
    Hole,
    Pattern,
    Row,
    filled,
    overlap,
    pattern_of,
    spelt,
    width,
)
from asprl.abstraction_service.incremental.tables import Relation
from asprl.abstraction_service.syntax import Atom, Statement, Syntax
from asprl.abstraction_service.wraps import Probes
from asprl.errors import AsprlError
from asprl.records import Answers
from asprl.reserved import WRAP
from asprl.terms import read_term, show

_OUTPUT = "__asprl_row"
_GRACE_SECONDS = 0.05
"""clingo gets this long to stop by itself when time is up, since killing it costs a new helper."""


def inputs_of(unit: Unit, outputs: Sequence[Pattern]) -> list[Pattern]:
    """Return what a core reads. It gets each row as a fact, so an argument may be blank only if none looks there."""
    reads = list(dict.fromkeys(pattern for node in unit.nodes for pattern in node.reads))
    others = [*reads, *outputs, *(head for node in unit.nodes for head in node.heads)]
    return list(dict.fromkeys(_widened(read, [o for o in others if overlap(read, o)]) for read in reads))


class Core:
    def __init__(
        self,
        unit: Unit,
        inputs: Sequence[Pattern],
        outputs: Sequence[Pattern],
        syntax: Syntax,
        reports_wraps: bool,
        memory: RelationStore,
        clock: Clock,
    ) -> None:
        self._unit, self._inputs, self._outputs, self._memory = unit, inputs, outputs, memory
        self._clock = clock
        self._probes = Probes(Statement(node.text, node.line, node.rules) for node in unit.nodes if reports_wraps)
        shows = [_show(number, pattern) for number, pattern in enumerate(outputs)]
        texts = dict.fromkeys(node.text for node in unit.nodes)
        self._text = "\n".join([*syntax.definitions, *texts, *shows, showing([f"{_OUTPUT}/2"]), ""])
        self._needs = [
            [pattern_of(atom.term) for atom in rule.body if isinstance(atom, Atom) and not atom.negations]
            for node in unit.nodes
            for rule in node.rules
        ]
        self._facts = lru_cache(maxsize=256)(self._spell)

    def __call__(self, relations: Sequence[Relation]) -> list[tuple[Relation, ...]]:
        """Return the output relations of each optimal answer."""
        self._memory.weight += 4
        if self._idle(relations):
            return [(EMPTY,) * len(self._outputs)]
        answers: list[tuple[Relation, ...]] = []
        for answer in self._solve(self._text + "".join(map(self._facts, self._inputs, relations))):
            self._clock.check()
            rows = list(map(_numbered_row, answer))
            sets = [frozenset([row for n, row in rows if n == number]) for number in range(len(self._outputs))]
            answers.append(tuple(map(self._memory.intern, sets)))
        return answers

    def _solve(self, text: str) -> Answers:
        clock, problem = self._clock, solving.ClingoInput(text, self._unit.optimises, self._probes.for_input(text))
        clock.check()
        left = clock.budget - clock.spent()
        with Call(solving.answers, problem, left) as call:
            try:
                while not call.wait(monotonic() + _GRACE_SECONDS):
                    if call.seconds() > left + _GRACE_SECONDS:
                        raise OutOfTime
                    clock.check()
                return call.result()
            except TimeoutError:
                raise OutOfTime from None
            except (solving.TooManyAnswers, RuntimeError, HelperStopped):
                raise AskClingo from None
            finally:
                clock.helper_seconds += call.seconds()

    def _idle(self, relations: Sequence[Relation]) -> bool:
        """Return whether no rule can be the first to fire, because each lacks some atom of its body."""
        present = [pattern for pattern, relation in zip(self._inputs, relations, strict=True) if relation]
        return not any(all(any(overlap(need, p) for p in present) for need in needs) for needs in self._needs)

    @staticmethod
    def _spell(pattern: Pattern, relation: Relation) -> str:
        return as_facts(_fact(pattern, row) for row in relation)


_fact = lru_cache(maxsize=2**16)(spelt)


def _widened(pattern: Pattern, others: list[Pattern]) -> Pattern:
    if pattern is ANY:
        return ANY if all(other is ANY for other in others) else SLOT
    if not isinstance(pattern, tuple):
        return pattern
    return tuple(
        _widened(part, [other if isinstance(other, Hole) else other[i] for other in others])  # type: ignore[index]
        for i, part in enumerate(pattern)
    )


def _show(number: int, pattern: Pattern) -> str:
    letters = [f"V{i}" for i in range(width(pattern))]
    return f"{show((_OUTPUT, number, ('', *letters)))} :- {show(filled(pattern, iter(letters), '_'))}."


@lru_cache(maxsize=2**16)
def _numbered_row(atom: tuple[str, ...]) -> tuple[int, Row]:
    if atom[0] == WRAP:
        raise AskClingo
    try:
        row = read_term(atom[2])
    except AsprlError:
        raise AskClingo from None
    assert isinstance(row, tuple)
    return int(atom[1]), row[1] if len(row) == 2 else row[1:]
