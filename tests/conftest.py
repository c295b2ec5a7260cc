import pytest
from hypothesis import settings
from support import Server

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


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
