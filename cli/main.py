"""The `asprl` command. A subcommand's module is imported only when it runs, which keeps start-up quick."""

import gc
import logging
import os
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

from asprl.cli.arguments import parser
from asprl.errors import AsprlError, cause_of
from asprl.processes import follow_parent, interrupt_on_termination, relax_garbage_collection


def main() -> NoReturn:
    arguments = parser().parse_args()
    if isinstance(sys.stdout, TextIOWrapper):  # Programs and states are UTF-8, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.getLogger("asprl").addHandler(logging.StreamHandler())
    arguments.is_child = follow_parent()
    if not arguments.is_child:  # A child is often ended while it imports, where an interrupt can be lost.
        interrupt_on_termination()
    module, _, function = arguments.handler.partition(":")
    try:
        handler = getattr(import_module(f"asprl.cli.{module}"), function)
        if getattr(arguments, "in_process", False):
            from asprl import watchdog

            watchdog.watch(_report)  # With no other process to end, a solve that passes a limit ends this one.
        relax_garbage_collection()
        status = handler(arguments) or 0
        sys.stdout.flush()
    except AsprlError as error:
        _report(error)
        status = 2
    except BrokenPipeError:
        status = 141
    except OSError as error:
        _report(AsprlError(f"{error.filename or 'Cannot go on'}: {cause_of(error)}."))
        status = 2
    except KeyboardInterrupt as interrupt:
        print(str(interrupt) or "Stopped.", file=sys.stderr)
        status = 130
    if status == 141:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()  # Otherwise Python would spend up to a second on freeing the caches.
    sys.exit(status)


def _report(error: AsprlError) -> None:
    print(f"asprl: {error}", file=sys.stderr, flush=True)
