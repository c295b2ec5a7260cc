"""The incremental solver against clingo."""

from contextlib import suppress
from itertools import product
from pathlib import Path
from random import Random

import pytest
from random_programs import compare
from support import asprl, learn, plain_clingo, walk

from asprl.abstraction_service import audited_engine, library
from asprl.abstraction_service.audited_engine import AuditedEngine
from asprl.abstraction_service.clingo_engine import ClingoEngine
from asprl.abstraction_service.completion import complete
from asprl.abstraction_service.incremental import arithmetic, memory
from asprl.abstraction_service.incremental.clock import AskClingo, Unsupported
from asprl.abstraction_service.incremental.evaluate import IncrementalEngine
from asprl.errors import AsprlError
from asprl.records import Program, State

STATES = [State(facts) for facts in [(), ("v(1)",), ("v(1)", "v(2)", "v(a)"), ("v(-7)", "p(5)"), ("v(2147483647)",)]]
ALL = {0, 1, 2, 3, 4}


@pytest.mark.parametrize("first", range(0, 400, 100))
def test_random_programs_agree_with_clingo(first):
    assert sum(map(compare, range(first, first + 100))) > 400


@pytest.mark.parametrize(
    ("text", "answered"),
    [
        ("p(X/2;X\\2;X/-2;X\\-2;X/0) :- v(X).", ALL),
        ("p(X+1;X*X;-X;|X|;2**X) :- v(X).", {0, 1, 2}),
        ("p(M) :- M = #min { X : v(X) }. p(M) :- M = #max { X : v(X) }. p(S) :- S = #sum { X : v(X) }.", ALL),
        ('p(X) :- v(X), X < "s", X > -1.', ALL),
        ("p(0..X) :- v(X), X < 9. p(X) :- v(X+1).", ALL),
        ("p(X) :- v(X), not p(3).", ALL),
        ("#const a = 3. p(X) :- v(X), X < a+1.", ALL),
        ("p(X) :- v(X). -p(1).", ALL),
        ("q :- not q, v(2). p(1).", ALL),
        ("q. -q :- v(1). p(1).", ALL),
        ("1 { p(1..3) } 1. :~ p(X), v(X). [1]", ALL),
        ("1 { p(1..2) } 1. :~ p(X). [X] r :- p(1), v(1). { s } :- r. :- r, not s. :- r, s.", {0, 3, 4}),
        ("{ p(1) }. { p(2) }. :~ not p(1). [1@1] :~ p(2), p(1). [1@2] :~ not p(2). [2@1]", ALL),
        ("{ p(1..3) }. :~ p(X). [-1000000000,X]", ALL),
        ("#external e. [true] p(1) :- e. #show v/1. #program other. p(2).", set()),
        ("#const c = @f(1). p(1). p(c).", set()),
        ("p(" + "+".join(["X"] * 500) + ") :- v(X), X < 9.", set()),
        ("p(X+0) :- v(X).", ALL),
        ('#! a "quote\np(X) :- v(X). #! p(7).', ALL),
        ("""p("\\"); __import__('os')._exit(1) #") :- v(1).""", ALL),
        ("n(0,z) :- v(2). n(I+1,f(X)) :- n(I,X), I < 1000. p(I) :- n(I,X), n(I,X), I > 999.", {0, 1, 3, 4}),
        ("n(0,z) :- v(2). n(I+1,f(X,X)) :- n(I,X), I < 16. p(I) :- n(I,X), n(I,X), I > 15.", {0, 1, 3, 4}),
        (" ".join(f":- v({-n})." for n in range(7, 150)) + " p(1).", ALL),
    ],
    ids=lambda value: str(value)[:40],
)
def test_corners_agree_with_clingo_and_take_the_fast_path_where_they_should(text, answered):
    program = Program(text, ("p/1",))
    plain, audited, found = ClingoEngine(program), AuditedEngine(program), set()
    for number, state in enumerate(STATES):
        assert audited.solve(state) == plain.solve(state)
        with suppress(Unsupported, AskClingo):
            assert IncrementalEngine(program).solve(state) == plain.solve(state)
            found.add(number)
    assert found == answered


