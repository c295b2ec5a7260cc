"""Worlds in ASP: their parameters, and sampling where there is too much to list."""

from pathlib import Path

import pytest

from asprl.abstraction_service.solver import LocalSolver
from asprl.environment.asp_world import open_asp
from asprl.errors import AsprlError
from asprl.records import Episode

SIGN = """#const size = 1
  + 1. [default] #const name = "a. b". % #const hidden = 1.
#const corner = (0,0). #const lit = false.
start(sign(size,name,corner,lit)). admissible(read).
"""


def opened(text, **parameters):
    Path("world.lp").write_text(text)
    return open_asp("world.lp", parameters, LocalSolver())


def test_parameters_replace_constants_and_leave_the_fingerprint_and_the_lines():
    plain, changed = opened(SIGN), opened(SIGN, size=-7, name='x". p. "', corner=(1, "b"), lit=True)
    assert plain.reset(Episode(0, 1)).facts == ('sign(2,"a. b",(0,0),false)',)
    assert changed.reset(Episode(0, 1)).facts == ('sign(-7,"x\\". p. \\"",(1,b),true)',)
    assert changed.fingerprint == plain.fingerprint
    assert changed.text.count("\n") == plain.text.count("\n")


@pytest.mark.parametrize("value", ["1. start(x)", "X", "1+1", 0.5, 2**31, ""])
def test_a_parameter_is_a_ground_term_and_never_program_text(value):
    with pytest.raises(AsprlError, match="The parameter size must be"):
        opened(SIGN, size=value)


def test_an_unknown_parameter_is_refused_by_name():
    with pytest.raises(AsprlError, match=r"no parameter 'hidden'.*size, name, corner, lit"):
        opened(SIGN, hidden=2)
