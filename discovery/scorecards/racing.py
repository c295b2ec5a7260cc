"""Real returns tune a scorecard's points, drop its lines, and decide between scorecards."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from asprl.discovery.budget import Budget
from asprl.discovery.scorecards.growing import MOST_LINES
from asprl.discovery.scorecards.lines import Scorecard, ScoreLine
from asprl.discovery.scorecards.playing import Stage, episode_returns, on_each
from asprl.mdp import Values

_LINE_PRICE = 0.001
"""A line has to earn this share of what the scorecard gains over random actions."""
_LITERAL_PRICE = 0.0001
_FINALISTS = 6
_ELITE = 8
_MUTANTS = 24
_MOST_POINTS = 100
_SCALES = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, _MOST_POINTS)
_POINT_PRICE = 0.001
"""For each doubling of the largest number of points."""
_MOST_EPISODES = 800
_LEAST_EPISODES = 4


class RaceTrack:
    """The problems on which scorecards race. In a race, all play the same episodes."""

    def __init__(self, stages: Sequence[Stage], steps: Sequence[int], rng: np.random.Generator, budget: Budget) -> None:
        """`steps` says for each problem how many steps one heat of a race may take."""
        self._stages = stages
        self._steps = steps
        self._rng = rng
        self._budget = budget
        self._scales = np.ones(len(stages))
        chance = [returns[0] for returns in self._returns([{}])]
        self._floors = np.array([returns.mean() for returns in chance])
        self._scales = np.array([returns.std() + abs(returns.mean()) / 10 + 1e-9 for returns in chance])
        self.mean_return = float(self._floors.mean())
        """Of the last race's winner."""
        self.lead = 0.0
        """How far that winner was ahead of the best before it, as a share of what there is to win."""

    @property
    def importance(self) -> Values:
        """Of each problem: how much there is to win in it, beside the others."""
        importance: Values = self._scales / self._scales.mean()
        return importance

    def improved(self, best: Scorecard, rival: Scorecard) -> Scorecard:
        """Return the best of two scorecards, their blends, and small changes to either."""
        field = [rival, *self._blends(best, rival), *_edits(best, rival), *self._mutants(best), *self._mutants(rival)]
        return self.winner(best, field)

    def tuned(self, best: Scorecard) -> Scorecard:
        return self.winner(best, [*_edits(best, {}), *self._mutants(best), *self._mutants(best)])

    def simplified(self, best: Scorecard, plainer: Callable[[ScoreLine], list[ScoreLine]]) -> Scorecard:
        """Return the scorecard with a line or a literal less, if that costs next to nothing."""
        field = [_without(best, line) for line in best]
        for line, points in best.items():
            others = _without(best, line)
            field += [{**others, new: others.get(new, 0) + points} for new in plainer(line)]
        return self.winner(best, field)

    def rounded(self, best: Scorecard) -> Scorecard:
        """Return the scorecard with the smallest points that do as well."""
        largest = max(map(abs, best.values()), default=1)
        field = [_whole({line: points * scale / largest for line, points in best.items()}) for scale in _SCALES]
        return self._final(field, _POINT_PRICE)

    def winner(self, best: Scorecard, field: Sequence[Scorecard]) -> Scorecard:
        """A first heat on few episodes picks finalists, which then meet `best` on many new ones."""
        distinct = {frozenset(one.items()): one for one in [best, *field] if _may_race(one, best)}
        field = list(distinct.values())
        if len(field) > _FINALISTS:
            merits = self._merits(self._means(field), field)
            ranked = [field[place] for place in np.argsort(-merits, kind="stable")]
            helpful = [one for one in ranked[: ranked.index(best)] if len(_changes(best, one)) <= 2]
            combined = [_combined(best, helpful[:count]) for count in (2, 4, 8)]
            field = [best, *ranked[:_FINALISTS], _mean(ranked[:_ELITE]), *combined]
        return self._final([one for one in field if _may_race(one, best)])

    def _final(self, field: Sequence[Scorecard], point_price: float = 0.0) -> Scorecard:
        means = self._means(field)
        self._scales = np.maximum(self._scales, means.max(axis=0) - self._floors)
        doublings = np.log2([max(map(abs, one.values()), default=1) for one in field])
        merits = self._merits(means, field) - point_price * doublings
        first = int(merits.argmax())
        self.lead = float(merits[first] - merits[0])
        self.mean_return = float(means[first].mean())
        return field[first]

    def _merits(self, means: Values, field: Sequence[Scorecard]) -> Values:
        prices = [sum([_LINE_PRICE + _LITERAL_PRICE * len(line.body) for line in one]) for one in field]
        merits: Values = (means - self._floors).mean(axis=1) / self._scales.mean() - prices
        return merits

    def _means(self, field: Sequence[Scorecard]) -> Values:
        return np.array([returns.mean(axis=1) for returns in self._returns(field)]).T

    def _returns(self, field: Sequence[Scorecard]) -> list[Values]:
        lines = list(dict.fromkeys([line for one in field for line in one]))
        points = np.array([[one.get(line, 0) for line in lines] for one in field], float)
        seeds = self._rng.integers(2**62, size=len(self._stages)).tolist()

        shares = self.importance + 0.3  # Where there is more to win, there is also more noise.

        def played(place: int) -> Values:
            stage = self._stages[place]
            affordable = int(self._steps[place] * shares[place]) // (len(field) * stage.simulation.horizon)
            episodes = min(max(affordable, _LEAST_EPISODES), _MOST_EPISODES)
            return episode_returns(stage, lines, points, episodes, seeds[place])

        return on_each(self._stages, played, self._budget)

    def _blends(self, best: Scorecard, rival: Scorecard) -> Iterator[Scorecard]:
        for line in rival:
            yield _without(rival, line)
        for action in dict.fromkeys([line.action for line in [*best, *rival]]):
            kept = {line: points for line, points in best.items() if line.action != action}
            yield kept | {line: points for line, points in rival.items() if line.action == action}
        yield _mean([best, rival])

    def _mutants(self, scorecard: Scorecard) -> Iterator[Scorecard]:
        for number in range(_MUTANTS):
            noise = self._rng.normal(0, 0.6 if number % 2 else 0.25, len(scorecard)).tolist()
            yield _whole({line: p + (abs(p) + 3) * z for (line, p), z in zip(scorecard.items(), noise, strict=True)})


