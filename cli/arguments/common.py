"""Options and kinds of value that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

from asprl import limits

ENVIRONMENT_AT = "tcp://127.0.0.1:5555"
ABSTRACTION_AT = "tcp://127.0.0.1:5556"
ENV_HELP = (
    "blocks:N, blocks-any:N, a Minigrid or Gymnasium id, grid:walls, grid:slip, grid:FILE, "
    "sokoban, sliding-puzzle, vacuum, FILE.lp, PDDL or RDDL problems (a file or a folder), or module:Class"
)
_BUILT_IN = (
    "blocks, blocks-otterlo, minigrid-path, minigrid-explore, minigrid-rooms, minigrid-rooms-unrestricted, "
    "vacuum-nearest"
)
ABSTRACTION_HELP = f"{_BUILT_IN}, or a .lp or .carcass file"


def add_wiring(p: ArgumentParser) -> Any:
    """Return the group of options."""
    group = p.add_argument_group("where to run it; none of these changes a result")
    add_solver(group)
    group.add_argument(
        "--in-process", action="store_true", help="keep the world and the solver in the agent's process, with no socket"
    )
    group.add_argument("--environment-at", metavar="ENDPOINT", help="a running environment server")
    group.add_argument("--abstraction-at", metavar="ENDPOINT", help="a running abstraction service")
    group.add_argument(
        "--workers",
        type=at_least(1),
        metavar="N",
        help="solver processes; for train, each with an agent of its own (default: 1)",
    )
    add_client(group)
    return group


def add_client(p: Any) -> None:
    p.add_argument("--key", type=Path, metavar="FILE", help="a client's key, for servers with --keys")
    p.add_argument(
        "--wait",
        type=seconds,
        metavar="S",
        help=f"for a silent server (default: 3 at first, then {limits.WAIT_SECONDS:g})",
    )


def add_solver(p: Any) -> None:
    p.add_argument(
        "--solver",
        choices=("incremental", "clingo"),
        default="incremental",
        help="unless a running service is asked (default: incremental)",
    )


def add_set(p: Any) -> None:
    p.add_argument(
        "--set",
        action="append",
        metavar="KEY=VALUE",
        help="a parameter of the world: a #const, a keyword of its class or of gym.make, and so on; repeat it for more",
    )


def add_vary(p: Any, purpose: str = "make a set of problems from a parameter, such as n=4,6,9") -> None:
    p.add_argument(
        "--vary",
        action="append",
        metavar="KEY=V1,V2,...",
        help=f"{purpose}; repeat it for all combinations of several",
    )


def add_json(p: ArgumentParser) -> None:
    p.add_argument("--json", action="store_true", help="print the result as JSON")


def at_least(least: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not least <= int(text) < 2**32:
            raise ArgumentTypeError(f"must be at least {least} and below 2^32, not {text}")
        return int(text)

    return integer


def seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not float(text):
        raise ArgumentTypeError(f"must be a number of seconds above 0, not {text!r}")
    return float(text)


def number_list(separator: str, count: int | None = None) -> Callable[[str], tuple[int, ...]]:
    def numbers(text: str) -> tuple[int, ...]:
        parts = [part.strip() for part in text.split(separator)]
        if not all(map(str.isdecimal, parts)) or count not in (None, len(parts)):
            raise ArgumentTypeError(f"must be like 1{separator}2, not {text!r}")
        return tuple(map(int, parts))

    return numbers
