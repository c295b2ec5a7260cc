"""Advice: what each action is worth in states that a scorecard meets, found by trying it and playing on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asprl.discovery.language.relations import Predicate
from asprl.discovery.language.tables import Table, Tables
from asprl.discovery.scorecards.lines import POINTS_PER_LOGIT, Scorecard, ScoreLine, flags_of, numbered, portions_of
from asprl.discovery.scorecards.playing import BARRED, Playout, Scores, Stage
from asprl.mdp import Flags, Indices, Values
from asprl.simulation import Simulation, States, digests, side_by_side, taken

_WALKS = 96
"""So many episodes are played to find states."""
_PAIRS = 2800
"""States times options, of each problem in each round."""
_MOST_STATES = 500
_SCREENED = 4
"""So many times as many are drawn, since in some worlds most states are past mending or already won."""
_PROBES = 12
_OPTIONS = 20
"""No more actions than this are tried in a state. The scorecard's favourites are the likeliest to be among them."""
_MOST_REPEATS = 48
_COLUMNS = 16_000
"""Larger batches no longer fit the processor's cache."""
_SHARPNESS = 4.0
"""An action that loses as much as the usual one does is this many logits worse than the best."""
_LOYALTY = 0.3
"""The share of the scorecard's own preferences in the advice. It carries on what earlier rounds have found."""


class RolloutStyle(NamedTuple):
    """How advice is gathered."""

    steps: int
    """How far a rollout looks ahead. Near sight has less noise, and far sight finds late rewards."""
    heat: float


class Advice(NamedTuple):
    """For some states of one problem. Each matrix has a row for each option and a column for each state."""

    stage: Stage
    states: States
    options: Indices
    allowed: Flags
    target: Values
    """The chance with which each option should be taken."""
    stakes: Values
    """How much the choice matters in each state. These add up to 1, unless it matters nowhere."""