def _may_race(scorecard: Scorecard, best: Scorecard) -> bool:
    return len(scorecard) <= max(MOST_LINES, len(best))


def _edits(best: Scorecard, rival: Scorecard) -> Iterator[Scorecard]:
    """Yield the scorecard with one line dropped, weighed anew, or taken over from the rival."""
    for line, points in best.items():
        for factor in (0, 0.5, 2):
            yield _whole({**best, line: points * factor})
    for line, points in rival.items():
        if line not in best:
            for factor in (0.3, 1, 3):
                yield _whole({**best, line: points * factor})


def _changes(before: Scorecard, after: Scorecard) -> Scorecard:
    return {line: after.get(line, 0) for line in [*before, *after] if before.get(line) != after.get(line)}


def _combined(best: Scorecard, edited: Sequence[Scorecard]) -> Scorecard:
    """Make all the edits at once. Of two that touch the same line, the first holds."""
    combined = dict(best)
    for one in reversed(edited):
        combined |= _changes(best, one)
    return _whole(combined)


def _mean(field: Sequence[Scorecard]) -> Scorecard:
    """Average the points of the lines that at least half of the scorecards have."""
    points = {line: [other.get(line, 0) for other in field] for one in field for line in one}
    return _whole({line: sum(own) / len(own) for line, own in points.items() if 2 * own.count(0) <= len(own)})


def _without(scorecard: Scorecard, line: ScoreLine) -> Scorecard:
    return {other: points for other, points in scorecard.items() if other != line}


def _whole(weights: "dict[ScoreLine, float] | Scorecard") -> Scorecard:
    return {line: round(weight) for line, weight in weights.items() if round(weight)}
