import time

import pytest

from asprl.experiments.launch import spreading


class Solver:
    def __init__(self, name):
        self.name = name

    def abstract(self, states):
        return [self.name]


@pytest.mark.parametrize(("busy_share", "last"), [(0.1, "own"), (0.6, "shared")])
def test_only_an_agent_that_mostly_waits_gets_another_solver(busy_share, last, monkeypatch):
    clock = [time.monotonic()]
    monkeypatch.setattr(spreading, "monotonic", lambda: clock[0])
    monkeypatch.setattr(spreading, "process_time", lambda: busy_share * clock[0])
    abstractor, answers = spreading.Spreading(Solver("shared"), lambda: Solver("own")), []
    for _ in range(10):
        answers += abstractor.abstract([])
        clock[0] += 0.5
    assert (answers[0], answers[-1]) == ("shared", last)
