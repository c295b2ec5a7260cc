"""A request that takes several turns: cutting it into parts, and joining their results. No state is looked into."""

from typing import Any, TypeVar

import msgspec
from msgspec import Raw

from asprl.wire import messages as m

_Fields = dict[str, Raw]
T = TypeVar("T")


class LongRequest:
    def __init__(self, request: bytes) -> None:
        self._request = _parsed(request, _Fields, {})
        self._states = _parsed(self._request.get("states", b""), list[Raw], [])
        self._results: list[Any] = []
        self._size = len(self._states)
        """How many states the next part has."""
        self._suspects = 0
        """How many of the next states were with a worker when it died."""

    def part(self) -> bytes:
        """Return a request for the next states."""
        start = len(self._results)
        return m.encode(self._request | {"states": self._states[start : start + self._size]})

    def add(self, reply: bytes) -> bytes | None:
        """Take a worker's reply to a part. Return the reply to the whole request, once there is one."""
        fields = _parsed(reply, _Fields, {})
        results = _parsed(fields.get("results", b""), list[Raw], [])
        if not results:
            return reply
        self._results += results
        self._suspects = max(0, self._suspects - len(results))
        self._size = 1 if self._suspects else 2 * len(results)
        return m.encode(fields | {"results": self._results}) if len(self._results) >= len(self._states) else None

    def retry(self) -> bool:
        """After a worker's death, send its states singly. Return whether the next state has a try left."""
        if self._suspects or not self._states:
            return False
        self._suspects, self._size = self._size, 1
        return True


def _parsed(data: bytes | Raw, shape: type[T], default: T) -> T:
    try:
        return msgspec.msgpack.decode(data, type=shape)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
        return default
