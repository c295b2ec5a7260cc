"""The verdict of asprl check, against values that are worked out by hand or by other means."""

import json
from pathlib import Path

import pytest
from support import ROOT, asprl, learn, world

from asprl.environment.exact import enumerate_world
from asprl.environment.session import Session
from asprl.experiments.checking import check
from asprl.experiments.diagnosis.searching import search
from asprl.records import Episode

POST, COARSE = (ROOT / "tests" / "stored" / "worlds" / name for name in ("post.lp", "post-coarse.lp"))
BLIND = "cState(s,1). cStateCovers(s,()). cActionCovers(A,A) :- admissible(A)."


def test_the_best_policy_may_be_random_and_its_return_is_the_known_one():
    # Two states look alike, and each needs its own action. A fair coin takes two steps on average.
    Path("w.lp").write_text("""1 { start(at(x;y)) } 1 :- starting. admissible(a;b). reward(-1). success :- done.
        next(done) :- at(x), does(a). next(done) :- at(y), does(b). next(at(S)) :- at(S), not next(done).""")
    checked = check(BLIND, "w.lp")
    assert (checked.optimal_return, checked.best_return) == (-1, pytest.approx(-2, abs=0.01))
    assert sorted(state.best for state in checked.contrast.states) == [["a"], ["b"]]


def test_the_losses_add_up_and_the_learners_stands_apart():
    learn("run", "blocks:4", learner="q-learning", episodes=1)
    found = json.loads(asprl("check", "blocks", "--run", "run", "--exact", "--json").stdout)
    assert found["optimal_return"] == pytest.approx(enumerate_world(world("blocks:4"), "").expected_return(13))
    assert found["best_return"] == pytest.approx(found["optimal_return"])
    lost = [loss["lost"] for loss in found["losses"]]
    assert lost == sorted(lost, reverse=True)
    assert sum(lost) == pytest.approx(found["optimal_return"] - found["learnt_return"])
    assert sum(lost) > 5
    assert "contrast" not in found


def test_the_line_to_paste_tells_the_two_states_apart_and_gains_return():
    checked = check(COARSE, POST)
    assert str(checked).startswith("The abstraction is too coarse")
    first, second = checked.contrast.states
    assert not set(first.best) & set(second.best)
    pasted = check(COARSE.read_text() + checked.contrast.rule, POST)
    assert pasted.findings == []
    assert pasted.best_return > checked.best_return + 3


def test_minigrid_is_judged_from_samples_which_decide_nothing():
    checked = check(BLIND, "MiniGrid-DoorKey-5x5-v0", states=50)
    assert checked.optimal_return > 0.95 > 0.7 > checked.best_return
    assert checked.contrast.states[0].picture
    assert checked.verdict == "undecided"
    assert "Optimum" not in str(checked)


@pytest.mark.parametrize("name", ["MiniGrid-Empty-Random-6x6-v0", "MiniGrid-DoorKey-5x5-v0"])
def test_exploring_finds_a_way_that_plain_breadth_first_search_cannot_beat(name):
    session, episode = Session(world(name)), Episode(1, 2)

    def after(path):
        outcome = session.reset(episode)
        for action in path:
            outcome = session.step(action)
        return outcome

    paths, seen = [()], set()
    for path in paths:
        if (outcome := after(path)).success:
            break
        if outcome.state not in seen:
            seen.add(outcome.state)
            paths += [(*path, action) for action in ("left", "right", "forward", "pickup", "toggle")]
    regrets, found = search(world(name), episode, [], 40_000).regrets, ()
    while not (outcome := after(found)).success:
        found += (min(regrets[outcome.state], key=regrets[outcome.state].get),)
    assert len(found) == len(path)
