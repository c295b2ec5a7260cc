"""The search for a scorecard where steps are dear: try actions, fit lines to the trials, and let a match decide."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from math import ceil
from typing import TypeVar

import numpy as np

from asprl.discovery.budget import Budget
from asprl.discovery.playing.forks import shared_out
from asprl.discovery.scorecards.advice import tables_of
from asprl.discovery.scorecards.drafts import Draft, DraftSubject
from asprl.discovery.scorecards.fitting import Fit
from asprl.discovery.scorecards.growing import Grower
from asprl.discovery.scorecards.lines import Scorecard, ScoreLine
from asprl.discovery.scorecards.model import Knowledge
from asprl.discovery.scorecards.search import Workload
from asprl.discovery.scorecards.words import Lexicon
from asprl.discovery.stepping.duels import Duels
from asprl.discovery.stepping.matches import Verdict, heat_of, verdict_of
from asprl.discovery.stepping.polishing import Polisher, finely_fitted
from asprl.discovery.stepping.runner import UnfaithfulCopy
from asprl.discovery.stepping.spreading import spreading_lines
from asprl.discovery.stepping.trials import Trial, TrialStyle, trials_of
from asprl.discovery.stepping.worlds import SteppedStage, SteppedWorlds
from asprl.errors import counted

T = TypeVar("T")
Trials = list[list[Trial]]
"""Those of each stage."""

_SIGHTS = (6, 24, 96, 384)
"""How far rollouts look ahead. Near sight has less noise, and far sight finds late rewards."""
_ROUND_STEPS = (6_000, 10_000, 16_000, 24_000)
"""For the trials of the first rounds, and then of the others. A slow world gets a first scorecard early."""
_REFINING_STEPS = (50_000, 120_000, 240_000)
"""For the last rounds, which are at the sight that has done best."""
_LEAST_REFINING_SIGHT = 12
"""Where a match cannot tell two sights apart, the further is the less biased, and long rounds can bear its noise."""
_EXPLORING_HEAT = 0.2
_WANDERING = 0.3
_FAITHFUL_HEAT = 0.15
"""Where no scorecard is right in all states, the points should suit those that the best one itself meets."""
_MOST_MATCH_STEPS = 12_000
_TIME_FOR_ROUNDS = 0.7
"""No round is begun after this share of the time."""
_REMEMBERED_ROUNDS = 5
_PATIENCE = 2
"""Rounds without progress, after which a sight has no more to give."""
_PROGRESS = 0.01
"""Of the gain over random actions."""
_PRECISE = 0.007
"""A match is taken at its word if its standard error is below this share of that gain."""
_ALIKE = 0.0005
"""Below this share, its two sides make much the same choices."""
_TOLERANCES = (0.005, 0.001)
"""What a plainer scorecard may lose on the trials, as a share of that gain."""
_NOISY_TOLERANCE = 0.002
"""Likewise, on what the fit expects of the trials."""
_REGROWTHS = 4
_PIECE_STEPS = 15_000
"""Work is cut into pieces of at most this size, however many cores there are to take them."""
_LEAST_PIECES = 2
_USUAL_POINTS = 30


@dataclass(eq=False)
class _Series:
    """The rounds at one sight."""

    style: TrialStyle
    explorer: Scorecard
    """The latest fit, which plays the next trials even if it has lost its match."""
    rounds: list[Trials] = field(default_factory=list)
    is_settled: bool = False
    """Whether a precise match has shown that the last round brought no progress."""
    is_noisy: bool = False
    """Whether luck has a say in the duels, and the last fit still made other choices than the best so far."""

    def trials(self) -> Trials:
        """The oldest are left out, as they judge actions by what a much worse scorecard did next."""
        latest = self.rounds[-_REMEMBERED_ROUNDS:]
        return [[trial for own in of_stage for trial in own] for of_stage in zip(*latest, strict=True)]


class SteppedSearch:
    """It can be stopped on any line, and `best` is then the best scorecard so far."""

    def __init__(self, knowledge: Knowledge, seed: int, workload: Workload, say: Callable[[str], None]) -> None:
        self.best = knowledge.scorecard
        self.stages: Sequence[SteppedStage] = []
        self.lexicon = Lexicon(tables_of([]), (), set(), ())
        self.ran_out_of_time = False
        """Whether it left out rounds, so as to have time for simplifying."""
        self._knowledge = knowledge
        self._say = say
        self._workload = workload
        self._worlds: SteppedWorlds | None = None
        self._rng = np.random.default_rng(seed)
        self._budget = Budget()
        self._offered: Scorecard = {}
        """Lines that every fit tries."""
        self._round = 0
        self._gain = 0.0
        """What the best scorecard earns more than the first."""
        self._leading: _Series | None = None
        """That which the best scorecard came from."""

    @property
    def steps(self) -> int:
        return self._worlds.steps if self._worlds else 0

    def run(self, worlds: SteppedWorlds, budget: Budget | None = None) -> None:
        """Forks share the work among the budget's cores."""
        self._budget = budget or self._budget
        self._worlds = worlds
        self.stages = worlds.stages
        self.lexicon = worlds.lexicon(self._knowledge.given)
        self._offered = dict.fromkeys(spreading_lines(self.lexicon), 0)
        grower = self._grower(self.lexicon)
        self._say("trying actions")
        for sight in _SIGHTS:
            series = _Series(TrialStyle(sight, _EXPLORING_HEAT), self.best if self._leading else _enlarged(self.best))
            self._explore(series, grower)
            sees_all = all(stage.length < 1.5 * sight for stage in self.stages)
            if sees_all or self._leading not in (None, series):
                break
        refining = self._refine(self._leading or series, grower)
        if self._leading:
            self._polish(refining if refining.rounds else self._leading, grower)

    def _explore(self, series: _Series, grower: Grower) -> None:
        """Play rounds until they bring no more progress."""
        stalls = 0
        while stalls < _PATIENCE and self._round < max(1, self._workload.rounds - len(_REFINING_STEPS)):
            steps = _ROUND_STEPS[min(self._round, len(_ROUND_STEPS) - 1)]
            is_progress = self._play_round(series, grower, steps, self._leading is series)
            stalls = 0 if is_progress or self._round < len(_ROUND_STEPS) - 1 else stalls + 1
            if (series.is_settled and stalls) or self.ran_out_of_time:
                return

    def _refine(self, explored: _Series, grower: Grower) -> _Series:
        """Play ever longer rounds, for what is too slight or too rare for a match to show."""
        style = explored.style._replace(heat=0.0)
        further = style._replace(sight=max(style.sight, _LEAST_REFINING_SIGHT))
        style = style._replace(wandering=_WANDERING) if explored.is_settled else further
        series = _Series(style, self.best if self._leading else explored.explorer, is_noisy=explored.is_noisy)
        for steps in _REFINING_STEPS:
            was_noisy = series.is_noisy
            if was_noisy and self._leading:
                series.style = further._replace(walking_heat=_FAITHFUL_HEAT)
                series.explorer = self.best
            self._play_round(series, grower, steps, self._leading is not None)
            if series.is_settled and not series.is_noisy:
                series.is_noisy = was_noisy and len(series.rounds) > 1  # Two fits that share trials agree easily.
                break
        return series

    def _play_round(self, series: _Series, grower: Grower, steps: int, is_trusted: bool) -> bool:
        """Return whether it brought progress.

        A fit `is_trusted` if it rests on more trials than the best so far. It then gets the benefit of the doubt.
        """
        self.ran_out_of_time |= self._round > 0 and self._budget.elapsed > _TIME_FOR_ROUNDS * self._budget.seconds
        if self.ran_out_of_time or self._round == self._workload.rounds:
            return False
        self._round += 1
        series.rounds.append(self._trials(series, steps))
        duels = Duels(self.stages, series.trials())
        if not duels:
            series.is_settled = True
            series.is_noisy = False
            return False
        series.explorer = grower.grown(duels.lessons(), {**self._offered, **series.explorer})
        holder, lead, error = self._match(series.explorer, min(steps // 2, _MOST_MATCH_STEPS))
        is_precise = error <= _PRECISE * self._gain
        is_progress = lead > max(2 * error, _PROGRESS * self._gain)
        series.is_settled = is_precise and not is_progress
        series.is_noisy = error > _ALIKE * self._gain and not duels.are_certain
        is_in_doubt = series.is_noisy or not is_precise
        is_better = lead >= -2 * error * is_in_doubt if is_trusted else lead > 1.5 * error
        if is_better:
            self.best = series.explorer
            self._leading = series
            self._gain += lead
        lines = counted(len(self.best), "line")
        self._say(f"round {self._round}; with {lines}, episodes return {holder + is_better * lead:.4g}")
        return is_progress

    def _polish(self, series: _Series, grower: Grower) -> None:
        """Take the first of the plainer scorecards that a match finds as good."""
        self._say("simplifying the scorecard")
        duels = Duels(self.stages, series.trials())
        errors_forgiven = 0 if duels.are_certain else 2 if series.is_noisy else 1
        for plainer in self._plainer(series, duels, grower) if duels else ():
            if plainer == self.best:
                return
            _, lead, error = self._match(plainer, _MOST_MATCH_STEPS * (1 + duels.are_certain))
            if lead >= -errors_forgiven * error:
                self.best = plainer
                return

    def _plainer(self, series: _Series, duels: Duels, grower: Grower) -> Iterator[Scorecard]:
        """Yield scorecards that do about as well on the trials as the best, the plainest first."""
        lessons = duels.lessons()
        if series.is_noisy:
            fine = finely_fitted(lessons, self.best)
            polisher = Polisher(self.stages, series.trials(), fine, partial(finely_fitted, lessons), are_noisy=True)
            yield polisher.polished(fine, _NOISY_TOLERANCE, grower.plainer)
            return
        polisher = Polisher(self.stages, series.trials(), self.best, lambda one: Fit(lessons, one).scorecard())
        if duels.are_certain:
            # Many scorecards then do equally well. In a larger world, factors can outgrow the other lines.
            lexicon = copy(self.lexicon)
            lexicon.factors = []
            plain_grower = self._grower(lexicon)
            regrown: Scorecard = {line: points for line, points in self.best.items() if line.name}
            for _ in range(_REGROWTHS):
                regrown = plain_grower.grown(lessons, regrown)
                if polisher.loss(regrown) <= _TOLERANCES[-1]:
                    yield polisher.polished(regrown, _TOLERANCES[-1], plain_grower.plainer)
                    break
        for tolerance in _TOLERANCES[duels.are_certain :]:
            yield polisher.polished(self.best, tolerance, grower.plainer)

    def _grower(self, lexicon: Lexicon) -> Grower:
        # In a larger world, "wait: +1 for each running machine" would outgrow the points of any one repair.
        takes_objects = any(action.arity for action in lexicon.actions)
        subjects = [
            DraftSubject(lexicon.types_of(one), partial(ScoreLine, one), sums=one.arity > 0 or not takes_objects)
            for one in lexicon.actions
        ]
        return Grower(lexicon, [Draft(subject, (), subject.types) for subject in subjects], self._rng, self._budget)

    def _trials(self, series: _Series, steps: int) -> Trials:
        try:
            pieces = self._shared(lambda stage, *rest: trials_of(stage, series.explorer, series.style, *rest), steps)
        except UnfaithfulCopy:
            self._say("a copy of the world went its own way, so episodes are replayed from now on")
            for stage in self.stages:
                stage.simulation.runner.give_up_copies()
            return self._trials(series, steps)
        return [[trial for piece in own for trial in piece] for own in pieces]

    def _match(self, challenger: Scorecard, steps: int) -> Verdict:
        heats = self._shared(lambda stage, *rest: heat_of(stage, self.best, challenger, *rest), steps)
        for stage, own in zip(self.stages, heats, strict=True):
            stage.length = float(np.mean([heat.length for heat in own]))
        return verdict_of([heat for own in heats for heat in own])

    def _shared(self, work: Callable[[SteppedStage, int, int], T], steps: int) -> list[list[T]]:
        """Do some work in pieces, each with its steps and its seed. Return the results by stage."""
        each = ceil(max(_LEAST_PIECES, steps / _PIECE_STEPS) / len(self.stages))
        stages = [stage for stage in self.stages for _ in range(each)]
        share = ceil(self._workload.effort * steps / len(stages))
        pieces = list(zip(stages, self._rng.integers(2**62, size=len(stages)).tolist(), strict=True))
        budget = self._budget if self._worlds and self._worlds.forkable else Budget()
        results = shared_out(lambda piece: work(piece[0], share, piece[1]), pieces, budget)
        return [results[first : first + each] for first in range(0, len(results), each)]


def _enlarged(scorecard: Scorecard) -> Scorecard:
    """Scale up a user's small points, which would else be lost in the randomness of rollouts."""
    factor = max(1, _USUAL_POINTS // max([1, *map(abs, scorecard.values())]))
    return {line: points * factor for line, points in scorecard.items()}
