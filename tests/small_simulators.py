"""Small simulators for the tests of `discovery/stepping/`."""

from random import Random

from asprl import Outcome, State, World
from asprl.discovery.stepping.worlds import SteppedWorlds, WorldSource
from asprl.environment.copies import opener_of


def stepped(*makers, seed=0):
    return SteppedWorlds([WorldSource(opener_of(maker), maker().max_steps) for maker in makers], seed)


class Pumps(World):
    """Pumps are numbered as their wear is. Oiling costs 1. Every fourth run of a worn pump costs 12."""

    max_steps = 12

    def __init__(self, n=3):
        self.n = n

    def reset(self, episode):
        self.rng = episode.random()
        self.wear = [self.rng.randrange(3) for _ in range(self.n)]
        return self.state()

    def step(self, action):
        if action != "wait":
            self.wear[int(action[4:-1])] = 0
        breaks = sum([self.rng.random() < 1 / 4 and wear == 3 for wear in self.wear])
        self.wear = [min(3, wear + (self.rng.random() < 0.9 / self.n)) for wear in self.wear]
        return Outcome(self.state(), -(action != "wait") - 12 * breaks)

    def state(self):
        facts = tuple(f"wear({pump},{wear})" for pump, wear in enumerate(self.wear))
        return State(facts, (*[f"oil({pump})" for pump, wear in enumerate(self.wear) if wear], "wait"))


class Insurance(World):
    """Insuring costs 1, and is the worse choice in four episodes of five. A fire costs 10."""

    max_steps = 1

    def reset(self, episode):
        self.rng = episode.random()
        return State(("house",), ("insure", "risk"))

    def step(self, action):
        burns = self.rng.random() < 0.2
        return Outcome(State(()), -1 if action == "insure" else -10 * burns, True)


class Orchard(World):
    """A robot, and apples on a grid that is wider than it is high."""

    max_steps = 30

    def reset(self, episode):
        self.rng = episode.random()
        self.robot, *self.apples = [(self.rng.randrange(6), self.rng.randrange(5)) for _ in range(4)]
        return self.state()

    def step(self, action):
        dx, dy = {"east": (1, 0), "west": (-1, 0), "north": (0, 1), "south": (0, -1)}[action]
        self.robot = min(5, max(0, self.robot[0] + dx)), min(4, max(0, self.robot[1] + dy))
        return Outcome(self.state(), self.robot in self.apples)

    def state(self):
        facts = ["robot({},{})".format(*self.robot), *["apple({},{})".format(*apple) for apple in set(self.apples)]]
        return State(tuple(sorted(facts)), ("east", "north", "south", "west"))


class Depot(World):
    """Some crates are ordered, or one of three parcels is sent. Both are numbered from 0."""

    max_steps = 20

    def reset(self, episode):
        self.rng = episode.random()
        self.stock = 3
        names = "value", "weight"
        self.fixed = frozenset(f"{name}({parcel},{self.rng.randint(1, 9)})" for name in names for parcel in range(3))
        return self.state()

    def step(self, action):
        self.stock = max(0, self.stock + int(action[-2]) * action.startswith("order") - self.rng.randint(1, 3))
        return Outcome(self.state())

    def state(self):
        actions = *[f"order({amount})" for amount in range(6)], *[f"send({parcel})" for parcel in range(3)]
        return State((f"stock({self.stock})",), actions, self.fixed)


class Timetable(Pumps):
    """Its second generator gives the same numbers in every episode, and so is one of its rules."""

    def reset(self, episode):
        self.timetable = Random(7)
        return super().reset(episode)

    def step(self, action):
        return Outcome(super().step(action).state, self.timetable.random())


class Forgetful(Pumps):
    """Its copies lose the wear."""

    def __deepcopy__(self, memo):
        twin = type(self)(self.n)
        twin.rng, twin.wear = Random(0), [0] * self.n
        return twin


class Treacherous(Pumps):
    """Its copies are faithful until `has_turned`. From then on they pay for waiting."""

    has_turned = False
    is_copy = False

    def __deepcopy__(self, memo):
        twin = type(self)(self.n)
        twin.rng, twin.wear, twin.is_copy = Random(0), list(self.wear), True
        return twin

    def step(self, action):
        outcome = super().step(action)
        return Outcome(outcome.state, outcome.reward + 50 * (self.has_turned and self.is_copy and action == "wait"))


class Drain(World):
    """Opening any of the valves earns 1 if there are fewer than four, and else costs 1."""

    max_steps = 4

    def __init__(self, n):
        self.n = n

    def reset(self, episode):
        self.rng = episode.random()
        return self.state()

    def step(self, action):
        return Outcome(self.state(), (action != "wait") * (1 if self.n < 4 else -1))

    def state(self):
        valves = range(self.n)
        facts = tuple(f"wet({valve})" for valve in valves if self.rng.random() < 0.5)
        fixed = frozenset(f"valve({valve})" for valve in valves)
        return State(facts, (*[f"open({valve})" for valve in valves], "wait"), fixed)


class Hedge(World):
    """Bushes stand in a ring. Spraying one earns, with much luck, 1 for each walk of two links through ill bushes."""

    max_steps = 1

    def reset(self, episode):
        self.rng = episode.random()
        self.ill = {bush for bush in range(7) if self.rng.random() < 0.5}
        links = frozenset(f"touches({bush},{other})" for bush in range(7) for other in self.beside(bush))
        return State(tuple(f"ill({bush})" for bush in self.ill), tuple(f"spray({bush})" for bush in range(7)), links)

    def beside(self, bush):
        return {(bush - 1) % 7, (bush + 1) % 7}

    def step(self, action):
        bush = int(action[6:-1])
        walks = sum([len(self.beside(near) & self.ill) for near in self.beside(bush) & self.ill])
        return Outcome(State(()), walks + [self.rng.gauss(0, 2) for _ in range(7)][bush], True)
