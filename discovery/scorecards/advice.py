"""Advice: what each action is worth in states that a scorecard meets, found by trying it and playing on."""

from collections.abc import Sequence
from math import prod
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
_PAIRS = 3600
"""States times options, of each problem in each round."""
_MOST_STATES = 800
_SCREENED = 4
"""So many times as many are drawn, since in some worlds most states are past mending or already won."""
_PROBES = 8
_OPTIONS = 20
"""No more actions than this are tried in a state. The scorecard's favourites are the likeliest to be among them."""
_MOST_REPEATS = 48
_COLUMNS = 16_000
"""Larger batches no longer fit the processor's cache."""


class Stride(NamedTuple):
    """How far advice moves away from the scorecard that it was gathered with."""

    sharpness: float
    """An action that loses as much as the usual one does is this many logits worse than the best."""
    loyalty: float
    """The share of the scorecard's own preferences in the advice. It carries on what earlier rounds have found."""
    locality: float
    """At 0 a loss is measured against the usual one of the problem, and at 1 against that of its own state."""
    weight: float
    """What the stakes of a problem add up to. Milder advice has less noise, so smaller gains in the fit count."""


BOLD = Stride(sharpness=4.0, loyalty=0.3, locality=0.5, weight=1.0)
"""It finds rewards that are rarely reached, but takes noise for fact."""
CAREFUL = Stride(sharpness=2.0, loyalty=0.7, locality=0.15, weight=6.0)
"""It is nearly a policy gradient, so that noise cancels over states and rounds."""


class RolloutStyle(NamedTuple):
    """How advice is gathered."""

    steps: int
    """How far a rollout looks ahead. Near sight has less noise, and far sight finds late rewards."""
    heat: float
    stride: Stride = BOLD


class Advice(NamedTuple):
    """For some states of one problem. Each matrix has a row for each option and a column for each state."""

    stage: Stage
    states: States
    options: Indices
    allowed: Flags
    target: Values
    """The chance with which each option should be taken."""
    stakes: Values
    """How much the choice matters in each state."""


def advise(stage: Stage, scorecard: Scorecard, outlook: RolloutStyle, steps: int, rng: np.random.Generator) -> Advice:
    """Spend about so many steps of the simulation on rollouts."""
    simulation = stage.simulation
    outlook = outlook._replace(steps=max(2, min(outlook.steps, simulation.horizon)))
    states, offered, visits = _decisions(stage, scorecard, outlook.heat, rng)
    count = states[0].shape[1]
    logits = Playout.of(stage, scorecard, np.arange(count), rng, 0.0).scores(states) / POINTS_PER_LOGIT
    appeal = np.where(offered, logits / 2 + rng.gumbel(size=logits.shape), BARRED)
    appeal[-1, offered[-1]] = np.inf
    options = np.argsort(-appeal, axis=0, kind="stable")[: _most_options(offered)]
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
    stride = outlook.stride
    scale = usual**stride.locality * usual.mean() ** (1 - stride.locality) + 1e-9
    own = np.take_along_axis(logits, options, axis=0)
    target = softmax(stride.loyalty * own - stride.sharpness * regrets / scale, allowed)
    stakes = scale * np.sqrt(visits)
    return Advice(stage, states, options, allowed, target, stride.weight * stakes / (stakes.sum() + 1e-5))


def softmax(logits: Values, allowed: Flags) -> Values:
    barred = np.where(allowed, logits, BARRED)
    raised: Values = np.exp(barred - barred.max(axis=0))
    raised /= raised.sum(axis=0)
    return raised