def advise(stage: Stage, scorecard: Scorecard, outlook: RolloutStyle, steps: int, rng: np.random.Generator) -> Advice:
    """Spend about so many steps of the simulation on rollouts."""
    simulation = stage.simulation
    outlook = outlook._replace(steps=max(2, min(outlook.steps, simulation.horizon)))
    states = _states_met(stage, scorecard, outlook.heat, rng)
    count = states[0].shape[1]
    logits = Playout.of(stage, scorecard, np.arange(count), rng, 0.0).scores(states) / POINTS_PER_LOGIT
    offered = simulation.offered(states)
    appeal = np.where(offered, logits / 2 + rng.gumbel(size=logits.shape), BARRED)
    appeal[-1] = np.inf
    options = np.argsort(-appeal, axis=0, kind="stable")[:_OPTIONS]
    allowed = np.take_along_axis(offered, options, axis=0)
    options = np.where(allowed, options, offered.argmax(axis=0))

    totals = np.zeros(options.shape)
    repeats = 0
    rollouts = 0
    columns = min(_COLUMNS, steps // outlook.steps)
    group = max(1, columns // options.size)
    while repeats < 2 or (repeats < _MOST_REPEATS and rollouts * outlook.steps < steps):
        returns, played = _tried(stage, scorecard, states, options, min(group, _MOST_REPEATS - repeats), outlook, rng)
        totals += returns.sum(axis=1)
        repeats += returns.shape[1]
        rollouts += played
        group = max(1, columns * returns.shape[1] // played)

    regrets = (totals.max(axis=0) - totals) / repeats
    usual = (regrets * allowed).sum(axis=0) / allowed.sum(axis=0)
    # Halfway between the state's own scale and the problem's: small stakes count, but noise is not blown up.
    scale = np.sqrt(usual * usual.mean()) + 1e-9
    own = np.take_along_axis(logits, options, axis=0)
    target = softmax(_LOYALTY * own - _SHARPNESS * regrets / scale, allowed)
    return Advice(stage, states, options, allowed, target, scale / (scale.sum() + 1e-5))


def softmax(logits: Values, allowed: Flags) -> Values:
    barred = np.where(allowed, logits, BARRED)
    raised: Values = np.exp(barred - barred.max(axis=0))
    raised /= raised.sum(axis=0)
    return raised


def _states_met(stage: Stage, scorecard: Scorecard, heat: float, rng: np.random.Generator) -> States:
    """Return distinct states in which there is a choice, some of them partway through the choices of a time step."""
    simulation = stage.simulation
    luck = np.arange(_WALKS)
    play = Playout.of(stage, scorecard, luck, rng, heat)
    states = simulation.start(_WALKS)
    met = []
    for _ in range(simulation.horizon):
        scores = play.scores(states)
        for _ in range(simulation.choices):
            met.append(taken(states, np.flatnonzero(simulation.offered(states).sum(axis=0) > 1)))
            states = simulation.choose(states, play.pick(states, scores))
        states, _ = simulation.step(states, rng, luck)
    states = side_by_side([simulation.start(1), *met])
    _, firsts, visits = np.unique(digests(states), return_index=True, return_counts=True)
    often_first = np.argsort(-np.log(visits) / 2 - rng.gumbel(size=len(visits)))
    wanted = min(_MOST_STATES, _PAIRS // min(_OPTIONS, len(simulation.actions)))
    states = taken(states, firsts[often_first[: _SCREENED * wanted]])
    idle_last = np.argsort(~_has_effect(stage, states, rng), kind="stable")
    return taken(states, idle_last[:wanted])


def _has_effect(stage: Stage, states: States, rng: np.random.Generator) -> Flags:
    """Return in which states some of a few random actions differ in what they lead to."""
    simulation = stage.simulation
    count = states[0].shape[1]
    luck = np.tile(np.arange(count), _PROBES)
    states = taken(states, luck)
    picks = Playout.of(stage, {}, np.arange(len(luck)), rng, 0.0).pick(states, np.zeros((1, 1), np.float32))
    following, _ = _after_last_choice(simulation, states, picks, luck, rng)
    outcomes = digests(following).reshape(_PROBES, count)
    differ: Flags = (outcomes != outcomes[0]).any(axis=0)
    return differ


def _after_last_choice(
    simulation: Simulation, states: States, picks: Indices, luck: Indices, rng: np.random.Generator
) -> tuple[States, Values]:
    """Let the picks be the last choices of their time step, where that is legal, so that their own worth shows."""
    states = simulation.choose(states, picks)
    for _ in range(simulation.choices - 1):
        offered = simulation.offered(states)
        states = simulation.choose(states, len(offered) - 1 - offered[::-1].argmax(axis=0))
    return simulation.step(states, rng, luck)


def _tried(
    stage: Stage,
    scorecard: Scorecard,
    states: States,
    options: Indices,
    repeats: int,
    outlook: RolloutStyle,
    rng: np.random.Generator,
) -> tuple[Values, int]:
    """Return the returns by option, repeat and state, and how many rollouts they took.

    The options of a state share their luck, so those that lead to the same state need only one rollout.
    """
    simulation = stage.simulation
    count = options.shape[1]
    luck = np.tile(np.arange(repeats * count), len(options))
    picks = np.tile(options, repeats).ravel()
    states, rewards = _after_last_choice(simulation, taken(states, luck % count), picks, luck, rng)
    _, firsts, same = np.unique(digests((*states, luck[None])), return_index=True, return_inverse=True)
    discount = simulation.discount * (1 - 1 / outlook.steps)
    play = Playout.of(stage, scorecard, luck[firsts], rng, outlook.heat / 2)
    later = play.returns(taken(states, firsts), outlook.steps - 1, discount)
    return (rewards + discount * later[same]).reshape(len(options), repeats, count), len(firsts)


def tables_of(batches: Sequence[tuple[Stage, States]]) -> Tables:
    """Return one batch with the states of several problems, one after another."""
    facts: dict[Predicate, Table] = {}
    first = 0
    for stage, states in batches:
        count = states[0].shape[1]
        for predicate, own in (stage.fixed_tables((1 << count) - 1) | stage.changing_tables(states)).items():
            table = facts.setdefault(predicate, {})
            for row, bits in own.items():
                table[row] = table.get(row, 0) | bits << first
        first += count
    return Tables(facts, (1 << first) - 1)


class Lessons:
    """The advice for all problems side by side, so that a line is evaluated on all of it at once."""

    def __init__(self, advice: Sequence[Advice]) -> None:
        self.tables = tables_of([(one.stage, one.states) for one in advice])
        actions = list(dict.fromkeys([action for one in advice for action in one.stage.simulation.actions]))
        places = {action: place for place, action in enumerate(actions)}
        self._numbers = numbered(actions)
        height = max([len(one.options) for one in advice])

        def joined(matrices: list[np.ndarray]) -> np.ndarray:
            return np.hstack([np.pad(matrix, [(0, height - len(matrix)), (0, 0)]) for matrix in matrices])

        options = joined([np.array([places[a] for a in one.stage.simulation.actions])[one.options] for one in advice])
        self.allowed: Flags = joined([one.allowed for one in advice])
        self.target: Scores = joined([one.target for one in advice]).astype(np.float32)
        self.stakes: Scores = (np.concatenate([one.stakes for one in advice]) / len(advice)).astype(np.float32)
        count = len(self.stakes)
        self._shape = len(actions), count
        self._cells = options * count + np.arange(count)

    def values(self, line: ScoreLine) -> Scores:
        """Return how often each option gets a line's points, factors included."""
        portions = portions_of(line, self.tables, self._numbers)
        values = np.zeros(self._shape, np.float32)
        for (action, times, factor, _), given in zip(portions, flags_of(portions, len(self.stakes)), strict=True):
            values[action] += given * np.float32(times * factor / line.unit)
        of_options: Scores = values.take(self._cells)
        return of_options
