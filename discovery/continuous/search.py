"""The search: tune the points of many lines, try conditions when that stalls, then make the card short and whole."""

from collections.abc import Callable, Sequence
from itertools import islice
from math import log2, sqrt
from random import Random
from typing import NamedTuple

import numpy as np

from asprl.discovery.budget import Budget
from asprl.discovery.continuous.cards import Card, Line, NumericWorld
from asprl.discovery.continuous.evolving import generations
from asprl.discovery.continuous.players import Players
from asprl.discovery.continuous.proposing import Proposer
from asprl.discovery.continuous.pruning import shorter_cards
from asprl.discovery.continuous.racing import Track
from asprl.discovery.continuous.rounding import FINEST, LADDER, rounded
from asprl.discovery.continuous.samples import Sample
from asprl.mdp import Values


class _Outlook(NamedTuple):
    boldness: float
    """How far the first generation strays."""
    effort: int = 1
    """It multiplies the episodes that each card plays."""
    adds_condition: bool = False


_OUTLOOKS = (_Outlook(0.7), _Outlook(0.4, 2), _Outlook(0.7, 1, True), _Outlook(1.5), _Outlook(1.0, 1, True))
"""A round without progress is followed by one with the next outlook."""
_POLISHING = _Outlook(0.3)
_GENERATIONS = 10
_FIRST_CARDS = 120
_EXCEPTIONS = 150
_MOST_ROUNDS = 40
_PROGRESS = 0.01
"""Of the gain over random actions."""
_LINE_PRICE = 0.004
"""A line has to earn this share of the stake."""
_CONDITION_LINES = 5
"""While all lines are tuned together, a condition is priced as so many of them."""
_DOUBLING_LINES = 0.3
"""Twice the points, or twice the bands, are priced as so many lines."""
_CARE = 4
"""The effort of the heats among simpler cards, of which many fail only now and then."""
_MOST_SIMPLIFICATIONS = 4
_SAMPLED_STEPS = 1500
_SAMPLED_EPISODES = 4
_IMPROVING_SHARE = 0.6
"""Of the time. No generation begins later, so that the card can still be made readable."""


