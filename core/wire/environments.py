"""The client of an environment server."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from msgspec import UNSET

from asprl.differences import restored
from asprl.errors import AsprlError
from asprl.records import Description, Episode, Outcome, State
from asprl.wire import messages as m
from asprl.wire.connection import Connection, R
from asprl.wire.known_steps import KnownSteps, Slot

_LOST = ("unknown_session", "out_of_order")


class RemoteEnvironments:
    """Holds to the world with `fingerprint`, or else to the first that it meets, through the server's restarts."""

    def __init__(
        self,
        connection: Connection,
        env: str,
        max_steps: int | None = None,
        parameters: Mapping[str, Any] | None = None,
        fingerprint: str = "",
        known: KnownSteps | None = None,
    ) -> None:
        self._connection = connection
        self._env = env
        self._max_steps = max_steps
        self._parameters = dict(parameters or {})
        m.check_parameters(self._parameters)
        self._fingerprint = fingerprint or None
        self._slots: dict[int, Slot] = {}
        self._known = KnownSteps() if known is None else known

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
        outcomes: list[Any] = []
        places, slots, requests = [], [], list[m.Reset | m.Step]()
        for number, move in moves.items():
            slot = self._slots.get(number)
            if isinstance(move, Episode):
                slot = self._slots[number] = Slot(slot.session if slot else "", move)
                requests.append(self._reset(slot))
            elif slot:
                if known := self.play_known(number, move):
                    outcomes.append(known)
                    continue
                requests.append(slot.step(move))
            else:
                raise AsprlError("Start an episode before taking an action.", "unknown_session")
            places.append(len(outcomes))
            outcomes.append(None)
            slots.append(slot)
        if requests:
            for place, outcome in zip(places, self._ask(slots, requests), strict=True):
                outcomes[place] = outcome
        return outcomes

    def play_known(self, slot: int, action: str) -> Outcome | None:
        own = self._slots[slot]
        if own.ahead:
            return own.foreseen(action)
        key = own.key(len(own.actions), action)
        if key and (known := self._known.get(key)):
            own.actions.append(action)
            own.state = known.state
            if own.arrivals is not None:
                own.arrivals.setdefault(known.state, key)
            if known.terminated:
                own.deterministic = 0
            return known
        return None

    def close(self) -> None:
        """Free the server's sessions, without waiting: if this is lost, they expire."""
        sessions = tuple(slot.session for slot in self._slots.values())
        self._connection.send(m.Close(v=m.VERSION, type="close", sessions=sessions))
        self._slots.clear()

    def _ask(self, slots: list[Slot], requests: list[m.Reset | m.Step]) -> list[Outcome]:
        try:
            results = self._send(requests)
            if any(result.error for result in results):
                self._restore(slots, results)
        except BaseException:
            for slot in slots:
                slot.deterministic, slot.arrivals, slot.ahead = 0, None, ()  # Its state is no longer known here.
            raise
        return list(map(self._outcome, slots, results))

    def _outcome(self, slot: Slot, played: m.Played) -> Outcome:
        if played.session:
            slot.session, slot.deterministic = played.session, played.deterministic or 0
            slot.arrivals = {} if played.circles else None
        elif slot.arrivals:
            slot.arrivals = {}
        told, known, steps = slot.told, self._known, len(slot.actions)
        fixed = told.fixed if played.fixed is UNSET else _shared(played.fixed)
        state = State(restored(told.facts, played.state), restored(told.actions, played.actions), fixed)
        kept = known.kept(state) if steps <= slot.deterministic else None
        state = kept or state
        outcome = Outcome(state, played.reward, played.terminated, played.truncated, played.success)
        is_plain = not (played.session or played.exception or played.truncated)
        if kept and is_plain and (key := slot.key(steps - 1, slot.actions[-1])):
            known.keep(key, outcome, 3)
        if played.terminated or played.truncated:
            slot.deterministic = 0
        if played.luck:
            slot.luck = dict(enumerate(played.luck, steps))
        slot.sent, slot.told, slot.ahead = steps, state, played.ahead or ()
        slot.state, slot.is_kept = state, kept is not None
        return outcome

    def _restore(self, slots: list[Slot], results: list[m.Played]) -> None:
        """Replay the episodes that the server has lost, and raise any other error."""
        lost = [i for i, result in enumerate(results) if result.error and result.error.code in _LOST]
        if lost:
            for i, result in zip(lost, self._send([self._reset(slots[i]) for i in lost]), strict=True):
                results[i] = result
        refused = [(slot, result.error) for slot, result in zip(slots, results, strict=True) if result.error]
        for slot, _ in refused:
            del slot.actions[-1:]
        if refused:
            raise refused[0][1].error()

    def _reset(self, slot: Slot) -> m.Reset:
        if self._fingerprint is None:
            self.describe()
        return m.Reset(
            env=self._env,
            seed=slot.episode.seed,
            episode=slot.episode.number,
            trial=slot.episode.trial,
            max_steps=self._max_steps,
            session=slot.session,
            split=True,
            changes=True,
            ahead=True,
            replay=tuple(slot.actions),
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
            raise error.reworded(
                f"The world {self._env} ends the process that plays it: the environment server died at the same "
                "point again and again. Does the world exit, crash or run out of memory? --in-process may show where."
            ) from None


@lru_cache(maxsize=1024)
def _shared(facts: tuple[str, ...]) -> frozenset[str]:
    """Return one object for equal facts, so that comparing states does not compare these."""
    return frozenset(facts)
