"""A Gymnasium environment with a Dict for its observations."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Boiler(gymnasium.Env):
    """Keep the level near 5. The valve fills faster while the pump runs."""

    observation_space = spaces.Dict(level=spaces.Box(0, 10, ()), pump=spaces.Dict(runs=spaces.Discrete(2)))
    action_space = spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.level = self.np_random.uniform(2, 8)
        return self.observe(), {}

    def observe(self):
        self.runs = int(self.np_random.integers(2))
        return {"level": np.array(self.level, np.float32), "pump": {"runs": self.runs}}

    def step(self, action):
        self.level = min(10, max(0, self.level - 0.7 + action * (1 + self.runs)))
        return self.observe(), -round(abs(self.level - 5), 1), False, False, {}


gymnasium.register("Boiler-v0", Boiler, max_episode_steps=10)
