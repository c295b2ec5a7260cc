"""Explores a problem setting by setting.

A setting is a state without the agent's position, so it stands for every way of walking about while nothing else
changes. In a world that has no position, each state is a setting of its own.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from asprl.discovery.language.facts import read
from asprl.discovery.language.relations import Predicate
from asprl.discovery.tuning import TUNING
from asprl.exploring import Route
from asprl.listing import Outcomes
from asprl.records import Outcome, State

if TYPE_CHECKING:
    from asprl.discovery.problems import Problem

Setting = frozenset[str]
StepKind = tuple[Predicate, frozenset[Predicate]]
"""An action, and the predicates that it changes."""


class Step(NamedTuple):
    before: State
    action: str
    outcome: Outcome

    @property
    def after(self) -> State:
        return self.outcome.state

    @property
    def wins(self) -> bool:
        return self.outcome.terminated and self.outcome.success

    @property
    def changed(self) -> frozenset[Predicate]:
        return frozenset([read(fact)[0] for fact in set(self.before.facts) ^ set(self.after.facts)])

    @property
    def kind(self) -> StepKind:
        return read(self.action)[0], self.changed


class Scout:
    """Keeps what it has seen of one problem, with a route to each state, since a world may only be able to replay."""

    def __init__(self, problem: "Problem") -> None:
        self.problem = problem
        self.rng = Random(0)
        self._tried: dict[State, dict[str, Outcomes]] = {}
        self._routes: dict[State, Route] = {problem.start: ()}
        self._settings: dict[State, Setting] = {}

    @cached_property
    def position(self) -> Predicate | None:
        """A predicate of which each state has one fact, and which is all that most steps of a random walk change."""
        if self.problem.declares_goals:
            return None  # There the goals lead the search, and walking about is no less a choice than other steps.
        walk = islice(self._random_steps(), TUNING.position_steps)
        steps = [step for step in walk if step.changed and not step.outcome.terminated]
        alone = Counter([predicate for step in steps for predicate in step.changed if len(step.changed) == 1])
        for predicate, count in alone.most_common(1):
            is_single = all([read(fact)[0] for fact in step.after.facts].count(predicate) == 1 for step in steps)
            if is_single and 2 * count > len(steps):
                return predicate
        return None

    def sees_chance(self) -> bool:
        """Return whether some action at the start has several outcomes, or several samples of them."""
        return any(len(outcomes) > 1 for outcomes in self.tried(self.problem.start).values())

    def setting(self, state: State) -> Setting:
        if state not in self._settings:
            position = self.position
            self._settings[state] = frozenset([f for f in state.facts if not position or read(f)[0] != position])
        return self._settings[state]

    def is_exit(self, step: Step) -> bool:
        """Return whether a step leads into another setting, in which the episode goes on."""
        return not step.outcome.terminated and self.setting(step.after) != self.setting(step.before)

    def tried(self, state: State) -> dict[str, Outcomes]:
        """Return what each action leads to, in a state that some earlier step has led to."""
        if state not in self._tried:
            setting = self.setting(state)
            route = self._routes[state]
            self._tried[state] = self.problem.tried(state, route, lambda other: self.setting(other) == setting)
            for step in self.steps_from(state):
                self._note(step)
        return self._tried[state]

    def steps_from(self, state: State) -> list[Step]:
        return [Step(state, action, one) for action, outcomes in self.tried(state).items() for _, one in outcomes]

    def steps_around(self, entry: State) -> Iterator[Step]:
        """Yield the steps from the states that can be reached without leaving a setting, nearest first."""
        queue = [entry]
        queued = {entry}
        for state in islice(queue, TUNING.setting_states):
            for step in self.steps_from(state):
                yield step
                if not (step.after in queued or step.outcome.terminated or self.is_exit(step)):
                    queued.add(step.after)
                    queue.append(step.after)

    def along(self, route: Route) -> list[Step]:
        """Take some actions from the start, but for those that are not admissible when their turn comes."""
        attempt = self.problem.attempt(self.rng)
        state = self.problem.start
        steps = []
        for action in route:
            if action in state.actions:
                step = Step(state, action, attempt(action))
                steps.append(step)
                self._note(step)
                if step.outcome.terminated or step.outcome.truncated:
                    break
                state = step.after
        return steps

    def _note(self, step: Step) -> None:
        route = self._routes[step.before]
        known = self._routes.get(step.after)
        if known is None or len(known) > len(route) + 1:
            self._routes[step.after] = (*route, step.action)

    def _random_steps(self) -> Iterator[Step]:
        while True:
            attempt = self.problem.attempt(self.rng)
            state = self.problem.start
            while state.actions:
                action = self.rng.choice(state.actions)
                outcome = attempt(action)
                yield Step(state, action, outcome)
                if outcome.terminated or outcome.truncated:
                    break
                state = outcome.state
