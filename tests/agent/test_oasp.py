"""The learnt rules, and constraints."""

from pathlib import Path

import pytest
from support import learn, plain_clingo, rows

from asprl.abstraction_service.solver import LocalSolver
from asprl.errors import AsprlError
from asprl.experiments.evaluation import evaluate
from asprl.experiments.evaluation.replays import replay
from asprl.experiments.runs.folder import Run

GRID = "grid:map.txt"


@pytest.fixture(autouse=True)
def ring():
    """The short way is along the bottom. The cell at the top right is walled off."""
    Path("map.txt").write_text("...#.\n.#.##\nS.G##\n")


def route(folder):
    return [frame.state for frame in replay(folder)]


def oasp(out, env=GRID, **settings):
    return learn(out, env, **{"learner": "oasp", "episodes": 300, "epsilon": 0.5} | settings)


def test_plain_clingo_lists_exactly_the_transitions_of_the_reachable_cells():
    oasp("run", epsilon=1.0)
    answers = plain_clingo("run/rules.lp")
    assert len(answers) == 7 * 4 == int(rows("run")[-1]["pairs"])
    assert {"in(at(0,0))", "do(up)", "next(at(0,1))"} in answers
    assert {"in(at(1,0))", "do(right)", "next(terminal)"} in answers


@pytest.mark.parametrize(
    ("env", "abstraction"), [("grid:slip", "none"), ("blocks:4", "blocks"), ("MiniGrid-Empty-5x5-v0", "none")]
)
def test_without_constraints_it_learns_as_q_learning_does(env, abstraction):
    one, other = (
        learn(name, env, abstraction=abstraction, learner=name, episodes=30) for name in ("oasp", "q-learning")
    )
    assert one.learnt()[0].values == other.learnt()[0].values


def test_only_changed_rules_are_solved(monkeypatch):
    solved, solve = [], LocalSolver.solve
    monkeypatch.setattr(
        LocalSolver,
        "solve",
        lambda self, program, states: solved.append(program.text) or solve(self, program, states),
    )
    oasp("run", epsilon=1.0)
    assert sum(text.count("{ next(") for text in solved) == 7 * 4


def test_the_known_pairs_are_read_from_the_answer_sets(monkeypatch):
    solve = LocalSolver.solve

    def without_up(self, program, states):
        return [tuple(a for a in answers if ("do", "up") not in a) for answers in solve(self, program, states)]

    monkeypatch.setattr(LocalSolver, "solve", without_up)
    oasp("run")
    assert int(rows("run")[-1]["pairs"]) <= 7 * 3


def test_a_constraint_added_to_the_rules_changes_the_table_and_the_route():
    old = oasp("old")
    assert route("old") == ["at(0,0)", "at(1,0)", "goal reached"]
    with open("old/rules.lp", "a") as file:
        file.write(":- in(at(0,0)), do(right).\n")
    new = learn("new", GRID, init_from="old", episodes=200)
    assert dict(new.learnt()[0].values)["at(0,0)"]["right"] == 0 < dict(old.learnt()[0].values)["at(0,0)"]["right"]
    assert "at(1,2)" in route("new")
    assert "right" not in Path("new/policy.lp").read_text().partition(":- at(0,0),")[0].rpartition("cRank")[2]


def test_a_deleted_rule_makes_its_pair_untried():
    oasp("old", epsilon=1.0)
    rules = Path("old/rules.lp")
    rules.write_text("".join(line for line in rules.read_text().splitlines(True) if "in(at(2,1))" not in line))
    new = learn("new", GRID, init_from="old", episodes=1, epsilon=0.0)
    assert set(dict(new.learnt()[0].values)["at(2,1)"].values()) == {0}
    assert int(rows("new")[0]["pairs"]) == int(rows("old")[-1]["pairs"]) - 4


def test_a_mistake_in_edited_rules_has_its_line():
    oasp("old", episodes=5)
    rules = Path("old/rules.lp")
    lines = rules.read_text().splitlines()
    rules.write_text("\n".join([*lines, ":- do(up) do(down)."]))
    with pytest.raises(AsprlError, match=rf"rules.lp:{len(lines) + 1}:"):
        learn("new", GRID, init_from="old")


@pytest.mark.parametrize("learner", ["oasp", "q-learning", "model-based", "lambda-return"])
def test_a_forbidden_action_is_never_taken(learner):
    Path("c.lp").write_text("forbidden(right) :- at(_,0).")
    learn("run", GRID, learner=learner, constraints="c.lp", episodes=100)
    assert min(int(row["steps"]) for row in rows("run")) == 6


def test_an_action_leads_to_a_forbidden_state_only_once():
    Path("c.lp").write_text("forbidden :- at(1,0).")
    oasp("run", constraints="c.lp", epsilon=1.0)
    assert sum(int(row["steps"]) < 6 for row in rows("run")) <= 1
    assert list(Run("run").learnt()[0].sighted["at(0,0)"]) == ["right"]


@pytest.mark.parametrize("learner", ["oasp", "model-based"])
def test_a_saved_policy_does_not_count_on_a_way_that_is_barred(learner):
    Path("map.txt").write_text(".....\n.###.\nS...G\n")
    Path("c.lp").write_text("forbidden :- at(3,0).")
    learn("run", GRID, learner=learner, constraints="c.lp", episodes=200, seeds=6)
    assert evaluate("run", episodes=1).mean_steps == 8


def test_a_risky_action_is_taken_when_there_is_no_other():
    Path("c.lp").write_text("forbidden :- at(1,0). forbidden(up;down;left).")
    oasp("run", constraints="c.lp", episodes=5)
    assert [row["steps"] for row in rows("run")] == ["2"] * 5


def test_a_run_goes_on_under_changed_constraints():
    Path("c.lp").write_text("forbidden :- at(1,0).")
    oasp("free")
    learn("barred", GRID, init_from="free", constraints="c.lp", episodes=200)
    assert min(int(row["steps"]) for row in rows("barred")) == 6  # The rules already knew where `right` leads.
    assert "at(1,2)" in route("barred")
    Path("c.lp").write_text("forbidden :- at(0,1).")
    learn("again", GRID, init_from="barred", constraints="c.lp", episodes=50)
    assert route("again") == route("free")


def test_forbidding_every_action_shows_the_state():
    Path("c.lp").write_text("forbidden(A) :- admissible(A), at(0,0).")
    with pytest.raises(AsprlError, match=r"forbid every action in this state:\n  at\(0,0\)"):
        oasp("run", constraints="c.lp")


@pytest.mark.parametrize(("text", "meant"), [("forbiden :- at(1,0).", "forbidden/0"), ("forbidden(rihgt).", "right/0")])
def test_misspelt_constraints_do_not_pass_silently(text, meant):
    Path("c.lp").write_text(text)
    with pytest.raises(AsprlError, match=f"Did you mean {meant}"):
        oasp("run", constraints="c.lp")
