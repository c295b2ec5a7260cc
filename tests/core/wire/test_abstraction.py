"""A private service is sent only what has changed, and answers as if it had been sent all."""

from contextlib import ExitStack

import psutil
import pytest

from asprl.abstraction_service.solver import LocalSolver
from asprl.abstraction_service.views import LocalAbstractor
from asprl.errors import AsprlError
from asprl.experiments.launch.children import start_service
from asprl.records import State
from asprl.wire.abstraction import RemoteAbstractor
from asprl.wire.connection import Connection
from asprl.wire.messages import encode

SUM = "cState(N,1) :- N = #sum { X : at(X) }. cStateCovers(N,()) :- cState(N,1). cActionRest(any). :- at(bad)."


def state(slot, step):
    return State((f"at({-step})", *(f"at({n})" for n in range(1, 1000 + 500 * slot + step))), ("go", f"stay({step})"))


def test_changes_survive_errors_and_a_restart():
    local = LocalAbstractor(SUM, LocalSolver("clingo"))
    with ExitStack() as stack:
        connection = stack.enter_context(Connection(start_service("abstraction", [], stack)))
        remote, sizes, send = RemoteAbstractor(connection, SUM, private=True), [], connection.send
        connection.send = lambda request: sizes.append(len(encode(request))) or send(request)
        for step in range(12):
            states = [state(slot, step) for slot in (0, 1)]
            assert remote.abstract(states, [0, 1]) == local.abstract(states)
            if step == 3:
                with pytest.raises(AsprlError, match="no answer set"):
                    remote.abstract([State((*states[0].facts, "at(bad)"), ("go",))], [0])
            if step == 6:
                [service] = [child for child in psutil.Process().children() if "--descriptor" in child.cmdline()]
                service.kill()
    assert sum(size > 1000 for size in sizes) == 2


def test_a_shared_service_refuses_changes(abstraction):
    with Connection(abstraction.endpoint) as connection, pytest.raises(AsprlError, match="whole states"):
        RemoteAbstractor(connection, SUM, private=True).abstract([state(0, 0)], [0])
