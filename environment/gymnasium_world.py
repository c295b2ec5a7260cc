"""Any Gymnasium environment with discrete actions, given a way from observations to facts."""

from collections.abc import Iterable
from typing import Any

import gymnasium
from gymnasium.spaces import Discrete, MultiDiscrete, Tuple

from asprl.environment.world import World
from asprl.errors import AsprlError
from asprl.records import Episode, Outcome, State


class GymnasiumWorld(World):
    """Derive from this, set `id`, and override `facts`. Discrete observations need neither."""

    id: str
    actions: tuple[str, ...] = ()
    """An atom for each action, in order. The default is action(0), action(1) and so on."""

    def __init__(self, env: gymnasium.Env[Any, Any] | None = None) -> None:
        env = env or gymnasium.make(self.id)
        # The caller enforces the step limit, so that --max-steps can raise it.
        self.max_steps = (env.spec and env.spec.max_episode_steps) or 1000
        self.env: Any = env.env if isinstance(env, gymnasium.wrappers.TimeLimit) else env
        space = env.action_space
        if not isinstance(space, Discrete):
            raise AsprlError(f"{env.unwrapped} has no discrete actions.", "unknown_environment")
        codes = range(int(space.start), int(space.start + space.n))
        self.actions = tuple(self.actions) or tuple(f"action({code})" for code in codes)
        if len(self.actions) != len(codes):
            raise AsprlError(f"{type(self).__name__} names {len(self.actions)} actions, but has {len(codes)}.")
        self.codes = dict(zip(self.actions, codes, strict=True))

    def facts(self, observation: Any) -> Iterable[str]:
        if isinstance(self.env.observation_space, Discrete):
            return [f"observation({int(observation)})"]
        return [f"observation({index},{int(part)})" for index, part in enumerate(observation)]

    def succeeded(self, reward: float, terminated: bool) -> bool:
        """Say whether the step that ended an episode reached the goal."""
        return terminated and reward > 0

    def reset(self, episode: Episode) -> State:
        observation, _ = self.env.reset(seed=episode.entropy())
        return self.state(observation)

    def step(self, action: str) -> Outcome:
        observation, reward, terminated, truncated, _ = self.env.step(self.codes[action])
        return self.outcome(observation, float(reward), bool(terminated), bool(truncated))

    def state(self, observation: Any, terminated: bool = False) -> State:
        return State(tuple(self.facts(observation)), () if terminated else self.actions)

    def outcome(self, observation: Any, reward: float, terminated: bool, truncated: bool = False) -> Outcome:
        success = (terminated or truncated) and self.succeeded(reward, terminated)
        return Outcome(self.state(observation, terminated), reward, terminated, truncated, success)


def is_discrete(space: gymnasium.Space[Any]) -> bool:
    if isinstance(space, Tuple):
        return all(isinstance(part, Discrete) for part in space)
    return isinstance(space, Discrete) or (isinstance(space, MultiDiscrete) and len(space.shape) == 1)
