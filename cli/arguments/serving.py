"""The options of the commands that run and reach services."""

from argparse import SUPPRESS, ArgumentParser
from pathlib import Path

from asprl import limits
from asprl.cli.arguments.common import (
    ABSTRACTION_AT,
    ABSTRACTION_HELP,
    ENVIRONMENT_AT,
    add_client,
    add_set,
    add_solver,
    at_least,
    seconds,
)


def serve_environment(p: ArgumentParser) -> None:
    p.add_argument("envs", nargs="*", metavar="ENV", help="files and classes to offer besides the built-ins")
    add_set(p)
    _listener(p, ENVIRONMENT_AT)
    p.add_argument("--abstraction-at", metavar="ENDPOINT", help="solves worlds in ASP (default: a private service)")
    add_client(p)


def serve_abstraction(p: ArgumentParser) -> None:
    p.add_argument("abstraction", nargs="?", metavar="A", help=f"the default program: {ABSTRACTION_HELP}")
    _listener(p, ABSTRACTION_AT)
    p.add_argument("--workers", type=at_least(0), default=2, metavar="N", help="on this machine (default: 2)")
    add_solver(p)
    p.add_argument(
        "--solve-seconds",
        type=seconds,
        default=limits.SOLVE_SECONDS,
        metavar="S",
        help="for one state (default: %(default)g)",
    )
    p.add_argument(
        "--solve-megabytes",
        type=at_least(16),
        default=limits.SOLVE_MEGABYTES,
        metavar="MB",
        help="for one state (default: %(default)d)",
    )


def serve_worker(p: ArgumentParser) -> None:
    p.add_argument("--connect", default=ABSTRACTION_AT, metavar="ENDPOINT", help="the service (default: %(default)s)")
    p.add_argument("--workers", type=at_least(1), default=1, metavar="N", help="(default: 1)")
    p.add_argument("--key", type=Path, metavar="FILE", help="from `asprl keys --worker`, for a server with --keys")


def keys(p: ArgumentParser) -> None:
    p.add_argument("folder", type=Path, metavar="FOLDER", help="for `asprl serve --keys`; made if it is missing")
    p.add_argument("clients", nargs="*", metavar="CLIENT", help="names that may query (default: client)")
    p.add_argument(
        "--worker",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME",
        help="names that may also join as workers, and so are trusted to answer the others",
    )


def ping(p: ArgumentParser) -> None:
    p.add_argument("endpoint", metavar="ENDPOINT")
    add_client(p)


def contract(p: ArgumentParser) -> None:
    p.add_argument("endpoint", metavar="ENDPOINT")
    p.add_argument("--env", default="blocks:3", help="what to open on an environment server (default: %(default)s)")
    p.add_argument("--key", type=Path, metavar="FILE", help="a client's key, for a server with --keys")


def _listener(p: ArgumentParser, default: str) -> None:
    p.add_argument("--bind", default=default, metavar="ENDPOINT", help="(default: %(default)s)")
    p.add_argument("--keys", type=Path, metavar="FOLDER", help="encrypt, and let in only the clients allowed there")
    p.add_argument("--private-network", action="store_true", help="bind beyond loopback without keys")
    p.add_argument("--descriptor", type=int, help=SUPPRESS)
