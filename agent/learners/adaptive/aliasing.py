"""Evidence that rows hide something which matters, so that a model of the rows misleads."""

from math import sqrt

from msgspec import Struct, field

from asprl.agent.learners.model_based import ModelEntry, ModelNode
from asprl.agent.observation import Transition
from asprl.agent.table import Row
from asprl.records import State

SIGNIFICANT = 4.0
"""In standard deviations. It is high because the test is repeated after every episode."""
LEAST_SAMPLES = 10
"""An entry with fewer predicts too poorly to be tested."""
LEAST_GAIN = 0.02
"""A smaller gain for each repeat is put down to a model that lags behind a changing world."""


class HistoryTest(Struct):
    """Tests whether the previous step helps to predict the next row, which it cannot where rows are Markov.

    When two steps in succession are repeated, the row that followed last time should follow as often as the model
    says. The test bets on the errors of each row keeping their sign, and adds up what it gains.
    """

    errors: dict[int, float] = {}
    """Their sum, by the number of the row's node."""
    repeats: int = 0
    gain: float = 0.0
    squares: float = 0.0

    def add(self, node: int, error: float) -> None:
        before = self.errors.get(node, 0.0)
        self.errors[node] = before + error
        self.repeats += 1
        self.gain += error if before >= 0 else -error
        self.squares += error * error

    def significant(self) -> bool:
        return self.gain > LEAST_GAIN * self.repeats + SIGNIFICANT * sqrt(self.squares)


class Evidence(Struct):
    """What all episodes so far have shown. A finding is never withdrawn."""

    merged: bool = False
    """Two concrete states had one row."""
    varied: bool = False
    """An abstract action had two outcomes in one row."""
    noisy: bool = False
    """A concrete action had two outcomes in one concrete state."""
    history_matters: bool = False
    test: HistoryTest = field(default_factory=HistoryTest)

    def in_doubt(self) -> bool:
        """Whether a model of the rows might mislead."""
        return (self.merged and self.varied) or self.history_matters

    def aliased(self) -> bool:
        """Whether states that share a row behave differently, for a reason other than chance."""
        return self.merged and ((self.varied and not self.noisy) or self.history_matters)


class EpisodeEvidence:
    """Adds one episode to the evidence. It compares steps within that episode only, so it needs little memory."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._states: dict[Row, State] = {}
        self._successors: dict[tuple[State, str], State] = {}
        self._followed: dict[tuple[ModelEntry | None, ModelEntry], ModelNode | None] = {}
        self._previous: ModelEntry | None = None

    def add(self, transition: Transition, entry: ModelEntry, node: ModelNode | None) -> None:
        """Call this before the model counts the step in `entry`. The step led to `node`."""
        evidence = self._evidence
        seen = transition.seen
        successor = transition.successor
        if successor and not evidence.merged:
            self._states.setdefault(seen.row, seen.state)
            evidence.merged = self._states.setdefault(successor.row, successor.state) != successor.state
        if successor and not evidence.noisy:
            earlier = self._successors.setdefault((seen.state, transition.concrete), successor.state)
            evidence.noisy = earlier != successor.state
        if entry.samples and not evidence.varied:
            evidence.varied = node not in entry.successors if node else bool(entry.successors)
        if not evidence.history_matters:
            steps = (self._previous, entry)
            last = self._followed.get(steps)
            if last and entry.samples >= LEAST_SAMPLES:
                chance = max(entry.successors[last] - 1, 0.0) / (entry.samples - 1)  # Without last time's sample.
                evidence.test.add(entry.node.number, (node is last) - chance)
            self._followed[steps] = node
            self._previous = entry

    def close(self) -> None:
        self._evidence.history_matters = self._evidence.test.significant()
