"""Training one bundle in a process of its own, which a bad program can harm alone."""

import os
import shutil
import signal
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from asprl import watchdog
from asprl.errors import AsprlError
from asprl.experiments.settings import DISCOVERED, Settings, Wiring
from asprl.experiments.sweeps.bundles import Bundle
from asprl.processes import follow_parent, relax_garbage_collection, run_child

_ATTEMPTS = 3
_ASKED, _FAILURE, _OUT = ".asked.json", ".failure.txt", ".run"


def train_bundle(data: bytes, wanted: Callable[[], bool] = lambda: True) -> dict[str, bytes] | str:
    """Return the run folder's files, or what went wrong. Training ends early once it is no longer wanted."""
    bundle = msgspec.msgpack.decode(data, type=Bundle)
    with TemporaryDirectory(prefix="asprl-") as name:
        folder = Path(name)
        for relative, content in {**bundle.files, _ASKED: msgspec.json.encode(bundle.settings)}.items():
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            (folder / relative).write_bytes(content)
        for _ in range(_ATTEMPTS):
            status, messages = run_child("asprl.experiments.sweeps.job", [], folder, wanted)
            if status >= 0 or not wanted():  # A process that was killed goes on from its checkpoint.
                break
        if (folder / _FAILURE).exists():
            return (folder / _FAILURE).read_text("utf-8")
        if status:
            ending = f"by {signal.Signals(-status).name}" if status < 0 else f"with status {status}"
            return f"Its process ended {ending}. {messages[-300:]}".strip()
        return {path.name: path.read_bytes() for path in (folder / _OUT).iterdir()}


def _train_here() -> None:
    def report(error: AsprlError) -> None:
        cause = error.__cause__ if isinstance(error.__cause__, AsprlError) else error  # Without notes on this folder.
        Path(_FAILURE).write_text(str(cause), "utf-8")

    os.environ["XDG_STATE_HOME"] = os.getcwd()  # What is named in this folder is not worth remembering.
    watchdog.watch(report)
    relax_garbage_collection()
    settings = msgspec.json.decode(Path(_ASKED).read_bytes(), type=Settings)
    try:
        if settings.abstraction == DISCOVERED:
            from asprl.experiments.discovering import discover

            shutil.rmtree(_OUT, ignore_errors=True)  # A search that was killed starts again.
            discover(settings.env, _OUT, seed=settings.seed or 0, set=settings.set, vary=settings.vary, workers=1)
        else:
            from asprl.experiments.training import trained

            with trained(settings, _OUT, Wiring(in_process=True, agents=1), resume=True):
                os._exit(0)  # The report does the scoring, and nothing is worth freeing.
    except AsprlError as error:
        report(error)


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    follow_parent()
    _train_here()
