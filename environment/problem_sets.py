"""Worlds that are sets of named problems, such as a folder of PDDL files. Other packages know them by this alone."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from asprl.environment.identity import Identity
from asprl.environment.world import ExactWorld, World
from asprl.errors import AsprlError
from asprl.records import State

if TYPE_CHECKING:
    from asprl.graphs import StateGraph


class Member(NamedTuple):
    """One problem of a set."""

    name: str
    world: Identity
    """The set that holds this problem alone."""
    size: int
    """The number of words in its file, which is known without parsing it."""


class Plan(NamedTuple):
    text: str
    """The actions as the format's validators read them."""
    cost: float
    """What those validators say that it costs."""


class NoEpisode(AsprlError):
    """A problem's first state is its last."""

    def __init__(self, path: Path, solved: bool) -> None:
        reason = "the goal holds" if solved else "no action is applicable"
        super().__init__(f"{path}: {reason} in the initial state, so there is no episode to play.")
        self.solved = solved


class ProblemSet(World):
    """An episode draws one of the problems. A lone problem is a set of one."""

    @abstractmethod
    def members(self) -> list[Member]:
        """Return the problems in the order that a person would list them."""

    def smallest_first(self) -> list[Member]:
        return sorted(self.members(), key=lambda member: member.size)

    @abstractmethod
    def files(self) -> list[Path]:
        """Return all the files that the world reads, domains first."""

    @abstractmethod
    def has_chance(self) -> bool:
        """Return whether two episodes of one problem, with the same actions, can differ."""

    @abstractmethod
    def object_count(self) -> int:
        """Return the number of objects in the smallest problem."""

    def failure_return(self, member: Member) -> float | None:
        """Return what an episode of this problem gets, at most, if it misses the goal.

        It is None where there is no goal, or where steps can gain rewards, which then say alone what is good.
        No episode that reaches the goal gets less. An episode that is played is charged the difference when it ends.
        Whoever lists `outcomes`, or stops an episode early, must give this return to an episode that does not end.
        """
        return None

    def plan(self, actions: Sequence[str]) -> Plan | None:
        """Return an episode of a lone problem as a plan, if the format has plans."""
        return None


class RelationalWorld(ProblemSet, ExactWorld):
    """A set of problems whose rules hold for any objects and facts, so that discovery can make smaller problems."""

    constants: frozenset[str] = frozenset()
    """The objects that mean the same in every problem."""
    bookkeeping: frozenset[str] = frozenset()
    """The names of fixed facts that say nothing about how to act."""

    @abstractmethod
    def first_state(self, member: Member) -> State:
        """Return where a problem starts. It has no actions if the goal holds at once."""

    @abstractmethod
    def state_of(self, facts: Iterable[str], fixed: frozenset[str]) -> State:
        """Return the state in which these facts hold, with its derived facts and its actions."""

    def is_hopeless(self, start: State) -> bool:
        """Return whether a quick test shows that no plan leads from here to the goal."""
        return False

    def listing(self, start: State, most_states: int) -> "StateGraph | None":
        """List all that can be reached from a state, unless that is too much. A format may have a quicker way."""
        from asprl.listing import Limits, list_states  # It loads NumPy, which playing does without.

        return list_states([(1.0, start)], self.outcomes, Limits(most_states))
