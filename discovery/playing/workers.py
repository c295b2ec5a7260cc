"""Shares rollouts among the cores. Each process keeps the same problems, and so what it remembers of them."""

import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import Self

from asprl.discovery.budget import Budget
from asprl.discovery.conditions.language import Rule, Rules
from asprl.discovery.playing.rollouts import Player, Rollout, Switches
from asprl.discovery.problems import Problem

Game = tuple[Problem, int]
"""A problem, and the number of a trial."""
_Request = tuple[Rules, Switches, list[tuple[int, int]]]
MAX_PROCESSES = 16
_MEMORY_EACH = 250e6


class Workers:
    """This process and forks of it. Which of them plays a game changes nothing but the time."""

    def __init__(self, problems: Sequence[Problem], budget: Budget) -> None:
        self.budget = budget
        self._players = list(map(Player, problems))
        self._numbers = {problem: number for number, problem in enumerate(problems)}
        self._pipes: list[Connection] = []
        self._stale = False

    def __enter__(self) -> Self:
        # A fork inherits the world, which need not be one that can be pickled. Only on Linux is forking safe.
        most = (
            min(self.budget.cores, MAX_PROCESSES, self.budget.memory / _MEMORY_EACH) if sys.platform == "linux" else 1
        )
        for _ in range(int(most) - 1):
            ours, theirs = multiprocessing.Pipe()
            self._pipes.append(ours)
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                pid = os.fork()
            if pid == 0:
                self._serve(theirs)
            theirs.close()
            self.budget.helpers.append(pid)
        self.budget.caches.append(self._forget)
        return self

    def __exit__(self, *_: object) -> None:
        for pid in self.budget.helpers:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        for pipe in self._pipes:
            pipe.close()
        self.budget.helpers.clear()
        self.budget.caches.remove(self._forget)

    def play(self, rules: Rules, switches: Switches, games: Sequence[Game]) -> list[Rollout]:
        numbered = [(self._numbers[problem], trial) for problem, trial in games]
        shares: list[list[tuple[int, int]]] = [[] for _ in range(len(self._pipes) + 1)]
        for game in numbered:
            shares[hash((game[0], 0)) % len(shares)].append(game)
        stale, self._stale = self._stale, False
        asked = [(pipe, share) for pipe, share in zip(self._pipes, shares[1:], strict=True) if share or stale]
        try:
            for pipe, share in asked:
                pipe.send((stale, (rules, switches, share)))
            played = dict(zip(shares[0], self._answer((rules, switches, shares[0]), self.budget.check), strict=True))
            for pipe, share in asked:
                while not pipe.poll(0.1):
                    self.budget.check()
                played.update(zip(share, pipe.recv(), strict=True))
        except (EOFError, OSError):
            # A worker was killed, or the world raised an error there. Here that error reaches the user.
            self._pipes = []
            return self.play(rules, switches, games)
        return [played[game] for game in numbered]

    def _answer(self, request: _Request, check: Callable[[], None]) -> list[Rollout]:
        rules, switches, games = request
        return [self._players[number].play(rules, trial, switches, check) for number, trial in games]

    def _forget(self) -> None:
        self._stale = True
        for player in self._players:
            player.forget()

    def _serve(self, pipe: Connection) -> None:
        """Answer until the parent is gone."""
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            for other in self._pipes:
                other.close()
            known: dict[Rule, Rule] = {}  # An equal rule is looked up much faster if it is the same object.
            while True:
                stale, (rules, switches, games) = pipe.recv()
                if stale:
                    self._forget()
                rules = tuple([known.setdefault(rule, rule) for rule in rules])
                pipe.send(self._answer((rules, switches, games), lambda: None))
        finally:
            os._exit(0)
