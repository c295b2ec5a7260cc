"""asprl discover"""

import sys
import time
from argparse import Namespace

from asprl.cli.output import parameters_of, print_result, vary_of
from asprl.experiments import discovering
from asprl.experiments.settings import Wiring

_INTERRUPTED = 130
"""The status with which a shell reports Ctrl-C."""


def discover(arguments: Namespace) -> int:
    started = time.monotonic()

    def progress(note: str) -> None:
        print(f"{time.monotonic() - started:4.0f} s  {note}", file=sys.stderr, flush=True)

    names = ("given", "start_from", "seconds", "seed", "memory", "workers")
    options = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    options |= {"set": parameters_of(arguments), "vary": vary_of(arguments)}
    wiring = Wiring(environment_at=arguments.environment_at, key=arguments.key, wait=arguments.wait)
    found = discovering.discover(arguments.env, arguments.out, wiring=wiring, progress=progress, **options)
    print_result(found, arguments)
    return _INTERRUPTED if found.ending == "interrupt" else 0
