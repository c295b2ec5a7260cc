"""Stage 4: write a unit's planned clauses as one Python function of nested loops.

For `above(A,B) :- on(A,C), above(C,B).`, in outline:

    while queue:
        c, b = queue.pop()
        for a in on_by_second.get(c, ()):
            if (a, b) not in above: above.add((a, b)); queue.append((a, b))
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

from asprl.abstraction_service.incremental import tables
from asprl.abstraction_service.incremental.arithmetic import FOLDS, OPERATIONS, bounded, negate
from asprl.abstraction_service.incremental.clock import FUEL, AskClingo, Clock
from asprl.abstraction_service.incremental.memory import RelationStore
from asprl.abstraction_service.incremental.patterns import ANY, SLOT, Pattern, Row, overlap, pattern_of, width
from asprl.abstraction_service.incremental.plan import is_loop, plan
from asprl.abstraction_service.incremental.read import Compute, Fold, Goal, JoinClause, Lookup, Test, all_variables_of
from asprl.abstraction_service.incremental.source import GeneratedCode, as_row, as_tuple
from asprl.abstraction_service.incremental.stages import Walk, by_stage, layers_of, walk_of
from asprl.abstraction_service.syntax import Expression, Variable, variables
from asprl.terms import MAX_INT, MIN_INT, order

Bindings = dict[Variable, str]
"""The Python name of each variable that has a value. Those known to be numbers start with `n`."""
SEEDS = "#seeds"
"""The name of a relation that a plan must start from."""

_UNCHECKED_ROWS = 200_000
"""Loops that cannot go through more rows than this need not count them for the clock."""
_UNKNOWN_SIZE = 10**9


class Outgrown(Exception):
    """A relation is far larger than when the function was planned."""


def generate(
    clauses: Sequence[JoinClause],
    stage: int | None,
    outputs: Sequence[Pattern],
    memory: RelationStore,
    clock: Clock,
    interned: bool,
    sizes: Mapping[Pattern, int],
    given: Mapping[Pattern, Collection[Row]],
) -> Callable[..., Any]:
    """Return a function from a tuple of relations, like those `given`, to those of `outputs`.

    That of a constraint returns `None` when the constraint is violated.
    """
    return _Generator(sizes, given, outputs, memory, clock).unit(clauses, stage, interned)


def generate_projection(
    head: Expression, columns: Sequence[Variable], outputs: Sequence[Pattern], memory: RelationStore, clock: Clock
) -> Callable[[Collection[Row]], tuple[list[Row], ...]]:
    """Return a function from values of a head's variables to the rows that they give each output, with repeats."""
    return _Generator({}, {}, outputs, memory, clock).projection(head, columns)


