"""Stage 5: answer a state by running the units that it needs, each only on inputs that it has not seen."""

from collections.abc import Callable, Sequence
from itertools import chain

from asprl import limits
from asprl.abstraction_service.backend import helper, solving
from asprl.abstraction_service.incremental.analyse import Unit, analyse
from asprl.abstraction_service.incremental.clock import AskClingo, Clock, OutOfTime, Unsupported
from asprl.abstraction_service.incremental.cores import Core, inputs_of
from asprl.abstraction_service.incremental.facts import StateLoader
from asprl.abstraction_service.incremental.memory import Memo, RelationStore
from asprl.abstraction_service.incremental.patterns import Pattern, Row, whole, width
from asprl.abstraction_service.incremental.schedule import Schedule
from asprl.abstraction_service.incremental.tables import Relation
from asprl.abstraction_service.syntax import Syntax, parse
from asprl.abstraction_service.wraps import Probes
from asprl.errors import AsprlError
from asprl.records import Answer, Answers, Atom, Program, State
from asprl.reserved import WRAP
from asprl.terms import show

_STEADY_STATES = 3000
"""After so many it pays to write the schedule again, for the relations that change."""


class IncrementalEngine:
    """Raises `Unsupported` for a program, and `AskClingo` for a state, that needs a plain solve."""

    def __init__(self, program: Program, clock: Clock | None = None) -> None:
        self._syntax = parse(program.text)
        self._shown = [whole(name) for name in dict.fromkeys(program.show) if name != f"{WRAP}/1"]
        self._reports_wraps = f"{WRAP}/1" in program.show
        if self._reports_wraps and _has_wrapped_constant(self._syntax):
            raise Unsupported("a #const passes 32 bits")
        self.units, closed = analyse(program.text, self._syntax, self._shown)
        self._optimises = any(unit.optimises for unit in self.units)
        self._memory, self._clock = RelationStore(), clock or Clock()
        self._schedule = self._compile()
        self._run = self._general = self._schedule.function()
        self._facts = StateLoader(self._syntax, list(self._schedule.given), closed, self._memory, self._clock)
        self._changing = self._states = 0
        """How many given relations have been seen to change, and for how many states that has been all."""

    def solve(self, state: State) -> Answers:
        try:
            relations = self._facts.relations(state)
            self._states += 1
            if len(self._facts.changing) > self._changing:
                self._run, self._changing, self._states = self._general, len(self._facts.changing), 0
            elif self._states == _STEADY_STATES and state.fixed:
                self._run = self._schedule.function(self._facts.changing)
            answers = self._run(relations, state.fixed)
        except (AskClingo, OutOfTime, AsprlError):
            raise
        except BaseException:  # Such as Ctrl-C, which may leave a table half changed.
            self._facts.forget_tracks()
            raise
        if len(answers) == 1:
            return (answers[0],)
        # If later rules refute every optimum of a core, a costlier answer of that core may be the best.
        if len(answers) > limits.ANSWERS or (self._optimises and not answers):
            raise AskClingo
        return tuple(sorted(set(answers)))

    def forget(self) -> None:
        """Free the memory that earlier states took."""
        self._facts.forget_tracks()
        self._memory.tidy()

    def _compile(self) -> Schedule:
        inputs, outputs = self._interfaces()
        schedule = Schedule(self._memory, self._clock)
        for unit in self.units:
            if unit.is_core:
                core = Core(
                    unit, inputs[unit], outputs[unit], self._syntax, self._reports_wraps, self._memory, self._clock
                )
                schedule.add_core(self._memory.memo(core), inputs[unit], outputs[unit])
            elif unit.nodes[0].picks_first:
                schedule.add_choice(unit, inputs[unit], outputs[unit])
            else:
                schedule.add_joins(unit, inputs[unit], outputs[unit])
        schedule.finish(self._shown, self._memory.memo(self._speller()))
        return schedule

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
                lookups = [lookup.pattern for clause in unit.clauses for lookup, _ in clause.lookups()]
                reads = dict.fromkeys(unit.nodes[0].reads if unit.nodes[0].picks_first else lookups)
                wanted |= reads
                inputs[unit], outputs[unit] = list(reads), list(filter(unit.derives, wanted))
        return inputs, outputs

    def _speller(self) -> Callable[[tuple[Relation, ...]], Answer]:
        def spelling(pattern: Pattern) -> Memo[Row, Atom]:
            name = str(pattern[0] if isinstance(pattern, tuple) else pattern)
            if width(pattern) == 1:
                return self._memory.memo(lambda row: (name, show(row)))
            return self._memory.memo(lambda row: (name, *map(show, row)))

        spellings = [spelling(pattern).__getitem__ for pattern in self._shown]

        def answer(relations: Sequence[Relation]) -> Answer:
            atoms = sorted(chain.from_iterable(map(map, spellings, relations)))
            self._memory.weight += len(atoms) + 2
            return tuple(atoms)

        return answer


def _has_wrapped_constant(syntax: Syntax) -> bool:
    probes = Probes(syntax.constant_values).for_input(" ".join(syntax.definitions))
    return bool(probes) and helper.call(solving.answers, solving.ClingoInput("#show.", False, probes)) != ((),)
