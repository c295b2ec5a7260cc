"""Turns trials into lessons that a scorecard can be fitted to, however much of their returns is luck.

Each two options of a trial are a duel, and its stake is the difference of their returns. The fit then favours the
action with the higher mean return, even if it loses more often: a cheap refill that now and then averts a dear loss.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from asprl.discovery.scorecards.advice import Advice, Lessons
from asprl.discovery.stepping.trials import Trial
from asprl.discovery.stepping.worlds import SteppedStage
from asprl.records import State

_USUAL_DUELS = 1500
"""With so many duels, the price of a short line is a little more than luck can earn it."""
_MOST_WEIGHT = 4.0
"""Beyond this, a line would be worth its price and yet too slight to read."""
_NEGLIGIBLE = 1e-9


def lessons_of(stages: Sequence[SteppedStage], trials: Sequence[Sequence[Trial]]) -> Lessons | None:
    """`trials` has those of each stage. The fewer they are, the less the lessons weigh against a line's price.

    Return None if no action made any difference.
    """
    tallies: dict[SteppedStage, dict[tuple[State, int, int], list[float]]] = {}
    total = 0.0
    squares = 0.0
    for stage, own in zip(stages, trials, strict=True):
        for state, options, returns in own:
            for (one, ours), (other, theirs) in combinations(zip(options, returns, strict=True), 2):
                stake = abs(ours - theirs)
                if stake > _NEGLIGIBLE:
                    tallies.setdefault(stage, {}).setdefault((state, one, other), [0.0, 0.0])[theirs > ours] += stake
                    total += stake
                    squares += stake**2 * len(options) / 2  # The duels of a trial share their rollouts.
    if not tallies:
        return None
    weight = min(_MOST_WEIGHT, total**2 / squares / _USUAL_DUELS)
    return Lessons([_advice(stage, tally, weight * len(tallies) / total) for stage, tally in tallies.items()])


def _advice(stage: SteppedStage, tally: dict[tuple[State, int, int], list[float]], scale: float) -> Advice:
    states = stage.simulation.showing([state for state, _, _ in tally])
    options = np.array([duel[1:] for duel in tally]).T
    wins = np.array(list(tally.values())).T
    stakes = wins.sum(axis=0)
    return Advice(stage, states, options, np.ones(options.shape, bool), wins / stakes, stakes * scale)
