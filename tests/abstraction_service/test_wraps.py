"""Finding where an integer wraps."""

from pathlib import Path

import pytest
from support import asprl, refusal

from asprl.abstraction_service.clingo_engine import ClingoEngine
from asprl.abstraction_service.incremental.clock import AskClingo, Unsupported
from asprl.abstraction_service.incremental.evaluate import IncrementalEngine
from asprl.records import Program, State
from asprl.reserved import WRAP, wraps_in

SHOWN = ("p/1", f"{WRAP}/1")
WORLD = """start(at(0)). admissible(up) :- at(_). success :- at(3). next(at(X+1)) :- at(X), does(up).
reward(X*PRICE) :- at(X), does(up)."""


@pytest.mark.parametrize(
    ("rule", "fits", "wraps"),
    [
        ("p(X*X) :- v(X).", 46340, 46341),
        ("p(X+1) :- v(X).", 2**31 - 2, 2**31 - 1),
        ("p(X-2) :- v(X).", 2 - 2**31, 1 - 2**31),
        ("p(-X) :- v(X).", 1 - 2**31, -(2**31)),
        ("p(X*65536) :- v(X).", -32768, 32768),
        ("p(3**X) :- v(X).", 19, 20),
        ("p(1) :- v(X), X*X > 0, X*X < 9.", 5, 50000),
        ("p(Y) :- v(X), Y = X*1000, Y*1000 > 0.", 2147, 2148),
        ("p(X*X) :- v(X), X < 100, X > -60000.", 50000, -50000),
        ("d(0,1). d(N+1,X+X) :- d(N,X), v(M), N < M. p(X) :- d(_,X).", 29, 31),
        ("p(S) :- v(X), S = #sum { X,I : I = 1..100 }.", 21_000_000, 22_000_000),
        ("p(N) :- v(X), N = #count { X*I : I = 1..9 }.", 200_000_000, 300_000_000),
        ("p(N*X) :- v(X), N = #count { I : I = 1..9 }.", 200_000_000, 300_000_000),
        ("1 { p(X*Y) : Y = 1..2 } 1 :- v(X).", 2**30 - 1, 2**30),
        ("{ p(1) }. :~ p(1), v(X). [X*X]", 100, 50000),
    ],
)
def test_a_wrap_is_reported_with_its_line_and_changes_no_answer(rule, fits, wraps):
    text = f"q(1+1).\n\n{rule}"
    plain, fast = ClingoEngine(Program(text, SHOWN)), IncrementalEngine(Program(text, SHOWN))
    fitting, wrapping = State((f"v({fits})",)), State((f"v({wraps})",))
    assert plain.solve(fitting) == ClingoEngine(Program(text, ("p/1",))).solve(fitting) == fast.solve(fitting)
    answers = plain.solve(wrapping)
    assert wraps_in(answers, text) == ("program:3",)
    assert tuple(answer[:-1] for answer in answers) == ClingoEngine(Program(text, ("p/1",))).solve(wrapping)
    with pytest.raises(AskClingo):
        fast.solve(wrapping)


def test_a_constant_that_wraps_is_reported_by_clingo_alone():
    program = Program("p(big).\n#const big = 2**40.", SHOWN)
    assert wraps_in(ClingoEngine(program).solve(State(())), program.text) == ("program:2",)
    with pytest.raises(Unsupported):
        IncrementalEngine(program)


def test_check_and_train_name_the_lines_in_the_abstraction_and_in_the_world():
    Path("world.lp").write_text(WORLD.replace("PRICE", "2000000000"))
    Path("a.lp").write_text("cState(s,1). cStateCovers(s,()).\n\ncActionCovers(n(X*1200000000),up) :- at(X).")
    checked = asprl("check", "a.lp", "--env", "world.lp", status=1).stdout
    for place in ("a.lp:3", "world.lp:2"):
        assert f"{place}: fault: an integer passed 32 bits" in checked
    assert "a.lp:3: an integer passed 32 bits" in refusal("train", "world.lp", "--abstraction", "a.lp", "--out", "run")
