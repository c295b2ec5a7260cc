"""A user's own class or object as a world, with its mistakes caught where they happen."""

import os
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import lru_cache
from hashlib import sha256
from importlib import import_module
from math import isfinite
from operator import index
from pathlib import Path
from typing import Any

from asprl.environment.identity import OBJECTS, Identity
from asprl.environment.keywords import keywords_of
from asprl.environment.pictures import Picture
from asprl.environment.source_files import digest, source_files
from asprl.environment.world import Baseline, ExactWorld, Optimum, World
from asprl.errors import AsprlError
from asprl.parameters import require_known
from asprl.records import Episode, Outcome, State
from asprl.terms import read_atom, show

_PROBE_STEPS = 20


def open_class(identity: Identity) -> World:
    maker = _imported(identity.source)
    if _is_gymnasium_class(maker):
        return _open_gymnasium_class(maker, identity)
    with blamed(identity.source):
        known = _keywords(maker) if identity.parameters else None
    if known is not None:
        require_known(identity.parameters, known, identity.source)
    with blamed(identity.source):
        world = maker(**identity.parameters)
        if not isinstance(world, World):
            raise TypeError("the class must derive from asprl.environment.world.World or gymnasium.Env")
        return _checked(identity.source, world)


def _is_gymnasium_class(maker: object) -> bool:
    """Gymnasium is slow to import, and no class derives from it before then."""
    return "gymnasium" in sys.modules and isinstance(maker, type) and issubclass(maker, sys.modules["gymnasium"].Env)


def _open_gymnasium_class(maker: type, identity: Identity) -> World:
    from asprl.environment.builtin.registered import divided, world_of

    keywords, own = divided(identity.parameters, keywords_of(maker), identity.source)
    with blamed(identity.source):
        env = maker(**keywords)
        if not (hasattr(env, "observation_space") and hasattr(env, "action_space")):
            raise TypeError("a Gymnasium environment needs an observation_space and an action_space")
    return _checked(identity.source, world_of(env, own, identity.source))


def open_object(identity: Identity) -> World:
    """Return a copy, so that each seed has its own and the user's object stays as it is."""
    if (given := OBJECTS.get(identity.source)) is None:
        reason = f"The world {identity.short_name} was an object in another Python process"
        raise AsprlError(f"{reason}. Give one like it as `env=`, or name a world with --env.", "unknown_environment")
    try:
        copied = deepcopy(given)
    except Exception as error:
        reason = f"Each seed needs its own copy of {identity.short_name}, but copy.deepcopy fails ({error})"
        raise AsprlError(f"{reason}. Name the world by its id, or as module:Class.", "bad_world") from error
    if not isinstance(copied, World):
        from asprl.environment.builtin.registered import world_of

        return world_of(copied, identity.parameters, identity.short_name)
    # A run of format 2 does not say whether its object was a World, and may be given `flattened` in vain.
    require_known(
        {key: value for key, value in identity.parameters.items() if key != "flattened"}, (), identity.short_name
    )
    with blamed(identity.short_name):
        return _checked(identity.short_name, copied)


def files_of(identity: Identity) -> dict[str, Path]:
    """Return the source files of a world that has been opened."""
    return source_files(identity.source.partition(":")[0])


def fingerprint_of(identity: Identity) -> str:
    """A class is named by its source code. An object may have none, so it is named by how an episode begins."""
    if identity.kind == "python":
        return digest(files_of(identity))
    world, rng = open_object(identity), Episode(0, 1).random(purpose=1)
    outcomes = [Outcome(world.reset(Episode(0, 1)))]
    while len(outcomes) <= min(_PROBE_STEPS, world.max_steps) and not (
        outcomes[-1].terminated or outcomes[-1].truncated
    ):
        outcomes.append(world.step(rng.choice(outcomes[-1].state.actions)))
    steps = [(outcome.state.all_facts(), outcome.state.actions, outcome.reward) for outcome in outcomes]
    return sha256(repr((world.max_steps, steps)).encode()).hexdigest()[:16]


def _imported(name: str) -> Any:
    module, _, attribute = name.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    with blamed(name):
        return getattr(import_module(module), attribute)


def _keywords(maker: Any) -> set[str] | None:
    known = keywords_of(maker)
    if known is None and isinstance(gymnasium_id := getattr(maker, "id", None), str):
        from asprl.environment.builtin.registered import make_keywords

        # What the class itself does not take goes on to `gymnasium.make`.
        own = keywords_of(maker, closed=True) or set()
        return None if (passed := make_keywords(gymnasium_id)) is None else own - {"env"} | passed
    return known


def _checked(name: str, world: World) -> World:
    return CheckedExactWorld(name, world) if isinstance(world, ExactWorld) else CheckedWorld(name, world)


