"""Gymnasium environments and users' classes as worlds."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Discrete
from gymnasium.wrappers import RecordEpisodeStatistics, TimeLimit, TransformReward
from support import ROOT, asprl, learn, rows, world

from asprl.environment.gymnasium_world import GymnasiumWorld
from asprl.environment.session import Session
from asprl.environment.world import ExactWorld
from asprl.errors import AsprlError
from asprl.experiments.checking import check
from asprl.records import Episode, Outcome, State


class OldStyle(gymnasium.Env):
    observation_space, action_space = Discrete(2**16), Discrete(2)

    def reset(self, seed=None, options=None):
        np.random.RandomState(seed)
        self.seed = seed
        return seed & 0xFFFF, {}

    def step(self, action):
        return 0, 0.0, False, False, {}


def play_out(opened, action=0):
    session = Session(opened)
    outcome, total = session.reset(Episode(0, 1)), 0
    while not (outcome.terminated or outcome.truncated):
        outcome = session.step(outcome.state.actions[action])
        total += outcome.reward
    return session.steps, total, outcome


def test_seeds_fit_31_bits_and_differ_even_in_their_low_bits():
    opened, seeds = GymnasiumWorld(OldStyle()), {}
    for episode in [*(Episode(2**32 - 1, n) for n in range(1, 500)), *(Episode(7, 500, t) for t in range(1, 500))]:
        opened.reset(episode)
        seeds.setdefault(bool(episode.trial), []).append(opened.env.seed)
    assert max(seeds[False]) < min(seeds[True]) <= max(seeds[True]) < 2**31
    assert [len({seed & 0xFFFF for seed in group}) for group in seeds.values()] == [499, 499]


@pytest.mark.parametrize("name", ["Taxi-v4", "Blackjack-v1"])
def test_the_toy_text_ids_get_the_whole_seed(name):
    opened, real = world(name), gymnasium.make(name)
    for number in range(1, 6):
        observation, _ = real.reset(seed=Episode(3, number).entropy())
        assert opened.reset(Episode(3, number)) == opened.state(observation)


def test_success_is_asked_for_at_the_step_limit(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    learn("run", "own_worlds:Pole", max_steps=5, episodes=10)
    assert {(row["steps"], row["success"]) for row in rows("run")} == {("5", "1")}


@pytest.mark.parametrize(("max_steps", "steps"), [(None, 7), (3, 3), (20, 20)])
def test_a_time_limit_under_another_wrapper_follows_max_steps(max_steps, steps):
    assert play_out(world(RecordEpisodeStatistics(TimeLimit(OldStyle(), 7)), max_steps))[0] == steps


def test_a_wrapper_around_a_toy_text_environment_is_honoured():
    doubled = TransformReward(gymnasium.make("CliffWalking-v1"), lambda reward: 2 * reward)
    assert play_out(world(doubled, 5))[:2] == (5, -10)


def test_bands_are_those_that_numpy_finds():
    opened = world("MountainCar-v0", bins=(5, 8), low=(None, -0.01), high=(None, 0.01), names="x,v")
    edges = np.linspace(-1.2, 0.6, 6)[1:-1], np.linspace(-0.01, 0.01, 9)[1:-1]
    real = gymnasium.make("MountainCar-v0")
    real.reset(seed=Episode(0, 1).small_seed())
    opened.reset(Episode(0, 1))
    seen = set()
    for step in range(150):
        action = 2 * (step // 40 % 2)
        x, v = map(np.digitize, real.step(action)[0], edges)
        seen.add(facts := opened.step(f"action({action})").state.facts)
        assert facts == (f"x({x})", f"v({v})")
    assert len(seen) > 10


def test_cartpole_trains_with_no_option_and_a_fall_is_no_success():
    asprl("train", "CartPole-v1", "--episodes", 150, "--out", "run", "--in-process")
    assert sum(int(row["steps"]) for row in rows("run")[-50:]) / 50 > 44  # Twice as long as by chance.
    assert [play_out(world("CartPole-v1", limit))[2].success for limit in (3, 500)] == [True, False]


@pytest.mark.parametrize("parameters", [{"bins": 0}, {"bins": (2, 2)}, {"low": "x"}, {"low": 9}, {"names": "a,a,b,c"}])
def test_bad_bands_are_refused(parameters):
    with pytest.raises(AsprlError, match=f"^{next(iter(parameters))} "):
        world("CartPole-v1", **parameters)


def test_numpys_numbers_and_strings_are_accepted():
    Path("numbered.py").write_text("""
import numpy as np
from asprl import Outcome, State, World
class Numbered(World):
    max_steps, episodes, moves = np.prod((2, 2)), np.int32(3), tuple(np.array(["on", "stay"]))
    def reset(self, episode): return State(np.array(["x(0)"]), self.moves)
    def step(self, action): return Outcome(State(["x(1)"], self.moves), np.float32(-1), np.False_)
""")
    asprl("train", "numbered:Numbered", "--out", "run")
    assert [row["return"] for row in rows("run")] == ["-4.0"] * 3


class Ordered(ExactWorld):
    """It reads its facts by their position."""

    def starts(self, episode):
        return [(1, State(("x(0)", "a(5)"), ("go",)))]

    def outcomes(self, state, action):
        x = int(state.facts[0][2]) + 1
        return [(1, Outcome(State((f"x({x})", "a(5)"), ("go",)), -1, x >= 3, success=x == 3))]


def test_an_exact_world_gets_its_facts_back_in_the_order_that_it_wrote_them():
    assert check("none", Ordered(), exact=True).optimal_return == -3
