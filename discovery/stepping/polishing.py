"""Makes a scorecard short and its points small. The trials so far judge each change, so it takes no step."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain

import numpy as np

from asprl.discovery.scorecards.advice import Advice, Lessons
from asprl.discovery.scorecards.fitting import Fit
from asprl.discovery.scorecards.lines import Scorecard, ScoreLine
from asprl.discovery.stepping.trials import MOST_OPTIONS, Trial
from asprl.discovery.stepping.worlds import SteppedStage
from asprl.mdp import Values

_SCALES = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50)
_FINEST = 100
_REFITS = 20
"""If no shorter scorecard will do as it is, so many get their points fitted again."""


class Polisher:
    """It says what other scorecards lose against `best`, and looks for plainer ones that lose next to nothing."""

    def __init__(
        self,
        stages: Sequence[SteppedStage],
        trials: Sequence[Sequence[Trial]],
        best: Scorecard,
        refitted: Callable[[Scorecard], Scorecard],
        are_noisy: bool = False,
    ) -> None:
        """If the trials `are_noisy`, the points of `best` stand in for their returns. A lucky loser would else pass."""
        self._refitted = refitted
        self._lessons = Lessons([_advice(stage, own) for stage, own in zip(stages, trials, strict=True) if own])
        self._values = cache(self._lessons.values)
        if are_noisy:
            self._lessons.target = self._scores(best).astype(np.float32)
        self._standard = self._earned(best)
        self._gain = float((self._standard - self._earned({})).sum())

    def loss(self, scorecard: Scorecard) -> float:
        """Return it as a share of the gain over random actions, plus a standard error so that luck excuses nothing."""
        losses = self._standard - self._earned(scorecard)
        return float(losses.sum() + np.sqrt((losses**2).sum())) / max(self._gain, 1e-9)

    def polished(
        self, scorecard: Scorecard, tolerance: float, plainer: Callable[[ScoreLine], list[ScoreLine]]
    ) -> Scorecard:
        """Drop lines and literals, and then scale the points down, for as long as the loss is within the tolerance."""
        while scorecard:
            field = sorted(_shorter(scorecard, plainer), key=self.loss)
            passing = (
                one for one in chain(field[:1], map(self._refitted, field[:_REFITS])) if self.loss(one) <= tolerance
            )
            if (shorter := next(passing, None)) is None:
                break
            scorecard = shorter
        return next((small for small in _smaller(scorecard) if self.loss(small) <= tolerance), scorecard)

    def _earned(self, scorecard: Scorecard) -> Values:
        """Return for each trial the mean return of the options that score highest."""
        scores = np.where(self._lessons.allowed, self._scores(scorecard), -np.inf)
        is_top = scores == scores.max(axis=0)
        earned: Values = (self._lessons.target * is_top).sum(axis=0) / is_top.sum(axis=0)
        return earned

    def _scores(self, scorecard: Scorecard) -> Values:
        scores = np.zeros(self._lessons.allowed.shape)
        for line, points in scorecard.items():
            scores += np.trunc(points * self._values(line) * (1 + 1e-6))
        return scores


def finely_fitted(lessons: Lessons, scorecard: Scorecard) -> Scorecard:
    """Fit the points of some lines afresh. Where luck has a large say, the usual ones are too few to be exact."""
    return _scaled(Fit(lessons, dict.fromkeys(scorecard, 0)).weights, _FINEST)


def _advice(stage: SteppedStage, trials: Sequence[Trial]) -> Advice:
    """Its targets are the returns themselves."""
    options = np.zeros((MOST_OPTIONS, len(trials)), np.intp)
    returns = np.zeros(options.shape)
    for column, trial in enumerate(trials):
        options[: len(trial.options), column] = trial.options
        returns[: len(trial.options), column] = np.subtract(trial.returns, max(trial.returns))
    allowed = np.arange(MOST_OPTIONS)[:, None] < [len(trial.options) for trial in trials]
    states = stage.simulation.showing([trial.state for trial in trials])
    return Advice(stage, states, options, allowed, returns, np.ones(len(trials)))


def _shorter(scorecard: Scorecard, plainer: Callable[[ScoreLine], list[ScoreLine]]) -> Iterator[Scorecard]:
    """Yield the scorecard with a line or a literal less."""
    for line, points in scorecard.items():
        others = {other: own for other, own in scorecard.items() if other != line}
        yield others
        for new in plainer(line):
            yield _whole({**others, new: others.get(new, 0) + points})


def _smaller(scorecard: Scorecard) -> Iterator[Scorecard]:
    largest = max(map(abs, scorecard.values()), default=0)
    for scale in _SCALES:
        if scale < largest:
            yield _scaled(scorecard, scale)


def _scaled(weights: Mapping[ScoreLine, float], most_points: int) -> Scorecard:
    largest = max(map(abs, weights.values()), default=0) or 1
    return _whole({line: round(weight * most_points / largest) for line, weight in weights.items()})


def _whole(scorecard: Scorecard) -> Scorecard:
    return {line: points for line, points in scorecard.items() if points}
