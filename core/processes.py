"""Child processes that come back when they die, and never outlive their parent."""

import gc
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Self

_CHILD = "ASPRL_CHILD"
_ORPHANED = 3
_GRACE_SECONDS = 5
_PR_SET_PDEATHSIG = 1


class Child:
    """Keeps `python -m module arguments...` running while the `with` block lasts."""

    def __init__(
        self, module: str, arguments: Sequence[str], inherit: Sequence[int] = (), core: int | None = None
    ) -> None:
        self._command = module, arguments
        self._inherit = inherit
        self._core = core
        self._lock = threading.Lock()
        self._leaving = threading.Event()
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)

    def __enter__(self) -> Self:
        self._start()
        self._supervisor.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._leaving.set()
            self._process.terminate()
            self._process.send_signal(signal.SIGCONT)
        self._supervisor.join(_GRACE_SECONDS)
        self._process.kill()
        self._process.wait()

    def _start(self) -> None:
        self._process = _spawn(*self._command, stdout=sys.__stderr__, pass_fds=self._inherit)
        if self._core is not None and sys.platform == "linux":
            with suppress(OSError):
                os.sched_setaffinity(self._process.pid, {self._core})

    def _supervise(self) -> None:
        while True:
            with suppress(ChildProcessError):
                self._kill_if_stopped()
            status = self._process.wait()
            if self._process.stdin:
                self._process.stdin.close()
            if status > 0:  # Its own error would only recur at once.
                self._leaving.wait(1)
            with self._lock:
                if self._leaving.is_set():
                    return
                self._start()

    def _kill_if_stopped(self) -> None:
        """Return when the process has ended. One that stays stopped by a signal is of no more use than a dead one."""
        if sys.platform != "linux":
            return
        pid, change = self._process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT

        def is_stopped(options: int) -> bool:
            found = os.waitid(os.P_PID, pid, options)
            return found is not None and found.si_code == os.CLD_STOPPED

        while is_stopped(change):
            deadline = time.monotonic() + _GRACE_SECONDS
            while is_stopped(change | os.WNOHANG):
                if time.monotonic() > deadline:
                    self._process.kill()
                time.sleep(0.05)


@contextmanager
def on_signal(handler: Callable[[], None]) -> Iterator[None]:
    """Call `handler` for Ctrl-C and SIGTERM, which would otherwise strike in the middle of a write."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: handler()))
        yield


def interrupt_on_termination() -> None:
    """From now on, SIGTERM unwinds the stack as Ctrl-C does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def run_child(
    module: str, arguments: Sequence[str], folder: Path, wanted: Callable[[], bool] = lambda: True
) -> tuple[int, str]:
    """Run `python -m module arguments...` to its end, or while it is wanted. Return its status and standard error."""
    with TemporaryFile("w+", errors="replace") as messages:
        process = _spawn(module, arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=messages)
        try:
            while process.poll() is None and wanted():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.25)
        finally:
            if process.stdin:
                process.stdin.close()  # The child follows its parent, so this ends it.
            _reap(process)
        messages.seek(0)
        return process.returncode, messages.read()


def follow_parent() -> bool:
    """In a child, exit as soon as the parent is gone, however it went. Return whether this is a child."""
    is_child = os.environ.pop(_CHILD, None) is not None
    if is_child:
        exit_when_input_closes()
    return is_child


def exit_when_input_closes() -> None:
    def wait() -> None:
        if sys.platform == "linux":
            import ctypes

            # A child that was stopped must wake to see that it is alone.
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGCONT)
        os.read(sys.stdin.fileno(), 1)
        os._exit(_ORPHANED)

    threading.Thread(target=wait, daemon=True).start()


def _spawn(module: str, arguments: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],  # -P: a user's random.py must not shadow anything.
        stdin=subprocess.PIPE,
        start_new_session=True,  # Ctrl-C goes to the parent alone, which then ends things in order.
        env={**os.environ, _CHILD: "1"},
        **options,
    )


def _reap(process: "subprocess.Popen[bytes]") -> None:
    """Wait for a process that was told to end, and kill it if it does not."""
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def relax_garbage_collection() -> None:
    """Steps make many small objects and hardly any cycles; looking for those often would double their cost."""
    gc.freeze()
    gc.set_threshold(1_000_000, 50, 50)
