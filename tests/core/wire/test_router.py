"""Where a server listens, and how much it takes in."""

import socket
import sys
import time
from pathlib import Path

import msgpack
import psutil
import pytest
from clients import workers_of
from support import free_endpoint, gone, refusal, until

from asprl import limits
from asprl.errors import AsprlError
from asprl.wire.router import Listener, listening
from asprl.wire.sockets import connected


def test_beyond_loopback_a_server_needs_keys_or_an_explicit_flag():
    assert "--private-network" in refusal(
        "serve", "environment", "--bind", free_endpoint().replace("127.0.0.1", "0.0.0.0")
    )


def test_a_server_removes_its_socket_file_and_does_not_steal_anothers(serve):
    endpoint = f"ipc://{Path('s').absolute()}"
    server = serve("abstraction", "--workers", 1, endpoint=endpoint)
    assert "already in use" in refusal("serve", "environment", "--bind", endpoint)
    children = server.process.children()
    server.process.terminate()
    assert gone([server.process, *children])
    assert not Path("s").exists()


def test_a_port_in_use_and_the_wrong_service_are_named(environment):
    assert "Address already in use" in refusal("serve", "abstraction", "--bind", environment.endpoint)
    assert "is the environment service" in refusal("train", "blocks:3", "--abstraction-at", environment.endpoint)


@pytest.mark.parametrize("service", ["environment", "abstraction"])
def test_a_server_listens_on_ipv6_loopback(service, serve):
    try:
        with socket.create_server(("::1", 0), family=socket.AF_INET6) as probe:
            endpoint = f"tcp://[::1]:{probe.getsockname()[1]}"
    except OSError:
        pytest.skip("needs IPv6")
    server = serve(service, endpoint=endpoint)
    until(lambda: server.ping().workers != 0)
    assert server.ping().service == service


@pytest.mark.parametrize("endpoint", ["5555", "tcp://127.0.0.1", "tcp://127.0.0.1:70000", "tcp://[::1]"])
def test_a_malformed_endpoint_is_shown_an_example(endpoint):
    with pytest.raises(AsprlError, match="An endpoint looks like"), listening(Listener(endpoint)):
        pass


@pytest.mark.parametrize("service", ["environment", "abstraction"])
def test_the_size_limit_holds_for_all_the_frames_of_a_request(service, request):
    ping = msgpack.packb({"v": 1, "id": 5, "type": "ping"})
    half = bytes(limits.MESSAGE_BYTES // 2)
    with connected(request.getfixturevalue(service).endpoint) as client:
        client.rcvtimeo = 30_000
        for frames in ([half, half], [half + half], [b"x"] * limits.MESSAGE_FRAMES):
            client.send_multipart([*frames, ping])
            [reply] = map(msgpack.unpackb, client.recv_multipart())
            assert (reply["id"], reply["error"]["code"]) == (5, "too_large")
        client.send_multipart([b"proxy", b"", ping])
        assert client.recv_multipart()[:2] == [b"proxy", b""]


@pytest.mark.skipif(sys.platform != "linux", reason="counts context switches in /proc")
def test_idle_servers_wake_only_for_heartbeats(serve):
    environment, abstraction = serve("environment"), serve("abstraction", "--workers", 1)
    until(lambda: abstraction.ping().workers == 1)

    def wakings():
        processes = [environment.process, abstraction.process, *workers_of(abstraction)]
        threads = [psutil.Process(thread.id) for process in processes for thread in process.threads()]
        return [thread.num_ctx_switches().voluntary for thread in threads]

    def slept():
        before = wakings()
        time.sleep(0.3)
        return wakings() == before

    assert until(slept, 20)
