"""Scorecards over real numbers, checked in plain Gymnasium through `load_policy`, and so through the solver."""

import sys
from math import inf
from random import Random

import clingo
import gymnasium
import numpy as np
import pytest
from numeric_worlds import STEPS, Crossed, Oven, Tanks

import asprl
from asprl.discovery.budget import Budget, Stopped
from asprl.discovery.continuous import search as continuous_search
from asprl.discovery.continuous.cards import ONE, Card, Condition, Line, chooser
from asprl.discovery.continuous.program import program_text
from asprl.discovery.continuous.pruning import shorter_cards
from asprl.discovery.continuous.samples import Sample
from asprl.discovery.continuous.search import ContinuousSearch
from asprl.environment.builtin.registered import open_registered, world_of
from asprl.errors import AsprlError
from asprl.experiments.discovering import scoring
from asprl.experiments.discovering.continuous import ObservedNumbers
from asprl.experiments.runs.folder import Run


@pytest.fixture(autouse=True)
def brief_scoring(monkeypatch):
    for name in "_MAIN_STEPS", "_SIDE_STEPS":
        monkeypatch.setattr(scoring, name, 300)


def numbers_of(env):
    return ObservedNumbers(world_of(env, {}, "world"), "world")


def mean_return(folder, env, episodes=20):
    total = 0.0
    with asprl.load_policy(folder, env=env) as policy:
        for seed in range(episodes):
            observation, _ = env.reset(seed=seed)
            policy.reset(seed)
            terminated = truncated = False
            while not (terminated or truncated):
                observation, reward, terminated, truncated, _ = env.step(policy.act(observation))
                total += reward
    return total / episodes


def test_bands_are_as_fine_as_the_policy_needs_and_idle_numbers_are_left_out(tmp_path):
    found = asprl.discover("numeric_worlds:Oven", tmp_path / "run", workers=1)
    assert (found.ending, found.held_out.fallback_share) == ("done", 0)
    assert found.rules <= 3 and "noise" not in found.program
    assert "band_width" in Run(tmp_path / "run").world.parameters
    assert mean_return(tmp_path / "run", Oven()) > STEPS - 0.5 > 1.5 * found.control.mean_return


def test_one_line_serves_an_array_of_any_length(tmp_path):
    found = asprl.discover("numeric_worlds:Tanks", tmp_path / "run", workers=1, vary={"tanks": [2, 3]})
    assert found.held_out.mean_return > STEPS - 0.5
    assert mean_return(tmp_path / "run", Tanks(tanks=7)) > STEPS - 0.5


def test_the_users_bands_are_kept(tmp_path):
    asprl.discover("numeric_worlds:Tanks", tmp_path / "run", workers=1, set={"bins": 50, "low": 0, "high": 1})
    assert Run(tmp_path / "run").world.parameters == {"bins": 50, "low": 0, "high": 1}
    assert mean_return(tmp_path / "run", Tanks()) > STEPS - 0.5


def test_a_kind_of_state_gets_a_condition(monkeypatch):
    with_condition = [outlook for outlook in continuous_search._OUTLOOKS if outlook.adds_condition]
    monkeypatch.setattr(continuous_search, "_OUTLOOKS", with_condition)  # The other rounds would only take time.
    search = ContinuousSearch([numbers_of(Crossed())], 0, Budget(), lambda note: None)
    search.run()
    assert search.is_flawless and search.best.conditions


def test_the_number_of_cores_changes_nothing():
    searches = [ContinuousSearch([numbers_of(Tanks())], 1, Budget(cores=cores), lambda note: None) for cores in (1, 3)]
    for search in searches:
        search.run()
    assert searches[0].best.lines
    assert (searches[0].best, searches[0].steps) == (searches[1].best, searches[1].steps)


def test_a_stop_keeps_the_best_so_far(tmp_path):
    def stop(note):
        if note.startswith("simplifying"):
            raise Stopped("interrupt")

    found = asprl.discover("numeric_worlds:Tanks", tmp_path / "run", workers=1, progress=stop)
    assert found.ending == "interrupt"
    assert mean_return(tmp_path / "run", Tanks()) > STEPS - 0.5


def test_the_program_takes_the_actions_that_the_search_played():
    """The points leave no ties, and each kind of condition decides some states."""
    points = {
        Line((0,), (0,)): 16,
        Line((1,), (ONE,)): 1,
        Line((1,), (0,), Condition(1, 1, 1)): 48,
        Line((0,), (ONE,), Condition(0, low=3)): -80,
        Line((0,), (1,), Condition(0, high=-2)): 40,
    }
    card = Card.of(points, (0.01, None))
    choose = chooser(card, 2, Random(0))
    program = program_text(card, numbers_of(Crossed()))
    for error, mode in np.ndindex(11, 3):
        control = clingo.Control(["--warn=none"])
        control.add(f"{program} error({error - 5}). mode({mode}). action(5;6).")
        control.ground()
        scores = [0, 0]
        for atom in control.symbolic_atoms.by_signature("cPoints", 3):
            action, worth, _ = atom.symbol.arguments
            scores[action.arguments[0].number - 5] += worth.number
        assert choose([error - 5, mode]) == np.argmax(scores)


def test_a_dropped_line_leaves_its_work_to_one_like_it():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, 500))
    states = np.column_stack([first, first + 0.01 * rng.normal(size=500), second])
    card = Card.of({Line((1,), (number,)): 1.0 for number in range(3)})
    sample = Sample(states, states, 2, rng)
    sample.states[:, 1] = sample.states[:, 0]
    *_, two_lines, _ = shorter_cards(card, sample)
    twin, other = two_lines.points
    assert twin / other == pytest.approx(2, rel=0.02)


def test_numbers_without_an_end_do_not_stop_the_search():
    class Wild(Tanks):
        def __init__(self):
            super().__init__()
            self.observation_space["odd"] = gymnasium.spaces.Box(-inf, inf, (2,))

        def observation(self):
            return super().observation() | {"odd": [np.nan, inf if self.steps % 2 else 0.5]}

    search = ContinuousSearch([numbers_of(Wild())], 0, Budget(), lambda note: None)
    search.run()
    assert search.is_flawless


def test_an_error_in_the_world_is_blamed_on_it():
    class Leaky(Tanks):
        def step(self, action):
            raise RuntimeError("a leak")

    with pytest.raises(AsprlError, match=r"The world world failed.*RuntimeError: a leak"):
        ContinuousSearch([numbers_of(Leaky())], 0, Budget(cores=2), lambda note: None).run()


def test_a_missing_box2d_is_named(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("gymnasium.envs.box2d")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "Box2D", None)
    with pytest.raises(AsprlError, match=r"Cannot open LunarLander-v3: Box2D is not installed.*pip install"):
        open_registered("LunarLander-v3", {})
