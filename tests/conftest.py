import compileall
from pathlib import Path

import pytest
from hypothesis import settings
from support import Server

import asprl

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Compile asprl once. Under PYTHONDONTWRITEBYTECODE, each of the hundreds of processes of the tests would do so."""
    if not hasattr(config, "workerinput"):  # Not in each of xdist's workers too.
        compileall.compile_dir(Path(asprl.__file__).parent, quiet=2)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def serve():
    servers = []

    def started(*words, **options):
        servers.append(Server(*words, **options))
        return servers[-1]

    yield started
    for server in servers:
        server.kill()


@pytest.fixture(scope="session")
def environment():
    server = Server("environment")
    yield server
    server.kill()


@pytest.fixture(scope="session")
def abstraction():
    server = Server("abstraction", "blocks")
    yield server
    server.kill()
