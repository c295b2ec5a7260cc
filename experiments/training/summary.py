"""What a finished run has to say."""

from collections.abc import Mapping, Sequence
from shlex import quote
from statistics import fmean, median

from asprl.environment.identity import identify
from asprl.errors import AsprlError, counted
from asprl.experiments.evaluation.policy_table import Disagreement, Line, disagreements, policy_lines
from asprl.experiments.evaluation.scorer import play_within
from asprl.experiments.evaluation.scores import Score, by_seed, worst_of
from asprl.experiments.evaluation.trials import Play
from asprl.experiments.launch.programs import TEXT
from asprl.experiments.printing import Printable, table
from asprl.experiments.runs.folder import ABSTRACTION, Run
from asprl.experiments.runs.journal import Tally
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.settings import Settings
from asprl.experiments.task import Task

_LABELS_SHOWN = 12
_DISAGREEMENTS_SHOWN = 4
_SCORING_SHARE = 0.04
"""Of training's steps, for scoring the policies. The control gets a quarter of that."""
_LEAST_SCORING_STEPS = 800
_GOOD_SUCCESS_RATE = 0.9


class Summary(Printable):
    """Figures of training are medians over the seeds."""

    folder: str
    title: str
    """The world's short name, with its parameters."""
    settings: Settings
    steps: int
    seconds: float
    ncr: float
    """The mean return over all episodes."""
    recent_episodes: int
    recent_return: float
    recent_success_rate: float
    score: Score | None
    """Of the stored policies on new episodes, unless even one of those would have taken too long."""
    seeds: list[Score]
    control: Score | None
    """Of random abstract actions."""
    rows: int
    labels: int
    policy: list[Line]
    """The first seed's most visited labels."""
    disagreements: list[Disagreement]
    disagreeing_labels: int

    def __str__(self) -> str:
        settings, folder = self.settings, quote(self.folder)
        over = {"none": "without an abstraction", TEXT: "over the program given"}.get(
            str(settings.abstraction), f"over {settings.abstraction}"
        )
        seeds = f" for each of {settings.seeds} seeds" if settings.seeds != 1 else ""
        shown = sum(line.first for line in self.policy)
        which = f"{shown} most visited of {self.labels:,} states" if shown < self.labels else counted(shown, "state")
        paragraphs = [
            f"Learnt {self.title} with {settings.learner}, {over}.\n"
            f"{settings.episodes:,} episodes{seeds}, {self.steps:,} steps, {self.seconds:.1f} s. "
            f"Mean return in training (NCR): {self.ncr:.4g}.",
            self._scores(),
            f"Policy of seed {settings.seed} ({which}; policy.lp has all):\n"
            + table([("State", "Action", "Value", "Visits", "Rather than"), *(line.cells() for line in self.policy)]),
        ]
        if self.disagreements:
            lines = table(each.cells() for each in self.disagreements)
            paragraphs.append(
                f"The seeds disagree in {counted(self.disagreeing_labels, 'state')}, most often met in:\n{lines}"
            )
        paragraphs += self._advice()
        paragraphs.append(f"Saved in {self.folder}. Next:\n  asprl evaluate {folder}\n  asprl report {folder}")
        return "\n\n".join(paragraphs)

    def _scores(self) -> str:
        recent = Score(self.recent_episodes, self.recent_success_rate, self.recent_return, 0.0)
        scores = {"End of training, still exploring": recent, "Policy, on new episodes": self.score}
        if len(self.seeds) > 1:
            scores[f"Its worst seed, {worst_of(self.seeds).seed}"] = worst_of(self.seeds)
        scores["Random abstract actions"] = self.control
        rows = [(name, *(score.cells() if score else ("too long to try", "", ""))) for name, score in scores.items()]
        return table([("", "Goal reached", "Mean return", "Episodes"), *rows])

    def _advice(self) -> list[str]:
        """Return what to try, if the worst seed's policy is poor."""
        if self.score is None:
            verdict = "The policy was not scored: it may be going round in circles."
        elif (worst := worst_of(self.seeds)).success_rate >= _GOOD_SUCCESS_RATE:
            return []
        elif self.control and worst.mean_return <= self.control.mean_return:
            verdict = "The policy does no better than random abstract actions."
        else:
            verdict = (
                "The policy often misses the goal." if worst.success_rate else "The policy did not reach the goal."
            )
        settings, folder = self.settings, quote(self.folder)
        trial = f"{worst_of(self.seeds).seed if self.seeds else settings.seed}:1"
        world = quote(identify(settings.env).relative().name)
        tries = [
            ("see an episode", f"asprl evaluate {folder} --replay {trial}"),
            (
                "learn for longer",
                f"asprl train {world} --out {folder} --resume --episodes {3 * (settings.episodes or 1)}",
            ),
        ]
        if settings.abstraction == "none":
            tries.append(("learn over fewer states", f"asprl train {world} --abstraction FILE.lp"))
        else:
            program = quote(f"{self.folder}/{ABSTRACTION}")
            tries.append(("see what the abstraction hides", f"asprl check {program} --env {world}"))
        return [f"{verdict} If this world allows better, try:\n{table(tries)}"]


def summarise(
    run: Run, task: Task, tallies: Mapping[int, Tally], policies: Sequence[SeedPolicy], play: Play
) -> Summary:
    seeds = list(tallies.values())
    steps = sum(tally.steps for tally in seeds)
    count = min(len(seeds[0].recent), max(1, seeds[0].episodes // 3))
    recent = [list(tally.recent)[-count:] for tally in seeds]
    share = int(_SCORING_SHARE * steps)
    try:
        trials = play_within(play, policies, max(share, _LEAST_SCORING_STEPS * len(policies)))
        control = play_within(play, [policies[0].control()], max(share // 4, _LEAST_SCORING_STEPS))
    except AsprlError as error:
        raise error.reworded(
            f"{error}\nThat was in a new episode. The finished run is saved in {run.folder}."
        ) from None
    first = policies[0].policy
    differing, how_many = disagreements(policies, _DISAGREEMENTS_SHOWN)
    return Summary(
        folder=str(run.folder),
        title=str(task.world),
        settings=task.settings,
        steps=steps,
        seconds=0.0,
        ncr=median(tally.total / tally.episodes for tally in seeds),
        recent_episodes=count,
        recent_return=median(fmean(row.total for row in rows) for rows in recent),
        recent_success_rate=median(fmean(row.success for row in rows) for rows in recent),
        score=Score.of(trials) if trials else None,
        seeds=by_seed(trials),
        control=Score.of(control) if control else None,
        rows=len(first.rows),
        labels=len(first.labels),
        policy=policy_lines(first, _LABELS_SHOWN),
        disagreements=differing,
        disagreeing_labels=how_many,
    )
