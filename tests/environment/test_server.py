"""The environment server: its limits, and how it shares its time."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import msgpack
import pytest
from clients import code_for
from fuzzing import reply_of
from support import gone, refusal, start, until

from asprl import limits
from asprl.abstraction_service.solver import LocalSolver
from asprl.environment.catalog import Catalog
from asprl.environment.offers import Offers
from asprl.environment.server import EnvironmentServer
from asprl.errors import AsprlError
from asprl.records import Episode
from asprl.wire.connection import Connection
from asprl.wire.environments import RemoteEnvironments
from asprl.wire.messages import VERSION, Play, Reset

WORLDS = """
import os, sys, time
from asprl.environment.world import World
from asprl.records import Outcome, State

STATE = State(("here",), ("go",))

class Slow(World):
    max_steps = 100_000

    def reset(self, episode):
        return self.step("go").state

    def step(self, action):
        with open("moves", "a") as moves:
            moves.write(".")
        time.sleep(0.05)
        return Outcome(STATE)

class Held(World):
    def reset(self, episode):
        return STATE

    def step(self, action):
        open("held", "w").close()
        while not os.path.exists("released"):
            time.sleep(0.01)
        return Outcome(STATE, 7, terminated=True)

class Exits(Held):
    def step(self, action):
        sys.exit(3)

class Dies(Held):
    def step(self, action):
        os._exit(0)

class HeldInTraining(Held):
    def step(self, action):
        return super().step(action) if os.path.exists("run/settings.json") else Outcome(STATE, 7, terminated=True)
"""


@pytest.fixture
def worlds():
    Path("trying.py").write_text(WORLDS)
    Path("moves").touch()


def moves_made():
    return Path("moves").stat().st_size


def test_sessions_are_bounded_and_idle_ones_expire(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr("asprl.environment.server.time", clock)
    server = EnvironmentServer(Offers(Catalog(LocalSolver), []), capacity=2, idle_seconds=0.5)

    def reset():
        request = {"v": 1, "type": "play", "moves": [{"type": "reset", "env": "blocks:3"}]}
        return msgpack.unpackb(reply_of(server, msgpack.packb(request)))["results"][0].get("error", {}).get("code")

    assert [reset(), reset(), reset()] == [None, None, "too_many_sessions"]
    clock.monotonic = lambda: 0.6
    assert reset() is None


def test_files_and_classes_open_only_when_the_server_names_them(serve):
    Path("mine.lp").write_text("start(p). admissible(a). next(q). success :- q.")
    Path("other.lp").write_text(Path("mine.lp").read_text())
    Path("trap.py").write_text("open('imported', 'w')")
    server = serve("environment", "mine.lp")
    for name, code in [
        ("mine.lp", None),
        *((n, "unknown_environment") for n in ("other.lp", "trap:X", "trap:X-v0", "grid:other.lp")),
    ]:
        assert code_for(server.endpoint, {"type": "play", "moves": [{"type": "reset", "env": name}]}) == code
    assert not Path("imported").exists()


def test_a_full_server_closes_the_sessions_of_clients_that_have_left(serve):
    server = serve("environment")
    reset = {"type": "play", "moves": [{"type": "reset", "env": "blocks:2"}]}
    with Connection(server.endpoint) as greedy:
        RemoteEnvironments(greedy, "blocks:2").play(dict.fromkeys(range(limits.OPEN_ENVIRONMENTS), Episode(0, 1)))
        assert code_for(server.endpoint, reset) == "too_many_sessions"
    until(lambda: code_for(server.endpoint, reset) is None)


def test_a_step_that_outlasts_the_clients_patience_is_no_death(serve, worlds):
    server = serve("environment", "trying:Held")
    with Connection(server.endpoint) as connection, ThreadPoolExecutor() as pool:
        remote = RemoteEnvironments(connection, "trying:Held")
        remote.play({0: Episode(0, 1)})
        connection.wait = 2
        step = pool.submit(remote.play, {0: "go"})
        until(Path("held").exists)
        assert not server.ping().pending
        time.sleep(3)
        Path("released").touch()
        assert step.result()[0].reward == 7


@pytest.mark.parametrize(("world", "has_begun"), [("Held", False), ("HeldInTraining", True)])
def test_ctrl_c_does_not_wait_for_such_a_step(world, has_begun, worlds):
    agent = start("train", f"trying:{world}", "--out", "run")
    until(Path("held").exists)
    children = agent.children(recursive=True)
    agent.send_signal(signal.SIGINT)
    assert ("--resume" in agent.communicate(timeout=60)[1]) == has_begun
    assert agent.returncode == 130
    assert gone(children)


@pytest.mark.parametrize("moves", [[Reset("trying:Slow")] * 4000, [Reset("trying:Slow", replay=("go",) * 4000)]])
def test_others_are_served_within_a_large_request_and_it_is_dropped_when_its_client_leaves(moves, serve, worlds):
    server = serve("environment", "trying:Slow")
    with Connection(server.endpoint) as other:
        with Connection(server.endpoint) as greedy:
            for _ in range(2):
                greedy.send(Play(v=VERSION, type="play", moves=moves))
            until(moves_made)
            assert RemoteEnvironments(other, "blocks:3").play({0: Episode(0, 1)})[0].state.actions
            assert greedy.ping().pending

        def has_stopped():
            before = moves_made()
            for _ in range(5):  # Each would wait for a turn of any work that is left.
                RemoteEnvironments(other, "blocks:3").describe()
            return moves_made() == before

        until(has_stopped)
    assert moves_made() < 2000


@pytest.mark.parametrize(
    ("world", "options", "words"),
    [
        ("Exits", [], "trying.py:32: SystemExit: 3"),
        ("Exits", ["--in-process"], "trying.py:32: SystemExit: 3"),
        ("Dies", [], "The world trying:Dies ends the process"),
    ],
)
def test_a_world_that_exits_is_named(world, options, words, worlds):
    assert words in refusal("train", f"trying:{world}", *options)


def test_no_new_run_begins_on_a_class_that_was_edited_since_the_server_loaded_it(serve, worlds):
    server = serve("environment", "trying:Held")
    with Connection(server.endpoint) as connection:
        under_way = RemoteEnvironments(connection, "trying:Held")
        under_way.describe()
        Path("trying.py").write_text(WORLDS.replace("7", "8"))
        assert under_way.play({0: Episode(0, 1)})[0].state.actions == ("go",)
        with pytest.raises(AsprlError, match="edited since"):
            RemoteEnvironments(connection, "trying:Held").describe()
