"""The clients of an abstraction service."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple, TypeVar

from asprl.cache import Cache
from asprl.errors import AsprlError
from asprl.programs import fingerprint
from asprl.records import Answers, Program, State, View
from asprl.wire.connection import Connection
from asprl.wire.messages import VERSION, Ask, Query, Request, Served, Solutions, Views, name_of

R = TypeVar("R", Views, Solutions)


class _Question(NamedTuple):
    """What is asked about each state of a request."""

    type: str
    text: str | None
    show: tuple[str, ...] = ()


_streams = count()


def default_program(connection: Connection) -> Served:
    return connection.call(Request(v=VERSION, type="program"), Served)


class RemoteAbstractor:
    """Views under the program `text`, or else under the server's default program."""

    def __init__(self, connection: Connection, text: str | None = None) -> None:
        self._asker = _Asker(connection)
        self._endpoint = connection.endpoint
        self._text = text
        self._expected: set[str] = set()

    def abstract(self, states: Sequence[State]) -> list[View]:
        views = []
        for reply in self._asker.ask(_Question("abstract", self._text), states, Views):
            self._expected = self._expected or {reply.serves, fingerprint(self._text or ""), ""}
            if reply.serves not in self._expected:
                raise AsprlError(
                    f"The abstraction service at {self._endpoint} now serves a different program. "
                    "Start it again with the program that it served before.",
                    "different_program",
                )
            for result in reply.results:
                if result.error:
                    raise result.error.error()
                views.append(result.view())
        return views


class RemoteSolver:
    """Answer sets from a service."""

    def __init__(self, connection: Connection) -> None:
        self._asker = _Asker(connection)

    def solve(self, program: Program, states: Sequence[State]) -> list[Answers]:
        answers = []
        for reply in self._asker.ask(_Question("solve", program.text, program.show), states, Solutions):
            for result in reply.results:
                if result.error:
                    raise result.error.error()
                answers.append(result.answers)
        return answers


class _Asker:
    """Sends programs and fixed facts once, and by name from then on."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._stream = str(next(_streams))
        self._programs: Cache[str, str] = Cache(256)
        self._fixed: Cache[frozenset[str], str] = Cache(50_000)

    def ask(self, question: _Question, states: Sequence[State], shape: type[R]) -> list[R]:
        """Return one reply, or several where the states do not fit in one message."""
        try:
            return [self._call(question, states, shape)]
        except AsprlError as error:
            if error.code != "too_large" or len(states) < 2:
                raise
        half = len(states) // 2
        return [reply for part in (states[:half], states[half:]) for reply in self.ask(question, part, shape)]

    def _call(self, question: _Question, states: Sequence[State], shape: type[R]) -> R:
        try:
            return self._connection.call(self._request(question, states), shape)
        except AsprlError as error:
            if error.code != "unknown_name":
                raise
        # The server has forgotten some name, so everything is sent in full again.
        self._programs.clear()
        self._fixed.clear()
        return self._connection.call(self._request(question, states), shape)

    def _request(self, question: _Question, states: Sequence[State]) -> Ask:
        kind, text, show = question
        request = Ask(v=VERSION, type=kind, stream=self._stream, states=[], show=show)
        if text is not None and text in self._programs:
            request.program = self._programs[text]
        elif text is not None:
            request.text = text
            self._programs.keep(text, name_of([text]))
        for state in states:
            name = self._fixed.get(state.fixed) if state.fixed else ""
            if name is None:
                facts, name = _named(state.fixed)
                self._fixed.keep(state.fixed, name, len(facts))
                request.fixed.append(facts)
            request.states.append(Query(state.facts, state.actions, name))
        return request


@lru_cache(maxsize=256)
def _named(fixed: frozenset[str]) -> tuple[tuple[str, ...], str]:
    facts = tuple(sorted(fixed))
    return facts, name_of(facts)
