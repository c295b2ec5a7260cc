"""A race of two scorecards, on the same whole episodes. No copy of the world has any part in it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asprl.discovery.scorecards.lines import Scorecard
from asprl.discovery.scorecards.playing import Playout
from asprl.discovery.stepping.simulation import SETUP_STEPS, is_over
from asprl.discovery.stepping.worlds import SteppedStage
from asprl.mdp import Values

_FIRST_EPISODES = 100
"""A new scorecard may make episodes far longer, so no more than this are begun before that is known."""


class Heat(NamedTuple):
    """The part of a match that is played in one problem, by one process."""

    returns: Values
    """A row for each side."""
    length: float


class Verdict(NamedTuple):
    holder: float
    """Its mean return."""
    lead: float
    """How much more the challenger earns."""
    error: float
    """The standard error of the lead."""


def heat_of(stage: SteppedStage, holder: Scorecard, challenger: Scorecard, steps: int, seed: int) -> Heat:
    """Play both for about so many steps in all."""
    rng = np.random.default_rng(seed)
    simulation = stage.simulation
    lines = list(dict.fromkeys([*holder, *challenger]))
    points = np.array([[side.get(line, 0) for line in lines] for side in (holder, challenger)], float).T
    first = simulation.work
    parts = []
    for episodes in simulation.batches(steps, max(2 * (SETUP_STEPS + stage.length), steps / _FIRST_EPISODES)):
        luck = np.tile(np.arange(episodes), 2)
        play = Playout(stage, lines, points.repeat(episodes, axis=1), luck, rng, heat=0.0)
        states = simulation.begin(rng.integers(2**60, size=episodes)[luck].tolist())
        totals = np.zeros(len(luck))
        for _ in range(simulation.horizon):
            picks = play.pick(states, play.scores(states))
            states, rewards = simulation.step(simulation.choose(states, picks), rng, luck)
            totals += rewards
            if is_over(states):
                break
        parts.append(totals.reshape(2, episodes))
    returns = np.hstack(parts)
    return Heat(returns, max(1.0, (simulation.work - first) / returns.size - SETUP_STEPS))


def verdict_of(heats: Sequence[Heat]) -> Verdict:
    leads = [heat.returns[1] - heat.returns[0] for heat in heats]
    variance = sum([lead.var(ddof=1) / len(lead) for lead in leads])
    holder = np.mean([heat.returns[0].mean() for heat in heats])
    return Verdict(float(holder), float(np.mean([lead.mean() for lead in leads])), float(variance**0.5 / len(heats)))
