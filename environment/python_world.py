"""A user's own class as a world, with its mistakes caught where they happen."""

import os
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from math import isfinite

from asprl.environment.pictures import Picture
from asprl.environment.world import ExactWorld, World
from asprl.errors import AsprlError
from asprl.records import Episode, Outcome, State
from asprl.terms import read_atom, show


def open_class(name: str) -> World:
    module, _, attribute = name.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    with _blamed(name):
        world = getattr(import_module(module), attribute)()
        if not isinstance(world, World):
            raise TypeError("the class must derive from asprl.environment.world.World")
    return _CheckedExact(name, world) if isinstance(world, ExactWorld) else _Checked(name, world)


class _Checked(World):
    def __init__(self, name: str, world: World) -> None:
        self._name = name
        self._world = world
        self.max_steps, self.predicates = world.max_steps, world.predicates
        self.abstraction, self.episodes = world.abstraction, world.episodes

    def limit(self, max_steps: int) -> None:
        self._world.limit(max_steps)
        self.max_steps = max_steps

    def reset(self, episode: Episode) -> State:
        with _blamed(self._name):
            state = _clean(self._world.reset(episode))
            if not state.actions:
                raise ValueError("reset returned a state without actions")
            return state

    def step(self, action: str) -> Outcome:
        with _blamed(self._name):
            return _clean_outcome(self._world.step(action))

    def picture(self, state: State) -> Picture:
        with _blamed(self._name):
            return self._world.picture(state)


class _CheckedExact(_Checked, ExactWorld):
    _world: ExactWorld

    def starts(self, episode: Episode) -> Iterable[tuple[float, State]]:
        with _blamed(self._name):
            for weight, state in self._world.starts(episode):
                yield weight, _clean(state)

    def outcomes(self, state: State, action: str) -> Sequence[tuple[float, Outcome]]:
        with _blamed(self._name):
            return [(weight, _clean_outcome(outcome)) for weight, outcome in self._world.outcomes(state, action)]


def _clean_outcome(outcome: Outcome) -> Outcome:
    if not isinstance(outcome, Outcome):
        raise TypeError(f"an outcome must be an asprl.records.Outcome, not {type(outcome).__name__}")
    if not isfinite(outcome.reward):
        raise ValueError(f"the reward is {outcome.reward}")
    state = _clean(outcome.state)
    ended = bool(outcome.terminated) or not state.actions
    state = State(state.facts, (), state.fixed) if ended else state
    return Outcome(state, float(outcome.reward), ended, bool(outcome.truncated) and not ended, bool(outcome.success))


def _clean(state: State) -> State:
    """Sort the atoms, so that a world that keeps them in a set still gives the same state every time."""
    if not isinstance(state, State):
        raise TypeError(f"a state must be an asprl.records.State, not {type(state).__name__}")
    if any(isinstance(atoms, str) for atoms in (state.facts, state.actions, state.fixed)):
        raise TypeError("facts and actions are collections of atoms, not single strings")
    for action in state.actions:
        if _spelt(action) != action:
            raise ValueError(f"spell the action {action!r} as {_spelt(action)!r}, which is how it will come back")
    facts = tuple(sorted(set(map(_spelt, state.facts))))
    return State(facts, tuple(sorted(set(state.actions))), _spelt_fixed(frozenset(state.fixed)))


@lru_cache(maxsize=2**16)
def _spelt(atom: str) -> str:
    return show(read_atom(atom))


@lru_cache(maxsize=256)
def _spelt_fixed(atoms: frozenset[str]) -> frozenset[str]:
    return frozenset(map(_spelt, atoms))


@contextmanager
def _blamed(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(os.getcwd())]
        theirs = [f for f in frames if "asprl" not in os.path.relpath(f.filename).split(os.sep)]
        where = f" at {os.path.relpath(theirs[-1].filename)}:{theirs[-1].lineno}" if theirs else ""
        kind = "" if isinstance(error, AsprlError) else f"{type(error).__name__}: "
        raise AsprlError(f"The world {name} failed{where}: {kind}{error}", "bad_world") from error
