"""What to learn, which decides the results, and where to run it, which never does."""

from collections.abc import Callable
from math import isfinite
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, force_setattr, replace

from asprl.agent.learners import LEARNERS
from asprl.environment.identity import name_of
from asprl.errors import AsprlError, nearest
from asprl.parameters import checked, plain

SOLVERS = ("incremental", "clingo")
TIME_LIMITS = ("bootstrap", "terminal")
LEARNER_OPTIONS = ("alpha", "epsilon", "gamma", "q0")
MAX_SEEDS = 2000
DISCOVERED = "discovered"
"""The abstraction of a run that `discover` left. In a sweep file, it asks for such a run."""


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
    set: dict[str, Any] | None = None
    vary: dict[str, tuple[Any, ...]] | None = None
    """This one is an option of `asprl discover`."""

    def __post_init__(self) -> None:
        force_setattr(self, "env", name_of(self.env))
        for name, value in asdict(self).items():
            force_setattr(self, name, plain(value))

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def filled(self, **defaults: Any) -> "Settings":
        return replace(self, **(defaults | self.given()))

    def seed_range(self) -> range:
        return range(self.seed or 0, (self.seed or 0) + (self.seeds or 1))

    def validate(self) -> None:
        checked(self.set)
        try:
            msgspec.convert(self.given(), Settings)
        except msgspec.ValidationError as error:
            raise AsprlError(f"A setting has the wrong type: {error}.") from None
        for name, value in self.given().items():
            if name in _RANGES and not _RANGES[name][0](value):
                raise AsprlError(f"{option(name)} must be {_RANGES[name][1]}, not {value}.")
        for name, choices in (("learner", LEARNERS), ("time_limit", TIME_LIMITS)):
            if (value := getattr(self, name)) not in (None, *choices):
                hint = nearest(value, choices)
                raise AsprlError(f"{option(name)} must be one of {', '.join(choices)}, not {value!r}.{hint}")
        if self.vary and self.abstraction != DISCOVERED:
            raise AsprlError(f'Only discovery learns on several sizes, so vary needs abstraction = "{DISCOVERED}".')
        for name in LEARNER_OPTIONS:
            if self.learner and getattr(self, name) is not None and name not in LEARNERS[self.learner].options:
                users = [learner for learner, entry in LEARNERS.items() if name in entry.options]
                raise AsprlError(
                    f"The learner {self.learner} does not use {option(name)}. "
                    f"{' and '.join(users)} do; add --learner {users[0]}."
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
    agents: int | None = None

    def __post_init__(self) -> None:
        force_setattr(self, "workers", plain(self.workers))
        force_setattr(self, "agents", plain(self.agents))
        force_setattr(self, "key", Path(self.key) if self.key else None)


DEFAULT_WIRING = Wiring()


def with_options(settings: Settings, wiring: Wiring, options: dict[str, Any]) -> tuple[Settings, Wiring]:
    """Return both records, with each keyword put in the one that has a field of its name."""
    for name in options:
        if name not in (known := Settings.__struct_fields__ + Wiring.__struct_fields__):
            raise AsprlError(f"There is no option {name!r}.{nearest(name, known)} There are {', '.join(known)}.")
    learning = {name: value for name, value in options.items() if name in Settings.__struct_fields__}
    running = {name: value for name, value in options.items() if name not in learning}
    return Settings(**settings.given() | learning), Wiring(**asdict(wiring) | running)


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
