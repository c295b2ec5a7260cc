"""What a search finds, of whichever kind, and the choice between such programs by their real returns."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Literal, NamedTuple

from msgspec import Struct

from asprl.agent.policy import Decision, Policy
from asprl.discovery.confusion import Confusion
from asprl.environment.problem_sets import Member
from asprl.errors import counted
from asprl.experiments.evaluation.scorer import score
from asprl.experiments.evaluation.scores import Score, difference
from asprl.experiments.evaluation.trials import Trial
from asprl.experiments.evaluation.varied import members_with
from asprl.experiments.launch.resolving import with_parameters
from asprl.experiments.launch.services import Services
from asprl.experiments.printing import with_margin
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.records import Parameters

Kind = Literal["list", "scorecard"]
NOUNS: dict[Kind, str] = {"list": "rule", "scorecard": "line"}
SCORECARD_POLICY = Policy({("top", ("top",)): Decision({"top": 1.0}, {}, 0)})
"""A scorecard alone has one label and one abstract action."""
_COMPARED_STEPS = 15_000
_TIE_SHARE = 0.5
"""Of the margin, which makes about one standard error. A smaller lead is a tie."""
TELLING_EPISODES = 10
"""With fewer, a margin is so wide that it would hide most leads."""


@dataclass(frozen=True)
class Candidate:
    """A program that a search has found, with its policy."""

    kind: Kind
    program: str
    policy: Policy
    rules: int
    """The rules of a list, or the lines of a scorecard."""
    size: int
    """How much there is to read."""
    steps: int
    """The steps of the world that the search took."""
    ending: str
    unused: list[str] = field(default_factory=list)
    """The signatures of the user's building blocks that the program does not read."""
    saw_success: bool = False
    doubts_goal: bool = False
    """Whether steps pay on the way, in a world that does not say that it has a goal. Returns then count alone."""
    is_enough: bool = False
    """Whether it is known to be as good as can be, or nearly always reaches the goal."""
    confusion: Confusion | None = None
    """For a list that fails, two steps that it could not tell apart."""
    is_users: bool = False
    """Whether it is the scorecard that the search started from, as it was."""
    parameters: Parameters = field(default_factory=dict)
    """Those of the world that the search has chosen, and that the program needs."""

    def task(self, task: Task, services: Services) -> Task:
        """Return the task with this program, in the world as the program needs it."""
        task = with_parameters(task, self.parameters, services) if self.parameters else task
        return replace(task, abstraction=self.program)


class Comparison(Struct):
    """How far one policy's return is ahead of another's, on the same episodes."""

    difference: float
    margin: float | None
    episodes: int

    @classmethod
    def of(cls, ours: Sequence[Trial], theirs: Sequence[Trial]) -> "Comparison | None":
        """Return None if a stop left them no episode in common."""
        shared = {(one.name, one.episode) for one in ours} & {(one.name, one.episode) for one in theirs}
        return cls(*difference(ours, theirs), len(shared)) if shared else None

    @property
    def is_tie(self) -> bool:
        return abs(self.difference) <= _TIE_SHARE * (self.margin or 0)

    @property
    def is_telling(self) -> bool:
        """Whether it shows anything. Few episodes do so only by a lead beyond the margin, and one has no margin."""
        return self.episodes >= TELLING_EPISODES or (self.margin is not None and abs(self.difference) > self.margin)


class Selection:
    """The choice between candidates. Until they have been compared, the first that has any rules is taken."""

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        self.ranking = sorted(candidates, key=lambda one: not one.rules)
        self.comparison: Comparison | None = None
        """Of the first two."""

    @property
    def chosen(self) -> Candidate:
        return self.ranking[0]

    def compare(self, services: Services, task: Task, members: Sequence[Member], seconds: float) -> None:
        """Play all on the same episodes, which neither the searches nor the final scoring use."""

        def played(candidate: Candidate) -> _Entrant:
            deadline = time.monotonic() + seconds / len(self.ranking)
            scored = score(
                services,
                candidate.task(task, services),
                [SeedPolicy((task.settings.seed or 0) + 1, 1, candidate.policy, {})],
                _COMPARED_STEPS,
                members=members_with(members, candidate.parameters),
                least=1,
                stop=lambda: time.monotonic() > deadline,
            )
            return _Entrant(candidate, scored.trials)

        entrants = list(map(played, self.ranking))
        if not all(one.trials for one in entrants):
            return
        entrants.sort(key=_Entrant.rank_among_equals)
        first = reduce(_better, entrants)
        second = reduce(_better, [one for one in entrants if one is not first])
        self.comparison = Comparison.of(first.trials, second.trials)
        self.ranking = [first.candidate, second.candidate]

    def reason(self) -> str:
        """Say why the chosen one was taken, and not the next best."""
        other = self.ranking[1]
        found = f"A {other.kind} of {counted(other.rules, NOUNS[other.kind])} was found too"
        if other.is_users:
            found = "It went on from your scorecard"
        elif self.chosen.is_users:
            found = "Your scorecard is kept as it was, since the changes that were found are no gain"
        if self.comparison is None:
            return f"{found}, and there was no time to compare the two."
        lead = with_margin(self.comparison.difference, self.comparison.margin)
        episodes = f"On the same {counted(self.comparison.episodes, 'episode')}"
        if not self.comparison.is_telling:
            episodes = counted(self.comparison.episodes, "episode")
            return f"{found}. The time allowed only {episodes}, too few to compare the two. `evaluate --against` can."
        if self.comparison.is_tie:
            return f"{found}. {episodes} the two tied, with a difference of {lead}."
        return f"{found}. {episodes}, the one above returned {lead} more."


class _Entrant(NamedTuple):
    candidate: Candidate
    trials: list[Trial]

    def rank_among_equals(self) -> tuple[float, bool, int]:
        """Of equal returns, the best reaches the goal more often, leaves less to chance, or is shorter."""
        return -round(Score.of(self.trials).success_rate, 1), not self.candidate.rules, self.candidate.size


def _better(preferred: _Entrant, other: _Entrant) -> _Entrant:
    lead = Comparison.of(other.trials, preferred.trials)
    # The search has already found that its changes to the user's scorecard pay, so only evidence undoes them.
    if (preferred.candidate.is_users or other.candidate.is_users) and not (lead and lead.is_telling):
        return other if preferred.candidate.is_users else preferred
    if lead is None or lead.difference <= 0:
        return preferred
    return preferred if lead.is_tie and not preferred.candidate.is_users else other
