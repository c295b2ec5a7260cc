"""Shares rollouts among the cores. Each process keeps the same problems, and so what it remembers of them."""

from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import NamedTuple, Self

from asprl.discovery.budget import Budget
from asprl.discovery.language.relations import Rule, Rules
from asprl.discovery.playing.forks import Forks, received
from asprl.discovery.playing.rollouts import Player, Rollout, Switches
from asprl.discovery.problems import Problem

Game = tuple[Problem, int]
"""A problem, and the number of a trial."""
_NumberedGame = tuple[int, int]
"""A game whose problem is given by its position, since a problem cannot be sent to another process."""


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
        self._forks = Forks(budget)
        self._forks_should_forget = False

    def __enter__(self) -> Self:
        self._forks.start_all(self._serve)
        return self

    def __exit__(self, *_: object) -> None:
        self._forks.end()

    def play(self, rules: Rules, switches: Switches, games: Sequence[Game]) -> list[Rollout]:
        numbered = [(self._numbers[problem], trial) for problem, trial in games]
        shares: list[list[_NumberedGame]] = [[] for _ in range(len(self._forks.pipes) + 1)]
        for number, trial in numbered:
            # Hashed, since the judge often asks for every 4th or 12th problem.
            shares[hash((number, 0)) % len(shares)].append((number, trial))
        own_share, *other_shares = shares
        forget = self._forks_should_forget
        self._forks_should_forget = False
        asked = [(pipe, share) for pipe, share in zip(self._forks.pipes, other_shares, strict=True) if share or forget]
        try:
            for pipe, share in asked:
                pipe.send(_RolloutRequest(rules, switches, share, forget))
            played = dict(zip(own_share, self._play_here(rules, switches, own_share), strict=True))
            for pipe, share in asked:
                played.update(zip(share, received(pipe), strict=True))
        except (EOFError, OSError):
            if not self._forks.pipes:
                raise
            # A fork was killed, or the world raised an error there. Here that error reaches the user.
            self._forks.end()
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

    def _serve(self, pipe: Connection) -> None:
        """Answer until the parent is gone."""
        known: dict[Rule, Rule] = {}  # An equal rule is looked up much faster if it is the same object.
        while True:
            request: _RolloutRequest = pipe.recv()
            if request.forget_first:
                self._forget()
            rules = tuple([known.setdefault(rule, rule) for rule in request.rules])
            pipe.send(self._play_here(rules, request.switches, request.games))
