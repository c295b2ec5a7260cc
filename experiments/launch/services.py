"""Finding, starting and stopping the environment and the abstraction service."""

import secrets
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache
from typing import Self

from asprl import limits
from asprl.environment import names
from asprl.environment.catalog import Catalog
from asprl.environment.session import LocalEnvironments
from asprl.errors import AsprlError
from asprl.experiments.settings import SOLVERS, Wiring
from asprl.processes import Child, usable_cores
from asprl.protocols import Abstractor, Environments, Solver
from asprl.records import Answers, Program, State
from asprl.wire.abstraction import RemoteAbstractor, RemoteSolver, default_program
from asprl.wire.connection import Connection
from asprl.wire.environments import RemoteEnvironments
from asprl.wire.messages import Served

_FIRST_CONTACT_SECONDS = 3.0


class Services:
    """Hands out clients, each with its own connection. A service without an endpoint starts when it is first needed."""

    def __init__(self, wiring: Wiring, env: str = "", streams: int = 1) -> None:
        if wiring.in_process and (wiring.environment_at or wiring.abstraction_at or wiring.workers):
            raise AsprlError("--in-process uses no sockets, so it goes with no endpoint and no --workers.")
        if wiring.abstraction_at and wiring.workers:
            raise AsprlError("--workers is for a service that this command starts. Give it to `asprl serve`.")
        if wiring.solver not in SOLVERS:
            raise AsprlError(f"The solver must be {' or '.join(SOLVERS)}, not {wiring.solver!r}.")
        self.wiring = wiring
        self._env = env
        self.workers = wiring.workers or min(streams, 2, len(usable_cores()))
        self._stack = ExitStack()
        self._endpoints: dict[str, str] = {}
        self._connections: list[Connection] = []
        self._local_solver: Solver | None = None
        self.catalog = Catalog([env], self.solver)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def environments(self, max_steps: int | None = None) -> Environments:
        if self.wiring.in_process:
            return LocalEnvironments(self.catalog, self._env, max_steps)
        environments = RemoteEnvironments(self._connect("environment"), self._env, max_steps)
        self._stack.callback(environments.close)
        return environments

    def abstractor(self, text: str | None) -> Abstractor:
        if self.wiring.in_process:
            from asprl.abstraction_service.views import LocalAbstractor

            return LocalAbstractor(text or "", self.solver())
        return RemoteAbstractor(self._connect("abstraction"), text)

    def solver(self) -> Solver:
        if not self.wiring.in_process:
            return _OnFirstUse(lambda: RemoteSolver(self._connect("abstraction")))
        from asprl.abstraction_service.solver import LocalSolver

        self._local_solver = self._local_solver or LocalSolver(self.wiring.solver)
        return self._local_solver

    def served_program(self) -> Served | None:
        """Return the default program of an abstraction service that someone else started, if it has one."""
        served = default_program(self._connect("abstraction")) if self.wiring.abstraction_at else None
        return served if served and served.text is not None else None

    def start(self, service: str) -> None:
        """Begin to start a service now, so that it loads while the caller does other things."""
        if not self.wiring.in_process:
            self._endpoint(service)

    def hurry(self, seconds: float) -> None:
        """From now on, wait at most this long for a silent server."""
        for connection in self._connections:
            connection.wait = min(connection.wait, seconds)

    def _connect(self, service: str) -> Connection:
        key = self.wiring.key if self._given(service) else None
        connection = Connection(self._endpoint(service), key, self.wiring.wait or limits.WAIT_SECONDS)
        self._connections.append(self._stack.enter_context(connection))
        return connection

    def _given(self, service: str) -> str | None:
        return self.wiring.environment_at if service == "environment" else self.wiring.abstraction_at

    def _endpoint(self, service: str) -> str:
        if service not in self._endpoints:
            given = self._given(service)
            self._endpoints[service] = self._verified(service, given) if given else self._started(service)
        return self._endpoints[service]

    def _verified(self, service: str, endpoint: str) -> str:
        with Connection(endpoint, self.wiring.key, self.wiring.wait or _FIRST_CONTACT_SECONDS) as connection:
            found = connection.ping().service
        if found != service:
            raise AsprlError(f"{endpoint} is the {found} service, not the {service} service.")
        return endpoint

    def _started(self, service: str) -> str:
        if service == "abstraction":
            options = ["--solver", self.wiring.solver, "--workers", str(self.workers)]
        else:
            options = ["--abstraction-at", self._endpoint("abstraction")] if names.is_asp(self._env) else []
            if options and self.wiring.key and self.wiring.abstraction_at:
                options += ["--key", str(self.wiring.key)]
            options += ["--", self._env]
        # Holding the listening socket here keeps the port ours while the child restarts.
        listener, endpoint = _private_listener()
        self._stack.enter_context(listener).setblocking(False)
        arguments = ["serve", service, "--bind", endpoint, "--descriptor", str(listener.fileno()), *options]
        self._stack.enter_context(Child("asprl.cli", arguments, [listener.fileno()]))
        return endpoint


class _OnFirstUse:
    """A solver that starts no service for a run that never asks it anything."""

    def __init__(self, connect: Callable[[], Solver]) -> None:
        self._solver = cache(connect)

    def solve(self, program: Program, states: Sequence[State]) -> list[Answers]:
        return self._solver().solve(program, states)


def _private_listener() -> tuple[socket.socket, str]:
    """Listen where no file is left behind: on Linux at an abstract socket, which is also quicker than TCP."""
    if sys.platform == "linux":
        name = f"asprl-{secrets.token_hex(8)}"
        return socket.create_server(f"\0{name}", family=socket.AF_UNIX), f"ipc://@{name}"
    listener = socket.create_server(("127.0.0.1", 0))
    return listener, f"tcp://127.0.0.1:{listener.getsockname()[1]}"
