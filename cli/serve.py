"""asprl serve"""

import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress

from asprl.abstraction_service import library
from asprl.abstraction_service.server.workers import ServiceSettings
from asprl.cli.output import parameters_of, wiring_of
from asprl.environment.identity import identify
from asprl.errors import AsprlError
from asprl.experiments.launch import serving
from asprl.processes import interrupt_on_termination
from asprl.wire.router import Listener


def environment(arguments: Namespace) -> None:
    if arguments.set and not arguments.envs:
        raise AsprlError("--set is for the worlds named on this command line. Name one.")
    offered = [identify(name, parameters_of(arguments)) for name in arguments.envs]
    with suppress(KeyboardInterrupt):
        ready = _announcer(arguments, "Serving environments at")
        serving.serve_environment(_listener(arguments), offered, wiring_of(arguments), ready)


def abstraction(arguments: Namespace) -> None:
    name, text = arguments.abstraction, None
    if name not in (None, library.NONE):
        from asprl.abstraction_service.backend import helper
        from asprl.abstraction_service.completion import complete

        text = library.load(name)
        complete(text)  # Refuses a bad program now, and not at each request.
        helper.dismiss()
    settings = ServiceSettings(arguments.solver, name, text, arguments.solve_seconds, arguments.solve_megabytes)
    with suppress(KeyboardInterrupt):
        ready = _announcer(arguments, f"Serving {settings.name or 'abstractions'} at")
        serving.serve_abstraction(_listener(arguments), settings, arguments.workers, ready)


def worker(arguments: Namespace) -> None:
    with suppress(KeyboardInterrupt):
        serving.serve_workers(arguments.connect, arguments.workers, arguments.key, _announcer(arguments, "Working for"))


def _listener(arguments: Namespace) -> Listener:
    return Listener(arguments.bind, arguments.keys, arguments.private_network, arguments.descriptor)


def _announcer(arguments: Namespace, words: str) -> Callable[[str], None]:
    if arguments.is_child:
        return lambda endpoint: interrupt_on_termination()
    return lambda endpoint: print(words, endpoint, file=sys.stderr, flush=True)