def _decisions(
    stage: Stage, scorecard: Scorecard, heat: float, rng: np.random.Generator
) -> tuple[States, Flags, Values]:
    """Return states to advise on, the actions to choose among in each, and how often each was met."""
    states, visits = _states_met(stage, scorecard, heat, rng)
    rivals = _rivals(stage.simulation, states, rng)
    wanted = min(_MOST_STATES, _PAIRS // _most_options(rivals))
    drawn = np.argsort(-np.log(visits) / 2 - rng.gumbel(size=len(visits)))[: _SCREENED * wanted]
    idle_last = np.argsort(~_has_effect(stage, taken(states, drawn), rivals[:, drawn], rng), kind="stable")
    kept = drawn[idle_last[:wanted]]
    return taken(states, kept), rivals[:, kept], visits[kept]


def _most_options(offered: Flags) -> int:
    return int(min(_OPTIONS, offered.sum(axis=0).max()))


def _rivals(simulation: Simulation, states: States, rng: np.random.Generator) -> Flags:
    """Return for each state a random action, those that it rules out, and the choice of nothing more.

    Actions that can be taken side by side do not compete, so a scorecard need not rank them.
    """
    offered = simulation.offered(states)
    if simulation.choices == 1:
        return offered
    appeal = offered * (2 + rng.random(offered.shape))
    appeal[-1] = offered[-1]
    rivals = offered & ~simulation.offered(simulation.choose(states, appeal.argmax(axis=0)))
    rivals[-1] = offered[-1]
    return rivals


def _states_met(stage: Stage, scorecard: Scorecard, heat: float, rng: np.random.Generator) -> tuple[States, Values]:
    """Return distinct states in which there is a choice, each before the last choice of its time step."""
    simulation = stage.simulation
    luck = np.arange(_WALKS)
    play = Playout.of(stage, scorecard, luck, rng, heat)
    states = simulation.start(_WALKS)
    met = []
    for _ in range(simulation.horizon):
        picks, chosen = zip(*play.choices(states), strict=True)
        before_last = _all_but_one(simulation, states, np.array(picks), rng)
        met.append(taken(before_last, np.flatnonzero(simulation.offered(before_last).sum(axis=0) > 1)))
        states, _ = stage.step(chosen[-1], rng, luck)
    states = side_by_side([simulation.start(1), *met])
    _, firsts, visits = np.unique(digests(states), return_index=True, return_counts=True)
    return taken(states, firsts), visits.astype(float)


def _all_but_one(simulation: Simulation, states: States, picks: Indices, rng: np.random.Generator) -> States:
    """Return the states once all but one of the picks, which have a row for each choice, have been made again.

    Each option is then judged beside the other actions of its time step.
    """
    stop = len(simulation.actions) - 1
    columns = np.arange(picks.shape[1])
    made = np.minimum((picks != stop).sum(axis=0) + 1, len(picks))
    left_out = rng.integers(made)
    for number, row in enumerate(picks if simulation.choices > 1 else ()):
        is_made = (row != stop) & (left_out != number) & simulation.offered(states)[row, columns]
        both = side_by_side([states, simulation.choose(states, np.where(is_made, row, stop))])
        states = taken(both, columns + is_made * len(columns))
    return states


def _has_effect(stage: Stage, states: States, offered: Flags, rng: np.random.Generator) -> Flags:
    """Return in which states some of a few random actions differ in what they lead to."""
    count = states[0].shape[1]
    luck = np.tile(np.arange(count), _PROBES)
    states = taken(states, luck)
    picks = (np.tile(offered, _PROBES) * (1 + rng.random((len(offered), len(luck)), np.float32))).argmax(axis=0)
    following, _ = _after_last_choice(stage, states, picks, luck, rng)
    outcomes = digests(following).reshape(_PROBES, count)
    differ: Flags = (outcomes != outcomes[0]).any(axis=0)
    return differ


def _after_last_choice(
    stage: Stage, states: States, picks: Indices, luck: Indices, rng: np.random.Generator
) -> tuple[States, Values]:
    """Let the picks be the last choices of their time step, where that is legal, so that their own worth shows."""
    simulation = stage.simulation
    states = simulation.choose(states, picks)
    for _ in range(simulation.choices - 1):
        offered = simulation.offered(states)
        if offered[-1].all():
            break
        states = simulation.choose(states, len(offered) - 1 - offered[::-1].argmax(axis=0))
    return stage.step(states, rng, luck)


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
    states, rewards = _after_last_choice(stage, taken(states, luck % count), picks, luck, rng)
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
        self.numbers = numbered(actions)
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

    def by_action(self, of_options: Values) -> Values:
        """Return the same numbers with a row for each action."""
        sums = np.bincount(self._cells.ravel(), of_options.ravel(), prod(self._shape))
        return sums.reshape(self._shape).astype(float)

    def values(self, line: ScoreLine) -> Scores:
        """Return how often each option gets a line's points, factors included."""
        portions = portions_of(line, self.tables, self.numbers)
        values = np.zeros(self._shape, np.float32)
        for (action, times, factor, _), given in zip(portions, flags_of(portions, len(self.stakes)), strict=True):
            values[action] += given * np.float32(times * factor / line.unit)
        of_options: Scores = values.take(self._cells)
        return of_options
