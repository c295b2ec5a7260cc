"""The protocol as other people's programs meet it."""

import json
import re
import subprocess
import sys
import threading

import msgpack
import pytest
from support import ROOT, asprl, needed

from asprl.wire.contract import run_contract
from asprl.wire.router import Listener, listening
from asprl.wire.sockets import connected

PROTOCOL = (ROOT / "docs" / "protocol.md").read_text("utf-8")


@pytest.mark.parametrize("service", ["environment", "abstraction"])
def test_our_servers_keep_the_contract(service, request):
    assert asprl("contract", request.getfixturevalue(service).endpoint).stdout.count("\nok ") >= 15


def test_a_server_that_only_says_hello_fails_the_contract():
    stop = threading.Event()
    with listening(Listener("tcp://127.0.0.1:*")) as router:

        def answer():
            while not stop.is_set():
                if frames := router.receive():
                    router.send(
                        [*frames[:-1], msgpack.packb({"v": 1, "id": 1, "service": "environment", "pending": False})]
                    )

        endpoint, thread = router.endpoint, threading.Thread(target=answer)
        thread.start()
        failures = [failure for _, failure in run_contract(endpoint) if failure]
        stop.set()
        thread.join()
    assert len(failures) >= 14


@pytest.mark.parametrize(
    ("field", "garbled", "rule"),
    [
        ("luck", lambda luck: [0] * len(luck), "deterministic steps"),
        ("ahead", lambda steps: [[action, state, 7.0] for action, state, _ in steps], "played ahead"),
    ],
)
def test_a_false_hint_fails_the_contract(field, garbled, rule, environment, monkeypatch):
    def unpack(data, real=msgpack.unpackb):
        reply = real(data)
        for result in reply.get("results", ()):
            if field in result:
                result[field] = garbled(result[field])
        return reply

    monkeypatch.setattr(msgpack, "unpackb", unpack)
    [broken] = [name for name, failure in run_contract(environment.endpoint) if failure]
    assert rule in broken


def test_the_documented_transcript_replays(environment, abstraction):
    lines = re.search(r"```transcript\n(.*?)```", PROTOCOL, re.DOTALL)[1].splitlines()
    sent, received = (
        bytes.fromhex(line[1:]) for line in re.search(r"```hex\n(.*?)```", PROTOCOL, re.DOTALL)[1].splitlines()
    )
    with connected(environment.endpoint) as world, connected(abstraction.endpoint) as service:
        session = "SESSION"
        for request, reply in zip(lines[::2], lines[1::2], strict=True):
            socket = world if request[0] == "E" else service
            socket.send(msgpack.packb(json.loads(request[4:].replace("SESSION", session))))
            found = msgpack.unpackb(socket.recv())
            session = found["results"][0].get("session", session)
            assert found == json.loads(reply[4:].replace("SESSION", session))
        assert found["results"][0]["success"]
        world.send(sent)
        assert world.recv() == received


@pytest.mark.parametrize("language", ["python", "node"])
def test_the_example_agents_learn(language, environment, abstraction):
    if language == "node":
        command = [needed("node"), ROOT / "examples/node/agent.mjs"]
        needed(ROOT / "examples/node/node_modules")
    else:
        command = [sys.executable, ROOT / "examples/custom_agent.py"]
        assert set(
            re.findall(r"^(?:import|from) (\w+)", command[1].read_text(), re.MULTILINE)
        ) - sys.stdlib_module_names == {"zmq", "msgpack"}
    printed = subprocess.run(
        [*command, environment.endpoint, abstraction.endpoint], capture_output=True, text=True, check=True
    )
    first, last = map(float, re.findall(r"-?\d+\.\d", printed.stdout))
    assert last > max(first, 80)
