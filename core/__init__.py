"""Reinforcement learning over abstractions written as Answer Set Programs.

Each name below is imported when it is first used, so that `import asprl` loads neither clingo nor matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asprl.environment.gymnasium_world import GymnasiumWorld as GymnasiumWorld
    from asprl.environment.world import ExactWorld as ExactWorld
    from asprl.environment.world import World as World
    from asprl.errors import AsprlError as AsprlError
    from asprl.experiments.checking import check as check
    from asprl.experiments.checking.explanation import explain as explain
    from asprl.experiments.discovering import discover as discover
    from asprl.experiments.evaluation import evaluate as evaluate
    from asprl.experiments.evaluation.loading import load_policy as load_policy
    from asprl.experiments.evaluation.replays import replay as replay
    from asprl.experiments.gymnasium_env import AbstractEnv as AbstractEnv
    from asprl.experiments.queries import state as state
    from asprl.experiments.queries import views as views
    from asprl.experiments.reports.page import report as report
    from asprl.experiments.settings import Settings as Settings
    from asprl.experiments.settings import Wiring as Wiring
    from asprl.experiments.sweeps.sweeping import sweep as sweep
    from asprl.experiments.training import train as train
    from asprl.records import Description as Description
    from asprl.records import Episode as Episode
    from asprl.records import Outcome as Outcome
    from asprl.records import Program as Program
    from asprl.records import State as State
    from asprl.records import View as View

_HOMES = {
    "train": "experiments.training",
    "discover": "experiments.discovering",
    "evaluate": "experiments.evaluation",
    "replay": "experiments.evaluation.replays",
    "load_policy": "experiments.evaluation.loading",
    "check": "experiments.checking",
    "explain": "experiments.checking.explanation",
    "state": "experiments.queries",
    "views": "experiments.queries",
    "sweep": "experiments.sweeps.sweeping",
    "report": "experiments.reports.page",
    "AbstractEnv": "experiments.gymnasium_env",
    "Settings": "experiments.settings",
    "Wiring": "experiments.settings",
    "World": "environment.world",
    "ExactWorld": "environment.world",
    "GymnasiumWorld": "environment.gymnasium_world",
    "AsprlError": "errors",
    **dict.fromkeys(("Description", "Episode", "Outcome", "Program", "State", "View"), "records"),
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name in ("errors", "records"):
            return import_module(f"asprl.{name}")
        if name == "__version__":
            return import_module("importlib.metadata").version("asprl")
        if name not in _HOMES:
            raise AttributeError(f"module 'asprl' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"asprl.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
