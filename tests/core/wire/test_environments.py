"""A client holds to its world through the restarts of a server, and asks only what it must."""

from pathlib import Path
from random import Random

import msgpack
import pytest
from msgspec import UNSET

from asprl.abstraction_service.solver import LocalSolver
from asprl.environment.catalog import Catalog
from asprl.environment.identity import identify
from asprl.environment.session import LocalEnvironments
from asprl.errors import AsprlError
from asprl.records import Episode
from asprl.wire import connection as connection_module
from asprl.wire.connection import Connection
from asprl.wire.environments import RemoteEnvironments
from asprl.wire.messages import decode
from asprl.wire.sockets import connected

WORLD = """
#const far = 3.
start(at(0)). admissible(go).
next(at(X+1)) :- at(X).
success :- at(far).
"""


@pytest.mark.parametrize("edit", ["% A comment changes nothing.", "admissible(rest)."])
def test_an_episode_is_restored_with_its_parameters_and_only_in_the_same_world(edit, serve, abstraction):
    command = ("environment", "line.lp", "--abstraction-at", abstraction.endpoint)
    Path("line.lp").write_text(WORLD)
    server = serve(*command)
    with Connection(server.endpoint) as connection:
        remote = RemoteEnvironments(connection, "line.lp", parameters={"far": 2})
        remote.play({0: Episode(0, 1)})
        assert not remote.play({0: "go"})[0].success
        server.kill()
        Path("line.lp").write_text(WORLD + edit)
        serve(*command, endpoint=server.endpoint)
        if edit.startswith("%"):
            assert remote.play({0: "go"})[0].success
            return
        for move in ("go", Episode(0, 2)):
            with pytest.raises(AsprlError, match=r"line\.lp has changed") as refused:
                remote.play({0: move})
            assert refused.value.code == "different_world"


def walks(environments, episodes, choose=lambda state, rng: rng.choice(state.actions)):
    """Return the outcomes of random episodes in three slots."""
    rng, numbers, outcomes = Random(0), iter(range(1, episodes + 1)), []
    moves = {slot: Episode(0, next(numbers)) for slot in range(3)}
    while moves:
        for slot, outcome in zip(list(moves), environments.play(moves), strict=True):
            outcomes.append(outcome)
            if not (outcome.terminated or outcome.truncated):
                moves[slot] = choose(outcome.state, rng)
            elif number := next(numbers, None):
                moves[slot] = Episode(0, number)
            else:
                del moves[slot]
    return outcomes


@pytest.mark.parametrize(
    ("env", "parameters", "deterministic"),
    [
        ("blocks-any:3", {}, True),
        ("CliffWalking-v1", {}, True),
        ("FrozenLake-v1", {"is_slippery": False}, True),
        ("FrozenLake-v1", {}, True),
        ("Taxi-v4", {"is_rainy": True}, True),
        ("CliffWalkingSlippery-v1", {}, True),
        ("vacuum", {"rooms": 2}, False),
        ("sokoban", {}, True),
        ("Taxi-v4", {"fickle_passenger": True}, False),
        ("MiniGrid-DoorKey-5x5-v0", {}, True),
        ("MiniGrid-MultiRoom-N2-S4-v0", {}, True),
        ("MiniGrid-LavaCrossingS9N1-v0", {}, True),
        ("MiniGrid-DoorKey-5x5-v0", {"view": "partial"}, False),
        ("MiniGrid-Dynamic-Obstacles-5x5-v0", {}, False),
        ("grid:slip:3", {}, True),
    ],
)
def test_known_steps_of_a_deterministic_world_are_not_asked_again(env, parameters, deterministic, environment):
    local = LocalEnvironments(Catalog(LocalSolver), identify(env, parameters), 60)
    with Connection(environment.endpoint) as connection:
        sent, send = [], connection.send
        connection.send = lambda request: sent.extend(getattr(request, "moves", ())) or send(request)
        outcomes = walks(RemoteEnvironments(connection, env, 60, parameters), 100)
    assert outcomes == walks(local, 100)
    assert (len(sent) < len(outcomes)) == deterministic


def test_skipped_steps_survive_an_illegal_action_and_a_restart(serve):
    server = serve("environment")
    local = LocalEnvironments(Catalog(LocalSolver), identify("CliffWalking-v1"))
    with Connection(server.endpoint) as connection:
        remote = RemoteEnvironments(connection, "CliffWalking-v1")

        def agree(*moves):
            for move in moves:
                assert remote.play({0: move}) == local.play({0: move})

        agree(Episode(0, 1), *["up", "down"] * 10, "up")  # By then, few known steps are asked for all the same.
        with pytest.raises(AsprlError, match="not admissible"):
            remote.play({0: "fly"})
        agree("right", "left", "right", "left")
        server.kill()
        agree("right")
        serve("environment", endpoint=server.endpoint)
        agree("right", "up")


def test_a_server_that_vouches_for_steps_wrongly_is_found_out(environment, monkeypatch):
    def vouching(data, shape):
        reply = decode(data, shape)
        for result in getattr(reply, "results", ()):
            result.luck = UNSET
        return reply

    monkeypatch.setattr(connection_module, "decode", vouching)
    with Connection(environment.endpoint) as connection, pytest.raises(AsprlError, match="does not repeat its steps"):
        walks(RemoteEnvironments(connection, "FrozenLake-v1"), 100)


def test_a_client_that_asks_for_changes_gets_whole_states(environment):
    with connected(environment.endpoint) as socket:

        def play(move):
            socket.send(msgpack.packb({"v": 1, "type": "play", "moves": [move]}))
            return msgpack.unpackb(socket.recv())["results"][0]

        first = play({"type": "reset", "env": "blocks:50", "split": True, "changes": True})
        step = {"type": "step", "session": first["session"], "step": 1, "action": first["actions"][0], "circled": 0}
        assert len(play(step)["state"]) == 50


def test_a_replay_ends_at_the_first_action_that_is_refused(environment):
    local = LocalEnvironments(Catalog(LocalSolver), identify("CliffWalking-v1"), 3)
    with Connection(environment.endpoint) as connection:
        remote = RemoteEnvironments(connection, "CliffWalking-v1", 3)
        for actions, taken in ((), 0), (("up", "fly", "up"), 1), (("up", "right") * 3, 3):
            outcomes = remote.replay(Episode(0, 1), actions)
            assert outcomes == local.replay(Episode(0, 1), actions) and len(outcomes) == 1 + taken


@pytest.mark.parametrize("env", ["CartPole-v1", "MountainCar-v0", "Acrobot-v1"])
@pytest.mark.parametrize("whims", [0, 0.1])
def test_a_clients_habits_are_played_ahead_where_the_facts_hide_the_state(env, whims, environment):
    def by_habit(state, rng):
        return (rng if rng.random() < whims else Random(str(state.facts))).choice(state.actions)

    local = LocalEnvironments(Catalog(LocalSolver), identify(env, {"bins": 2}), 60)
    with Connection(environment.endpoint) as connection:
        sent, send = [], connection.send
        connection.send = lambda request: sent.extend(getattr(request, "moves", ())) or send(request)
        outcomes = walks(RemoteEnvironments(connection, env, 60, {"bins": 2}), 60, by_habit)
    assert outcomes == walks(local, 60, by_habit)
    assert len(sent) < len(outcomes) * (0.8 if whims else 0.4)
