"""What a learner leaves behind: a policy that depends on the view alone, and the actor that follows it."""

from collections.abc import Collection, Mapping
from functools import cached_property
from math import inf
from random import Random

from msgspec import Struct

from asprl.agent.choices import any_of, best_of, draw
from asprl.agent.observation import Observation, Transition
from asprl.agent.table import Row
from asprl.records import State, View

_NOISY_PATIENCE = 12
"""Once an action has had two outcomes in one state, a state that recurs may be bad luck, and gets this many tries."""
_LAST_RESORT = 20
"""An action that seems harmful, or has no value, breaks a loop only after this many rounds of the others."""
_FATAL_LOSS = 0.9
"""An action that loses this share of the best value probably ends the episode badly."""
_PRIOR_VISITS = 1e-3
"""In a ranking, every action starts as if it had been offered so often, and taken half the time."""


class Decision(Struct):
    """What a policy does in one row."""

    probabilities: dict[str, float]
    """Of the actions that it takes. They are above zero, and add up to one."""
    values: dict[str, float]
    """The learner's estimates, for the actions that it has one for."""
    visits: int
    """The training steps taken from this row."""

    @classmethod
    def greedy(cls, values: Mapping[str, float], visits: int) -> "Decision":
        return cls(_among_best(values), dict(values), visits)


class Policy:
    """`Policy({})` takes random abstract actions."""

    def __init__(self, rows: dict[Row, Decision]) -> None:
        self.rows = rows
        self._ranks: dict[str, dict[str, int]] = {}

    @classmethod
    def greedy(cls, values: Mapping[Row, Mapping[str, float]], visits: Mapping[Row, int]) -> "Policy":
        """Take the best actions of each row that was visited."""
        return cls({row: Decision.greedy(q, visits[row]) for row, q in values.items() if q and visits.get(row)})

    def choose(self, seen: Observation, rng: Random) -> str:
        return draw(self.probabilities(seen.row, seen.view.actions), rng)

    def is_unseen(self, seen: Observation) -> bool:
        """Return whether training never met this row."""
        return seen.row not in self.rows

    def leaves_to_chance(self, seen: Observation) -> bool:
        """Return whether there is a choice here that no rule of the program makes."""
        return seen.view.last_resort and len(seen.state.actions) > 1

    def probabilities(self, row: Row, offered: Collection[str]) -> dict[str, float]:
        """Return the actions to take, each with its probability. `offered` is what constraints leave of the row's.

        The first of these that names an offered action decides: the row's probabilities, its best value,
        and the best rank for its label. Failing all, every offered action is as likely. Do not change the result.
        """
        if decision := self.rows.get(row):
            if len(offered) == len(row[1]):
                return decision.probabilities
            if left := {action: p for action, p in decision.probabilities.items() if action in offered}:
                total = sum(left.values())
                return {action: p / total for action, p in left.items()}
            if values := {action: value for action, value in decision.values.items() if action in offered}:
                return _among_best(values)
        ranks = self.ranks(row[0])
        return _among_best({action: -ranks.get(action, len(ranks) + 1) for action in offered})

    def ranks(self, label: str) -> dict[str, int]:
        """Rank the actions known for a label, from 1: by how often they are taken where on offer, then by value."""
        if label not in self.labels:
            return {}
        if label not in self._ranks:
            self._ranks[label] = _ranked([(row, self.rows[row]) for row in self.labels[label]])
        return self._ranks[label]

    @cached_property
    def labels(self) -> dict[str, list[Row]]:
        """The rows of each label, the most visited first."""
        labels: dict[str, list[Row]] = {}
        for row in sorted(self.rows, key=lambda row: (-self.rows[row].visits, row)):
            labels.setdefault(row[0], []).append(row)
        return labels


