"""Deciding P1 to P5 (thesis, section 2.5.1) and the homomorphism (2.5.2). docs/checking.md says how they are read.

An abstract state is a learner's row. A property speaks of an abstract action through all the concrete pairs
that it covers, and of the true MDP's values. Each test returns a counterexample, or nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from msgspec import Struct

from asprl.agent.table import Row
from asprl.errors import AsprlError
from asprl.graphs import StateGraph
from asprl.mdp import Flags, Values
from asprl.records import View

_CLOSE = 1e-7
_DISCOUNT = 0.99
_POLICIES_TRIED = 4


class Witness(Struct):
    """A state, or a pair, that takes part in a counterexample."""

    state: tuple[str, ...]
    action: str = ""
    detail: str = ""


class Counterexample(Struct):
    """Why a property fails."""

    reason: str
    witnesses: list[Witness]


class Abstracted:
    """An MDP with the view of each of its states."""

    def __init__(self, mdp: StateGraph, views: Sequence[View | None]) -> None:
        self.mdp = mdp
        self.rows = [(view.label, tuple(view.actions)) if view else None for view in views]
        numbers = {pair: number for number, pair in enumerate(mdp.pairs)}
        self.members: dict[Row, list[int]] = defaultdict(list)
        self.covered: dict[tuple[Row, str], list[int]] = defaultdict(list)
        for state, (row, view) in enumerate(zip(self.rows, views, strict=True)):
            if row and view:
                self.members[row].append(state)
                for abstract, group in view.actions.items():
                    self.covered[row, abstract] += [numbers[state, action] for action in group]
        self._times = np.bincount(np.concatenate(list(self.covered.values())), minlength=len(mdp.pairs))
        self.gamma, self.q = _optimal_q(mdp)
        self.v = mdp.over_actions(self.q)
        self._optimal = self.q >= self.v[mdp.pair_state] - _CLOSE

    def decide(self) -> dict[str, Counterexample | bool | None]:
        """Map each property to True, to a counterexample, or to None where it stays undecided."""
        p1 = self._model()
        p3 = self._optimal_values()
        p5 = self._one_best_action()
        return {
            "P1": p1 or True,
            "P2": (p3 or self._policy_values()) if p1 else True,
            "P3": p3 or True,
            "P4": p5 or self._same_state_values() or True,
            "P5": p5 or True,
            "homomorphism": p1 or self._covered(self._times > 1, "several abstract actions cover one action") or True,
        }

    def lifted(self, weights: Callable[[Row], dict[str, float]]) -> Values:
        """Return the probability of each concrete pair under an abstract policy (Definition 2.5.3)."""
        policy = np.zeros(len(self.mdp.pairs))
        for row in self.members:
            chosen = weights(row)
            for abstract, weight in chosen.items():
                pairs = self.covered[row, abstract]
                _, owner, sizes = np.unique(self.mdp.pair_state[pairs], return_inverse=True, return_counts=True)
                policy[pairs] += weight / sum(chosen.values()) / sizes[owner]
        return policy

    def _model(self) -> Counterexample | None:
        return (
            self._differing(self.mdp.rewards, "reward")
            or self._successors()
            or self._covered(self._times == 0, "no abstract action covers an admissible action")
        )

    def _successors(self) -> Counterexample | None:
        mdp = self.mdp
        ends = np.searchsorted(mdp.outcome_pair, np.arange(len(mdp.pairs) + 1))

        def spread(pair: int) -> dict[str, float]:
            chances: dict[str, float] = defaultdict(float)
            for outcome in range(ends[pair], ends[pair + 1]):
                chances[_written(self.rows[mdp.outcome_state[outcome]])] += mdp.chances[outcome]
            return chances

        for row, abstract, (first, *others) in self._groups():
            one = spread(first)
            for pair in others:
                other = spread(pair)
                if any(abs(one.get(end, 0) - other.get(end, 0)) > _CLOSE for end in {*one, *other}):
                    details = [", ".join(f"{p:.3g} to {end}" for end, p in each.items()) for each in (one, other)]
                    reason = f"in {_written(row)}, {abstract} covers pairs that lead to different abstract states"
                    return Counterexample(reason, list(map(self._witness, (first, pair), details)))
        return None

    def _optimal_values(self) -> Counterexample | None:
        reached = self.mdp.over_actions((self._optimal & (self._times > 0)).astype(float))
        missed = self._optimal & (reached[self.mdp.pair_state] == 0)
        return self._differing(self.q, "q*") or self._covered(missed, "no abstract action covers an optimal action")

    def _policy_values(self) -> Counterexample | None:
        rng = np.random.default_rng(0)
        for _ in range(_POLICIES_TRIED):
            policy = self.lifted(lambda row: {abstract: rng.random() + 0.1 for abstract in row[1]})
            q = self.mdp.q_values(self.gamma, policy)
            found = None if q is None else self._differing(q, "value under a random abstract policy")
            if found:
                return found
        return None

    def _same_state_values(self) -> Counterexample | None:
        for row, states in sorted(self.members.items()):
            extremes = [states[i] for i in (self.v[states].argmin(), self.v[states].argmax())]
            if np.ptp(self.v[extremes]) > _CLOSE:
                witnesses = [Witness(self.mdp.states[s].all_facts(), "", f"v* {self.v[s]:.6g}") for s in extremes]
                return Counterexample(f"{_written(row)} holds states of different optimal value", witnesses)
        return None

    def _one_best_action(self) -> Counterexample | None:
        for row in sorted(self.members):
            wrong = [[p for p in self.covered[row, abstract] if not self._optimal[p]][:1] for abstract in row[1]]
            if all(wrong):
                witnesses = [
                    self._witness(p, f"{abstract}: q* {self.q[p]:.6g}, but v* {self.v[self.mdp.pair_state[p]]:.6g}")
                    for abstract, [p] in zip(row[1], wrong, strict=True)
                ]
                return Counterexample(f"no abstract action is optimal throughout {_written(row)}", witnesses)
        return None

    def _differing(self, values: Values, name: str) -> Counterexample | None:
        for row, abstract, pairs in self._groups():
            extremes = [pairs[i] for i in (values[pairs].argmin(), values[pairs].argmax())]
            if np.ptp(values[extremes]) > _CLOSE:
                reason = f"in {_written(row)}, {abstract} covers pairs of different {name}"
                return Counterexample(reason, [self._witness(p, f"{name} {values[p]:.6g}") for p in extremes])
        return None

    def _covered(self, wrong: Flags, reason: str) -> Counterexample | None:
        return Counterexample(reason, [self._witness(int(wrong.argmax()), "")]) if wrong.any() else None

    def _groups(self) -> Iterator[tuple[Row, str, list[int]]]:
        return ((row, abstract, pairs) for (row, abstract), pairs in sorted(self.covered.items()))

    def _witness(self, pair: int, detail: str) -> Witness:
        state, action = self.mdp.pairs[pair]
        return Witness(self.mdp.states[state].all_facts(), action, detail)


def _optimal_q(mdp: StateGraph) -> tuple[float, Values]:
    """Return a discount, and the optimal values under it.

    Without one, a trap or a profitable loop has no finite value, and a free loop ties with progress.
    """
    q = mdp.q_values(1.0)
    if q is not None and not _can_stall(mdp, q):
        return 1.0, q
    q = mdp.q_values(_DISCOUNT)
    if q is None:
        raise AsprlError("Value iteration does not settle in this world.")
    return _DISCOUNT, q


def _can_stall(mdp: StateGraph, q: Values) -> bool:
    """Return whether actions that all look optimal can go on for ever, and so never collect what they promise."""
    values = mdp.over_actions(q)
    optimal = q >= values[mdp.pair_state] - _CLOSE
    stalling = np.abs(values) > _CLOSE
    while stalling.any():
        leaves = np.bincount(mdp.outcome_pair, ~stalling[mdp.outcome_state], len(mdp.pairs)) > 0
        stays = stalling & (np.bincount(mdp.pair_state, optimal & ~leaves, len(mdp.states)) > 0)
        if (stays == stalling).all():
            return True
        stalling = stays
    return False


def _written(row: Row | None) -> str:
    return "the end" if row is None else f"{row[0]} [{' '.join(row[1])}]"
