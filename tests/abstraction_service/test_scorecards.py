"""Programs that give actions points."""

from pathlib import Path
from random import Random

import pytest
from support import plain_clingo

from asprl.abstraction_service.completion import complete
from asprl.abstraction_service.solver import LocalSolver
from asprl.abstraction_service.views import LocalAbstractor
from asprl.errors import AsprlError
from asprl.experiments.checking.scorecards import action_scores, leading_actions
from asprl.experiments.evaluation import evaluate
from asprl.experiments.launch.lint import lint_abstraction
from asprl.experiments.training import train
from asprl.records import State
from asprl.states import state_text
from asprl.wire.abstraction import RemoteAbstractor
from asprl.wire.connection import Connection

WATERING = """
cPoints(water(P), 20, dry) :- dry(P).
cPoints(water(P), 20, dry) :- dry(P), plant(P).
cPoints(water(P), 5, beside(Q)) :- beside(P,Q), dry(Q).
cPoints(water(P), -30, always) :- water(P).
cPoints(water(P), 3*V/10, worth) :- dry(P), worth(P,V).
"""


def garden(seed):
    """Return a random state, and its best actions, worked out without ASP."""
    rng, plants = Random(seed), range(1, 7)
    dry = {plant for plant in plants if rng.random() < 0.5}
    worth = {plant: rng.randrange(40) for plant in plants}
    beside = {(one, other) for one in plants for other in plants if rng.random() < 0.3}
    scores = {"wait": 0} if seed % 2 else {}
    for plant in rng.sample(plants, 4):
        own = 20 + 3 * worth[plant] // 10 if plant in dry else 0
        scores[f"water({plant})"] = own - 30 + 5 * sum((plant, other) in beside for other in dry)
    facts = [
        *(f"dry({p})" for p in dry),
        *(f"worth({p},{v})" for p, v in worth.items()),
        *map("plant({})".format, plants),
    ]
    state = State((*facts, *(f"beside({one},{other})" for one, other in beside)), tuple(scores))
    return state, scores, tuple(sorted(action for action in scores if scores[action] == max(scores.values())))


def view_of(text, *facts, actions=("a", "b")):
    return LocalAbstractor(text, LocalSolver("clingo", guarded=False)).abstract([State(facts, actions)])[0]


def test_the_top_actions_are_those_with_the_highest_sum_whoever_solves(abstraction):
    states, scores, tops = zip(*map(garden, range(150)), strict=True)
    assert any(max(each.values()) < 0 for each in scores) and any(len(top) > 1 for top in tops)
    with Connection(abstraction.endpoint) as connection:
        local = [LocalAbstractor(WATERING, LocalSolver(kind)) for kind in ("incremental", "clingo")]
        for abstractor in *local, RemoteAbstractor(connection, WATERING):
            views = abstractor.abstract(states)
            assert [(view.label, view.actions) for view in views] == [("top", {"top": top}) for top in tops]
    for state, top in zip(states[:10], tops, strict=False):
        [answer] = plain_clingo(
            text=complete(WATERING).program.text + state_text(state) + "".join(f"{a}." for a in state.actions)
        )
        assert {atom for atom in answer if atom.startswith("cTop")} == {f"cTop({action})" for action in top}


def test_a_list_may_read_the_top_actions():
    text = """cPoints(b,1,always). cState(calm,1). cStateCovers(calm,()) :- calm. cState(busy,2). cStateCovers(busy,()).
    cActionCovers(best,A) :- cStateChoice(busy), cTop(A). cActionCovers(rest,a) :- cStateChoice(calm)."""
    assert (view_of(text).actions, view_of(text, "calm").actions) == ({"best": ("b",)}, {"rest": ("a",)})
    assert not lint_abstraction(text, ["calm/0", "a/0", "b/0"])


def test_a_program_that_defines_the_top_itself_is_left_alone():
    text = "cPoints(b,1,always). cTop(a). cState(s,1). cStateCovers(s,()). cActionCovers(best,A) :- cTop(A)."
    assert view_of(text).actions == {"best": ("a",)}


def test_a_state_in_which_no_action_has_points_is_left_to_chance():
    text = "cPoints(a,-1,wet) :- wet. cPoints(c,9,not_admissible)."
    assert (view_of(text).last_resort, view_of(text, "wet").last_resort) == (True, False)


@pytest.mark.parametrize("points", ["high", '"2.5"', "(1,2)", "#sup"])
def test_points_that_are_no_number_are_refused(points):
    with pytest.raises(AsprlError, match=r"points for why are .*, which is no whole number"):
        view_of(f"cPoints(a,{points},why).")


def test_a_misspelt_action_is_noticed():
    [finding] = lint_abstraction("cPoints(watre(P),1,dry) :- dry(P).", ["dry/1", "water/1"])
    assert finding.suggestion == "water/1"


def test_the_lines_that_are_shown_add_up_to_the_scores():
    state, scores, top = garden(3)
    found = action_scores(WATERING, state, LocalSolver())
    assert {each.action: sum(points for points, _ in each.points) for each in found} == scores
    assert leading_actions(found).splitlines()[1].split()[:3] == ["*", top[0], str(scores[top[0]])]


def test_a_scorecard_is_trained_on_and_stored_as_any_abstraction():
    Path("on.lp").write_text("cPoints(right,1,east) :- at(X,_), X < 4. cPoints(up,1,north) :- at(_,Y), Y < 4.")
    Path("plan.toml").write_text("size = 5\n[[phase]]\n")
    train("grid:plan.toml", "run", abstraction="on.lp", episodes=2, in_process=True)
    assert evaluate("run", episodes=3).mean_steps == 8
    [answer] = plain_clingo("run/abstraction.lp", "run/policy.lp", text="at(4,0). admissible(up;right).")
    assert {atom for atom in answer if atom.startswith("cTake")} == {"cTake(up)"}
