"""Sharing workers among clients, and losing workers."""

import select
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import pytest
from clients import workers_of
from support import gone, start, until, walk

from asprl.abstraction_service import library
from asprl.errors import AsprlError
from asprl.experiments.queries import views
from asprl.experiments.settings import Settings, Wiring
from asprl.experiments.training import train
from asprl.records import Program, State
from asprl.wire.abstraction import RemoteAbstractor, RemoteSolver
from asprl.wire.connection import Connection
from asprl.wire.messages import VERSION, Ask, Query, Solutions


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
                lambda: [p for p in workers_of(service) if p.status() != "zombie" and p.memory_info().rss > 120e6]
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
    stopped = workers_of(service)[0]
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


SLOW = Program("#defined n/1. m(X) :- n(N), X = 1..20000. p(N) :- n(N), m(20000). q :- bad.", ("p/1",))


def numbered(count):
    return [Query((f"n({number})",)) for number in range(count)]


def test_others_are_served_within_large_batches_and_those_are_dropped_when_their_clients_leave(serve):
    service = serve("abstraction", "blocks", "--workers", 1, "--solver", "clingo")
    states = walk("blocks:4", 3)
    with Connection(service.endpoint) as other:
        with Connection(service.endpoint) as first, Connection(service.endpoint) as second:
            for greedy in (first, second):
                greedy.send(Ask(v=VERSION, type="solve", text=SLOW.text, show=SLOW.show, states=numbered(50_000)))
                assert greedy.ping().pending
            assert RemoteAbstractor(other).abstract(states) == views("blocks", states)
            assert (first.ping().pending, second.ping().pending) == (True, True)
        [worker] = workers_of(service)

        def rests():
            before = worker.cpu_times()
            time.sleep(0.5)
            return worker.cpu_times() == before

        assert until(rests, 30)


def test_a_batch_that_takes_many_turns_comes_back_whole_and_in_order(serve):
    service = serve("abstraction", "--solver", "clingo")
    states = numbered(30)
    states[17] = Query(("n(",))
    with Connection(service.endpoint) as connection:
        request = Ask(v=VERSION, type="solve", text=SLOW.text, show=SLOW.show, states=states)
        results = connection.call(request, Solutions).results
    assert results.pop(17).error.code == "bad_atom"
    assert [result.answers for result in results] == [((("p", str(n)),),) for n in range(30) if n != 17]


@contextmanager
def cable_to(endpoint):
    """Yield an endpoint that leads there, and a function after which nothing passes, though nothing is closed."""
    cut, ends = threading.Event(), {}

    def carry():
        while not cut.is_set():
            for ready in select.select([listener, *ends], [], [], 0.05)[0]:
                if ready is listener:
                    near = stack.enter_context(listener.accept()[0])
                    far = stack.enter_context(socket.create_connection(("127.0.0.1", endpoint.rpartition(":")[2])))
                    ends.update({near: far, far: near})
                elif not forward(ready):
                    del ends[ready]

    def forward(source):
        with suppress(OSError):
            return ends[source].send(source.recv(65536))

    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        thread = threading.Thread(target=carry)
        thread.start()
        try:
            yield f"tcp://127.0.0.1:{listener.getsockname()[1]}", cut.set
        finally:
            cut.set()
            thread.join()


def test_a_worker_whose_host_vanishes_is_given_up(serve):
    service = serve("abstraction", "blocks", "--workers", 0, "--solve-seconds", 1000)
    with cable_to(service.endpoint) as (endpoint, cut), Connection(service.endpoint) as connection:
        worker = start("serve", "worker", "--connect", endpoint)
        try:
            until(lambda: service.ping().workers == 1)
            time.sleep(2)  # The first heartbeat.
            RemoteAbstractor(connection).abstract(walk("blocks:4", 1))
            cut()
            until(lambda: connection.ping().workers == 0 or time.sleep(0.3))
        finally:
            worker.terminate()
            worker.communicate()
