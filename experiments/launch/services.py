"""Finding, starting and stopping the environment and the abstraction service."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache, cached_property
from typing import Any, Self

from asprl import limits
from asprl.agent.constraints import Constraints
from asprl.agent.loop import Driver
from asprl.agent.observer import NoAbstraction, ObservationCache, Observer
from asprl.agent.outlines import OutliningObserver
from asprl.environment.builtin.missions import guarding_missions
from asprl.environment.catalog import Catalog
from asprl.environment.identity import Identity
from asprl.environment.session import LocalEnvironments
from asprl.environment.world import World
from asprl.errors import AsprlError
from asprl.experiments.settings import DEFAULT_WIRING, SOLVERS, Wiring
from asprl.experiments.task import Task
from asprl.parameters import assignments
from asprl.protocols import Abstractor, Environments, Solver
from asprl.records import Answers, Description, Program, State
from asprl.wire.abstraction import RemoteAbstractor, RemoteSolver, default_program
from asprl.wire.connection import Connection
from asprl.wire.environments import RemoteEnvironments
from asprl.wire.messages import Served

_FIRST_CONTACT_SECONDS = 3.0


class Services:
    """Hands out clients, each with its own connection.

    A service runs at its endpoint if the wiring names one. Otherwise it runs in this process, or with `separate`
    in one of its own, which starts when it is first needed.
    """

    def __init__(self, wiring: Wiring = DEFAULT_WIRING, world: Identity | None = None, separate: bool = False) -> None:
        if wiring.in_process and (wiring.environment_at or wiring.abstraction_at or wiring.workers):
            raise AsprlError("--in-process uses no sockets, so it goes with no endpoint and no --workers.")
        if wiring.abstraction_at and wiring.workers:
            raise AsprlError("--workers is for a service that this command starts. Give it to `asprl serve`.")
        if wiring.solver not in SOLVERS:
            raise AsprlError(f"The solver must be {' or '.join(SOLVERS)}, not {wiring.solver!r}.")
        for name, number in (("--workers", wiring.workers), ("--agents", wiring.agents)):
            if number is not None and not (isinstance(number, int) and number >= 1):
                raise AsprlError(f"{name} must be a whole number of at least 1, not {number!r}.")
        is_object = world is not None and world.kind == "object"
        if is_object and (wiring.environment_at or (wiring.agents or 1) > 1):
            raise AsprlError(
                "A world given as an object runs in this process, so it goes with no environment server and no agents."
            )
        separate = separate and not wiring.in_process and not is_object
        self.remote_world = separate or bool(wiring.environment_at)
        self.remote_solver = separate or bool(wiring.abstraction_at or wiring.workers)
        self.wiring = wiring
        self.catalog = Catalog(self.solver)
        self._world = world
        self.on_restart: Callable[[], None] = lambda: None
        """Is called when the environment server may have been restarted."""
        self.stack = ExitStack()
        """Of what ends with the services."""
        self._endpoints: dict[str, str] = {}
        self._short_cuts: dict[type, Any] = {}
        self._connections: list[Connection] = []
        self._observed: tuple[str | None, ObservationCache] = None, ObservationCache()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.stack.close()

    @property
    def world(self) -> Identity:
        assert self._world is not None
        return self._world

    def open(self, max_steps: int | None = None) -> World:
        """Open the world in this process, wherever else it is played."""
        return self.catalog.open(self.world, max_steps)

    def describe(self, max_steps: int | None = None) -> Description:
        description = self.environments(max_steps).describe()
        own = self.catalog.file_fingerprint(self.world) if self.wiring.environment_at else ""
        if own and description.fingerprint not in (own, ""):
            reason = f"The {self.world.short_name} at {self.wiring.environment_at} differs from {self.world.source}"
            raise AsprlError(f"{reason}. Serve that file, or start the server again.", "different_world")
        return description

    def environments(
        self, max_steps: int | None = None, world: Identity | None = None, short_cuts: bool = True
    ) -> Environments:
        world = world or self.world
        if not self.remote_world:
            return LocalEnvironments(self.catalog, world, max_steps)
        remote = RemoteEnvironments(
            self._connect("environment"),
            world.name,
            max_steps,
            world.parameters,
            world.fingerprint,
            self._short_cuts,
            short_cuts,
        )
        remote.on_restart = lambda: self.on_restart()
        self.stack.callback(remote.close)
        return remote

    def driver(self, task: Task) -> Driver:
        """Return what plays the task's episodes. The drivers of one task share what they have observed."""
        return Driver(
            self.environments(task.settings.max_steps, task.world),
            self.observer(task),
            self.constraints(task),
            task.settings.time_limit != "terminal",
        )

    def observer(self, task: Task) -> Observer:
        if task.abstraction != self._observed[0]:
            self._observed = task.abstraction, ObservationCache()
        abstractor = self.abstractor(task.abstraction)
        # A service that someone else runs may not know outlines.
        if task.abstraction and not self.wiring.abstraction_at:
            from asprl.abstraction_service.completion import complete

            if mentioned := complete(task.abstraction).mentioned():
                return OutliningObserver(abstractor, self._observed[1], mentioned)
        return Observer(abstractor, self._observed[1])

    def constraints(self, task: Task) -> Constraints | None:
        return None if task.constraints is None else Constraints(task.constraints, self.solver())

    def abstractor(self, text: str | None) -> Abstractor:
        if text is None:
            return NoAbstraction()
        if self.remote_solver:
            return guarding_missions(RemoteAbstractor(self._connect("abstraction"), text), text)
        from asprl.abstraction_service.views import LocalAbstractor

        return guarding_missions(LocalAbstractor(text, self.solver()), text)

    def solver(self) -> Solver:
        if self.remote_solver:
            return _OnFirstUse(lambda: RemoteSolver(self._connect("abstraction")))
        return self._local_solver

    def served_program(self) -> Served | None:
        """Return the default program of an abstraction service that someone else started, if it has one."""
        served = default_program(self._connect("abstraction")) if self.wiring.abstraction_at else None
        return served if served and served.name is not None else None

    def start(self, abstraction: bool) -> None:
        """Begin to start the services now, so that they load while the caller does other things."""
        if self.remote_world:
            self._endpoint("environment")
        if self.remote_solver and abstraction:
            self._endpoint("abstraction")

    def hurry(self, seconds: float) -> None:
        """From now on, wait at most this long for a reply."""
        for connection in self._connections:
            connection.hurry(seconds)

    @cached_property
    def _local_solver(self) -> Solver:
        from asprl.abstraction_service.solver import LocalSolver

        solver = LocalSolver(self.wiring.solver, guarded=not self.wiring.in_process)
        self.stack.callback(solver.close)
        return solver

    def _connect(self, service: str) -> Connection:
        key = self.wiring.key if self._given(service) else None
        connection = Connection(self._endpoint(service), key, self.wiring.wait or limits.WAIT_SECONDS)
        self._connections.append(self.stack.enter_context(connection))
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
        from asprl.experiments.launch.children import start_service

        if service == "abstraction":
            return start_service(service, ["--solver", self.wiring.solver], self.stack)
        options = [f"--set={given}" for given in assignments(self.world.parameters)]
        if self.world.kind == "asp":
            options += ["--abstraction-at", self._endpoint("abstraction")]
            if self.wiring.key and self.wiring.abstraction_at:
                options += ["--key", str(self.wiring.key)]
        return start_service(service, [*options, "--", self.world.name], self.stack)


class _OnFirstUse:
    """A solver that starts no service for a run that never asks it anything."""

    def __init__(self, connect: Callable[[], Solver]) -> None:
        self._solver = cache(connect)

    def solve(self, program: Program, states: Sequence[State]) -> list[Answers]:
        return self._solver().solve(program, states)
