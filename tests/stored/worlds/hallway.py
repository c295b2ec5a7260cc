from asprl.environment.world import World
from asprl.records import Outcome, State


class Hallway(World):
    max_steps = 20

    def __init__(self, length=4):
        self.length = length

    def reset(self, episode):
        self.cell = episode.random().randrange(self.length)
        return self.state()

    def step(self, action):
        self.cell = max(0, self.cell + (1 if action == "right" else -1))
        won = self.cell == self.length
        return Outcome(self.state(), 10 if won else -1, terminated=won, success=won)

    def state(self):
        return State((f"at({self.cell})",), ("left", "right"))
