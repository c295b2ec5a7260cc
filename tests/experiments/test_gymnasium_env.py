import pickle
from functools import partial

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
