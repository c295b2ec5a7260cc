"""The environment server: sessions behind a socket."""

import logging
import secrets
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import cast

from asprl import limits
from asprl.environment.offers import Offers
from asprl.environment.session import Session
from asprl.environment.world import World
from asprl.errors import AsprlError, shortened
from asprl.records import Episode, Outcome
from asprl.wire import messages as m
from asprl.wire.router import Router
from asprl.wire.shortcuts import SERVER_HALVES
from asprl.wire.shortcuts.halves import ServerHalf
from asprl.wire.turns import TurnServer, Work

log = logging.getLogger("asprl")


@dataclass(slots=True)
class _Open:
    """A session, and what its client has asked for and been told."""

    session: Session
    opened_as: tuple[object, ...]
    client: bytes = b""
    """Who last reset it."""
    used: float = 0.0
    split: bool = False
    told_fixed: frozenset[str] | None = None
    short_cuts: list[ServerHalf] = field(default_factory=lambda: [half() for half in SERVER_HALVES])
    in_use: list[ServerHalf] = field(default_factory=list)
    """Those of the short cuts that apply to this episode."""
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
                    if move.skipped:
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
        outcome = opened.session.reset(Episode(move.seed, move.episode, move.trial))
        for action in move.replay:
            yield
            outcome = opened.session.step(action)
        self._open[token] = opened
        self._now = time.monotonic()
        opened.client = client
        opened.split = move.split
        opened.told_fixed = None
        opened.last_action = move.replay[-1] if move.replay else ""
        result = self._result(opened, outcome)
        result.session = token
        opened.in_use = [each for each in opened.short_cuts if move.split and each.begin(opened.session, move, result)]
        return result

    def _catch_up(self, move: m.Step) -> Iterator[None]:
        """Take the steps that the client did not ask about, unless the move is a repeat or out of order."""
        opened = self._open.get(move.session)
        if opened is None or move.step == opened.session.steps:
            return
        expected = opened.session.steps + len(move.skipped) + 1
        if move.step != expected:
            raise AsprlError(f"After those skipped, the next step is {expected}, not {move.step}.", "out_of_order")
        del self._open[move.session]  # As for a replay.
        for short_cut in opened.in_use:
            if fork := short_cut.already_taken(move.skipped):
                opened.session = cast(Session, fork)
                break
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
        before = opened.session.state
        result = self._result(opened, opened.session.step(move.action))
        opened.last_action = move.action
        for short_cut in opened.in_use:
            short_cut.hint(opened.session, before, move.action, result)
        return result

    def _result(self, opened: _Open, outcome: Outcome) -> m.Played:
        state = outcome.state
        facts = state.facts if opened.split else state.facts + _sorted(state.fixed)
        result = m.Played(facts, state.actions, outcome.reward, outcome.terminated, outcome.truncated, outcome.success)
        if outcome.signal:
            result.signal = outcome.signal
        if opened.split and state.fixed is not opened.told_fixed and state.fixed != opened.told_fixed:
            result.fixed = _sorted(state.fixed)
        opened.told_fixed = state.fixed
        opened.last_result = result
        opened.used = self._now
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
