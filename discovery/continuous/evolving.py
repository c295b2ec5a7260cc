"""An evolution strategy, CMA-ES, tunes the points of some lines on real returns."""

from collections.abc import Iterator, Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np
from cmaes import CMA

from asprl.discovery.continuous.cards import Card, Line
from asprl.discovery.continuous.racing import Track
from asprl.discovery.continuous.samples import Sample
from asprl.mdp import Values

_LEAST_POPULATION = 8
_NEGLIGIBLE = 1e-9


class Generation(NamedTuple):
    mean: Card
    fittest: Card


def generations(
    start: Card, lines: Sequence[Line], sample: Sample, track: Track, boldness: float, effort: int, seed: int
) -> Iterator[Generation]:
    """Yield generations for ever. `lines` include those of `start`.

    At first, a card's scores differ from those of `start` by `boldness` times their size.
    """
    directions = _directions(sample.worth(lines))
    count = directions.shape[1]
    if not count:
        return
    own = start.by_line
    origin = np.array([own.get(line, 0.0) for line in lines]) / (sample.strength(start) or 1.0)
    population = _LEAST_POPULATION + count // 2
    strategy = CMA(np.zeros(count), boldness / sqrt(count), seed=seed, population_size=population)

    def card_at(place: Values) -> Card:
        return Card.of(dict(zip(lines, (origin + directions @ place).tolist(), strict=True)))

    while True:
        places = [strategy.ask() for _ in range(population)]
        cards = list(map(card_at, places))
        track.new_episodes()
        order = track.ranked(cards, lambda card: 0.0, effort, left=population // 4 + 1)
        strategy.tell([(places[place], rank) for rank, place in enumerate(order)])
        yield Generation(card_at(strategy.mean), cards[order[0]])


def _directions(worth: Values) -> Values:
    """Return changes of the points, as columns, that each change the scores by 1 and independently of the others.

    So the numbers' units do not matter, nor that some of them go together.
    """
    flat = worth.reshape(-1, worth.shape[-1])
    sizes = np.sqrt(np.mean(flat**2, axis=0))
    sizes[sizes == 0] = 1
    flat = flat / sizes
    variances, axes = np.linalg.eigh(flat.T @ flat / len(flat))
    matter = variances > _NEGLIGIBLE
    directions: Values = axes[:, matter] / np.sqrt(variances[matter]) / sizes[:, None]
    return directions
