"""Foresight: the server plays ahead by a client's habits, and sends those steps along with a result.

It serves worlds such as CartPole, whose facts hide part of the state, so that no step can be remembered.
A habit is the action that the client has asked for in a state twice running.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import UNSET

from asprl.cache import Cache
from asprl.records import Outcome, State
from asprl.wire import messages as m
from asprl.wire.shortcuts.halves import ClientHalf, Playing, Progress, ServerHalf

_MOST_STEPS = 16
"""Steps further ahead are mostly wasted, since the client departs from its habits before them."""


class _LastChoice(NamedTuple):
    action: str
    is_habit: bool


class ForesightServer(ServerHalf):
    """Learns the client's habits, and plays them on a fork of the session."""

    def __init__(self) -> None:
        self._last_choices: Cache[State, _LastChoice] = Cache(100_000)
        self._fork: Playing | None = None
        self._fork_actions: tuple[str, ...] = ()
        """What the fork has done that the session has not."""

    def begin(self, session: Playing, reset: m.Reset, result: m.Played) -> bool:
        if not (reset.ahead and session.world.can_fork):
            return False
        self._play_ahead(session, result)
        return True

    def hint(self, session: Playing, before: State, action: str, result: m.Played) -> None:
        last = self._last_choices.get(before)
        self._last_choices.keep(before, _LastChoice(action, last is not None and last.action == action))
        self._play_ahead(session, result)

    def already_taken(self, skipped: Sequence[str]) -> Playing | None:
        fork = self._fork
        self._fork = None
        return fork if skipped == self._fork_actions else None

    def _play_ahead(self, session: Playing, result: m.Played) -> None:
        self._fork = None
        if result.terminated or result.truncated:
            return
        steps: list[m.Foreseen] = []
        state = session.state
        fork = None
        while len(steps) < _MOST_STEPS:
            choice = self._last_choices.get(state)
            if choice is None or not choice.is_habit:
                break
            fork = fork or session.fork()
            outcome = fork.step(choice.action)
            if not _changes_only_facts(state, outcome):
                fork = None  # It has gone a step further than the client will be told.
                break
            state = outcome.state
            steps.append((choice.action, state.facts, outcome.reward))
        self._fork = fork
        self._fork_actions = tuple([action for action, _, _ in steps])
        result.ahead = steps or UNSET


def _changes_only_facts(before: State, outcome: Outcome) -> bool:
    if outcome.truncated or outcome.success or outcome.signal:
        return False
    return outcome.state.actions == before.actions and outcome.state.fixed == before.fixed


class ForesightClient(ClientHalf):
    """Takes the steps that the server has foreseen, for as long as the client acts as foreseen."""

    def __init__(self, shared: dict[type, Any]) -> None:
        self._ahead: list[m.Foreseen] = []
        """The next step comes last."""
        self._steps_before = 0

    def hear(self, progress: Progress, played: m.Played, outcome: Outcome) -> None:
        self._ahead = played.ahead[::-1] if played.ahead else []
        self._steps_before = len(progress.actions)

    def predict(self, progress: Progress, action: str) -> Outcome | None:
        if not self._ahead or self._ahead[-1][0] != action or self._steps_before != len(progress.actions):
            return None
        _, facts, reward = self._ahead.pop()
        self._steps_before += 1
        return Outcome(State(facts, progress.state.actions, progress.state.fixed), reward)