@pytest.mark.parametrize(
    "body",
    [
        "link(X,Y), not d(T,Y,N), not d(T,Y,N-1)",
        "link(Y,X), limit(M), N < M, not wall(Y), not d(T,Y,N), not d(a,Y,N-2)",
        "own(T,X,Y), not d(T,Y,N)",
        "link(X,Y), own(U,Y,_), not d(U,Y,N), not d(T,Y,N-1)",
        "link(X,Y), not wall(X), not d(T,Y,N)",
        "link(X,N+2), link(N,Y), not d(T,Y,N)",
        "link(X,Z), link(Z,Y), not d(T,Z,N), not d(T,Y,N)",
        "link(X,Y), #count { Z : link(X,Z) } > 1, not d(T,Y,N)",
        "T = (a;b), own(T,X,Y), #count { Z : own(T,X,Z) } > 1, not d(T,Y,N)",
    ],
)
def test_searches_agree_with_clingo(body):
    text = f"d(T,X,N) :- seed(T,X,N). d(T,Y,N+1) :- d(T,X,N), N < 6, {body}. last(T) :- d(T,_,3)."
    program = Program(text, ("d/3", "last/1"))
    fast, plain, rng = IncrementalEngine(program), ClingoEngine(program), Random(0)
    found = 0
    for _ in range(12):
        facts = [f"link({rng.randrange(9)},{rng.randrange(9)})" for _ in range(18)]
        facts += [f"own({rng.choice('ab')},{rng.randrange(9)},{rng.randrange(9)})" for _ in range(25)]
        facts += [f"seed({rng.choice('ab')},{rng.randrange(9)},{rng.choice('0002x')})" for _ in range(4)]
        state = State((*facts, f"wall({rng.randrange(9)})", "limit(4)"))
        [answer] = plain.solve(state)
        assert fast.solve(state) == (answer,)
        found += len(answer) > 4
    assert found


def test_costs_beyond_32_bits_are_optimised():
    program = Program("{ p(1..3) }. :~ p(X). [-1000000000,X]", ("p/1",))
    assert ClingoEngine(program).solve(State(())) == ((("p", "1"), ("p", "2"), ("p", "3")),)


def test_the_optima_are_those_that_plain_enumeration_finds():
    for weights in product((-2, 0, 1), repeat=3):
        guess = "{ p(1..2); hidden }. :- p(1), p(2), hidden."
        atoms = ("p(1)", "p(2)", "hidden")
        costs = [(sum(w for a, w in zip(atoms, weights, strict=True) if a in m), m) for m in plain_clingo(text=guess)]
        best = {frozenset(m - {"hidden"}) for cost, m in costs if cost == min(cost for cost, _ in costs)}
        weak = " ".join(f":~ {atom}. [{weight},{atom}]" for atom, weight in zip(atoms, weights, strict=True))
        answers = ClingoEngine(Program(guess + weak, ("p/1",))).solve(State(()))
        assert {frozenset(f"p({x})" for _, x in answer) for answer in answers} == best


def test_a_name_with_an_underscore_tells_answers_apart():
    assert len(ClingoEngine(Program("{ _p(1..2) }.", ("_p/1",))).solve(State(()))) == 4


@pytest.mark.parametrize(
    ("abstraction", "env"),
    [
        ("blocks", "blocks-any:7"),
        ("blocks-otterlo", "blocks:3"),
        ("minigrid-rooms", "MiniGrid-DoorKey-6x6-v0"),
        ("minigrid-rooms-unrestricted", "MiniGrid-MultiRoom-N2-S4-v0"),
        ("minigrid-path", "MiniGrid-KeyCorridorS3R2-v0"),
        ("minigrid-path", "MiniGrid-PutNear-6x6-N2-v1"),
    ],
)
def test_the_built_ins_agree_with_clingo_even_when_memory_is_short(abstraction, env, monkeypatch):
    monkeypatch.setattr(memory, "_CAPACITY", 3000)
    program = complete(library.load(abstraction)).program
    fast, plain = IncrementalEngine(program), ClingoEngine(program)
    for state in dict.fromkeys(walk(env, 120, longest=15)):
        assert fast.solve(state) == plain.solve(state)


def test_a_disagreement_stops_a_run_and_leaves_a_file_that_reproduces_it(monkeypatch):
    monkeypatch.setitem(arithmetic.FOLDS, "count", lambda tuples: -1)
    monkeypatch.setattr(audited_engine, "compile_seconds", lambda program: 1e-9)
    monkeypatch.setattr(audited_engine, "AUDIT_SHARE", 1e9)
    Path("count.lp").write_text(
        "cState(N,1) :- N = #count { B : on(B,_) }. cStateCovers(N,()) :- cState(N,1). cActionRest(a)."
    )
    with pytest.raises(AsprlError, match=r"(?s)incremental: .*cStateChoice\(-1\).*clingo: .*cStateChoice\(4\)"):
        learn("run", "blocks:4", abstraction="count.lp")
    assert "cStateChoice(4)" in plain_clingo("run/failure.lp")[0]


def test_the_user_can_ask_what_goes_to_clingo():
    Path("a.lp").write_text("cState(s,1).\ncStateCovers(s,X) :- pick(X).\n1 { pick(X) : on(X,_) } 1.\n:- pick(b0).")
    plan = asprl("program", "a.lp", "--plan").stdout
    assert "a.lp:3: it makes a choice" in plan
    assert "a.lp:4: it tests a guess" in plan
    assert "a.lp:2" not in plan
    assert "these together" not in asprl("program", "minigrid-path", "--plan").stdout