class CheckedWorld(World):
    def __init__(self, name: str, world: World) -> None:
        self._name = name
        self.inner = world
        self.max_steps, self.episodes = index(world.max_steps), index(world.episodes)
        if min(self.max_steps, self.episodes) < 1:
            raise ValueError("max_steps and episodes must be at least 1")
        self.predicates = tuple(map(str, world.predicates))
        self.action_predicates = tuple(map(str, world.action_predicates))
        self.given = str(world.given)
        self.has_goal = None if world.has_goal is None else bool(world.has_goal)
        self.abstraction = str(world.abstraction)
        module = getattr(sys.modules.get(type(world).__module__), "__file__", None)
        if module and os.path.isfile(beside := os.path.join(os.path.dirname(module), self.abstraction)):
            self.abstraction = os.path.relpath(beside)

    def limit(self, max_steps: int) -> None:
        self.inner.limit(max_steps)
        self.max_steps = max_steps

    def reset(self, episode: Episode) -> State:
        with blamed(self._name):
            state = cleaned(self.inner.reset(episode))
            if not state.actions:
                raise ValueError("reset returned a state without actions")
            return state

    def step(self, action: str) -> Outcome:
        with blamed(self._name):
            return _clean_outcome(self.inner.step(action))

    def picture(self, state: State) -> Picture:
        with blamed(self._name):
            return self.inner.picture(state)

    def baseline(self) -> Baseline | None:
        with blamed(self._name):
            return self.inner.baseline()

    def changes(self) -> list[int]:
        with blamed(self._name):
            return self.inner.changes()

    def optimum(self, episode: Episode) -> Optimum | None:
        with blamed(self._name):
            return self.inner.optimum(episode)


class CheckedExactWorld(CheckedWorld, ExactWorld):
    inner: ExactWorld

    def __init__(self, name: str, world: ExactWorld) -> None:
        super().__init__(name, world)
        self._as_written: dict[State, State] = {}
        """The world may count on the order in which it wrote a state's facts."""

    def starts(self, episode: Episode) -> Iterable[tuple[float, State]]:
        with blamed(self._name):
            for weight, written in self.inner.starts(episode):
                self._as_written[state := cleaned(written)] = written
                yield float(weight), state

    def outcomes(self, state: State, action: str) -> Sequence[tuple[float, Outcome]]:
        with blamed(self._name):
            found = []
            for weight, written in self.inner.outcomes(self._as_written.get(state, state), action):
                found.append((float(weight), outcome := _clean_outcome(written)))
                self._as_written[outcome.state] = written.state
            return found

    def size(self) -> int | None:
        with blamed(self._name):
            return self.inner.size()


def _clean_outcome(outcome: Outcome) -> Outcome:
    if not isinstance(outcome, Outcome):
        raise TypeError(f"an outcome must be an asprl.records.Outcome, not {type(outcome).__name__}")
    if not isfinite(outcome.reward):
        raise ValueError(f"the reward is {outcome.reward}")
    state = cleaned(outcome.state)
    ended = bool(outcome.terminated) or not state.actions
    state = State(state.facts, (), state.fixed) if ended else state
    return Outcome(state, float(outcome.reward), ended, bool(outcome.truncated) and not ended, bool(outcome.success))


def cleaned(state: State) -> State:
    """Sort the atoms, so that a world that keeps them in a set still gives the same state every time."""
    if not isinstance(state, State):
        raise TypeError(f"a state must be an asprl.records.State, not {type(state).__name__}")
    if any(isinstance(atoms, str) for atoms in (state.facts, state.actions, state.fixed)):
        raise TypeError("facts and actions are collections of atoms, not single strings")
    for action in state.actions:
        if _spelt(action) != action:
            raise ValueError(f"spell the action {action!r} as {_spelt(action)!r}, which is how it will come back")
    facts = tuple(sorted(set(map(_spelt, state.facts))))
    return State(facts, tuple(sorted(set(map(_spelt, state.actions)))), _spelt_fixed(frozenset(state.fixed)))


@lru_cache(maxsize=2**16)
def _spelt(atom: str) -> str:
    return show(read_atom(str(atom)))


@lru_cache(maxsize=256)
def _spelt_fixed(atoms: frozenset[str]) -> frozenset[str]:
    return frozenset(map(_spelt, atoms))


@contextmanager
def blamed(name: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(os.getcwd())]
        theirs = [f for f in frames if "asprl" not in os.path.relpath(f.filename).split(os.sep)]
        where = f" at {os.path.relpath(theirs[-1].filename)}:{theirs[-1].lineno}" if theirs else ""
        kind = "" if isinstance(error, AsprlError) else f"{type(error).__name__}: "
        raise AsprlError(f"The world {name} failed{where}: {kind}{error}", "bad_world") from error
