"""Time, memory and signals end every phase of a discovery, and the best so far is saved."""

import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from small_domains import Bids
from support import IN_PROCESS, asprl, start, until

from asprl.errors import AsprlError
from asprl.experiments.discovering import discover
from asprl.experiments.evaluation import evaluate
from asprl.records import Episode

SLOW = """
import time
from pathlib import Path
from asprl import Outcome, State, World

class Stuck(World):
    def reset(self, episode):
        return State(("at(0)",), ("left", "right"))

    def step(self, action):
        with open("steps", "a") as file:
            file.write("x")
        time.sleep(3600)
"""


class Endless(Bids):
    """Each step takes an hour, in short naps, but for those of the episode from which its fingerprint is taken."""

    def reset(self, episode):
        self.naps = 0 if episode == Episode(0, 1) else 360_000
        return super().reset(episode)

    def step(self, action):
        for _ in range(self.naps):
            time.sleep(0.01)
        return super().step(action)


class Unplayable(Bids):
    """It works for as long as it is being explored."""

    def reset(self, episode):
        if episode.trial:
            raise AsprlError("No trials today.")
        return super().reset(episode)


@pytest.mark.parametrize(
    ("env", "limit", "ending"), [("cafe/training", {"seconds": 0.001}, "time"), ("vacuum", {"memory": 0.001}, "memory")]
)
def test_a_limit_leaves_a_run_that_works(env, limit, ending):
    found = discover(env, "run", **{"seconds": 30} | limit)
    assert (found.ending, found.rules) == (ending, 0)
    assert "so this is the best so far" in str(found) and "No short list" not in str(found)
    assert evaluate("run", episodes=1, wiring=IN_PROCESS).mean_steps > 0


def test_time_ends_a_slow_world_in_any_thread():
    with ThreadPoolExecutor() as pool:
        found = pool.submit(discover, Endless(), "run", seconds=0.5).result()
    assert (found.ending, found.held_out) == ("time", None) and "It was not scored" in str(found)
    assert evaluate("run", Bids(), 5, IN_PROCESS).episodes == 5


def test_a_signal_ends_the_search_and_a_second_the_scoring():
    Path("slow.py").write_text(SLOW)
    Path("steps").touch()
    command = start("discover", "slow:Stuck", "--out", "run", "--json")
    until(lambda: Path("steps").read_text() == "x")
    command.send_signal(signal.SIGTERM)
    until(lambda: Path("steps").read_text() == "xx")
    command.send_signal(signal.SIGINT)
    found = json.loads(command.communicate(timeout=60)[0])
    assert (command.returncode, found["ending"]) == (130, "interrupt")
    Path("state.lp").write_text("at(0). admissible(left).")
    assert "otherwise" in asprl("explain", "run/abstraction.lp", "state.lp", "--run", "run").stdout


def test_ctrl_c_keeps_the_best_so_far():
    command = start("discover", "cafe/training", "--out", "run", "--json")
    next(line for line in command.stderr if "round 2" in line)
    command.send_signal(signal.SIGINT)
    found = json.loads(command.communicate()[0])
    assert (command.returncode, found["ending"]) == (130, "interrupt")
    assert found["rules"] and Path("run/abstraction.lp").read_text().strip() == found["program"].strip()


def test_an_error_in_scoring_does_not_lose_the_program():
    with pytest.raises(AsprlError, match=r"(?s)No trials today.*saved in run"):
        discover(Unplayable(), "run", workers=1)
    assert evaluate("run", Bids(), 20, IN_PROCESS).success_rate == 1
