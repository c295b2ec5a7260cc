"""Proving that no policy over an abstraction reaches some return, by branch and bound.

A *box* gives each choice a range of probabilities. If every state may pick from the box by itself, value iteration
finds the most that can be had, and no policy in the box gets more. A box whose bound is too high is cut in two, where
states that look alike pull furthest apart. This is parameter lifting (Quatmann et al., ATVA 2016).
"""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np

from asprl.experiments.diagnosis.choices import Choices
from asprl.experiments.diagnosis.horizon import Horizon
from asprl.mdp import Indices, Values, starts_of_runs

_WORK = 150_000_000
"""Array entries visited, over all sweeps. That is about two seconds."""
_SWEEP_OVERHEAD = 5000
"""What a sweep of a tiny graph costs, in the same unit."""
_LEAST_BOXES = 4
"""Are cut whatever they cost."""
_NARROWEST = 1e-3
_LEAST_VISITS = 1e-9


class Bound(NamedTuple):
    most: float
    """No policy over the abstraction has a higher return."""
    best: Values | None
    """The best policy that was met on the way, if any."""


class _Box(NamedTuple):
    low: Values
    high: Values


def bound(choices: Choices, horizon: Horizon, target: float) -> Bound:
    """Tighten the bound until it is below `target`, or a policy reaches that, or the work is spent."""
    return _BranchAndBound(choices, horizon).run(target)


class _BranchAndBound:
    def __init__(self, choices: Choices, horizon: Horizon) -> None:
        self._choices = choices
        self._horizon = horizon
        self._by_state = _Groups(choices.offer_state)
        self._by_row = _Groups(choices.choice_row)
        self._open: list[tuple[float, int, _Box, Values]] = []
        """The highest bound first, each with the values of the pairs in its box."""
        self._order = count()
        self._sweeps = 0

    def run(self, target: float) -> Bound:
        choices = self._choices
        self._add(_Box(np.zeros(len(choices.choice_row)), np.ones(len(choices.choice_row))))
        affordable = _WORK // (_SWEEP_OVERHEAD + len(choices.graph.chances) + 4 * self._by_state.size)
        best = None
        best_total = -np.inf
        for boxes in count():
            most = -self._open[0][0]
            if most < target or best_total >= target or (self._sweeps > affordable and boxes >= _LEAST_BOXES):
                break
            _, _, box, q = heappop(self._open)
            policy, conflicts = self._compromise(box, q)
            values = self._horizon.values_under(choices.lifted(policy))
            self._sweeps += len(values)
            if self._horizon.at_start(values) > best_total:
                best = policy
                best_total = self._horizon.at_start(values)
            if not conflicts.any():
                break
            for half in self._halves(box, int(conflicts.argmax())):
                self._add(half)
        return Bound(most, best)

    def _add(self, box: _Box) -> None:
        choices = self._choices
        of_offers = _Box(box.low[choices.offer_choice], box.high[choices.offer_choice])
        pick = self._by_state.picker(of_offers)

        def choose(q: Values) -> Values:
            worth = choices.of_offers(q)
            return np.bincount(choices.offer_state, pick(worth) * worth, choices.graph.state_count).astype(float)

        values = self._horizon.values(choose)
        self._sweeps += len(values)
        heappush(self._open, (-self._horizon.at_start(values), next(self._order), box, self._horizon.timeless(values)))

    def _compromise(self, box: _Box, q: Values) -> tuple[Values, Values]:
        """Return the policy in a box that suits its states best, and for each choice how much they differ over it."""
        choices = self._choices
        worth = choices.of_offers(q)
        wanted = self._by_state.picker(_Box(box.low[choices.offer_choice], box.high[choices.offer_choice]))(worth)
        visits = self._horizon.advantages(choices.concrete(wanted), self._horizon.optimal_values[:2])[1]
        self._sweeps += self._horizon.steps // 4
        weights = visits[choices.offer_state] + _LEAST_VISITS
        policy = self._by_row.picker(box)(np.bincount(choices.offer_choice, weights * worth).astype(float))
        changes = weights * (wanted - policy[choices.offer_choice])
        row_losses = np.bincount(choices.choice_row[choices.offer_choice], changes * worth).clip(0)
        disagreement = np.bincount(choices.offer_choice, np.abs(changes))
        shares = disagreement / (np.bincount(choices.choice_row, disagreement)[choices.choice_row] + 1e-300)
        # Where no two states disagree, one may still pick otherwise as time runs out. Then the widest range is cut.
        widths = box.high - box.low
        conflicts = row_losses[choices.choice_row] * shares + 1e-9 * widths * np.bincount(choices.offer_choice, weights)
        return policy, conflicts * (self._tightened(box).high - self._tightened(box).low > _NARROWEST)

    def _halves(self, box: _Box, choice: int) -> list[_Box]:
        box = self._tightened(box)
        lower = _Box(box.low, box.high.copy())
        upper = _Box(box.low.copy(), box.high)
        lower.high[choice] = upper.low[choice] = (box.low[choice] + box.high[choice]) / 2
        return [lower, upper]

    def _tightened(self, box: _Box) -> _Box:
        """Leave out what cannot add up to one within a row."""
        rows = self._choices.choice_row
        others_low = np.bincount(rows, box.low)[rows] - box.low
        others_high = np.bincount(rows, box.high)[rows] - box.high
        return _Box(np.maximum(box.low, 1 - others_high), np.minimum(box.high, 1 - others_low))


class _Groups:
    """Items that come in runs, such as the offers of each state. The probabilities of a run add up to one."""

    def __init__(self, owners: Indices) -> None:
        firsts = starts_of_runs(owners)
        sizes = np.diff(firsts, append=len(owners))
        columns = np.arange(sizes.max())
        self._places = np.where(columns < sizes[:, None], firsts[:, None] + columns, len(owners))
        """A row for each run, filled up with the place of a spare item that can have no probability."""
        self.size = self._places.size

    def picker(self, box: _Box) -> Callable[[Values], Values]:
        """Return a function from the items' worth to the probabilities within a box that are worth most."""
        low = np.append(box.low, 0.0)
        room = np.append(box.high - box.low, 0.0)
        free = 1 - low[self._places].sum(axis=1, keepdims=True)
        runs = np.arange(len(self._places))[:, None]

        def pick(worth: Values) -> Values:
            best_first = self._places[runs, np.append(-worth, np.inf)[self._places].argsort(axis=1)]
            rooms = room[best_first]
            chances = low.copy()
            chances[best_first] += np.minimum(rooms, np.maximum(free - rooms.cumsum(axis=1) + rooms, 0.0))
            return chances[:-1]

        return pick
