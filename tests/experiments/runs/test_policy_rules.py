"""Plain clingo, given policy.lp, must choose as the stored policy does."""

from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from support import learn, plain_clingo, walk

from asprl.abstraction_service.solver import LocalSolver
from asprl.agent.constraints import Constraints
from asprl.agent.observation import Observation
from asprl.agent.observer import NoAbstraction, label_of
from asprl.agent.policy import Decision, Policy
from asprl.experiments.queries import views
from asprl.experiments.runs.policy_rules import policy_text
from asprl.states import state_text

ALIASED = "cState(X,1) :- at(X,_). cStateCovers(X,()) :- at(X,_). cActionCovers(A,A) :- admissible(A), not hidden(A)."


def assert_same_choices(run, learnt, abstraction, states, extra=lambda state: ""):
    """Return what the policy does in each state."""
    Path("rules.lp").write_text(policy_text(run.task(), learnt))
    files = ["rules.lp", *run.folder.glob("[ac]*.lp")]
    found = NoAbstraction().abstract(states) if abstraction == "none" else views(abstraction, states)
    choices = []
    with closing(LocalSolver()) as solver:
        guard = learnt.guard(run.task().constraints and Constraints(run.task().constraints, solver))
        for state, view in zip(states, found, strict=True):
            seen = Observation(view, (view.label, tuple(view.actions)), state)
            seen = guard.restrict(seen) if guard else seen
            wanted = learnt.policy.probabilities(seen.row, seen.view.actions)
            [shown] = plain_clingo(*files, text=state_text(state) + extra(state))
            chances = [atom[8:-1].rsplit(",", 2) for atom in shown if atom.startswith("cChance(")]
            assert {atom for atom in shown if not atom.startswith("cChance(")} == {f"cBest({a})" for a in wanted} | {
                f"cTake({concrete})" for action in wanted for concrete in seen.view.actions[action]
            }
            said = {action: int(weight) / int(total) for action, weight, total in chances}
            assert (said or dict.fromkeys(wanted, 1 / len(wanted))) == pytest.approx(wanted)
            choices.append(wanted)
    return choices


def distinct(env, count):
    return list(dict.fromkeys(walk(env, count)))


@pytest.mark.parametrize(
    ("env", "abstraction"),
    [("blocks:4", "blocks"), ("blocks:3", "blocks-otterlo"), ("MiniGrid-DoorKey-5x5-v0", "minigrid-rooms"),
     ("vacuum", "vacuum-nearest"), ("blocks:3", "none"), ("FrozenLake-v1", "none")],
)  # fmt: skip
def test_a_learnt_policy(env, abstraction):
    run = learn("run", env, abstraction=abstraction, episodes=60)
    choices = assert_same_choices(run, run.policy(), abstraction, distinct(env, 30))
    assert Path("run/policy.lp").read_text() == Path("rules.lp").read_text()
    assert any(len(choice) == 1 for choice in choices)


@pytest.mark.parametrize("constraints", [None, "forbidden(up) :- at(_,1). forbidden :- at(1,_). forbidden :- at(0,3)."])
@pytest.mark.parametrize("seed", range(3))
def test_any_policy_with_random_choices_and_rows_never_met(seed, constraints):
    Path("a.lp").write_text(f"{ALIASED} hidden(left) :- at(_,0). hidden(down) :- at(_,2).")
    Path("c.lp").write_text(constraints or "")
    settings = {"learner": "q-learning", "epsilon": 1.0, "constraints": constraints and "c.lp"}
    run = learn("run", "grid:slip:4", abstraction="a.lp", episodes=3, **settings)
    rng, rows = Random(seed), {}
    for row in run.policy().policy.rows:
        first, second, *_ = actions = rng.sample(row[1], len(row[1]))
        chances = rng.choice([{first: 1.0}, {first: 0.5, second: 0.5}, {first: 0.83, second: 0.17}])
        if rng.random() < 0.7:
            rows[row] = Decision(chances, {action: rng.randrange(3) for action in actions[:3]}, rng.randrange(1, 9))
    assert bool(run.policy().sighted) == bool(constraints)
    assert_same_choices(run, run.policy()._replace(policy=Policy(rows)), "a.lp", distinct("grid:slip:4", 300))
    assert ("It needs constraints.lp" in Path("rules.lp").read_text()) == bool(constraints)


def test_what_an_earlier_run_saw_is_judged_by_the_new_constraints():
    Path("old.lp").write_text("forbidden :- at(1,0). forbidden :- at(0,2).")
    Path("new.lp").write_text("forbidden :- at(0,2).")
    Path("map.txt").write_text("...\n...\nS.G")
    learn("old", "grid:map.txt", constraints="old.lp", episodes=30)
    run = learn("new", "grid:map.txt", constraints="new.lp", init_from="old", episodes=30)
    choices = assert_same_choices(run, run.policy(), "none", distinct("grid:map.txt", 100))
    assert choices[0] == {"right": 1.0}


def test_states_that_differ_only_in_fixed_facts_are_told_apart_by_their_digest():
    env = "blocks-any:3"
    run = learn("run", env, abstraction="none", episodes=300)

    def digest(state):
        return "fixedFacts(" + label_of(state).partition("fixedFacts(")[2][:-1] + "."

    choices = assert_same_choices(run, run.policy(), "none", distinct(env, 30), digest)
    assert sum(len(choice) == 1 for choice in choices) > len(choices) / 2


def test_a_label_whose_rows_agree_has_one_rule():
    run = learn("run", "blocks:5", episodes=100)
    assert len(run.policy().policy.labels["r2"]) > 1
    assert Path("run/policy.lp").read_text().count("cIn(r2)") == 1
