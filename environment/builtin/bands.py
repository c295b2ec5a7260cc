"""Continuous Gymnasium observations, cut into bands.

Facts: observation(I,Band) for the I-th number, or Name(Band) with `names`. Bands count from 0.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable
from math import atanh
from typing import Any

import numpy as np
from gymnasium.spaces import flatten, flatten_space
from gymnasium.wrappers import OrderEnforcing, TimeLimit

from asprl.environment.gymnasium_world import GymnasiumWorld
from asprl.environment.wrappers import rewrapped, shallow_copy, wrappers_of
from asprl.errors import AsprlError
from asprl.records import Episode, Outcome, Parameters, State

PARAMETERS = ("bins", "low", "high", "names")
MAX_NUMBERS = 1000
MAX_BINS = 10_000
_CELLS = 1500
"""By default, the bands cut the whole space into about this many cells."""
_MOST_DEFAULT_BINS = 16
_UNBOUNDED = 1e30
_SUCCEEDS_IF_TERMINATED = {"CartPoleEnv": False, "MountainCarEnv": True, "AcrobotEnv": True}


class Banded(GymnasiumWorld):
    def __init__(self, env: Any, parameters: Parameters) -> None:
        super().__init__(env)
        space: Any = flatten_space(env.observation_space)
        if (count := len(space.low)) > MAX_NUMBERS:
            raise AsprlError(
                f"An observation of {env.unwrapped} has {count:,} numbers, and bands take up to {MAX_NUMBERS:,}. "
                "Turn it into facts in a subclass of asprl.environment.gymnasium_world.GymnasiumWorld.",
                "unknown_environment",
            )
        usual = min(max(2, 2 * round(_CELLS ** (1 / count) / 2)), _MOST_DEFAULT_BINS)  # Even, so that 0 is an edge.
        bins = _for_each(parameters, "bins", [usual] * count, int)
        lows = _for_each(parameters, "low", space.low.tolist(), int | float)
        highs = _for_each(parameters, "high", space.high.tolist(), int | float)
        self._edges = list(map(_edges, bins, lows, highs))
        names = _names(parameters, count)
        self._heads = [f"{name}(" for name in names] or [f"observation({index}," for index in range(count)]
        self.action_predicates = ("action/1",)
        self.predicates = (*([f"{name}/1" for name in names] or ["observation/2"]), "action/1")
        task, wrappers = type(env.unwrapped), wrappers_of(env)
        is_classic = task.__module__.startswith("gymnasium.") and task.__name__ in _SUCCEEDS_IF_TERMINATED
        self.has_goal = is_classic or None
        self.can_fork = is_classic and all(type(wrapper) in (OrderEnforcing, TimeLimit) for wrapper in wrappers)

    def fork(self) -> "Banded":
        """Shallow copies do: a step of these tasks draws no chance, and replaces their state with a new one."""
        twin: Banded = shallow_copy(self)
        twin.env = rewrapped(self.env, shallow_copy(self.env.unwrapped))
        return twin

    def facts(self, observation: Any) -> Iterable[str]:
        numbers = np.asarray(flatten(self.env.observation_space, observation)).tolist()
        bands = map(bisect_right, self._edges, numbers)
        return [f"{head}{band})" for head, band in zip(self._heads, bands, strict=True)]

    def reset(self, episode: Episode) -> State:
        self._total = 0.0
        return super().reset(episode)

    def outcome(self, observation: Any, reward: float, terminated: bool, truncated: bool = False) -> Outcome:
        self._total += reward
        return super().outcome(observation, reward, terminated, truncated)

    def succeeded(self, reward: float, terminated: bool) -> bool:
        """Gymnasium has no one way of saying so: CartPole pays 1 even for the step at which the pole falls."""
        if "is_success" in self.info:
            return bool(self.info["is_success"])
        if (kind := type(self.env.unwrapped).__name__) in _SUCCEEDS_IF_TERMINATED:
            return terminated == _SUCCEEDS_IF_TERMINATED[kind]
        if (threshold := getattr(self.env.unwrapped.spec, "reward_threshold", None)) is not None:
            return bool(self._total >= threshold)
        return super().succeeded(reward, terminated)


def _edges(bins: int, low: float, high: float) -> list[float]:
    """Bands are equally wide between bounds. Without one, they widen away from the other, or from 0."""
    if not 1 <= bins <= MAX_BINS:
        raise AsprlError(f"bins must be from 1 to {MAX_BINS:,}, not {bins}.")
    if low > high:
        raise AsprlError(f"low cannot be above high, as {low:g} is above {high:g}.")
    shares = [step / bins for step in range(1, bins)]
    if low > -_UNBOUNDED and high < _UNBOUNDED:
        return [low + share * (high - low) for share in shares]
    if low > -_UNBOUNDED:
        return [low + share / (1 - share) for share in shares]
    if high < _UNBOUNDED:
        return [high - (1 - share) / share for share in shares]
    return [atanh(2 * share - 1) for share in shares]


def _for_each(parameters: Parameters, key: str, defaults: list[Any], kind: Any) -> list[Any]:
    """Return a value for each number of the observation. One value stands for all, and None for the default."""
    given = parameters.get(key)
    values = given if isinstance(given, tuple) else (given,) * len(defaults)
    if len(values) != len(defaults) or not all(value is None or isinstance(value, kind) for value in values):
        noun = "whole number" if kind is int else "number"
        raise AsprlError(f"{key} must be one {noun}, or a list of {len(defaults)}, not {given!r}.")
    return [default if value is None else value for value, default in zip(values, defaults, strict=True)]


def _names(parameters: Parameters, count: int) -> list[str]:
    if (given := parameters.get("names")) is None:
        return []
    names = [str(name).strip() for name in (given if isinstance(given, tuple) else str(given).split(","))]
    usable = {name for name in names if re.fullmatch(r"[a-z][A-Za-z0-9_]*", name)} - {"not", "action", "admissible"}
    if not len(names) == len(usable) == count:
        raise AsprlError(f"names must be {count} different names that start in lower case, like a,b, not {given!r}.")
    return names
