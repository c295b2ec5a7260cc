"""The services that a command starts are its user's alone, and end with it."""

import socket
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from clients import as_another_user, only_as_root
from support import episodes_in, gone, start, until

from asprl.experiments.launch.children import start_service
from asprl.wire.connection import Connection


@only_as_root
@pytest.mark.parametrize("service", ["environment", "abstraction"])
def test_another_user_gets_no_answer(service):
    with ExitStack() as stack:
        endpoint = start_service(service, [], stack)
        owner = stack.enter_context(Connection(endpoint))
        assert owner.ping().service == service
        _, said = as_another_user("Connection(endpoint, wait=1).ping()", endpoint).communicate()
        assert "No answer" in said
        assert owner.ping().service == service


def test_without_abstract_sockets_the_socket_is_in_a_private_folder(monkeypatch):
    with ExitStack() as stack:
        with monkeypatch.context() as patched:
            patched.setattr(sys, "platform", "darwin")
            endpoint = start_service("environment", [], stack)
        folder = Path(endpoint.removeprefix("ipc://")).parent
        assert folder.stat().st_mode & 0o077 == 0
        assert stack.enter_context(Connection(endpoint)).ping().service == "environment"
    assert not folder.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs abstract sockets")
def test_kill_9_leaves_no_socket_and_no_process_even_a_stopped_one():
    agent = start("train", "blocks-any:6", "--episodes", 100_000, "--out", "run")
    until(lambda: episodes_in("run") > 0)
    children = agent.children(recursive=True)
    listened = [one for process in (agent, *children) for one in process.net_connections("all") if one.laddr]
    assert {(one.family, one.laddr[0]) for one in listened} == {(socket.AF_UNIX, "@")}
    for child in children:
        child.suspend()
    agent.kill()
    agent.communicate()
    assert gone(children)
    assert not any(one.laddr in Path("/proc/net/unix").read_text() for one in listened)
