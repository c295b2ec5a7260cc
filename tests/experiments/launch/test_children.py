"""The services that a command starts are its user's alone, and end with it."""

import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from clients import as_another_user, only_as_root
from support import episodes_in, gone, start, until

from asprl.errors import AsprlError
from asprl.experiments.launch.children import start_service
from asprl.wire import router
from asprl.wire.connection import Connection


@only_as_root
@pytest.mark.parametrize("service", ["environment", "abstraction"])
def test_another_user_gets_no_answer(service):
    with ExitStack() as stack:
        endpoint = start_service(service, [], stack)
        owner = stack.enter_context(Connection(endpoint))
        assert owner.ping().service == service
        # After half a second a client looks at the machine's load, with a library that this user may be unable to read.
        code = "import time; time.sleep(0.5); Connection(endpoint, wait=1).ping()"
        _, said = as_another_user(code, endpoint).communicate()
        assert "No answer" in said
        assert owner.ping().service == service


WITHOUT_THE_FILTER = {
    "gone": "del zmq.IPC_FILTER_UID",
    "refused": "zmq.IPC_FILTER_UID = 9999",
    "ignored": "zmq.IPC_FILTER_UID = zmq.BACKLOG",
}


@pytest.mark.parametrize("fate", WITHOUT_THE_FILTER)
def test_a_zeromq_that_cannot_filter_users_gets_a_socket_in_a_private_folder(fate):
    script = f"""import contextlib, os, zmq
{WITHOUT_THE_FILTER[fate]}
from asprl.experiments.launch.children import start_service
with contextlib.ExitStack() as stack:
    path = start_service("environment", [], stack).removeprefix("ipc://")
    print(oct(os.stat(os.path.dirname(path)).st_mode))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0o40700\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs abstract sockets")
def test_a_service_that_cannot_filter_users_does_not_listen_at_an_abstract_socket(monkeypatch):
    monkeypatch.setattr(router, "can_turn_users_away", lambda: False)
    with socket.socket(socket.AF_UNIX) as inherited:
        listener = router.Listener("ipc://@asprl-test", descriptor=inherited.fileno())
        with pytest.raises(AsprlError, match="would let other users in"), router.listening(listener):
            pass


@pytest.mark.parametrize("length", [80, 200])
def test_without_abstract_sockets_the_socket_is_in_a_private_folder_however_long_tmpdir_is(length, monkeypatch):
    with ExitStack() as stack:
        temporary = (stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")) + "/").ljust(length, "x")
        Path(temporary).mkdir()
        with monkeypatch.context() as patched:
            patched.setattr(tempfile, "tempdir", temporary)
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
    # A process counts as gone when its first thread is, a moment before its last one closes the sockets.
    assert until(lambda: not any(one.laddr in Path("/proc/net/unix").read_text() for one in listened), 15)
