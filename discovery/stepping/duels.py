"""Turns trials into lessons that a scorecard can be fitted to, however much of their returns is luck.

Each two options of a trial are a duel, and its stake is the difference of their returns. The fit then favours the
action with the higher mean return, even if it loses more often: a cheap refill that now and then averts a dear loss.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import TypeAlias

import numpy as np

from asprl.discovery.scorecards.advice import Advice, Lessons
from asprl.discovery.stepping.trials import Trial
from asprl.discovery.stepping.worlds import SteppedStage
from asprl.records import State

_USUAL_DUELS = 1000
"""With so many duels, the price of a short line is a little more than luck can earn it."""
_MOST_WEIGHT = 6.0
"""Beyond this, a line would be worth its price and yet too slight to read."""
_NEGLIGIBLE = 1e-9
_FEW_UPSETS = 0.02

Tally: TypeAlias = dict[tuple[State, int, int], list[float]]
"""For two actions in a state, the stakes that each has won, and the number of their duels."""


class Duels:
    """`trials` has those of each stage. It is false if no action made any difference."""

    def __init__(self, stages: Sequence[SteppedStage], trials: Sequence[Sequence[Trial]]) -> None:
        self._tallies: dict[SteppedStage, Tally] = {}
        self._total = 0.0
        self._squares = 0.0
        for stage, own in zip(stages, trials, strict=True):
            for trial in own:
                self._add(stage, trial)

    def __bool__(self) -> bool:
        return bool(self._tallies)

    @property
    def are_certain(self) -> bool:
        """Whether luck has no say: most duels were repeated, and hardly any went both ways."""
        repeated = [wins for tally in self._tallies.values() for *wins, count in tally.values() if count > 1]
        stakes = sum(map(sum, repeated))
        return stakes > self._total / 2 and sum(map(min, repeated)) < _FEW_UPSETS * stakes

    def lessons(self) -> Lessons:
        """The more of them may be luck, the less the lessons weigh against a line's price."""
        effective = self._total**2 / self._squares
        weight = _MOST_WEIGHT if self.are_certain else min(_MOST_WEIGHT, effective / _USUAL_DUELS)
        scale = weight * len(self._tallies) / self._total
        return Lessons([_advice(stage, tally, scale) for stage, tally in self._tallies.items()])

    def _add(self, stage: SteppedStage, trial: Trial) -> None:
        for (one, ours), (other, theirs) in combinations(zip(trial.options, trial.returns, strict=True), 2):
            stake = abs(ours - theirs)
            if stake > _NEGLIGIBLE:
                entry = self._tallies.setdefault(stage, {}).setdefault((trial.state, one, other), [0.0, 0.0, 0])
                entry[theirs > ours] += stake
                entry[2] += 1
                self._total += stake
                self._squares += stake**2 * len(trial.options) / 2  # The duels of a trial share their rollouts.


def _advice(stage: SteppedStage, tally: Tally, scale: float) -> Advice:
    states = stage.simulation.showing([state for state, _, _ in tally])
    options = np.array([duel[1:] for duel in tally]).T
    wins = np.array(list(tally.values())).T[:2]
    stakes = wins.sum(axis=0)
    return Advice(stage, states, options, np.ones(options.shape, bool), wins / stakes, stakes * scale)
