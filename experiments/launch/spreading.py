"""Moving to a further solver process, once the first has shown itself too slow."""

from collections.abc import Callable, Sequence
from time import monotonic, process_time

from asprl.protocols import Abstractor
from asprl.records import State, View

_WINDOW_SECONDS = 1.5
_BUSY_SHARE = 0.25


class Spreading:
    """One solver keeps up with most programs, and a second would only take the cores from the agent and the world.

    So this moves to its `own` only when the agent is found to be mostly waiting.
    """

    def __init__(self, shared: Abstractor, own: Callable[[], Abstractor]) -> None:
        self._abstractor = shared
        self._own: Callable[[], Abstractor] | None = own
        self._began = self._worked = 0.0

    def abstract(self, states: Sequence[State]) -> list[View]:
        views = self._abstractor.abstract(states)
        if self._own and (elapsed := monotonic() - self._began) > _WINDOW_SECONDS:
            if self._began and process_time() - self._worked < _BUSY_SHARE * elapsed:
                self._abstractor, self._own = self._own(), None
            self._began, self._worked = monotonic(), process_time()
        return views
