"""Work that is shared among forks."""

import os
import time

import psutil
import pytest

from asprl.discovery.budget import Budget, Stopped
from asprl.discovery.playing.forks import shared_out


def test_results_keep_their_order_and_come_from_several_processes():
    results = shared_out(lambda number: (number * 2, os.getpid()), range(7), Budget(cores=3))
    assert [double for double, _ in results] == [0, 2, 4, 6, 8, 10, 12]
    assert len({pid for _, pid in results}) == 3


def test_an_error_in_a_fork_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        shared_out(lambda number: 1 / number, [1, 0], Budget(cores=2))


def test_an_interrupt_leaves_no_fork_behind():
    budget = Budget(cores=2)
    forks = []

    def work(is_fork):
        if is_fork:
            time.sleep(60)
        forks.extend(budget.helpers)
        budget.interrupt()

    with pytest.raises(Stopped):
        budget.run(lambda: shared_out(work, [False, True], budget))
    [fork] = forks
    assert not psutil.pid_exists(fork)