class _Generator:
    def __init__(
        self,
        sizes: Mapping[Pattern, int],
        given: Mapping[Pattern, Collection[Row]],
        outputs: Sequence[Pattern],
        memory: RelationStore,
        clock: Clock,
    ) -> None:
        code = self._code = GeneratedCode()
        self._sizes, self._samples, self._memory, self._clock = sizes, given, memory, clock
        self._given = {pattern: code.name("given") for pattern in sizes}
        self._derived = {pattern: code.name("derived") for pattern in outputs}
        self._queues = {pattern: code.name("queue") for pattern in outputs if pattern in sizes}
        self._most = {p: _UNKNOWN_SIZE if _is_seeds(p) else 4 * size + 40 for p, size in sizes.items()}
        """How many rows each relation may have, for this plan to stand."""
        self._is_large = any(size > tables.LARGE // 4 for size in sizes.values())
        self._indexes: dict[tuple[Pattern, tuple[int, ...]], str] = {}
        self._setup: list[str] = []
        self._add = "add"
        self._unchecked = 1
        """At most how often the current line runs between two looks at the clock."""
        self._uses_clock = False
        self._loop_depth = 0
        """Of the body of the loop that was entered last."""
        self._fanout = cache(self._estimate_fanout)

    def unit(self, clauses: Sequence[JoinClause], stage: int | None, interned: bool) -> Callable[..., Any]:
        code = self._code
        for pattern, name in self._derived.items():
            code.line(f"{name} = set({self._given.get(pattern, '')})")
        for pattern, queue in self._queues.items():
            code.line(f"{queue} = list({self._given[pattern]})")
        for clause in clauses:
            if not any(lookup.pattern in self._queues for lookup, _ in clause.lookups()):
                self._clause(clause, clause.goals, {})
        if stage is not None:
            self._stages(clauses[0], stage)
        elif self._queues:
            self._fixpoint(clauses)
        if interned:
            self._return_interned(list(self._derived.values()))
        else:
            code.line(f"return {as_tuple(self._derived.values())}")
        code.lines[:0] = [f"    {line}" for line in self._prelude()]
        return code.function(["key"])

    def projection(self, head: Expression, columns: Sequence[Variable]) -> Callable[..., Any]:
        code, self._add = self._code, "append"
        bound = {variable: code.name("v") for variable in columns}
        code.line(f"{as_tuple(self._derived.values())} = {as_tuple('[]' for _ in self._derived)}")
        with code.scope():
            code.enter(f"for {as_row(list(bound.values()))} in bindings")
            self._derive_all(head, bound)
        code.line(f"return {as_tuple(self._derived.values())}")
        return code.function(["bindings"])

    def _prelude(self) -> list[str]:
        code = self._code
        lines = [f"{as_tuple(self._given.values())} = key"]
        if grown := [f"len({name}) > {self._most[pattern]}" for pattern, name in self._given.items()]:
            lines.append(f"if {' or '.join(grown)}: raise {code.value(Outgrown)}")
        if self._uses_clock:
            lines.append(f"fuel = {code.value(self._clock.check)}()")
        version = code.value(tables.Version)
        unwrapped = [f"if type({name}) is {version}: {name} = {name}.table.rows" for name in self._given.values()]
        return [*lines, *self._setup, *unwrapped]

    def _return_interned(self, relations: list[str]) -> None:
        """This is `Memory.intern`, written in line, because it runs for every relation of every new state."""
        code = self._code
        for name in relations:
            code.line(f"{name} = frozenset({name})")
        code.line(f"{code.value(self._memory)}.weight += {' + '.join(['3', *(f'len({r})' for r in relations)])}")
        shared = code.value(self._memory.relations.setdefault)
        code.line(f"return {as_tuple(f'{shared}({name}, {name})' for name in relations)}")

    def _estimate_fanout(self, pattern: Pattern, columns: tuple[int, ...]) -> float:
        if _is_seeds(pattern):
            return 0.01
        size, sample = 1000 if pattern in self._queues else self._sizes[pattern], self._samples[pattern]
        if columns and len(sample) > 8 and pattern not in self._queues:
            return len(sample) / len(set(map(itemgetter(*columns), sample)))
        return float(max(size, 1) ** (1 - len(columns) / width(pattern)))

    def _spend(self, rows: str) -> None:
        """Count rows against the fuel, and look at the clock when it runs out."""
        self._code.line(f"if (fuel := fuel - {rows}) < 0: fuel = {self._code.value(self._clock.check)}()")
        self._unchecked, self._uses_clock = FUEL, True

    def _loop(self, columns: list[str], rows: str, most: int) -> None:
        self._unchecked *= most
        self._uses_clock |= self._unchecked > FUEL
        if self._unchecked > _UNCHECKED_ROWS:
            rows = self._named(rows)
            self._spend(f"len({rows}) - 1")
        self._code.enter(f"for {as_row(columns)} in {rows}")
        self._loop_depth = self._code.depth

    def _fixpoint(self, clauses: Sequence[JoinClause]) -> None:
        """Join each new row, once, with the rows taken before it."""
        code = self._code
        pops: dict[Pattern, tuple[int, list[str]]] = {}
        with code.scope():
            code.enter(f"while {' or '.join(self._queues.values())}")
            for pattern, queue in self._queues.items():
                with code.scope():
                    code.enter(f"while {queue}")
                    columns = [code.name("v") for _ in range(width(pattern))]
                    pops[pattern] = len(code.lines), columns
                    code.line(f"{as_row(columns)} = taken = {queue}.pop()")
                    self._spend("1")
                    for clause in clauses:
                        self._continue(clause, pattern, columns)
        # Only now is it known which indexes have to grow with the rows.
        for (pattern, known), index in self._indexes.items():
            if pattern in pops:
                line, columns = pops[pattern]
                code.lines[line] += (
                    f"; {index}_rows.setdefault({as_row([columns[i] for i in known])}, []).append(taken)"
                )

    def _stages(self, clause: JoinClause, column: int) -> None:
        code = self._code
        own = next(lookup for lookup, up in clause.lookups() if up and lookup.pattern in self._queues)
        code.line("layers = {}")
        with code.scope():
            code.enter(f"for stage in {code.value(by_stage)}({self._queues[own.pattern]}, {column})")
            if walk := walk_of(clause, own, column):
                self._walk(clause, own, walk)
                return
            columns = [code.name("v") for _ in own.slots]
            code.enter(f"for {as_row(columns)} in stage")
            self._spend("1")
            self._continue(clause, own.pattern, columns)

    def _walk(self, clause: JoinClause, own: Lookup, walk: Walk) -> None:
        """Take one stage a step further, and follow each place that it reaches once."""
        code, link = self._code, walk.link
        bound = {slot: code.name("v") for slot in own.slots}

        def layer(lookup: Lookup) -> str:
            return as_row([bound[slot] for column, slot in enumerate(lookup.slots) if column != walk.column])

        code.line(f"layers.update(newest := {code.value(layers_of)}(stage, {walk.column}))")
        code.enter(f"for ({layer(own)}), places in newest.items()")
        self._spend("len(places)")
        for counter in walk.counters:
            self._compute(counter, bound)
        known = tuple(i for i, slot in enumerate(link.slots) if slot in bound)
        neighbours = code.value(self._memory.neighbours(known, link.slots.index(walk.destination)))
        self._setup.append(f"neighbours = {neighbours}[{self._given[link.pattern]}]")
        key = as_row([bound[link.slots[i]] for i in known])
        reached = f"set().union(*[neighbours[{key}] for {bound.pop(own.slots[walk.column])} in places])"
        bound[walk.destination] = code.name("v")
        visited = [f"layers.get({layer(lookup)}, ())" for lookup in walk.visited]
        self._loop([bound[walk.destination]], f"{reached}.difference({', '.join(visited)})", _UNKNOWN_SIZE)
        self._clause(clause, walk.others, bound)

    def _continue(self, clause: JoinClause, pattern: Pattern, columns: list[str]) -> None:
        for i, goal in enumerate(clause.goals):
            if isinstance(goal, Lookup) and goal.positive and goal.pattern == pattern:
                with self._code.scope():
                    bound: Bindings = {}
                    self._bind(goal.slots, columns, bound)
                    self._clause(clause, clause.goals[:i] + clause.goals[i + 1 :], bound)

    def _clause(self, clause: JoinClause, goals: Sequence[Goal], bound: Bindings) -> None:
        def conclude() -> None:
            if clause.head is None:
                self._code.line("return None")
            else:
                self._derive_all(clause.head, bound)

        self._join(plan(goals, bound.keys(), self._fanout), bound, clause.head or (), conclude)

    def _join(self, goals: Sequence[Goal], bound: Bindings, result: Expression, conclude: Callable[[], None]) -> None:
        """Write planned goals as nested blocks around `conclude`, which needs the variables of `result`.

        Bindings that differ only in variables that nothing needs any more are followed once.
        Once all of `result` is known, the remaining loops stop at their first success.
        """
        code, unchecked = self._code, self._unchecked
        wanted, outside, start = set(variables(result)), set(bound), len(code.lines)
        indent, dropped = "    " * code.depth, set[Variable]()
        looped, searches, found = False, list[int](), code.name("found")
        with code.scope():
            for i, goal in enumerate(goals):
                loops = is_loop(goal, bound.keys())
                needed = wanted.union(outside, *map(all_variables_of, goals[i:]))
                if self._is_large and looped and (loops or isinstance(goal, Fold)) and bound.keys() - needed - dropped:
                    dropped, seen = bound.keys() - needed, code.name("seen")
                    live = as_row([name for variable, name in bound.items() if variable in needed - outside])
                    code.lines.insert(start, f"{indent}{seen} = set()")
                    code.enter(f"if (live := {live}) not in {seen}")
                    code.line(f"{seen}.add(live)")
                is_search = loops and wanted <= bound.keys()
                if is_search and not searches:
                    code.line(f"{found} = False")
                self._goal(goal, bound)
                looped |= loops
                if is_search:
                    searches.append(self._loop_depth)
            conclude()
            if searches:
                code.line(f"{found} = True; break")
            for depth in reversed(searches[:-1]):
                code.depth = depth
                code.line(f"if {found}: break")
        self._unchecked = unchecked

    def _derive_all(self, head: Expression, bound: Bindings) -> None:
        for pattern in self._derived:
            if overlap(pattern_of(head), pattern):
                self._derive(head, pattern, bound)
        self._code.line("pass")

    def _goal(self, goal: Goal, bound: Bindings) -> None:
        match goal:
            case Lookup():
                self._lookup(goal, bound)
            case Test("=", left, right) if any(variable not in bound for variable in variables(left)):
                self._match(left, self._named(self._term(right, bound)), bound)
            case Test(operator, left, right):
                self._code.enter(f"if {self._comparison(self._term(left, bound), operator, self._term(right, bound))}")
            case Compute():
                self._compute(goal, bound)
            case Fold():
                self._fold(goal, bound)

    def _lookup(self, goal: Lookup, bound: Bindings) -> None:
        code, pattern = self._code, goal.pattern
        rows = self._derived.get(pattern) or self._given[pattern]
        known = tuple(i for i, slot in enumerate(goal.slots) if slot in bound)
        key = as_row([bound[goal.slots[i]] for i in known])
        if len(known) == len(goal.slots):
            code.enter(f"if {key} {'in' if goal.positive else 'not in'} {rows}")
            return
        if known or pattern in self._queues:
            rows = f"{self._index(pattern, known)}({key}, ())"
        columns = [code.name("v") for _ in goal.slots]
        self._loop(columns, rows, _UNKNOWN_SIZE if pattern in self._queues else self._most[pattern])
        free = [i for i in range(len(columns)) if i not in known]
        self._bind([goal.slots[i] for i in free], [columns[i] for i in free], bound)

    def _index(self, pattern: Pattern, known: tuple[int, ...]) -> str:
        """Return the name of a function that finds rows by some of their columns."""
        if (pattern, known) not in self._indexes:
            name = self._indexes[pattern, known] = self._code.name("index")
            if pattern in self._queues:
                self._setup += [f"{name}_rows = {{}}", f"{name} = {name}_rows.get"]
            else:
                indexes = self._code.value(self._memory.indexes(known))
                self._setup.append(f"{name} = {indexes}[{self._given[pattern]}]")
        return self._indexes[pattern, known]

    def _compute(self, goal: Compute, bound: Bindings) -> None:
        code, operator = self._code, goal.operator
        if operator == "neg":
            result = self._named(f"{code.value(negate)}({self._term(goal.operands[0], bound)})")
            code.enter(f"if {result} is not None")
            self._match(goal.result, result, bound)
            return
        operands = [self._number(operand, bound) for operand in goal.operands]
        result = code.name("n")
        if operator == ".." and goal.result in bound:
            code.enter(f"if {operands[0]} <= {self._number(goal.result, bound)} <= {operands[1]}")
            return
        if operator == "..":
            numbers = self._named(f"range({operands[0]}, {operands[1]} + 1)")
            self._spend(f"len({numbers}) - 1")
            self._loop(
                [result], f"{numbers} if len({numbers}) < {FUEL} else {code.value(self._clock.each)}({numbers})", 1
            )
        else:
            if operator in ("/", "\\"):
                code.enter(f"if {operands[1]}")
            call = f"{code.value(OPERATIONS[operator])}({', '.join(operands)})"
            code.line(f"{result} = {f' {operator} '.join(operands) if operator in ('+', '-', '*') else call}")
            code.line(f"if not {MIN_INT} <= {result} <= {MAX_INT}: raise {code.value(AskClingo)}")
        self._match(goal.result, result, bound)

    def _number(self, operand: Expression, bound: Bindings) -> str:
        """Go on only if the operand is a number: clingo drops what has undefined arithmetic."""
        text = self._term(operand, bound)
        if _is_number(text):
            return text
        name = self._code.name("n")
        self._code.enter(f"if type({name} := {text}) is int")
        if isinstance(operand, Variable):
            bound[operand] = name
        return name

    def _fold(self, goal: Fold, bound: Bindings) -> None:
        code = self._code
        tuples = self._named("set()")
        for terms, goals in goal.elements:
            self._element(tuples, terms, goals, dict(bound))
        value = code.name("v" if goal.function in ("min", "max") else "n")
        code.line(f"{value} = {code.value(FOLDS[goal.function])}({tuples})")
        tests = ["True"]
        for operator, term in goal.guards:
            if all(variable in bound for variable in variables(term)):
                tests.append(self._comparison(value, operator, self._term(term, bound)))
            else:
                self._match(term, value, bound)
        code.enter(f"if {'' if goal.positive else 'not '}({' and '.join(tests)})")

    def _element(self, tuples: str, terms: tuple[Expression, ...], goals: Sequence[Goal], bound: Bindings) -> None:
        def conclude() -> None:
            self._code.line(f"{tuples}.add({as_tuple(self._term(term, bound) for term in terms)})")

        self._join(goals, bound, terms, conclude)

    def _derive(self, head: Expression, pattern: Pattern, bound: Bindings) -> None:
        code, rows = self._code, self._derived[pattern]
        with code.scope():
            tests: list[str] = []
            columns: list[str] = []
            self._project(head, pattern, bound, tests, columns)
            if tests:
                code.enter(f"if {' and '.join(tests)}")
            if pattern in self._queues:
                code.enter(f"if (row := {as_row(columns)}) not in {rows}")
                code.line(f"{rows}.add(row); {self._queues[pattern]}.append(row)")
            else:
                code.line(f"{rows}.{self._add}({as_row(columns)})")

    def _project(self, term: Expression, pattern: Pattern, bound: Bindings, tests: list[str], row: list[str]) -> None:
        """Collect the tests under which a head's term matches a pattern, and the row that it then gives."""
        if pattern is SLOT:
            row.append(self._term(term, bound))
        elif pattern is ANY or isinstance(term, int | str):
            return
        elif not isinstance(pattern, tuple):
            tests.append(f"{self._term(term, bound)} == {self._term(pattern, bound)}")  # type: ignore[arg-type]
        elif isinstance(term, tuple):
            for part, wanted in zip(term, pattern, strict=True):
                self._project(part, wanted, bound, tests, row)
        else:
            value = self._term(term, bound)
            tests.append(f"type({value}) is tuple and len({value}) == {len(pattern)}")
            for i, wanted in enumerate(pattern):
                self._project(Variable("#"), wanted, {Variable("#"): f"{value}[{i}]"}, tests, row)

    def _match(self, term: Expression, value: str, bound: Bindings) -> None:
        """Go on only if `value` has the shape of `term`, and bind the variables that had no value."""
        row: list[str] = []
        tests: list[str] = []
        self._project(Variable("#"), pattern_of(term), {Variable("#"): value}, tests, row)
        if tests:
            self._code.enter(f"if {' and '.join(tests)}")
        self._bind(list(variables(term)), list(map(self._named, row)), bound)

    def _bind(self, slots: Sequence[Variable], names: Sequence[str], bound: Bindings) -> None:
        pairs = [(bound.setdefault(slot, name), name) for slot, name in zip(slots, names, strict=True)]
        if tests := [f"{old} == {new}" for old, new in pairs if old != new]:
            self._code.enter(f"if {' and '.join(tests)}")

    def _comparison(self, left: str, operator: str, right: str) -> str:
        plain = f"{left} {'==' if operator == '=' else operator} {right}"
        if operator in ("=", "!=") or (_is_number(left) and _is_number(right)):
            return plain
        numbers = " and ".join(f"type({side}) is int" for side in (left, right) if not _is_number(side))
        key = self._code.value(order)
        return f"({plain} if {numbers} else {key}({left}) {operator} {key}({right}))"

    def _term(self, term: Expression, bound: Bindings) -> str:
        if isinstance(term, Variable):
            return bound[term]
        if isinstance(term, int):
            return f"{term:d}"
        if isinstance(term, tuple) and any(variables(term)):
            built = self._built(term, bound)
            parts = dict.fromkeys(bound[variable] for variable in variables(term) if not _is_number(bound[variable]))
            if nested := " or ".join(f"type({part}) is tuple" for part in parts):
                return f"({self._code.value(bounded)}({built}) if {nested} else {built})"
            return built
        return self._code.value(term)

    def _built(self, term: Expression, bound: Bindings) -> str:
        if isinstance(term, tuple) and any(variables(term)):
            return as_tuple(self._built(part, bound) for part in term)
        return self._term(term, bound)

    def _named(self, text: str) -> str:
        if text.isidentifier():
            return text
        name = self._code.name("v")
        self._code.line(f"{name} = {text}")
        return name


def _is_seeds(pattern: Pattern) -> bool:
    return isinstance(pattern, tuple) and pattern[0] == SEEDS


def _is_number(text: str) -> bool:
    return text.removeprefix("-").removeprefix("n").isdigit()
