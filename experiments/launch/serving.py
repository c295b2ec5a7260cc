"""Running one service until it is stopped."""

import signal
from collections.abc import Callable
from pathlib import Path

from asprl.abstraction_service.server.broker import Broker
from asprl.abstraction_service.server.workers import ServiceSettings, workers
from asprl.environment.identity import Identity
from asprl.experiments.settings import Wiring
from asprl.processes import relax_garbage_collection
from asprl.wire.router import Listener, listening
from asprl.wire.sockets import connected


def serve_environment(
    listener: Listener, offered: list[Identity], wiring: Wiring, ready: Callable[[str], None]
) -> None:
    """Worlds written in ASP use the abstraction service in `wiring`, or a private one."""
    # Imported here, so that the abstraction service starts its workers sooner.
    from asprl.environment.offers import Offers
    from asprl.environment.server import EnvironmentServer
    from asprl.experiments.launch.services import Services

    with listening(listener) as router, Services(wiring, separate=True) as services:
        if listener.descriptor is None:  # A parent hears of a bad name when it asks, and words that itself.
            for world in offered:
                services.catalog.open(world)
        relax_garbage_collection()
        ready(router.endpoint)
        EnvironmentServer(Offers(services.catalog, offered)).serve(router)


def serve_abstraction(listener: Listener, settings: ServiceSettings, count: int, ready: Callable[[str], None]) -> None:
    with listening(listener) as router:
        if listener.descriptor is not None:
            from asprl.abstraction_service.server.private import serve_privately

            relax_garbage_collection()
            return serve_privately(router, settings.solver)
        broker = Broker(router, listener, settings)
        key = listener.keys / "server.key" if listener.keys else None
        nearby = router.endpoint.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
        with workers(count, nearby, key):
            ready(router.endpoint)
            broker.serve()


def serve_workers(endpoint: str, count: int, key: Path | None, ready: Callable[[str], None]) -> None:
    connected(endpoint, key).close()  # Refuses a bad endpoint or key once, rather than in every child.
    with workers(count, endpoint, key):
        ready(endpoint)
        while True:
            signal.pause()
