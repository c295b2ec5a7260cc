"""Runs whose services are killed, swapped and scaled, with real processes on loopback."""

import pytest
from chaos import ROLES, train_under_fire
from support import asprl, episodes_in, gone, learn, rows, start, until

TASK = ("blocks-any:6", "--seeds", 2, "--episodes", 350)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return rows(learn(tmp_path_factory.mktemp("undisturbed"), "blocks-any:6", seeds=2, episodes=350).folder)


def under_way(*options):
    process = start("train", *TASK, "--out", "run", *options)
    until(lambda: episodes_in("run") > 20)
    return process


def test_kills_at_random_moments_change_nothing():
    killed = train_under_fire(("blocks-any:8", "--seeds", 2, "--agents", 2, "--episodes", 900), "hit", kills=10)
    learn("calm", "blocks-any:8", seeds=2, episodes=900)
    assert set(killed) == set(ROLES)
    assert rows("hit") == rows("calm")


def test_services_can_be_replaced_in_mid_run_even_by_the_other_solver(serve, undisturbed):
    environment, abstraction = serve("environment"), serve("abstraction", "blocks")
    agent = under_way("--environment-at", environment.endpoint, "--abstraction-at", abstraction.endpoint)
    environment.kill()
    abstraction.kill()
    assert episodes_in("run") < 700
    serve("environment", endpoint=environment.endpoint)
    serve("abstraction", "blocks", "--solver", "clingo", endpoint=abstraction.endpoint)
    agent.communicate()
    assert (agent.returncode, rows("run")) == (0, undisturbed)


def test_a_service_that_comes_back_with_another_program_is_refused(serve):
    abstraction = serve("abstraction", "blocks")
    agent = under_way("--abstraction-at", abstraction.endpoint)
    abstraction.kill()
    serve("abstraction", "blocks-otterlo", endpoint=abstraction.endpoint)
    assert "now serves a different program" in agent.communicate()[1]
    assert agent.returncode == 2


def test_for_a_service_that_stays_away_it_waits_says_so_and_saves(serve, undisturbed):
    environment = serve("environment")
    agent = under_way("--environment-at", environment.endpoint, "--wait", 4)
    environment.kill()
    _, said = agent.communicate()
    assert agent.returncode == 2
    assert "Waiting up to 4 s" in said
    assert "finished episodes are saved" in said
    asprl("train", *TASK, "--out", "run", "--resume", "--in-process")
    assert rows("run") == undisturbed


def test_workers_join_and_leave_a_running_service(serve, undisturbed):
    service = serve("abstraction", "blocks", "--workers", 0)
    workers = [start("serve", "worker", "--connect", service.endpoint)]
    try:
        agent = under_way("--abstraction-at", service.endpoint)
        workers.append(start("serve", "worker", "--connect", service.endpoint))
        until(lambda: service.ping().workers == 2)
        children = workers[0].children()
        workers[0].kill()
        assert gone(children)
        until(lambda: service.ping().workers == 1)
        agent.communicate()
        assert rows("run") == undisturbed
    finally:
        for worker in workers:
            worker.terminate()
            worker.communicate()
