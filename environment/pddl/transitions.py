"""One problem as a decision process: rewards and endings, for a step that is played and for one that is listed."""

from collections.abc import Set
from functools import cached_property

from asprl import limits
from asprl.cache import Cache
from asprl.environment.pddl.effects import Change
from asprl.environment.pddl.simulator import Simulator
from asprl.records import Outcome, State

Arrivals = Cache[tuple[frozenset[str], tuple[str, ...]], Outcome]
"""By fixed and basic facts, what it means to arrive in a state. Most transitions that are listed lead to known ones."""


def step_limit(objects: int, training: bool = False) -> int:
    """Training cuts an episode sooner, since a policy that has not yet learnt wanders to the end."""
    return max(100, 10 * objects) if training else max(limits.PROBLEM_STEPS, objects**2)


class Transitions:
    def __init__(self, simulator: Simulator, max_steps: int, arrivals: Arrivals) -> None:
        self.simulator = simulator
        self._max_steps = max_steps
        self._arrivals = arrivals
        self._at: State | None = None
        """Where the simulator stands, if that is known."""
        self._expanded: tuple[State | None, set[str]] = (None, set())
        """The state whose outcomes were last asked for, and its basic facts."""
        self._unconditional: dict[str, list[tuple[float, Change]]] = {}

    def step(self, change: Change) -> Outcome:
        """Make a change that was drawn from the last `change`."""
        self._at = None
        self.simulator.apply(change)
        return _paid(self._arrived(), change.reward)

    def outcomes(self, state: State, action: str) -> list[tuple[float, Outcome]]:
        if state is not self._expanded[0]:
            self._expanded = (state, self.simulator.basic(state.facts))
        facts = self._expanded[1]
        changes = self.changes(state, action)
        if len(changes) == 1:
            added, deleted, reward, _ = changes[0][1]
            return [(1.0, _paid(self.arrival(facts - deleted | added), reward))]
        chances: dict[Outcome, float] = {}
        for probability, (added, deleted, reward, _) in changes:
            outcome = _paid(self.arrival(facts - deleted | added), reward)
            chances[outcome] = chances.get(outcome, 0.0) + probability
        return [(probability, outcome) for outcome, probability in chances.items()]

    def changes(self, state: State, action: str) -> list[tuple[float, Change]]:
        changes = self._unconditional.get(action)
        if changes is None:
            changes = self.change(state, action).distribution()
            if action.partition("(")[0] not in self.simulator.effects.conditional:
                self._unconditional[action] = changes
        return changes

    def arrival(self, facts: Set[str]) -> Outcome:
        """Return the state with these basic facts, how it ends the episode, and what that ending pays."""
        fixed = self.simulator.fixed
        ordered = tuple(sorted(facts))
        if outcome := self._arrivals.get((fixed, ordered)):
            return outcome
        self._at = None
        self.simulator.move_to(facts)
        outcome = self._arrived()
        state = outcome.state
        key = (fixed, state.facts if state.facts == ordered else ordered)
        return self._arrivals.keep(key, outcome, 20 + len(state.facts) + 4 * len(state.actions))

    def change(self, state: State, action: str) -> Change:
        """Return what an action does, before any chance is drawn."""
        if state is not self._at:
            self._at = None
            self.simulator.move_to(self.simulator.basic(state.facts))
            self._at = state
        return self.simulator.effects.of(action)

    def _arrived(self) -> Outcome:
        self._at = state = self.simulator.state()
        if state.actions:
            return Outcome(state)
        if self.simulator.at_goal():
            return Outcome(state, self.simulator.goal_reward, terminated=True, success=True)
        if not self.simulator.has_goal:
            return Outcome(state, terminated=True)
        return Outcome(state, -self._dead_end_cost, terminated=True)

    @property
    def can_fail(self) -> bool:
        """Whether to miss the goal is to fail. Where steps can gain something, the rewards alone say what is good."""
        return self.simulator.has_goal and self.simulator.effects.prices.cheapest >= 0

    @cached_property
    def _dead_end_cost(self) -> float:
        """As much as the dearest episode, so that giving up never pays better than trying on."""
        return self.dearest_episode(max(self._max_steps, step_limit(len(self.simulator.objects))))

    def dearest_episode(self, steps: int) -> float:
        """Return at least what an episode of this many steps can cost, and at least 1 for each."""
        return steps * max(1.0, self.simulator.effects.prices.dearest) + max(0.0, -self.simulator.goal_reward)


def _paid(arrival: Outcome, reward: float) -> Outcome:
    return Outcome(arrival.state, arrival.reward + reward, arrival.terminated, False, arrival.success)
