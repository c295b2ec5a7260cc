from pathlib import Path

import pytest
from support import learn, rows, world

from asprl.agent.observer import NoAbstraction
from asprl.environment.exact import enumerate_world
from asprl.errors import AsprlError
from asprl.experiments.evaluation import evaluate
from asprl.experiments.reports.measures import Results

LINE = "start(at(0)). admissible(go). next(at(X+1)) :- at(X). reward(1). success :- at(2)."


def values(run):
    return dict(run.learnt()[0].values)


def test_q_learning_makes_the_textbook_update():
    Path("line.lp").write_text(LINE)
    run = learn("run", "line.lp", learner="q-learning", episodes=1, alpha=0.5, gamma=0.9, q0=2.0)
    assert values(run) == {"at(0)": {"go": pytest.approx(2.4)}, "at(1)": {"go": 1.5}}
    assert float(rows("run")[0]["rmsd"]) == pytest.approx(((0.4**2 + 0.5**2) / 2) ** 0.5)


@pytest.mark.parametrize(("time_limit", "value"), [("bootstrap", 2.4), ("terminal", 1.5)])
def test_a_time_limit_is_terminal_only_on_request(time_limit, value):
    Path("line.lp").write_text(LINE)
    run = learn(
        "run",
        "line.lp",
        learner="q-learning",
        episodes=1,
        alpha=0.5,
        q0=2.0,
        max_steps=1,
        time_limit=time_limit,
    )
    assert values(run)["at(0)"]["go"] == pytest.approx(value)


def test_q_learning_converges_to_what_value_iteration_gives():
    run = learn("run", "blocks:3", abstraction="none", learner="q-learning", episodes=1500, alpha=1.0, epsilon=1.0)
    mdp, learnt = enumerate_world(world("blocks:3"), ""), values(run)
    for (state, action), q in zip(mdp.pairs, mdp.q_values(0.9), strict=True):
        assert learnt[NoAbstraction().abstract([mdp.states[state]])[0].label][action] == pytest.approx(q)


@pytest.mark.parametrize(
    ("env", "episodes"), [("blocks:5", 60), ("vacuum", 200), ("CliffWalking-v1", 60), ("sokoban", 400)]
)
def test_the_defaults_come_close_to_the_optimum(env, episodes):
    learn("run", env, episodes=episodes)
    best = enumerate_world(world(env), env).expected_return(world(env).max_steps)
    assert evaluate("run", episodes=300).mean_return > best - 1


@pytest.mark.parametrize(
    "name",
    [
        "DoorKey-8x8-v0",
        "LavaCrossingS9N2-v0",
        "KeyCorridorS4R3-v0",
        "BlockedUnlockPickup-v0",
        "GoToDoor-5x5-v0",
    ],
)
def test_the_defaults_solve_minigrid(name):
    learn("run", f"MiniGrid-{name}", episodes=60)
    assert evaluate("run", episodes=20).success_rate >= 0.95


@pytest.mark.parametrize(
    ("small", "large"), [("blocks:5", "blocks:50"), ("MiniGrid-DoorKey-5x5-v0", "MiniGrid-DoorKey-16x16-v0")]
)
def test_a_policy_carries_over_to_another_size(small, large):
    learn("small", small, episodes=100)
    assert evaluate("small", large, episodes=10).success_rate == 1
    learn("large", large, init_from="small", episodes=1)
    learn("afresh", large, episodes=1)
    assert float(rows("large")[0]["return"]) > max(0, float(rows("afresh")[0]["return"]))


@pytest.mark.parametrize("rewards", ["reward(-1). bonus(20) :- done. bonus(-100) :- dead.", "bonus(1) :- done."])
def test_a_saved_policy_does_not_break_a_loop_by_a_fatal_action(rewards):
    Path("w.lp").write_text(f"""{rewards} start(waiting). admissible(try;jump) :- waiting. success :- done.
        1 {{ chance(ok,1); chance(no,2) }} 1 :- does(try).
        next(done) :- chance(ok,_). next(waiting) :- chance(no,_). next(dead) :- does(jump).""")
    Path("a.lp").write_text("cState(s,1). cStateCovers(s,()). cActionCovers(A,A) :- admissible(A).")
    learn("run", "w.lp", abstraction="a.lp", episodes=200)
    assert evaluate("run").success_rate == 1


def test_a_policy_over_another_abstraction_is_refused_by_name():
    learn("old", "blocks:3", episodes=5)
    with pytest.raises(AsprlError, match="over the abstraction blocks; its values do not fit blocks-otterlo"):
        learn("new", "blocks:3", abstraction="blocks-otterlo", init_from="old")
    with pytest.raises(AsprlError, match="over the abstraction blocks, which does not fit Taxi-v4"):
        evaluate("old", "Taxi-v4")


def test_after_a_change_the_model_beats_oasp_which_beats_a_restart():
    Path("g.toml").write_text(
        "size = 7\n[[phase]]\nepisodes = 300\nsuccess = 0.9\n[[phase]]\nepisodes = 100\nwalls = 0.1"
    )
    arms = [{}, {"learner": "oasp"}, {"learner": "q-learning", "restart_at": (300,)}]
    lost = [Results(learn(str(i), "grid:g.toml", seeds=5, **arm)).figure("steps_lost") for i, arm in enumerate(arms)]
    assert lost == sorted(lost)
