import pytest

from asprl.discovery.scorecards.search import Workload
from asprl.experiments.discovering import candidates, scorecards, scoring


@pytest.fixture(autouse=True)
def little_work_for_scorecards(monkeypatch):
    """Most tests here are about lists, and a scorecard is looked for wherever a list is not good enough."""
    monkeypatch.setattr(scorecards, "WORKLOAD", Workload(rounds=1, effort=0.1))


@pytest.fixture(autouse=True)
def few_steps_for_rivals(monkeypatch):
    monkeypatch.setattr(scoring, "_SIDE_STEPS", 1000)
    monkeypatch.setattr(candidates, "_COMPARED_STEPS", 1000)
