"""Advice where steps are dear: in each of many states, a few actions are tried once, with the same luck."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asprl.discovery.scorecards.lines import POINTS_PER_LOGIT, Scorecard
from asprl.discovery.scorecards.playing import BARRED, Playout, Scores
from asprl.discovery.stepping.runner import MOST_OPEN
from asprl.discovery.stepping.simulation import SETUP_STEPS, is_over, moments_of, without
from asprl.discovery.stepping.worlds import SteppedStage
from asprl.mdp import Flags, Indices, Values
from asprl.records import State
from asprl.simulation import States, side_by_side, taken

MOST_OPTIONS = 4
_LEAST_CHANCE = 0.25
"""Even an action that the scorecard is sure is bad is tried this often."""
_DENSITY = 3.0
"""So many states are tried in a stretch as long as a rollout. More would tell much the same story."""
_AUDITED = 2


class TrialStyle(NamedTuple):
    sight: int
    """How far rollouts look ahead."""
    heat: float
    """Some randomness in rollouts finds rewards that the scorecard misses, but is noise once it misses none."""
    wandering: float = 0.0
    """The share of the walks that take random actions, and so meet states that the scorecard keeps clear of."""
    walking_heat: float = 0.5
    """That of the walks which find the states."""


class Trial(NamedTuple):
    """What came of some actions in a state. Only the differences between the returns mean anything."""

    state: State
    options: tuple[int, ...]
    returns: tuple[float, ...]


def trials_of(stage: SteppedStage, scorecard: Scorecard, style: TrialStyle, steps: int, seed: int) -> list[Trial]:
    """Spend about so many steps."""
    rng = np.random.default_rng(seed)
    depth = min(style.sight, stage.length)
    share = min(1.0, _DENSITY / depth)
    guess = SETUP_STEPS + stage.length * (1 + share * 2 * (SETUP_STEPS + depth))
    trials = []
    for episodes in stage.simulation.batches(steps, guess):
        states, options = _walk(stage, scorecard, episodes, share, style, rng)
        ends = []
        for first in range(0, len(options), MOST_OPEN // MOST_OPTIONS):
            columns = np.arange(len(options))[first : first + MOST_OPEN // MOST_OPTIONS]
            found, end = _tried(stage, scorecard, taken(states, columns), [options[i] for i in columns], style, rng)
            trials += found
            ends += moments_of(end)
        stage.simulation.runner.audit(ends[:: max(1, len(ends) // _AUDITED)][-_AUDITED:])
    return trials


def _walk(
    stage: SteppedStage, scorecard: Scorecard, episodes: int, share: float, style: TrialStyle, rng: np.random.Generator
) -> tuple[States, list[tuple[int, ...]]]:
    """Play some episodes. Return about `share` of the states that leave a doubt, and the options to try in each."""
    simulation = stage.simulation
    luck = np.arange(episodes)
    play = Playout.of(stage, scorecard, luck, rng, style.walking_heat)
    states = simulation.begin(rng.integers(2**60, size=episodes).tolist())
    is_guided = rng.random(episodes) >= style.wandering
    met = []
    options = []
    for _ in range(simulation.horizon):
        scores = play.scores(states)
        doubtful = _doubtful(scores, simulation.offered(states), rng)
        columns = np.flatnonzero((doubtful.sum(axis=0) > 1) & (rng.random(episodes) < share))
        options += [tuple(np.flatnonzero(doubtful[:, column]).tolist()) for column in columns]
        met.append(taken(states, columns))
        simulation.runner.keep(moments_of(met[-1]))
        states, _ = simulation.step(simulation.choose(states, play.pick(states, scores * is_guided)), rng, luck)
        if is_over(states):
            break
    return side_by_side(met), options


def _doubtful(scores: Scores, offered: Flags, rng: np.random.Generator) -> Flags:
    """Choose the favourite and a few other actions, each the likelier the closer it comes to the favourite."""
    logits = np.where(offered, scores, BARRED) / POINTS_PER_LOGIT
    chances = np.exp(logits - logits.max(axis=0)).clip(_LEAST_CHANCE)
    draws = np.where(offered, (1 - rng.random(scores.shape)) / chances, np.inf)
    draws[np.where(chances == 1, draws, np.inf).argmin(axis=0), np.arange(scores.shape[1])] = 0
    doubtful: Flags = (draws <= 1) & (draws.argsort(axis=0).argsort(axis=0) < MOST_OPTIONS)
    return doubtful


def _tried(
    stage: SteppedStage,
    scorecard: Scorecard,
    starts: States,
    options: Sequence[tuple[int, ...]],
    style: TrialStyle,
    rng: np.random.Generator,
) -> tuple[list[Trial], States]:
    """Take each option and let the scorecard play on. Return the trials, and where the rollouts ended."""
    simulation = stage.simulation
    counts = list(map(len, options))
    luck = np.repeat(np.arange(len(options)), counts)
    simulation.work += SETUP_STEPS * len(luck)
    play = Playout.of(stage, scorecard, luck, rng, style.heat)
    states = taken(starts, luck)
    returns: Values = np.zeros(len(luck))
    for step in range(style.sight):
        picks = play.pick(states, play.scores(states)) if step else np.concatenate(options)
        states, rewards = simulation.step(simulation.choose(states, picks), rng, luck)
        returns += (1 - 0.5 / style.sight) ** step * rewards
        if simulation.runner.abilities.shows_all:
            states = _merged(states, luck)
        if is_over(states):
            break
    by_state = zip(moments_of(starts), options, np.split(returns, np.cumsum(counts)[:-1]), strict=True)
    return [Trial(moment.state, tried, tuple(own.tolist())) for moment, tried, own in by_state], states


def _merged(states: States, luck: Indices) -> States:
    """Let the rollouts of a trial that have come to the same state go on as one, and end it once all have."""
    firsts: dict[tuple[int, State], int] = {}
    reached = zip(luck.tolist(), [moment.state for moment in moments_of(states)], strict=True)
    columns = [firsts.setdefault(key, column) for column, key in enumerate(reached)]
    ways = np.bincount([trial for trial, _ in firsts])
    return without(taken(states, np.array(columns)), ways[luck] == 1)
