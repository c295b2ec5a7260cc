"""What `evaluate` returns, and how it reads."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median
from typing import Any

from msgspec import Struct, field, structs

from asprl.errors import counted
from asprl.experiments.evaluation.attempts import Attempt
from asprl.experiments.evaluation.contenders import Contender
from asprl.experiments.evaluation.scores import (
    Score,
    ScoreRow,
    by_seed,
    difference,
    grouped,
    rank,
    score_table,
    worst_of,
)
from asprl.experiments.evaluation.trials import Trial
from asprl.experiments.printing import Printable, cut, percent, table, with_margin, without_empty_columns

_WORST_SHOWN = 5
_NAME_WIDTH = 40


class BaselineScore(Struct):
    """A baseline, on the episodes that the policy played."""

    name: str
    mean_return: float
    difference: float
    """The policy's mean return less the baseline's."""
    margin: float | None
    """Of the difference."""
    score: Score
    has_rules: bool
    wins: int
    """The episodes in which the policy did better: it alone reached the goal, or else it got the higher return."""
    losses: int
    unfinished: int
    """The baseline's episodes that ran out of time or met an error."""

    @classmethod
    def of(cls, baseline: Contender, ours: Sequence[Trial], theirs: Sequence[Trial]) -> "BaselineScore":
        """The trials are of the same episodes, in the same order."""
        score = Score.of(theirs)
        lead, margin = difference(ours, theirs)
        ranks = list(zip(map(rank, ours), map(rank, theirs), strict=True))
        return cls(
            name=baseline.name,
            has_rules=baseline.has_rules,
            mean_return=score.mean_return,
            difference=lead,
            margin=margin,
            score=score,
            wins=sum(our > their for our, their in ranks),
            losses=sum(our < their for our, their in ranks),
            unfinished=_unfinished(theirs),
        )

    def lead_text(self) -> str:
        return "not finished" if self.unfinished else with_margin(self.difference, self.margin)

    def __str__(self) -> str:
        lead = self.difference
        margin = self.margin
        if not (self.wins or self.losses):
            return f"The policy and {self.name} got the same return in every episode."
        if margin is None:
            return f"In this one episode, the policy's lead over {self.name} is {self.lead_text()}."
        if abs(lead) <= margin:
            return f"The policy and {self.name} cannot be told apart: its lead is {self.lead_text()}."
        verdict = "better" if lead > 0 else "worse"
        return f"The policy does {verdict} than {self.name}, by {with_margin(abs(lead), margin)}."


class Evaluation(Printable, kw_only=True):
    env: str
    title: str
    """The world's short name, with its parameters."""
    episodes: int
    """For each seed."""
    success_rate: float
    mean_return: float
    margin: float | None
    """Half the 95% interval of the mean return. None after a single episode."""
    mean_steps: float
    median_success_rate: float
    median_return: float
    fallback_share: float
    """Of the steps, those that were left to chance."""
    unseen_share: float
    """Of the steps, those in a row that training never met."""
    overridden: int | None
    """With `break_loops`, the steps at which it departed from the policy."""
    score: Score
    """Of all seeds together, with the margins of all its means."""
    seeds: list[Score]
    worst: list[Trial]
    has_goal: bool
    """If not, only the returns count."""
    has_rules: bool = True
    """Whether there is a program, whose rules could leave steps to chance."""
    name: str = ""
    """Of the run, program or function."""
    against: list[BaselineScore] = field(default_factory=list)
    control: Score | None = None
    """Random actions, abstract or concrete as `control_actions` says, unless even one episode of those is too long."""
    control_actions: str = "abstract"
    fallback_file: str | None = None
    """Holds the first state that was left to chance."""
    hints: dict[str, str] = field(default_factory=dict)
    """Commands to go on with, by what they are for."""

    def __str__(self) -> str:
        seeds = f" for each of {len(self.seeds)} seeds" if len(self.seeds) > 1 else ""
        worst = [
            (f"{trial.seed}:{trial.episode}", with_margin(trial.total, None), f"{trial.steps:,}", self._reached(trial))
            for trial in self.worst
        ]
        return _paragraphs(
            [f"{self.title}, {counted(self.episodes, 'new episode')}{seeds}:", self._score_table()],
            [*map(str, self.against), *self._remarks()],
            [
                "The worst, to see with --replay SEED:EPISODE:",
                table(without_empty_columns([("Episode", "Return", "Steps", "Goal"), *worst])),
            ],
            self._hints(),
        )

    def _reached(self, trial: Trial) -> str:
        return ("yes" if trial.success else "no") if self.has_goal else ""

    def _score_table(self) -> str:
        rows = [ScoreRow("Policy" if self.overridden is None else "Policy, breaking loops", self.score, self.has_rules)]
        if len(self.seeds) > 1:
            rows.append(ScoreRow(f"Its worst seed, {worst_of(self.seeds).seed}", worst_of(self.seeds), self.has_rules))
        rows += [
            ScoreRow(cut(baseline.name, _NAME_WIDTH), baseline.score, baseline.has_rules) for baseline in self.against
        ]
        rows.append(ScoreRow(f"Random {self.control_actions} actions", self.control, has_rules=False))
        return score_table(rows, self.has_goal, with_steps=True)

    def _remarks(self) -> list[str]:
        remarks = []
        if self.fallback_file:
            remarks.append(
                f"{percent(self.fallback_share)} of the steps were left to chance: no rule decided them. "
                f"The first such state is in {self.fallback_file}."
            )
        if self.unseen_share:
            remarks.append(f"{percent(self.unseen_share)} of the steps were in rows that training never met.")
        if self.overridden is not None:
            steps = round(self.mean_steps * self.score.episodes)
            remarks.append(f"Breaking loops overrode {self.overridden:,} of {steps:,} steps.")
        return remarks

    def _hints(self) -> list[str]:
        return [f"{purpose}:\n  {command}" for purpose, command in self.hints.items()]


