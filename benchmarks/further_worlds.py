"""Simulators that discovery was not developed on, for `simulators.py`. The third is cache.lp."""

from typing import ClassVar

import gymnasium
from gymnasium.spaces import Dict, Discrete

from asprl import Outcome, State, World


class Workshop(World):
    """One mechanic serves n queues. A waiting job costs its queue's price a step, and some queues' jobs go faster."""

    max_steps = 40

    def __init__(self, n=3):
        self.queues = [f"q{number}" for number in range(n)]

    def reset(self, episode):
        self.rng = episode.random()
        self.price = {queue: self.rng.randint(1, 5) for queue in self.queues}
        self.speed = {queue: self.rng.choice((2, 5, 9)) for queue in self.queues}
        self.jobs = {queue: self.rng.randrange(4) for queue in self.queues}
        return self.state()

    def step(self, action):
        luck = self.rng.randrange(10)
        for queue in self.queues:
            self.jobs[queue] -= action == f"serve({queue})" and luck < self.speed[queue]
            self.jobs[queue] += self.rng.random() < 0.4 / len(self.queues)
        return Outcome(self.state(), -sum(self.price[queue] * self.jobs[queue] for queue in self.queues))

    def state(self):
        numbers = {"price": self.price, "speed": self.speed, "jobs": self.jobs}
        facts = [f"{name}({queue},{own[queue]})" for name, own in numbers.items() for queue in self.queues]
        return State(tuple(facts), (*[f"serve({queue})" for queue in self.queues if self.jobs[queue]], "rest"))


class Seats(gymnasium.Env):
    """Ten seats are sold over 30 days. Each day, one customer offers a fare, which action 1 accepts."""

    FARES: ClassVar = {10: 0.5, 25: 0.3, 60: 0.2}
    action_space = Discrete(2)
    observation_space = Dict(days=Discrete(31), seats=Discrete(11), fare=Discrete(61))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.days, self.seats = 30, 10
        return self.next_customer(), {}

    def step(self, accepts):
        earned = float(self.fare * accepts)
        self.seats -= int(accepts)
        self.days -= 1
        return self.next_customer(), earned, not (self.days and self.seats), False, {}

    def next_customer(self):
        self.fare = int(self.np_random.choice(list(self.FARES), p=list(self.FARES.values())))
        return {"days": self.days, "seats": self.seats, "fare": self.fare}
