"""Cards with fewer lines, whose points are fitted so that they choose as much like the whole card as they can."""

from collections.abc import Iterator

import numpy as np

from asprl.discovery.continuous.cards import Card
from asprl.discovery.continuous.samples import Sample
from asprl.mdp import Values

_SHARPNESS = 4.0
"""The usual lead of the chosen action is taken to be so many logits."""
_RIDGE = 1e-6
_NEWTON_STEPS = 4
_HALVINGS = 8
_SHRINKAGE = 0.85
"""Of the cards on the way down to one line, each that is proposed has about this share of the last one's lines."""
_FEW_LINES = 12
"""Of a card with no more, each line is also dropped alone."""


def shorter_cards(card: Card, sample: Sample) -> Iterator[Card]:
    """Drop one line after another, always that which the fit can best do without."""
    if not sample.strength(card):
        return
    fit = _Imitation(card, sample)
    kept = list(range(len(card.lines)))
    subsets = [[place for place in kept if card.lines[place].condition != dropped] for dropped in card.conditions]
    if len(kept) <= _FEW_LINES:
        subsets += [[place for place in kept if place != dropped] for dropped in kept]
    for others in filter(None, subsets):
        yield fit.card(others, fit.fitted(others, fit.weights[others]))
    weights = fit.fitted(kept, fit.weights)
    proposed = len(kept)
    while len(kept) > 1:
        covariance = np.linalg.inv(fit.curvature(kept, weights))
        # Between lines that can stand in for each other, that of the later action stays, so that lines gather there.
        bias = 1 + 0.01 * np.array([card.lines[place].actions[0] / sample.action_count for place in kept])
        dropped = int((bias * weights**2 / covariance.diagonal()).argmin())
        weights = weights - covariance[dropped] * weights[dropped] / covariance[dropped, dropped]
        del kept[dropped]
        weights = fit.fitted(kept, np.delete(weights, dropped))
        if len(kept) <= max(_SHRINKAGE * proposed, min(proposed - 1, _FEW_LINES)):
            proposed = len(kept)
            yield fit.card(kept, weights)


class _Imitation:
    """A softmax fit to a card's choices. Lines are named by their places in it, and scaled to one size."""

    def __init__(self, card: Card, sample: Sample) -> None:
        self._lines = card.lines
        worth = sample.worth(card.lines)
        self._sizes = np.sqrt(np.mean(worth**2, axis=(0, 1)))
        self._sizes[self._sizes == 0] = 1
        self._worth = worth / self._sizes
        ordered = np.sort(sample.scores(card), axis=1)
        lead = float(np.median(ordered[:, -1] - ordered[:, -2])) or sample.strength(card)
        self.weights: Values = np.array(card.points) * self._sizes * _SHARPNESS / lead
        self._choices = np.exp(_log_softmax(self._worth @ self.weights))

    def card(self, kept: list[int], weights: Values) -> Card:
        points = (weights / self._sizes[kept]).tolist()
        return Card.of({self._lines[place]: own for place, own in zip(kept, points, strict=True)})

    def fitted(self, kept: list[int], weights: Values) -> Values:
        """Improve the weights by Newton's method."""
        worth = self._worth[:, :, kept]

        def loss(tried: Values) -> float:
            misfit = -(self._choices * _log_softmax(worth @ tried)).sum() / len(worth)
            return float(misfit + _RIDGE * tried @ tried / 2)

        softened: list[Values] = [weights / 2**times for times in range(_HALVINGS)]
        weights = min(softened, key=loss)
        for _ in range(_NEWTON_STEPS):
            errors = np.exp(_log_softmax(worth @ weights)) - self._choices
            slope = np.tensordot(errors, worth) / len(worth) + _RIDGE * weights
            step = np.linalg.solve(self.curvature(kept, weights), slope)
            before = loss(weights)
            tries = (weights - step / 2**times for times in range(_HALVINGS))
            weights = next((tried for tried in tries if loss(tried) < before), weights)
        return weights

    def curvature(self, kept: list[int], weights: Values) -> Values:
        worth = self._worth[:, :, kept]
        chances = np.exp(_log_softmax(worth @ weights))[:, :, None]
        flat = ((worth - (chances * worth).sum(axis=1, keepdims=True)) * np.sqrt(chances)).reshape(-1, len(kept))
        curvature: Values = flat.T @ flat / len(worth) + _RIDGE * np.eye(len(kept))
        return curvature


def _log_softmax(scores: Values) -> Values:
    shifted = scores - scores.max(axis=1, keepdims=True)
    logs: Values = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return logs
