"""What flows through one step: environment -> state -> view -> learner -> action.

Atoms are text, spelt as clingo prints them.
"""

from collections.abc import Mapping
from random import Random
from typing import Any

from msgspec import Struct

Atom = tuple[str, ...]
"""An atom of an answer: its predicate's name, then the text of each argument."""
Answer = tuple[Atom, ...]
Answers = tuple[Answer, ...]
"""The distinct optimal answer sets, cut down to the shown predicates. All is sorted."""
Parameters = Mapping[str, Any]
"""What `--set` gives a world. Each value is None, a truth value, a number, text, or a tuple of those."""


class State(Struct, frozen=True, cache_hash=True, gc=False):
    """Ground atoms and admissible actions. A state without actions is terminal."""

    facts: tuple[str, ...]
    actions: tuple[str, ...] = ()
    fixed: frozenset[str] = frozenset()
    """Further facts, which hold for a whole episode and so are sent and analysed once."""

    def all_facts(self) -> tuple[str, ...]:
        return (*self.facts, *sorted(self.fixed))


class View(Struct, frozen=True, gc=False):
    """An abstract state, and the concrete actions that each abstract action covers, sorted."""

    label: str
    actions: dict[str, tuple[str, ...]]
    tied: bool = False
    """Whether the program left several views, of which this is the least."""
    remember: tuple[str, ...] | None = None
    """The terms of cRemember/1 that the state does not yet hold as remembered/1, sorted. None without a memory."""
    forget: tuple[str, ...] = ()
    """The terms of remembered/1 that cRemember/1 no longer has, sorted."""
    wraps: tuple[str, ...] = ()
    """The rules in which an integer wrapped at 32 bits, each as `file:line`."""
    last_resort: bool = False
    """Whether no rule foresaw the state: its label is the gutter, or has the priority #sup."""
    rests: tuple[str, ...] = ()
    """Those of the abstract actions that cActionRest/1 names, sorted."""


class Program(Struct, frozen=True, cache_hash=True):
    """ASP text without includes, and the predicates to report, such as `on/2`."""

    text: str
    show: tuple[str, ...]


class Episode(Struct, frozen=True, gc=False):
    """Names an episode. Training uses trial 0; evaluation draws other trials of the same number."""

    seed: int
    number: int
    trial: int = 0

    def entropy(self, purpose: int = 0) -> int:
        """Return a seed for a random generator, distinct for each episode and each purpose below 8."""
        return (((self.seed << 32) + self.number << 32) + self.trial << 3) + purpose

    def random(self, purpose: int = 0) -> Random:
        return Random(self.entropy(purpose))

    def small_seed(self) -> int:
        """Return a seed of 31 bits, for generators that take no more.

        The highest bit keeps evaluation apart from training, and an odd stride never repeats within a run.
        """
        series, count = (
            (Episode(self.seed, self.number), self.trial) if self.trial else (Episode(self.seed, 0), self.number)
        )
        offset = series.random(purpose=7).getrandbits(30)
        return (offset + count * 0x278DDE6D) % 2**30 + (2**30 if self.trial else 0)


class Outcome(Struct, frozen=True, gc=False):
    """What an environment answers to an action, or to the start of an episode."""

    state: State
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False
    success: bool = False
    signal: tuple[float, float] | None = None
    """What a learner should learn from in place of the reward, and how much of a step's discount goes with it.

    Returns never count it. It serves worlds with free actions, where discounting by steps would favour idling.
    """


class Description(Struct, frozen=True):
    """What an environment says of itself."""

    max_steps: int
    predicates: tuple[str, ...] = ()
    """Signatures of its facts and actions, such as `on/2`. Empty if it does not declare them."""
    abstraction: str = "none"
    """The abstraction to use when the user names none."""
    episodes: int = 1000
    """How long to train when the user does not say."""
    fingerprint: str = ""
    """For a user's world, changes when its rules or its code do."""
    action_predicates: tuple[str, ...] = ()
    """Those of `predicates` that are actions. Empty if it does not say."""
    parameters: dict[str, Any] = {}
    """From a server: those that the client asked for, and those that the server's owner set."""
    given: str = ""
    """The name of the built-in building blocks that discovery is to use, if any."""
    has_goal: bool | None = None
    """Whether an episode can succeed. None if the world does not say."""
    altered_by: str | None = None
    """The Gymnasium wrappers that change its observations, and so what its facts mean. None if that is not known."""
