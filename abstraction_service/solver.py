"""The local solver: an engine for each program, and a standing check of the fast one against clingo."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from asprl import limits, watchdog
from asprl.abstraction_service.clingo_engine import ClingoEngine
from asprl.cache import Cache
from asprl.errors import AsprlError
from asprl.records import Answers, Program, State
from asprl.states import fault_in
from asprl.terms import show

if TYPE_CHECKING:
    from asprl.abstraction_service.incremental.evaluate import IncrementalEngine

AUDIT_SHARE = 0.015
"""Of the wall clock, spent on solving states again with clingo."""


class LocalSolver:
    def __init__(self, kind: str = "incremental", guarded: bool = True) -> None:
        self._engine_class = {"clingo": ClingoEngine, "incremental": AuditedEngine}[kind]
        self._engines: Cache[Program, ClingoEngine] = Cache(16_000_000)

    def close(self) -> None:
        """Free what the solver holds. It may still be used afterwards."""
        self._engines.clear()

    def solve(self, program: Program, states: Sequence[State]) -> list[Answers]:
        try:
            watchdog.current = (time.monotonic(), states[0] if states else State(()))
            engine = self._engines.get(program) or self._engines.keep(
                program, self._engine_class(program), 50_000 + len(program.text)
            )
            results = []
            for state in states:
                if len(state.facts) + len(state.actions) + len(state.fixed) > limits.FACTS:
                    raise AsprlError(f"A state may have at most {limits.FACTS:,} facts and actions.", "too_large")
                watchdog.current = (time.monotonic(), state)
                results.append(engine.solve(state))
            return results
        finally:
            watchdog.current = None


class AuditedEngine(ClingoEngine):
    """The incremental engine, with clingo behind it for what it declines and for a sample of the rest."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._program = program
        self._fast: IncrementalEngine | None = None
        self._first: tuple[State, Answers] | None = None
        self._compiled = False
        self._audit_due = 0.0

    def solve(self, state: State) -> Answers:
        if self._first is None:  # Compiling would not pay for a program that is used once.
            self._first = state, self._timed(state)
            return self._first[1]
        if not self._compiled:
            self._fast, self._compiled = _compiled(self._program), True
            self._audit(*self._first)
        if time.monotonic() >= self._audit_due:
            return self._audit(state, self._timed(state))
        answers = self._attempt(state)
        return super().solve(state) if answers is None else answers

    def _attempt(self, state: State) -> Answers | None:
        try:
            return self._fast.solve(state) if self._fast else None
        except (ArithmeticError, RecursionError):
            return None

    def _timed(self, state: State) -> Answers:
        start = time.monotonic()
        answers = super().solve(state)
        self._audit_due = start + (time.monotonic() - start) / AUDIT_SHARE
        return answers

    def _audit(self, state: State, right: Answers) -> Answers:
        if (answers := self._attempt(state)) not in (None, right):
            self._fast = None
            raise self._disagreement(state, answers or (), right)
        return right

    def _disagreement(self, state: State, fast: Answers, right: Answers) -> AsprlError:
        both = f"  incremental: {_written(fast)}\n  clingo:      {_written(right)}"
        reason = (
            "The incremental solver and clingo disagree. This is a fault in asprl: please report it, "
            f"and use --solver clingo meanwhile.\n{both}\nIt happened"
        )
        notes = "".join(f"%{line}\n" for line in both.split("\n"))
        error = fault_in(state, reason, "solver_disagreement")
        error.attachment = f"% Run: clingo THIS_FILE 0 --project --opt-mode=optN\n{notes}{self.input_for(state)}\n"
        return error


def _compiled(program: Program) -> "IncrementalEngine | None":
    from asprl.abstraction_service.incremental.evaluate import IncrementalEngine
    from asprl.abstraction_service.incremental.read import Unsupported

    with suppress(Unsupported, RecursionError):
        return IncrementalEngine(program)
    return None


def _written(answers: Answers) -> str:
    sets = (" ".join(show(atom if len(atom) > 1 else atom[0]) for atom in answer) for answer in answers)
    return " ".join(f"{{{atoms}}}" for atoms in sets) or "no answer set"
