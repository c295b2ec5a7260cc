"""Acting in a pyRDDLGym environment that someone else is stepping."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from asprl.environment.rddl.domains import domain_of
from asprl.environment.rddl.dynamics import dynamics_of
from asprl.environment.rddl.facts import signatures
from asprl.environment.rddl.instances import instance_of
from asprl.environment.rddl.model import GroundFluent
from asprl.environment.rddl.simulator import Position, StateSimulator
from asprl.errors import AsprlError, shortened
from asprl.records import State


class LiveInstance:
    """The instance of a pyRDDLGym environment, from the trees that the environment has parsed."""

    def __init__(self, env: Any) -> None:
        self._env = env.unwrapped
        trees = self._env.model.ast
        self._instance = instance_of(trees.instance, trees.non_fluents, domain_of(trees.domain))
        self._dynamics = dynamics_of(self._instance)
        self._simulator = StateSimulator(self._dynamics)
        self._truth_keys = [self._key(ground) for ground in self._dynamics.truths]
        self._number_keys = [self._key(ground) for ground in self._dynamics.numbers]
        self._places = {name: place for names in self._instance.objects.values() for place, name in enumerate(names)}

    def require_like(self, predicates: Sequence[str]) -> None:
        """Refuse an instance of another domain. Some domains come in sizes, of which the larger have more fluents."""
        facts, actions = signatures(self._instance.domain)
        own = {*facts, *actions}
        lacking = sorted(set(predicates) - own)
        if lacking and not own <= set(predicates):
            reason = f"it lacks {shortened(', '.join(lacking))}"
            raise AsprlError(f"The policy was learnt on another domain than {self._instance.domain.name}: {reason}.")

    def act(self, observation: Any, choose: Callable[[State], str]) -> dict[str, Any]:
        """Return the actions of one time step, as `env.step` takes them. None observes the environment itself."""
        position = self._position(self._env.state if observation is None else observation)
        state: State | None = self._simulator.state(position)
        while state is not None:
            position, state = self._simulator.choose(position, choose(state))
        chosen = [self._dynamics.actions[place] for place in position.chosen]
        if not self._env.vectorized:
            return {self._key(action): not action.fluent.default for action in chosen}
        arrays = {
            fluent.name: np.full([self._instance.count([name]) for name in fluent.parameters], fluent.default)
            for fluent in self._instance.domain.with_role("action-fluent")
        }
        for fluent, row in chosen:
            arrays[fluent.name][row] = not fluent.default
        return arrays

    def _position(self, observation: Any) -> Position:
        try:
            values = self._env.model.ground_vars_with_values(observation) if self._env.vectorized else observation
            truths = tuple([bool(values[key]) for key in self._truth_keys])
            return Position(truths, tuple([self._number(values[key]) for key in self._number_keys]))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            shown = shortened(repr(observation))
            raise AsprlError(f"{shown} is no observation of {self._instance.name}: {error!r}.") from error

    def _number(self, value: Any) -> float:
        return float(self._places[value] if isinstance(value, str) else value)

    def _key(self, ground: GroundFluent) -> str:
        key: str = self._env.model.ground_var(ground.fluent.name, self._instance.names_in(ground))
        return key
