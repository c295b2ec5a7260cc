"""Plays cards on numbered episodes, on all the cores, and counts the steps."""

from collections.abc import Sequence
from math import inf
from multiprocessing.connection import Connection
from typing import NamedTuple, Self

from asprl.discovery.budget import Budget
from asprl.discovery.continuous.cards import Card, Choose, NumericWorld, Played, chooser
from asprl.discovery.playing.forks import Forks, received
from asprl.records import Episode

_TIES = 5
"""The purpose of an episode's generator that breaks ties."""


class Game(NamedTuple):
    card: Card
    number: int
    """That of the episode."""
    floor: float = -inf
    """The episode is given up if its return falls below this."""


class Players:
    """This process and forks of it. Which of them plays a game changes nothing but the time.

    Several worlds, which have the same numbers and actions, take turns by the episode.
    """

    def __init__(self, worlds: Sequence[NumericWorld], seed: int, budget: Budget) -> None:
        self.steps = 0
        self.highest_reward = -inf
        self._worlds = worlds
        self._seed = seed
        self._forks = Forks(budget)

    def __enter__(self) -> Self:
        self._forks.start_all(self._serve)
        return self

    def __exit__(self, *_: object) -> None:
        self._forks.end()

    def play(self, games: Sequence[Game]) -> list[Played]:
        count = max(1, min(len(self._forks.pipes) + 1, len(games)))
        pipes = self._forks.pipes[: count - 1]
        try:
            for first, pipe in enumerate(pipes, 1):
                pipe.send(games[first::count])
            shares = [self._play_here(games[::count]), *map(received, pipes)]
        except (EOFError, OSError):
            if not pipes:
                raise
            # A fork was killed, or the world raised an error there. Here that error reaches the user.
            self._forks.end()
            return self.play(games)
        return [self._counted(shares[place % count][place // count]) for place in range(len(games))]

    def observations(self, card: Card, number: int) -> list[Sequence[float]]:
        """Return what a card observes in an episode."""
        seen: list[Sequence[float]] = []
        game = Game(card, number)
        choose = self._chooser(game)

        def noting(observed: Sequence[float]) -> int:
            seen.append(observed)
            return choose(observed)

        self._counted(self._episode(game, noting))
        return seen

    def _counted(self, played: Played) -> Played:
        self.steps += played.steps
        self.highest_reward = max(self.highest_reward, played.highest_reward)
        return played

    def _play_here(self, games: Sequence[Game]) -> list[Played]:
        return [self._episode(game, self._chooser(game)) for game in games]

    def _chooser(self, game: Game) -> Choose:
        return chooser(game.card, len(self._worlds[0].actions), Episode(self._seed, game.number).random(_TIES))

    def _episode(self, game: Game, choose: Choose) -> Played:
        world = self._worlds[game.number % len(self._worlds)]
        return world.play(Episode(self._seed, game.number), choose, game.card.widths, game.floor)

    def _serve(self, pipe: Connection) -> None:
        """Answer until the parent is gone."""
        while True:
            pipe.send(self._play_here(pipe.recv()))
