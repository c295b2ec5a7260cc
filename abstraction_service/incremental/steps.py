"""The steps from relations to relations: a unit's joins, and the union of what several units derive.

Each is a memo. Where it is given a large relation that changes, it also keeps its last result up to date.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache, partial
from operator import itemgetter
from typing import Any

from asprl.abstraction_service.incremental import tables
from asprl.abstraction_service.incremental.analyse import Unit
from asprl.abstraction_service.incremental.clock import Clock
from asprl.abstraction_service.incremental.generate import SEEDS, Outgrown, generate, generate_projection
from asprl.abstraction_service.incremental.memory import Memo, Relations, RelationStore
from asprl.abstraction_service.incremental.patterns import EMPTY, SLOT, Pattern, Row
from asprl.abstraction_service.incremental.read import JoinClause, Lookup
from asprl.abstraction_service.incremental.tables import CountedRows, Relation, Version, changed_rows, rows_of
from asprl.abstraction_service.syntax import Variable, variables


class _MemoisedStep(dict[Relations, Any]):
    compute: Callable[[Relations], Any]
    upkeep: Callable[[], Callable[[Relations], Relations]] | None = None
    """Makes the function that is called in place of `compute` on one track, and that remembers its last call."""

    def __init__(self, memory: RelationStore) -> None:
        self._memory = memory
        memory.steps.append(self)

    def __missing__(self, key: Relations) -> Any:
        kept = self._memory.upkeep
        if kept is None or self.upkeep is None or Version not in map(type, key) or max(map(len, key)) <= tables.LARGE:
            value = self[key] = self.compute(key)
            return value
        if id(self) not in kept:
            kept[id(self)] = self.upkeep()
        value = kept[id(self)](key)
        if Version not in map(type, value):  # A version would be out of date by the next hit.
            self[key] = value
            self._memory.weight += 3
        return value


class Joins(_MemoisedStep):
    """Gives a unit's outputs. That of a constraint gives `None` where it is violated."""

    def __init__(
        self, unit: Unit, inputs: Sequence[Pattern], outputs: Sequence[Pattern], memory: RelationStore, clock: Clock
    ) -> None:
        super().__init__(memory)
        self.compute = _Planned(unit.clauses, unit.nodes[0].stage, inputs, outputs, memory, clock, True).__call__
        clause = unit.clauses[0]
        if len(unit.clauses) == 1 and any(variables(clause.head or ())) and not set(inputs) & set(outputs):
            rule = _CompiledRule(clause, inputs, outputs, memory, clock)
            self.upkeep = lambda: _KeptJoins(rule, memory)


class Union(_MemoisedStep):
    """Gives the one relation that has the rows of all."""

    def __init__(self, memory: RelationStore) -> None:
        super().__init__(memory)
        self.compute = lambda parts: (memory.intern(EMPTY.union(*parts)),)
        self.upkeep = lambda: _KeptUnion(memory)


class _Planned:
    """Plans the joins when the sizes of their relations are known, and again when those have grown much."""

    def __init__(
        self,
        clauses: Sequence[JoinClause],
        stage: int | None,
        inputs: Sequence[Pattern],
        outputs: Sequence[Pattern],
        memory: RelationStore,
        clock: Clock,
        interned: bool,
    ) -> None:
        self._generate = partial(generate, clauses, stage, outputs, memory, clock, interned)
        self._inputs = inputs
        self._sizes = dict.fromkeys(inputs, 0)
        self._function: Callable[[Relations], Any] | None = None

    def __call__(self, key: Relations) -> Any:
        try:
            if self._function:
                return self._function(key)
        except Outgrown:
            pass
        given = dict(zip(self._inputs, map(rows_of, key), strict=True))
        self._sizes = {pattern: max(size, len(given[pattern])) for pattern, size in self._sizes.items()}
        self._function = self._generate(self._sizes, given)
        return self._function(key)


