"""Running the real commands and servers."""

import csv
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import clingo
import psutil
import pytest

from asprl.abstraction_service.solver import LocalSolver
from asprl.environment.catalog import Catalog
from asprl.environment.identity import identify
from asprl.environment.session import Session
from asprl.experiments.runs.folder import Run
from asprl.experiments.settings import Settings, Wiring
from asprl.experiments.training import trained
from asprl.records import Episode
from asprl.wire.connection import Connection

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-P", "-m", "asprl.cli"]
IN_PROCESS = Wiring(in_process=True, agents=1)


def asprl(*words, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, words)], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def refusal(*words, **options):
    return asprl(*words, status=2, **options).stderr


def start(*words, **options):
    return psutil.Popen(
        [*COMMAND, *map(str, words)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def learn(out, env, resume=False, **settings):
    """Train without the scoring at the end, which takes longer than most of these runs do."""
    with trained(Settings(env, **settings), out, IN_PROCESS, resume):
        return Run(out)


def rows(folder):
    with open(Path(folder) / "episodes.csv", newline="") as file:
        return list(csv.DictReader(file))


def episodes_in(folder):
    path = Path(folder) / "episodes.csv"
    return path.read_bytes().count(b"\n") - 1 if path.exists() else 0


def world(name, max_steps=None, **parameters):
    return Catalog(LocalSolver).open(identify(name, parameters), max_steps)


def walk(name, count, seed=0, longest=40):
    """Return the states of random walks."""
    session, states, number = Session(world(name)), [], 0
    while len(states) < count:
        number += 1
        rng, outcome = Episode(seed, number).random(5), session.reset(Episode(seed, number))
        while not (outcome.terminated or outcome.truncated) and session.steps < longest:
            states.append(outcome.state)
            outcome = session.step(rng.choice(outcome.state.actions))
    return states[:count]


def plain_clingo(*files, text=""):
    """Return the shown atoms of every answer set, without any of asprl."""
    control = clingo.Control(["0", "--warn=none"])
    for file in files:
        control.load(str(file))
    control.add(text)
    control.ground()
    with control.solve(yield_=True) as models:
        return [set(map(str, model.symbols(shown=True))) for model in models]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def gone(processes):
    def alive(process):
        with suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return until(lambda: not any(map(alive, processes)), 15)


def free_endpoint():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def needed(thing):
    """Return the path of an outside program or folder. Without it a test is skipped, except in CI."""
    if not (path := thing.exists() and thing if isinstance(thing, Path) else shutil.which(thing)):
        assert "ASPRL_ALL_TESTS" not in os.environ, f"{thing} is missing"
        pytest.skip(f"needs {thing}")
    return path


class Server:
    def __init__(self, *words, endpoint=None, key=None, cwd=None):
        self.endpoint = endpoint or free_endpoint()
        self.process = start("serve", *words, "--bind", self.endpoint, cwd=cwd)
        self._key = key
        self.ping()

    def ping(self):
        with Connection(self.endpoint, self._key, wait=30) as connection:
            return connection.ping()

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self.process.communicate()
