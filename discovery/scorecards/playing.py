"""Plays scorecards in a simulation, thousands of episodes at a time."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from asprl.discovery.budget import Budget
from asprl.discovery.examples.graphs import bit_sets
from asprl.discovery.language.facts import readings
from asprl.discovery.language.relations import Predicate, Relation, closure
from asprl.discovery.language.tables import Table, Tables
from asprl.discovery.playing.forks import shared_out
from asprl.discovery.problems import fixed_atoms
from asprl.discovery.scorecards.lines import POINTS_PER_LOGIT, Scorecard, ScoreLine, flags_of, numbered, portions_of
from asprl.mdp import Indices, Values
from asprl.simulation import Simulation, States

T = TypeVar("T")
Scores: TypeAlias = NDArray[np.float32]
BARRED = np.float32(-1e30)
"""The score of an action that is not offered."""
_TIE_BREAK = np.float32(0.5)
"""Chance adds less than this to a score, and so decides only between equals."""


class Stage:
    """A simulation, with its facts and actions as the rule language reads them."""

    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation
        self.steps = 0
        """How many steps of one state have been simulated."""
        self.numbers = numbered(simulation.actions)
        self.fixed: dict[Predicate, list[Any]] = {action: list(rows) for action, rows in self.numbers.items()}
        for predicate, row in fixed_atoms(simulation.fixed, simulation.constants):
            self.fixed.setdefault(predicate, []).append(row)

    def step(self, states: States, rng: np.random.Generator, luck: Indices) -> tuple[States, Values]:
        self.steps += len(luck)
        return self.simulation.step(states, rng, luck)

    def fixed_tables(self, everywhere: int) -> dict[Predicate, Table]:
        return {predicate: dict.fromkeys(rows, everywhere) for predicate, rows in self.fixed.items()}

    def changing_tables(self, states: States) -> dict[Predicate, Table]:
        facts, truth = self.simulation.facts(states)
        tables: dict[Predicate, Table] = {}
        for fact, bits in zip(facts, bit_sets(truth), strict=True):
            for predicate, row in readings(fact, self.simulation.constants):
                table = tables.setdefault(predicate, {})
                if bits:
                    table[row] = bits
        return tables


def on_each(stages: Sequence[Stage], work: Callable[[int], T], budget: Budget) -> list[T]:
    """Do some work for the place of each stage, on all the cores. The steps that forks take are counted here too."""
    found = shared_out(lambda place: (work(place), stages[place].steps), range(len(stages)), budget)
    for stage, (_, steps) in zip(stages, found, strict=True):
        stage.steps = steps
    return [result for result, _ in found]


class _SuccessiveTables(Tables):
    """The tables of a batch from step to step. What is made of fixed facts alone is worked out once."""

    def __init__(self, stage: Stage, count: int) -> None:
        everywhere = (1 << count) - 1
        self._fixed = stage.fixed_tables(everywhere)
        super().__init__(self._fixed, everywhere)
        self._lasting = Tables(self._fixed, everywhere)
        self._is_fixed: dict[Relation, bool] = {}

    def show(self, changing: dict[Predicate, Table]) -> None:
        self.facts = self._fixed | changing
        self.cache = {}

    def remembered(self, relation: Relation, key: Hashable, compute: Callable[[], T]) -> T:
        if self._lasts(relation):
            return self._lasting.remembered(relation, key, compute)
        return super().remembered(relation, key, compute)

    def _lasts(self, relation: Relation) -> bool:
        if relation not in self._is_fixed:
            is_fact = isinstance(relation, Predicate)
            self._is_fixed[relation] = relation in self._fixed if is_fact else all(map(self._lasts, relation.parts()))
        return self._is_fixed[relation]


class Playout:
    """Episodes side by side. Those with the same number in `luck` meet the same chances, and break ties alike.

    `points` has a row for each line, and a column for each episode or one for all. With `heat`, actions are drawn
    by their points, the more evenly the hotter. Without, the scorecard acts just as its program would.
    """

    def __init__(
        self,
        stage: Stage,
        lines: Sequence[ScoreLine],
        points: Values,
        luck: Indices,
        rng: np.random.Generator,
        heat: float,
    ) -> None:
        self._stage = stage
        self._simulation = stage.simulation
        self._lines = [(line, own.astype(np.float32)) for line, own in zip(lines, points, strict=True) if own.any()]
        self._reacting = [(line, own) for line, own in self._lines if _reads_choices(line)]
        self._luck = luck
        self._rng = rng
        self._heat = heat
        self._tables = _SuccessiveTables(stage, len(luck))
        count = len(self._simulation.actions)
        self._places = np.arange(count, dtype=np.min_scalar_type(count))[:, None]

    @classmethod
    def of(cls, stage: Stage, scorecard: Scorecard, luck: Indices, rng: np.random.Generator, heat: float) -> "Playout":
        return cls(stage, list(scorecard), np.array(list(scorecard.values()), float)[:, None], luck, rng, heat)

    def scores(self, states: States) -> Scores:
        """Return a row of scores for each action."""
        return self._scores(states, self._lines)

    def _scores(self, states: States, lines: Sequence[tuple[ScoreLine, Scores]]) -> Scores:
        self._tables.show(self._stage.changing_tables(states))
        return self._added(lines)

    def _added(self, lines: Sequence[tuple[ScoreLine, Scores]]) -> Scores:
        scores = np.zeros((len(self._places), len(self._luck)), np.float32)
        for line, points in lines:
            portions = portions_of(line, self._tables, self._stage.numbers)
            worth: dict[tuple[int, int], Scores] = {}
            for (action, times, factor, _), given in zip(portions, flags_of(portions, len(self._luck)), strict=True):
                if (times, factor) not in worth:
                    each = points if line.factor is None else np.trunc(points * factor / line.unit)
                    worth[times, factor] = times * each
                scores[action] += given * worth[times, factor]
        return scores

    def choices(self, states: States) -> Iterator[tuple[Indices, States]]:
        """Make the choices of a time step. Yield the picks of each, with the states after them."""
        scores = self.scores(states)
        scores += self._noise()
        steady = scores - self._added(self._reacting) if self._reacting else scores
        for number in range(self._simulation.choices):
            if number and self._reacting:
                scores = steady + self._scores(states, self._reacting)
            picks = self._best(states, scores)
            states = self._simulation.choose(states, picks)
            yield picks, states
            if picks.min() == len(self._places) - 1:
                return

    def pick(self, states: States, scores: Scores) -> Indices:
        """Return the action that is taken next in each state."""
        return self._best(states, scores + self._noise())

    def _noise(self) -> Scores:
        noise = self._rng.random((len(self._places), self._luck.max() + 1), np.float32)
        if self._heat:
            noise = np.log(-np.log(noise.clip(1e-9))) * np.float32(-self._heat * POINTS_PER_LOGIT)
        else:
            noise *= _TIE_BREAK
        return noise.take(self._luck, axis=1)

    def _best(self, states: States, scores: Scores) -> Indices:
        offered = self._simulation.offered(states)
        if not offered.all():
            scores = scores + np.multiply(~offered, BARRED, dtype=np.float32)
        # Several times as quick as `argmax` along this axis.
        picks: Indices = ((scores == scores.max(axis=0)) * self._places).max(axis=0)
        return picks

    def returns(self, states: States, steps: int, discount: float) -> Values:
        total = np.zeros(len(self._luck))
        for step in range(steps):
            *_, (_, states) = self.choices(states)
            states, rewards = self._stage.step(states, self._rng, self._luck)
            total += discount**step * rewards
        return total


@lru_cache(maxsize=1 << 12)
def _reads_choices(line: ScoreLine) -> bool:
    """Return whether its points can change within a time step."""
    read = closure([literal.relation for literal in line.body])
    return any(isinstance(one, Predicate) and one.pattern.startswith("chosen(") for one in read)


def episode_returns(stage: Stage, lines: Sequence[ScoreLine], points: Values, episodes: int, seed: int) -> Values:
    """Play each row of `points` on the same episodes. Return a row of returns for each."""
    simulation = stage.simulation
    rng = np.random.default_rng(seed)
    luck = np.tile(np.arange(episodes), len(points))
    play = Playout(stage, lines, points.T.repeat(episodes, axis=1), luck, rng, heat=0.0)
    returns = play.returns(simulation.start(len(luck)), simulation.horizon, simulation.discount)
    return returns.reshape(len(points), episodes)
