"""What discovery needs from a world: problems that it can step, list and make smaller."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property
from random import Random

from asprl.discovery.language.facts import readings
from asprl.discovery.language.relations import Atom, Predicate
from asprl.discovery.regions.listing import Region, RegionLister
from asprl.discovery.regions.scouting import Scout
from asprl.exploring import Route
from asprl.graphs import StateGraph
from asprl.listing import Limits, Outcomes, list_states
from asprl.records import Outcome, State

Attempt = Callable[[str], Outcome]
"""An episode under way, which takes an action."""

PAIRS_PER_STATE = 30
"""A listing with a limit of n states also stops at this many times n state-action pairs."""


class Problem(ABC):
    """A start state in some world. Goals, if it has any, are facts of the form `goal(Fact)`."""

    name: str
    start: State
    constants: frozenset[str] = frozenset()
    """The objects that mean the same in every problem, so that a rule may name them."""
    ignored: frozenset[str] = frozenset()
    """The names of fixed facts that no rule should read."""
    can_be_cut = False
    """Whether `variant` works, so that it can be made smaller, or started in another state."""
    declares_goals = False
    """Whether its facts spell out goals and constants, so that no survey is needed."""
    is_open_ended = False
    """Whether its attempts have no step limit of their own."""
    has_goal = True
    """Without one, rules are judged by their rewards alone."""
    has_chance = False
    """For a problem without a model, whether chance has been seen in its world."""

    @cached_property
    def fixed_atoms(self) -> list[Atom]:
        facts = [fact for fact in self.start.fixed if fact.partition("(")[0] not in self.ignored]
        return fixed_atoms(facts, self.constants)

    @cached_property
    def goals(self) -> frozenset[str]:
        """The facts that are to hold."""
        return frozenset([fact[len("goal(") : -1] for fact in self.start.all_facts() if fact.startswith("goal(")])

    @abstractmethod
    def attempt(self, rng: Random) -> Attempt:
        """Begin an episode at the start. That ends any earlier attempt in the same world."""

    @abstractmethod
    def listing(self, limit: int) -> StateGraph | None:
        """List the reachable states, unless there are more than `limit`."""

    @cached_property
    def region_lister(self) -> RegionLister:
        return RegionLister(Scout(self))

    def region(self, failed: Route = ()) -> Region | None:
        """List the states around a plan, and around these actions from the start. None if no plan is found."""
        return self.region_lister.region(failed)

    @property
    def is_sampled(self) -> bool:
        """Whether the chances that `tried` gives are only estimates."""
        return False

    def tried(self, state: State, route: Route, nearby: Callable[[State], bool]) -> dict[str, Outcomes]:
        """Return what each action leads to in the state at the end of a route. The `nearby` states will come next."""
        raise NotImplementedError

    def original(self, state: State) -> State:
        """Return one of its states as the world has it. The actions keep their order."""
        return state

    def variant(self, facts: Iterable[str], fixed: Iterable[str]) -> "Problem":
        """Return the problem of the same world that starts from these facts."""
        raise NotImplementedError


class ModelledProblem(Problem):
    """A problem that can say what any action leads to in any state."""

    @abstractmethod
    def outcomes(self, state: State, action: str) -> Outcomes: ...

    def tried(self, state: State, route: Route, nearby: Callable[[State], bool]) -> dict[str, Outcomes]:
        return {action: self.outcomes(state, action) for action in state.actions}

    def attempt(self, rng: Random) -> Attempt:
        state = self.start

        def step(action: str) -> Outcome:
            nonlocal state
            weights, outcomes = zip(*self.outcomes(state, action), strict=True)
            outcome: Outcome = rng.choices(outcomes, weights)[0]
            state = outcome.state
            return outcome

        return step

    def listing(self, limit: int) -> StateGraph | None:
        return list_states([(1.0, self.start)], self.outcomes, limits_for(limit))


def fixed_atoms(facts: Iterable[str], constants: frozenset[str]) -> list[Atom]:
    """Return fixed facts as rules read them, and for each constant the fact that it equals itself."""
    identities = [(Predicate(f"{{}}={name}", 1), (name,)) for name in sorted(constants)]
    return [*identities, *[atom for fact in sorted(facts) for atom in readings(fact, constants)]]


def limits_for(states: int) -> Limits:
    return Limits(states, states * PAIRS_PER_STATE)
