"""Scores decision lists on the real training problems."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from asprl.discovery.conditions.language import Rules, size
from asprl.discovery.playing.rollouts import Rollout, Switches
from asprl.discovery.playing.workers import Workers
from asprl.discovery.problems import Problem

WORD_PRICE = 0.001
"""Each literal of a program has to shorten the plans by this share."""


@dataclass
class Result:
    """A decision list and its rollouts, one for each of the judge's games."""

    rules: Rules
    rollouts: list[Rollout]

    @property
    def failures(self) -> int:
        return sum([not rollout.success for rollout in self.rollouts])

    @property
    def size(self) -> int:
        return size(self.rules)

    @property
    def mean_return(self) -> float:
        return fmean([rollout.total for rollout in self.rollouts])

    def saving_over(self, other: "Result") -> float:
        """Return the cost saved for each step, on the games that both win."""
        won = [(a, b) for a, b in zip(self.rollouts, other.rollouts, strict=True) if a.success and b.success]
        return sum([b.cost - a.cost for a, b in won]) / max(1, sum([len(b.fired) for _, b in won]))

    def merit_over(self, other: "Result") -> float:
        return self.saving_over(other) - WORD_PRICE * (self.size - other.size)

    def is_like(self, other: "Result") -> bool:
        return all(
            a.success == b.success and a.cost == b.cost for a, b in zip(self.rollouts, other.rollouts, strict=True)
        )

    def beats(self, other: "Result", margin: float = 0.0) -> bool:
        if self.failures != other.failures:
            return self.failures < other.failures
        return self.merit_over(other) > margin


class Judge:
    """A game is a problem and a trial's number. With few problems, each is played several times."""

    def __init__(self, workers: Workers, problems: Sequence[Problem], games: int) -> None:
        self.games = [(problem, trial) for trial in range(max(1, round(games / len(problems)))) for problem in problems]
        self.steps = 0
        """How many have been played. This measures effort, and unlike the clock it is the same in every run."""
        self.check = workers.budget.check
        self._workers = workers
        self._refuting: list[int] = []

    def play(self, rules: Rules, switches: Switches = ()) -> Result:
        return Result(rules, self._rollouts(rules, range(len(self.games)), switches))

    def preview(self, rules: Rules, failures: int) -> Result:
        """Play the games in order until more than `failures` are lost. The rest count as lost, with no steps."""
        rollouts: list[Rollout] = []
        while len(rollouts) < len(self.games) and Result(rules, rollouts).failures <= failures:
            rollouts += self._rollouts(rules, range(len(self.games))[len(rollouts) : len(rollouts) + 6])
        return Result(rules, rollouts + [Rollout(False, 0.0, 0.0, (), [])] * (len(self.games) - len(rollouts)))

    def challenge(self, rules: Rules, best: Result, least_saving: float) -> Result | None:
        """Play the games in stages, and give up once the rules fail more often than `best`, or save too little."""
        everything = range(len(self.games) - 1, -1, -1)
        played: dict[int, Rollout] = {}
        for stage, slack in (self._refuting, 1.0), (everything[::12], 0.03), (everything[::4], 0.01), (everything, 1.0):
            games = [game for game in stage if game not in played]
            played.update(zip(games, self._rollouts(rules, games), strict=True))
            mine = Result(rules, list(played.values()))
            theirs = Result(best.rules, [best.rollouts[game] for game in played])
            if mine.failures > min(best.failures, theirs.failures + 1):
                refuting = [game for game in played if best.rollouts[game].success > played[game].success]
                self._refuting = list(dict.fromkeys([min(refuting), *self._refuting]))[:4]
                return None
            if mine.failures >= theirs.failures and slack < 1 and mine.saving_over(theirs) < least_saving - slack:
                return None
        return Result(rules, [played[game] for game in range(len(self.games))])

    def _rollouts(self, rules: Rules, games: Sequence[int], switches: Switches = ()) -> list[Rollout]:
        rollouts = self._workers.play(rules, switches, [self.games[game] for game in games])
        self.steps += sum([len(rollout.fired) for rollout in rollouts])
        return rollouts
