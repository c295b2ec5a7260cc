"""The parts of a program that clingo solves: guesses, their constraints, and whatever joins cannot express."""

from collections.abc import Sequence
from functools import lru_cache

import clingo

from asprl.abstraction_service.clingo_engine import TooManyAnswers, as_facts, optimal_models, showing
from asprl.abstraction_service.incremental.analyse import Unit
from asprl.abstraction_service.incremental.arithmetic import AskClingo
from asprl.abstraction_service.incremental.memory import Memory
from asprl.abstraction_service.incremental.patterns import (
    ANY,
    EMPTY,
    SLOT,
    Hole,
    Pattern,
    Relation,
    Row,
    filled,
    overlap,
    pattern_of,
    spelt,
    width,
)
from asprl.abstraction_service.syntax import Atom
from asprl.errors import AsprlError
from asprl.terms import read_term, show

_OUTPUT = "__asprl_row"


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
        definitions: Sequence[str],
        memory: Memory,
    ) -> None:
        self._unit, self._inputs, self._outputs, self._memory = unit, inputs, outputs, memory
        shows = [_show(number, pattern) for number, pattern in enumerate(outputs)]
        texts = dict.fromkeys(node.text for node in unit.nodes)
        self._text = "\n".join([*definitions, *texts, *shows, showing([f"{_OUTPUT}/2"]), ""])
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
        answers = []
        try:
            facts = "".join(map(self._facts, self._inputs, relations))
            for model in optimal_models(self._text + facts, self._unit.optimises):
                rows = list(map(_numbered_row, model))
                sets = [frozenset([row for n, row in rows if n == number]) for number in range(len(self._outputs))]
                answers.append(tuple(map(self._memory.intern, sets)))
        except (TooManyAnswers, RuntimeError, AsprlError):
            raise AskClingo from None
        return answers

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
def _numbered_row(symbol: clingo.Symbol) -> tuple[int, Row]:
    number, row = symbol.arguments
    values = tuple(read_term(str(value)) for value in row.arguments)
    return number.number, values[0] if len(values) == 1 else values
