"""The search for a scorecard: gather advice, fit lines to it, and let real returns decide what is kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from asprl.discovery.budget import Budget
from asprl.discovery.scorecards.advice import BOLD, CAREFUL, Advice, Lessons, RolloutStyle, advise, tables_of
from asprl.discovery.scorecards.drafts import Draft, DraftSubject
from asprl.discovery.scorecards.growing import Grower
from asprl.discovery.scorecards.lines import Scorecard, ScoreLine
from asprl.discovery.scorecards.model import Knowledge
from asprl.discovery.scorecards.moves import subjects_of_moves
from asprl.discovery.scorecards.playing import Stage, on_each
from asprl.discovery.scorecards.racing import RaceTrack
from asprl.discovery.scorecards.words import Lexicon
from asprl.errors import counted
from asprl.simulation import Simulation

_OUTLOOKS = (
    RolloutStyle(25, 1.0, BOLD),
    RolloutStyle(10, 0.5, CAREFUL),
    RolloutStyle(25, 0.6, CAREFUL),
    RolloutStyle(4, 0.6, CAREFUL),
    RolloutStyle(8, 1.5, BOLD),
)
"""A round without progress is followed by one with the next outlook."""
_RESTART_AFTER = 4
"""The fitted scorecard may lag behind the best for so many rounds, and then starts again from the best."""
_PROGRESS = 0.008
"""Of the gain over random actions."""
_EFFORT = 2e8
"""What the advice for one problem may take in one round, in the unit of `Simulation.effort`."""
_MOST_STEPS = 600_000
_RACE_SHARE = 0.3
"""Of that, for each heat of a race."""
_MOST_SIMPLIFICATIONS = 3
_USUAL_POINTS = 50
_TIME_FOR_ROUNDS = 0.65
"""No round is begun after this share of the time."""


@dataclass(frozen=True)
class Workload:
    """How much work a search does. The clock has no say in it, so the problems and the seed decide the result."""

    rounds: int = 16
    """At most. The search also ends once no outlook brings progress."""
    effort: float = 1.0
    """It multiplies the steps that are simulated in each round."""


class ScorecardSearch:
    """It can be stopped on any line, and `best` is then the best scorecard so far."""

    def __init__(self, knowledge: Knowledge, seed: int, workload: Workload, say: Callable[[str], None]) -> None:
        self.best = knowledge.scorecard
        self.stages: list[Stage] = []
        self.lexicon = Lexicon(tables_of([]), (), set(), ())
        self.ran_out_of_time = False
        """Whether it left out rounds, so as to have time for simplifying."""
        self._steps: list[int] = []
        self._knowledge = knowledge
        self._workload = workload
        self._say = say
        self._rng = np.random.default_rng(seed)
        self._budget = Budget()

    @property
    def steps(self) -> int:
        """How many steps of one state have been simulated."""
        return sum([stage.steps for stage in self.stages])

    def run(self, simulations: Sequence[Simulation], budget: Budget | None = None) -> None:
        """Forks share the work among the budget's cores. Give none if a simulation keeps anything between calls."""
        self._budget = budget or self._budget
        self.stages = list(map(Stage, simulations))
        self._steps = [int(self._workload.effort * min(_MOST_STEPS, _EFFORT / one.effort)) for one in simulations]
        self._say("trying actions")
        track = RaceTrack(self.stages, [int(_RACE_SHARE * steps) for steps in self._steps], self._rng, self._budget)
        self.best = _enlarged(self.best)
        explorer = self.best
        advice = self._advice(explorer, _OUTLOOKS[0], track)
        self.lexicon, seeds = material_for(advice, self._knowledge, self._rng)
        grower = Grower(self.lexicon, seeds, self._rng, self._budget)
        earlier: list[Advice] = []
        outlook = 0
        stalls = 0
        progress = 0.0
        for number in range(1, self._workload.rounds + 1):
            if number > 1:
                advice = self._advice(explorer, _OUTLOOKS[outlook % len(_OUTLOOKS)], track)
            explorer = grower.grown(Lessons([*earlier, *advice]), explorer)
            earlier = advice
            self.best = track.improved(self.best, explorer)
            lines = counted(len(self.best), "line")
            self._say(f"round {number}; with {lines}, episodes return {track.mean_return:.4g}")
            progress += track.lead
            if progress > _PROGRESS:
                progress = 0.0
                stalls = 0
            else:
                stalls += 1
            if stalls == len(_OUTLOOKS):
                break
            if number < self._workload.rounds and self._budget.elapsed > _TIME_FOR_ROUNDS * self._budget.seconds:
                self.ran_out_of_time = True
                break
            if stalls:
                outlook += 1
            if stalls == _RESTART_AFTER:
                explorer = _enlarged(self.best)
        self._finish(track, grower)

    def _finish(self, track: RaceTrack, grower: Grower) -> None:
        self._say("simplifying the scorecard")
        self.best = track.tuned(self.best)
        self._simplify(track, grower.plainer)
        self.best = track.rounded(self.best)
        self._simplify(track, lambda line: [])  # A factor may now be rounded to nothing.
        if self._knowledge.scorecard:
            self.best = track.winner(self._knowledge.scorecard, [self.best])

    def _simplify(self, track: RaceTrack, plainer: Callable[[ScoreLine], list[ScoreLine]]) -> None:
        for _ in range(_MOST_SIMPLIFICATIONS):
            before = self.best
            self.best = track.simplified(before, plainer)
            if self.best == before:
                return

    def _advice(self, scorecard: Scorecard, outlook: RolloutStyle, track: RaceTrack) -> list[Advice]:
        rngs = self._rng.spawn(len(self.stages))

        def without_stage(place: int) -> tuple[Any, ...]:
            """A stage cannot be sent to another process."""
            return advise(self.stages[place], scorecard, outlook, self._steps[place], rngs[place])[1:]

        found = on_each(self.stages, without_stage, self._budget)
        advice = [Advice(stage, *rest) for stage, rest in zip(self.stages, found, strict=True)]
        return [one._replace(stakes=one.stakes * share) for one, share in zip(advice, track.importance, strict=True)]


def material_for(
    advice: Sequence[Advice], knowledge: Knowledge, rng: np.random.Generator
) -> tuple[Lexicon, list[Draft]]:
    """Return the words that lines may use, as the states of some advice show them, and the drafts to start from."""
    batches = [(one.stage, one.states) for one in advice]
    changing = {predicate for stage, states in batches for predicate in stage.changing_tables(states)}
    actions = [action for stage, _ in batches for action in stage.numbers]
    lexicon = Lexicon(tables_of(batches), actions, changing, knowledge.given)
    lexicon.add_from_model(knowledge.relations)
    lexicon.add_numbers()
    lexicon.add_recursion()
    lexicon.add_counts()
    subjects = {
        action: DraftSubject(lexicon.types_of(action), partial(ScoreLine, action)) for action in lexicon.actions
    }
    moves = list(subjects_of_moves(lexicon, batches, rng))
    return lexicon, [Draft(subject, (), subject.types) for subject in [*subjects.values(), *moves]]


def _enlarged(scorecard: Scorecard) -> Scorecard:
    """Scale up small points, so that whole numbers leave room for tuning."""
    factor = max(1, _USUAL_POINTS // max([1, *map(abs, scorecard.values())]))
    return {line: points * factor for line, points in scorecard.items()}
