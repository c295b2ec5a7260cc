"""Looking through the wrappers of a Gymnasium environment, which is left as it is."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import pairwise
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import data_equivalence

_LEAVE_OBSERVATIONS = ("common", "rendering", "transform_reward", "stateful_reward", "transform_action")
"""Modules of gymnasium.wrappers."""
_COMPARED_STEPS = 50


class Recorder(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Lies under all other wrappers, and keeps what the task itself last said."""

    observation: Any = None
    reward = 0.0
    terminated = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        result = self.env.reset(seed=seed, options=options)
        self.observation = result[0]
        return result

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self.observation = result[0]
        self.reward = float(result[1])
        self.terminated = result[2]
        return result


def wrappers_of(env: Any) -> Iterator[Any]:
    """Yield the wrappers, outermost first."""
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env


def time_limits_of(env: Any) -> list[Any]:
    return [wrapper for wrapper in wrappers_of(env) if isinstance(wrapper, gymnasium.wrappers.TimeLimit)]


def shallow_copy(thing: Any) -> Any:
    """`copy.copy` takes several times as long."""
    twin = object.__new__(type(thing))
    twin.__dict__ = thing.__dict__.copy()
    return twin


def rewrapped(env: Any, task: Any) -> Any:
    """Return `task` inside shallow copies of the wrappers of `env`."""
    layers = [*map(shallow_copy, wrappers_of(env)), task]
    for outer, inner in pairwise(layers):
        outer.env = inner
    return layers[0]


def observation_wrappers(env: Any) -> str:
    """Name the wrappers that may change observations, if a short episode shows that one of them does."""
    trusted = [f"gymnasium.wrappers.{module}" for module in _LEAVE_OBSERVATIONS]
    suspects = [wrapper for wrapper in wrappers_of(env) if type(wrapper).__module__ not in trusted]
    if not suspects:
        return ""
    try:
        is_changed = _changes_observations(deepcopy(env))
    except Exception:  # An environment with a window or an open file cannot be copied, so go by its classes.
        is_changed = any(isinstance(wrapper, gymnasium.ObservationWrapper) for wrapper in suspects)
    return ", ".join(type(wrapper).__name__ for wrapper in suspects) if is_changed else ""


def _changes_observations(env: Any) -> bool:
    recorder = Recorder(env.unwrapped)
    env = rewrapped(env, recorder)
    env.action_space.seed(0)
    is_over = True
    for seed in range(_COMPARED_STEPS):
        if is_over:
            observation, _ = env.reset(seed=seed)
            is_over = False
        else:
            observation, _, terminated, truncated, _ = env.step(env.action_space.sample())
            is_over = terminated or truncated
        if not _is_same(observation, recorder.observation):
            return True
    return False


def _is_same(one: Any, other: Any) -> bool:
    """A number or an array is the same whatever its type."""
    return data_equivalence(one, other) if isinstance(other, dict | tuple) else np.array_equal(one, other)
