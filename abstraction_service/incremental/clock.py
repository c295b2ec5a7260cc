"""The ways in which the incremental engine gives way to clingo, and the clock by which it is stopped."""

from collections.abc import Callable, Iterator
from math import inf
from time import monotonic, thread_time

FUEL = 2000
"""How many rows generated code goes through between two looks at the clock."""
_ALARM_SECONDS = 0.05
_SHORT_SECONDS = 0.002


class Unsupported(Exception):
    """The reason why a rule, or a whole program, goes to clingo."""


class AskClingo(Exception):
    """This state needs a plain solve: a number wraps, say, or an optimum was refuted later."""


class OutOfTime(Exception):
    """The engine keeps what it has finished, so that another attempt gets further."""


class Clock:
    """Counts CPU time, which other work on the machine does not inflate.

    Checking raises `OutOfTime` once the budget is spent, and calls `on_alarm` now and then, which may raise too.
    """

    def __init__(self, on_alarm: Callable[[], None] = lambda: None) -> None:
        self._on_alarm = on_alarm
        self.budget = self._alarm = inf
        self.helper_seconds = self._began = self._cpu_began = self._cpu_read = 0.0

    def start(self, budget: float) -> None:
        self.budget, self.helper_seconds, self._began = budget, 0.0, monotonic()
        self._alarm = self._began + min(budget, _ALARM_SECONDS)
        if self._began - self._cpu_read > _SHORT_SECONDS:
            self._cpu_began, self._cpu_read = thread_time(), self._began

    def spent(self) -> float:
        """Asking for CPU time is a system call, and often costs the core, so short spans go by the wall clock."""
        elapsed = monotonic() - self._began
        return self.helper_seconds + (
            elapsed if elapsed < _SHORT_SECONDS else min(elapsed, thread_time() - self._cpu_began)
        )

    def check(self) -> int:
        """Return fresh fuel."""
        if (now := monotonic()) >= self._alarm:
            if (left := self.budget - self.spent()) <= 0:
                raise OutOfTime
            self._on_alarm()
            self._alarm = now + min(left, _ALARM_SECONDS)
        return FUEL

    def each(self, numbers: range) -> Iterator[int]:
        """Go through a long interval, checking on the way."""
        for start in range(0, len(numbers), FUEL):
            self.check()
            yield from numbers[start : start + FUEL]
