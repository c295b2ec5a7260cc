"""Margins: half the width of a 95% confidence interval around a mean."""

from collections.abc import Sequence
from math import hypot, sqrt
from statistics import fmean, variance

_Z = 1.96
_SMALL_SAMPLE_T = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78}
"""Student's 97.5% quantiles, by degrees of freedom, where the series in `_student` is too low."""


def margin_of(strata: Sequence[Sequence[float]], unseen: float = 0.0) -> float | None:
    """Return the margin of the mean of all values, or None for a single value.

    A stratum is a sample of one problem under one policy, so differences between strata are not chance. Where each has
    only one value, the two cannot be told apart. All then count as one sample, which errs on the safe side.

    This is Student's interval, widened for skew as Wilson's is for a rate, so that it holds where an outcome is rare.
    If no value differs from the others, it allows for an outcome that lies `unseen` away and has not come up yet.
    """
    values = [value for stratum in strata for value in stratum]
    count = len(values)
    if count < 2:
        return None
    are_merged = count == len(strata)
    if are_merged:
        strata = [values]
    residuals = [residual for stratum in strata for residual in _residuals(stratum)]
    squares = sum(residual**2 for residual in residuals)
    skew = unseen
    if squares:  # One large problem among small ones is no rare outcome.
        skew = 0.0 if are_merged else abs(sum(residual**3 for residual in residuals)) / squares
    freedom = count - len(strata)
    shift = _Z**2 * skew / (2 * count)
    return shift + hypot(shift, _student(freedom) * sqrt(squares / freedom / count))


def margin_over_seeds(means: Sequence[float], of_episodes: float) -> float:
    """Widen the margin that the episodes give, if the seeds' means differ by more than their luck explains."""
    freedom = len(means) - 1
    if not freedom:
        return of_episodes
    observed = variance(means) / len(means)
    by_luck = (of_episodes / _Z) ** 2
    # Nearly chi-squared's 95% quantile. Without this test, two equal policies would often get a far wider margin.
    if observed <= by_luck * (1 + sqrt(8 / freedom)):
        return of_episodes
    return hypot(of_episodes, _student(freedom) * sqrt(observed - by_luck))


def _residuals(values: Sequence[float]) -> list[float]:
    mean = fmean(values)
    rounding = 1e-12 * abs(mean)  # Equal sums of rewards differ in their last bits.
    return [value - mean if abs(value - mean) > rounding else 0.0 for value in values]


def _student(freedom: int) -> float:
    return _SMALL_SAMPLE_T.get(freedom, _Z + 2.4 / freedom + 3 / freedom**2)
