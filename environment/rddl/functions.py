"""RDDL's functions of numbers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Function:
    """A function that a circuit can call. It never raises: a branch that is not taken may give it any number."""

    of_arrays: Callable[..., Any]
    arity: int = 1
    rounds: bool = False
    """Whether its result is always a whole number."""
    keeps_whole: bool = False
    """Whether its result is a whole number where its arguments are."""
    rises: bool = False
    """Whether its result never falls as an argument grows."""
    of_floats: Callable[..., Any] | None = None
    """The same for single numbers, where Python has it. NumPy takes ten times as long over those."""

    def scalar(self) -> Callable[..., Any]:
        of_arrays = self.of_arrays
        return self.of_floats or (lambda *arguments: float(of_arrays(*arguments)))


_log_gamma = np.vectorize(lambda x: math.lgamma(x) if 0 < x < 1e300 else math.nan, otypes=[float])

FUNCTIONS = {
    "abs": Function(np.abs, keeps_whole=True, of_floats=abs),
    "min": Function(np.minimum, 2, keeps_whole=True, rises=True, of_floats=min),
    "max": Function(np.maximum, 2, keeps_whole=True, rises=True, of_floats=max),
    "sgn": Function(np.sign, rounds=True, rises=True),
    "round": Function(np.rint, rounds=True, rises=True),
    "floor": Function(np.floor, rounds=True, rises=True),
    "ceil": Function(np.ceil, rounds=True, rises=True),
    "div": Function(np.floor_divide, 2, rounds=True),
    "mod": Function(np.mod, 2, keeps_whole=True),
    "fmod": Function(np.mod, 2, keeps_whole=True),
    "pow": Function(np.power, 2, keeps_whole=True),
    "sqrt": Function(np.sqrt),
    "hypot": Function(np.hypot, 2),
    "exp": Function(np.exp, rises=True),
    "ln": Function(np.log),
    "log": Function(lambda x, base: np.log(x) / np.log(base), 2),
    "lngamma": Function(_log_gamma),
    "gamma": Function(lambda x: np.exp(_log_gamma(x))),
    "cos": Function(np.cos),
    "sin": Function(np.sin),
    "tan": Function(np.tan),
    "acos": Function(np.arccos),
    "asin": Function(np.arcsin),
    "atan": Function(np.arctan, rises=True),
    "cosh": Function(np.cosh),
    "sinh": Function(np.sinh, rises=True),
    "tanh": Function(np.tanh, rises=True),
}
