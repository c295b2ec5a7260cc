"""Abstractions that remember, everywhere that an abstraction is used."""

import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, asprl, learn, plain_clingo, refusal, rows

from asprl import AbstractEnv, Wiring, check, evaluate, load_policy, state, train, views
from asprl.errors import AsprlError
from asprl.experiments.evaluation.replays import replay
from asprl.memory import Memory
from asprl.records import State, View
from asprl.states import state_text

# A sign at the start of a corridor says which way to turn at its end. The abstractions never read prize/1.
CORRIDOR = """
maxSteps(6).
1 { start(prize(left;right)) } 1 :- starting.
start(at(0)) :- starting.
start(sign(Side)) :- start(prize(Side)).
admissible(walk) :- at(0..1).
admissible(turn(left;right)) :- at(2).
next(at(N+1)) :- at(N), does(_).
next(prize(Side)) :- prize(Side), does(walk).
next(won) :- prize(Side), does(turn(Side)).
reward(1) :- prize(Side), does(turn(Side)).
success :- won.
"""
READING = """
knows(Side) :- sign(Side).
cState((N,Side),1) :- at(N), knows(Side).
cStateCovers((N,Side),()) :- at(N), knows(Side).
cActionCovers(A,A) :- admissible(A).
"""
REMEMBERING = READING + "knows(Side) :- remembered(Side), did(walk).  cRemember(Side) :- knows(Side)."
WORLD, ABSTRACTION = "corridor.lp", "remembering.lp"


@pytest.fixture(autouse=True)
def files(in_a_folder_of_its_own):
    Path(WORLD).write_text(CORRIDOR)
    Path("reading.lp").write_text(READING)
    Path(ABSTRACTION).write_text(REMEMBERING)


@pytest.fixture
def run():
    return learn("run", WORLD, abstraction=ABSTRACTION, episodes=60).folder


def test_each_step_holds_what_plain_clingo_derived_at_the_last():
    program = """count(0) :- not did(_).  count(N+1) :- remembered(count(N)).
                 cRemember(count(N)) :- count(N).  cRemember(once("a b")) :- count(1).
                 cRemember(kept(N)) :- count(N), N \\ 2 = 0.  cRemember(kept(N)) :- remembered(kept(N)).
                 cState(s,1).  cStateCovers(s,()).  cActionCovers(go,go)."""
    Path("a.lp").write_text(program)
    memory, expected = Memory(), set()
    for _ in range(12):
        recalled = memory.recall(State(("here",), ("go",)))
        assert sorted(recalled.facts) == sorted({"here", *expected})
        memory.update(views("a.lp", [recalled])[0], "go")
        [atoms] = plain_clingo(text=f"{program} {state_text(recalled)} #show cRemember/1.")
        expected = {"did(go)", *(atom.replace("cRemember", "remembered") for atom in atoms)}


def test_a_view_holds_only_the_changes():
    Path("a.lp").write_text("cRemember(1..1000). cState(s,1). cStateCovers(s,()). cActionCovers(go,go).")
    [view] = views("a.lp", [State(tuple(f"remembered({n})" for n in range(1000)), ("go",))])
    assert (view.remember, view.forget) == (("1000",), ("0",))


def test_a_program_without_memory_is_given_the_state_itself():
    memory, first = Memory(), state(WORLD)
    memory.update(views("reading.lp", [first])[0], "walk")
    assert memory.recall(first) is first


def test_memory_solves_what_is_chance_without(run):
    assert evaluate(run).success_rate == 1
    assert evaluate(learn("blind", WORLD, abstraction="reading.lp", episodes=60).folder).success_rate < 0.7


def test_a_seed_is_the_same_alone_resumed_and_through_the_services():
    learn("alone", WORLD, abstraction=ABSTRACTION, episodes=15, seed=1)
    learn("alone", WORLD, resume=True, episodes=30)
    train(WORLD, "together", abstraction=ABSTRACTION, episodes=30, seeds=3, solver="clingo")
    assert rows("alone") == [row for row in rows("together") if row["seed"] == "1"]


def test_services_can_be_replaced_in_mid_episode(serve):
    environment, abstraction = serve("environment", WORLD), serve("abstraction", "--workers", 1)
    wiring = Wiring(environment_at=environment.endpoint, abstraction_at=abstraction.endpoint)
    with AbstractEnv(WORLD, ABSTRACTION, labels="labels.json", wiring=wiring) as env:
        side = env.reset(seed=0)[1]["label"].removeprefix("(0,")
        env.step(0)
        environment.kill()
        abstraction.kill()
        serve("environment", WORLD, endpoint=environment.endpoint)
        serve("abstraction", "--workers", 1, endpoint=abstraction.endpoint)
        assert env.step(0)[4]["label"] == f"(2,{side}"


