"""docker-compose.yml, run in namespaces that stand in for a Docker engine."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from containers import Engine
from support import ROOT, episodes_in, learn, needed, rows, until

from asprl.experiments.runs.folder import Run

WORLDS = ROOT / "tests" / "stored" / "worlds"
USER = 4321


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


@pytest.fixture
def compose_up(tmp_path):
    """Returns a context manager, which runs the services on the folder `files`."""
    for tool in ("ip", "unshare", "nsenter", "setpriv", "chroot"):
        needed(tool)
    if os.geteuid() != 0 or subprocess.run(["unshare", "--net", "--mount", "--pid", "true"]).returncode:
        pytest.skip("only root can make namespaces")
    shutil.copytree(WORLDS, "files")
    os.chown("files", USER, USER)

    @contextmanager
    def up(**variables):
        found = services(ASPRL_FILES=str(tmp_path / "files"), ASPRL_USER=f"{USER}:{USER}", **variables)
        with Engine(found, tmp_path) as engine:
            engine.up()
            yield engine
            assert [name for name in found if "Traceback" in engine.log(name)] == []

    return up


def test_by_default_doorkey_is_learnt_and_the_run_belongs_to_the_user(compose_up):
    with compose_up(ASPRL_OPTIONS="--episodes 30") as engine:
        assert engine.wait("agent") == 0, engine.log("agent")
    [folder] = Path("files/runs").iterdir()
    assert (Run(folder).settings.abstraction, rows(folder)[-1]["success"]) == ("minigrid-path", "1")
    assert {path.stat().st_uid for path in (folder, *folder.iterdir())} == {USER}


def test_a_folder_of_problems_is_learnt_with_its_domain_and_no_abstraction(compose_up):
    Path("files/lamps/domain.pddl").rename("files/rules.pddl")
    variables = {"ASPRL_ENV": "lamps", "ASPRL_PARAMETERS": "--set domain=rules.pddl", "ASPRL_ABSTRACTION": "none"}
    with compose_up(ASPRL_OPTIONS="--episodes 30", **variables) as engine:
        assert engine.wait("agent") == 0, engine.log("agent")
    [folder] = Path("files/runs").iterdir()
    assert (Run(folder).settings.abstraction, rows(folder)[-1]["success"]) == ("none", "1")


def test_a_folder_of_rddl_is_read_from_a_read_only_install(compose_up):
    shutil.copytree(ROOT / "encodings/rddl/bikes", "files/depot")
    with compose_up(ASPRL_ENV="depot/training", ASPRL_OPTIONS="--episodes 5") as engine:
        assert engine.wait("agent") == 0, engine.log("agent")
    [folder] = Path("files/runs").iterdir()
    assert rows(folder) == rows(learn("here", "bikes/training", episodes=5).folder)


def test_restarting_each_service_in_mid_run_changes_no_episode(compose_up):
    """The world is in ASP, so its server too needs the abstraction service, and large, so each episode needs both."""
    Path("files/post.lp").rename("files/my post.lp")
    folder = Path("files/runs/my-post.lp-1")
    variables = {
        "ASPRL_ENV": "my post.lp",
        "ASPRL_PARAMETERS": "--set letters=5",
        "ASPRL_ABSTRACTION": "post-coarse.lp",
    }
    with compose_up(ASPRL_OPTIONS="--episodes 1000000 --seeds 2", **variables) as engine:

        def saves_more():
            before = episodes_in(folder)
            until(lambda: episodes_in(folder) > before or not engine.is_running("agent"))
            assert engine.is_running("agent"), engine.log("agent")

        saves_more()
        for name in ("environment", "abstraction", "worker", "agent"):
            (engine.kill if name == "abstraction" else engine.stop)(name)
            engine.start(name)
            saves_more()  # These episodes may be from before the restart.
            saves_more()
        until(lambda: "workers 3" in engine.check_health("abstraction"))
        engine.stop("agent")
    assert list(Path("files/runs").iterdir()) == [folder]
    for seed in (0, 1):
        own = [row for row in rows(folder) if row["seed"] == str(seed)]
        settings = {"abstraction": "files/post-coarse.lp", "set": {"letters": 5}, "seed": seed, "episodes": len(own)}
        assert own == rows(learn(f"calm-{seed}", "files/my post.lp", **settings).folder)
