"""Playing an instance one state at a time, and one choice at a time."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from asprl.environment.rddl.compiling import for_one
from asprl.environment.rddl.dynamics import GroundInstance
from asprl.environment.rddl.facts import FactWriter, Speller
from asprl.environment.rddl.model import BOOL
from asprl.environment.rddl.names import CHOSEN, NOOP
from asprl.environment.words import fault_at
from asprl.records import State


class Position(NamedTuple):
    """A state as the circuit reads it, with nothing rounded."""

    truths: tuple[float, ...]
    numbers: tuple[float, ...]
    chosen: tuple[int, ...] = ()
    """The places of the actions chosen so far in this time step, sorted."""


class StateSimulator:
    """It keeps nothing of an episode, so all copies of a world share it."""

    def __init__(self, dynamics: GroundInstance) -> None:
        self.dynamics = dynamics
        self.facts = Speller(dynamics.instance)
        self.fixed = self.facts.fixed()
        self.start = Position(*dynamics.start())
        self.actions = [*map(self.facts.atom, dynamics.actions), NOOP]
        self.chosen_facts = [f"{CHOSEN}({action})" for action in self.actions[:-1]]
        self.writer = FactWriter(self.facts, dynamics.truths, dynamics.numbers)
        self._places = {action: place for place, action in enumerate(self.actions)}
        self._most_choices = dynamics.most_choices()
        self._offers = for_one(dynamics.offers)
        self._step = for_one([*dynamics.successors, dynamics.reward, dynamics.is_sound])
        truths = [ground for ground in dynamics.derived if ground.fluent.type == BOOL]
        numbers = [ground for ground in dynamics.derived if ground.fluent.type != BOOL]
        self._derived_writer = FactWriter(self.facts, truths, numbers)
        self._derive = for_one([dynamics.derived[ground] for ground in (*truths, *numbers)])

    def state(self, position: Position) -> State:
        truths, numbers, chosen = position
        facts = self.writer.facts(truths, numbers)
        if self.dynamics.derived:
            derived = self._derive(truths, numbers)
            facts += self._derived_writer.facts(derived, derived[len(self._derived_writer.atoms) :])
        facts += map(self.chosen_facts.__getitem__, chosen)
        offered = self._offers(truths, numbers, self.flags(chosen))
        return State(tuple(facts), tuple(compress(self.actions, offered)), self.fixed)

    def choose(self, position: Position, action: str) -> tuple[Position, State | None]:
        """Add an action to those chosen. Return the state too if another may follow, and else time is to pass."""
        if action == NOOP:
            return position, None
        chosen = tuple(sorted([*position.chosen, self._places[action]]))
        position = Position(position.truths, position.numbers, chosen)
        if len(chosen) == self._most_choices:
            return position, None
        state = self.state(position)
        return position, None if state.actions == (NOOP,) else state

    def step(self, position: Position, luck: Sequence[float]) -> tuple[Position, float]:
        """Let time pass, with the actions that have been chosen. The reward is not discounted."""
        inputs = (position.truths, position.numbers, self.flags(position.chosen), luck)
        values = self._step(*inputs)
        if not values[-1]:
            requirements = self.dynamics.requirements
            raise self.dynamics.unsound(for_one([requirement.holds for requirement in requirements])(*inputs))
        return self.position_of(values[:-2]), float(values[-2])

    def position_of(self, successors: tuple[float, ...]) -> Position:
        count = len(self.start.truths)
        return Position(successors[:count], successors[count:])

    def flags(self, chosen: Sequence[int]) -> list[bool]:
        """Return for each action whether it has been chosen."""
        flags = [False] * len(self.chosen_facts)
        for place in chosen:
            flags[place] = True
        return flags

    def first_state(self) -> State:
        state = self.state(self.start)
        if not state.actions:
            conditions = self.dynamics.conditions
            holding = for_one([condition.holds for condition in conditions])(*self.start[:2], self.flags(()))
            broken = conditions[holding.index(False)]
            reason = f"{broken.reason} in the initial state of {self.dynamics.instance.name}."
            raise fault_at(broken.word, f"{reason} So there is no episode to play.")
        return state
