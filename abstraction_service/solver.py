"""The local solver: an engine for each program."""

import os
import threading
import time
from collections.abc import Sequence
from functools import cache

from asprl import limits, watchdog
from asprl.abstraction_service.audited_engine import AuditedEngine
from asprl.abstraction_service.backend import helper
from asprl.abstraction_service.clingo_engine import ClingoEngine
from asprl.abstraction_service.dice import as_asked
from asprl.cache import Cache
from asprl.errors import AsprlError
from asprl.records import Answers, Program, State
from asprl.reserved import SAMPLE

_CAPACITY = 16_000_000
"""Each program counts as its length, and 50,000 more."""


class LocalSolver:
    """If `guarded`, a solve that passes a limit or crashes clingo is an error like any other, and Ctrl-C is prompt.

    Otherwise plain solves run in this process, which `watchdog.watch` can end. Threads may share a solver.
    A copy, whether pickled or forked, starts afresh.
    """

    def __init__(self, kind: str = "incremental", guarded: bool = True) -> None:
        self._kind, self._guarded = kind, guarded
        self._start_afresh()
        if guarded or kind == "incremental":
            helper.prepare()

    def __reduce__(self) -> tuple[object, ...]:
        return LocalSolver, (self._kind, self._guarded)

    def close(self) -> None:
        """Free what the solver holds, and end idle helper processes. It may still be used afterwards."""
        self._start_afresh()
        helper.dismiss()

    def solve(self, program: Program, states: Sequence[State]) -> list[Answers]:
        if self._process != os.getpid():
            self._start_afresh()
        with self._lock:
            engine = self._engines.get(program) or self._new_engine(program)
            results = []
            try:
                for state in states:
                    if len(state.facts) + len(state.actions) + len(state.fixed) > limits.FACTS:
                        raise AsprlError(f"A state may have at most {limits.FACTS:,} facts and actions.", "too_large")
                    if not self._guarded:
                        watchdog.current = (time.monotonic(), state)
                    results.append(engine.solve(state))
            finally:
                watchdog.current = None
            return results

    def _new_engine(self, program: Program) -> ClingoEngine | AuditedEngine:
        is_plain = self._kind == "clingo" or f"{SAMPLE}/1" in program.show
        asked = as_asked(program)
        engine = ClingoEngine(asked, self._guarded) if is_plain else AuditedEngine(asked, self._guarded)
        return self._engines.keep(program, engine, 50_000 + len(program.text))

    def _start_afresh(self) -> None:
        self._engines: Cache[Program, ClingoEngine | AuditedEngine] = Cache(_CAPACITY)
        self._lock = threading.Lock()
        self._process = os.getpid()


@cache
def shared_solver(kind: str, guarded: bool) -> LocalSolver:
    """Return a solver that is never closed, so that many small queries start clingo and compile only once."""
    return LocalSolver(kind, guarded)
