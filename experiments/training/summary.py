"""What a finished run has to say."""

from collections.abc import Mapping, Sequence
from statistics import fmean, median

from asprl.environment.identity import Identity, identify
from asprl.errors import AsprlError, counted
from asprl.experiments.evaluation.hints import command, set_words
from asprl.experiments.evaluation.policy_table import (
    Disagreement,
    Line,
    disagreements,
    policy_lines,
    ranked_share,
    ranking_note,
)
from asprl.experiments.evaluation.scorer import Effort, play_within
from asprl.experiments.evaluation.scores import Score, ScoreRow, by_seed, has_goal, score_table, worst_of
from asprl.experiments.evaluation.trials import Play, Trial
from asprl.experiments.launch.programs import TEXT
from asprl.experiments.printing import Printable, table, without_empty_columns
from asprl.experiments.runs.folder import ABSTRACTION, Run
from asprl.experiments.runs.journal import Tally
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.settings import DISCOVERED, Settings
from asprl.experiments.task import Task

_LINES_SHOWN = 18
_DISAGREEMENTS_SHOWN = 4
_SCORING_SHARE = 0.04
"""Of training's steps, for scoring the policies. The control gets a quarter of that."""
_LEAST_SCORING_STEPS = 800
_GOOD_SUCCESS_RATE = 0.9
_LONGER = 3
"""Times the episodes so far, for a policy that is poor."""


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
    has_goal: bool
    """If not, only the returns count."""
    recent: Score
    """Of the last episodes of training, of all seeds together."""
    ranked_share: float | None
    """Where `policy` shows rankings, the share of their visits in which they choose as the policy does."""

    def __str__(self) -> str:
        settings = self.settings
        over = {"none": "without an abstraction", TEXT: "over the program given"}.get(
            str(settings.abstraction), f"over {settings.abstraction}"
        )
        seeds = f" for each of {settings.seeds} seeds" if settings.seeds != 1 else ""
        paragraphs = [
            f"Learnt {self.title} with {settings.learner}, {over}.\n"
            f"{settings.episodes:,} episodes{seeds}, {self.steps:,} steps, {self.seconds:.1f} s. "
            f"Mean return in training (NCR): {self.ncr:.4g}.",
            self._scores(),
            self._policy(),
        ]
        if self.disagreements:
            lines = table(each.cells() for each in self.disagreements)
            paragraphs.append(
                f"The seeds disagree in {counted(self.disagreeing_labels, 'state')}, most often met in:\n{lines}"
            )
        if complaint := self._complaint():
            paragraphs.append(f"{complaint} If this world allows better, try:\n{table(self._tries())}")
        paragraphs.append(f"Saved in {self.folder}. Next:\n{table([step] for step in self._next_steps())}")
        return "\n\n".join(paragraphs)

    def _scores(self) -> str:
        has_rules = self.settings.abstraction != "none"
        rows = [
            ScoreRow("End of training, still exploring", self.recent, has_rules=False),
            ScoreRow("Policy, on new episodes", self.score, has_rules),
        ]
        if len(self.seeds) > 1:
            rows.append(ScoreRow(f"Its worst seed, {worst_of(self.seeds).seed}", worst_of(self.seeds), has_rules))
        rows.append(ScoreRow("Random abstract actions", self.control, has_rules=False))
        return score_table(rows, self.has_goal)

    def _policy(self) -> str:
        shown = sum(line.first for line in self.policy)
        which = f"{shown} most visited of {self.labels:,} states" if shown < self.labels else counted(shown, "state")
        rows = [("State", "Action", "Value", "Visits", "Rather than"), *(line.cells() for line in self.policy)]
        heading = f"Policy of seed {self.settings.seed} ({which}; policy.lp has all):"
        return f"{heading}\n{table(without_empty_columns(rows))}\n{ranking_note(self.ranked_share)}".rstrip()

    def _complaint(self) -> str | None:
        """Say what is wrong, if the worst seed's policy is poor."""
        if self.score is None:
            return "The policy was not scored: its episodes are too long, and may be going round in circles."
        worst = worst_of(self.seeds)
        if self.has_goal and worst.success_rate >= _GOOD_SUCCESS_RATE:
            return None
        if self.has_goal and not worst.success_rate:
            return "The policy did not reach the goal."
        is_discovered = self.settings.abstraction == DISCOVERED  # Then even random abstract actions are good ones.
        if self.control and worst.mean_return <= self.control.mean_return and not is_discovered:
            return "The policy did no better than random abstract actions."
        return "The policy often misses the goal." if self.has_goal else None

    def _tries(self) -> list[tuple[str, str]]:
        """A world that is an object has no name that a command could take, so its hints are Python."""
        world = self._world
        folder = self.folder
        seed = worst_of(self.seeds).seed if self.seeds else self.settings.seed
        longer = _LONGER * (self.settings.episodes or 1)
        if world.kind == "object":
            return [
                ("see an episode", f"asprl.replay({folder!r}, env, seed={seed})"),
                ("learn for longer", f"asprl.train(env, {folder!r}, resume=True, episodes={longer})"),
            ]
        name = world.relative().name
        tries = [
            ("see an episode", command("evaluate", folder, "--replay", f"{seed}:1")),
            ("learn for longer", command("train", name, "--out", folder, "--resume", "--episodes", longer)),
        ]
        if self.settings.abstraction == "none":
            return [*tries, ("look for an abstraction", command("discover", name, *set_words(world)))]
        program = f"{folder}/{ABSTRACTION}"
        return [*tries, ("see what the abstraction hides", command("check", program, "--env", name, *set_words(world)))]

    def _next_steps(self) -> list[str]:
        if self._world.kind == "object":
            return [f"asprl.evaluate({self.folder!r}, env)", f"asprl.report({self.folder!r})"]
        return [command("evaluate", self.folder), command("report", self.folder)]

    @property
    def _world(self) -> Identity:
        return identify(self.settings.env, self.settings.set)


def summarise(
    run: Run, task: Task, tallies: Mapping[int, Tally], policies: Sequence[SeedPolicy], play: Play
) -> Summary:
    seeds = list(tallies.values())
    steps = sum(tally.steps for tally in seeds)
    count = min(len(seeds[0].recent), max(1, seeds[0].episodes // 3))
    recent = [list(tally.recent)[-count:] for tally in seeds]
    share = int(_SCORING_SHARE * steps)
    try:
        trials = play_within(play, policies, Effort(max(share, _LEAST_SCORING_STEPS * len(policies))))
        random = play_within(play, [policies[0].control()], Effort(max(share // 4, _LEAST_SCORING_STEPS)))
    except AsprlError as error:
        raise error.reworded(
            f"{error}\nThat was in a new episode. The finished run is saved in {run.folder}."
        ) from None
    score = Score.of(trials) if trials else None
    control = Score.of(random) if random else None
    first = policies[0].policy
    lines = policy_lines(first, _LINES_SHOWN)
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
        score=score,
        seeds=by_seed(trials),
        control=control,
        rows=len(first.rows),
        labels=len(first.labels),
        policy=lines,
        disagreements=differing,
        disagreeing_labels=how_many,
        has_goal=has_goal(task.environment.has_goal, score, control, reached=any(tally.successes for tally in seeds)),
        recent=Score.of(
            [Trial(row.seed, row.episode, row.total, row.steps, row.success) for rows in recent for row in rows]
        ),
        ranked_share=ranked_share(first, lines),
    )
