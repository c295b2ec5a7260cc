"""docker-compose.yml, as far as it can be run without a Docker engine."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import ROOT, asprl, free_endpoint, needed, rows, start, until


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


@pytest.mark.parametrize(
    "variables",
    [
        {"ASPRL_OPTIONS": "--episodes 30"},
        {
            "ASPRL_ENV": "vacuum",
            "ASPRL_ABSTRACTION": "vacuum-nearest",
            "ASPRL_OPTIONS": "--episodes 30 --seeds 2",
        },
    ],
)
def test_the_services_commands_finish_a_run_twice(variables):
    found, endpoints = services(**variables), {"5555": free_endpoint(), "5556": free_endpoint()}

    def here(words):
        return [re.sub(r"tcp://[\w.]+:(555[56])", lambda port: endpoints[port[1]], word) for word in words]

    servers = [start(*here(found[name]["command"])) for name in ("environment", "abstraction", "worker")]
    try:
        for name in ("environment", "abstraction"):
            check = start(*here(found[name]["healthcheck"]["test"][2:]), "--wait", 30)
            check.communicate()
        until(lambda: "workers 3" in start("ping", endpoints["5556"]).communicate()[0])
        for name in ("environment", "abstraction"):
            asprl(*here(found[name]["healthcheck"]["test"][2:]))
        for _ in range(2):
            asprl(*here(found["agent"]["command"]))
    finally:
        for server in servers:
            server.terminate()
            server.communicate()
    first, second = map(rows, sorted(Path("runs").iterdir()))
    assert first == second
    assert first[-1]["success"] == "1"
