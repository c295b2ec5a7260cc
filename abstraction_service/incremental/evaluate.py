"""Stage 5: answer a state by running the units in order, each only on inputs that it has not seen."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from asprl import limits
from asprl.abstraction_service.incremental.analyse import Unit, analyse
from asprl.abstraction_service.incremental.arithmetic import AskClingo
from asprl.abstraction_service.incremental.cores import Core, inputs_of
from asprl.abstraction_service.incremental.facts import Facts
from asprl.abstraction_service.incremental.generate import generate
from asprl.abstraction_service.incremental.memory import Memo, Memory
from asprl.abstraction_service.incremental.patterns import EMPTY, Pattern, Relation, Row, whole, width
from asprl.abstraction_service.incremental.source import Source, as_tuple
from asprl.abstraction_service.syntax import parse
from asprl.records import Answer, Answers, Atom, Program, State
from asprl.terms import show


class IncrementalEngine:
    """Raises `Unsupported` for a program, and `AskClingo` for a state, that needs a plain solve."""

    def __init__(self, program: Program) -> None:
        self._syntax = parse(program.text)
        self._shown = list(dict.fromkeys(map(whole, program.show)))
        self.units = analyse(self._syntax, self._shown)
        self._optimises = any(unit.optimises for unit in self.units)
        self._memory = Memory()
        self._numbers: dict[Pattern, int] = {}
        self._run = self._compile()
        self._facts = Facts(self._syntax, list(self._numbers), self._memory)

    def solve(self, state: State) -> Answers:
        self._memory.tidy()
        answers: list[Answer] = self._run(*self._facts.relations(state))
        if len(answers) == 1:
            return (answers[0],)
        # If later rules refute every optimum of a core, a costlier answer of that core may be the best.
        if len(answers) > limits.ANSWERS or (self._optimises and not answers):
            raise AskClingo
        return tuple(sorted(set(answers)))

    def _compile(self) -> Callable[..., list[Answer]]:
        """Write the function that takes the given relations through all units. A core's answers are a loop."""
        inputs, outputs = self._interfaces()
        code, memory = Source(), self._memory
        unions = code.value(memory.unions)
        parts: dict[Pattern, list[str]] = defaultdict(list)
        merged: dict[tuple[str, ...], str] = {}

        def relation(pattern: Pattern) -> str:
            given = f"given{self._numbers.setdefault(pattern, len(self._numbers))}"
            key = (given, *parts[pattern])
            if len(key) > 1 and key not in merged:
                name, union = merged.setdefault(key, code.name("all")), f"{unions}[{as_tuple(key)}]"
                code.line(f"{name} = {union if len(key) > 2 else f'{union} if {given} else {key[1]}'}")
            return merged.get(key, given)

        code.line("answers = []; branches = 0")
        with code.scope():
            for unit in self.units:
                names = {pattern: relation(pattern) for pattern in inputs[unit]}
                results = {pattern: code.name("part") for pattern in outputs[unit]}
                memo = self._memo(unit, inputs[unit], outputs[unit])
                call = f"{code.value(memo)}[{as_tuple(names.values())}]"
                if unit.is_core:
                    code.enter(f"for {as_tuple(results.values())} in {call}")
                    code.line(f"if (branches := branches + 1) > {limits.ANSWERS}: raise {code.value(AskClingo)}")
                elif not results:
                    code.enter(f"if not {call}")
                else:
                    needed = [names[p] for p in _needed(unit) if p not in results]
                    nothing = code.value((EMPTY,) * len(results))
                    guard = f" if {' and '.join(needed)} else {nothing}" if needed else ""
                    code.line(f"{as_tuple(results.values())} = {call}{guard}")
                for pattern, name in results.items():
                    parts[pattern].append(name)
            shown = as_tuple([relation(pattern) for pattern in self._shown])
            code.line(f"answers.append({code.value(memory.memo(self._speller()))}[{shown}])")
        code.line("return answers")
        return code.function(f"given{number}" for number in self._numbers.values())

    def _interfaces(self) -> tuple[dict[Unit, list[Pattern]], dict[Unit, list[Pattern]]]:
        """Return what each unit reads, and what it derives that it or a later one reads."""
        inputs, outputs = {}, {}
        wanted = dict.fromkeys(self._shown)
        for unit in reversed(self.units):
            if unit.is_core:
                outputs[unit] = list(filter(unit.derives, wanted))
                inputs[unit] = inputs_of(unit, outputs[unit])
                wanted |= dict.fromkeys(inputs[unit])
            else:
                reads = dict.fromkeys(lookup.pattern for clause in unit.clauses for lookup, _ in clause.lookups())
                wanted |= reads
                inputs[unit], outputs[unit] = list(reads), list(filter(unit.derives, wanted))
        return inputs, outputs

    def _memo(self, unit: Unit, inputs: list[Pattern], outputs: list[Pattern]) -> Memo[tuple[Relation, ...], Any]:
        if unit.is_core:
            return self._memory.memo(Core(unit, inputs, outputs, self._syntax.definitions, self._memory))

        def first_use(relations: tuple[Relation, ...]) -> Any:
            """Joins are planned now, when the sizes of their relations are known."""
            sizes = dict(zip(inputs, map(len, relations), strict=True))
            memo.compute = generate(unit, sizes, outputs, self._memory)
            return memo.compute(relations)

        memo = self._memory.memo(first_use)
        return memo

    def _speller(self) -> Callable[[tuple[Relation, ...]], Answer]:
        def spelling(pattern: Pattern) -> Memo[Row, Atom]:
            name = str(pattern[0] if isinstance(pattern, tuple) else pattern)
            return self._memory.memo(lambda row: (name, *map(show, (row,) if width(pattern) == 1 else row)))

        spellings = [spelling(pattern).__getitem__ for pattern in self._shown]

        def answer(relations: Sequence[Relation]) -> Answer:
            atoms = sorted(chain.from_iterable(map(map, spellings, relations)))
            self._memory.weight += len(atoms) + 2
            return tuple(atoms)

        return answer


def _needed(unit: Unit) -> list[Pattern]:
    """Return relations without whose rows a unit of one clause derives nothing."""
    if len(unit.clauses) > 1:
        return []
    return [lookup.pattern for lookup, monotone in unit.clauses[0].lookups() if monotone]
