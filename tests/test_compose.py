"""docker-compose.yml, as far as it can be run without a Docker engine."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import ROOT, asprl, free_endpoint, needed, rows, start, until

from asprl.experiments.runs.folder import Run
from asprl.wire.connection import Connection


def services(**variables):
    command = [needed("docker-compose"), "--file", ROOT / "docker-compose.yml", "config", "--format", "json"]
    done = subprocess.run(command, capture_output=True, check=True, env=os.environ | variables)
    return json.loads(done.stdout)["services"]


def test_one_image_runs_without_root_and_publishes_on_loopback_only():
    found = services()
    assert {service["image"] for service in found.values()} == {"asprl:local"}
    assert sum("build" in service for service in found.values()) == 1
    assert {service["user"] for service in found.values()} == {"1000:1000"}
    assert [port["host_ip"] for service in found.values() for port in service.get("ports", [])] == ["127.0.0.1"] * 2
    assert "ports" not in found["worker"]


def test_whichever_service_is_started_the_image_is_built():
    found = services()
    [builder] = [name for name, service in found.items() if "build" in service]
    assert all(name == builder or builder in service["depends_on"] for name, service in found.items())


FILES = {
    "my line.lp": "#const far = 3. start(at(0)). admissible(go). next(at(X+1)) :- at(X). success :- at(far).",
    "one.lp": "cState(anywhere,1). cStateCovers(anywhere,()). cActionRest(on).",
    "rules/lamps.pddl": """(define (domain lamps) (:predicates (lit ?l))
        (:action light :parameters (?l) :precondition (not (lit ?l)) :effect (lit ?l)))""",
    "problems/two.pddl": "(define (problem two) (:domain lamps) (:objects a b) (:init) (:goal (and (lit a) (lit b))))",
}
CASES = {
    "default": ({}, "minigrid-path", None),
    "none": ({"ASPRL_ENV": "blocks:2", "ASPRL_ABSTRACTION": "none"}, "none", None),
    "files": (
        {"ASPRL_ENV": "my line.lp", "ASPRL_ABSTRACTION": "one.lp", "ASPRL_PARAMETERS": "--set far=5"},
        "one.lp",
        "5",
    ),
    "pddl": ({"ASPRL_ENV": "problems", "ASPRL_PARAMETERS": "--set domain=rules/lamps.pddl"}, "none", "2"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_services_commands_train_what_was_asked_for(case, tmp_path):
    variables, abstraction, steps = CASES[case]
    for name, text in FILES.items():
        Path("files", name).parent.mkdir(parents=True, exist_ok=True)
        Path("files", name).write_text(text)
    found = services(ASPRL_FILES=str(tmp_path / "files"), ASPRL_OPTIONS="--episodes 30", **variables)
    endpoints = {"5555": free_endpoint(), "5556": free_endpoint()}

    def here(words):
        return [re.sub(r"tcp://[\w.]+:(555[56])", lambda port: endpoints[port[1]], word) for word in words]

    def container(name):
        """A service sees only what it mounts."""
        mounts = {volume["target"]: tmp_path / volume["source"] for volume in found[name]["volumes"]}
        (own := tmp_path / name).mkdir(exist_ok=True)
        state = found[name].get("environment", {}).get("XDG_STATE_HOME", "/state")
        state = state.replace("/state", str(mounts.get("/state", own)))
        return {"cwd": mounts.get("/work", own), "env": os.environ | {"XDG_STATE_HOME": state}}

    servers = [start(*here(found[n]["command"]), **container(n)) for n in ("abstraction", "environment", "worker")]
    try:
        with Connection(endpoints["5556"]) as connection:
            until(lambda: connection.ping().workers == 3)
        for name in ("environment", "abstraction"):
            asprl(*here(found[name]["healthcheck"]["test"][2:]), "--wait", 30)
        asprl(*here(found["agent"]["command"]), **container("agent"))
    finally:
        for server in servers:
            server.terminate()
            server.communicate()
    [folder] = Path("files/runs").iterdir()
    assert Path(Run(folder).settings.abstraction).name == abstraction
    assert rows(folder)[-1]["success"] == "1"
    assert steps in (None, rows(folder)[-1]["steps"])
