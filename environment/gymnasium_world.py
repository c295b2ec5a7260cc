"""Any Gymnasium environment with discrete actions, given a way from observations to facts."""

from collections.abc import Iterable
from typing import Any

import gymnasium
from gymnasium.spaces import Discrete, MultiDiscrete, Tuple

from asprl.environment.world import World
from asprl.environment.wrappers import time_limits_of
from asprl.errors import AsprlError
from asprl.records import Episode, Outcome, State

_TAKE_ANY_SEED = ("gymnasium.envs.toy_text.", "minigrid.")


class GymnasiumWorld(World):
    """Derive from this, set `id`, and override `facts`. Discrete observations need neither."""

    id: str
    actions: tuple[str, ...] = ()
    """An atom for each action, in order. The default is action(0), action(1) and so on."""
    max_steps = 0
    """By default the environment's own limit, or else 1,000."""

    def __init__(self, env: gymnasium.Env[Any, Any] | None = None, **keywords: Any) -> None:
        """`keywords` go to `gymnasium.make`."""
        self.env: Any = env or gymnasium.make(self.id, **keywords)
        own_limit = min((wrapper._max_episode_steps for wrapper in time_limits_of(self.env)), default=1000)
        self.max_steps = self.max_steps or own_limit
        space = self.env.action_space
        if not isinstance(space, Discrete):
            raise AsprlError(f"{self.env.unwrapped} has no discrete actions.", "unknown_environment")
        codes = range(int(space.start), int(space.start + space.n))
        self.actions = tuple(map(str, self.actions)) or tuple(f"action({code})" for code in codes)
        if len(self.actions) != len(codes):
            raise AsprlError(f"{type(self).__name__} names {len(self.actions)} actions, but has {len(codes)}.")
        self.codes = dict(zip(self.actions, codes, strict=True))
        self._takes_any_seed = type(self.env.unwrapped).__module__.startswith(_TAKE_ANY_SEED)

    def facts(self, observation: Any) -> Iterable[str]:
        if isinstance(self.env.observation_space, Discrete):
            return [f"observation({int(observation)})"]
        return [f"observation({index},{int(part)})" for index, part in enumerate(observation)]

    def succeeded(self, reward: float, terminated: bool) -> bool:
        """Say whether the step that ended an episode, perhaps at the step limit, reached the goal."""
        return terminated and reward > 0

    def reset(self, episode: Episode) -> State:
        return self.state(self.first_observation(episode))

    def first_observation(self, episode: Episode) -> Any:
        """Reset the environment."""
        for wrapper in time_limits_of(self.env):
            wrapper._max_episode_steps = self.max_steps
        observation, _ = self.env.reset(seed=episode.entropy() if self._takes_any_seed else episode.small_seed())
        self._steps = 0
        return observation

    def step(self, action: str) -> Outcome:
        observation, reward, terminated, truncated, self.info = self.env.step(self.codes[action])
        self._steps += 1
        truncated = not terminated and (truncated or self._steps >= self.max_steps)
        return self.outcome(observation, float(reward), bool(terminated), bool(truncated))

    def state(self, observation: Any, terminated: bool = False) -> State:
        return State(tuple(self.facts(observation)), () if terminated else self.actions)

    def outcome(self, observation: Any, reward: float, terminated: bool, truncated: bool = False) -> Outcome:
        success = (terminated or truncated) and bool(self.succeeded(reward, terminated))
        return Outcome(self.state(observation, terminated), reward, terminated, truncated, success)


def is_discrete(space: gymnasium.Space[Any]) -> bool:
    if isinstance(space, Tuple):
        return all(isinstance(part, Discrete) for part in space)
    return isinstance(space, Discrete) or (isinstance(space, MultiDiscrete) and len(space.shape) == 1)
