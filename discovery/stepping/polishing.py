"""Makes a scorecard short and its points small. The trials so far judge each change, so it takes no step."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from asprl.discovery.scorecards.advice import Advice, Lessons
from asprl.discovery.scorecards.lines import Scorecard, ScoreLine
from asprl.discovery.stepping.trials import MOST_OPTIONS, Trial
from asprl.discovery.stepping.worlds import SteppedStage
from asprl.mdp import Values

_SCALES = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50)


class Polisher:
    def __init__(
        self,
        stages: Sequence[SteppedStage],
        trials: Sequence[Sequence[Trial]],
        plainer: Callable[[ScoreLine], list[ScoreLine]],
    ) -> None:
        self._lessons = Lessons([_advice(stage, own) for stage, own in zip(stages, trials, strict=True) if own])
        self._values = cache(self._lessons.values)
        self._plainer = cache(plainer)

    def polished(self, scorecard: Scorecard, tolerance: float) -> Scorecard:
        """Return a plainer scorecard that loses at most this share of the gain over random actions."""
        earned = self._earned(scorecard)
        allowance = tolerance * max(0.0, (earned - self._earned({})).sum())

        def loss(other: Scorecard) -> float:
            """One standard error is added, so that luck does not excuse a change."""
            losses = earned - self._earned(other)
            return float(losses.sum() + np.sqrt((losses**2).sum()))

        while scorecard:
            plainer = min(self._shorter(scorecard), key=loss)
            if loss(plainer) > allowance:
                break
            scorecard = plainer
        return next((small for small in _smaller(scorecard) if loss(small) <= allowance), scorecard)

    def _shorter(self, scorecard: Scorecard) -> Iterator[Scorecard]:
        """Yield the scorecard with a line or a literal less."""
        for line, points in scorecard.items():
            others = {other: own for other, own in scorecard.items() if other != line}
            yield others
            for new in self._plainer(line):
                yield _whole({**others, new: others.get(new, 0) + points})

    def _earned(self, scorecard: Scorecard) -> Values:
        """Return for each trial the mean return of the options that score highest."""
        scores = np.where(self._lessons.allowed, 0.0, -np.inf)
        for line, points in scorecard.items():
            scores += np.trunc(points * self._values(line) * (1 + 1e-6))
        is_top = scores == scores.max(axis=0)
        earned: Values = (self._lessons.target * is_top).sum(axis=0) / is_top.sum(axis=0)
        return earned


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


def _smaller(scorecard: Scorecard) -> Iterator[Scorecard]:
    largest = max(map(abs, scorecard.values()), default=0)
    for scale in _SCALES:
        if scale < largest:
            yield _whole({line: round(points * scale / largest) for line, points in scorecard.items()})


def _whole(scorecard: Scorecard) -> Scorecard:
    return {line: points for line, points in scorecard.items() if points}
