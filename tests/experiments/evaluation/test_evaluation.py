"""One policy: what train scores, evaluate scores, check judges and load_policy runs."""

import json
import re
from itertools import combinations
from pathlib import Path
from statistics import fmean

import gymnasium
import pytest
from PIL import Image
from support import IN_PROCESS, ROOT, asprl, free_endpoint, learn, refusal, walk, world

from asprl.agent.policy import Decision, Policy
from asprl.environment.session import Session
from asprl.errors import AsprlError
from asprl.experiments.checking import check
from asprl.experiments.evaluation import evaluate
from asprl.experiments.evaluation.loading import load_policy
from asprl.experiments.evaluation.policy_table import disagreements, policy_lines, ranked_share
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.training import train
from asprl.records import Episode, State

BLIND = "cState(s,1). cStateCovers(s,()). cActionCovers(A,A) :- admissible(A)."


def test_a_policy_that_sees_nothing_fails_unless_loops_are_broken():
    Path("map.txt").write_text("G..\n##.\nS..")
    learn("run", "grid:map.txt", abstraction=BLIND, learner="q-learning", episodes=5, max_steps=200)
    assert evaluate("run", episodes=5).success_rate == 0
    printed = asprl("evaluate", "run", "--episodes", 5, "--break-loops").stdout
    assert re.search(r"Breaking loops overrode [1-9][\d,]* of", printed)
    assert re.search(r"Random abstract actions +\d", printed)


def own_loop(policy, env, episodes):
    session, totals = Session(world(env)), []
    for number in range(1, episodes + 1):
        policy.reset()
        outcome, total = session.reset(Episode(9, number)), 0
        while not (outcome.terminated or outcome.truncated):
            outcome = session.step(policy.act(outcome.state))
            total += outcome.reward
        totals.append(total)
    return fmean(totals)


@pytest.mark.parametrize("constraints", [None, "forbidden(left) :- at(R), R > 4."])
def test_evaluate_check_and_load_policy_agree_on_the_return(constraints):
    learn("run", "vacuum", abstraction=BLIND, constraints=constraints, episodes=60, max_steps=60)
    exact = check(BLIND, exact=True, run="run").learnt_return
    assert evaluate("run", episodes=1000).mean_return == pytest.approx(exact, abs=2.5)
    with load_policy("run") as policy:
        assert own_loop(policy, "vacuum", 1000) == pytest.approx(exact, abs=2.5)


def test_a_users_own_state_may_have_its_facts_in_any_order():
    learn("run", "blocks:3", abstraction="none", episodes=100)
    state = world("blocks:3").reset(Episode(0, 2))
    with load_policy("run") as policy:
        shuffled = State(list(reversed(state.facts)), list(state.actions), set(state.fixed))
        assert policy.probabilities(shuffled) == policy.probabilities(state)
        assert len(policy.probabilities(state)) < len(state.actions)
        with pytest.raises(AsprlError, match="episode is over"):
            policy.act(State(state.facts))


