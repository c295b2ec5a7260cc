"""Limits, crashes and Ctrl-C, for a solver in a user's own process."""

import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support import gone, refusal, until

import asprl
from asprl import limits
from asprl.abstraction_service.backend import helper
from asprl.abstraction_service.incremental.clock import Clock, OutOfTime
from asprl.abstraction_service.incremental.evaluate import IncrementalEngine
from asprl.abstraction_service.solver import LocalSolver
from asprl.errors import AsprlError
from asprl.experiments.settings import SOLVERS
from asprl.records import Program, State

BASE = "cState(s,1). cStateCovers(s,()). cActionRest(r). "
ENDLESS = "n(0) :- v(2). n(X+1) :- n(X). p(1) :- not n(-1)."
DIVISION = "p((-2147483647-1)/(1-X)) :- v(X)."
EASY, HARD = State(("v(3)",), ("go",)), State(("v(2)",), ("go",))
ONE = [((("p", "1"),),)]


@pytest.fixture(autouse=True)
def one_helper_for_all():
    """Here they come and go as they do for a user."""
    helper.dismiss()


def helpers(process=None):
    found = []
    for child in (process or psutil.Process()).children():
        with suppress(psutil.NoSuchProcess):  # Imports start short-lived children of their own.
            if child.status() != psutil.STATUS_ZOMBIE and helper.__name__ in child.cmdline():
                found.append(child)
    return found


@pytest.mark.parametrize("kind", SOLVERS)
@pytest.mark.parametrize(
    ("text", "limit", "code"),
    [
        (ENDLESS, ("SOLVE_SECONDS", 1.5), "time_limit"),
        (ENDLESS, ("SOLVE_MEGABYTES", 20), "memory_limit"),
        (DIVISION, ("SOLVE_SECONDS", 60), "solver_crashed"),
    ],
)
def test_what_stops_clingo_is_an_error_in_any_thread_and_no_more(kind, text, limit, code, monkeypatch):
    program, solver = Program(text, ("p/1",)), LocalSolver(kind)
    before = solver.solve(program, [EASY] * 200)
    with monkeypatch.context() as patched, ThreadPoolExecutor() as threads:
        patched.setattr(limits, "SOLVE_SECONDS", 60)
        patched.setattr(limits, *limit)
        error = threads.submit(solver.solve, program, [HARD]).exception()
    assert (error.code, "v(2)." in error.attachment) == (code, True)
    assert solver.solve(program, [EASY]) == before[:1]


@pytest.mark.parametrize(
    "text",
    [
        ENDLESS,
        "p(1) :- v(2), X = 1..2000000000, X < 0.",
        "n(1..35) :- v(2). p(1) :- n(A), n(B), n(C), n(D), n(E), n(F), n(G), A+B+C+D+E+F+G < 0.",
        "p(N) :- v(2), N = #count { A,B,C : A = 1..1500, B = 1..1500, C = 1..1500, A+B+C < 0 }.",
        "1 { in(P,1..14) } 1 :- P = 1..15, v(2). :- in(P,H), in(Q,H), P < Q.",
    ],
)
def test_the_incremental_engine_can_be_stopped_anywhere_and_goes_on_afterwards(text):
    clock = Clock()
    engine = IncrementalEngine(Program(text, ("p/1",)), clock)
    before = engine.solve(EASY)
    clock.start(0.1)
    with pytest.raises(OutOfTime):
        engine.solve(HARD)
    clock.start(float("inf"))
    assert engine.solve(EASY) == before


@pytest.mark.parametrize(
    "rule",
    [
        "#const c = (-2147483647-1)/-1.",
        "q(" + "+".join(["1"] * 300_000) + ").",
        "n(0,z). n(I+1,f(X)) :- n(I,X), I < 300000. cActionCovers(X,go) :- n(300000,X).",
    ],
    ids=["in a constant", "in reading", "in spelling"],
)
def test_a_crash_is_a_message(rule):
    Path("a.lp").write_text(BASE + rule)
    assert "clingo crashed" in refusal("query", "a.lp", input="admissible(go).")


def test_the_python_functions_have_the_limits(monkeypatch):
    monkeypatch.setattr(limits, "SOLVE_SECONDS", 1)
    Path("a.lp").write_text(BASE + "n(0). n(X+1) :- n(X).")
    for call in (lambda: asprl.views("a.lp", [HARD]), lambda: asprl.check("a.lp", "blocks:3")):
        with pytest.raises(AsprlError) as stopped:
            call()
        assert stopped.value.code == "time_limit"


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_an_endless_solve_ends_with_its_process(sent):
    script = f"""
import signal, asprl
signal.signal(signal.SIGINT, signal.default_int_handler)
from asprl import limits
limits.SOLVE_SECONDS = 600
asprl.views({BASE + "1 { in(P,1..19) } 1 :- P = 1..20. :- in(P,H), in(Q,H), P < Q."!r}, [asprl.State((), ("go",))])"""
    process = psutil.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True)
    until(lambda: any(child.cpu_times().user > 0.5 for child in helpers(process)))
    children = helpers(process)
    process.send_signal(sent)
    messages = process.communicate(timeout=60)[1]
    assert ("KeyboardInterrupt" in messages) == (sent == signal.SIGINT)
    assert gone(children)


def test_a_killed_helper_is_replaced_and_closing_leaves_none():
    solver, program = LocalSolver("clingo"), Program(ENDLESS, ("p/1",))
    assert solver.solve(program, [EASY]) == ONE
    for child in helpers():
        child.kill()
    assert solver.solve(program, [EASY]) == ONE
    solver.close()
    assert not helpers()


def test_a_helper_that_has_grown_makes_way(monkeypatch):
    solver = LocalSolver("clingo")
    solver.close()
    monkeypatch.setattr(helper, "_RETIRE_MEGABYTES", 0)
    assert solver.solve(Program(ENDLESS, ("p/1",)), [EASY]) == ONE
    assert not helpers()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_copies_and_threads_get_their_own_answers():
    solver, program = LocalSolver(), Program("{ q }. :- not q. p(X) :- v(X), q.", ("p/1",))

    def is_right(solver, first):
        numbers = range(first, first + 40)
        return solver.solve(program, [State((f"v({n})",)) for n in numbers]) == [((("p", str(n)),),) for n in numbers]

    assert is_right(solver, 0)
    if not (forked := os.fork()):
        try:
            os._exit(0 if is_right(solver, 100) else 1)
        finally:
            os._exit(2)
    solvers = [solver, solver, pickle.loads(pickle.dumps(solver))]
    with ThreadPoolExecutor() as threads:
        assert all(threads.map(is_right, solvers, (200, 300, 400)))
    assert os.waitpid(forked, 0)[1] == 0
