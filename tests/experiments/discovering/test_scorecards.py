"""`discover` where it looks for a scorecard."""

import re
from pathlib import Path

import pytest
from rddl_files import SHIPPED

from asprl.discovery.scorecards.search import Workload
from asprl.experiments.discovering import candidates, discover, scorecards, scoring
from asprl.experiments.evaluation import evaluate

GARDEN = SHIPPED / "garden" / "training" / "beds-6.rddl"
BIKES = SHIPPED / "bikes" / "training" / "stations-3.rddl"


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setattr(scorecards, "WORKLOAD", Workload(rounds=1, effort=0.1))
    monkeypatch.setattr(scoring, "_MAIN_STEPS", 2000)
    monkeypatch.setattr(scoring, "_SIDE_STEPS", 1000)
    monkeypatch.setattr(scoring, "_LESSON_STEPS", 100)
    monkeypatch.setattr(candidates, "_COMPARED_STEPS", 1000)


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