class ProblemScore(Score, kw_only=True):
    name: str
    unfinished: int
    """The attempts that ran out of time or met an error. If there are any, the mean return is not known."""
    against: list[BaselineScore]
    control: Score | None


class ProblemsEvaluation(Evaluation, kw_only=True):
    """Of a set of problems, which are tried one by one."""

    problems: list[Attempt]
    by_problem: list[ProblemScore]
    unfinished: int
    """The attempts that ran out of time or met an error. Each counts with the lowest return that is known."""
    is_planning: bool
    """Whether the problems are files with a goal, so that plans say more than returns."""

    def __str__(self) -> str:
        count = len(self.by_problem)
        tries = "" if self.episodes == count else f", {self.episodes // count:,} episodes each"
        seeds = f", for each of {len(self.seeds)} seeds" if len(self.seeds) > 1 else ""
        return _paragraphs(
            [
                f"{self.title}, {counted(count, 'problem')}{tries}{seeds}:",
                self._plans_table() if self.is_planning else self._returns_table(),
            ],
            list(dict.fromkeys(f"{attempt.name}: {attempt.error}" for attempt in self.problems if attempt.error)),
            self._coverage() if self.is_planning else self._overall(),
            self._remarks(),
            self._hints(),
        )

    def _plans_table(self) -> str:
        has_costs = any(attempt.cost not in (None, attempt.steps) for attempt in self.problems)
        baselines = [cut(baseline.name, _NAME_WIDTH) for baseline in self.against]
        rows = [["Problem", "Objects", "Result", "Steps", "Cost", "Left to chance", "Seconds", *baselines]]
        attempts = grouped(self.problems, lambda attempt: attempt.name)
        for problem in self.by_problem:
            tries = attempts[problem.name]
            solved = [attempt for attempt in tries if attempt.success]
            objects = next((attempt.objects for attempt in tries if attempt.objects is not None), None)
            rows.append(
                [
                    problem.name,
                    "" if objects is None else f"{objects:,}",
                    _endings(tries),
                    "" if objects is None else _plain(fmean(attempt.steps for attempt in solved or tries)),
                    _plain(fmean(attempt.cost or 0 for attempt in solved)) if solved and has_costs else "",
                    "" if objects is None or not self.has_rules else percent(problem.fallback_share),
                    f"{fmean(attempt.seconds for attempt in tries):.2f}",
                    *(_outcome(baseline.score) for baseline in problem.against),
                ]
            )
        return table(without_empty_columns(rows))

    def _coverage(self) -> list[str]:
        solved = [attempt for attempt in self.problems if attempt.success]
        total = f"Solved {len(solved):,} of {len(self.problems):,} ({len(solved) / len(self.problems):.1%})"
        if solved:
            total += f", with plans of {fmean(attempt.steps for attempt in solved):,.1f} steps on average"
        if any(attempt.cost not in (None, attempt.steps) for attempt in solved):
            total += f", and a cost of {_plain(sum(attempt.cost or 0 for attempt in solved))} in all"
        seconds = [attempt.seconds for attempt in self.problems]
        times = f"{sum(seconds):,.1f} s in all, and {max(seconds):,.1f} s at most."
        # What a failure is charged would drown all else in the mean.
        mean_return = f"Mean return {self.score.return_text()}. " if len(solved) == len(self.problems) else ""
        lines = [f"{total}.", f"{mean_return}{times}"]
        if len(self.seeds) > 1:
            worst = worst_of(self.seeds)
            lines.append(f"The worst seed, {worst.seed}, solved {_count(worst)}.")
        lines += [
            f"{baseline.name} solved {_count(baseline.score)}. "
            f"The policy did better in {counted(baseline.wins, 'episode')}, and worse in {baseline.losses:,}."
            for baseline in self.against
        ]
        return [*lines, self._control_coverage()]

    def _control_coverage(self) -> str:
        random = f"Random {self.control_actions} actions"
        if self.control is None:
            return f"{random} were not tried: the problems are too large."
        tried = sum(problem.control is not None for problem in self.by_problem)
        which = "" if tried == len(self.by_problem) else f". They tried only the smallest {tried} of the problems"
        steps = f", in {self.control.mean_steps:,.1f} steps on average" if self.control.success_rate == 1 else ""
        return f"{random} solved {_count(self.control)}{steps}{which}."

    def _returns_table(self) -> str:
        heading = ["Problem", "Goal reached", "Mean return", "Left to chance"]
        heading += [f"Lead over {cut(baseline.name, _NAME_WIDTH)}" for baseline in self.against]
        rows = [[*heading, "Random actions"]]
        attempts = grouped(self.problems, lambda attempt: attempt.name)
        for problem in self.by_problem:
            if problem.unfinished:
                endings = _endings([attempt for attempt in attempts[problem.name] if not attempt.is_finished])
                rows.append([problem.name, "", endings, *[""] * (len(heading) - 2)])
                continue
            rows.append(
                [
                    problem.name,
                    problem.success_text() if self.has_goal else "",
                    problem.return_text(),
                    percent(problem.fallback_share) if self.has_rules else "",
                    *(baseline.lead_text() for baseline in problem.against),
                    problem.control.return_text() if problem.control else "",
                ]
            )
        return table(without_empty_columns(rows))

    def _overall(self) -> list[str]:
        if unfinished := self.unfinished + sum(baseline.unfinished for baseline in self.against):
            return [f"{counted(unfinished, 'episode')} did not finish, so there is no mean over all problems."]
        return ["Over all problems:", self._score_table(), *map(str, self.against)]


