"""Answering `abstract` and `solve`, from bytes to bytes."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from asprl.abstraction_service import library
from asprl.abstraction_service.solver import LocalSolver
from asprl.abstraction_service.views import LocalAbstractor
from asprl.cache import Cache
from asprl.errors import AsprlError, shortened
from asprl.programs import fingerprint
from asprl.records import Program, State
from asprl.wire import messages as m
from asprl.wire.queues import TURN_SECONDS

log = logging.getLogger("asprl")

T = TypeVar("T", m.Viewed, m.Solved)
_OF_THE_REQUEST = ("solver_disagreement", "time_limit", "memory_limit", "solver_crashed")
"""Errors that end a batch, because its other states could take as long to fail."""


class _KnownViews:
    def __init__(self, abstractor: LocalAbstractor) -> None:
        self._abstractor = abstractor
        self._known: Cache[State, m.Viewed] = Cache(100_000)

    def fresh_result(self, state: State) -> m.Viewed:
        return m.Viewed.of(self._abstractor.abstract([state])[0])

    def result(self, state: State) -> m.Viewed:
        if known := self._known.get(state):
            return known
        weight = len(state.facts) + len(state.actions) + len(state.fixed) // 4 + 4
        return self._known.keep(state, self.fresh_result(state), weight)


class Answerer:
    """Remembers only what a client can send again."""

    def __init__(self, solver: str, default: str | None, private: bool = False) -> None:
        """A `private` one outlives clingo's crashes, and keeps no views, since its one client does."""
        self._solver, self._private = LocalSolver(solver, guarded=private), private
        self._default = default
        self._serves = "" if default is None else fingerprint(default)
        self._texts: Cache[str, str] = Cache(32_000_000)
        self._fixed: Cache[str, frozenset[str]] = Cache(500_000)
        self._abstractions: Cache[str, _KnownViews] = Cache(16)

    def take_turn(self, data: bytes) -> tuple[bytes, bool]:
        """Answer as many states as one turn allows, and at least one. Return the reply, and whether that was all."""
        began = time.monotonic()
        try:
            request = m.decode(data, m.Ask)
            text, states = self._text(request), self._states(request)
            # Reading a large request is paid for at every turn, so such turns are longer.
            ends = began + max(TURN_SECONDS, 5 * (time.monotonic() - began))
            reply = (self._solve if request.type == "solve" else self._abstract)(request, text, states, ends)
        except AsprlError as error:
            return m.refusal(data, error), True
        except MemoryError:
            raise
        except Exception as error:
            log.exception("A request failed.")
            return m.refusal(data, AsprlError(f"The solver failed: {error!r}", "internal")), True
        return m.encode(reply), len(reply.results) == len(states)

    def _solve(self, request: m.Ask, text: str, states: list[State], ends: float) -> m.Solutions | m.Views:
        program, solve = Program(text, request.show), self._solver.solve
        solve(program, [])  # A bad program is the request's error.
        results = _each(lambda state: m.Solved(solve(program, [state])[0]), states, m.Solved, ends)
        return m.Solutions(v=m.VERSION, id=request.id, results=results)

    def _abstract(self, request: m.Ask, text: str, states: list[State], ends: float) -> m.Solutions | m.Views:
        abstraction = self._abstractions.get(text)
        if abstraction is None:
            abstractor = LocalAbstractor(text, self._solver)
            abstractor.abstract([])  # A bad program is the request's error.
            abstraction = self._abstractions.keep(text, _KnownViews(abstractor))
        results = _each(abstraction.fresh_result if self._private else abstraction.result, states, m.Viewed, ends)
        return m.Views(v=m.VERSION, id=request.id, results=results, serves=self._serves)

    def _text(self, request: m.Ask) -> str:
        if request.text is not None:
            return self._texts.keep(m.name_of([request.text]), request.text, len(request.text) + 200)
        if request.program is None:
            if self._default is None:
                raise AsprlError("This server has no default program. Name one, or send its text.", "no_program")
            return self._default
        if request.program in self._texts:
            return self._texts[request.program]
        if request.program in library.BUILT_IN:
            return self._texts.keep(request.program, library.load(request.program))
        raise AsprlError(f"Send the text of the program {shortened(request.program)!r}.", "unknown_name")

    def _states(self, request: m.Ask) -> list[State]:
        sent = {m.name_of(facts): frozenset(facts) for facts in request.fixed}
        states = []
        for query in request.states:
            fixed = self._fixed.get(query.fixed) if query.fixed else frozenset()
            if fixed is None and (fixed := sent.get(query.fixed)) is None:
                raise AsprlError(f"Send the fixed facts named {shortened(query.fixed)!r}.", "unknown_name")
            states.append(State(query.state, query.actions, fixed))
        for name, facts in sent.items():
            # A line break inside an atom would let other facts pass under this name.
            if name not in self._fixed and "\n" not in "".join(facts):
                self._fixed.keep(name, facts, len(facts) + 4)
        return states


def _each(answer: Callable[[State], T], states: list[State], shape: type[T], ends: float) -> list[T]:
    """Answer states until the turn ends. A bad state is its own error, and not the batch's."""
    results = []
    for state in states:
        try:
            results.append(answer(state))
        except AsprlError as error:
            if error.code in _OF_THE_REQUEST:
                raise
            results.append(shape(error=m.Fault.of(error)))
        if time.monotonic() > ends:
            break
    return results
