"""The search for a scorecard where steps are dear: try actions, fit lines to the trials, and let a match decide."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from asprl.discovery.budget import Budget
from asprl.discovery.playing.forks import shared_out
from asprl.discovery.scorecards.advice import tables_of
from asprl.discovery.scorecards.drafts import Draft, DraftSubject
from asprl.discovery.scorecards.growing import Grower
from asprl.discovery.scorecards.lines import Scorecard, ScoreLine
from asprl.discovery.scorecards.model import Knowledge
from asprl.discovery.scorecards.search import Workload
from asprl.discovery.scorecards.words import Lexicon
from asprl.discovery.stepping.duels import lessons_of
from asprl.discovery.stepping.matches import Verdict, heat_of, verdict_of
from asprl.discovery.stepping.polishing import Polisher
from asprl.discovery.stepping.runner import UnfaithfulCopy
from asprl.discovery.stepping.trials import Trial, trials_of
from asprl.discovery.stepping.worlds import SteppedStage, SteppedWorlds
from asprl.errors import counted

T = TypeVar("T")
Trials = list[list[Trial]]
"""Those of each stage."""

_SIGHTS = (8, 32, 128, 512)
"""How far rollouts look ahead. Near sight has less noise, and far sight finds late rewards."""
_ROUND_STEPS = (5_000, 8_000, 13_000, 20_000, 30_000)
"""For the trials of the first rounds, and then of all others. A slow world gets a first scorecard early."""
_MATCH_SHARE = 0.5
"""Of a round's steps, so many more go to its match."""
_TIME_FOR_ROUNDS = 0.7
"""No round is begun after this share of the time."""
_REMEMBERED_ROUNDS = 4
_PATIENCE = 2
"""Rounds without progress, after which a sight has no more to give."""
_PROGRESS = 0.01
"""Of the gain over random actions."""
_TOLERANCES = (0.01, 0.0)
_PIECES = 4
"""The work of a round is cut into at least so many pieces, however many cores there are to take them."""
_USUAL_POINTS = 30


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
        self._round = 0
        self._gain = 0.0
        """What the best scorecard earns more than the first."""
        self._evidence: Trials = []
        """The trials that the best scorecard was fitted to."""

    @property
    def steps(self) -> int:
        return self._worlds.steps if self._worlds else 0

    def run(self, worlds: SteppedWorlds, budget: Budget | None = None) -> None:
        """Forks share the work among the budget's cores."""
        self._budget = budget or self._budget
        self._worlds = worlds
        self.stages = worlds.stages
        self.lexicon = worlds.lexicon(self._knowledge.given)
        subjects = [DraftSubject(self.lexicon.types_of(one), partial(ScoreLine, one)) for one in self.lexicon.actions]
        grower = Grower(self.lexicon, [Draft(one, (), one.types) for one in subjects], self._rng, self._budget)
        self._say("trying actions")
        for sight in _SIGHTS:
            has_improved = self._improve(grower, sight)
            sees_all = all(stage.length < 1.5 * sight for stage in self.stages)
            if sees_all or (self.best and not has_improved and sight > _SIGHTS[0]):
                break
        if self._evidence:
            self._polish(grower)

    def _improve(self, grower: Grower, sight: int) -> bool:
        """Play rounds until they bring no more progress. Return whether any did."""
        explorer = _enlarged(self.best) if self.best is self._knowledge.scorecard else self.best
        rounds: list[Trials] = []
        has_won = False
        has_improved = False
        stalls = 0
        while stalls < _PATIENCE and self._round < self._workload.rounds:
            if self._round and self._budget.elapsed > _TIME_FOR_ROUNDS * self._budget.seconds:
                self.ran_out_of_time = True
                break
            self._round += 1
            rounds = [*rounds, self._trials(explorer, sight)][-_REMEMBERED_ROUNDS:]
            trials = [[trial for own in of_stage for trial in own] for of_stage in zip(*rounds, strict=True)]
            lessons = lessons_of(self.stages, trials)
            if lessons is None:
                break
            explorer = grower.grown(lessons, explorer)
            holder, lead, error = self._match(explorer)
            # Of two fits at one sight, the later rests on more trials, and so gets the benefit of the doubt.
            is_better = lead >= -error if has_won else lead > error
            is_progress = lead > max(2 * error, _PROGRESS * self._gain)
            if is_better:
                self.best = explorer
                self._evidence = trials
                self._gain += lead
            has_won |= is_better
            has_improved |= is_progress
            stalls = 0 if is_progress or self._round < len(_ROUND_STEPS) - 1 else stalls + 1
            lines = counted(len(self.best), "line")
            self._say(f"round {self._round}; with {lines}, episodes return {holder + is_better * lead:.4g}")
        return has_improved

    def _polish(self, grower: Grower) -> None:
        self._say("simplifying the scorecard")
        polisher = Polisher(self.stages, self._evidence, grower.plainer)
        for tolerance in _TOLERANCES:
            polished = polisher.polished(self.best, tolerance)
            if polished == self.best:
                return
            _, lead, error = self._match(polished)
            if lead >= -error:
                self.best = polished
                return

    def _trials(self, scorecard: Scorecard, sight: int) -> Trials:
        try:
            pieces = self._shared(lambda stage, steps, seed: trials_of(stage, scorecard, sight, steps, seed), 1.0)
        except UnfaithfulCopy:
            self._say("a copy of the world went its own way, so episodes are replayed from now on")
            for stage in self.stages:
                stage.simulation.runner.give_up_copies()
            return self._trials(scorecard, sight)
        return [[trial for piece in own for trial in piece] for own in pieces]

    def _match(self, challenger: Scorecard) -> Verdict:
        heats = self._shared(
            lambda stage, steps, seed: heat_of(stage, self.best, challenger, steps, seed), _MATCH_SHARE
        )
        for stage, own in zip(self.stages, heats, strict=True):
            stage.length = float(np.mean([heat.length for heat in own]))
        return verdict_of([heat for own in heats for heat in own])

    def _shared(self, work: Callable[[SteppedStage, int, int], T], share: float) -> list[list[T]]:
        """Do some work in pieces, each with its steps and its seed. Return the results by stage."""
        each = -(-_PIECES // len(self.stages))
        stages = [stage for stage in self.stages for _ in range(each)]
        steps = self._workload.effort * share * _ROUND_STEPS[min(self._round, len(_ROUND_STEPS)) - 1] / len(stages)
        pieces = list(zip(stages, self._rng.integers(2**62, size=len(stages)).tolist(), strict=True))
        budget = self._budget if self._worlds and self._worlds.forkable else Budget()
        results = shared_out(lambda piece: work(piece[0], 1 + int(steps), piece[1]), pieces, budget)
        return [results[first : first + each] for first in range(0, len(results), each)]


def _enlarged(scorecard: Scorecard) -> Scorecard:
    """Scale up a user's small points, which would else be lost in the randomness of rollouts."""
    factor = max(1, _USUAL_POINTS // max([1, *map(abs, scorecard.values())]))
    return {line: points * factor for line, points in scorecard.items()}
