"""Child processes that come back when they die, and never outlive their parent."""

import gc
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from typing import Self

_CHILD = "ASPRL_CHILD"


class Child:
    """Keeps `python -m module arguments...` running while the `with` block lasts."""

    def __init__(self, module: str, arguments: Sequence[str], inherit: Sequence[int] = ()) -> None:
        # -P: a user's own agent.py or random.py must not shadow anything.
        self._command = [sys.executable, "-P", "-m", module, *arguments]
        self._inherit = inherit
        self._lock = threading.Lock()
        self._wanted = True

    def __enter__(self) -> Self:
        self._start()
        threading.Thread(target=self._supervise, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._wanted = False
            self._process.terminate()
        try:
            self._process.wait(5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _start(self) -> None:
        # Its own session keeps Ctrl-C from the child, so that the parent can finish in order.
        self._process = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=sys.__stderr__,
            pass_fds=self._inherit,
            start_new_session=True,
            env={**os.environ, _CHILD: "1", "OPENBLAS_NUM_THREADS": "1"},
        )

    def _supervise(self) -> None:
        while True:
            status = self._process.wait()
            self._process.communicate()
            if status == 1:  # An uncaught exception would only recur.
                time.sleep(1)
            with self._lock:
                if not self._wanted:
                    return
                self._start()


def follow_parent() -> bool:
    """In a `Child`, exit as soon as the parent is gone, however it went. Return whether this is one."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    is_child = os.environ.pop(_CHILD, None) is not None
    if is_child:
        threading.Thread(target=wait, daemon=True).start()
    return is_child


def relax_garbage_collection() -> None:
    """Steps make many small objects and hardly any cycles; looking for those often would double their cost."""
    gc.freeze()
    gc.set_threshold(200_000, 50, 50)
