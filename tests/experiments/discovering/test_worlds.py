"""Discovery in worlds that are not PDDL."""

from pathlib import Path

import pytest
from support import IN_PROCESS, asprl, learn

from asprl import Outcome, State, World
from asprl.experiments.checking import check
from asprl.experiments.discovering import discover
from asprl.experiments.evaluation import evaluate
from asprl.experiments.settings import Wiring


class Coins(World):
    """It has no goal and no end, nested terms, and a new coin by chance."""

    max_steps = 40

    def __init__(self, size=3):
        self.size = size

    def reset(self, episode):
        self.rng, self.robot = episode.random(), (0, 0)
        return self.with_new_coin()

    def with_new_coin(self):
        cells = [(x, y) for x in range(self.size) for y in range(self.size)]
        self.coin = self.rng.choice([cell for cell in cells if cell != self.robot])
        return self.state()

    def state(self):
        facts = ("robot(pos({},{}))".format(*self.robot), "item(coin,pos({},{}))".format(*self.coin))
        return State(facts, ("go(n)", "go(s)", "go(e)", "go(w)"))

    def step(self, action):
        offset = {"n": (0, -1), "s": (0, 1), "e": (1, 0), "w": (-1, 0)}[action[3]]
        self.robot = tuple(min(max(at + by, 0), self.size - 1) for at, by in zip(self.robot, offset, strict=True))
        return Outcome(self.with_new_coin(), 1) if self.robot == self.coin else Outcome(self.state())


class Rooms(World):
    """A tree of rooms. Actions name only where they go, goal/1 names a room, and nothing is called success."""

    def __init__(self, size=6):
        self.size = size

    def reset(self, episode):
        rng = episode.random()
        rooms = rng.sample([f"r{i}" for i in range(self.size)], self.size)
        pairs = [(room, rng.choice(rooms[max(0, i - 2) : i])) for i, room in enumerate(rooms) if i]
        self.doors = sorted([*pairs, *(pair[::-1] for pair in pairs)])
        self.room, self.goal = rng.sample(rooms, 2)
        return self.state()

    def state(self):
        actions = tuple(f"walk({b})" for a, b in self.doors if a == self.room != self.goal)
        fixed = frozenset([f"goal({self.goal})", *(f"door({a},{b})" for a, b in self.doors)])
        return State((f"in({self.room})",), actions, fixed)

    def step(self, action):
        self.room = action[5:-1]
        return Outcome(self.state(), -1, self.room == self.goal)


@pytest.mark.parametrize(
    ("small", "large", "parameters"),
    [("blocks:5", "blocks:20", {}), ("blocks-any:5", "blocks-any:20", {}), ("vacuum", "vacuum", {"rooms": 8})],
)
def test_it_does_as_well_as_the_hand_written_abstraction(small, large, parameters):
    found = discover(small, "found", workers=1)
    assert check("found/abstraction.lp", small, states=100, verdict=False).findings == []
    assert found.rules <= 4
    learn("written", small)
    ours, theirs = (evaluate(run, large, 150, IN_PROCESS, set=parameters) for run in ("found", "written"))
    assert ours.success_rate == 1
    assert ours.mean_return > theirs.mean_return - 1


def test_without_a_goal_it_follows_the_rewards():
    found = discover(Coins(), "run")
    assert not found.has_goal and "Goal" not in str(found)
    # Two cells of an 8 by 8 grid are 5.3 steps apart on average, and an unfinished way is lost.
    assert 6 < evaluate("run", Coins(8), 50).mean_return < 8


def test_it_finds_paths_where_actions_do_not_say_where_they_start():
    assert "toward(" in discover(Rooms(), "run").program
    assert evaluate("run", Rooms(40), 30).mean_return > -15


def test_a_vector_of_numbers_is_read_by_thresholds():
    discover("CliffWalking-v1", "run")
    assert evaluate("run", episodes=1, wiring=IN_PROCESS).mean_return == -13


def test_a_server_with_chance_is_explored_by_acting(serve):
    wiring = Wiring(environment_at=serve("environment").endpoint)
    found = discover("vacuum", "run", set={"rooms": 4}, wiring=wiring)
    assert found.rules == 2
    assert evaluate("run", episodes=30, wiring=IN_PROCESS, set={"rooms": 9}).success_rate == 1


def test_minigrid_is_given_its_geometry_and_no_more():
    asprl("discover", "MiniGrid-DoorKey-5x5-v0", "--out", "run")
    assert Path("run/abstraction.lp").read_text().count("leads(forward") == 1
    result = evaluate("run", "MiniGrid-DoorKey-8x8-v0", 20, IN_PROCESS)
    assert result.success_rate == 1 and result.mean_return > 0.95


def test_where_no_short_list_will_do_it_says_so():
    found = discover("sokoban", "run")
    assert found.held_out.success_rate < 0.9 and "asprl train" in str(found) and "still fails" in str(found)
    assert "Abstract states" in asprl("explain", "run/abstraction.lp", "run/unsolved.lp").stdout
