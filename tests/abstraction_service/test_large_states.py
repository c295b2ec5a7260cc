"""Large states, which are loaded and evaluated as changes to the one before."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asprl.abstraction_service import atoms
from asprl.abstraction_service.clingo_engine import ClingoEngine
from asprl.abstraction_service.completion import complete
from asprl.abstraction_service.incremental import evaluate, memory, steps
from asprl.abstraction_service.incremental.clock import AskClingo
from asprl.abstraction_service.incremental.evaluate import IncrementalEngine
from asprl.errors import AsprlError
from asprl.records import Program, State
from asprl.terms import read_atom, show

DELIVERY = """
unmet(P,L) :- goal(P,L), not at(P,L).
crowded(L) :- at(_,L), #count { P : at(P,L) } > 12.
near(A,B) :- road(A,B).  near(A,C) :- near(A,B), road(B,C), C < A+4.
cState(take,1). cStateCovers(take,load(P,L)) :- load(P,L), unmet(P,_), crowded(L), truck(L).
cState(move,2). cStateCovers(move,drive(A,B)) :- drive(A,B), near(A,B), at(P,B), unmet(P,L), L > B.
cActionCovers(go,A) :- cStateChoice(S), cStateCovers(S,A).
cRemember(T) :- remembered(T), T != was(0,0).
cRemember(was(P,L)) :- at(P,L), truck(L).
"""


def deliveries(seed, count):
    rng = Random(seed)
    places = {package: rng.randrange(50) for package in range(600)}
    fixed = frozenset([*(f"goal({p},{p % 50})" for p in places), *(f"road({n},{n + 1})" for n in range(49))])
    remembered = [f"remembered(was({p},{rng.randrange(50)}))" for p in range(500)]
    for _ in range(count):
        truck = rng.randrange(50)
        places |= {rng.randrange(600): rng.randrange(50) for _ in range(rng.choice([1, 1, 3, 300]))}
        remembered[rng.randrange(500)] = f"remembered(was({rng.randrange(3)},{rng.randrange(3)}))"
        facts = (*(f"at({p},{place})" for p, place in places.items()), f"truck({truck})", *remembered)
        actions = (*(f"load({p},{place})" for p, place in places.items()), *(f"drive({truck},{n})" for n in range(50)))
        yield State(facts, actions, fixed)


@pytest.mark.parametrize("capacity", [5000, 10**6])
def test_interleaved_episodes_agree_with_clingo_even_after_a_bad_state(capacity, monkeypatch):
    monkeypatch.setattr(memory, "_CAPACITY", capacity)
    program = complete(DELIVERY).program
    fast, plain = IncrementalEngine(program), ClingoEngine(program)
    for states in zip(deliveries(0, 20), deliveries(1, 20), strict=True):
        for state in states:
            assert fast.solve(state) == plain.solve(state)
        with pytest.raises(AsprlError):
            fast.solve(State((*state.facts[5:], "at(1,", "at(0,7)"), state.actions, state.fixed))


@pytest.fixture
def rows_derived(monkeypatch):
    """Counts the rows that joins give."""
    counts, call = [], steps._Planned.__call__

    def counting(self, key):
        counts.append(sum(map(len, (result := call(self, key)) or ())))
        return result

    monkeypatch.setattr(steps._Planned, "__call__", counting)
    return counts


def test_a_small_change_to_a_large_memory_derives_few_rows(rows_derived):
    text = "cState(s,1). cStateCovers(s,()). cRemember(T) :- remembered(T). cRemember(seen(X)) :- at(X)."
    engine, memories = IncrementalEngine(complete(text).program), [f"remembered(seen({n}))" for n in range(5010)]
    engine.solve(State((*memories[:5000], "at(5000)")))
    rows_derived.clear()
    for n in range(5001, 5010):
        [answer] = engine.solve(State((*memories[:n], f"at({n})")))
        assert ("__asprl_remember", f"seen({n})") in answer
    assert sum(rows_derived) < 100


def test_outranked_rules_are_not_evaluated(rows_derived):
    text = """cState(a,1). cStateCovers(a,go) :- near.
              cState(b,2). cStateCovers(b,go) :- far(X), X > 5. far(1..N) :- size(N).
              cActionCovers(x,A) :- cStateChoice(S), cStateCovers(S,A)."""
    engine = IncrementalEngine(complete(text).program)
    assert ("cStateChoice", "a") in engine.solve(State(("near", "size(1000)")))[0]
    assert sum(rows_derived) < 100
    assert ("cStateChoice", "b") in engine.solve(State(("size(1000)",)))[0]
    assert sum(rows_derived) > 1000
    with pytest.raises(AskClingo):
        engine.solve(State(("cState(c,0)", "cStateCovers(c,go)")))


def test_what_follows_from_fixed_facts_outlasts_a_full_memory(rows_derived, monkeypatch):
    monkeypatch.setattr(memory, "_CAPACITY", 100)
    text = "far(A,B) :- road(A,B). far(A,C) :- far(A,B), road(B,C). p(B) :- at(A), far(A,B), B > A+58."
    engine, roads = IncrementalEngine(Program(text, ("p/1",))), frozenset(f"road({n},{n + 1})" for n in range(60))
    for n in range(300):
        engine.solve(State((f"at({n})",), (), roads))
    assert sum(count > 1000 for count in rows_derived) == 1


def test_what_seemed_to_follow_from_fixed_facts_alone_may_yet_change(monkeypatch):
    monkeypatch.setattr(evaluate, "_STEADY_STATES", 2)
    program = Program("two(A,C) :- road(A,B), road(B,C). p(C) :- at(A), two(A,C), not shut(C).", ("p/1",))
    fast, plain = IncrementalEngine(program), ClingoEngine(program)
    layouts = [frozenset(f"road({n},{n + step})" for n in range(20)) for step in (1, 2)]
    for n, more in enumerate([*[()] * 6, ("road(7,0)",), *[()] * 6, ("shut(17)",), *[()] * 4]):
        state = State((f"at({n})", *more), (), layouts[n % 2])
        assert fast.solve(state) == plain.solve(state)
    assert fast._run is not fast._general


def test_memory_grows_only_if_what_it_forgets_is_needed_again(rows_derived, monkeypatch):
    monkeypatch.setattr(memory, "_FIRST_CAPACITY", 4000)
    recurring, novel = (IncrementalEngine(Program("p(X+1) :- at(X).", ("p/1",))) for _ in range(2))
    for n in range(20_000):
        novel.solve(State((f"at({n})",)))
    assert len(novel._memory.relations) < 4000
    for n in range(20_000):
        recurring.solve(State((f"at({n % 2000})",)))
    assert len(rows_derived) < 20_000 + 10_000


@given(
    st.from_regex(r"(not|p|_q)\((not|a|0|01|-1|-0|2147483648|999999999|a')(, ?(not|nota|B|7))?\)", fullmatch=True),
    st.sampled_from(["{}", "goal({})", "goal({},1)"]),
)
def test_the_short_cut_for_plain_atoms_reads_as_the_parser_does(inner, outer):
    text = outer.format(inner)
    try:
        atom = read_atom(text)
    except AsprlError:
        with pytest.raises(AsprlError):
            atoms.spelt(text)
    else:
        assert (atoms.read(text), atoms.spelt(text)) == (atom, show(atom))
