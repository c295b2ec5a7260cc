"""Calls in a helper process, because clingo can crash, and its grounding cannot be interrupted.

Helpers start when first needed, are shared by all threads, and end with their parent, however that goes.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from select import POLLIN, poll
from typing import Any, Generic, TypeVar

from asprl import watchdog
from asprl.errors import AsprlError
from asprl.processes import exit_when_input_closes

T = TypeVar("T")

_RETIRE_MEGABYTES = 450
"""clingo never frees a symbol, so a helper that has grown this large makes way for a new one."""
_MOST_IDLE = 2
_POLL_SECONDS = 0.05
_START_SECONDS = 60
_CRASHES = {
    signal.SIGFPE: "clingo crashed in arithmetic. Does a rule divide the least integer, -2147483648, by -1?",
    signal.SIGSEGV: "clingo crashed. Is a term nested many thousands deep?",
    signal.SIGBUS: "clingo crashed. Is a term nested many thousands deep?",
}


class HelperStopped(Exception):
    """A call passed a limit or crashed. The caller knows what it was working on, and words the error."""

    def __init__(self, reason: str, code: str) -> None:
        super().__init__(reason, code)
        self.reason, self.code = reason, code


class Call(Generic[T]):
    """A function at work in a helper. Leaving the `with` block before it has ended kills the helper."""

    def __init__(self, function: Callable[..., T], *arguments: object) -> None:
        self._request = pickle.dumps((function, arguments))
        self._restarts = 0
        self._value: T
        self._helper: _HelperProcess | None = None
        self.error: Exception | None = None
        self._seconds = 0.0
        self._send()
        self.began = time.monotonic()

    def __enter__(self) -> "Call[T]":
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()

    def wait(self, until: float = 0.0) -> bool:
        """Wait at most until this reading of the monotonic clock. Return whether the call has ended."""
        while helper := self._helper:
            left = until - time.monotonic()
            if helper.has_replied(min(max(left, 0), _POLL_SECONDS)):
                self._receive(helper)
            elif time.monotonic() - self.began > _POLL_SECONDS and helper.megabytes() > watchdog.megabytes():
                self._stop(HelperStopped(*watchdog.out_of_memory()))
            elif left <= _POLL_SECONDS:
                return False
        return True

    def result(self, until: float | None = None) -> T:
        """Wait for the value, by default for as long as a solve may take, or raise what the call raised."""
        if not self.wait(self.began + watchdog.seconds() if until is None else until):
            self._stop(HelperStopped(*watchdog.out_of_time()))
        if self.error:
            raise self.error
        return self._value

    def seconds(self) -> float:
        """Return the CPU time that it has taken so far."""
        if self._helper:
            self._seconds = max(self._seconds, _cpu_seconds(self._helper.process.pid) - self._helper.cpu_seconds)
        return self._seconds

    def cancel(self) -> None:
        if self._helper:
            self.seconds()  # While it can still be read.
            self._helper.end()
            self._helper = None

    def _send(self) -> None:
        self._helper = _take()
        try:
            with suppress(OSError):  # Its death is noticed in waiting for the reply.
                self._helper.await_start()
                self._helper.connection.send_bytes(self._request)
        except BaseException:
            self.cancel()
            raise

    def _receive(self, helper: "_HelperProcess") -> None:
        try:
            self._value, self.error, cpu_seconds = helper.connection.recv()
        except (EOFError, OSError):
            status = helper.end()
            if -status in (signal.SIGKILL, signal.SIGTERM) and self._restarts < 3:  # Not the program's doing.
                self._restarts += 1
                self._send()
            else:
                reason = _CRASHES.get(-status, f"clingo's process ended with status {status}.")  # type: ignore[call-overload]
                self._stop(HelperStopped(reason, "solver_crashed"))
            return
        self._seconds, helper.cpu_seconds = cpu_seconds - helper.cpu_seconds, cpu_seconds
        if isinstance(self.error, MemoryError):
            self._stop(HelperStopped(*watchdog.out_of_memory()))
        else:
            self._helper = None
            helper.release(self._seconds)

    def _stop(self, error: HelperStopped) -> None:
        self.cancel()
        self.error = error


def call(function: Callable[..., T], *arguments: object) -> T:
    """Run a module's function in a helper, within the limits of a solve."""
    with Call(function, *arguments) as running:
        return running.result()


def prepare() -> None:
    """Begin to start a helper, so that it loads while the caller does other things."""
    if not _helpers:
        _idle.append(_HelperProcess())


@atexit.register
def dismiss() -> None:
    """End the helpers that are idle."""
    with suppress(IndexError):
        while True:
            _idle.pop().end()


class _HelperProcess:
    def __init__(self) -> None:
        self.connection, far_end = Pipe()
        with far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(far_end.fileno()), str(watchdog.megabytes())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C goes to the parent alone.
            )
        _helpers.add(self)
        self._replies = poll()
        self._replies.register(self.connection, POLLIN)
        self.cpu_seconds = 0.0
        """All that it had taken when it last replied."""
        self._started = False
        self._usual_megabytes = 30
        self._unweighed_seconds = 0.0

    def await_start(self) -> None:
        if not self._started:
            if not self.has_replied(_START_SECONDS):
                raise AsprlError(f"The process for clingo did not start within {_START_SECONDS} s.", "unavailable")
            with suppress(EOFError):
                self.cpu_seconds = self.connection.recv()
            self._started = True

    def has_replied(self, seconds: float) -> bool:
        return bool(self._replies.poll(seconds * 1000))

    def megabytes(self) -> int:
        """Return how much it has grown in this call."""
        return watchdog.resident_megabytes(self.process.pid) - self._usual_megabytes

    def release(self, seconds: float) -> None:
        self._unweighed_seconds += seconds
        if self._unweighed_seconds > 0.25:
            self._usual_megabytes, self._unweighed_seconds = watchdog.resident_megabytes(self.process.pid), 0.0
        if self._usual_megabytes > _RETIRE_MEGABYTES or len(_idle) >= _MOST_IDLE:
            self.end()
        else:
            _idle.append(self)

    def end(self) -> int:
        """Return its exit status."""
        self.process.kill()
        self.close()
        return self.process.wait()

    def close(self) -> None:
        _helpers.discard(self)
        self.connection.close()
        if self.process.stdin:
            self.process.stdin.close()


_helpers: set[_HelperProcess] = set()
_idle: list[_HelperProcess] = []


def _take() -> _HelperProcess:
    try:
        return _idle.pop()
    except IndexError:
        return _HelperProcess()


def _cpu_seconds(process: int) -> float:
    import psutil

    try:
        return float(sum(psutil.Process(process).cpu_times()[:2]))
    except psutil.NoSuchProcess:
        return 0.0


def _disown() -> None:
    """A forked process must neither talk to its parent's helpers nor keep them alive."""
    _idle.clear()
    for helper in list(_helpers):
        helper.close()
        helper.process.returncode = 0  # So that nothing here signals it or waits for it.


os.register_at_fork(after_in_child=_disown)


def _serve(connection: Connection, megabytes: int) -> None:
    exit_when_input_closes()
    watchdog.cap_address_space(megabytes)
    watchdog.self_guarding = True
    import asprl.abstraction_service.backend.solving  # noqa: F401  Loading is no part of a call's time.

    connection.send(time.process_time())
    while True:
        function, arguments = connection.recv()
        value: Any = None
        try:
            value, error = function(*arguments), None
        except Exception as raised:
            error = raised
        connection.send((value, error, time.process_time()))


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])), int(sys.argv[2]))
