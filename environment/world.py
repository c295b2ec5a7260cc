"""What it takes to be a world. Users' own classes derive from these too."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from random import Random
from types import MappingProxyType
from typing import NamedTuple, TypeVar

from asprl.environment.pictures import Picture
from asprl.records import Description, Episode, Outcome, Parameters, State

T = TypeVar("T")


class Baseline(NamedTuple):
    """The return of a simple strategy, which a good policy reaches in every episode."""

    total: float
    name: str


class Optimum(NamedTuple):
    """What the best policy can expect of an episode."""

    total: float
    steps: float


class World(ABC):
    """An episode must depend only on the `Episode` and the actions, so that it can be replayed.

    The caller enforces `max_steps`, and never passes an action that the last state did not admit.
    `Description` explains the attributes.
    """

    max_steps: int = 200
    predicates: tuple[str, ...] = ()
    action_predicates: tuple[str, ...] = ()
    abstraction: str = "none"
    episodes: int = 1000
    fingerprint: str = ""
    given: str = ""
    has_goal: bool | None = None
    altered_by: str = ""
    served_with: Parameters = MappingProxyType({})
    deterministic: bool = False
    """Whether the state, the action and the step's `luck` decide what a step gives.

    A client then does not ask again for a step that it knows. It is read after the reset, and again after each step,
    which may be an exception. Users' classes are not taken at their word.
    """
    can_fork: bool = False
    """Whether `fork` works, and takes no longer than a step or two."""

    @abstractmethod
    def reset(self, episode: Episode) -> State:
        """Return the first state. Draw all chance from `episode.random()`."""

    @abstractmethod
    def step(self, action: str) -> Outcome: ...

    def luck(self, steps: int) -> list[int]:
        """Return a number for each of the next steps that stands for all that chance adds to it, if anything."""
        return []

    def fork(self) -> "World":
        """Return a copy that goes on from here, and leaves this world as it is."""
        raise NotImplementedError

    def reseed(self, seed: int) -> bool:
        """Let the seed decide the chances of the rest of the episode. Return False if the world has no way to."""
        return False

    def picture(self, state: State) -> Picture:
        """Draw a state of the current episode, whatever the order of its facts. Empty if it cannot be drawn."""
        return []

    def baseline(self) -> Baseline | None:
        return None

    def changes(self) -> list[int]:
        """Return the episodes after which the world changes."""
        return []

    def optimum(self, episode: Episode) -> Optimum | None:
        """Return it where that is quick to work out. It holds from one change to the next."""
        return None

    def limit(self, max_steps: int) -> None:
        self.max_steps = max_steps

    def describe(self) -> Description:
        return Description(
            self.max_steps,
            tuple(self.predicates),
            self.abstraction,
            self.episodes,
            self.fingerprint,
            tuple(self.action_predicates),
            dict(self.served_with),
            self.given,
            self.has_goal,
            self.altered_by,
        )


class ExactWorld(World):
    """A world that can list its chances, which `asprl check --exact` needs. Weights need not sum to 1."""

    horizon: int | None = None
    """The time steps of an episode, where one of them may take several choices."""
    _rng: Random
    _state: State

    @abstractmethod
    def starts(self, episode: Episode) -> Iterable[tuple[float, State]]: ...

    @abstractmethod
    def outcomes(self, state: State, action: str) -> Sequence[tuple[float, Outcome]]: ...

    def is_between_choices(self, state: State) -> bool:
        """Return whether the step that led to this state took no time."""
        return False

    def size(self) -> int | None:
        """Return the number of states, if it is known without listing them."""
        return None

    def reset(self, episode: Episode) -> State:
        self._rng = episode.random()
        self._state = drawn(list(self.starts(episode)), self._rng)
        return self._state

    def step(self, action: str) -> Outcome:
        outcome = drawn(self.outcomes(self._state, action), self._rng)
        if not isinstance(outcome, Outcome):
            raise TypeError(f"outcomes() must return pairs of a weight and an Outcome, not a {type(outcome).__name__}")
        self._state = outcome.state
        return outcome


def drawn(weighted: Sequence[tuple[float, T]], rng: Random) -> T:
    left = rng.random() * sum([weight for weight, _ in weighted])
    for weight, choice in weighted:
        left -= weight
        if left < 0:
            return choice
    return weighted[-1][1]
