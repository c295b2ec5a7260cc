"""Chooses the lines that explain some advice best, by a beam search over drafts."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from asprl.discovery.budget import Budget
from asprl.discovery.playing.forks import shared_out
from asprl.discovery.scorecards.advice import Lessons
from asprl.discovery.scorecards.drafts import Draft, lines_of, linked, shorter, tested
from asprl.discovery.scorecards.fitting import Fit
from asprl.discovery.scorecards.lines import Scorecard, ScoreLine
from asprl.discovery.scorecards.words import Lexicon

MOST_LINES = 15
_LEVELS = (500, 300, 200)
"""How many drafts are tried at each level of the beam search."""
_BEAM = 5
_LINKS_FOLLOWED = 4
"""Of a draft's links, so many are tried with each test of the objects that they bring."""
_KEPT_DRAFTS = 1000
_SHORTLIST = 30
_ADDED_PER_LEVEL = 3
_VARIANTS = 10
_DISCOUNT = 0.85
"""A line has to gain this much more for each literal, so that the plainest of similar lines wins."""
_PRICE = 1e-3
"""What each literal has to take off the cross-entropy. Noise in the advice gives about this much."""


class _Origin(NamedTuple):
    draft: Draft
    cost: float


class Grower:
    """`seeds` are the drafts that every search starts from, beside those of the lines so far."""

    def __init__(self, lexicon: Lexicon, seeds: Sequence[Draft], rng: np.random.Generator, budget: Budget) -> None:
        self._lexicon = lexicon
        self._seeds = seeds
        self._rng = rng
        self._budget = budget
        self._origins: dict[ScoreLine, _Origin] = {}
        self._linked = lru_cache(_KEPT_DRAFTS)(lambda draft: list(linked(draft, lexicon)))
        self._tested = lru_cache(_KEPT_DRAFTS)(lambda draft, first: list(tested(draft, lexicon, first)))

    def grown(self, lessons: Lessons, scorecard: Scorecard) -> Scorecard:
        """Return the scorecard with lines added, dropped and weighed anew."""
        fit = Fit(lessons, scorecard)
        own = [self._origins[line].draft for line in scorecard if line in self._origins]
        parents = [*self._seeds, *own]
        profits: dict[ScoreLine, float] = {}
        tried: set[Draft] = set()
        for most in _LEVELS:
            near = [*parents, *[rest for parent in parents for rest in shorter(parent, self._lexicon)]]
            drafts = [*near, *self._some_longer(parents, most, tried)]
            lines = self._lines([draft for draft in dict.fromkeys(drafts) if draft not in tried])
            profits.update(zip(lines, shared_out(partial(self._profit, fit), lines, self._budget), strict=True))
            tried.update(drafts)
            lessons.tables.cache.clear()
            shortlist = sorted(profits, key=profits.__getitem__, reverse=True)[:_SHORTLIST]
            parents = list(dict.fromkeys([self._origins[line].draft for line in shortlist]))[:_BEAM]
            for _ in range(_ADDED_PER_LEVEL):
                profits |= {line: self._profit(fit, line) for line in shortlist}
                best = max(shortlist, key=profits.__getitem__)
                if profits[best] <= 0:
                    break
                fit.add([best])
                parents.append(self._origins[best].draft)
        fit.prune(self._price, MOST_LINES)
        fit.simplify(self.plainer)
        variants = [variant for line in fit.weights for variant in self.plainer(line)]
        fit.add(sorted(variants, key=lambda line: -self._profit(fit, line))[:_VARIANTS])
        fit.prune(self._price, MOST_LINES)
        return fit.scorecard()

    def plainer(self, line: ScoreLine) -> list[ScoreLine]:
        """Return lines like this one, but with a literal less, or without counting."""
        if line not in self._origins:
            return []
        draft, cost = self._origins[line]
        near = self._lines([*shorter(draft, self._lexicon), draft])
        return [other for other in near if self._cost(other) < cost and other.factor in (None, line.factor)]

    def _some_longer(self, parents: Sequence[Draft], most: int, tried: set[Draft]) -> list[Draft]:
        """Draw from the drafts that extend the parents. Short extensions are likelier, and no parent crowds out."""
        ranks: dict[Draft, float] = {}
        for parent in dict.fromkeys(parents):
            links = self._linked(parent)
            children = [*self._tested(parent, 0), *links]
            for place in self._rng.permutation(len(links))[:_LINKS_FOLLOWED]:
                children += self._tested(links[place], len(parent.types))
            lucks = self._rng.gumbel(size=len(children)) - np.log(len(children) + 1) / 2
            ranks |= {child: child.cost - parent.cost - luck for child, luck in zip(children, lucks, strict=True)}
        return sorted([draft for draft in ranks if draft not in tried], key=ranks.__getitem__)[:most]

    def _lines(self, drafts: Iterable[Draft]) -> list[ScoreLine]:
        origins = {line: _Origin(draft, cost) for draft in drafts for line, cost in lines_of(draft, self._lexicon)}
        self._origins |= {line: new for line, new in origins.items() if new.cost <= self._origins.get(line, new).cost}
        return list(origins)

    def _profit(self, fit: Fit, line: ScoreLine) -> float:
        return 0.0 if line in fit.weights else fit.gain(line) * _DISCOUNT ** self._cost(line) - self._price(line)

    def _price(self, line: ScoreLine) -> float:
        return _PRICE * (1 + self._cost(line))

    def _cost(self, line: ScoreLine) -> float:
        """The user's own lines cost nothing to read."""
        return self._origins[line].cost if line in self._origins else 0.0
