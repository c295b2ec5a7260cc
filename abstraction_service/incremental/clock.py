"""The ways in which the incremental engine gives way to clingo, and the clock by which it is stopped."""

from collections.abc import Callable, Iterator
from math import inf
from time import monotonic

FUEL = 2000
"""How many rows generated code goes through between two looks at the clock."""
_ALARM_SECONDS = 0.05


class Unsupported(Exception):
    """The reason why a rule, or a whole program, goes to clingo."""


class AskClingo(Exception):
    """This state needs a plain solve: a number wraps, say, or an optimum was refuted later."""


class OutOfTime(Exception):
    """The engine keeps what it has finished, so that another attempt gets further."""


class Clock:
    """Checking raises `OutOfTime` after `deadline`, and calls `on_alarm` now and then, which may raise too."""

    def __init__(self, on_alarm: Callable[[], None] = lambda: None) -> None:
        self.deadline = self.alarm = inf
        self._on_alarm = on_alarm

    def check(self) -> int:
        """Return fresh fuel."""
        if (now := monotonic()) >= self.alarm:
            if now >= self.deadline:
                raise OutOfTime
            self._on_alarm()
            self.alarm = min(now + _ALARM_SECONDS, self.deadline)
        return FUEL

    def each(self, numbers: range) -> Iterator[int]:
        """Go through a long interval, checking on the way."""
        for start in range(0, len(numbers), FUEL):
            self.check()
            yield from numbers[start : start + FUEL]
