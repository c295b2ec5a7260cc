"""A Gymnasium environment whose facts are the numbers of its observations."""

from collections.abc import Iterable
from typing import Any

from gymnasium.wrappers import OrderEnforcing, TimeLimit

from asprl.environment.builtin.observations import Reader
from asprl.environment.gymnasium_world import GymnasiumWorld, is_discrete
from asprl.environment.wrappers import rewrapped, shallow_copy, wrappers_of
from asprl.records import Episode, Outcome, Parameters, State

_SUCCEEDS_IF_TERMINATED = {"CartPoleEnv": False, "MountainCarEnv": True, "AcrobotEnv": True}


class Observed(GymnasiumWorld):
    def __init__(self, env: Any, parameters: Parameters) -> None:
        super().__init__(env)
        self.parameters = parameters
        self.reader = Reader(env.observation_space, parameters)
        self.action_predicates = ("action/1",)
        self.predicates = (*self.reader.predicates(), "action/1")
        task = type(env.unwrapped)
        is_classic = task.__module__.startswith("gymnasium.") and task.__name__ in _SUCCEEDS_IF_TERMINATED
        self.has_goal = is_classic or None
        self.can_fork = is_classic and all(type(wrapper) in (OrderEnforcing, TimeLimit) for wrapper in wrappers_of(env))

    def fork(self) -> "Observed":
        """Shallow copies do: a step of these tasks draws no chance, and replaces their state with a new one."""
        twin: Observed = shallow_copy(self)
        twin.env = rewrapped(self.env, shallow_copy(self.env.unwrapped))
        return twin

    def facts(self, observation: Any) -> Iterable[str]:
        return self.reader.facts(observation)

    def reset(self, episode: Episode) -> State:
        self._total = 0.0
        return super().reset(episode)

    def outcome(self, observation: Any, reward: float, terminated: bool, truncated: bool = False) -> Outcome:
        self._total += reward
        return super().outcome(observation, reward, terminated, truncated)

    def succeeded(self, reward: float, terminated: bool) -> bool:
        """Gymnasium has no one way of saying so: CartPole pays 1 even for the step at which the pole falls."""
        if is_discrete(self.env.observation_space):  # Naming its numbers changes no success.
            return super().succeeded(reward, terminated)
        if "is_success" in self.info:
            return bool(self.info["is_success"])
        if (kind := type(self.env.unwrapped).__name__) in _SUCCEEDS_IF_TERMINATED:
            return terminated == _SUCCEEDS_IF_TERMINATED[kind]
        if (threshold := getattr(self.env.unwrapped.spec, "reward_threshold", None)) is not None:
            return bool(self._total >= threshold)
        return super().succeeded(reward, terminated)
