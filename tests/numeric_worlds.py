"""Small Gymnasium environments with real numbers, in which a good policy earns 1 at every step."""

import gymnasium
import numpy as np
from gymnasium import spaces

STEPS = 12


def real(*shape):
    return spaces.Box(-np.inf, np.inf, shape, np.float64)


class Oven(gymnasium.Env):
    """The heat has to stay near a target. Both are far from 0, and change by hundredths."""

    observation_space = spaces.Dict({"heat": real(), "target": real(), "noise": real()})
    action_space = spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.heat = self.target = self.np_random.uniform(2.8, 3.2)
        self.steps = 0
        return self.observation(), {}

    def observation(self):
        return {"heat": self.heat, "target": self.target, "noise": 1000 * self.np_random.random()}

    def change(self, action):
        return 0.02 if action == 6 else -0.02

    def step(self, action):
        self.heat += self.change(action) + 0.02 * (self.np_random.random() - 0.5)
        self.steps += 1
        is_lost = abs(self.heat - self.target) > 0.05
        return self.observation(), float(not is_lost), is_lost, self.steps == STEPS, {}


class Crossed(Oven):
    """In one of three modes the switch works the other way round, so that no sum of factors will do."""

    observation_space = spaces.Dict({"error": real(), "mode": spaces.Discrete(3)})

    def observation(self):
        self.mode = int(3 * self.np_random.random())
        return {"error": self.heat - self.target, "mode": self.mode}

    def change(self, action):
        return super().change(action) * (-1 if self.mode == 1 else 1)


class Tanks(gymnasium.Env):
    """Emptying a tank pays if it is nearly the fullest."""

    def __init__(self, tanks=3):
        self.observation_space = spaces.Dict({"level": real(tanks)})
        self.action_space = spaces.Discrete(tanks)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.observation(), {}

    def observation(self):
        self.levels = self.np_random.random(self.action_space.n)
        return {"level": self.levels}

    def step(self, action):
        reward = float(self.levels[action] > self.levels.max() - 0.05)
        self.steps += 1
        return self.observation(), reward, False, self.steps == STEPS, {}
