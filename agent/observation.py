"""What a learner gets to see."""

from msgspec import Struct

from asprl.agent.table import Row
from asprl.records import State, View


class Observation(Struct, frozen=True, gc=False):
    view: View
    """Its actions are those on offer now: the row's, less any that constraints rule out."""
    row: Row
    state: State
    """Learners only compare this, to notice that they have been here before."""


class Transition(Struct, frozen=True, gc=False):
    seen: Observation
    abstract: str
    concrete: str
    reward: float
    successor: Observation | None
    """Nothing after a terminal step."""
