"""Programs as they are written, users' own baselines, varied worlds, and what is left to chance."""

import json
import re
import shlex
from pathlib import Path

import pytest
from support import IN_PROCESS, asprl, learn

from asprl import Outcome, State, World, explain, replay, report, train
from asprl.errors import AsprlError
from asprl.experiments.evaluation import evaluate
from asprl.parameters import read_variation

SIGNALS = """
from asprl import Outcome, State, World

class Signals(World):
    "The light is red, green, red, amber, and so on. Each right answer pays 1, besides a toll that nobody can help."
    def __init__(self, length=4):
        self.max_steps = length
    def reset(self, episode):
        self.rng, self.time = episode.random(), 0
        return self.state()
    def state(self):
        return State((["red", "green", "red", "amber"][self.time % 4],), ("go", "stop"))
    def step(self, action):
        right = (action == "go") == ("green" in self.state().facts)
        self.time += 1
        return Outcome(self.state(), right + self.rng.gauss(0, 3))

def always_stop(state):
    return "stop"
"""
CAREFUL = "cState(s,1). cStateCovers(s,()). cActionCovers(drive,go) :- green. cActionCovers(halt,stop) :- not green."
FORGETFUL = """
cState(s,1). cStateCovers(s,()). cActionCovers(drive,go) :- green. cActionCovers(halt,stop) :- red. cActionRest(any).
"""


@pytest.fixture(autouse=True)
def signals(in_a_folder_of_its_own, monkeypatch):
    Path("signals.py").write_text(SIGNALS)
    Path("careful.lp").write_text(CAREFUL)
    Path("forgetful.lp").write_text(FORGETFUL)
    monkeypatch.syspath_prepend(Path.cwd())


def scored(policy, env="signals:Signals", episodes=50, **options):
    return evaluate(policy, env, episodes, IN_PROCESS, **options)


def test_a_program_takes_its_rest_only_for_want_of_others_and_the_first_such_state_is_saved():
    result = scored("forgetful.lp", against="careful.lp")
    assert result.fallback_share == 0.25
    assert -0.7 < result.against[0].difference < -0.3  # It guesses at one amber light.
    assert result.against[0].score.fallback_share == 0
    assert "amber." in Path(result.fallback_file).read_text()
    assert list(explain("forgetful.lp", result.fallback_file).view.actions) == ["any"]


def test_baselines_of_each_kind_play_the_same_episodes():
    learn("run", "signals:Signals", abstraction="careful.lp", episodes=2, seed=7)
    result = scored("careful.lp", against=["run", "signals:always_stop", lambda state: "go"])
    assert [each.name for each in result.against] == ["run", "signals:always_stop", "<lambda>"]
    assert [each.difference for each in result.against] == pytest.approx([0, 1, 3])
    assert [each.mean_return + each.difference for each in result.against] == pytest.approx([result.mean_return] * 3)
    assert [each.margin for each in result.against] == [0, 0, 0]
    assert result.margin > 1
    assert "does better than <lambda>" in str(result)


def test_a_varied_world_scores_as_each_setting_does_and_its_hints_work_when_pasted(few_steps):
    words = ["evaluate", "forgetful.lp", "--env", "signals:Signals", "--vary", "length=3,8", "--episodes", 10]
    result = json.loads(asprl(*words, "--against", "signals:always_stop", "--out", "kept", "--json").stdout)
    assert [(each["name"], each["fallback_share"]) for each in result["by_problem"]] == [
        ("length=3", 0),
        ("length=8", 0.25),
    ]
    alone = scored("forgetful.lp", episodes=10, set={"length": 8})
    assert [result["by_problem"][1][key] for key in ("mean_return", "margin")] == [alone.mean_return, alone.margin]
    assert {each["fallback_share"] for each in result["problems"]} == {0, 0.25}
    assert len(result["hints"]) == 2
    for hint in result["hints"].values():
        assert asprl(*shlex.split(hint)[1:]).stdout
    assert "signals:always_stop" in report("kept").read_text("utf-8")


def test_a_world_without_a_goal_is_spoken_of_in_returns(few_steps):
    texts = [
        str(train("signals:Signals", "run", IN_PROCESS, episodes=20)),
        str(scored("run", against="careful.lp")),
        str(scored("run", vary={"length": [2, 3]})),
        str(replay("run", wiring=IN_PROCESS)[-1]),
        re.sub(r"data:[^\"]*", "", report("run").read_text("utf-8")),
        str(train("Blackjack-v1", "cards", IN_PROCESS, episodes=20)),
    ]
    assert [re.findall(r"(?i)goal|solved|fail|dead end", text) for text in texts] == [[]] * len(texts)
    assert "length=3" in texts[4] and "careful.lp" in texts[4]


def test_a_goal_that_was_never_reached_is_still_spoken_of():
    assert "did not reach the goal" in str(train("blocks:9", "run", IN_PROCESS, abstraction="none", episodes=2))


@pytest.mark.parametrize(
    ("env", "program"),
    [
        ("dishes/training", "cStateCovers(s,A) :- thirsty(A), goal(A). thirsty(G) :- sits(G,_). #defined sits/2."),
        ("garden/training", "cStateCovers(s,()) :- noop. cStateCovers(s,C) :- reboot(C). #defined reboot/1."),
        ("signals:Signals", "cStateCovers(s,M) :- down(M)."),
    ],
)
def test_a_program_that_cannot_fit_the_world_is_refused(env, program):
    with pytest.raises(AsprlError, match="does not fit"):
        scored(f"cState(s,1). cActionRest(any). {program}", env)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"against": lambda state: "fly"}, "returned 'fly', which is none of the state's actions: go stop"),
        ({"against": lambda state: 1 / 0, "vary": {"length": [1, 2]}}, "ZeroDivisionError"),
        ({"against": "signals:missing"}, "has no attribute 'missing'"),
        ({"vary": {"width": [1]}}, "no parameter 'width'"),
        ({"vary": {"length": [3, 0]}}, "at least 1"),
        ({"vary": {"length": 3}}, "values for each key"),
        ({"vary": {"length": [3]}, "set": {"length": 2}}, "both --set and --vary"),
        ({"env": None}, "Name one with --env"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(AsprlError, match=message):
        scored("careful.lp", episodes=2, **options)


def test_varied_values_are_read_as_those_of_set():
    assert read_variation("n = 4, 6") == ("n", (4, 6))
    assert read_variation("map=4x4,true,0.5") == ("map", ("4x4", True, 0.5))
    assert read_variation("size=(2,3),[4,5]") == ("size", ((2, 3), (4, 5)))


class Wall(World):
    has_goal = True
    max_steps = 3

    def reset(self, episode):
        return State(("outside",), ("push", "wait"))

    def step(self, action):
        return Outcome(State(("outside",), ("push", "wait")), -1)


def test_the_hints_for_a_world_that_is_an_object_are_python_that_runs():
    env = Wall()
    hints = re.findall(r"asprl[. ].*", str(train(env, "it's", episodes=2)))
    results = [eval(hint, {"asprl": __import__("asprl"), "env": env}) for hint in hints]
    assert len(results) == 4
    assert results[1].settings.episodes == 6