class AsWritten(Policy):
    """Runs a program with no training: any of its abstract actions, but that of cActionRest only for want of others."""

    def __init__(self) -> None:
        super().__init__({})

    def choose(self, seen: Observation, rng: Random) -> str:
        return any_of(_named_by_rules(seen.view) or list(seen.view.actions), rng)

    def is_unseen(self, seen: Observation) -> bool:
        return False

    def leaves_to_chance(self, seen: Observation) -> bool:
        return (seen.view.last_resort or not _named_by_rules(seen.view)) and len(seen.state.actions) > 1


def _named_by_rules(view: View) -> list[str]:
    return [action for action in view.actions if action not in view.rests]


def least_acceptable(best: float) -> float:
    """Return the value below which an action is too harmful to take as a way out of a loop."""
    return best - _FATAL_LOSS * abs(best)


def _among_best(values: Mapping[str, float]) -> dict[str, float]:
    highest = max(values.values())
    best = [action for action, value in values.items() if value == highest]
    return dict.fromkeys(best, 1 / len(best))


def _ranked(decisions: list[tuple[Row, Decision]]) -> dict[str, int]:
    """A row without a choice says nothing of its action, which then stays in the middle."""
    totals: dict[str, tuple[float, float, float]] = {}
    for (_, actions), decision in decisions:
        visits = max(decision.visits, 1) if len(actions) > 1 else 0
        best = max(decision.values.values(), default=0.0)
        for action in decision.probabilities | decision.values:
            offers, taken, advantage = totals.get(action, (_PRIOR_VISITS, _PRIOR_VISITS / 2, 0.0))
            totals[action] = (
                offers + visits,
                taken + visits * decision.probabilities.get(action, 0.0),
                advantage + visits * (decision.values.get(action, best) - best),
            )
    merits = {a: (round(taken / offers, 2), advantage / offers) for a, (offers, taken, advantage) in totals.items()}
    places = {merit: place for place, merit in enumerate(sorted(set(merits.values()), reverse=True), 1)}
    return {action: places[merit] for action, merit in sorted(merits.items())}


class Follower:
    """The actor that runs a policy.

    With `break_loops` it departs from the policy where a concrete state recurs, and takes the best of the actions
    tried least there. That is a search over concrete states, so its score says little about the policy.
    """

    def __init__(self, policy: Policy, break_loops: bool = False) -> None:
        self.policy = policy
        self._break_loops = break_loops
        self.overridden = 0
        """How many steps of the last episode were changed to break a loop."""

    def begin_episode(self, rng: Random) -> None:
        self._rng = rng
        self.overridden = 0
        self._tries: dict[State, dict[str, int]] = {}
        self._successors: dict[tuple[State, str], State] = {}
        self._patience = 1

    def choose(self, seen: Observation) -> str:
        action = self.policy.choose(seen, self._rng)
        if self._break_loops and seen.state in self._tries:
            untried = self._least_tried(seen, action)
            if action not in untried:
                self.overridden += 1
                return best_of(untried, self._rng)
        return action

    def _least_tried(self, seen: Observation, intended: str) -> dict[str, float]:
        decision = self.policy.rows.get(seen.row)
        tries = self._tries[seen.state]
        known = decision.values if decision and intended in decision.values else dict.fromkeys(seen.view.actions, 0.0)
        least = least_acceptable(known[intended])
        values = {action: known.get(action, -inf) for action in seen.view.actions}
        rounds = {
            action: tries.get(action, 0) // self._patience + (0 if value >= least else _LAST_RESORT)
            for action, value in values.items()
        }
        fewest = min(rounds.values())
        return {action: value for action, value in values.items() if rounds[action] == fewest}

    def update(self, transition: Transition) -> None:
        if self._break_loops and transition.successor:
            state = transition.seen.state
            successor = transition.successor.state
            tries = self._tries.setdefault(state, {})
            tries[transition.abstract] = tries.get(transition.abstract, 0) + 1
            if self._successors.setdefault((state, transition.concrete), successor) != successor:
                self._patience = _NOISY_PATIENCE

    def end_episode(self) -> None:
        pass
