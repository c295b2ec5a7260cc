"""Judging policies exactly, in a world whose states have all been listed."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from asprl.agent.constraints import Guard
from asprl.agent.observation import Observation
from asprl.agent.policy import Decision, Policy
from asprl.environment.exploring import regrets_in
from asprl.experiments.diagnosis.judge import (
    Assessment,
    Example,
    concrete_chances,
    counted_visits,
    imitating,
    least_regret,
    normalised,
)
from asprl.experiments.launch.services import Services
from asprl.graphs import StateGraph
from asprl.mdp import Values

_EXAMPLES = 1500
_STORED_VALUES = 20_000_000
_WORK = 300_000_000
"""Outcomes visited, over all sweeps of one search for the best policy."""
_MOST_IMPROVEMENTS = 40
_NEGLIGIBLE = 1e-9


class ListedJudge:
    is_complete, is_blind = True, False

    def __init__(self, mdp: StateGraph, max_steps: int, services: Services) -> None:
        self._mdp, self._services = mdp, services
        self._horizon = min(max_steps, _STORED_VALUES // len(mdp.states), _WORK // len(mdp.chances))
        self._first_pair = np.searchsorted(mdp.pair_state, np.arange(len(mdp.states) + 1)).tolist()
        self._is_open = np.diff(self._first_pair) > 0
        self._optimal_values = self._values_by_steps_left(None)
        self.optimum = float(mdp.start @ self._optimal_values[-1])
        within = f", within {self._horizon:,} steps" if self._horizon < max_steps else ""
        self.method = f"exact, over all {len(mdp.states):,} states{within}"
        self._regrets = regrets_in(mdp, min(0.0, float(np.median(mdp.rewards))))
        is_best = (self._regrets <= 0).astype(float)
        spread = is_best / np.bincount(mdp.pair_state, is_best)[mdp.pair_state]
        self._optimal_visits = self._advantages(spread, self._optimal_values)[1]
        self.observations = lru_cache(maxsize=2)(self._observations)

    def assess(self, text: str | None, policy: Policy, guard: Guard | None = None) -> Assessment:
        observations, chances = self.observations(text), np.zeros(len(self._mdp.pairs))
        for number, seen in observations.items():
            view = (guard.restrict(seen) if guard else seen).view
            concrete = concrete_chances(view, policy.probabilities(seen.row, view.actions))
            chances[self._pairs_of(number)] = [concrete.get(action, 0.0) for action in seen.state.actions]
        advantages, visits = self._advantages(chances, self._optimal_values)
        losses = -np.bincount(self._mdp.pair_state, chances * advantages, len(self._mdp.states))
        lost, met = defaultdict[str, float](float), defaultdict[str, float](float)
        for number, seen in observations.items():
            lost[seen.view.label] += float(losses[number])
            met[seen.view.label] += float(visits[number])
        # A state in a loop is met at every turn of it, and would crowd out all others.
        examples = self._examples(text, self._optimal_visits + visits * self._optimal_visits.sum() / visits.sum())
        return Assessment(policy, self.optimum - float(losses.sum()), 0.0, dict(lost), dict(met), examples)

    def best(self, text: str | None, known: Sequence[Assessment] = ()) -> Assessment:
        examples = self._examples(text, self._optimal_visits + 1e-6 * self._optimal_visits.mean(), None)
        found = [*known, self.assess(text, least_regret(examples))]
        best = max(found, key=lambda each: each.total)
        if self.optimum - best.total > _NEGLIGIBLE * max(1, abs(self.optimum)):
            found += [self.assess(text, self._improved(text, start)) for start in (best.policy, imitating(examples, 1))]
        return max(found, key=lambda each: round(each.total, 9))

    def _observations(self, text: str | None) -> dict[int, Observation]:
        states = {number: state for number, state in enumerate(self._mdp.states) if state.actions}
        views = self._services.abstractor(text).abstract(list(states.values()))
        return {
            number: Observation(view, (view.label, tuple(view.actions)), state)
            for (number, state), view in zip(states.items(), views, strict=True)
        }

    def _pairs_of(self, state: int) -> slice:
        return slice(self._first_pair[state], self._first_pair[state + 1])

    def _examples(self, text: str | None, weights: Values, most: int | None = _EXAMPLES) -> list[Example]:
        """Draw states in proportion to their weights, or take them all."""
        weights = weights * self._is_open
        if most and np.count_nonzero(weights) > most:
            weights = np.random.default_rng(0).multinomial(most, weights / weights.sum()) * weights.sum() / most
        observations, regrets = self.observations(text), self._regrets.tolist()
        return [
            Example(seen, float(weights[n]), dict(zip(seen.state.actions, regrets[self._pairs_of(n)], strict=True)))
            for n in np.flatnonzero(weights).tolist()
            if (seen := observations[n])
        ]

    def _improved(self, text: str | None, start: Policy) -> Policy:
        """Climb the natural gradient of the exact return. The best policy without memory may be a random one."""
        observations, mdp = self.observations(text), self._mdp
        rows = {row: number for number, row in enumerate(dict.fromkeys(seen.row for seen in observations.values()))}
        choices = {pair: number for number, pair in enumerate((row, action) for row in rows for action in row[1])}
        covers = [
            (choices[seen.row, abstract], self._first_pair[number] + seen.state.actions.index(action), 1 / len(group))
            for number, seen in observations.items()
            for abstract, group in seen.view.actions.items()
            for action in group
        ]
        choice, pair, share = map(np.array, zip(*covers, strict=True))
        choice_row = np.array([rows[row] for row, _ in choices])

        def lifted(weights: Values) -> tuple[Values, Values, list[Values], float]:
            chances = weights / np.bincount(choice_row, weights)[choice_row]
            by_pair = np.bincount(pair, chances[choice] * share, len(mdp.pairs)).astype(float)
            values = self._values_by_steps_left(by_pair)
            return chances, by_pair, values, float(mdp.start @ values[-1])

        chances, by_pair, values, total = lifted(
            np.array([start.probabilities(row, row[1]).get(action, 0.0) + 0.02 for row, action in choices])
        )
        step, visits = 2.0, np.zeros(len(rows))
        for _ in range(max(3, min(_MOST_IMPROVEMENTS, _WORK // (8 * self._horizon * len(mdp.chances))))):
            advantages, met = self._advantages(by_pair, values)
            visits = np.bincount(choice_row[choice], share * met[mdp.pair_state[pair]], len(rows)).astype(float)
            gains = np.bincount(choice, share * advantages[pair], len(choices)) / (visits[choice_row] + 1e-300)
            scale = np.sqrt(np.average(chances * gains**2, weights=visits[choice_row])) + 1e-300
            while step > 1e-2:
                tried = lifted(np.maximum(chances * np.exp(np.clip(step * gains / scale, -5, 5)), 1e-9))
                if tried[-1] > total + _NEGLIGIBLE:
                    chances, by_pair, values, total = tried
                    step *= 1.5
                    break
                step /= 4
            else:
                break
        decisions = {}
        for row, number in rows.items():
            mine = {action: choices[row, action] for action in row[1]}
            probabilities = normalised({action: float(chances[i]) for action, i in mine.items()})
            decisions[row] = Decision(
                probabilities,
                {a: float(gains[i]) for a, i in mine.items()},
                counted_visits(visits[number] / len(row[1])),
            )
        return Policy(decisions)

    def _values_by_steps_left(self, chances: Values | None) -> list[Values]:
        """Return a policy's values, or the optimal ones, with 0, 1, 2 ... steps left, until they stay the same."""
        values = [np.zeros(len(self._mdp.states))]
        while len(values) <= self._horizon and (len(values) < 2 or np.abs(values[-1] - values[-2]).max() > 1e-11):
            values.append(self._mdp.over_actions(self._mdp.backup(values[-1], 1.0), chances))
        return values

    def _advantages(self, chances: Values, values: list[Values]) -> tuple[Values, Values]:
        """Follow a policy. Return each pair's advantage under `values`, summed over the visits, and those visits."""
        mdp, last = self._mdp, len(values) - 1
        here, visits, advantages = mdp.start, np.zeros(len(mdp.states)), np.zeros(len(mdp.pairs))
        for left in range(self._horizon, 0, -1):
            if (here := here * self._is_open).sum() < 1e-12:
                break
            if left <= last or left == self._horizon:
                gaps = mdp.backup(values[min(left - 1, last)], 1.0) - values[min(left, last)][mdp.pair_state]
            at_pairs = here[mdp.pair_state]
            visits += here
            advantages += at_pairs * gaps
            flows = (at_pairs * chances)[mdp.outcome_pair] * mdp.chances
            here = np.bincount(mdp.outcome_state, flows, len(mdp.states)).astype(float)
        return advantages, visits