class _CompiledRule:
    """A rule without recursion, as functions that work on its bindings: the values of the variables in its head."""

    def __init__(
        self,
        clause: JoinClause,
        inputs: Sequence[Pattern],
        outputs: Sequence[Pattern],
        memory: RelationStore,
        clock: Clock,
    ) -> None:
        head = clause.head or ()
        self.variables = tuple(dict.fromkeys(variables(head)))
        self.outputs = len(outputs)
        bindings = ("", *[SLOT] * len(self.variables))

        def finding(columns: tuple[int, ...]) -> _Planned:
            seeds = (SEEDS, *[SLOT] * len(columns))
            first = [Lookup(seeds, tuple(self.variables[i] for i in columns), True)] if columns else []
            query = JoinClause(("", *self.variables), (*first, *clause.goals))
            return _Planned([query], None, [*inputs, seeds], [bindings], memory, clock, False)

        self.finders = Memo(finding)
        """For some columns, what finds the bindings whose values there are among those given after the inputs."""
        self.projection = cache(partial(generate_projection, head, self.variables, outputs, memory, clock))
        self.readers: list[list[Lookup]] = [[] for _ in inputs]
        for lookup, _ in clause.lookups():
            self.readers[inputs.index(lookup.pattern)].append(lookup)

    def affected(self, old: Relations, new: Relations) -> dict[tuple[int, ...], set[Row]] | None:
        """Return, by columns, the values of the bindings that may have come or gone, or nothing if any may have."""
        seeds: dict[tuple[int, ...], set[Row]] = defaultdict(set)
        for lookups, before, after in zip(self.readers, old, new, strict=True):
            if before is after:
                continue
            rows = changed_rows(before, after)
            if rows is None or 4 * len(rows) > max(map(len, new)):
                return None
            for lookup in lookups if rows else ():
                columns = tuple(i for i, variable in enumerate(self.variables) if variable in lookup.slots)
                if not columns:
                    return None
                seeds[columns].update(_values(rows, lookup.slots, [self.variables[i] for i in columns]))
        return seeds


def _values(rows: Collection[Row], slots: Sequence[Variable], wanted: Sequence[Variable]) -> Collection[Row]:
    return rows if len(slots) == 1 else list(map(itemgetter(*map(slots.index, wanted)), rows))


class _KeptJoins:
    """A changed row fixes some of the head's variables, so only the bindings with those values are found again."""

    def __init__(self, rule: _CompiledRule, memory: RelationStore) -> None:
        self._rule, self._memory = rule, memory
        self._key: Relations | None = None
        self._bindings = CountedRows()
        self._tables = [CountedRows() for _ in range(rule.outputs)]

    def __call__(self, key: Relations) -> Relations:
        rule, bindings = self._rule, self._bindings
        seeds = None if self._key is None else rule.affected(self._key, key)
        before: set[Row] = set()
        after: set[Row] = set()
        if seeds is None:
            before, [after] = set(bindings.rows), rule.finders[()]((*key, EMPTY))
        for columns, values in (seeds or {}).items():
            after |= rule.finders[columns]((*key, frozenset(values)))[0]
            if len(columns) == len(rule.variables):
                before.update(filter(bindings.rows.__contains__, values))
            else:
                find = bindings.finder(columns)
                before.update(*[find(value, ()) for value in values])
        if before != after:
            gone, come, project = before - after, after - before, rule.projection()
            for table, removed, added in zip(self._tables, project(gone), project(come), strict=True):
                table.change(removed, added)
            bindings.change(gone, come)
            self._memory.weight += len(come)
        self._key = key
        return tuple([table.relation(self._memory.intern, tables.LARGE) for table in self._tables])


class _KeptUnion:
    def __init__(self, memory: RelationStore) -> None:
        self._memory = memory
        self._parts: Relations | None = None
        self._table = CountedRows()

    def __call__(self, parts: Relations) -> tuple[Relation]:
        known = self._table.rows
        changes = [changed_rows(old, new) for old, new in zip(self._parts or (), parts, strict=False) if old is not new]
        if self._parts is None or None in changes:
            present = set().union(*parts)
            doubtful = present.symmetric_difference(known)
        else:
            doubtful = set().union(*filter(None, changes))
            present = set().union(*[filter(rows_of(part).__contains__, doubtful) for part in parts])
        removed = [row for row in doubtful if row in known and row not in present]
        self._table.change(removed, [row for row in doubtful if row in present and row not in known])
        self._parts = parts
        return (self._table.relation(self._memory.intern, tables.LARGE),)
