"""Which of the incremental engine and clingo solves a state, and a standing check of one against the other.

Both give the same answers, so the clock decides only who works, never what comes out. The incremental engine works
on credit, in CPU seconds. It earns a share of the time that clingo takes, and all the time that it saves, and
it is stopped when the credit is spent. So a run takes less than twice as long as with clingo alone, and a state that
is too hard for clingo still gets its turn with the incremental engine.
"""

import gc
from contextlib import suppress
from math import inf
from time import monotonic, thread_time
from typing import TYPE_CHECKING

from asprl import watchdog
from asprl.abstraction_service.backend import solving
from asprl.abstraction_service.backend.helper import Call, HelperStopped
from asprl.abstraction_service.clingo_engine import ClingoEngine, blaming
from asprl.abstraction_service.incremental.clock import AskClingo, Clock, OutOfTime, Unsupported
from asprl.errors import AsprlError
from asprl.records import Answers, Program, State
from asprl.reserved import WRAP
from asprl.states import fault_in
from asprl.terms import show

if TYPE_CHECKING:
    from asprl.abstraction_service.incremental.evaluate import IncrementalEngine

AUDIT_SHARE = 0.015
"""Of the wall clock, spent on solving states again with clingo."""
_CREDIT_SHARE, _LAST_CREDIT_SHARE = 0.5, 0.05
"""Of clingo's time: at first, and once the incremental engine has run out of time again and again."""
_MOST_FAILURES = 8
_PATIENCE = 0.2
"""After this share of the time limit, both work on a state at once, whatever the credit."""


