"""The verdict of asprl check, against values that are worked out by hand or by other means."""

import json
from pathlib import Path

import pytest
from support import ROOT, asprl, learn, world

from asprl.agent.observation import Observation
from asprl.environment.exact import enumerate_world
from asprl.environment.session import Session
from asprl.experiments.checking import check
from asprl.experiments.diagnosis.bounding import bound
from asprl.experiments.diagnosis.choices import Choices
from asprl.experiments.diagnosis.horizon import Horizon
from asprl.experiments.diagnosis.listed import ListedJudge
from asprl.experiments.diagnosis.searching import search
from asprl.listing import Limits, list_states
from asprl.records import Episode, Outcome, State, View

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


def test_no_policy_in_a_fine_grid_of_probabilities_passes_the_bound():
    # Four states look alike. The best policy takes each of three actions with some probability.
    needs = {"w": "a", "x": "a", "y": "b", "z": "c"}

    def model(state, action):
        is_right = needs[state.facts[0]] == action
        return [(1, Outcome(State(("done",)) if is_right else state, -1, terminated=is_right))]

    graph = list_states([(1, State((name,), ("a", "b", "c"))) for name in needs], model, Limits())
    view = View("s", {action: (action,) for action in "abc"})
    seen = {number: Observation(view, ("s", ("a", "b", "c")), graph.states[number]) for number in range(4)}
    choices, horizon = Choices(graph, seen), Horizon(graph, 60)
    grid = [(a / 100, b / 100, 1 - (a + b) / 100) for a in range(1, 98) for b in range(1, 99 - a)]
    best = max(
        -sum(share * (1 - (1 - p) ** 60) / p for share, p in zip((0.5, 0.25, 0.25), ps, strict=True)) for ps in grid
    )
    assert best <= bound(choices, horizon, best + 0.2).most < best + 0.2
    assert bound(choices, horizon, best - 0.01).most >= best


def test_a_search_that_finds_no_policy_does_not_make_an_abstraction_too_coarse(monkeypatch):
    def nothing_better(judge, text, known):
        return max(known, key=lambda each: each.total)

    monkeypatch.setattr(ListedJudge, "best", nothing_better)
    learn("run", "blocks:4", learner="q-learning", episodes=1)
    checked = check("blocks", run="run", states=10)
    assert checked.optimal_return - checked.learnt_return > 5
    assert checked.verdict == "good_enough"


def test_a_run_is_judged_in_its_own_world():
    Path("walls.toml").write_text("size = 6\n[[phase]]\nwalls = 0.3\n")
    cells = "cState(at(X,Y),1) :- at(X,Y). cStateCovers(S,()) :- cState(S,_). cActionCovers(A,A) :- admissible(A)."
    learn("run", "grid:walls.toml", abstraction=cells, seed=5, episodes=150)
    checked = check(cells, run="run", states=10)
    optimum = enumerate_world(world("grid:walls.toml"), "", Episode(5, 1)).expected_return(1000)
    assert checked.learnt_return == checked.optimal_return == pytest.approx(optimum)


def test_where_nothing_pays_random_actions_are_not_good_enough():
    Path("w.lp").write_text("start(here). admissible(win;lose). next(won) :- does(win). success :- won. maxSteps(1).")
    found = json.loads(
        asprl("check", "cState(s,1). cStateCovers(s,()). cActionRest(any).", "--env", "w.lp", "--json").stdout
    )
    assert found["verdict"] == "undecided"
    assert "No step has a reward" in found["reason"]


def test_in_pddl_a_free_loop_does_not_beat_a_plan_that_costs():
    Path("domain.pddl").write_text("""(define (domain toll) (:requirements :action-costs) (:predicates (over))
        (:functions (total-cost))
        (:action wait :parameters () :precondition (and) :effect (increase (total-cost) 0))
        (:action cross :parameters () :precondition (and) :effect (and (over) (increase (total-cost) 3))))""")
    Path("p.pddl").write_text("""(define (problem p) (:domain toll) (:init (= (total-cost) 0)) (:goal (over))
        (:metric minimize (total-cost)))""")
    base = "cState(s,1). cStateCovers(s,())."
    crossing, waiting = (
        check(f"{base} cActionCovers(a,{action}).", "p.pddl", states=10) for action in ("cross", "wait")
    )
    assert (crossing.verdict, crossing.optimal_return) == ("good_enough", -3)
    assert waiting.verdict == "too_coarse"
