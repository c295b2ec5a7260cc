"""`discover` where it looks for a scorecard."""

import os
import re
import shutil
import signal
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path

import gymnasium
import pytest
from rddl_files import SHIPPED
from support import IN_PROCESS

from asprl import Outcome, Settings, State, World, load_policy
from asprl.discovery.scorecards.search import Workload
from asprl.experiments.discovering import candidates, discover, scorecards, scoring
from asprl.experiments.discovering.candidates import SCORECARD_POLICY, Candidate, Selection
from asprl.experiments.evaluation import evaluate
from asprl.experiments.launch.resolving import named_world, new_task
from asprl.experiments.launch.services import Services

GARDEN = SHIPPED / "garden" / "training" / "beds-6.rddl"
TANKS = f"{__name__}:Tanks"
BIKES = SHIPPED / "bikes" / "training" / "stations-3.rddl"


class Tanks(World):
    """Tanks run dry by chance, and one can be filled in each step. Each dry tank costs 1, or 5 if it is vital."""

    max_steps = 12
    steps = 0

    def __init__(self, n=6):
        if n > 12:
            raise ValueError("There is room for 12 tanks.")
        self.tanks = [f"t{i}" for i in range(n)]

    def reset(self, episode):
        self.rng = episode.random()
        self.vital = self.rng.sample(self.tanks, 2)
        self.dry = set(self.rng.sample(self.tanks, 3))
        return self.state()

    def state(self):
        facts = tuple(f"dry({tank})" for tank in sorted(self.dry))
        actions = ("rest", *(f"fill({tank})" for tank in self.tanks))
        return State(facts, actions, frozenset(f"vital({tank})" for tank in self.vital))

    def step(self, action):
        Tanks.steps += 1
        self.dry |= {tank for tank in self.tanks if self.rng.random() < 0.25}
        self.dry.discard(action[5:-1])
        return Outcome(self.state(), -sum(5 if tank in self.vital else 1 for tank in self.dry))


class FreeRest(Tanks):
    """Nothing matters but that filling costs."""

    def step(self, action):
        return Outcome(super().step(action).state, -(action != "rest"))


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setattr(scoring, "_MAIN_STEPS", 2000)
    monkeypatch.setattr(scoring, "_LESSON_STEPS", 100)


class Stall(gymnasium.Env):
    """Action 1 sells the only ticket at today's price. Waiting earns interest, and the sixth day is the last."""

    action_space = gymnasium.spaces.Discrete(2)
    observation_space = gymnasium.spaces.Dict(day=gymnasium.spaces.Discrete(7))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.day = 0
        return {"day": self.day}, {}

    def step(self, sells):
        self.day += 1
        return {"day": self.day}, 3.0 if sells else 2.0, bool(sells) or self.day == 6, False, {}


def test_an_ending_that_pays_is_no_goal_to_hurry_to_where_other_steps_pay_too():
    found = discover(f"{__name__}:Stall", "run", workers=1)
    assert evaluate("run", episodes=3, wiring=IN_PROCESS).mean_return >= 6 * 2
    assert not found.has_goal


def test_discover_stores_a_scorecard_that_beats_a_rule_of_thumb_and_is_the_same_on_any_cores():
    found = discover(str(GARDEN), "run", workers=1)
    assert found.ending == "done"
    assert found.held_out.mean_return - found.held_out.margin > found.control.mean_return + found.control.margin
    points = re.findall(r"^% .*: ([-+]\d+) .*\n(?:%.*\n)*cPoints\(", found.program, re.MULTILINE)
    assert 0 < len(points) == found.rules == found.program.count("cPoints(") <= 15
    assert "cPoints(weed(" in str(found)
    Path("thumb.lp").write_text("cPoints(weed(B),1,overgrown) :- overgrown(B).")
    larger = str(SHIPPED / "garden" / "testing" / "beds-16.rddl")
    [against] = evaluate("run", env=larger, against=["thumb.lp"], episodes=30).against
    assert against.difference > against.margin
    assert discover(str(GARDEN), "again", workers=2).program == found.program


def test_from_tunes_a_users_scorecard_and_keeps_its_text():
    Path("mine.lp").write_text("% Mine.\ncPoints(weed(B), -1, my_own) :- overgrown(B).\ncPoints(noop, 1, resting).\n")
    found = discover(str(GARDEN), "run", start_from="mine.lp")
    assert re.search(r"% Mine.\ncPoints\(weed\(B\), -?\d+, my_own\) :- overgrown\(B\).\n.*resting", found.program)
    assert found.held_out.mean_return > found.control.mean_return + found.control.margin


def test_given_serves_a_scorecard_and_names_what_went_unused():
    Path("hints.lp").write_text("""
    weedy(B) :- type(B,bed), 1 = #sum { 1 : overgrown(B) }.
    never(B) :- overgrown(B), crop(B,V), V < 0.
    """)
    found = discover(str(GARDEN), "run", given="hints.lp")
    assert "1 = #sum { 1 : overgrown(B) }." in found.program
    assert re.search(r"^cPoints.*:-\s+.*weedy\(", found.program, re.MULTILINE)
    assert found.unused == ["never/1"]


