"""How a broker and its workers talk, and how workers are kept running.

Their messages have two frames, a command and data, which sets them apart from clients' on the same socket.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec import Struct

from asprl import limits
from asprl.load import usable_cores
from asprl.processes import Child

# From a worker
JOIN = b"join/2"
"""It asks for work. The data is empty at first, and then its answer to a challenge."""
DONE = b"done/2"
"""The reply to its job."""
PART = b"part/2"
"""Its turn is over: the reply has results for the first states only."""
LAST = b"last/2"
"""As PART, and the worker is leaving."""
FROM_WORKERS = (DONE, PART, LAST, JOIN)

# From the broker
CHALLENGE, WELCOME, REFUSED, JOB = b"challenge", b"welcome", b"refused", b"job"
AGAIN = b"again"
"""Ask to join once more: the heartbeats have yet to connect, or the worker was given up and has come back."""
FAREWELL = b"farewell"
"""The answer to LAST."""
PROBE = b"probe"
"""Needs no answer: ZeroMQ refuses to send to a peer that is gone."""
TO_WORKERS = (JOB, CHALLENGE, WELCOME, REFUSED, AGAIN, FAREWELL)

HEARTBEAT = b"+"
"""After a worker's routing id, names its second connection, which carries only ZeroMQ's heartbeats.

They tell each end when to give the other up. Any other message from the worker would cancel that timer, and
heartbeats that the broker sent would reach every client too.
"""


class ServiceSettings(Struct, frozen=True):
    """How a service solves. The broker tells each worker that joins."""

    solver: str = "incremental"
    name: str | None = None
    text: str | None = None
    seconds: float = limits.SOLVE_SECONDS
    megabytes: int = limits.SOLVE_MEGABYTES

    @property
    def longest_turn(self) -> float:
        """Seconds after which a silent worker is given up: it may have to read a program, compile it and solve."""
        return 3 * self.seconds + 5


@contextmanager
def workers(count: int, endpoint: str, key: Path | None) -> Iterator[None]:
    arguments = [endpoint, *([str(key)] if key else [])]
    cores = usable_cores()
    with ExitStack() as stack:
        # Linux tends to wake two workers on one core. With a worker for every core, pinning them costs nothing.
        for core in cores if count == len(cores) else [None] * count:
            stack.enter_context(Child("asprl.abstraction_service.server.worker", arguments, core=core))
        yield
