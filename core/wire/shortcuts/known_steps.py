"""Known steps: where the state and the action decide a step, a client asks for that step only once.

In a world with chance, the server tells the luck of the next steps in advance, and that decides them too.
"""

from typing import Any

from msgspec.structs import replace

from asprl.cache import Cache
from asprl.records import Outcome, State
from asprl.wire import messages as m
from asprl.wire.shortcuts.halves import ClientHalf, Playing, Progress, ServerHalf

_LUCK_STEPS = 48
"""How many steps' luck one result tells. More would be wasted on episodes that end sooner."""
_FEW_ACTIONS = 24
"""A state with more actions seldom recurs, so it is not kept until it has."""

_Cause = tuple[State, str, int]
"""All that decides a step: the state, the action and the luck."""


class KnownStepsServer(ServerHalf):
    """Says which steps may be remembered, and tells their luck."""

    def begin(self, session: Playing, reset: m.Reset, result: m.Played) -> bool:
        if not session.world.deterministic:
            return False
        result.deterministic = session.world.max_steps - 1
        self._luck_told = 0
        self._tell_luck(session, result)
        return True

    def hint(self, session: Playing, before: State, action: str, result: m.Played) -> None:
        if not session.world.deterministic:
            result.exception = True
        self._tell_luck(session, result)

    def _tell_luck(self, session: Playing, result: m.Played) -> None:
        if session.steps < self._luck_told or result.terminated:
            return
        luck = session.world.luck(_LUCK_STEPS)
        if luck:
            result.luck = luck
            self._luck_told = session.steps + len(luck)


class _Answered(Cache[_Cause, Outcome]):
    """The steps of one world that have been answered."""

    def __init__(self) -> None:
        super().__init__(1_000_000)
        self._states: dict[State, State] = {}
        self._met: Cache[int, bool] = Cache(100_000)

    def kept(self, state: State) -> State | None:
        """Return one object for equal states, which is quick to compare, or None if it is not worth keeping."""
        if len(state.actions) > _FEW_ACTIONS and hash(state.facts) not in self._met:
            self._met.keep(hash(state.facts), True)
            return None
        kept = self._states.get(state)
        if kept is None:
            self.weigh(len(state.facts) + len(state.actions) + len(state.fixed) // 8)
            kept = self._states[state] = state
        return kept

    def clear(self) -> None:
        super().clear()
        self._states.clear()


class KnownStepsClient(ClientHalf):
    """Remembers the steps that the server vouches for."""

    def __init__(self, shared: dict[type, Any]) -> None:
        self._known: _Answered = shared.setdefault(KnownStepsClient, _Answered())
        self._last_step = 0
        """Of this episode, the last that may be known."""
        self._luck: dict[int, int] | None = None
        """By the number of steps before it. None in a world without chance."""
        self._unkept: State | None = None
        """The last state, if it was not worth keeping. Steps from it are not even looked up."""

    def hear(self, progress: Progress, played: m.Played, outcome: Outcome) -> None:
        steps = len(progress.actions)
        if played.session:
            self._last_step = played.deterministic or 0
            self._luck = None
        if steps > self._last_step or not self._last_step:
            return
        kept = self._known.kept(outcome.state)
        if kept and not (played.session or played.exception or played.truncated):
            cause = self._cause(progress.state, steps - 1, progress.actions[-1])
            if cause:
                self._known.keep(cause, replace(outcome, state=kept), 3)
        self._unkept = None if kept else outcome.state
        if played.luck:
            self._luck = dict(enumerate(played.luck, steps))

    def predict(self, progress: Progress, action: str) -> Outcome | None:
        cause = self._cause(progress.state, len(progress.actions), action)
        return self._known.get(cause) if cause else None

    def _cause(self, state: State, steps_before: int, action: str) -> _Cause | None:
        """Return the cache key for this step, or None if it cannot be cached."""
        if steps_before >= self._last_step or state is self._unkept:
            return None
        luck = 0 if self._luck is None else self._luck.get(steps_before)
        return None if luck is None else (state, action, luck)