def test_a_search_that_runs_out_of_time_still_leaves_a_run(monkeypatch):
    monkeypatch.setattr(scorecards, "WORKLOAD", Workload(rounds=10**6))
    assert discover(str(BIKES), "run", seconds=0.01).ending == "time"
    assert evaluate("run", episodes=2)


def test_several_sizes_are_learnt_from_and_the_largest_that_the_world_allows_is_tried():
    steps = {}
    found = discover(
        TANKS, "run", vary={"n": [8, 5]}, workers=1, progress=lambda note: steps.update({note: Tanks.steps})
    )
    uses = {account.name: account.use for account in found.problems}
    assert uses == {"n=8": "learnt_from", "n=5": "learnt_from", "n=12": "kept_aside"}
    assert [(one.kind, one.rules is None) for one in found.tried] == [("list", True), ("scorecard", False)]
    assert found.tried[1].steps == steps["scoring the program"] - steps["looking for a scorecard"]
    assert found.shortfall is None and found.constant.mean_return < found.held_out.mean_return
    assert len(str(found).splitlines()) < 45
    assert evaluate("run", episodes=2, wiring=IN_PROCESS).episodes == 2  # The world need not be named again.
    assert load_policy("run").act(State(("dry(a)",), ("rest", "fill(a)", "fill(b)"))) == "fill(a)"


def test_from_takes_any_asp_in_any_world_and_ctrl_c_keeps_its_gain(monkeypatch):
    def interrupt(note):
        if note.startswith("round 2"):
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(scorecards, "WORKLOAD", Workload(effort=0.1))
    helper = "lack(T,N) :- fill(T), N = #sum { 1 : dry(T) }.\n"
    Path("mine.lp").write_text(helper + "cPoints(fill(T), -2*N, my_own) :- lack(T,N).\n")
    found = discover(Tanks(), "run", start_from="mine.lp", workers=1, progress=interrupt)
    assert found.ending == "interrupt"
    assert re.search(re.escape(helper) + r"cPoints\(fill\(T\), \d+\*N, my_own\)", found.program)
    assert evaluate("run", Tanks(), 20, IN_PROCESS, against="mine.lp").against[0].difference > 20


def test_it_says_when_a_constant_action_does_as_well():
    found = discover(FreeRest(), "run", workers=1)
    assert (found.constant_action, found.constant.mean_return, found.held_out.mean_return) == ("rest", 0, 0)
    assert "nothing better than always taking rest" in str(found)


@pytest.mark.parametrize(("longer", "chosen"), [("cPoints(fill(T),1,dry) :- dry(T).", 1), ("cPoints(rest,2,b).", 0)])
def test_real_returns_pick_the_winner_and_a_tie_goes_to_the_shorter(longer, chosen):
    programs = ["cPoints(rest,1,a).", longer]
    field = [Candidate("scorecard", text, SCORECARD_POLICY, 1, size, 0, "done") for size, text in enumerate(programs)]
    selection = Selection(field[::-1] if chosen == 0 else field)
    with Services(IN_PROCESS, named_world(TANKS)) as services:
        selection.compare(services, new_task(Settings(TANKS), services), [], inf)
    assert selection.chosen is field[chosen]
    assert selection.comparison.is_tie == (chosen == 0)


@pytest.mark.parametrize("episodes", [1, 30])
def test_one_episode_does_not_undo_what_the_search_found(monkeypatch, episodes):
    monkeypatch.setattr(candidates, "score", partial(candidates.score, most=episodes))
    found = Candidate("scorecard", "cPoints(rest,1,a).", SCORECARD_POLICY, 1, 9, 0, "done")
    users = replace(found, program="cPoints(fill(T),1,dry) :- dry(T).", size=1, is_users=True)
    selection = Selection([found, users])
    with Services(IN_PROCESS, named_world(TANKS)) as services:
        selection.compare(services, new_task(Settings(TANKS), services), [], inf)
    assert selection.chosen is (found if episodes == 1 else users)
    assert ("only 1 episode, too few" in selection.reason()) == (episodes == 1)


def test_each_instance_of_a_folder_is_accounted_for_and_a_run_can_be_gone_on_from():
    Path("set").mkdir()
    shutil.copy(SHIPPED / "garden" / "domain.rddl", "set")
    for number in range(6):
        shutil.copy(GARDEN, f"set/g{number}.rddl")
    Path("set/typo.rddl").write_text("instance typo {")
    found = discover("set", "run", memory=0.001)  # The search is skipped.
    assert sorted(account.use for account in found.problems) == ["broken", "kept_aside", *["learnt_from"] * 5]
    assert "nothing better than random actions" in str(found)
    assert discover(str(GARDEN), "more", start_from="run", workers=1).shortfall is None
