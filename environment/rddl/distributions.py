"""RDDL's distributions, each as a function of its parameters and of *luck*: numbers drawn evenly from [0, 1).

Most invert the cumulative distribution, so that the same luck gives a similar result under other parameters.
"""

from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple

import numpy as np

from asprl.environment.rddl.functions import Function
from asprl.environment.rddl.model import BOOL, INT, REAL

DELTAS = ("KronDelta", "DiracDelta")
ROUNDING = 1e-9
"""By so much a probability may stray from where it belongs."""
MAX_COUNT = 100_000
"""A count is found by adding up the chances of all below it."""

_TINY = 1e-300
_ALMOST_ONE = 1 - 1e-16


class Parameter(NamedTuple):
    wording: str
    low: float = -inf
    high: float = inf


_ANY = Parameter("a number")
_CHANCE = Parameter("a probability from 0 to 1", -ROUNDING, 1 + ROUNDING)
_POSITIVE = Parameter("a number above 0", _TINY)
_VARIANCE = Parameter("a variance of at least 0", 0)
_COUNT = Parameter("a number from 0 to 10,000", 0, 10_000)
_SUCCESS = Parameter("a probability from 0.001 to 1", 0.001, 1 + ROUNDING)
_SUCCESSES = Parameter("a number above 0 and at most 50", _TINY, 50)
"""With these three limits, no count comes near `MAX_COUNT`."""


class Distribution(NamedTuple):
    type: str
    parameters: tuple[Parameter, ...]
    sample: Function
    """It takes its luck first, and then the parameters."""


def _count(luck: Any, log_first: Any, ratio: Callable[[int], Any]) -> Any:
    """Return the count at which the chances add up to the luck. That of k + 1 is `ratio(k)` times that of k."""
    count = 0.0
    log_chance = log_first
    total = np.exp(log_first)
    for k in range(MAX_COUNT):
        goes_on = np.logical_not(luck < total) & (total < 1 - ROUNDING)
        if not goes_on.any():
            break
        count += goes_on
        log_chance = log_chance + np.log(ratio(k))
        total = total + np.exp(log_chance)
    return count + np.zeros(np.shape(goes_on))


def _poisson(luck: Any, rate: Any) -> Any:
    return _count(luck, -rate, lambda k: rate / (k + 1))


def _binomial(luck: Any, trials: Any, chance: Any) -> Any:
    chance = np.clip(chance, 0, _ALMOST_ONE)
    odds = chance / (1 - chance)
    return _count(luck, trials * np.log1p(-chance), lambda k: (trials - k) / (k + 1) * odds)


def _failures(luck: Any, successes: Any, chance: Any) -> Any:
    return _count(luck, successes * np.log(chance), lambda k: (successes + k) / (k + 1) * (1 - chance))


def _exponential(luck: Any) -> Any:
    return -np.log1p(-luck)


def _normal(luck: Any, more_luck: Any) -> Any:
    """Box and Muller's method."""
    return np.sqrt(2 * _exponential(luck)) * np.cos(2 * np.pi * more_luck)


def _one_gamma(luck: float, shape: float) -> float:
    """No formula inverts this distribution, so the luck seeds a generator."""
    return np.random.default_rng(int(luck * 2**53)).standard_gamma(shape) if shape > 0 else np.nan


_gamma = np.vectorize(_one_gamma, otypes=[float])


def _root(x: Any, degree: Any) -> Any:
    return np.power(x, np.divide(1, degree))


def _continuous(sample: Callable[..., Any], *parameters: Parameter) -> Distribution:
    return Distribution(REAL, parameters, Function(sample, sample.__code__.co_argcount))


def _counting(sample: Callable[..., Any], *parameters: Parameter) -> Distribution:
    return Distribution(INT, parameters, Function(sample, len(parameters) + 1, rounds=True))


DISTRIBUTIONS = {
    "Bernoulli": Distribution(BOOL, (_CHANCE,), Function(np.less, 2)),
    "Poisson": _counting(_poisson, _COUNT),
    "Binomial": _counting(_binomial, _COUNT, _CHANCE),
    "NegativeBinomial": _counting(_failures, _SUCCESSES, _SUCCESS),
    "Geometric": _counting(lambda u, chance: 1 + _failures(u, 1, chance), _SUCCESS),
    "Uniform": _continuous(lambda u, low, high: low + u * (high - low), _ANY, _ANY),
    "Normal": _continuous(lambda u, v, mean, variance: mean + np.sqrt(variance) * _normal(u, v), _ANY, _VARIANCE),
    "Exponential": _continuous(lambda u, scale: scale * _exponential(u), _POSITIVE),
    "Weibull": _continuous(lambda u, shape, scale: scale * _root(_exponential(u), shape), _POSITIVE, _POSITIVE),
    "Pareto": _continuous(lambda u, shape, scale: scale * np.expm1(_exponential(u) / shape), _POSITIVE, _POSITIVE),
    "Gumbel": _continuous(lambda u, mean, scale: mean - scale * np.log(-np.log(u)), _ANY, _POSITIVE),
    "Laplace": _continuous(
        lambda u, mean, scale: mean + scale * np.sign(u - 0.5) * _exponential(np.abs(2 * u - 1)), _ANY, _POSITIVE
    ),
    "Cauchy": _continuous(lambda u, mean, scale: mean + scale * np.tan(np.pi * (u - 0.5)), _ANY, _POSITIVE),
    "Gompertz": _continuous(lambda u, shape, scale: np.log1p(_exponential(u) / shape) / scale, _POSITIVE, _POSITIVE),
    "Kumaraswamy": _continuous(lambda u, a, b: _root(1 - _root(1 - u, b), a), _POSITIVE, _POSITIVE),
    "Gamma": _continuous(lambda u, shape, scale: scale * _gamma(u, shape), _POSITIVE, _POSITIVE),
    "Beta": _continuous(lambda u, v, a, b: 1 / (1 + _gamma(v, b) / _gamma(u, a)), _POSITIVE, _POSITIVE),
    "ChiSquare": _continuous(lambda u, freedom: 2 * _gamma(u, freedom / 2), _POSITIVE),
    "Student": _continuous(
        lambda u, v, w, freedom: _normal(u, v) * np.sqrt(freedom / 2 / _gamma(w, freedom / 2)), _POSITIVE
    ),
}