@pytest.mark.parametrize(
    ("name", "live", "episodes", "least"),
    [
        ("CliffWalking-v1", "CliffWalking-v1", 100, -17),
        ("MiniGrid-DoorKey-5x5-v0", "MiniGrid-DoorKey-8x8-v0", 100, 0.9),
        ("own_worlds:Pole", "CartPole-v1", 200, 44),
    ],
)
def test_a_loaded_policy_acts_in_a_live_environment(name, live, episodes, least, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    learn("run", name, episodes=episodes)
    env, total = gymnasium.make(live, max_episode_steps=200), 0
    with load_policy("run", env=env if "MiniGrid" in live else None) as policy:
        for seed in range(5):
            policy.reset()
            observation, ended = env.reset(seed=seed)[0], False
            while not ended:
                observation, reward, terminated, truncated, _ = env.step(policy.act(observation))
                total, ended = total + reward, terminated or truncated
    assert total / 5 >= least


def test_train_ends_with_the_score_that_evaluate_gives():
    summary = train("blocks:5", "run", IN_PROCESS, seeds=3, episodes=40)
    again = evaluate("run", episodes=summary.seeds[0].episodes)
    assert summary.seeds == again.seeds
    assert summary.control.success_rate < 0.6 < summary.score.success_rate
    assert "Its worst seed" in str(summary)
    assert "try:" not in str(summary)


def test_a_poor_result_says_what_to_try():
    printed = str(train("blocks:6", "run", IN_PROCESS, abstraction=BLIND, learner="q-learning", episodes=5))
    assert "--resume --episodes 15" in printed
    assert "asprl check run/abstraction.lp" in printed


def test_a_label_is_shown_once_and_the_seeds_disagreements_are_found():
    def policy(best):
        rows = {("s", ("a", "b")): best, ("s", ("a", "b", "c")): best, ("s", ("b", "c")): "c", ("t", ("a",)): "a"}
        return Policy({row: Decision({action: 1.0}, {}, 2) for row, action in rows.items()})

    lines = [line.cells() for line in policy_lines(policy("a"), 5)]
    assert lines == [("s", "a", "", "4", "b c"), ("", "c", "", "2", "b"), ("t", "a", "", "2", "")]
    [found], count = disagreements([SeedPolicy(seed, 1, policy(best), {}) for seed, best in enumerate("aba")], 5)
    assert (found.label, found.seeds, count) == ("s", {"a": [0, 2], "b": [1]}, 1)


def test_one_of_the_worst_episodes_can_be_replayed_and_saved_as_a_gif():
    learn("run", "blocks:5", episodes=30, seeds=2)
    name, steps = re.search(r"(\d+:\d+) +\S+ +(\d+)", asprl("evaluate", "run").stdout).groups()
    for _ in range(2):
        assert f"{steps}. goal reached" in asprl("evaluate", "run", "--replay", name, "--gif", "e.gif").stdout
    with Image.open("e.gif") as gif:
        assert gif.n_frames == int(steps) + 1


def test_a_users_file_is_not_replaced_by_a_picture_or_a_page():
    learn("run", "blocks:3", episodes=3)
    Path("keep.lp").write_text("mine. % for asprl")
    assert "did not make it" in refusal("evaluate", "run", "--gif", "keep.lp")
    assert "did not make it" in refusal("report", "run", "--out", "keep.lp")
    assert Path("keep.lp").read_text() == "mine. % for asprl"


def test_a_replay_keeps_to_the_wiring(environment):
    learn("run", "blocks:3", episodes=20)
    replay = ("evaluate", "run", "--replay", "0:1", "--json")
    assert json.loads(asprl(*replay, "--environment-at", environment.endpoint).stdout)[-1]["state"] == "goal reached"
    assert "No answer from" in refusal(*replay, "--abstraction-at", free_endpoint(), "--wait", 0.3)


def test_a_policy_takes_actions_as_the_user_spells_them():
    policy = load_policy(learn("run", "blocks:4", episodes=40).folder)
    for state in walk("blocks:30", 10, longest=1):
        spaced = tuple(action.replace(",", ", ") for action in state.actions)
        theirs = State(state.facts, spaced + spaced, state.fixed)
        assert policy.probabilities(theirs) == policy.probabilities(state)
        assert policy.act(theirs) in spaced


def test_rows_that_differ_only_in_what_is_on_offer_are_shown_as_a_ranking():
    offers = [offer for size in (1, 2, 3) for offer in combinations("abcdef", size)]
    policy = Policy({("s", offer): Decision.greedy({a: ord(a) for a in offer}, 1) for offer in offers})
    lines = policy_lines(policy, 20)
    assert [line.choice() for line in lines] == ["1. f", "2. e", "3. d", "4. c", "5. b", "6. a"]
    assert ranked_share(policy, lines) == 1
