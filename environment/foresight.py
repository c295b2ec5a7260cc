"""Playing ahead as a client is likely to, in a world whose steps it cannot know from the facts."""

from asprl.cache import Cache
from asprl.environment.session import Session
from asprl.records import State

_MOST_STEPS = 16


class Foresight:
    """A client's habit in a state is the action that it has asked for there twice running."""

    def __init__(self) -> None:
        self._last: Cache[State, tuple[str, bool]] = Cache(100_000)
        """The action last asked for in each state, and whether it is a habit."""
        self._actions: tuple[str, ...] = ()
        self._end: Session | None = None

    def note(self, state: State, action: str) -> None:
        self._last.keep(state, (action, self._last.get(state, ("",))[0] == action))

    def ahead(self, session: Session) -> list[tuple[str, tuple[str, ...], float]]:
        """Return the action, facts and reward of the steps that the habits lead to, while nothing else changes."""
        steps: list[tuple[str, tuple[str, ...], float]] = []
        self._end, first = None, session.state
        end = None
        while len(steps) < _MOST_STEPS:
            action, is_habit = self._last.get((end or session).state, ("", False))
            if not is_habit:
                break
            end = end or session.fork()
            outcome = end.step(action)
            if (
                outcome.truncated
                or outcome.success
                or (outcome.state.actions, outcome.state.fixed) != (first.actions, first.fixed)
            ):
                return steps
            steps.append((action, outcome.state.facts, outcome.reward))
        self._actions, self._end = tuple([action for action, _, _ in steps]), end
        return steps

    def after(self, actions: tuple[str, ...]) -> Session | None:
        """Return the session that has taken these actions, if they are all that were foreseen."""
        end, self._end = self._end, None
        return end if actions == self._actions else None
