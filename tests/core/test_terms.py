import clingo
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asprl.abstraction_service.incremental.arithmetic import order
from asprl.errors import AsprlError
from asprl.terms import read_atom, read_term, show

names = st.sampled_from(["a", "b", "aB'", "_c", ""])
strings = st.text('ab"\\\né ,).%', max_size=4).map(clingo.String)
leaves = (
    st.integers(-(2**31), 2**31 - 1).map(clingo.Number) | strings | st.sampled_from([clingo.Infimum, clingo.Supremum])
)
symbols = st.recursive(
    leaves,
    lambda parts: st.builds(clingo.Function, names, st.lists(parts, max_size=3), st.booleans()),
    max_leaves=6,
)


@given(symbols)
def test_a_term_is_printed_as_clingo_prints_it(symbol):
    assert show(read_term(str(symbol))) == str(symbol)


@given(st.lists(symbols, min_size=2, max_size=8))
def test_terms_sort_as_in_clingo(some):
    assert sorted(map(str, some), key=lambda text: order(read_term(text))) == list(map(str, sorted(some)))


def test_spaces_do_not_matter():
    assert show(read_atom(' on ( a , (1, "x y" ) ) ')) == 'on(a,(1,"x y"))'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("p(1\\0)", "unexpected"),
        ("a(2147483648)", "32 bits"),
        ("a(" + "9" * 5000 + ")", "32 bits"),
        ("f(" * 200_000 + ")" * 200_000, "nested"),
        ("p. q :- p", "unexpected '.'"),
        ('#include "x"', "unexpected"),
        ("p(X)", "variable"),
        ("p(1..3)", "unexpected"),
        ("p(a", "ends too soon"),
        ("", "ends too soon"),
        ("not", "unexpected"),
        ("5", "start with a name"),
        ("(a,b)", "start with a name"),
    ],
    ids=lambda text: text[:15],
)
def test_what_is_not_a_ground_atom_is_refused_briefly(text, cause):
    with pytest.raises(AsprlError, match=cause) as refused:
        read_atom(text)
    assert refused.value.code == "bad_atom"
    assert len(str(refused.value)) < 300
