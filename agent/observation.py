"""What a learner gets to see."""

from collections.abc import Sequence

from msgspec import Struct

from asprl.agent.table import Row
from asprl.memory import without_memory
from asprl.records import State, View


class Observation(Struct, frozen=True, gc=False):
    view: View
    """Its actions are those on offer now: the row's, less any that constraints rule out."""
    row: Row
    state: State
    """With the abstraction's memory, if any. Learners only compare it, to notice that they have been here before."""

    @property
    def world_state(self) -> State:
        return self.state if self.view.remember is None else without_memory(self.state)


class Transition(Struct, frozen=True, gc=False):
    seen: Observation
    abstract: str
    concrete: str
    reward: float
    successor: Observation | None
    """Nothing after a terminal step."""
    duration: float = 1.0
    """The share of a whole step's discount that applies. See `Outcome.signal`."""

    def discount(self, gamma: float) -> float:
        return discount_over(self.duration, gamma)


def discount_over(duration: float, gamma: float) -> float:
    return gamma if duration == 1 else 1 - (1 - gamma) * duration


def score_of(path: Sequence[Transition]) -> float:
    """Return an episode's total reward. Unless it ended, short steps count as whole ones, or circling would pay."""
    if path[-1].successor is None:
        return sum([step.reward for step in path])
    return sum([step.reward / step.duration for step in path])
