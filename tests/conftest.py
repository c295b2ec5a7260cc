import compileall
import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings
from support import Server

import asprl
from asprl.abstraction_service.backend import helper

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Compile asprl once. Under PYTHONDONTWRITEBYTECODE, each of the hundreds of processes of the tests would do so."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As in the commands. Its idle threads would spin.
    if not hasattr(config, "workerinput"):  # Not in each of xdist's workers too.
        compileall.compile_dir(Path(asprl.__file__).parent, quiet=2)


def pytest_collection_finish():
    """Collect garbage seldom, as the commands do. By default, that takes a tenth of the tests' time."""
    gc.freeze()
    gc.set_threshold(100_000, 50, 50)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path.parent / "state" / tmp_path.name))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def one_helper_for_all(monkeypatch):
    """Keep clingo's process when a solver is closed. Each new one has to start, and to read the built-in programs."""
    monkeypatch.setattr(helper, "dismiss", lambda: None)


@pytest.fixture
def blank_plots(monkeypatch):
    """For tests of a report's words and tables. Drawing would take most of their time."""
    monkeypatch.setattr("asprl.experiments.reports.drawing.Painter.drawn", lambda *_: b"")


@pytest.fixture
def few_steps(monkeypatch):
    """For tests of a report that look at no score."""
    monkeypatch.setattr("asprl.experiments.reports.page._MOST_STEPS", 400)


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
