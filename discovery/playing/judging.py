"""Scores decision lists on the real training problems."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from statistics import fmean, median
from typing import NamedTuple

from asprl.discovery.language.relations import Rules, size
from asprl.discovery.playing.rollouts import Rollout, Switches
from asprl.discovery.playing.workers import Workers
from asprl.discovery.problems import Problem
from asprl.discovery.tuning import TUNING

_UNPLAYED = Rollout(success=False, total=0.0, stuck=(), fired=[])


class RolloutPrices(NamedTuple):
    """How rollouts that succeed are compared: by their steps at this cost, less their return in this unit."""

    step: float
    reward_unit: float

    @classmethod
    def of(cls, step_rewards: Sequence[float], has_goal: bool) -> "RolloutPrices":
        """Return prices at which a usual step costs about 1, and no step towards a goal is free."""
        paid = [abs(reward) for reward in step_rewards if reward]
        if not has_goal or 0 not in step_rewards:
            step = 0.0
        elif min(step_rewards) < 0:
            step = TUNING.least_cost
        else:
            step = 0.0 if median(step_rewards) else 1.0
        return cls(step, median(paid) if paid else 1.0)

    def cost(self, rollout: Rollout) -> float:
        return len(rollout.fired) * self.step - rollout.total / self.reward_unit


@dataclass
class PlayedList:
    """A decision list and its rollouts, one for each game."""

    rules: Rules
    rollouts: list[Rollout]
    prices: RolloutPrices

    @property
    def failures(self) -> int:
        return sum([not rollout.success for rollout in self.rollouts])

    @property
    def size(self) -> int:
        return size(self.rules)

    @property
    def mean_return(self) -> float:
        return fmean([rollout.total for rollout in self.rollouts])

    def saving_over(self, other: "PlayedList") -> float:
        """Return the cost saved for each step, on the games that both win."""
        pairs = zip(self.rollouts, other.rollouts, strict=True)
        won = [(ours, theirs) for ours, theirs in pairs if ours.success and theirs.success]
        saved = sum([self.prices.cost(theirs) - self.prices.cost(ours) for ours, theirs in won])
        return saved / max(1, sum([len(theirs.fired) for _, theirs in won]))

    def merit_over(self, other: "PlayedList") -> float:
        return self.saving_over(other) - TUNING.word_price * (self.size - other.size)

    def is_like(self, other: "PlayedList") -> bool:
        cost = self.prices.cost
        pairs = zip(self.rollouts, other.rollouts, strict=True)
        return all(ours.success == theirs.success and cost(ours) == cost(theirs) for ours, theirs in pairs)

    def beats(self, other: "PlayedList", margin: float = 0.0) -> bool:
        """Return whether it solves more games, or as many and is cheaper or shorter."""
        if self.failures != other.failures:
            return self.failures < other.failures
        return self.merit_over(other) > margin


class Games:
    """About `count` games, each a problem and a trial's number. With few problems, each is played several times."""

    def __init__(self, workers: Workers, problems: Sequence[Problem], count: int, prices: RolloutPrices) -> None:
        self.problems = problems
        self.games = [(problem, trial) for trial in range(max(1, round(count / len(problems)))) for problem in problems]
        self.steps = 0
        """How many have been played. This measures effort, and unlike the clock it is the same in every run."""
        self._workers = workers
        self._prices = prices
        self._refuting: list[int] = []

    def play(self, rules: Rules, switches: Switches = ()) -> PlayedList:
        return PlayedList(rules, self._rollouts(rules, range(len(self.games)), switches), self._prices)

    def stuck(self, played: PlayedList) -> list[tuple[Problem, int, Rollout]]:
        """Return the problem, the trial and the rollout of each game in which a list got stuck."""
        return [(*game, rollout) for game, rollout in zip(self.games, played.rollouts, strict=True) if rollout.stuck]

    def preview(self, rules: Rules, failures: int) -> PlayedList:
        """Play the games in order until more than `failures` are lost. The rest count as lost, with no steps."""
        played = PlayedList(rules, [], self._prices)
        left = range(len(self.games))
        while left and played.failures <= failures:
            played.rollouts += self._rollouts(rules, left[: TUNING.preview_batch])
            left = left[TUNING.preview_batch :]
        played.rollouts += [_UNPLAYED] * len(left)
        return played

    def challenge(self, rules: Rules, best: PlayedList, least_saving: float) -> PlayedList | None:
        """Play the games in stages, and give up once the rules fail more often than `best`, or save too little."""
        largest_first = range(len(self.games))[::-1]
        samples = [(largest_first[::stride], slack) for stride, slack in TUNING.stages]
        rollouts: dict[int, Rollout] = {}
        for stage, slack in [(self._refuting, inf), *samples, (largest_first, inf)]:
            games = [game for game in stage if game not in rollouts]
            rollouts.update(zip(games, self._rollouts(rules, games), strict=True))
            ours = PlayedList(rules, list(rollouts.values()), self._prices)
            theirs = PlayedList(best.rules, [best.rollouts[game] for game in rollouts], self._prices)
            if ours.failures > min(best.failures, theirs.failures + 1):
                refuting = min([game for game in rollouts if best.rollouts[game].success > rollouts[game].success])
                self._refuting = list(dict.fromkeys([refuting, *self._refuting]))[: TUNING.refuting_games]
                return None
            if ours.failures >= theirs.failures and ours.saving_over(theirs) < least_saving - slack:
                return None
        return PlayedList(rules, [rollouts[game] for game in range(len(self.games))], self._prices)

    def _rollouts(self, rules: Rules, games: Sequence[int], switches: Switches = ()) -> list[Rollout]:
        rollouts = self._workers.play(rules, switches, [self.games[game] for game in games])
        self.steps += sum([len(rollout.fired) for rollout in rollouts])
        return rollouts
