"""Who is let in by a server with keys, and what the others are told."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgpack
import pytest
import zmq
from support import asprl, refusal

from asprl.errors import AsprlError
from asprl.wire.connection import Connection
from asprl.wire.keys import make_keys, read_key
from asprl.wire.sockets import connected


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


def pinged(endpoint, key, wait=30):
    with Connection(endpoint, key and Path(key), wait) as connection:
        return connection.ping()


def test_every_mismatch_of_keys_ends_in_time_and_names_keys(serve, environment):
    make_keys(Path("keys"), ["ada", "gone"])
    make_keys(Path("others"), ["ada"])
    Path("keys/allowed/gone").unlink()
    locked = serve("environment", "--keys", "keys", key=Path("keys/ada.key"))
    assert "--key" in refusal("ping", locked.endpoint, "--wait", 1, timeout=60)
    for server, key in [(locked, "keys/gone.key"), (locked, "others/ada.key"), (environment, "keys/ada.key")]:
        with pytest.raises(AsprlError, match=f"{key}.*--keys"):
            pinged(server.endpoint, key, wait=0.7)


def test_a_server_recovers_when_its_list_comes_back(serve):
    make_keys(Path("keys"), ["ada"])
    server = serve("environment", "--keys", "keys", key=Path("keys/ada.key"))
    for _ in range(20):  # ZeroMQ takes a refusal in one of two ways, as its threads happen to run.
        Path("keys/allowed").rename("away")
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(pinged, server.endpoint, "keys/ada.key")
            assert any("Cannot read keys/allowed" in line for line in server.process.stderr)
            assert not waiting.done()
            Path("away").rename("keys/allowed")
            assert waiting.result().service == "environment"
    server.process.terminate()
    assert server.process.wait(30) == 0
