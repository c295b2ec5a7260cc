import json
import pickle
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from asprl.errors import AsprlError
from asprl.experiments.gymnasium_env import AbstractEnv
from asprl.experiments.settings import Wiring


@pytest.mark.parametrize("remote", [False, True])
def test_it_passes_gymnasiums_own_checks(remote, environment, abstraction):
    wiring = Wiring(environment_at=environment.endpoint, abstraction_at=abstraction.endpoint) if remote else Wiring()
    with AbstractEnv("blocks:4", wiring=wiring, render_mode="rgb_array") as env:
        check_env(env, skip_close_check=True)


def play(env, seed):
    observation, info = env.reset(seed=seed)
    seen, ended = {}, False
    while not ended:
        offered = {env.labels.actions[i]: i for i in np.flatnonzero(info["action_mask"])}
        seen[info["label"], *offered] = observation
        action = offered.get("move(next,top)", offered.get("move(bad,table)"))
        observation, _, terminated, truncated, info = env.step(action)
        ended = terminated or truncated
    assert info["is_success"]
    return seen


@pytest.mark.parametrize("labels", [None, "labels.json"])
def test_a_training_copy_and_a_test_copy_have_one_numbering(labels):
    with AbstractEnv("blocks:6", labels=labels) as one, AbstractEnv("blocks:9", labels=labels) as other:
        meanings = {pair for seed in range(6) for env in (one, other) for pair in play(env, seed).items()}
    assert len(meanings) == len(dict(meanings)) == len({index for _, index in meanings}) > 3


def test_copies_in_other_processes_have_one_numbering():
    make = partial(AbstractEnv, "blocks:5", states=64, actions=8)
    envs = gymnasium.vector.AsyncVectorEnv([make] * 2, context="spawn")
    envs.action_space.seed(0)
    observations, info = envs.reset(seed=1)
    meanings = set()
    for _ in range(60):
        meanings |= set(zip(observations, info["label"], strict=True))
        observations, *_, info = envs.step(envs.action_space.sample())
    # Stable-Baselines3 asks its subprocesses for this method, which pickles the environment with it.
    assert len(envs.call("__getattribute__", "action_masks")[0]()) == 8
    envs.close()
    assert len(meanings) == len(dict(meanings)) > 3


def test_the_labels_of_another_abstraction_and_a_full_table_are_errors():
    with AbstractEnv("blocks:6", labels="labels.json", states=2) as env, pytest.raises(AsprlError, match="`states=`"):
        play(env, 0)
    with pytest.raises(AsprlError, match="another abstraction"):
        AbstractEnv("blocks:3", "blocks-otterlo", labels="labels.json")


def test_a_pickled_copy_goes_on_from_the_same_step():
    with AbstractEnv("vacuum", set={"rooms": 9}, render_mode="ansi") as env:
        env.reset(seed=3)
        env.step(0)
        with pickle.loads(pickle.dumps(env)) as copy:
            for action in (1, 9, 2, 0, 1):
                assert copy.step(action)[:4] == env.step(action)[:4]
                assert copy.render() == env.render()
        assert "@" in env.render()


@pytest.fixture
def move(monkeypatch):
    """Returns what takes the test to another machine."""
    return lambda machine: monkeypatch.setenv("XDG_STATE_HOME", str(Path(machine).absolute()))


def saved_model(**options):
    """Return a model's spaces, pickled as Stable-Baselines3 does, and the labels that it learnt with."""
    with AbstractEnv("blocks:7", **options) as env:
        for seed in range(5):
            play(env, seed)
        return pickle.dumps((env.observation_space, env.action_space)), env.labels


@pytest.mark.parametrize("is_made_first", [False, True])
def test_a_model_brings_its_labels_to_another_machine(is_made_first, move):
    model, labels = saved_model(states=16, actions=6)
    move("server")
    early = AbstractEnv("blocks:2", states=16, actions=6) if is_made_first else None
    spaces = pickle.loads(model)
    with early or AbstractEnv("blocks:2", states=16, actions=6) as env:
        assert spaces == (env.observation_space, env.action_space)
        play(env, 9)
        assert env.labels.indices().items() >= labels.indices().items()


def test_a_model_is_refused_where_its_indices_mean_something_else(move):
    model, labels = saved_model()
    move("server")
    saved_model()
    [table] = Path("server").rglob("*.json")
    theirs = table.read_text().replace("move(next,top)", "another")
    table.write_text(theirs)
    with pytest.raises(AsprlError, match=r"would misread .*another.*XDG_STATE_HOME"):
        pickle.loads(model)
    assert table.read_text() == theirs
    move("empty folder")
    assert pickle.loads(model)[0].numbering.labels() == labels


def test_a_model_with_a_file_of_its_own_fits_only_with_that_file():
    model, _ = saved_model(labels="old.json")
    Path("old.json").rename("moved.json")
    Path("other.json").write_text(Path("moved.json").read_text().replace("move(next,top)", "another"))
    for file, fits in (("moved.json", True), ("forgotten.json", False), ("other.json", False)):
        with AbstractEnv("blocks:4", labels=file) as env:
            assert (pickle.loads(model)[0] == env.observation_space) == fits


@pytest.mark.parametrize(("size", "capacities"), [(7, {"states": 16, "actions": 6}), (4, {}), (15, {})])
def test_bare_weights_meet_the_same_indices_on_another_machine(size, capacities, move):
    _, labels = saved_model(**capacities)
    move("server")
    with AbstractEnv(f"blocks:{size}", **capacities) as env:
        for seed in range(90, 95):
            play(env, seed)
        assert len(env.labels.indices().keys() & labels.indices().keys()) > 8
        assert env.labels.clash_with(labels) is None


def test_a_table_that_was_numbered_in_the_order_of_meeting_keeps_its_indices():
    _, labels = saved_model()
    dense = {kind: [label for label in getattr(labels, kind) if label] for kind in ("states", "actions")}
    Path("labels.json").write_text(json.dumps({"abstraction": labels.abstraction, **dense}))
    _, kept = saved_model(labels="labels.json")
    assert (kept.states, kept.actions) == (dense["states"], dense["actions"])
    with AbstractEnv("blocks:4", labels="labels.json") as env:
        assert env.observation_space == gymnasium.spaces.Discrete(1024)


def test_what_is_not_in_the_action_space_is_refused_and_takes_no_step():
    with AbstractEnv("blocks:6") as env:
        env.reset(seed=0)
        copy = pickle.loads(pickle.dumps(env))
        for action in (999, 16, -1, 1.5, float("nan"), float("inf"), "1", "move(a,b)", None, [1], np.array([0, 1])):
            with pytest.raises(AsprlError, match=r"not an action\. Give a whole number from 0 to 15"):
                env.step(action)
        assert env.step(np.array(15))[:4] == copy.step(15)[:4]


@pytest.mark.parametrize("capacity", [{"states": 0}, {"actions": -1}, {"states": 2.5}])
def test_a_capacity_is_a_positive_whole_number(capacity):
    with pytest.raises(AsprlError, match="must be a whole number"):
        AbstractEnv("blocks:3", **capacity)


def test_a_model_is_saved_even_if_its_file_was_damaged():
    with AbstractEnv("blocks:4", labels="labels.json") as env:
        play(env, 0)
        Path("labels.json").write_text("{")
        assert b"move(next,top)" in pickle.dumps(env.action_space)
