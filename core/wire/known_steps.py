"""What a client knows of a world's steps, so that it need not ask for them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from asprl.cache import Cache
from asprl.differences import Atoms
from asprl.records import Episode, Outcome, State
from asprl.wire import messages as m

_NO_STATE = State(())
_FEW_ACTIONS = 24

_Step = tuple[State, str, int]
"""A state, an action and the luck."""


@dataclass(slots=True)
class Slot:
    """An episode under way, with all that it takes to restore it on a server that has lost it."""

    session: str
    episode: Episode
    actions: list[str] = field(default_factory=list)
    sent: int = 0
    """How many of the actions the server has been told."""
    told: State = _NO_STATE
    """The state that those led to."""
    state: State = _NO_STATE
    """The state that all of them led to."""
    is_kept: bool = False
    """Whether steps from that state are worth keeping."""
    deterministic: int = 0
    """The last step whose outcome the state, the action and the luck decide."""
    luck: dict[int, int] | None = None
    """In a world with chance, by the number of steps before it."""
    arrivals: dict[State, _Step] | None = None
    """Where circles may be left out: the step that first led to each state since the one told."""
    ahead: Sequence[tuple[str, Atoms, float]] = ()
    """The action, facts and reward of the steps that the server expects after the state told."""

    def key(self, steps: int, action: str) -> _Step | None:
        """Return all that decides the step after so many, unless there is more to it."""
        luck = 0 if self.luck is None else self.luck.get(steps)
        return (self.state, action, luck) if self.is_kept and luck is not None and steps < self.deterministic else None

    def foreseen(self, action: str) -> Outcome | None:
        """Take an action, if it is the one that the server expects."""
        if (place := len(self.actions) - self.sent) < len(self.ahead) and self.ahead[place][0] == action:
            _, facts, reward = self.ahead[place]
            self.actions.append(action)
            self.state = State(facts, self.told.actions, self.told.fixed)
            return Outcome(self.state, reward)
        return None

    def step(self, action: str) -> m.Step:
        """Take an action. Return the move that tells the server of it, and of those before that it has missed."""
        missed = len(self.actions) - self.sent
        if self.arrivals:
            skipped, state = [], self.state
            while state != self.told:
                state, taken, _ = self.arrivals[state]
                skipped.append(taken)
            skipped.reverse()
        else:
            skipped = self.actions[self.sent :]
        self.actions.append(action)
        return m.Step(self.session, len(self.actions), action, tuple(skipped), missed - len(skipped))


class KnownSteps(Cache[_Step, Outcome]):
    """The steps of a deterministic world that have been answered. The clients of one world may share them."""

    def __init__(self) -> None:
        super().__init__(1_000_000)
        self._states: dict[State, State] = {}
        self._met: Cache[int, bool] = Cache(100_000)

    def kept(self, state: State) -> State | None:
        """Return one object for equal states, which saves memory and comparing them.

        A state with many actions seldom recurs, so it is not kept before its facts are met a second time.
        """
        if len(state.actions) > _FEW_ACTIONS and (code := hash(state.facts)) not in self._met:
            self._met.keep(code, True)
            return None
        if (kept := self._states.get(state)) is None:
            self.weigh(len(state.facts) + len(state.actions) + len(state.fixed) // 8)
            kept = self._states[state] = state
        return kept

    def clear(self) -> None:
        super().clear()
        self._states.clear()
