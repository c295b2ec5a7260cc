"""A stored policy, for the user's own loop."""

import weakref
from functools import cached_property, partial
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, Self

from asprl.agent.choices import any_of, draw
from asprl.agent.observation import Observation
from asprl.agent.observer import facts_of
from asprl.environment.identity import OBJECTS, is_pyrddlgym
from asprl.environment.world import World
from asprl.errors import AsprlError
from asprl.experiments.evaluation.policy_table import policy_lines
from asprl.experiments.launch.resolving import require_same_observations, warn_of_edits, world_for
from asprl.experiments.launch.services import Services
from asprl.experiments.printing import table
from asprl.experiments.runs.folder import Run
from asprl.experiments.settings import DEFAULT_WIRING, Wiring
from asprl.memory import Memory
from asprl.records import State
from asprl.states import tidy
from asprl.terms import read_atom, show

if TYPE_CHECKING:
    from asprl.environment.live import Adapter


def load_policy(
    folder: str | Path, seed: int | None = None, env: Any = None, wiring: Wiring = DEFAULT_WIRING
) -> "LoadedPolicy":
    """Return the policy of a run's seed, by default its first. `env` is the live environment to act in."""
    return LoadedPolicy(Run(folder), seed, env, wiring)


class LoadedPolicy:
    """It does what `asprl evaluate` scores, constraints included."""

    def __init__(self, run: Run, seed: int | None, env: Any, wiring: Wiring) -> None:
        self._run, self._env = run, env
        self._learnt, task = run.policy(seed), run.task()
        warn_of_edits(run)
        self._services = Services(wiring)
        self.close = weakref.finalize(self, self._services.close)
        self._observer = self._services.observer(task)
        self._guard = self._learnt.guard(self._services.constraints(task))
        self._rng = Random(self._learnt.seed)
        self._memory = Memory()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        lines = [line.cells() for line in policy_lines(self._learnt.policy, 20)]
        title = f"The policy of {self._run.folder}, seed {self._learnt.seed}:"
        return "\n".join([title, table([("State", "Action", "Value", "Visits", "Rather than"), *lines])])

    def reset(self, seed: int | None = None) -> None:
        """Begin an episode, with an empty memory. With a seed, the policy's random choices start afresh from it."""
        self._memory = Memory()
        if seed is not None:
            self._rng = Random(int(seed))

    def act(self, state: Any) -> Any:
        """Return one of a `State`'s actions. For an observation or a live environment, return what `env.step` takes."""
        if isinstance(state, State):
            state, spellings = _with_plain_actions(self._as_trained(state))
            return spellings.get(action := self._act(state), action)
        if hasattr(state, "unwrapped"):
            if state is not self._env:
                self._env = state
                vars(self).pop("_adapter", None)
            state = None
        return self._adapter(state, self._act)

    def probabilities(self, state: State) -> dict[str, float]:
        """Return the abstract actions that it takes in a state, each with its probability."""
        seen = self._observe(_with_plain_actions(self._as_trained(state))[0])
        return dict(self._learnt.policy.probabilities(seen.row, seen.view.actions))

    def _act(self, state: State) -> str:
        seen = self._observe(state)
        abstract = draw(self._learnt.policy.probabilities(seen.row, seen.view.actions), self._rng)
        concrete = any_of(seen.view.actions[abstract], self._rng)
        self._memory.update(seen.view, concrete)
        return concrete

    def _observe(self, state: State) -> Observation:
        if not state.actions:
            raise AsprlError("This state has no actions, so its episode is over.", "episode_over")
        [seen] = self._observer.observe([self._memory.recall(state)])
        return self._guard.restrict(seen) if self._guard else seen

    def _as_trained(self, state: State) -> State:
        """Where a label is the state itself, its facts must stand in the order that they had in training."""
        state = tidy(state)
        known = self._orders.get(frozenset(state.facts)) if self._orders else None
        return state if known is None else State(known, state.actions, state.fixed)

    @cached_property
    def _orders(self) -> dict[frozenset[str], tuple[str, ...]]:
        labels = [*self._learnt.sighted, *(self._learnt.policy.labels if self._run.abstraction() is None else ())]
        return {frozenset(facts): facts for facts, _ in map(facts_of, labels)}

    @cached_property
    def _adapter(self) -> "Adapter":
        from asprl.environment import live

        if is_pyrddlgym(self._env):
            return live.adapter_for_rddl(self._env, self._run.record.environment)
        world = self._run.world
        check = partial(require_same_observations, self._run)
        if self._env is not None and world.kind != "python" and not isinstance(OBJECTS.get(world.source), World):
            return live.adapter_for_env(self._env, world, check)
        return live.adapter_for_class(self._services.catalog.open(world_for(self._run)), self._env, world, check)


def _with_plain_actions(state: State) -> tuple[State, dict[str, str]]:
    """Return the state with each action once and as clingo spells it, and the user's own spellings."""
    if len(set(state.actions)) == len(state.actions) and len("".join(state.actions).split()) < 2:
        return state, {}
    spellings = {show(read_atom(action)): action for action in state.actions}
    return State(state.facts, tuple(spellings), state.fixed), spellings
