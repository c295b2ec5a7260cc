"""The function that takes a state's relations through the units, and skips those that the state does not need."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from asprl import limits
from asprl.abstraction_service.incremental.analyse import Unit
from asprl.abstraction_service.incremental.clock import AskClingo, Clock
from asprl.abstraction_service.incremental.memory import Memo, RelationStore
from asprl.abstraction_service.incremental.patterns import EMPTY, Pattern, row_of, width
from asprl.abstraction_service.incremental.source import GeneratedCode, as_tuple
from asprl.abstraction_service.incremental.steps import Joins, Union
from asprl.abstraction_service.incremental.tables import Relation
from asprl.records import Answer

Run = Callable[[Sequence[Relation], frozenset[str]], list[Answer]]
"""From the given relations and the fixed facts to the answers."""


@dataclass(eq=False)
class _Instruction:
    """One statement of the function that takes the given relations through the units. Relations go by name."""

    results: list[str]
    inputs: list[str]
    value: str = ""
    """The expression that gives the results."""
    guards: list[str] = field(default_factory=list)
    """Inputs to look at first. If one is empty, the results are `default`, and no further input is needed."""
    default: str = ""
    in_default: list[str] = field(default_factory=list)
    cases: list[str] = field(default_factory=list)
    """In place of `value`: for each input, the results if it is the first that has a row."""
    is_loop: bool = False
    is_due: bool = False
    """Whether it runs for every state. Any other task is a function, called when its results are first needed."""


class Schedule:
    """Writes that function. Each core's answers are a loop around all that follows."""

    def __init__(self, memory: RelationStore, clock: Clock) -> None:
        self.given: dict[Pattern, str] = {}
        self._memory, self._clock, self._code = memory, clock, GeneratedCode()
        self._tasks: list[_Instruction] = []
        self._sources: dict[str, _Instruction] = {}
        self._parts: dict[Pattern, list[str]] = {}
        self._unions: dict[tuple[str, ...], str] = {}

    def add_core(self, memo: Memo[Any, Any], inputs: list[Pattern], outputs: list[Pattern]) -> None:
        names = list(map(self._relation, inputs))
        value = f"{self._code.value(memo)}[{as_tuple(names)}]"
        self._add(_Instruction(self._new_parts(outputs), names, value, is_loop=True, is_due=True))

    def add_choice(self, unit: Unit, inputs: list[Pattern], outputs: list[Pattern]) -> None:
        def results(head: Any) -> str:
            rows = [row_of(pattern, head) for pattern in outputs]
            return self._code.value(tuple(EMPTY if row is None else frozenset([row]) for row in rows))

        names = list(map(self._relation, inputs))
        cases = [results(head.term) for head in unit.nodes[0].rules[0].heads]
        default = self._code.value((EMPTY,) * len(outputs))
        self._add(_Instruction(self._new_parts(outputs), names, default=default, cases=cases))

    def add_joins(self, unit: Unit, inputs: list[Pattern], outputs: list[Pattern]) -> None:
        names = {pattern: self._relation(pattern) for pattern in inputs}
        value = (
            f"{self._code.value(Joins(unit, inputs, outputs, self._memory, self._clock))}[{as_tuple(names.values())}]"
        )
        needed = [pattern for pattern in _needed(unit) if pattern not in outputs]
        # What is given costs nothing to look at, and a ground atom, such as the chosen state, is most often false.
        guards = [names[p] for p in needed if names[p] not in self._sources]
        guards += [names[p] for p in needed if names[p] in self._sources and not width(p)]
        default = as_tuple(names.get(pattern) or self._code.value(EMPTY) for pattern in outputs)
        if late := [names[p] for p in needed if names[p] not in guards]:
            value += f" if {' and '.join(late)} else {default}"
        for pattern in names.keys() & outputs:  # A recursive unit's results include what it started from.
            self._parts[pattern] = []
        is_due = not outputs or unit.nodes[0].is_endless
        guards, own = list(dict.fromkeys(guards)), [names[pattern] for pattern in outputs if pattern in names]
        self._add(
            _Instruction(self._new_parts(outputs), list(names.values()), value, guards, default, own, is_due=is_due)
        )

    def finish(self, shown: list[Pattern], speller: Memo[Any, Answer]) -> None:
        self._shown, self._speller = list(map(self._relation, shown)), self._code.value(speller)
        wanted = set(self._shown)
        for task in reversed(self._tasks):
            task.is_due |= not wanted.isdisjoint(task.results)
            if task.is_due:
                wanted.update(task.inputs[:1] if task.cases else task.guards[:1] or task.inputs)

    def function(self, changing: Collection[int] | None = None) -> Run:
        """`changing` are the places of the given relations that the fixed facts alone do not decide, by default all.

        What follows from the others is worked out once for each set of fixed facts.
        """
        code, steady = self._code, [] if changing is None else self._steady(changing)
        others = [task for task in self._tasks if task not in steady]
        read = {*self._shown, *(name for task in others for name in task.inputs)}
        kept = as_tuple(name for task in steady for name in task.results if name in read)
        everything = [*self.given.values(), *self._sources, "unused"]
        code.lines.clear()
        code.line(f"{' = '.join(everything)} = None")
        for task in self._tasks:
            if task.results and (task.cases or not task.is_due):
                with code.scope():
                    code.enter(f"def find_{task.results[0]}()")
                    code.line(f"nonlocal {', '.join(task.results)}")
                    self._write(task)
        with code.scope():
            code.enter("def prepare(fixed)")
            code.line(f"nonlocal {', '.join(everything)}")
            for task in steady:
                self._write_due(task)
            code.line(f"return {kept}")
        code.line(f"prepared = {code.value(self._memory.memo)}(prepare)")
        with code.scope():
            code.enter("def run(relations, fixed)")
            code.line(f"nonlocal {', '.join(everything)}")
            code.line(f"{as_tuple(self.given.values())} = relations; answers = []; branches = 0")
            self._forget(self._tasks)
            if steady:
                code.line(f"{kept} = prepared[fixed]")
            with code.scope():
                self._write_due_tasks(others)
                code.line(f"answers.append({self._speller}[{as_tuple(self._shown)}])")
            code.line("return answers")
        code.line("return run")
        run: Run = code.function([])()
        return run

    def _steady(self, changing: Collection[int]) -> list[_Instruction]:
        """Return the due tasks whose results depend on none of these given relations, and on no core."""
        known = {name for place, name in enumerate(self.given.values()) if place not in changing}
        for task in self._tasks:
            if not task.is_loop and known.issuperset(task.inputs):
                known.update(task.results)
        return [task for task in self._tasks if task.is_due and task.results and task.results[0] in known]

    def _write_due_tasks(self, tasks: list[_Instruction]) -> None:
        code = self._code
        code.enter("for _ in (0,)")
        for place, task in enumerate(tasks):
            if task.is_loop:
                code.enter(f"for {as_tuple(task.results)} in {task.value}")
                code.line(f"if (branches := branches + 1) > {limits.ANSWERS}: raise {code.value(AskClingo)}")
                code.line(f"if branches > 15: {code.value(self._clock.check)}()")
                self._forget(takewhile(lambda later: not later.is_loop, tasks[place + 1 :]))
            elif task.is_due:
                self._write_due(task)

    def _forget(self, tasks: Iterable[_Instruction]) -> None:
        """Mark the results of those that are not due as yet to be found."""
        names = [name for task in tasks if not task.is_due for name in task.results]
        self._code.line(f"{' = '.join(['unused', *names])} = None")

    def _write_due(self, task: _Instruction) -> None:
        if task.cases:
            self._code.line(f"find_{task.results[0]}()")
        else:
            self._write(task)

    def _write(self, task: _Instruction) -> None:
        code, results = self._code, as_tuple(task.results)
        if task.cases:
            for name, case in zip(task.inputs, task.cases, strict=True):
                self._need([name])
                code.line(f"if {name}: {results} = {case}; return")
            code.line(f"{results} = {task.default}")
            return
        with code.scope():
            if task.guards and task.results:
                self._need(task.in_default)
                code.line(f"{results} = {task.default}")
            for name in task.guards:
                self._need([name])
                code.enter(f"if {name}")
            self._need(name for name in task.inputs if name not in task.guards)
            code.line(f"{results} = {task.value}" if task.results else f"if ({task.value}) is None: continue")

    def _need(self, names: Iterable[str]) -> None:
        for name in names:
            if (source := self._sources.get(name)) and not source.is_due:
                self._code.line(f"if {name} is None: find_{source.results[0]}()")

    def _add(self, task: _Instruction) -> None:
        self._tasks.append(task)
        self._sources |= dict.fromkeys(task.results, task)

    def _new_parts(self, patterns: list[Pattern]) -> list[str]:
        names = [self._code.name("part") for _ in patterns]
        for pattern, name in zip(patterns, names, strict=True):
            self._parts_of(pattern).append(name)
        return names

    def _parts_of(self, pattern: Pattern) -> list[str]:
        if pattern not in self._parts:
            self.given[pattern] = self._code.name("given")
            self._parts[pattern] = [self.given[pattern]]
        return self._parts[pattern]

    def _relation(self, pattern: Pattern) -> str:
        """Return the name of all the rows that a pattern has been given or derived so far."""
        parts = tuple(self._parts_of(pattern))
        if len(parts) > 1 and parts not in self._unions:
            name = self._unions[parts] = self._code.name("all")
            value = f"{self._code.value(Union(self._memory))}[{as_tuple(parts)}]"
            if len(parts) == 2:
                value += f" if {parts[0]} else ({parts[1]},)"
            self._add(_Instruction([name], list(parts), value))
        return self._unions.get(parts, parts[0])


def _needed(unit: Unit) -> list[Pattern]:
    """Return relations without whose rows a unit of one clause derives nothing."""
    if len(unit.clauses) > 1:
        return []
    return [lookup.pattern for lookup, monotone in unit.clauses[0].lookups() if monotone]
