"""All the outcomes of a step with their chances, for instances that are small enough to list.

The step is the simulator's own. Its luck is left open, and is split in two wherever the step compares it.
"""

from collections.abc import Sequence
from math import isclose, prod
from typing import Any

from asprl.cache import Cache
from asprl.environment.rddl.circuit import Gate, Vector, gates_of, independent_groups, reads
from asprl.environment.rddl.compiling import Compiled, for_one
from asprl.environment.rddl.distributions import DISTRIBUTIONS
from asprl.environment.rddl.model import INT
from asprl.environment.rddl.simulator import Position, StateSimulator
from asprl.errors import AsprlError
from asprl.records import Outcome, State

MAX_OUTCOMES = 2**16
_KEPT_STATES = 100_000
_COUNTS = [distribution.sample for distribution in DISTRIBUTIONS.values() if distribution.type == INT]

Intervals = dict[int, tuple[float, float]]
"""Where some draws are known to lie, by their places."""


class ExactModel:
    def __init__(self, simulator: StateSimulator) -> None:
        self._simulator = simulator
        dynamics = simulator.dynamics
        self._name = dynamics.instance.name
        values = [*dynamics.successors, dynamics.reward]
        if not _only_compares_luck(values):
            raise AsprlError(f"{self._name} draws real numbers, so it has no exact analysis.", "not_exact")
        # Values that share no luck are independent, and are listed apart.
        random = [place for place, value in enumerate(values) if reads(value, Vector.LUCK)]
        groups = independent_groups([values[place] for place in random], Vector.LUCK)
        groups = [[random[index] for index in group] for group in groups]
        groups.append(sorted(set(range(len(values))) - set(random)))
        self._groups = [for_one([values[place] for place in group]) for group in groups]
        listed = [place for group in groups for place in group]
        self._order = sorted(range(len(listed)), key=listed.__getitem__)
        self._outcomes: Cache[tuple[float, ...], Outcome] = Cache(_KEPT_STATES)
        self._require_unrounded(simulator.start, simulator.first_state())

    def outcomes(self, state: State, action: str) -> list[tuple[float, Outcome]]:
        """A state has no clock, so a discount is a chance of ending after each time step. Returns expect the same."""
        simulator = self._simulator
        position, waiting = simulator.choose(self._position_of(state), action)
        if waiting:
            return [(1.0, Outcome(waiting))]
        simulator.step(position, [0.5] * simulator.dynamics.luck_count)  # It refuses a probability above 1.
        inputs = (position.truths, position.numbers, simulator.flags(position.chosen))
        joint: list[tuple[float, tuple[float, ...]]] = [(1.0, ())]
        factors = [self._distribution(group, inputs) for group in self._groups]
        if prod(map(len, factors)) > MAX_OUTCOMES:
            raise self._too_large()
        for factor in factors:
            joint = [(chance * more, values + added) for chance, values in joint for added, more in factor.items()]
        outcomes = [(chance, self._outcomes.get(values) or self._outcome(values)) for chance, values in joint]
        discount = simulator.dynamics.instance.discount
        if discount == 1:
            return outcomes
        reward = sum([chance * outcome.reward for chance, outcome in outcomes])
        ending = Outcome(State((), (), state.fixed), reward, terminated=True)
        return [*((discount * chance, outcome) for chance, outcome in outcomes), (1 - discount, ending)]

    def _distribution(self, group: Compiled, inputs: tuple[Any, ...]) -> dict[tuple[float, ...], float]:
        chances: dict[tuple[float, ...], float] = {}
        left: list[Intervals] = [{}]
        for _ in range(MAX_OUTCOMES):
            luck = _OpenLuck(left.pop(), left)
            values = group(*inputs, luck)
            chances[values] = chances.get(values, 0.0) + prod([high - low for low, high in luck.intervals.values()])
            if not left:
                return chances
        raise self._too_large()

    def _outcome(self, listed: tuple[float, ...]) -> Outcome:
        *successors, reward = [listed[place] for place in self._order]
        position = self._simulator.position_of(tuple(successors))
        state = self._simulator.state(position)
        self._require_unrounded(position, state)
        return self._outcomes.keep(listed, Outcome(state, float(reward), terminated=not state.actions))

    def _position_of(self, state: State) -> Position:
        simulator = self._simulator
        facts = set(state.facts)
        truths = tuple([atom in facts for atom in simulator.writer.atoms])
        chosen = tuple([place for place, fact in enumerate(simulator.chosen_facts) if fact in facts])
        return Position(truths, simulator.writer.numbers_in(facts), chosen)

    def _require_unrounded(self, position: Position, state: State) -> None:
        dynamics = self._simulator.dynamics
        shown = self._simulator.writer.numbers_in(state.facts)
        for ground, value, rounded in zip(dynamics.numbers, position.numbers, shown, strict=True):
            if not isclose(value, rounded, rel_tol=1e-12, abs_tol=1e-12):
                name = dynamics.instance.written(ground)
                reason = f"{name} can be {value:.12g}, which the facts round, so {self._name} has no exact analysis."
                raise AsprlError(reason, "not_exact")

    def _too_large(self) -> AsprlError:
        return AsprlError(
            f"{self._name} is too large for an exact analysis: one step has more than {MAX_OUTCOMES:,} outcomes. "
            "Try a smaller instance, or leave out --exact to check a sample.",
            "too_large",
        )


class _OpenLuck:
    """Luck that is only known to lie in intervals. Where a comparison splits one, the upper part is left for later."""

    def __init__(self, intervals: Intervals, left: list[Intervals]) -> None:
        self.intervals = intervals
        self._left = left

    def __getitem__(self, place: int) -> "_OpenDraw":
        return _OpenDraw(self, place)

    def is_below(self, place: int, bound: float) -> bool:
        low, high = self.intervals.get(place, (0.0, 1.0))
        if low < bound < high:
            self._left.append(self.intervals | {place: (float(bound), high)})
            self.intervals[place] = (low, float(bound))
        return bool(low < bound)


class _OpenDraw:
    def __init__(self, luck: _OpenLuck, place: int) -> None:
        self._luck = luck
        self._place = place

    def __lt__(self, bound: float) -> bool:
        return self._luck.is_below(self._place, bound)


def _only_compares_luck(values: Sequence[Any]) -> bool:
    calls = [gate for gate in gates_of(values, Vector.LUCK) if gate.operator == "call"]
    draws = [gate for gate in calls if _is_luck(gate.arguments[1])]
    return all(gate.arguments[0] in _COUNTS for gate in draws)


def _is_luck(value: object) -> bool:
    return isinstance(value, Gate) and value.operator == "input" and reads(value, Vector.LUCK)
