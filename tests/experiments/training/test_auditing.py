"""A world is not trusted to repeat its episodes, nor to be the one that a run began with."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from msgspec.structs import replace
from support import asprl, learn, refusal, rows, start, until

from asprl.environment.builtin.minigrid_world import Minigrid
from asprl.environment.identity import identify
from asprl.errors import AsprlError
from asprl.experiments.evaluation import evaluate
from asprl.experiments.launch.auditing import audit_thoroughly
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.folder import Run
from asprl.experiments.runs.writing import write_record
from asprl.experiments.training import train

WORLDS = '''
import json, pathlib, random
import gymnasium, numpy
from asprl import GymnasiumWorld, Outcome, State, World

PLAN = """
#..#
"""

class Lane(World):
    max_steps, episodes = 12, 40
    goal, pay = 3, 10

    def first(self, episode):
        return episode.random().randrange(3)

    def reset(self, episode):
        self.at = self.first(episode)
        return State((f"at({self.at})",), ("back", "on"))

    def step(self, action):
        self.at = max(0, self.at + (1 if action == "on" else -1))
        won = self.at == self.goal
        return Outcome(State((f"at({self.at})",), ("back", "on")), self.pay if won else -1, won, success=won)

class Shared(Lane):
    def first(self, episode):
        return random.randrange(3)

class SharedByNumpy(Lane):
    def first(self, episode):
        return numpy.random.randint(3)

class Unseeded(Lane):
    def first(self, episode):
        self.dice = random.Random()
        return self.dice.randrange(3)

class Counting(Lane):
    begun = 0

    def first(self, episode):
        self.begun += 1
        self.pay = 10 if self.begun < 30 else 20
        return 0

class Tiring(Lane):
    """No probe takes this many steps."""
    episodes = 600

    def __init__(self):
        self.taken = 0

    def step(self, action):
        self.taken += 1
        self.pay = 10 if self.taken < 800 else 5
        return super().step(action)

class Drawn(Lane):
    def __init__(self):
        self.pay = random.SystemRandom().random()

class Ordered(Lane):
    def first(self, episode):
        return int(episode.random().choice(list({f"{n:03}" for n in range(30)}))) % 3

class Planned(Lane):
    goal = PLAN.count(".") + 1

class Configured(Lane):
    def __init__(self):
        self.pay = json.loads(pathlib.Path("pay.json").read_text())

class Importing(Lane):
    @property
    def pay(self):
        import late_pay
        return late_pay.PAY

class Normalised(GymnasiumWorld):
    def __init__(self):
        super().__init__(gymnasium.wrappers.NormalizeObservation(gymnasium.make("CartPole-v1")))

    def facts(self, observation):
        return [f"angle({round(4 * observation[2])})"]
'''


@pytest.fixture(autouse=True)
def worlds(monkeypatch):
    Path("lanes.py").write_text(WORLDS)
    Path("pay.json").write_text("10")
    Path("late_pay.py").write_text("PAY = 10")
    monkeypatch.syspath_prepend(".")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def edit(name, old, new):
    assert old in Path(name).read_text()
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ("lanes:Shared", "Python's `random` module"),
        ("lanes:SharedByNumpy", "`numpy.random`"),
        ("lanes:Unseeded", "generator without a seed"),
        ("lanes:Counting", "carries `Counting.begun` over"),
        ("lanes:Tiring", "carries `Tiring.taken` over"),
        ("lanes:Drawn", "made differently: they differ in `Drawn.pay`"),
        ("lanes:Normalised", "carries `NormalizeObservation.obs_rms` over"),
    ],
)
def test_a_world_that_does_not_repeat_its_episodes_is_refused_with_the_cause(env, cause):
    with pytest.raises(AsprlError, match="does not repeat its episodes") as refused:
        learn("run", env)
    assert cause in str(refused.value)


def test_a_map_that_each_copy_draws_anew_is_refused_before_any_folder_is_made():
    said = refusal(
        "train", "FrozenLake-v1", "--set", "map_name=none", "--set", "is_slippery=false", "--seeds", 3, "--agents", 1
    )
    assert "does not repeat its" in said and not Path("runs").exists()
    learn("run", "FrozenLake-v1", episodes=1)
    with pytest.raises(AsprlError, match=r"FrozenLakeEnv\.desc"):
        evaluate("run", set={"map_name": None, "is_slippery": False})


def test_the_thorough_audit_also_tries_another_process():
    with Services(world=identify("lanes:Lane")) as services:
        assert audit_thoroughly(services) > 10
    with Services(world=identify("lanes:Ordered")) as services, pytest.raises(AsprlError, match="set of strings"):
        audit_thoroughly(services)


@pytest.mark.parametrize(
    ("env", "file", "old", "new"),
    [
        ("lanes:Planned", "lanes.py", "#..#", "#...#"),
        ("lanes:Configured", "pay.json", "10", "20"),
        ("lanes:Importing", "late_pay.py", "10", "20"),
    ],
)
def test_a_run_is_not_resumed_after_any_edit_that_changes_its_world(env, file, old, new):
    command = ("train", env, "--out", "run", "--resume", "--in-process", "--episodes")
    asprl(*command, 5)
    edit(file, old, new)
    assert "has been edited" in refusal(*command, 9)
    assert "has been edited" in asprl("evaluate", "run", "--episodes", 1, "--in-process").stderr
    edit(file, new, old)
    asprl(*command, 9)
    assert len(rows("run")) == 9


def test_a_fingerprint_from_before_strings_counted_still_matches():
    fingerprint = learn("run", "lanes:Planned", episodes=2).world.fingerprint
    edit("run/settings.json", fingerprint, fingerprint[:16])
    assert learn("run", "lanes:Planned", resume=True, episodes=3).world.fingerprint == fingerprint != fingerprint[:16]


def test_a_server_that_comes_back_with_another_world_is_refused():
    agent = start("train", "lanes:Configured", "--episodes", 10**6, "--out", "run")
    until(Path("run/values.json").exists)
    edit("pay.json", "10", "500")
    next(child for child in agent.children() if "environment" in child.cmdline()).kill()
    _, said = agent.communicate()
    assert agent.returncode == 2 and "has changed since its server was restarted" in said
    assert max(float(row["return"]) for row in rows("run")) <= 10


class Passing(gymnasium.Wrapper):
    def step(self, action):
        observation, *rest = self.env.step(action)
        return np.int64(observation), *rest


class Shifting(gymnasium.Wrapper):
    def step(self, action):
        observation, *rest = self.env.step(action)
        return (observation + 1) % self.observation_space.n, *rest


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CliffWalking-v1"])
def test_a_harmless_wrapper_changes_no_fact_and_no_success(name):
    learn("run", name, episodes=300, set={"is_slippery": False})
    made = gymnasium.make(name, is_slippery=False)
    plain = evaluate("run", env=made, episodes=3)
    for wrapper in wrappers.RecordEpisodeStatistics, Passing:
        wrapped = evaluate("run", env=wrapper(made), episodes=3)
        assert (wrapped.mean_return, wrapped.success_rate) == (plain.mean_return, 1)
    cheap = evaluate("run", env=wrappers.TransformReward(made, lambda reward: reward - 5), episodes=3)
    assert cheap.success_rate == 1 and cheap.mean_return == plain.mean_return - 5 * plain.mean_steps


@pytest.mark.parametrize(
    ("name", "wrap"),
    [
        ("FrozenLake-v1", Shifting),
        ("CartPole-v1", lambda env: wrappers.TransformObservation(env, np.negative, env.observation_space)),
    ],
)
def test_a_wrapper_that_changes_observations_is_refused_unless_training_had_it(name, wrap):
    learn("plain", name, episodes=2)
    learn("wrapped", wrap(gymnasium.make(name)), episodes=2)
    assert evaluate("wrapped", env=wrap(gymnasium.make(name)), episodes=2).episodes == 2
    for folder, env in ("plain", wrap(gymnasium.make(name))), ("wrapped", name):
        with pytest.raises(AsprlError, match="observations that are changed by"):
            evaluate(folder, env=env)


def test_an_older_run_on_a_wrapped_task_keeps_its_bare_observations():
    env = wrappers.RecordEpisodeStatistics(gymnasium.make("CliffWalking-v1"))
    learn("run", env, episodes=300, set={"view": "raw"})
    record = Run("run").record
    record.settings = replace(record.settings, set=None)
    record.environment = replace(record.environment, altered_by=None)
    write_record(Run("run"), record)
    assert evaluate("run", env=env, episodes=2).mean_return == -13


def test_minigrid_leaves_the_wrappers_that_it_is_handed_alone():
    import minigrid  # noqa: F401

    env = wrappers.RecordEpisodeStatistics(gymnasium.make("MiniGrid-Empty-5x5-v0"))
    before = repr(env)
    Minigrid(env)
    assert repr(env) == before


def test_constraints_are_kept_from_an_earlier_run_unless_they_are_replaced_or_dropped():
    Path("first.lp").write_text("forbidden(left).")
    Path("second.lp").write_text("forbidden(down).")
    learn("source", "grid:slip:3", constraints="first.lp", episodes=2)
    Path("first.lp").unlink()
    for given, kept in (None, "forbidden(left)"), ("second.lp", "forbidden(down)"), ("none", None):
        for episodes in 2, 3:
            options = {"init_from": "source", "constraints": given, "episodes": episodes}
            constraints = learn(f"run-{given}", "grid:slip:3", resume=True, **options).task().constraints
            assert kept in constraints if kept else constraints is None


GROWING = "start(n(1)). admissible(go). next(n(X*1000)) :- n(X)."
COUNTING = "start(n(1)). admissible(go). next(n(X+1)) :- n(X)."


@pytest.mark.parametrize(
    ("world", "options", "place"),
    [
        (GROWING, {}, "world.lp:1"),
        (COUNTING, {"abstraction": "a.lp"}, "a.lp:2"),
        (COUNTING, {"constraints": "c.lp"}, "c.lp:1"),
    ],
)
def test_an_integer_that_wraps_stops_training_with_its_line(world, options, place):
    Path("world.lp").write_text(world)
    Path("a.lp").write_text("cState((a;b),1). cActionRest(r).\ncStateCovers(a,()) :- n(X), X*1000000000 > 0.")
    Path("c.lp").write_text("forbidden(go) :- n(X), X*1000000000 < 0.")
    Path("run").mkdir()
    Path("run/failure.lp").write_text("mine.")
    with pytest.raises(AsprlError, match=f"{place}: an integer passed 32 bits"):
        train("world.lp", "run", in_process=True, **options)
    assert Path("run/failure.lp").read_text() == "mine." and Path("run/failure-2.lp").exists()
