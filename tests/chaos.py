"""Killing the processes of a run at random moments."""

import time
from collections import Counter
from contextlib import suppress
from random import Random

import psutil
from support import episodes_in, start

ROLES = ("helper", "environment", "abstraction", "further agent", "agent")


def role(process):
    line = " ".join(process.as_dict(["cmdline"])["cmdline"] or ())  # A killed helper may linger without one.
    marks = {
        "helper": ".helper ",
        "further agent": ".agent_process ",
        "environment": "serve environment",
        "abstraction": "serve abstraction",
    }
    return next((name for name, mark in (marks | {"agent": " train "}).items() if mark in line), None)


def train_under_fire(options, folder, kills, seed=0):
    """Train to the end, resuming whenever the agent is hit. Return how often each kind of process was killed."""
    rng, killed = Random(seed), Counter()
    agent = start("train", *options, "--out", folder, "--resume")
    while killed.total() < kills and agent.poll() is None:
        # Mostly wait for progress, so that the kills spread over the run, but also strike during recovery.
        before, deadline = episodes_in(folder), time.monotonic() + rng.choice([0.1, 10, 10])
        while episodes_in(folder) == before and time.monotonic() < deadline and agent.poll() is None:
            time.sleep(0.01)
        time.sleep(rng.random() * 0.3)
        with suppress(psutil.Error):
            family = [agent, *agent.children(recursive=True)]
            wanted = ROLES[killed.total() % len(ROLES)]
            if victims := [process for process in family if role(process) == wanted]:
                rng.choice(victims).kill()
                killed[wanted] += 1
                if wanted == "agent":
                    agent.communicate()
                    agent = start("train", *options, "--out", folder, "--resume")
    _, messages = agent.communicate()
    assert agent.returncode == 0, messages
    return killed
