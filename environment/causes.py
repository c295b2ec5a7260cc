"""Guessing why a world in Python does not repeat its episodes, from what changes in it and around it."""

import pickle
import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from asprl.environment.python_world import CheckedWorld
from asprl.environment.session import Session
from asprl.environment.world import World
from asprl.records import Episode

_EPISODE = Episode(0, 1)
_STEPS = 100
_NAMES_SHOWN = 4
_BYSTANDERS = ("PassiveEnvChecker", "RecordEpisodeStatistics", "Recorder")
"""Wrappers that keep notes, and change nothing."""

Snapshot = dict[str, bytes]


def likely_cause(open_world: Callable[[], World]) -> str:
    """Return a sentence or two for the world's author, or nothing if no cause shows."""
    generators = _shared_generators()
    session = Session(open_world())
    at_first = _at_start(session)
    _act(session)
    used_generators = _differing(generators, _shared_generators())
    if used_generators:
        return (
            f"It draws from {used_generators[0]}, which the whole process shares. Draw from `episode.random()`, "
            "or in a Gymnasium environment from `self.np_random`."
        )
    carried = _differing(at_first, _at_start(session))
    own = _differing(at_first, _at_start(Session(open_world())))
    unseeded = [name for name in carried if name in own]
    if unseeded:
        return (
            f"One episode never begins with the same {_listed(unseeded)}. Does it use a generator without a seed, or "
            "the clock? Draw from `episode.random()`, or in a Gymnasium environment from `self.np_random`."
        )
    if own:
        return (
            f"Each copy of it is made differently: they differ in {_listed(own)}. Does it draw a layout without a "
            "seed when it is made? Give it a fixed one, or draw that in `reset`."
        )
    if carried:
        return (
            f"It carries {_listed(carried)} over from earlier episodes. Set that afresh in `reset`, work it out from "
            "`episode.number`, or leave out that wrapper."
        )
    return ""


def _shared_generators() -> Snapshot:
    return {
        "Python's `random` module": pickle.dumps(random.getstate()),
        "`numpy.random`": pickle.dumps(np.random.get_state()),
    }


def _at_start(session: Session) -> Snapshot:
    """Start the episode, and return the attributes of the world and of its wrappers, where they can be compared."""
    session.reset(_EPISODE)
    snapshot = {}
    for layer in _layers(session.world):
        for name, value in getattr(layer, "__dict__", {}).items():
            if name not in ("env", "_env") and not name.startswith("_cached"):
                with suppress(Exception):
                    snapshot[f"{type(layer).__name__}.{name}"] = pickle.dumps(value)
    return snapshot


def _layers(world: World) -> Iterator[Any]:
    """Yield a Gymnasium environment's layers, innermost first, and then the user's own class."""
    inner = world.inner if isinstance(world, CheckedWorld) else world
    layers = []
    env = getattr(inner, "env", None)
    while env is not None:
        if type(env).__name__ not in _BYSTANDERS:
            layers.append(env)
        env = getattr(env, "__dict__", {}).get("env")
    yield from reversed(layers)
    if inner is not world:
        yield inner


def _act(session: Session) -> None:
    rng = _EPISODE.random(purpose=1)
    for _ in range(_STEPS):
        outcome = session.step(rng.choice(session.state.actions))
        if outcome.terminated or outcome.truncated:
            return


def _differing(one: Snapshot, other: Snapshot) -> list[str]:
    return [name for name in one if name in other and one[name] != other[name]]


def _listed(names: list[str]) -> str:
    public = [name for name in names if "._" not in name]
    return ", ".join(f"`{name}`" for name in (public or names)[:_NAMES_SHOWN])