def test_a_loaded_policy_remembers_until_it_is_reset(run):
    policy, turns = load_policy(run), ("turn(left)", "turn(right)")
    for side in ("left", "right", "left"):
        policy.reset()
        assert policy.act(State(("at(0)", f"sign({side})"), ("walk",))) == "walk"
        assert policy.act(State(("at(1)",), ("walk",))) == "walk"
        assert policy.probabilities(State(("at(2)",), turns)) == {f"turn({side})": 1}
        assert policy.act(State(("at(2)",), turns)) == f"turn({side})"


def test_the_gymnasium_environment_remembers_and_so_does_its_copy():
    env, sides = AbstractEnv(WORLD, ABSTRACTION, labels="labels.json"), set()
    for seed in range(8):
        side = env.reset(seed=seed)[1]["label"].removeprefix("(0,")
        env.step(0)
        assert pickle.loads(pickle.dumps(env)).step(0)[4]["label"] == env.step(0)[4]["label"] == f"(2,{side}"
        sides.add(side)
    assert len(sides) == 2


def test_a_replay_remembers_and_shows_the_worlds_own_facts(run):
    *_, choice, end = replay(run)
    assert (choice.state[:3], end.state) == ("(2,", "goal reached")
    assert sorted(fact.partition("(")[0] for fact in choice.facts) == ["at", "prize"]


def test_checks_walk_and_count_with_the_memory(run):
    checked = check(ABSTRACTION, WORLD, exact=True, run=run)
    assert (checked.findings, checked.abstract_states, checked.learnt_return) == ([], 6, pytest.approx(1))
    assert check("reading.lp", WORLD, exact=True).learnt_return == pytest.approx(0.5)


def test_reading_a_memory_that_is_never_written_is_a_fault():
    Path("a.lp").write_text(READING + "knows(Side) :- remembered(Side).")
    [finding] = check("a.lp", WORLD).findings
    assert (finding.level, "derives cRemember/1" in finding.message) == ("fault", True)


def test_a_state_can_be_printed_with_its_memory_to_query_and_explain():
    side = next(fact[5:-1] for fact in state(WORLD).facts if fact.startswith("sign"))
    first = json.loads(asprl("query", ABSTRACTION, "--json", input=state_text(state(WORLD))).stdout)
    assert (first["remember"], first["forget"]) == ([side], [])
    later = asprl("state", WORLD, "--after", "walk", "walk", "--abstraction", ABSTRACTION).stdout
    explained = asprl("explain", ABSTRACTION, "-", input=later).stdout
    assert f"Abstract actions of (2,{side})" in explained
    assert f"did(walk) remembered({side})" in explained


def test_constraints_leave_the_memory_alone():
    Path("c.lp").write_text("forbidden(turn(left)) :- at(2).")
    folder = learn("run", WORLD, abstraction=ABSTRACTION, constraints="c.lp", episodes=10).folder
    choices = {(frames[2].state, frames[2].concrete) for frames in (replay(folder, trial=n) for n in range(1, 9))}
    assert choices == {("(2,left)", "turn(right)"), ("(2,right)", "turn(right)")}


def test_the_example_agent_remembers_over_the_sockets(serve):
    endpoints = [serve("environment", WORLD).endpoint, serve("abstraction", ABSTRACTION).endpoint]
    command = [sys.executable, ROOT / "examples/custom_agent.py", *endpoints, WORLD]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert float(re.findall(r"\d\.\d", printed)[-1]) >= 0.9


@pytest.mark.parametrize("terms", [map(str, range(100_001)), [f'"{"x" * 100_000}"']], ids=["many", "long"])
def test_a_memory_has_limits(terms):
    with pytest.raises(AsprlError, match="remembers too much"):
        Memory().update(View("s", {}, remember=tuple(terms)), "go")


def test_a_memory_that_grows_without_bound_stops_a_run():
    growth = 'cRemember((N,"' + "x" * 20_000 + '")) :- at(A), N = 0..A*500.'
    Path("a.lp").write_text(READING + growth)
    assert "remembers too much" in refusal("train", WORLD, "--abstraction", "a.lp", "--in-process")
