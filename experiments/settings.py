"""What to learn, which decides the results, and where to run it, which never does."""

from collections.abc import Callable
from math import isfinite
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from asprl.errors import AsprlError, nearest

LEARNERS = ("lambda-return", "model-based", "q-learning", "oasp")
SOLVERS = ("incremental", "clingo")
TIME_LIMITS = ("bootstrap", "terminal")
Q_DEFAULTS = {"alpha": 0.2, "epsilon": 0.1, "gamma": 0.9, "q0": 0.0}
MAX_SEEDS = 2000


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """Each field is the `asprl train` option of its name. What is left out takes its default."""

    env: str
    abstraction: str | None = None
    learner: str | None = None
    episodes: int | None = None
    seeds: int | None = None
    seed: int | None = None
    alpha: float | None = None
    epsilon: float | None = None
    gamma: float | None = None
    q0: float | None = None
    max_steps: int | None = None
    time_limit: str | None = None
    restart_at: tuple[int, ...] | None = None
    constraints: str | None = None
    init_from: str | None = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def filled(self, **defaults: Any) -> "Settings":
        return replace(self, **(defaults | self.given()))

    def seed_range(self) -> range:
        return range(self.seed or 0, (self.seed or 0) + (self.seeds or 1))

    def validate(self) -> None:
        for name, value in self.given().items():
            if name in _RANGES and not _RANGES[name][0](value):
                raise AsprlError(f"{option(name)} must be {_RANGES[name][1]}, not {value}.")
        for name, choices in (("learner", LEARNERS), ("time_limit", TIME_LIMITS)):
            if (value := getattr(self, name)) not in (None, *choices):
                hint = nearest(value, list(choices))
                raise AsprlError(f"{option(name)} must be one of {', '.join(choices)}, not {value!r}.{hint}")
        unused = [option(name) for name in Q_DEFAULTS if getattr(self, name) is not None]
        if unused and self.learner in ("lambda-return", "model-based"):
            raise AsprlError(
                f"The learner {self.learner} does not use {' or '.join(unused)}: it has nothing to tune. "
                "q-learning and oasp do; add --learner q-learning."
            )


class Wiring(Struct, frozen=True):
    """Each field is the command-line option of its name."""

    solver: str = "incremental"
    in_process: bool = False
    environment_at: str | None = None
    abstraction_at: str | None = None
    workers: int | None = None
    key: Path | None = None
    wait: float | None = None


def option(name: str) -> str:
    return "ENV" if name == "env" else f"--{name.replace('_', '-')}"


_RANGES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "episodes": (lambda n: 1 <= n < 2**31, "at least 1 and below 2^31"),
    "seeds": (lambda n: 1 <= n <= MAX_SEEDS, f"from 1 to {MAX_SEEDS}"),
    "seed": (lambda n: 0 <= n <= 2**32 - MAX_SEEDS, f"from 0 to {2**32 - MAX_SEEDS}"),
    "alpha": (lambda x: 0 < x <= 1, "above 0 and at most 1"),
    "epsilon": (lambda x: 0 <= x <= 1, "from 0 to 1"),
    "gamma": (lambda x: 0 <= x <= 1, "from 0 to 1"),
    "q0": (isfinite, "a finite number"),
    "max_steps": (lambda n: 1 <= n < 2**31, "at least 1 and below 2^31"),
    "restart_at": (lambda numbers: all(n >= 1 for n in numbers), "episode numbers of at least 1"),
}