class AuditedEngine:
    def __init__(self, program: Program, guarded: bool = False) -> None:
        self._program = program
        self._plain = ClingoEngine(program, guarded)
        self._fast: IncrementalEngine | None = None
        self._supported = True
        self._clock = Clock(self._supervise)
        self._credit = 0.0
        self._credit_needed = compile_seconds(program)
        self._failures = 0
        self._clingo_seconds, self._clingo_size = 0.0, 1
        """How long clingo last took, and on a state of how many atoms."""
        self._audit_due = 0.0
        self._unproven_seconds, self._trust = 0.0, 1
        """Time on states that clingo may have solved sooner, and for how many of its solves that may go unchecked."""
        self._call: Call[Answers] | None = None
        self._declined = False

    def solve(self, state: State) -> Answers:
        if not self._supported:
            return self._plain.solve(state)
        self._state, self._began, self._declined = state, monotonic(), False
        size = len(state.facts) + len(state.actions) + len(state.fixed)
        expected = self._clingo_seconds
        if size < self._clingo_size:
            expected *= (size + 100) / (self._clingo_size + 100)
        try:
            answers = self._attempt(self._credit + expected) if self._credit >= self._credit_needed else None
            if answers is None:
                return self._solve_with_clingo(state, size)
        finally:
            if self._call:
                self._call.cancel()
                self._call = None
        self._credit += expected
        if (excess := self._spent - _least_clingo_seconds(size)) > 0:
            self._unproven_seconds += excess
        if self._began >= self._audit_due or self._unproven_seconds > self._trust * self._clingo_seconds:
            self._audit(state, size, answers)
        return answers

    def _solve_with_clingo(self, state: State, size: int) -> Answers:
        """While clingo works, the incremental engine earns credit, and tries again whenever it has enough."""
        share = _CREDIT_SHARE if self._failures < _MOST_FAILURES else _LAST_CREDIT_SHARE
        limit = self._began + watchdog.seconds()
        impatient = self._began + _PATIENCE * watchdog.seconds()
        with blaming(state):
            began = thread_time()
            call, paid = self._start_clingo(), 0.0
            writing = thread_time() - began
            self._credit += share * writing
            # A short solve is left alone: stopping it would cost a new helper.
            pause = 0.1 + 2 * self._clingo_seconds
            while self._supported and not self._declined:
                ended = call.wait(min(monotonic() + pause, impatient))
                if ended and not isinstance(call.error, HelperStopped):
                    break
                seconds, pause = call.seconds(), 0.02
                self._credit, paid = self._credit + share * (seconds - paid), seconds
                last_chance = ended or monotonic() >= impatient
                if not last_chance and (self._credit < self._credit_needed or seconds < 0.1):
                    continue
                if (answers := self._attempt(inf if last_chance else self._credit)) is not None:
                    self._credit = max(self._credit, 0.0)
                    self._note_clingo(writing + call.seconds(), size)
                    self._audit_due = monotonic() + self._clingo_seconds / AUDIT_SHARE
                    return answers
                if last_chance:
                    break
            answers = call.result(limit)
        self._credit += share * (call.seconds() - paid)
        self._note_clingo(writing + call.seconds(), size)
        return answers

    def _start_clingo(self) -> Call[Answers]:
        if self._call is None:
            self._call = Call(solving.answers, self._plain.problem(self._state))
        return self._call

    def _note_clingo(self, seconds: float, size: int) -> None:
        self._clingo_seconds, self._clingo_size = seconds, size

    def _attempt(self, seconds: float) -> Answers | None:
        """Return the incremental engine's answers, unless it declines or takes more CPU time than this."""
        clock, compiling = self._clock, 0.0
        clock.start(seconds)
        self._usual_megabytes, collects = 0, gc.isenabled()
        gc.disable()  # A collection of the caller's whole heap would count against the engine.
        try:
            if (fast := self._fast) is None:
                fast, compiling = self._compile(), clock.spent()
            answers = fast.solve(self._state)
        except (Unsupported, AskClingo, OutOfTime, RecursionError, MemoryError) as reason:
            self._supported = self._fast is not None and not isinstance(reason, Unsupported)
            self._declined = not isinstance(reason, OutOfTime)
            self._failures += not self._declined
            self._credit -= (spent := clock.spent())
            self._credit_needed = 2 * (spent - compiling)
            if self._fast and isinstance(reason, MemoryError):
                self._fast.forget()
            return None
        finally:
            if collects:
                gc.enable()
        self._spent = clock.spent()
        self._credit -= self._spent
        self._credit_needed, self._failures = 0.0, 0
        return answers

    def _compile(self) -> "IncrementalEngine":
        from asprl.abstraction_service.incremental.evaluate import IncrementalEngine

        try:
            self._fast = IncrementalEngine(self._program, self._clock)
        except AsprlError as error:
            raise Unsupported(error.reason) from None
        return self._fast

    def _supervise(self) -> None:
        """Called now and then during a long attempt, to stop it."""
        elapsed = (monotonic() - self._began) / watchdog.seconds()
        call = self._start_clingo() if elapsed > _PATIENCE else self._call
        if elapsed > 1 or (call and call.wait() and not isinstance(call.error, HelperStopped)):
            raise OutOfTime
        megabytes = watchdog.resident_megabytes()
        self._usual_megabytes = self._usual_megabytes or megabytes
        if megabytes - self._usual_megabytes > watchdog.megabytes() // 2:
            raise MemoryError

    def _audit(self, state: State, size: int, answers: Answers) -> None:
        """Compare with clingo, and learn its speed. The answers stand if clingo cannot finish soon."""
        if self._credit < self._clingo_seconds:
            return
        watchdog.current = None
        began, right = thread_time(), answers
        with Call(solving.answers, self._plain.problem(state)) as call:
            writing = thread_time() - began
            with suppress(HelperStopped, solving.TooManyAnswers, RuntimeError):
                right = call.result(call.began + min(0.5 + 3 * self._clingo_seconds, _PATIENCE * watchdog.seconds()))
        seconds = writing + call.seconds()
        if call.error:
            seconds = max(seconds, self._clingo_seconds)
        self._trust = 1 if seconds < self._clingo_seconds / 2 else min(2 * self._trust, round(1 / AUDIT_SHARE))
        self._credit -= seconds
        if self._trust == 1:  # What seemed to be saved since the last audit may not have been.
            self._credit = min(self._credit, 10 * seconds)
        self._note_clingo(seconds, size)
        self._audit_due = monotonic() + seconds / AUDIT_SHARE
        self._unproven_seconds = 0.0
        if answers != tuple(tuple(atom for atom in answer if atom[0] != WRAP) for answer in right):
            self._supported = False
            raise self._disagreement(state, answers, right)

    def _disagreement(self, state: State, fast: Answers, right: Answers) -> AsprlError:
        both = f"  incremental: {_written(fast)}\n  clingo:      {_written(right)}"
        reason = (
            "The incremental solver and clingo disagree. This is a fault in asprl: please report it, "
            f"and use --solver clingo meanwhile.\n{both}\nIt happened"
        )
        notes = "".join(f"%{line}\n" for line in both.split("\n"))
        error = fault_in(state, reason, "solver_disagreement")
        text = self._plain.problem(state).text
        error.attachment = f"% Run: clingo THIS_FILE 0 --project --opt-mode=optN\n{notes}{text}\n"
        return error


def compile_seconds(program: Program) -> float:
    """Estimate how long compiling takes. It cannot be stopped half way, so it starts only with that much credit."""
    rules = program.text.count(":-")
    for_each = 3e-4 if f"{WRAP}/1" in program.show else 2e-3  # Looking for wraps has read the rules already.
    return 0.02 + for_each * rules + 1e-6 * rules**2 + 1e-6 * len(program.text)


def _least_clingo_seconds(atoms: int) -> float:
    """Return about what clingo needs just to start, and to read a state."""
    return 5e-4 + 5e-6 * atoms


def _written(answers: Answers) -> str:
    sets = (" ".join(show(atom if len(atom) > 1 else atom[0]) for atom in answer) for answer in answers)
    return " ".join(f"{{{atoms}}}" for atoms in sets) or "no answer set"
