"""A user's Python function as a policy, with its mistakes caught where they happen."""

import os
import sys
import traceback
from collections.abc import Callable
from importlib import import_module
from random import Random
from typing import Any

from asprl.agent.observation import Observation
from asprl.agent.policy import AsWritten
from asprl.errors import AsprlError, shortened
from asprl.experiments.printing import some
from asprl.records import State

Function = Callable[[State], str]
"""Returns one of the state's actions."""


class FunctionPolicy(AsWritten):
    """It is played without an abstraction, so that its abstract actions are the state's own."""

    def __init__(self, given: Function | str) -> None:
        super().__init__()
        self.name: str = given if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)
        self._function = _imported(given) if isinstance(given, str) else given

    def choose(self, seen: Observation, rng: Random) -> str:
        try:
            action = self._function(seen.state)
        except (Exception, SystemExit) as error:
            raise _blamed(self.name, error) from error
        if not isinstance(action, str) or action not in seen.view.actions:
            raise AsprlError(
                f"The function {self.name} returned {shortened(repr(action))}, which is none of the state's actions: "
                f"{some(seen.state.actions)}.",
                "bad_function",
            )
        return action


def names_function(text: str) -> bool:
    module, _, attribute = text.partition(":")
    return all(map(str.isidentifier, [*module.split("."), attribute])) and not os.path.exists(text)


def _imported(name: str) -> Any:
    module, _, attribute = name.partition(":")
    if module.endswith(".py"):
        raise AsprlError(f"Name the module without .py, as in {module.removesuffix('.py')}:{attribute}.")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        function = getattr(import_module(module), attribute)
    except (Exception, SystemExit) as error:
        raise _blamed(name, error) from error
    if not callable(function):
        raise AsprlError(f"{name} is no function, but {shortened(repr(function))}.")
    return function


def _blamed(name: str, error: BaseException) -> AsprlError:
    frames = traceback.extract_tb(error.__traceback__)[1:]
    theirs = [frame for frame in frames if frame.filename.startswith(os.getcwd())]
    where = f" at {os.path.relpath(theirs[0].filename)}:{theirs[0].lineno}" if theirs else ""
    return AsprlError(f"The function {name} failed{where}: {type(error).__name__}: {error}", "bad_function")
