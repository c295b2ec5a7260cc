"""Shared ways of printing."""

from argparse import Namespace
from collections.abc import Iterable, Sequence

import msgspec

from asprl import watchdog
from asprl.cli.main import complain
from asprl.errors import AsprlError
from asprl.experiments.settings import Wiring
from asprl.processes import relax_garbage_collection


def print_json(value: object) -> None:
    print(msgspec.json.encode(value).decode())


def table(rows: Iterable[Sequence[object]], indent: str = "  ") -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join((indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells)


def wiring_of(arguments: Namespace) -> Wiring:
    return Wiring(**{name: value for name in Wiring.__struct_fields__ if (value := getattr(arguments, name, None))})


def prepare_to_solve() -> None:
    """This process may solve programs itself, so hold it to the same limits as a worker."""

    def report(error: AsprlError) -> None:
        complain(error)

    watchdog.watch(report)
    relax_garbage_collection()
