"""Answering `abstract` and `solve`, from bytes to bytes."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from asprl.abstraction_service import library
from asprl.abstraction_service.solver import LocalSolver
from asprl.abstraction_service.views import LocalAbstractor
from asprl.cache import Cache
from asprl.errors import AsprlError, shortened
from asprl.programs import fingerprint
from asprl.records import Program, State
from asprl.wire import messages as m

T = TypeVar("T")


class _Abstraction:
    def __init__(self, abstractor: LocalAbstractor) -> None:
        self._abstractor = abstractor
        self._known: Cache[State, m.Viewed] = Cache(100_000)

    def results(self, states: Sequence[State]) -> list[m.Viewed]:
        results = list(map(self._known.get, states))
        new = [i for i, result in enumerate(results) if result is None]
        for i, view in zip(new, self._abstractor.abstract([states[i] for i in new]), strict=True):
            weight = len(states[i].facts) + len(states[i].actions) + len(states[i].fixed) // 4 + 4
            results[i] = self._known.keep(states[i], m.Viewed(view.label, view.actions, view.tied), weight)
        return results  # type: ignore[return-value]


class Answerer:
    """Remembers only what a client can send again."""

    def __init__(self, solver: str, default: str | None) -> None:
        self._solver = LocalSolver(solver)
        self._default = default
        self._serves = "" if default is None else fingerprint(default)
        self._texts: Cache[str, str] = Cache(32_000_000)
        self._fixed: Cache[str, frozenset[str]] = Cache(500_000)
        self._abstractions: Cache[str, _Abstraction] = Cache(16)

    def answer(self, data: bytes) -> bytes:
        try:
            return m.encode(self._reply(m.decode(data, m.Ask)))
        except AsprlError as error:
            return m.refusal(data, error)

    def _reply(self, request: m.Ask) -> m.Reply:
        text, states = self._text(request), self._states(request)
        if request.type == "solve":
            program = Program(text, request.show)

            def solve(batch: Sequence[State]) -> list[m.Solved]:
                return list(map(m.Solved, self._solver.solve(program, batch)))

            solved = _each(solve, states, lambda fault: m.Solved(error=fault))
            return m.Solutions(v=m.VERSION, id=request.id, results=solved)
        abstraction = self._abstractions.get(text)
        if abstraction is None:
            abstraction = self._abstractions.keep(text, _Abstraction(LocalAbstractor(text, self._solver)))
        viewed = _each(abstraction.results, states, lambda fault: m.Viewed(error=fault))
        return m.Views(v=m.VERSION, id=request.id, results=viewed, serves=self._serves)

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


def _each(
    answer: Callable[[Sequence[State]], list[T]], states: list[State], refused: Callable[[m.Fault], T]
) -> list[T]:
    """Answer a batch, so that a bad state is its own error and not the batch's."""
    answer([])  # A bad program is the request's error.
    try:
        return answer(states)
    except AsprlError as error:
        if error.code == "solver_disagreement":
            raise
        if len(states) == 1:
            return [refused(m.Fault.of(error))]
    return [result for state in states for result in _each(answer, [state], refused)]
