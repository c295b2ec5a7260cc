"""Handing over between the incremental engine and clingo. The clock is simulated where the cost is asserted."""

import pytest

from asprl import limits
from asprl.abstraction_service import audited_engine
from asprl.abstraction_service.audited_engine import AuditedEngine
from asprl.abstraction_service.clingo_engine import ClingoEngine
from asprl.abstraction_service.incremental import clock
from asprl.abstraction_service.solver import LocalSolver
from asprl.records import Program, State

ANSWERS = ((),)


class Simulation:
    """Both engines, taking the seconds that each state says, and the work of all processes added up."""

    def __init__(self, monkeypatch):
        self.now = self.work = self.own = 0.0
        monkeypatch.setattr(audited_engine, "thread_time", lambda: self.own)
        monkeypatch.setattr(clock, "thread_time", lambda: self.own)
        monkeypatch.setattr(audited_engine, "monotonic", lambda: self.now)
        monkeypatch.setattr(clock, "monotonic", lambda: self.now)
        monkeypatch.setattr(audited_engine, "Call", lambda *_: SimulatedCall(self))
        monkeypatch.setattr(AuditedEngine, "_compile", lambda engine: self.compile(engine))

    def compile(self, engine):
        self.spend(audited_engine.compile_seconds(engine._program))
        engine._fast, self.clock = self, engine._clock
        return self

    def solve(self, _):
        for _ in range(100):
            self.spend(self.fast_seconds / 100)
            self.clock.check()
        return ANSWERS

    def spend(self, seconds):
        self.now, self.work, self.own = self.now + seconds, self.work + seconds, self.own + seconds

    def run(self, costs):
        engine = AuditedEngine(Program("p.", ()))
        for self.clingo_seconds, self.fast_seconds in costs:
            assert engine.solve(State(())) == ANSWERS
        return self.work


class SimulatedCall:
    error = None

    def __init__(self, simulation):
        self._simulation, self.began = simulation, simulation.now
        self._ends = self.began + simulation.clingo_seconds

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cancel()

    def wait(self, until=0.0):
        self._simulation.now = max(self._simulation.now, min(until, self._ends))
        return self._simulation.now >= self._ends

    def seconds(self):
        return min(self._simulation.now, self._ends) - self.began

    def result(self, until):
        if not self.wait(until):
            raise audited_engine.Stopped("Too slow.", "time_limit")
        return ANSWERS

    def cancel(self):
        self._simulation.work += self.seconds()


@pytest.mark.parametrize("states", [1, 3, 10, 30, 100, 1000])
@pytest.mark.parametrize("clingo_seconds", [0.001, 0.03, 1.0])
@pytest.mark.parametrize("slowness", [0.9, 1.5, 4, 50])
def test_a_run_costs_less_than_twice_what_clingo_does(states, clingo_seconds, slowness, monkeypatch):
    work = Simulation(monkeypatch).run([(clingo_seconds, slowness * clingo_seconds)] * states)
    assert work < 2 * states * clingo_seconds


@pytest.mark.parametrize(
    "costs",
    [
        [(1.0, 0.5), *[(0.002, 0.3)] * 500],
        [*[(0.01, 0.0001)] * 300, *[(0.002, 0.1)] * 500],
        [(0.002, 0.0001), (0.002, 0.2)] * 500,
    ],
    ids=["after one hard state", "after a good start", "on every other state"],
)
def test_it_is_noticed_when_clingo_becomes_the_quicker(costs, monkeypatch):
    assert Simulation(monkeypatch).run(costs) < 2 * sum(clingo for clingo, _ in costs)


@pytest.mark.parametrize("first", [(0.005, 0.0001), (0.005, 0.05), (1e9, 6.0)])
def test_a_quick_incremental_engine_does_nearly_all_the_work(first, monkeypatch):
    assert Simulation(monkeypatch).run([*[first] * 3, *[(0.005, 0.0001)] * 10_000]) < 6 * first[1] + 5


def test_a_program_that_is_hopeless_in_parts_is_solved_whole():
    text = """t(1..13). { on(T) } :- t(T). { up(T) } :- on(T), v(_). { far(T) } :- up(T).
              :- t(T), not far(T). p(X) :- v(X), far(13)."""
    program, states = Program(text, ("p/1",)), [State((f"v({n})",)) for n in range(150)]
    assert LocalSolver().solve(program, states) == list(map(ClingoEngine(program).solve, states))


@pytest.mark.parametrize("guarded", [True, False])
def test_states_that_only_the_incremental_engine_can_finish_survive_the_first_solve_and_audits(guarded, monkeypatch):
    """Without a bound, clingo grounds this search for ever."""
    monkeypatch.setattr(limits, "SOLVE_SECONDS", 30)
    monkeypatch.setattr(audited_engine, "AUDIT_SHARE", 1e9)
    text = """link(X,X+1;X+1,X) :- X = 0..9. d(X,0) :- v(X). p(D) :- d(0,D).
              d(Y,D+1) :- d(X,D), link(X,Y), not d(Y,D), not d(Y,D-1). { q }. :- not q. :- q, p(99)."""
    found = LocalSolver(guarded=guarded).solve(Program(text, ("p/1",)), [State((f"v({n})",)) for n in range(2)])
    assert found == [((("p", str(n)),),) for n in range(2)]
