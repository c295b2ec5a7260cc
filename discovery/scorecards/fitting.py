"""Fits the points of some lines to advice, as a softmax over the options, and says what another line would add.

Sums are taken with `einsum`, whose result, unlike that of a matrix product, does not depend on the number of cores.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np

from asprl.discovery.scorecards.advice import Lessons, softmax
from asprl.discovery.scorecards.lines import POINTS_PER_LOGIT, Scorecard, ScoreLine
from asprl.discovery.scorecards.playing import Scores
from asprl.mdp import Values

RIDGE = 5e-4
"""It keeps points finite where a line is never wrong, and lines from cancelling each other."""
_LONGEST_STEP = 2.0
_CLOSE_ENOUGH = 0.25
_MOST_STEPS = 12
_DROPPED_AT_ONCE = 5
_KEPT_VALUES = 300


class Fit:
    """Lines with the weights, in logits, that bring the cross-entropy to the advice lowest."""

    def __init__(self, lessons: Lessons, scorecard: Scorecard) -> None:
        self._lessons = lessons
        self._values = lru_cache(_KEPT_VALUES)(lessons.values)
        self.weights = {line: points / POINTS_PER_LOGIT for line, points in scorecard.items()}
        self._solve()

    def scorecard(self) -> Scorecard:
        rounded = {line: round(weight * POINTS_PER_LOGIT) for line, weight in self.weights.items()}
        return {line: points for line, points in rounded.items() if points}

    def add(self, lines: Iterable[ScoreLine]) -> None:
        for line in lines:
            self.weights.setdefault(line, 0.0)
        self._solve()

    def simplify(self, plainer: Callable[[ScoreLine], Iterable[ScoreLine]]) -> None:
        """Replace each line by the plainest that agrees with it on all the options."""

        def plainest(line: ScoreLine) -> ScoreLine:
            for other in plainer(line):
                if not ((self._values(other) != self._values(line)) & self._lessons.allowed).any():
                    return plainest(other)
            return line

        weights: dict[ScoreLine, float] = {}
        for line, weight in zip(map(plainest, self.weights), self.weights.values(), strict=True):
            weights[line] = weights.get(line, 0.0) + weight
        self.weights = weights
        self._solve()

    def prune(self, price: Callable[[ScoreLine], float], most: int) -> None:
        """Drop lines until there are at most so many, and the cross-entropy would rise by its price without each."""
        while self._drop_some(price, most):
            self._solve()

    def _drop_some(self, price: Callable[[ScoreLine], float], most: int) -> bool:
        """Near the optimum, the inverse Hessian says what a line is worth, and how the others make up for its loss."""
        lines = list(self.weights)
        weights = np.array(list(self.weights.values()))
        inverse = self._inverse
        for _ in range(min(_DROPPED_AT_ONCE, len(lines))):
            profits = weights**2 / np.diag(inverse) / 2 - list(map(price, lines))
            worst = int(profits.argmin())
            if profits[worst] >= 0 and len(lines) <= most:
                break
            shift = inverse[worst] / inverse[worst, worst]
            weights = np.delete(weights - weights[worst] * shift, worst)
            inverse = np.delete(np.delete(inverse - np.outer(inverse[worst], shift), worst, 0), worst, 1)
            del lines[worst]
        has_dropped = len(lines) < len(self.weights)
        self.weights = dict(zip(lines, weights.tolist(), strict=True))
        return has_dropped

    def gain(self, line: ScoreLine) -> float:
        """Estimate how far the cross-entropy would fall with one more line, once the others have made room for it."""
        values = self._centred(self._values(line)).ravel()
        slope = float(np.einsum("p,p->", values, self._errors))
        weighted = values * self._masses
        overlap = np.einsum("lp,p->l", self._features, weighted)
        curvature = float(np.einsum("p,p->", values, weighted) - overlap @ self._inverse @ overlap)
        return slope**2 / (max(curvature, 0.0) + 2 * RIDGE) / 2

    def shortcomings(self) -> tuple[Values, Values]:
        """Return for each option how much likelier it should be, and how far the fit is in doubt about it."""
        shape = self._chances.shape
        return self._errors.reshape(shape), self._masses.reshape(shape) * (1 - self._chances)

    def _centred(self, values: Scores) -> Scores:
        centred: Scores = values - np.einsum("...os,os->...s", values, self._chances)[..., None, :]
        return centred

    def _solve(self) -> None:
        """Newton's method, from the weights so far."""
        lessons = self._lessons
        values = np.array(list(map(self._values, self.weights)), np.float32).reshape(-1, *lessons.target.shape)
        weights = np.array(list(self.weights.values()))
        for _ in range(_MOST_STEPS):
            logits = np.einsum("l,los->os", weights.astype(np.float32), values)
            self._chances = softmax(logits, lessons.allowed)
            self._masses = (self._chances * lessons.stakes).ravel()
            self._errors = ((lessons.target - self._chances) * lessons.stakes).ravel()
            self._features = self._centred(values).reshape(len(weights), self._masses.size)
            hessian = np.einsum("lp,mp->lm", self._features * self._masses, self._features).astype(float)
            self._inverse = np.linalg.inv(hessian + np.diag(RIDGE + 1e-5 * np.diag(hessian)))
            step = self._inverse @ (np.einsum("lp,p->l", self._features, self._errors) - RIDGE * weights)
            length = np.abs(step).max(initial=0.0)
            weights += step * min(1.0, _LONGEST_STEP / (length + 1e-9))
            if length < _CLOSE_ENOUGH:
                break
        self.weights = dict(zip(self.weights, weights.tolist(), strict=True))
