"""Shares rollouts among the cores. Each process keeps the same problems, and so what it remembers of them."""

import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import NamedTuple, Self

from asprl.discovery.budget import Budget
from asprl.discovery.language.relations import Rule, Rules
from asprl.discovery.playing.rollouts import Player, Rollout, Switches
from asprl.discovery.problems import Problem

Game = tuple[Problem, int]
"""A problem, and the number of a trial."""
_NumberedGame = tuple[int, int]
"""A game whose problem is given by its position, since a problem cannot be sent to another process."""
MAX_PROCESSES = 16
"""A list is judged on about a hundred games, so more processes would mostly wait."""
_BYTES_EACH = 250e6
"""What a process needs to remember the states of its problems."""
_POLL_SECONDS = 0.1


class _RolloutRequest(NamedTuple):
    rules: Rules
    switches: Switches
    games: list[_NumberedGame]
    forget_first: bool


class Workers:
    """This process and forks of it. Which of them plays a game changes nothing but the time."""

    def __init__(self, problems: Sequence[Problem], budget: Budget) -> None:
        self.budget = budget
        self._players = list(map(Player, problems))
        self._numbers = {problem: number for number, problem in enumerate(problems)}
        self._pipes: list[Connection] = []
        self._forks_should_forget = False

    def __enter__(self) -> Self:
        # A fork inherits the world, which need not be one that can be pickled. Only on Linux is forking safe.
        processes = int(min(self.budget.cores, MAX_PROCESSES, self.budget.memory / _BYTES_EACH))
        try:
            for _ in range(processes - 1 if sys.platform == "linux" else 0):
                self._fork()
        except BaseException:
            self._end_forks()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._end_forks()

    def play(self, rules: Rules, switches: Switches, games: Sequence[Game]) -> list[Rollout]:
        numbered = [(self._numbers[problem], trial) for problem, trial in games]
        shares: list[list[_NumberedGame]] = [[] for _ in range(len(self._pipes) + 1)]
        for number, trial in numbered:
            # Hashed, since the judge often asks for every 4th or 12th problem.
            shares[hash((number, 0)) % len(shares)].append((number, trial))
        own_share, *other_shares = shares
        forget = self._forks_should_forget
        self._forks_should_forget = False
        asked = [(pipe, share) for pipe, share in zip(self._pipes, other_shares, strict=True) if share or forget]
        try:
            for pipe, share in asked:
                pipe.send(_RolloutRequest(rules, switches, share, forget))
            played = dict(zip(own_share, self._play_here(rules, switches, own_share), strict=True))
            for pipe, share in asked:
                while not pipe.poll(_POLL_SECONDS):
                    pass  # The budget cannot end a longer wait outside the main thread.
                played.update(zip(share, pipe.recv(), strict=True))
        except (EOFError, OSError):
            if not self._pipes:
                raise
            # A fork was killed, or the world raised an error there. Here that error reaches the user.
            self._end_forks()
            return self.play(rules, switches, games)
        return [played[game] for game in numbered]

    def _play_here(self, rules: Rules, switches: Switches, games: Sequence[_NumberedGame]) -> list[Rollout]:
        rollouts = []
        for number, trial in games:
            if self.budget.should_empty_caches():
                self._forks_should_forget = True
                self._forget()
            rollouts.append(self._players[number].play(rules, trial, switches))
        return rollouts

    def _forget(self) -> None:
        for player in self._players:
            player.forget()

    def _fork(self) -> None:
        ours, theirs = multiprocessing.Pipe()
        self._pipes.append(ours)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            parent = os.getpid()
            try:
                if pid := os.fork():
                    self.budget.helpers.append(pid)
                else:
                    self._serve(theirs)
            finally:
                if os.getpid() != parent:  # Whatever happens, a fork must not go on with its parent's work.
                    os._exit(0)
        theirs.close()

    def _end_forks(self) -> None:
        while self.budget.helpers:
            pid = self.budget.helpers.pop()
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        while self._pipes:
            self._pipes.pop().close()

    def _serve(self, pipe: Connection) -> None:
        """Answer until the parent is gone."""
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for other in self._pipes:
            other.close()
        known: dict[Rule, Rule] = {}  # An equal rule is looked up much faster if it is the same object.
        while True:
            request: _RolloutRequest = pipe.recv()
            if request.forget_first:
                self._forget()
            rules = tuple([known.setdefault(rule, rule) for rule in request.rules])
            pipe.send(self._play_here(rules, request.switches, request.games))