class ContinuousSearch:
    """It can be stopped on any line, and `best` is then the best card so far, in bands and whole points.

    The worlds have the same numbers and actions.
    """

    def __init__(self, worlds: Sequence[NumericWorld], seed: int, budget: Budget, say: Callable[[str], None]) -> None:
        self.best = Card()
        self.was_hurried = False
        """Whether the clock ended the rounds. Otherwise the worlds and the seed alone decide the result."""
        self.is_flawless = False
        """Whether no policy seems able to do better."""
        self.has_discrete_parts = False
        """Whether the numbers were all whole, or one is discrete and more than a yes or no."""
        self._world = worlds[0]
        self._players = Players(worlds, seed, budget)
        self._budget = budget
        self._say = say
        self._rng = Random(seed)
        self._samples: dict[Card, Sample] = {}

    @property
    def steps(self) -> int:
        return self._players.steps

    def run(self) -> None:
        if len(self._world.actions) < 2:
            return
        with self._players:
            self._say("trying each number alone")
            self._track = Track(self._players)
            self._at_random = self._observed(Card())
            discrete = [not quantity.is_real for quantity in self._world.quantities]
            has_kinds = any(len(np.unique(column)) > 2 for column in self._at_random.T[discrete])
            self.has_discrete_parts = has_kinds or bool(self._sample(Card()).is_whole.all())
            self._simplify(self._improved())
            self.is_flawless = self._track.is_flawless

    def _improved(self) -> Card:
        track = self._track
        first = self._proposer(self._sample(Card())).first_cards(_FIRST_CARDS)
        best = self._keep(track.winner(Card(), first, self._price_of_conditions))
        self._report(1)
        record = track.mean_return
        stalls = 0
        for number in range(2, _MOST_ROUNDS + 1):
            if track.is_flawless or stalls == len(_OUTLOOKS) or self._is_late():
                break
            winner = self._round(best, _OUTLOOKS[stalls])
            self._report(number)
            doubt = track.returns.std() / sqrt(len(track.returns))
            if winner != best and track.mean_return - record > max(_PROGRESS * track.gain, doubt):
                record = track.mean_return
                stalls = 0
            else:
                stalls += 1
            best = best if winner == best else self._keep(winner)
        return best

    def _report(self, number: int) -> None:
        self._say(f"round {number}; after {self.steps:,} steps, episodes return {self._track.mean_return:.4g}")

    def _round(self, best: Card, outlook: _Outlook) -> Card:
        start = self._with_exception(best) if outlook.adds_condition else best
        proposer = self._proposer(self._sample(start))
        field = self._evolved(start, proposer.lines_around(start), outlook)
        self._track.new_episodes()
        return self._track.winner(best, [*field, start, *proposer.shifts(field[0])], self._price_of_conditions)

    def _with_exception(self, card: Card) -> Card:
        """Return the most promising variant with a new condition. It may take tuning to beat the card itself."""
        field = list(self._proposer(self._sample(card)).exceptions(card, _EXCEPTIONS))
        self._track.new_episodes()
        return field[self._track.ranked(field, lambda card: 0.0, left=2)[0]] if field else card

    def _evolved(self, start: Card, lines: Sequence[Line], outlook: _Outlook) -> list[Card]:
        """Return the cards of an evolution that are worth a race."""
        seed = self._rng.getrandbits(32)
        evolution = generations(start, lines, self._sample(start), self._track, outlook.boldness, outlook.effort, seed)
        field = [start]
        for generation in islice(evolution, _GENERATIONS):
            field = [generation.mean, generation.fittest, *field]
            if self._is_late():
                break
        return field[:_GENERATIONS]

    def _simplify(self, card: Card) -> None:
        self._say("simplifying the scorecard")
        track = self._track
        card = self._shortened(card)
        if card.lines and not track.is_flawless and not self._is_late():
            field = self._evolved(card, card.lines, _POLISHING)
            track.new_episodes()
            card = self._shortened(self._keep(track.winner(card, field, self._price_of_conditions)))
        sample = self._sample(card)
        ladder = {rounded(card, sample, self._world, one): one for one in [FINEST, *reversed(LADDER)]}
        line_price = self._line_price()

        def price(whole: Card) -> float:
            largest = max(map(abs, whole.points), default=1)
            return line_price * (len(whole.lines) + _DOUBLING_LINES * log2(largest * ladder[whole].bands))

        self.best = track.winner(next(iter(ladder)), list(ladder), price, _CARE)

    def _shortened(self, card: Card) -> Card:
        line_price = self._line_price()
        for _ in range(_MOST_SIMPLIFICATIONS):
            field = list(shorter_cards(card, self._sample(card)))
            winner = self._track.winner(
                card, field, lambda one: line_price * (len(one.lines) + len(one.conditions)), _CARE
            )
            if winner == card:
                break
            card = self._keep(winner)
        return card

    def _line_price(self) -> float:
        """Even where nothing beats random actions, the shorter card wins a tie."""
        return _LINE_PRICE * self._track.stake + 1e-12

    def _price_of_conditions(self, card: Card) -> float:
        return _CONDITION_LINES * self._line_price() * len(card.conditions)

    def _keep(self, card: Card) -> Card:
        self.best = rounded(card, self._sample(card), self._world, FINEST)
        return card

    def _is_late(self) -> bool:
        self.was_hurried = self._budget.elapsed > _IMPROVING_SHARE * self._budget.seconds
        return self.was_hurried

    def _proposer(self, sample: Sample) -> Proposer:
        return Proposer(self._world, sample, self._rng)

    def _sample(self, card: Card) -> Sample:
        if card not in self._samples:
            rng = np.random.default_rng(self._rng.getrandbits(32))
            self._samples[card] = Sample(self._observed(card), self._at_random, len(self._world.actions), rng)
        return self._samples[card]

    def _observed(self, card: Card) -> Values:
        seen: list[Sequence[float]] = []
        episodes = 0
        while len(seen) < _SAMPLED_STEPS or episodes < _SAMPLED_EPISODES:
            seen += self._players.observations(card, self._rng.randrange(1, 2**24))
            episodes += 1
        return np.array(seen, float)
