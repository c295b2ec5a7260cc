"""Chooses the lines that explain some advice best, by a beam search over drafts."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

import numpy as np

from asprl.discovery.budget import Budget
from asprl.discovery.playing.forks import shared_out
from asprl.discovery.scorecards.advice import Lessons
from asprl.discovery.scorecards.drafts import Draft, lines_of, linked, shorter, tested
from asprl.discovery.scorecards.fitting import Fit
from asprl.discovery.scorecards.lines import Scorecard, ScoreLine
from asprl.discovery.scorecards.scouting import Scout
from asprl.discovery.scorecards.words import Lexicon
from asprl.mdp import Values

Amount = TypeVar("Amount", float, Values)
MOST_LINES = 15
_LEVELS = 3
_SCOUTED = 40
"""At each level, tests are sought for so many drafts with a further link."""
_EVALUATED = 80
"""Of the drafts that scouting proposes, the lines of so many are evaluated."""
_WITH_FACTORS = 15
"""Only the first so many are tried with each number as a factor. A world may have many numbers."""
_PATHS = 60
"""The target of a path cannot be scouted, so this many are drawn at each level."""
_BEAM = 4
_KEPT_DRAFTS = 1000
_SHORTLIST = 30
_ADDED_PER_LEVEL = 3
_VARIANTS = 10
_DISCOUNT = 0.88
"""A line has to gain this much more for each literal, so that the plainest of similar lines wins."""
_PRICE = 1e-3
"""What each literal has to take off the cross-entropy. Noise in the advice gives about this much."""


class _Origin(NamedTuple):
    draft: Draft
    cost: float


def _profit(gain: Amount, cost: Amount) -> Amount:
    profit: Amount = gain * _DISCOUNT**cost - _PRICE * (1 + cost)
    return profit


class Grower:
    """`seeds` are the drafts that every search starts from, beside those of the lines so far."""

    def __init__(self, lexicon: Lexicon, seeds: Sequence[Draft], rng: np.random.Generator, budget: Budget) -> None:
        self._lexicon = lexicon
        self._seeds = seeds
        self._rng = rng
        self._budget = budget
        self._origins: dict[ScoreLine, _Origin] = {}
        self._linked = lru_cache(_KEPT_DRAFTS)(lambda draft: list(linked(draft, lexicon)))

    def grown(self, lessons: Lessons, scorecard: Scorecard) -> Scorecard:
        """Return the scorecard with lines added, dropped and weighed anew."""
        fit = Fit(lessons, scorecard)
        scout = Scout(lessons, self._lexicon, _profit)
        parents = [*self._seeds, *self._drafts(scorecard)]
        shortlist: list[ScoreLine] = []
        tried: set[Draft] = set()
        for _ in range(_LEVELS):
            parents += [rest for parent in parents for rest in shorter(parent, self._lexicon)]
            parents = list(dict.fromkeys(parents))
            scouted = self._scouted(scout, fit, parents)
            drafts = [*parents, *scouted[:_WITH_FACTORS], *self._some_paths(parents)]
            lines = self._lines([draft for draft in dict.fromkeys(drafts) if draft not in tried])
            lines += [line for line in self._lines(scouted[_WITH_FACTORS:]) if line.factor is None]
            lines = list(dict.fromkeys([*shortlist, *lines]))
            profits = dict(zip(lines, shared_out(partial(self._profit, fit), lines, self._budget), strict=True))
            tried.update(drafts)
            lessons.tables.cache.clear()
            shortlist = sorted(profits, key=profits.__getitem__, reverse=True)[:_SHORTLIST]
            added = self._add_best(fit, shortlist)
            fit.prune(self._price, MOST_LINES + _ADDED_PER_LEVEL)
            parents = [*self._drafts(shortlist)[:_BEAM], *self._drafts(added)]
            parents += [seed for seed in self._seeds if not seed.body]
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

    def _add_best(self, fit: Fit, shortlist: Sequence[ScoreLine]) -> list[ScoreLine]:
        added: list[ScoreLine] = []
        while shortlist and len(added) < _ADDED_PER_LEVEL:
            best = max(shortlist, key=partial(self._profit, fit))
            if self._profit(fit, best) <= 0:
                break
            fit.add([best])
            added.append(best)
        return added

    def _scouted(self, scout: Scout, fit: Fit, parents: Sequence[Draft]) -> list[Draft]:
        """Return the most promising drafts that extend the parents by tests, or by a link and tests."""
        parents = [parent for parent in parents if parent.subject.counts]
        bases = [*parents, *self._drawn({parent: self._linked(parent) for parent in parents}, _SCOUTED)]
        fitted = set(self._drafts(fit.weights))
        scout.look_at(fit)
        found = shared_out(lambda base: scout.promising(base, base in fitted), bases, self._budget)
        proposals = [(profit, base, tests) for base, own in zip(bases, found, strict=True) for profit, tests in own]
        proposals.sort(key=lambda proposal: -proposal[0])
        return [scout.extended(base, tests) for _, base, tests in proposals[:_EVALUATED]]

    def _some_paths(self, parents: Sequence[Draft]) -> list[Draft]:
        paths = [parent for parent in parents if not parent.subject.counts]
        return self._drawn({path: [*tested(path, self._lexicon), *self._linked(path)] for path in paths}, _PATHS)

    def _drawn(self, families: Mapping[Draft, Sequence[Draft]], most: int) -> list[Draft]:
        """Draw from the children of some parents. Short drafts are likelier, and no parent crowds out the others."""
        ranks: dict[Draft, float] = {}
        for parent, children in families.items():
            lucks = self._rng.gumbel(size=len(children)) - np.log(len(children) + 1) / 2
            ranks |= {child: child.cost - parent.cost / 2 - luck for child, luck in zip(children, lucks, strict=True)}
        return sorted(ranks, key=ranks.__getitem__)[:most]

    def _drafts(self, lines: Iterable[ScoreLine]) -> list[Draft]:
        return list(dict.fromkeys([self._origins[line].draft for line in lines if line in self._origins]))

    def _lines(self, drafts: Iterable[Draft]) -> list[ScoreLine]:
        origins = {line: _Origin(draft, cost) for draft in drafts for line, cost in lines_of(draft, self._lexicon)}
        self._origins |= {line: new for line, new in origins.items() if new.cost <= self._origins.get(line, new).cost}
        return list(origins)

    def _profit(self, fit: Fit, line: ScoreLine) -> float:
        return 0.0 if line in fit.weights else _profit(fit.gain(line), self._cost(line))

    def _price(self, line: ScoreLine) -> float:
        return _PRICE * (1 + self._cost(line))

    def _cost(self, line: ScoreLine) -> float:
        """The user's own lines cost nothing to read."""
        return self._origins[line].cost if line in self._origins else 0.0
