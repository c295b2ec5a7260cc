"""Worlds in ASP: their parameters, and sampling where there is too much to list."""

from pathlib import Path

import pytest
from known_distributions import WORLDS, distance, permutation
from support import refusal

from asprl.abstraction_service.solver import LocalSolver
from asprl.environment.asp_world import open_asp
from asprl.errors import AsprlError
from asprl.records import Episode
from asprl.wire.abstraction import RemoteSolver
from asprl.wire.connection import Connection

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


FLEET = """#const size = 20.
1 { start(at(C,1..4)) } 1 :- C = 1..size, starting.
admissible(wait;race).
1 { chance(stays(C),3); chance(crashes(C),1) } 1 :- at(C,_), does(race).
next(at(C,P)) :- at(C,P), not chance(crashes(C),_).
reward(N) :- N = #count { C : next(at(C,_)) }.
maxSteps(3).
"""


@pytest.mark.parametrize(
    ("name", "draws", "most"),
    [
        ("50 cars in 4 places", 1000, 0.08),
        ("30 machines, each down one time in ten", 1000, 0.07),
        ("at most 8 of 20 cells", 250, 0.12),
        ("a permutation of 12, with weight 4 for each fixed point", 40, 0.35),
    ],
)
def test_sampled_starts_come_close_to_their_true_distribution(name, draws, most):
    """Each bound is about twice what exact draws give. Ignoring the weights would give over 0.6."""
    text, statistic, truth = WORLDS[name]
    world = opened(text)
    assert distance([statistic(world.reset(Episode(0, n)).facts) for n in range(draws)], truth) < most


def test_sampled_outcomes_keep_to_their_weights():
    world, survivors = opened(FLEET), []
    for number in range(100):
        world.reset(Episode(0, number))
        outcome = world.step("race")
        assert outcome.reward == len(outcome.state.facts)
        survivors.append(outcome.reward)
    assert sum(survivors) / 100 == pytest.approx(15, abs=0.6)


@pytest.mark.parametrize("text", [FLEET, permutation(9) + " admissible(race). { next(at(1..15,1)) } 9 :- does(race)."])
def test_an_episode_depends_on_nothing_that_came_before(text):
    def play(world, number):
        return world.reset(Episode(3, number)), world.step("race"), world.step("race")

    forwards, backwards = opened(text), opened(text + " % Another text is grounded anew.")
    episodes = [play(forwards, number) for number in range(4)]
    assert episodes[::-1] == [play(backwards, number) for number in reversed(range(4))]
    assert len(set(episodes)) == 4


def test_sampled_starts_are_optimal_possible_and_not_terminal():
    text = """{ start(on(1..16)) } :- starting. :~ start(on(1)). [1] chance(never,0) :- start(on(2)).
              admissible(wait) :- on(3)."""
    world = opened(text)
    for number in range(30):
        assert set(world.reset(Episode(0, number)).facts) & {"on(1)", "on(2)", "on(3)"} == {"on(3)"}


KINDS = "1 { chance(a,9); chance(b,1) } 1 :- starting. admissible(wait). "
FAR_APART = {
    "two kinds of map": KINDS + "1 { start(cell(K,I,1..2)) } 1 :- chance(K,_), I = 1..14.",
    "a small kind with a great weight": KINDS.replace("(b,1)", "(b,999999)")
    + "start(empty) :- chance(b,_). 1 { start(cell(I,1..2)) } 1 :- chance(a,_), I = 1..20.",
    "no weights": "1 { start(kind(9;14)) } 1 :- starting. 1 { start(cell(K,I,1..2)) } 1 :- start(kind(K)), I = 1..K.",
}


@pytest.mark.parametrize("name", FAR_APART)
def test_starts_that_the_sampler_cannot_move_between_are_refused(name):
    with pytest.raises(AsprlError, match=r"cannot be sampled by their weights: those with (chance|start)\("):
        opened(FAR_APART[name])


def test_a_service_samples_the_same_episodes_as_this_process(abstraction):
    local = opened(FLEET)
    with Connection(abstraction.endpoint, None, wait=60) as connection:
        remote = open_asp("world.lp", {}, RemoteSolver(connection))
        for episode in (Episode(0, 1), Episode(7, 2, 1)):
            assert remote.reset(episode) == local.reset(episode)
            assert [remote.step(a) for a in ("race", "wait")] == [local.step(a) for a in ("race", "wait")]


def test_an_exact_check_refuses_what_cannot_be_listed():
    Path("fleet.lp").write_text(FLEET)
    assert "more than 10,000 starts" in refusal("check", "none", "--env", "fleet.lp", "--exact")
    world = opened(FLEET)
    with pytest.raises(AsprlError, match="more than 10,000 outcomes of race"):
        world.outcomes(world.reset(Episode(0, 1)), "race")