def figures(trials: Sequence[Trial], break_loops: bool = False) -> dict[str, Any]:
    """Return the fields of an evaluation that follow from the policy's trials."""
    score = Score.of(trials)
    seeds = by_seed(trials)
    return {
        "episodes": seeds[0].episodes,
        "success_rate": score.success_rate,
        "mean_return": score.mean_return,
        "margin": score.margin,
        "mean_steps": score.mean_steps,
        "median_success_rate": median(seed.success_rate for seed in seeds),
        "median_return": median(seed.mean_return for seed in seeds),
        "fallback_share": score.fallback_share,
        "unseen_share": sum(trial.unseen for trial in trials) / max(1, sum(trial.steps for trial in trials)),
        "overridden": sum(trial.overridden for trial in trials) if break_loops else None,
        "score": score,
        "seeds": seeds,
        "worst": sorted(trials, key=rank)[:_WORST_SHOWN],
    }


def problem_figures(
    attempts: list[Attempt], baselines: Sequence[tuple[Contender, list[Attempt]]] = (), control: Sequence[Attempt] = ()
) -> dict[str, Any]:
    """Return the further fields of an evaluation on a set."""

    def by_name(tried: Sequence[Attempt]) -> dict[str, list[Attempt]]:
        return grouped(tried, lambda attempt: attempt.name)

    theirs = [(baseline, by_name(tried)) for baseline, tried in baselines]
    random = by_name(control)
    by_problem = [
        ProblemScore(
            *structs.astuple(Score.of(ours)),
            name=name,
            unfinished=_unfinished(ours),
            against=[BaselineScore.of(baseline, ours, tried[name]) for baseline, tried in theirs],
            control=Score.of(random[name]) if name in random else None,
        )
        for name, ours in by_name(attempts).items()
    ]
    return {
        "problems": attempts,
        "by_problem": by_problem,
        "unfinished": sum(problem.unfinished for problem in by_problem),
    }


def _unfinished(trials: Sequence[Trial]) -> int:
    return sum(isinstance(trial, Attempt) and not trial.is_finished for trial in trials)


def _endings(tries: Sequence[Attempt]) -> str:
    endings = Counter(attempt.ending for attempt in tries).most_common()
    return ", ".join(ending if len(tries) == 1 else f"{ending} {count:,}" for ending, count in endings)


def _outcome(score: Score) -> str:
    """Say how a baseline did on one planning problem."""
    if score.success_rate == 1:
        return f"{_plain(score.mean_steps)} steps"
    return "not solved" if score.success_rate == 0 else f"solved {_count(score)}"


def _count(score: Score) -> str:
    return f"{round(score.success_rate * score.episodes):,} of {score.episodes:,}"


def _plain(number: float) -> str:
    return f"{number:,.2f}".rstrip("0").removesuffix(".")


def _paragraphs(*paragraphs: list[str]) -> str:
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
