"""Sharing the seeds among agent processes changes no result."""

import os
import signal
from collections import Counter
from pathlib import Path

import psutil
import pytest
from chaos import role
from msgspec.structs import replace
from support import gone, learn, rows

from asprl.errors import AsprlError
from asprl.experiments.launch.pool import Pool
from asprl.experiments.runs.folder import Run
from asprl.experiments.training import agents, train
from asprl.experiments.training.agents import Agents, LearnJob, ScoreJob


@pytest.fixture
def given(monkeypatch):
    """The jobs that other agents get. Until the first, this process makes little headway."""
    jobs, give, results = [], Pool.give, Agents.results
    monkeypatch.setattr(Pool, "give", lambda pool, job: (jobs.append(job), give(pool, job)))
    monkeypatch.setattr(Agents, "results", lambda own, seconds: results(own, seconds if jobs or own.count < 2 else 1))
    return jobs


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*") if path.name != "settings.json"}


def further_agents():
    return [child for child in psutil.Process().children() if role(child) == "further agent"]


@pytest.mark.parametrize(
    ("env", "in_process", "settings"),
    [
        ("blocks-any:5", False, {"episodes": 150}),
        ("blocks-any:5", True, {"episodes": 150}),
        ("grid:slip:5", False, {"episodes": 60, "learner": "oasp", "constraints": "c.lp", "restart_at": (40,)}),
        ("grid:slip:5", False, {"episodes": 600, "learner": "model-based", "init_from": "first"}),
    ],
)
def test_the_files_and_the_score_are_those_of_one_process(env, in_process, settings, given):
    Path("c.lp").write_text("forbidden :- at(2,2). forbidden(left) :- at(_,1).")
    learn("first", "grid:slip:5", learner="model-based", seeds=2, episodes=5)
    shared = train(env, "shared", seeds=4, agents=2, in_process=in_process, **settings)
    assert {type(job) for job in given} == {LearnJob, ScoreJob}
    assert not further_agents()
    alone = train(env, "alone", seeds=4, in_process=True, agents=1, **settings)
    assert contents("shared") == contents("alone")
    assert replace(shared, folder="", seconds=0) == replace(alone, folder="", seconds=0)


@pytest.mark.parametrize("job", [LearnJob, ScoreJob])
def test_the_work_of_an_agent_that_dies_is_done_all_the_same(job, given, monkeypatch):
    give, victims = Pool.give, []

    def give_and_kill(pool, new):
        if isinstance(new, job) and not victims:
            victims.extend(further_agents()[0].children(recursive=True))
            further_agents()[0].kill()
        give(pool, new)

    monkeypatch.setattr(Pool, "give", give_and_kill)
    shared = train("blocks-any:5", "shared", seeds=2, agents=2, episodes=300)
    alone = train("blocks-any:5", "alone", seeds=2, episodes=300, in_process=True, agents=1)
    assert victims and gone(victims)
    assert contents("shared") == contents("alone")
    assert shared.seeds == alone.seeds


def test_a_stop_saves_what_the_other_agents_have_learnt(given):
    stops = []

    def stop_soon(task, journal):
        if given and journal.tallies[1].episodes > 200 and not stops:
            stops.append(signal.SIGINT)
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt, match="--resume"):
        train("blocks:5", "run", seeds=2, agents=2, episodes=10**6, progress=stop_soon)
    finished = Counter(int(row["seed"]) for row in rows("run"))
    assert {each.seed: each.episodes for each in Run("run").checkpoints()} == finished


WORLD = """
from asprl import Outcome, State, World

class Line(World):
    def reset(self, episode):
        self.is_late = episode.seed == 1 and episode.number > 3000
        return State(("late",) if self.is_late else ("early",), ("go",))

    def step(self, action):
        return Outcome(State(("done",)), 1.0, terminated=True)
"""
ONE_STATE = "cState((a;b),1). cStateCovers(a,()). cActionRest(r). "


def test_faults_and_warnings_of_another_agent_reach_the_user(given, caplog):
    Path("line.py").write_text(WORLD)
    with pytest.raises(AsprlError, match="no answer set in this state:\n  late"):
        train("line:Line", "failed", seeds=2, agents=2, episodes=4000, abstraction=ONE_STATE + ":- late.")
    assert given
    given.clear()
    train("line:Line", "tied", seeds=2, agents=2, episodes=4000, abstraction=ONE_STATE + "cStateCovers(b,()) :- late.")
    assert given and caplog.text.count("several views") == 1


def test_the_number_of_agents_is_checked():
    with pytest.raises(AsprlError, match="--agents must be a whole number of at least 1, not 0"):
        train("blocks:3", agents=0)


@pytest.mark.parametrize(
    ("options", "cores", "gigabytes", "started"),
    [
        ({}, 3, 9, [2]),
        ({}, 9, 9, [3]),
        ({}, 1, 9, []),
        ({}, 3, 1, []),
        ({"in_process": True}, 3, 9, [2]),
        ({"workers": 2}, 9, 9, [1]),
        ({"agents": 2, "in_process": True}, 1, 1, [1]),
    ],
)
def test_by_default_there_are_as_many_agents_as_fit(options, cores, gigabytes, started, monkeypatch):
    counts = []
    monkeypatch.setattr(agents, "core_count", lambda: cores)
    monkeypatch.setattr(agents, "free_gigabytes", lambda: gigabytes)
    monkeypatch.setattr(Pool, "start", lambda pool, count: counts.append(count))
    train("grid:slip:3", seeds=4, episodes=1, **options)
    assert counts == started
