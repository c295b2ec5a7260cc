"""The environment server: sessions behind a socket."""

import logging
import secrets
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import inf

from msgspec import UNSET

from asprl import limits
from asprl.differences import abridged
from asprl.environment.foresight import Foresight
from asprl.environment.offers import Offers
from asprl.environment.session import Session
from asprl.environment.world import World
from asprl.errors import AsprlError, shortened
from asprl.records import Episode, Outcome, State
from asprl.wire import messages as m
from asprl.wire.router import Router
from asprl.wire.turns import TurnServer, Work

log = logging.getLogger("asprl")
_FORESEEN_STEPS = 48


@dataclass(slots=True)
class _Open:
    session: Session
    opened_as: tuple[object, ...]
    client: bytes = b""
    """Who last reset it."""
    used: float = 0.0
    split: bool = False
    changes: bool = False
    told: State | None = None
    """The state of the last result."""
    luck_known: float = inf
    """Up to which step the client knows the luck, if it may skip steps."""
    foresight: Foresight | None = None
    last_action: str = ""
    last_result: m.Played | None = None


class EnvironmentServer:
    def __init__(
        self,
        offers: Offers,
        capacity: int = limits.OPEN_ENVIRONMENTS,
        idle_seconds: float = limits.IDLE_SECONDS,
    ) -> None:
        self._offers = offers
        self._capacity = capacity
        self._idle_seconds = idle_seconds
        self._open: dict[str, _Open] = {}
        self._departed: Callable[[set[bytes]], set[bytes]] = lambda clients: set()
        self._now = self._swept = time.monotonic()

    def serve(self, router: Router) -> None:
        turns = TurnServer(router, "environment", self.work)
        self._departed = turns.departed
        turns.serve()

    def work(self, request: m.Request, data: bytes, client: bytes) -> Work:
        """Answer a request, with a pause after each move."""
        self._now = time.monotonic()
        if self._now - self._swept > min(1.0, self._idle_seconds):
            self._expire()
        try:
            if request.type == "play":
                results = yield from self._play(m.decode(data, m.Play).moves, client)
                reply = m.encode(m.Outcomes(v=m.VERSION, id=request.id, results=results))
            else:
                reply = m.encode(self._reply(request, data))
        except AsprlError as error:
            reply = m.refusal(data, error)
        except SystemExit as exit:
            reply = m.refusal(data, AsprlError(f"The world called exit({exit.code!r}).", "bad_world"))
        except Exception as error:
            log.exception("A request failed.")
            reply = m.refusal(data, AsprlError(f"The environment failed: {error!r}", "internal"))
        yield reply

    def _reply(self, request: m.Request, data: bytes) -> m.Reply:
        if request.type == "describe":
            asked = m.decode(data, m.Describe)
            description = self._world(asked).describe()
            if not asked.fingerprint:
                self._offers.require_unedited(asked.env, description.fingerprint)
            return m.Described(v=m.VERSION, id=request.id, description=description)
        if request.type == "close":
            for token in m.decode(data, m.Close).sessions:
                self._open.pop(token, None)
            return m.Reply(v=m.VERSION, id=request.id)
        raise m.unknown_type("environment", request)

    def _world(self, asked: m.Describe | m.Reset) -> World:
        m.check_parameters(asked.parameters)
        world = self._offers.open(asked.env, asked.max_steps, asked.parameters)
        if asked.fingerprint and asked.fingerprint != world.describe().fingerprint:
            raise AsprlError(
                f"The world {shortened(asked.env)} has changed: the environment server's is not the one that this "
                "run began with. Put back its files as they were, or start a new run.",
                "different_world",
            )
        return world

    def _play(self, moves: list[m.Reset | m.Step], client: bytes) -> Generator[None, None, list[m.Played]]:
        if len(moves) > self._capacity:
            raise AsprlError(f"A request may have at most {self._capacity:,} moves.", "too_large")
        results: list[m.Played] = []
        try:
            for move in moves:
                if results:
                    yield
                try:
                    if isinstance(move, m.Reset):
                        results.append((yield from self._reset(move, client)))
                        continue
                    if move.skipped or move.circled:
                        yield from self._catch_up(move)
                    results.append(self._step(move))
                except AsprlError as error:
                    results.append(m.Played(error=m.Fault.of(error)))
        except GeneratorExit:  # The client has left, and will never learn the names of its new sessions.
            for move, result in zip(moves, results, strict=False):
                if result.session and result.session != move.session:
                    self._open.pop(result.session, None)
            raise
        return results

    def _reset(self, move: m.Reset, client: bytes) -> Generator[None, None, m.Played]:
        token, opened = move.session, self._open.get(move.session)
        if opened is None:
            self._make_room()
            token = secrets.token_urlsafe(9)
        # As text, 1 differs from 1.0 and from True.
        identity = (move.env, move.max_steps, move.fingerprint, repr(move.parameters) if move.parameters else "")
        if opened is None or opened.opened_as != identity:
            opened = _Open(Session(self._world(move)), identity)
        self._open.pop(token, None)  # A replay that fails leaves nothing half played.
        opened.client, opened.told, opened.last_action = client, None, ""
        opened.split, opened.changes = move.split, move.split and move.changes
        wants_foresight = move.split and move.ahead and opened.session.world.can_fork
        opened.foresight = (opened.foresight or Foresight()) if wants_foresight else None
        outcome = opened.session.reset(Episode(move.seed, move.episode, move.trial))
        for opened.last_action in move.replay:
            yield
            outcome = opened.session.step(opened.last_action)
        self._open[token], self._now = opened, time.monotonic()
        may_skip = move.split and opened.session.world.deterministic
        opened.luck_known = 0 if may_skip else inf
        result = self._result(opened, outcome)
        result.session = token
        if may_skip:
            result.deterministic = opened.session.world.max_steps - 1
            result.circles = opened.session.world.can_pass_time or UNSET
        return result

    def _catch_up(self, move: m.Step) -> Iterator[None]:
        """Take the steps that the client did not ask about, unless the move is a repeat or out of order."""
        opened = self._open.get(move.session)
        if opened is None or move.step == opened.session.steps:
            return
        if move.step != (expected := opened.session.steps + move.circled + len(move.skipped) + 1):
            raise AsprlError(f"After those skipped, the next step is {expected}, not {move.step}.", "out_of_order")
        if move.circled:
            opened.session.pass_time(move.circled)
        del self._open[move.session]  # As for a replay.
        if opened.foresight and (foreseen := opened.foresight.after(move.skipped)):
            opened.session = foreseen
        else:
            for action in move.skipped:
                opened.session.step(action)
                yield
        opened.last_result = None
        self._open[move.session] = opened

    def _step(self, move: m.Step) -> m.Played:
        opened = self._open.get(move.session)
        if opened is None:
            raise AsprlError("There is no such session. Reset, with `replay` to restore it.", "unknown_session")
        taken = opened.session.steps
        if move.step != taken + 1:
            if taken and opened.last_result and (move.step, move.action) == (taken, opened.last_action):
                return opened.last_result
            raise AsprlError(f"The next step is number {taken + 1}, not {move.step}.", "out_of_order")
        before, outcome = opened.session.state, opened.session.step(move.action)
        opened.last_action = move.action
        if opened.foresight:
            opened.foresight.note(before, move.action)
        return self._result(opened, outcome)

    def _result(self, opened: _Open, outcome: Outcome) -> m.Played:
        state = outcome.state
        facts = state.facts if opened.split else state.facts + _sorted(state.fixed)
        result = m.Played(facts, state.actions, outcome.reward, outcome.terminated, outcome.truncated, outcome.success)
        told = opened.told
        if told and opened.changes:
            result.state, result.actions = abridged(told.facts, facts), abridged(told.actions, state.actions)
        if opened.split and not (told and (state.fixed is told.fixed or state.fixed == told.fixed)):
            result.fixed = _sorted(state.fixed)
        if opened.luck_known < inf:
            world, steps = opened.session.world, opened.session.steps
            if not world.deterministic:
                result.exception = True
            if steps >= opened.luck_known and not outcome.terminated and (luck := world.luck(_FORESEEN_STEPS)):
                result.luck, opened.luck_known = luck, steps + len(luck)
        if opened.foresight and not outcome.truncated:
            result.ahead = opened.foresight.ahead(opened.session) or UNSET
        opened.told, opened.last_result, opened.used = state, result, self._now
        return result

    def _make_room(self) -> None:
        """When full, close the sessions of clients that have left, which would shut others out until they expire."""
        if len(self._open) >= self._capacity:
            departed = self._departed({opened.client for opened in self._open.values()})
            if departed:
                self._open = {token: o for token, o in self._open.items() if o.client not in departed}
        if len(self._open) >= self._capacity:
            raise AsprlError(f"{self._capacity:,} environments are open. Close some.", "too_many_sessions")

    def _expire(self) -> None:
        self._swept = self._now
        self._open = {token: o for token, o in self._open.items() if self._now - o.used < self._idle_seconds}


@lru_cache(maxsize=256)
def _sorted(facts: frozenset[str]) -> tuple[str, ...]:
    return tuple(sorted(facts))
