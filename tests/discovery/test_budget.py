"""A budget stops work that never asks it."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from asprl.discovery.budget import Budget, Stopped

FAR_TOO_LONG = 60


def spin():
    deadline = time.monotonic() + FAR_TOO_LONG
    while time.monotonic() < deadline:
        with suppress(Exception):
            sum(range(100))


def reason(run, work):
    with pytest.raises(Stopped) as stop:
        run(work)
    return stop.value.reason


def test_work_that_ends_in_time_gives_its_result():
    assert Budget(FAR_TOO_LONG).run(lambda: 7) == 7


@pytest.mark.parametrize("work", [spin, lambda: time.sleep(FAR_TOO_LONG)])
def test_time_stops_computing_and_waiting(work):
    budget = Budget(0.1)
    with budget.listening():
        assert reason(budget.run, work) == "time"
    assert budget.elapsed < FAR_TOO_LONG


def test_it_stops_work_in_another_thread():
    def work():
        budget = Budget(0.1)
        with budget.listening():
            return reason(budget.run, spin)

    with ThreadPoolExecutor() as pool:
        assert pool.submit(work).result() == "time"


def test_work_that_swallows_everything_is_stopped_again():
    def stubborn():
        with suppress(BaseException):
            spin()
        spin()

    assert reason(Budget(0.1).run, stubborn) == "time"


def test_memory_stops_work_that_keeps_growing():
    kept = []

    def grow():
        while len(kept) < 400:
            kept.append(b"x" * 1_000_000)
            time.sleep(0.002)

    budget = Budget(memory=(min(psutil.Process().memory_info().rss, 200e6) + 30e6) / 0.9)
    assert reason(budget.run, grow) == "memory"
    assert 10 < len(kept) < 400


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_one_signal_ends_the_search_and_a_second_the_scoring_but_none_the_saving(number):
    def signalled():
        os.kill(os.getpid(), number)
        spin()

    budget = Budget()
    with budget.listening():
        assert reason(budget.run, signalled) == "interrupt"
        assert reason(budget.run, spin) == "interrupt"
        assert budget.finish(lambda: "scored") == "scored"
        assert reason(budget.finish, signalled) == "interrupt"
        os.kill(os.getpid(), number)
    assert budget.interrupts == 3
