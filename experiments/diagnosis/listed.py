"""Judging policies in a world whose states have all been listed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from asprl.agent.constraints import Guard
from asprl.agent.observation import Observation
from asprl.agent.policy import Policy
from asprl.experiments.diagnosis.bounding import bound
from asprl.experiments.diagnosis.choices import Choices, climb
from asprl.experiments.diagnosis.horizon import Horizon, SplitSteps, greedy
from asprl.experiments.diagnosis.judge import (
    Assessment,
    RegretExample,
    Verdict,
    concrete_chances,
    imitating,
    least_regret,
    tolerance,
)
from asprl.graphs import StateGraph
from asprl.mdp import Values
from asprl.records import State

Observe = Callable[[str | None, Sequence[State]], list[Observation]]
"""From a program and states to what a learner would see in them."""

_EXAMPLES = 1500
_STORED_VALUES = 20_000_000
_SWEEP_WORK = 300_000_000
"""Outcomes visited, over the sweeps of one evaluation."""
_LOST_SUCCESS = 0.05
"""A policy that reaches the goal this much less often than an optimal one is not good enough, whatever its return."""


class ListedJudge:
    """Works out all figures from the graph."""

    knows_optimum = True
    is_blind = False

    def __init__(
        self,
        graph: StateGraph,
        max_steps: int,
        observe: Observe,
        failure: Values | None = None,
        split: SplitSteps | None = None,
    ) -> None:
        sweep = len(graph.chances) * (split.most_choices if split else 1)
        steps = min(max_steps, _STORED_VALUES // graph.state_count, _SWEEP_WORK // sweep)
        self.graph = graph
        self.horizon = Horizon(graph, steps, failure, split)
        self.optimum = self.horizon.optimum
        self._is_cut_short = steps < max_steps and len(self.horizon.optimal_values) > steps
        self.knows_optimum &= not self._is_cut_short
        within = f", within {steps:,} steps" if steps < max_steps else ""
        self.method = f"exact, over all {graph.state_count:,} states{within}"
        self._observe = observe
        self._first_pair = np.searchsorted(graph.pair_state, np.arange(graph.state_count + 1)).tolist()
        self.observations = lru_cache(maxsize=2)(self._observations)
        self.choices = lru_cache(maxsize=2)(lambda text: Choices(graph, self.observations(text)))

    def assess(self, text: str | None, policy: Policy, guard: Guard | None = None) -> Assessment:
        chances = self.pair_chances(text, policy, guard)
        total = self.horizon.total(chances)
        advantages, visits = self.horizon.advantages(chances, self.horizon.optimal_values)
        losses = -np.bincount(self.graph.pair_state, chances * advantages, self.graph.state_count)
        if self.horizon.floor is not None and losses.sum() > 0:
            losses *= (self.optimum - total) / losses.sum()  # What failing costs is shared out like the regrets.
        lost: dict[str, float] = defaultdict(float)
        met: dict[str, float] = defaultdict(float)
        for number, seen in self.observations(text).items():
            lost[seen.view.label] += float(losses[number])
            met[seen.view.label] += float(visits[number])
        # A state in a loop is met at every turn of it, and would crowd out all others.
        weights = self.optimal_visits + visits * self.optimal_visits.sum() / visits.sum()
        return Assessment(policy, total, 0.0, dict(lost), dict(met), self._examples(text, weights, _EXAMPLES))

    def best(self, text: str | None, known: Sequence[Assessment] = ()) -> Assessment:
        examples = self._examples(text, self.visits_everywhere)
        found = [*known, self.assess(text, least_regret(examples))]
        best = max(found, key=lambda each: each.total)
        if self.optimum - best.total > 1e-9 * max(1, abs(self.optimum)):
            for start in (best.policy, imitating(examples, 1)):
                found.append(self.assess(text, climb(self.choices(text), self.horizon, start)))
        return max(found, key=lambda each: round(each.total, 9))

    def verdict(self, text: str | None, policy: Policy, guard: Guard | None) -> Verdict:
        learnt = self.assess(text, policy, guard)
        best = self.best(text, [learnt])
        verdict = Verdict(self.method, "complete", self.optimum, best, learnt)
        if self._is_cut_short:
            return verdict.undecided("Episodes are too long to work out in full. A smaller world would decide it.")
        reachable = self.horizon.total(self.horizon.unabstracted)
        if self.optimum - best.total > tolerance(self.optimum):
            verdict = self.bounded(text, verdict, reachable - tolerance(self.optimum))
        if self.optimum - verdict.best.total <= tolerance(self.optimum):
            return self.if_rewards_tell(text, verdict)
        return verdict

    def bounded(self, text: str | None, verdict: Verdict, target: float) -> Verdict:
        """Try to show that no policy over the abstraction reaches `target`. That may turn up a better one instead."""
        choices = self.choices(text)
        if verdict.best.total < target:
            most, met = bound(choices, self.horizon, target)
            if met is not None and self.horizon.total(choices.lifted(met)) > verdict.best.total:
                better = self.assess(text, choices.policy(met, self.horizon))
                verdict = verdict._replace(best=self.best(text, [verdict.best, better]))
            if most < target:
                return verdict.decided("too_coarse", "A bound rules out every policy over it, random ones included.")
        if verdict.best.total < target:
            return verdict.undecided(
                "No better policy over the abstraction was found, but there are too many to rule out. "
                "A smaller world would decide it, and so would a better policy, given with --run."
            )
        return verdict.undecided(
            "It does about as well as any policy found that sees the whole state, but the optimum also counts the "
            "steps left. A higher step limit, or the time as a fact, would decide it."
        )

    def if_rewards_tell(self, text: str | None, verdict: Verdict, reason: str = "") -> Verdict:
        """Call an abstraction that loses no return good enough, unless that is because return says too little."""
        if not self.graph.outcome_reward.any():
            return verdict.undecided(
                "No step has a reward, so every policy returns 0. Rewards for what is wanted would decide it."
            )
        if self.graph.success.any():
            ours = self.horizon.success(self.pair_chances(text, verdict.best.policy))
            if ours < self._optimal_success() - _LOST_SUCCESS:
                return verdict.undecided(
                    "The best policy found loses no return, yet it reaches the goal less often than an optimal one "
                    "can. A reward for the goal would decide it."
                )
        return verdict.decided("good_enough", reason)

    def pair_chances(self, text: str | None, policy: Policy, guard: Guard | None = None) -> Values:
        """Return the probability of each pair under a policy."""
        chances = np.zeros(len(self.graph.rewards))
        for number, seen in self.observations(text).items():
            view = (guard.restrict(seen) if guard else seen).view
            concrete = concrete_chances(view, policy.probabilities(seen.row, view.actions))
            chances[self._pairs_of(number)] = [concrete.get(action, 0.0) for action in seen.state.actions]
        return chances

    @cached_property
    def optimal_visits(self) -> Values:
        """Of each state, in an episode."""
        return self.horizon.advantages(greedy(self.graph, -self.horizon.regrets), self.horizon.optimal_values)[1]

    @property
    def visits_everywhere(self) -> Values:
        """The optimal visits, with a little weight for the states that only other policies meet."""
        return self.optimal_visits + 1e-6 * float(self.optimal_visits.mean())

    def _optimal_success(self) -> float:
        """Return the best chance of the goal that actions without regret give."""
        reaching = self.graph.towards_goal()
        is_optimal = self.horizon.regrets <= 0
        reaching.rewards = reaching.rewards * is_optimal
        reaching.chances = reaching.chances * is_optimal[reaching.outcome_pair]
        return float(self.graph.start @ reaching.iterate(1.0, self.horizon.steps, 1e-6)[0])

    def _observations(self, text: str | None) -> dict[int, Observation]:
        states = {number: state for number, state in enumerate(self.graph.states) if state.actions}
        return dict(zip(states, self._observe(text, list(states.values())), strict=True))

    def _pairs_of(self, state: int) -> slice:
        return slice(self._first_pair[state], self._first_pair[state + 1])

    def _examples(self, text: str | None, weights: Values, most: int | None = None) -> list[RegretExample]:
        """Draw `most` states in proportion to their weights, or take them all."""
        weights = weights * (np.diff(self._first_pair) > 0)
        if most and np.count_nonzero(weights) > most:
            weights = np.random.default_rng(0).multinomial(most, weights / weights.sum()) * weights.sum() / most
        observations = self.observations(text)
        regrets = self.horizon.regrets.tolist()
        examples = []
        for number in np.flatnonzero(weights).tolist():
            seen = observations[number]
            own = dict(zip(seen.state.actions, regrets[self._pairs_of(number)], strict=True))
            examples.append(RegretExample(seen, float(weights[number]), own))
        return examples
