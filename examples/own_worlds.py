"""Two worlds in Python. From this folder: asprl train own_worlds:Corridor, or own_worlds:Pole."""

from asprl.environment.gymnasium_world import GymnasiumWorld
from asprl.environment.world import World
from asprl.records import Outcome, State


class Corridor(World):
    """Walk to cell 9."""

    max_steps = 50
    predicates = ("at/1", "left/0", "right/0")

    def reset(self, episode):
        self.cell = episode.random().randrange(9)
        return self.state()

    def step(self, action):
        self.cell = max(0, self.cell + (1 if action == "right" else -1))
        won = self.cell == 9
        return Outcome(self.state(), 10 if won else -1, terminated=won, success=won)

    def state(self):
        return State(facts=(f"at({self.cell})",), actions=("left", "right"))


class Pole(GymnasiumWorld):
    """CartPole, with its angle and spin cut into bands."""

    id = "CartPole-v1"
    actions = ("left", "right")
    episodes = 200

    def facts(self, observation):
        _, _, angle, spin = observation
        return [f"angle({round(angle * 25)})", f"spin({round(spin * 3)})"]

    def succeeded(self, reward, terminated):
        return not terminated
