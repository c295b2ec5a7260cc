"""Bad input and limits at the servers, and who is let in."""

import time
from pathlib import Path

import msgpack
import pytest
import zmq
from fuzzing import fuzz_atoms, fuzz_messages, reply_of
from support import asprl, episodes_in, free_endpoint, learn, refusal, rows, start, until

from asprl import limits
from asprl.abstraction_service.solver import LocalSolver
from asprl.environment.catalog import Catalog
from asprl.environment.offers import Offers
from asprl.environment.server import EnvironmentServer
from asprl.wire.keys import read_key
from asprl.wire.messages import name_of
from asprl.wire.sockets import connected

BASE = "cState(s,1). cStateCovers(s,()). cActionRest(r). "
RUNAWAY = BASE + "p(0). p(X+1) :- p(X). cActionCovers(X,a) :- p(X)."
ATOMS = ["p(1\\0)", "a(2147483648)", "f(" * 200_000 + ")" * 200_000, "p. q :- p", 'p. #include "x.lp"']


def code_for(endpoint, message):
    with connected(endpoint) as socket:
        socket.rcvtimeo = 30_000
        socket.send(message if isinstance(message, bytes) else msgpack.packb({"v": 1, **message}))
        reply = msgpack.unpackb(socket.recv())
    return (reply if "error" in reply else reply["results"][0]).get("error", {}).get("code")


def hostile_requests():
    fine = {"state": [], "actions": ["a"]}
    for kind in ("abstract", "solve"):
        ask = {"type": kind, "show": ["cActionCovers/2"], "text": BASE, "states": [fine]}
        yield ask | {"text": RUNAWAY}, "time_limit"
        yield ask | {"text": BASE + "{ cActionCovers(1..30,a) }."}, "too_many_answers"
        yield ask | {"states": [{"state": ["p"] * (limits.FACTS + 1)}]}, "too_large"
        yield ask | {"states": "no"}, "bad_message"
        for atom in ATOMS:
            yield ask | {"states": [fine | {"state": [atom]}]}, "bad_atom"
            yield ask | {"states": [fine | {"actions": [atom]}]}, "bad_atom"
            yield ask | {"fixed": [[atom]], "states": [fine | {"fixed": name_of([atom])}]}, "bad_atom"
        for atom in (*ATOMS[1:3], ATOMS[4]):
            yield ask | {"text": f"{BASE}{atom}."}, "bad_program"
        yield ask | {"text": None, "program": "x.lp"}, "unknown_name"
    yield {"type": "solve", "text": "", "show": ['p/0. #include "x.lp"'], "states": [fine]}, "bad_message"


def test_each_bad_request_gets_its_error_while_another_run_finishes_unharmed(serve):
    Path("x.lp").write_text("p.")
    environment, abstraction = serve("environment"), serve("abstraction", "--solve-seconds", 2)
    at = ("--environment-at", environment.endpoint, "--abstraction-at", abstraction.endpoint)
    agent = start("train", "blocks-any:6", "--episodes", 1000, "--out", "run", *at)
    until(lambda: episodes_in("run") > 0)
    for request, code in hostile_requests():
        assert code_for(abstraction.endpoint, request) == code, str(request)[:200]
    for server in (environment, abstraction):
        assert code_for(server.endpoint, b"\xc1 not msgpack") == "bad_message"
        assert code_for(server.endpoint, b"\x81\xa1x" * 100_000) == "bad_message"
        assert code_for(server.endpoint, {"type": 5}) == "bad_message"
        assert code_for(server.endpoint, {"type": "ping", "x": "x" * limits.MESSAGE_BYTES}) == "too_large"
    for atom in ATOMS:
        reset = {"type": "reset", "env": "blocks:3", "replay": [atom]}
        assert code_for(environment.endpoint, {"type": "play", "moves": [reset]}) == "illegal_action"
    agent.communicate()
    learn("calm", "blocks-any:6", episodes=1000)
    assert rows("run") == rows("calm")


def test_a_solve_that_takes_too_much_memory_is_stopped(serve):
    service = serve("abstraction", "--workers", 1, "--solve-megabytes", 50, "--solve-seconds", 25)
    ask = {"type": "abstract", "states": [{"state": [], "actions": ["a"]}]}
    assert code_for(service.endpoint, ask | {"text": RUNAWAY}) == "memory_limit"
    assert code_for(service.endpoint, ask | {"text": BASE}) is None


def test_a_local_query_is_held_to_the_same_limits():
    Path("runaway.lp").write_text(RUNAWAY)
    assert "passed the limit" in refusal("query", "runaway.lp", input="admissible(a).")


def test_sessions_are_bounded_and_idle_ones_expire():
    server = EnvironmentServer(Offers(Catalog(LocalSolver), []), capacity=2, idle_seconds=0.5)

    def reset():
        request = {"v": 1, "type": "play", "moves": [{"type": "reset", "env": "blocks:3"}]}
        return msgpack.unpackb(reply_of(server, msgpack.packb(request)))["results"][0].get("error", {}).get("code")

    assert [reset(), reset(), reset()] == [None, None, "too_many_sessions"]
    time.sleep(0.6)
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


def test_beyond_loopback_a_server_needs_keys_or_an_explicit_flag():
    assert "--private-network" in refusal(
        "serve", "environment", "--bind", free_endpoint().replace("127.0.0.1", "0.0.0.0")
    )


def test_only_allowed_keys_get_an_answer(serve):
    asprl("keys", "keys", "ada", "gone")
    Path("keys/allowed/gone").unlink()
    assert Path("keys/ada.key").stat().st_mode & 0o077 == 0
    servers = [serve(name, "--keys", "keys", key=Path("keys/ada.key")) for name in ("environment", "abstraction")]
    at = ("--environment-at", servers[0].endpoint, "--abstraction-at", servers[1].endpoint)
    asprl("train", "blocks:3", "--episodes", 3, "--key", "keys/ada.key", *at)
    assert read_key("keys/gone.key").server == read_key("keys/server.key").public
    for server in servers:
        for key in (None, Path("keys/gone.key")):
            with connected(server.endpoint, key) as stranger, pytest.raises(zmq.Again):
                stranger.rcvtimeo = stranger.sndtimeo = 700
                stranger.send(msgpack.packb({"v": 1, "type": "ping"}))
                stranger.recv()


def test_fuzzed_atoms_are_refused_or_read_as_clingo_reads_them():
    assert 1000 < fuzz_atoms(20_000) < 19_000


def test_fuzzed_messages_get_a_reply_and_no_internal_error():
    codes = fuzz_messages(4000)
    assert {None, "bad_message", "bad_atom", "unknown_environment"} <= codes.keys()
