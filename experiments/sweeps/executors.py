"""Where a sweep's runs are trained: on this machine's cores, or on a Dask cluster."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from asprl.errors import AsprlError
from asprl.experiments.sweeps.job import train_bundle
from asprl.load import core_count

Result = dict[str, bytes] | str
Submit = Callable[[bytes], Future[Result]]
"""From an encoded bundle to the files of its run, or to what went wrong."""


@contextmanager
def on_this_machine(jobs: int | None) -> Iterator[Submit]:
    stopped = threading.Event()
    pool = ThreadPoolExecutor(jobs or core_count())
    try:
        yield lambda data: pool.submit(train_bundle, data, lambda: not stopped.is_set())
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


@contextmanager
def on_cluster(scheduler: str) -> Iterator[Submit]:
    try:
        from distributed import Client
    except ImportError:
        raise AsprlError('--scheduler needs Dask. Install asprl with its extra: pip install ".[dask]"') from None

    # Dask sends a nested function whole, so the scheduler can read it without having asprl.
    def train(data: bytes) -> dict[str, bytes] | str:
        from distributed import get_worker

        from asprl.experiments.sweeps.job import train_bundle

        worker = get_worker()
        task = worker.state.tasks[worker.get_current_task()]
        # Dask cannot stop a task. It only marks it, once the sweep has gone.
        return train_bundle(data, lambda: task.state != "cancelled")

    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AsprlError(f"Cannot reach a Dask scheduler at {scheduler}: {error}.") from None
    with client:
        yield partial(client.get_executor(pure=False).submit, train)
