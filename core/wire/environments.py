"""The client of an environment server."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from msgspec import UNSET

from asprl.errors import AsprlError
from asprl.records import Description, Episode, Outcome, State
from asprl.wire import messages as m
from asprl.wire.connection import ATTEMPTS, Connection, R
from asprl.wire.shortcuts import CLIENT_HALVES
from asprl.wire.shortcuts.halves import ClientHalf, Progress

_LOST = ("unknown_session", "out_of_order")
_REFUSED = ("illegal_action", "episode_over")
_RAREST_CHECK = 1024
"""The 1st, 2nd, 4th and so on of the predicted steps are asked for all the same, and at last one in this many."""


@dataclass(slots=True)
class _Slot:
    """An episode under way, with all that it takes to restore it on a server that has lost it."""

    session: str
    short_cuts: list[ClientHalf]
    progress: Progress
    sent: int = 0
    """How many of the actions the server has been told."""
    fixed: frozenset[str] = frozenset()
    may_predict: bool = False
    expected: Outcome | None = None
    """A prediction that the next result must confirm."""

    def relied_on_predictions(self) -> bool:
        """Return whether the last action followed predicted steps, and was admissible in the state that they gave."""
        actions = self.progress.actions
        return len(actions) > self.sent + 1 and actions[-1] in self.progress.state.actions

    def step(self, action: str) -> m.Step:
        """Take an action. Return the move that tells the server of it, and of those that it has missed."""
        actions = self.progress.actions
        skipped = tuple(actions[self.sent :])
        actions.append(action)
        return m.Step(self.session, len(actions), action, skipped)


class RemoteEnvironments:
    """Holds to the world with `fingerprint`, or else to the first that it meets, through the server's restarts.

    The clients of one world may pass the same `shared`, for what their short cuts learn. Without
    `takes_short_cuts`, every step is asked for.
    """

    def __init__(
        self,
        connection: Connection,
        env: str,
        max_steps: int | None = None,
        parameters: Mapping[str, Any] | None = None,
        fingerprint: str = "",
        shared: dict[type, Any] | None = None,
        takes_short_cuts: bool = True,
    ) -> None:
        self._connection = connection
        self._env = env
        self._max_steps = max_steps
        self._parameters = dict(parameters or {})
        m.check_parameters(self._parameters)
        self._fingerprint = fingerprint or None
        self._slots: dict[int, _Slot] = {}
        self._shared = {} if shared is None else shared
        self._halves = CLIENT_HALVES if takes_short_cuts else []
        self._predictions = 0
        self._next_check = 1
        self._replay_session = ""
        self.on_restart: Callable[[], None] = lambda: None
        """Is called when the server has lost sessions, before any of its new results is used."""

    def describe(self) -> Description:
        request = m.Describe(
            v=m.VERSION,
            type="describe",
            env=self._env,
            max_steps=self._max_steps,
            parameters=self._parameters,
            fingerprint=self._fingerprint or "",
        )
        description = self._call(request, m.Described).description
        self._fingerprint = self._fingerprint or description.fingerprint
        return description

    def play(self, moves: Mapping[int, Episode | str]) -> list[Outcome]:
        outcomes: dict[int, Outcome] = {}
        requests: dict[int, m.Reset | m.Step] = {}
        for number, move in moves.items():
            if isinstance(move, Episode):
                requests[number] = self._begin(number, move)
            elif number not in self._slots:
                raise AsprlError("Start an episode before taking an action.", "unknown_session")
            elif known := self.play_known(number, move):
                outcomes[number] = known
            else:
                requests[number] = self._slots[number].step(move)
        if requests:
            slots = [self._slots[number] for number in requests]
            outcomes.update(zip(requests, self._ask(slots, list(requests.values())), strict=True))
        return [outcomes[number] for number in moves]

    def play_known(self, slot: int, action: str) -> Outcome | None:
        own = self._slots[slot]
        if not own.may_predict:
            return None
        progress = own.progress
        for short_cut in own.short_cuts:
            if outcome := short_cut.predict(progress, action):
                self._predictions += 1
                if self._predictions == self._next_check:
                    self._next_check += min(self._next_check, _RAREST_CHECK)
                    own.expected = outcome
                    break
                progress.actions.append(action)
                progress.state = outcome.state
                own.may_predict = not outcome.terminated
                return outcome
        own.may_predict = False
        return None

    def replay(self, episode: Episode, actions: Sequence[str]) -> list[Outcome]:
        """All the steps go in one request, and none is predicted."""
        for _ in range(ATTEMPTS):
            [start] = self._send([self._reset(self._replay_session, episode, ())])
            if start.error:
                raise start.error.error()
            self._replay_session = start.session or ""
            outcomes = [_outcome(start, frozenset())]
            steps = [m.Step(self._replay_session, number, action) for number, action in enumerate(actions, 1)]
            error = None
            for result in self._send(list(steps)) if steps else ():
                if result.error:
                    error = result.error
                    break
                outcomes.append(_outcome(result, outcomes[-1].state.fixed))
            if error is None or error.code in _REFUSED:
                return outcomes
            if error.code not in _LOST:
                raise error.error()
        raise self._ends_its_server()

    def close(self) -> None:
        """Free the server's sessions, without waiting: if this is lost, they expire."""
        sessions = (self._replay_session, *(slot.session for slot in self._slots.values()))
        self._connection.send(m.Close(v=m.VERSION, type="close", sessions=sessions))
        self._slots.clear()

    def _begin(self, number: int, episode: Episode) -> m.Reset:
        last = self._slots.get(number)
        session = last.session if last else ""
        short_cuts = last.short_cuts if last else self._new_short_cuts()
        self._slots[number] = _Slot(session, short_cuts, Progress(episode))
        return self._reset(session, episode, ())

    def _new_short_cuts(self) -> list[ClientHalf]:
        return [half(self._shared) for half in self._halves]

    def _ask(self, slots: list[_Slot], requests: list[m.Reset | m.Step]) -> list[Outcome]:
        try:
            results = self._send(requests)
            if any(result.error for result in results):
                self._restore(slots, results)
            if any(map(_is_new_session, slots, results)):
                self.on_restart()
        except BaseException:
            for slot in slots:  # Where these episodes stand is no longer known here.
                slot.short_cuts = self._new_short_cuts()
                slot.expected = None
            raise
        return list(map(self._arrive, slots, results))

    def _arrive(self, slot: _Slot, played: m.Played) -> Outcome:
        outcome = _outcome(played, slot.fixed)
        if slot.expected and slot.expected != outcome:
            raise self._mispredicted(slot)
        for short_cut in slot.short_cuts:
            short_cut.hear(slot.progress, played, outcome)
        slot.session = played.session or slot.session
        slot.sent = len(slot.progress.actions)
        slot.progress.state = outcome.state
        slot.fixed = outcome.state.fixed
        slot.may_predict = not (outcome.terminated or outcome.truncated)
        slot.expected = None
        return outcome

    def _restore(self, slots: list[_Slot], results: list[m.Played]) -> None:
        """Replay the episodes that the server has lost, and raise any other error."""
        lost = [i for i, result in enumerate(results) if result.error and result.error.code in _LOST]
        if lost:
            self.on_restart()  # A changed world would otherwise show as an action that is not admissible.
            resets = [self._reset(slots[i].session, slots[i].progress.episode, slots[i].progress.actions) for i in lost]
            for i, result in zip(lost, self._send(list(resets)), strict=True):
                slots[i].session = result.session or ""
                results[i] = result
        refused = [(slot, result.error) for slot, result in zip(slots, results, strict=True) if result.error]
        for slot, error in refused:
            if error.code in _REFUSED and slot.relied_on_predictions():
                raise self._mispredicted(slot)
            del slot.progress.actions[-1:]
        if refused:
            raise refused[0][1].error()

    def _reset(self, session: str, episode: Episode, actions: Sequence[str]) -> m.Reset:
        if self._fingerprint is None:
            self.describe()
        return m.Reset(
            env=self._env,
            seed=episode.seed,
            episode=episode.number,
            trial=episode.trial,
            max_steps=self._max_steps,
            session=session,
            split=True,
            ahead=True,
            replay=tuple(actions),
            parameters=self._parameters,
            fingerprint=self._fingerprint or "",
        )

    def _send(self, moves: list[m.Reset | m.Step]) -> list[m.Played]:
        return self._call(m.Play(v=m.VERSION, type="play", moves=moves), m.Outcomes).results

    def _call(self, request: m.Request, shape: type[R]) -> R:
        try:
            return self._connection.call(request, shape)
        except AsprlError as error:
            if error.code != "server_died":
                raise
            raise self._ends_its_server() from None

    def _mispredicted(self, slot: _Slot) -> AsprlError:
        return AsprlError(
            f"The world {self._env} does not repeat its steps, though its server says that it does: in episode "
            f"{slot.progress.episode.number}, {slot.progress.actions[-1]} gave another result than before. "
            "Does each copy of it draw a layout of its own, or do its facts leave something out?",
            "bad_world",
        )

    def _ends_its_server(self) -> AsprlError:
        return AsprlError(
            f"The world {self._env} ends the process that plays it: the environment server died at the same "
            "point again and again. Does the world exit, crash or run out of memory? --in-process may show where.",
            "server_died",
        )


def _is_new_session(slot: _Slot, played: m.Played) -> bool:
    """Return whether the server answered a reset with another session than the one that was named."""
    return bool(played.session and slot.session and played.session != slot.session)


def _outcome(played: m.Played, last_fixed: frozenset[str]) -> Outcome:
    fixed = last_fixed if played.fixed is UNSET else _one_set(played.fixed)
    state = State(played.state, played.actions, fixed)
    return Outcome(state, played.reward, played.terminated, played.truncated, played.success, played.signal or None)


@lru_cache(maxsize=1024)
def _one_set(facts: tuple[str, ...]) -> frozenset[str]:
    """Return one object for equal facts, so that comparing states does not compare these."""
    return frozenset(facts)
