"""Services that are killed, swapped and scaled, with real processes on loopback."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from chaos import train_under_fire
from support import asprl, episodes_in, gone, learn, refusal, rows, start, until, walk

from asprl.abstraction_service import library
from asprl.errors import AsprlError
from asprl.experiments.queries import views
from asprl.experiments.settings import Settings, Wiring
from asprl.experiments.training import train
from asprl.records import Program, State
from asprl.wire.abstraction import RemoteAbstractor, RemoteSolver
from asprl.wire.connection import Connection
from asprl.wire.messages import VERSION, Ask, Query

TASK = ("blocks-any:6", "--seeds", 2, "--episodes", 350)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return rows(learn(tmp_path_factory.mktemp("undisturbed"), "blocks-any:6", seeds=2, episodes=350).folder)


def under_way(*options):
    process = start("train", *TASK, "--out", "run", *options)
    until(lambda: episodes_in("run") > 20)
    return process


def test_kills_at_random_moments_change_nothing():
    killed = train_under_fire(("blocks-any:8", "--seeds", 2, "--episodes", 600), "hit", kills=8)
    learn("calm", "blocks-any:8", seeds=2, episodes=600)
    assert len(killed) == 4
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


def test_a_state_that_kills_two_workers_is_that_states_error_alone(serve):
    service = serve("abstraction", "--workers", 1)
    runaway = Program("n(0) :- bad. n(X+1) :- n(X). ok :- not bad.", ("ok/0", "n/1"))
    with Connection(service.endpoint) as connection, ThreadPoolExecutor() as pool:
        solver, replies = RemoteSolver(connection), []
        call = connection.call
        connection.call = lambda *request: replies.append(call(*request)) or replies[-1]
        future = pool.submit(solver.solve, runaway, [State(()), State(("bad",)), State(())])
        for _ in range(2):
            [worker] = until(
                lambda: [
                    p for p in service.process.children() if p.status() != "zombie" and p.memory_info().rss > 120e6
                ]
            )
            worker.kill()
            gone([worker])
        with pytest.raises(AsprlError, match="so did a second one"):
            future.result()
    assert [result.error and result.error.code for result in replies[-1].results][1] == "worker_died"
    assert [result.answers for result in replies[-1].results][::2] == [((("ok",),),)] * 2


def test_a_stopped_worker_is_killed_and_replaced(serve):
    service = serve("abstraction", "blocks")
    until(lambda: service.ping().workers == 2)
    stopped = service.process.children()[0]
    stopped.suspend()
    for state in walk("blocks:4", 2):
        assert views("blocks", [state], Wiring(abstraction_at=service.endpoint)) == views("blocks", [state])
    assert gone([stopped])
    until(lambda: service.ping().workers == 2)


def test_a_slow_client_does_not_hold_up_the_rest(serve):
    service = serve("abstraction", "blocks", "--solve-seconds", 60)
    until(lambda: service.ping().workers == 2)
    pigeons = "1 { in(P,1..14) } 1 :- P = 1..15. :- in(P,H), in(Q,H), P < Q."
    with Connection(service.endpoint) as slow:
        for _ in range(4):
            slow.send(Ask(v=VERSION, type="solve", text=pigeons, states=[Query(())]))
        time.sleep(0.2)
        train(Settings("blocks:4", episodes=20), "run", Wiring(abstraction_at=service.endpoint))
        assert slow.ping().pending


def test_fifty_clients_at_once_all_get_their_own_answers(abstraction):
    text, states = library.load("blocks"), walk("blocks-any:6", 500)

    def client(number):
        with Connection(abstraction.endpoint) as connection:
            abstractor = RemoteAbstractor(connection, text)
            return [abstractor.abstract([state])[0] for state in states[10 * number : 10 * number + 10]]

    with ThreadPoolExecutor(50) as pool:
        assert [view for found in pool.map(client, range(50)) for view in found] == views("blocks", states)


def test_a_server_removes_its_socket_file_and_does_not_steal_anothers(serve):
    endpoint = f"ipc://{Path('s').absolute()}"
    server = serve("abstraction", "--workers", 1, endpoint=endpoint)
    assert "already in use" in refusal("serve", "environment", "--bind", endpoint)
    children = server.process.children()
    server.process.terminate()
    assert gone([server.process, *children])
    assert not Path("s").exists()


def test_a_port_in_use_and_the_wrong_service_are_named(environment):
    assert "Address already in use" in refusal("serve", "abstraction", "--bind", environment.endpoint)
    assert "is the environment service" in refusal("train", "blocks:3", "--abstraction-at", environment.endpoint)
