"""What several commands do with their arguments and results."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from asprl.experiments.settings import Wiring
from asprl.parameters import read_assignment, read_variation


def print_json(value: object) -> None:
    print(msgspec.json.encode(value).decode())


def print_result(result: object, arguments: Namespace) -> None:
    if arguments.json:
        print_json(result)
    else:
        print(result)


def wiring_of(arguments: Namespace) -> Wiring:
    return Wiring(**{name: value for name in Wiring.__struct_fields__ if (value := getattr(arguments, name, None))})


def parameters_of(arguments: Namespace) -> dict[str, Any] | None:
    """Return what --set gave."""
    return dict(map(read_assignment, arguments.set)) if arguments.set else None


def vary_of(arguments: Namespace) -> dict[str, tuple[Any, ...]] | None:
    """Return what --vary gave. A key that is given twice takes the values of both."""
    vary: dict[str, tuple[Any, ...]] = {}
    for key, values in map(read_variation, arguments.vary or ()):
        vary[key] = vary.get(key, ()) + values
    return vary or None


class ProgressBar:
    """It appears at its first update."""

    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._bar: Any = None

    def update(self, done: int, total: int, note: str = "") -> None:
        if self._bar is None:
            from tqdm import tqdm

            pause = 0.1 if sys.stderr.isatty() else 5  # A log needs fewer lines than a terminal.
            self._bar = tqdm(
                total=total, initial=done, unit=f" {self._unit}", mininterval=pause, miniters=0, delay=pause / 50
            )
        self._bar.total = total
        self._bar.set_postfix_str(note, refresh=False)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def progress_bar(unit: str) -> Iterator[ProgressBar]:
    bar = ProgressBar(unit)
    try:
        yield bar
    finally:
        bar.close()
