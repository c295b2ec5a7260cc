"""The abstraction service that a command starts for itself: one process, which its client talks to directly.

Its parent restarts it, and there is no other client to protect, so it needs no broker. clingo runs in a helper.
"""

import signal

from asprl.abstraction_service.server.batches import LongRequest
from asprl.abstraction_service.server.requests import Answerer
from asprl.wire import messages as m
from asprl.wire.router import Router
from asprl.wire.turns import TurnServer, Work


def serve_privately(router: Router, solver: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # It holds nothing of value, and freeing that takes a second.
    answerer = Answerer(solver, None, private=True)

    def work(request: m.Request, data: bytes, client: bytes) -> Work:
        if request.type not in ("abstract", "solve"):
            yield m.refusal(data, m.unknown_type("abstraction", request))
        reply, is_whole = answerer.take_turn(data)
        if not is_whole:
            batch = LongRequest(data)
            while not (whole := batch.add(reply)):
                yield None
                reply, _ = answerer.take_turn(batch.part())
            reply = whole
        yield reply

    TurnServer(router, "abstraction", work).serve()
