"""How a broker and its workers talk, and how workers are kept running.

Their messages have two frames, a command and data, which sets them apart from clients' on the same socket.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec import Struct

from asprl import limits
from asprl.processes import Child, usable_cores

JOIN, DONE, LAST = b"join/1", b"done/1", b"last/1"
"""From a worker: it is idle; here is a reply; here is a reply, and it is leaving."""
WELCOME, JOB, PROBE = b"welcome", b"job", b"probe"


class Terms(Struct, frozen=True):
    """How a service solves. The broker tells each worker that joins."""

    solver: str = "incremental"
    name: str | None = None
    text: str | None = None
    seconds: float = limits.SOLVE_SECONDS
    megabytes: int = limits.SOLVE_MEGABYTES


@contextmanager
def workers(count: int, endpoint: str, key: Path | None) -> Iterator[None]:
    arguments = [endpoint, *([str(key)] if key else [])]
    cores = usable_cores()
    with ExitStack() as stack:
        # Linux tends to wake two workers on one core. With a worker for every core, pinning them costs nothing.
        for core in cores if count == len(cores) else [None] * count:
            stack.enter_context(Child("asprl.abstraction_service.server.worker", arguments, core=core))
        yield
