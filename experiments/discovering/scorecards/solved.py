"""A user's helpers and lines as the solver works them out, one state at a time. That takes any ASP."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import compress
from typing import Any, cast

import numpy as np

from asprl.discovery.language.relations import Predicate, Relation, whole
from asprl.discovery.language.tables import Table, Tables
from asprl.discovery.scorecards.lines import ANY_ACTION, Scorecard, ScoreLine
from asprl.discovery.stepping.naming import as_in_world
from asprl.discovery.worlds.given import applied
from asprl.errors import AsprlError
from asprl.experiments.discovering.scorecards.reading import UserProgram, predicate_of
from asprl.mdp import Flags, Indices
from asprl.protocols import Solver
from asprl.records import Program, State
from asprl.simulation import Simulation, States, digests, taken
from asprl.terms import quoted

_WORTH = "_worth"
_GIVES = "_gives"
"""The solver derives `_gives(Line,Action,Factor,Why)`."""
_GIFT = Predicate("_gift({})", 1)
"""The search reads `_gift("Line Factor Copy Action")`. As one string, it has no objects that a new line could test."""
_KEPT_STATES = 1 << 15
_SOLVING_EFFORT = 10_000
"""In the unit of `Simulation.effort`."""


class _Gifts(Relation, frozen=True):
    """The actions to which a line gives points, each with a number for each time, and its factor."""

    line: int

    @property
    def arity(self) -> int:
        return 3

    def parts(self) -> Sequence[Relation]:
        return _GIFT, ANY_ACTION

    def evaluate(self, tables: Tables) -> Table:
        actions = {quoted(as_in_world(action))[1:-1]: action for [action] in tables.table(ANY_ACTION)}
        table: Table = {}
        for [gift], states in tables.table(_GIFT).items():
            line, factor, copy, action = gift[1:-1].split(" ", 3)
            if int(line) == self.line:
                table[actions[action], copy, factor] = states
        return table

    def stem(self) -> str:
        return "line"


class SolvedProgram:
    """`shown` are the signatures of the helpers that new lines may read."""

    def __init__(self, users: UserProgram, shown: Sequence[str], solver: Solver) -> None:
        self.helpers = list(map(predicate_of, shown))
        self.scorecard: Scorecard = {}
        rules = [users.without_lines(), "#program base."]
        for number, line in enumerate(users.lines):
            factor = None if line.factor is None else 2
            tuned = ScoreLine(ANY_ACTION, (whole(_Gifts(number)),), (1,), factor, line.unit, line.name)
            self.scorecard = {**self.scorecard, tuned: line.points}
            action = users.code[line.statement.start : line.worth.start].partition("(")[2]
            rest = users.code[line.worth.stop : line.statement.stop]
            rules.append(f"{_WORTH}({number},{action}{users.factor_text(line)}{rest}")
        if users.lines:
            rules.append(f"{_GIVES}(L,A,F,W) :- {_WORTH}(L,A,F,W), admissible(A).")
        self._program = Program("\n".join(rules), (*shown, f"{_GIVES}/4"))
        self._solver = solver
        self._further_facts = lru_cache(_KEPT_STATES)(self._solve)

    def derive(self, state: State) -> State:
        """Return the state with the helpers' facts, and with what the lines give."""
        return (
            State((*state.facts, *self._further_facts(state)), state.actions, state.fixed) if state.actions else state
        )

    def added_to(self, simulation: Simulation) -> Simulation:
        """Return a simulation that shows those facts too."""
        return cast(Simulation, _WithFacts(simulation, self._further_facts))

    def _solve(self, state: State) -> list[str]:
        [answers] = self._solver.solve(self._program, [state])
        if len(answers) != 1:
            count = "several answer sets" if answers else "no answer set"
            reason = f"What --given and --from define must follow from the state, but in one state it has {count}."
            raise AsprlError(reason, "bad_program")
        known = set(state.facts)
        facts = [applied(name, arguments) for name, *arguments in answers[0] if name != _GIVES]
        facts = [fact for fact in facts if fact not in known and fact not in state.fixed]
        gifts = Counter([atom[1:4] for atom in answers[0] if atom[0] == _GIVES])
        for (line, action, factor), times in gifts.items():
            facts += [_GIFT.pattern.format(quoted(f"{line} {factor} {copy} {action}")) for copy in range(times)]
        return facts


class _WithFacts:
    """A simulation that shows further facts, and is otherwise the same."""

    def __init__(self, simulation: Simulation, further_facts: Callable[[State], list[str]]) -> None:
        self.effort = simulation.effort + _SOLVING_EFFORT
        self._simulation = simulation
        self._further_facts = further_facts

    def __getattr__(self, name: str) -> Any:
        return getattr(self._simulation, name)

    def facts(self, states: States) -> tuple[Sequence[str], Flags]:
        facts, truth = self._simulation.facts(states)
        distinct, columns = _distinct_states(self._simulation, states)
        further = list(map(self._further_facts, distinct))
        rows = {fact: row for row, fact in enumerate(sorted({fact for own in further for fact in own}))}
        more = np.zeros((len(rows), len(further)), bool)
        for column, own in enumerate(further):
            more[[rows[fact] for fact in own], column] = True
        return [*facts, *rows], np.concatenate([truth, more.take(columns, axis=1)])


def _distinct_states(simulation: Simulation, states: States) -> tuple[list[State], Indices]:
    """Return the different states as a solver takes them, and which of them each column has."""
    _, firsts, columns = np.unique(digests(states), return_index=True, return_inverse=True)
    distinct = taken(states, firsts)
    facts, truth = simulation.facts(distinct)
    rows = zip(truth.T.tolist(), simulation.offered(distinct).T.tolist(), strict=True)
    return [
        State(tuple(compress(facts, held)), tuple(compress(simulation.actions, offered)), simulation.fixed)
        for held, offered in rows
    ], columns
