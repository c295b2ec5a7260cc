"""Real returns decide between cards. All the cards of a race play the same episodes, and the worst leave early."""

from collections.abc import Callable, Sequence
from math import ceil, inf, isclose, sqrt
from typing import TypeAlias

import numpy as np

from asprl.discovery.continuous.cards import Card, Played
from asprl.discovery.continuous.players import Game, Players
from asprl.mdp import Values

Price: TypeAlias = Callable[[Card], float]
"""How much more a card has to return than one that is free."""
_HEAT_STEPS = 100
"""A card's first heat has as many episodes as make about so many steps."""
_HOPELESS = 1.5
"""Times the cost of one of the last winner's poorer episodes."""
_FINALISTS = 3
_FIRST_FINAL_EPISODES = 16
_FIRST_FINAL_STEPS = 3000
_FINAL_STEPS = 12_000
"""A final ends once its leader has played so many steps."""
_FLAWLESS_EPISODES = 144
"""A card that loses no reward in so many episodes cannot be beaten. With fewer, a rare failure is easily missed."""
_FLAWLESS_BATCH = 8
_SURE = 2.0
"""A card that lags by so many standard errors is out."""
_PRECISION = 0.005
"""Of the stake. A difference need not be known better."""
_STAKE_DEVIATIONS = 6
_LEAST_STAKE = 0.25
_HEATS = 1 << 12
"""A race has so many episodes for its heats, and as many for its final."""


class Track:
    """Holds races, and knows how the last winner did."""

    def __init__(self, players: Players) -> None:
        self._players = players
        self._first = 1
        self._played: dict[Game, Played] = {}
        self.returns = np.zeros(1)
        """Those of the last winner, in its final."""
        self.is_flawless = False
        """Whether the last winner seems unable to do better."""
        self._length = 1.0
        self._crown(Card(), _FIRST_FINAL_EPISODES)
        self._crown(Card(), self._first_final_episodes())
        self._chance = self.mean_return

    @property
    def mean_return(self) -> float:
        return float(self.returns.mean())

    @property
    def gain(self) -> float:
        """What the last winner returns more than random actions."""
        return max(0.0, self.mean_return - self._chance)

    @property
    def stake(self) -> float:
        """What losses are measured against. That is the gain, or less if it is large beside the luck of an episode."""
        return min(self.gain, max(_STAKE_DEVIATIONS * float(self.returns.std()), _LEAST_STAKE * self.gain))

    def new_episodes(self) -> int:
        """Let races from now on play other episodes. Return the number of the first."""
        self._first += 2 * _HEATS
        self._played.clear()
        return self._first

    def ranked(self, field: Sequence[Card], price: Price, effort: int = 1, left: int = _FINALISTS) -> list[int]:
        """Return the cards' places in the field, best first.

        After each heat the worse half leaves and the episodes double, until no more than so many are `left`.
        """
        order = list(range(len(field)))
        running = len(field)
        episodes = effort * max(1, round(_HEAT_STEPS / self._length))
        floor = self._floor()
        while running > left:
            cards = [field[place] for place in order[:running]]
            merits = self._returns(cards, 0, episodes, floor).mean(axis=1) - list(map(price, cards))
            order[:running] = [order[place] for place in np.argsort(-merits, kind="stable")]
            running = ceil(running / 2)
            episodes *= 2
        return order

    def winner(self, best: Card, field: Sequence[Card], price: Price, effort: int = 1) -> Card:
        """Heats pick finalists, which then meet `best` on other episodes. In a tie, `best` stays."""
        field = [card for card in dict.fromkeys(field) if card != best]
        cards = [best, *[field[place] for place in self.ranked(field, price, effort)[:_FINALISTS]]]
        episodes = self._first_final_episodes()
        flawless = (card for card in sorted(cards, key=price) if self._stays_flawless(card))
        leader = next(flawless, None)
        self.is_flawless = leader is not None
        if leader is not None:
            self._crown(leader, _FLAWLESS_EPISODES)
            return leader
        while True:
            returns = self._returns(cards, _HEATS, episodes)
            merits = returns.mean(axis=1) - list(map(price, cards))
            first = int(merits.argmax())
            leader = cards[first]
            self._crown(leader, episodes)
            errors = (returns - returns[first]).std(axis=1, ddof=1) / sqrt(episodes)
            is_open = (merits[first] - merits < _SURE * errors) & (errors > _PRECISION * self.stake)
            if not is_open.any() or episodes * self._length >= _FINAL_STEPS or episodes >= _HEATS:
                return leader
            cards = [card for card, stays in zip(cards, is_open, strict=True) if stays or card == leader]
            episodes *= 2

    def _floor(self) -> float:
        """Where every reward is a cost, a heat need not wait for an episode that has long been lost."""
        poor = float(np.quantile(self.returns, 0.1))
        return _HOPELESS * poor if self._players.highest_reward <= 0 and poor < 0 else -inf

    def _stays_flawless(self, card: Card) -> bool:
        counts = range(_FLAWLESS_BATCH, _FLAWLESS_EPISODES + 1, _FLAWLESS_BATCH)
        return all(self._is_flawless(one) for count in counts for one in self._games([card], _HEATS, count)[0])

    def _crown(self, card: Card, episodes: int) -> None:
        [played] = self._games([card], _HEATS, episodes)
        self.returns = np.array([one.total for one in played])
        self._length = sum([one.steps for one in played]) / len(played)

    def _is_flawless(self, played: Played) -> bool:
        """Whether an episode lasted to the limit, and earned at each step the highest reward that was ever seen."""
        highest = self._players.highest_reward
        return played.reached_limit and highest > 0 and isclose(played.total, played.steps * highest)

    def _first_final_episodes(self) -> int:
        return max(_FIRST_FINAL_EPISODES, ceil(_FIRST_FINAL_STEPS / self._length))

    def _returns(self, cards: Sequence[Card], offset: int, episodes: int, floor: float = -inf) -> Values:
        return np.array([[one.total for one in own] for own in self._games(cards, offset, episodes, floor)])

    def _games(self, cards: Sequence[Card], offset: int, episodes: int, floor: float = -inf) -> list[list[Played]]:
        numbers = range(self._first + offset, self._first + offset + min(episodes, _HEATS))
        games = [[Game(card, number, floor) for number in numbers] for card in cards]
        new = [game for own in games for game in own if game not in self._played]
        self._played.update(zip(new, self._players.play(new), strict=True))
        return [[self._played[game] for game in own] for own in games]
