"""The tables and plots of what `evaluate` has stored: sets of problems, varied worlds and baselines."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

from asprl.experiments.evaluation.results import BaselineScore, Evaluation, ProblemScore, ProblemsEvaluation
from asprl.experiments.evaluation.scores import Score, ScoreRow
from asprl.experiments.printing import some
from asprl.experiments.reports.drawing import Plot
from asprl.experiments.reports.score_plots import plans_by_size, returns_by_problem, returns_plot
from asprl.experiments.reports.tables import Cell, Number, ReportTable, mean_and_margin, number, share


class Exhibit(NamedTuple):
    title: str
    caption: str
    table: ReportTable
    plot: Plot | None


def exhibits(evaluations: Sequence[tuple[str, Evaluation]]) -> list[Exhibit]:
    """Return one exhibit for all sets of planning problems together, and one for each other evaluation.

    Each evaluation comes with the label of its run.
    """
    planning = [
        (label, each) for label, each in evaluations if isinstance(each, ProblemsEvaluation) and each.is_planning
    ]
    found = [_planning(planning)] if planning else []
    others = [(label, each) for label, each in evaluations if (label, each) not in planning]
    return found + [_returns(label, each, place) for place, (label, each) in enumerate(others, 1)]


def score_cells(score: Score | None, has_goal: bool) -> list[Number]:
    """Return the share that reached the goal, and the mean return with its margin."""
    if score is None:
        return [number(None)] * 3
    return [share(score.success_rate if has_goal else None), *mean_and_margin(score.mean_return, score.margin)]


def _planning(evaluations: Sequence[tuple[str, ProblemsEvaluation]]) -> Exhibit:
    heading = ["Run", "Problems", "Solved", "Tried", "Coverage", "Left to chance", "Mean plan length", "Cost in all"]
    rows = [row for label, evaluation in evaluations for row in _planning_rows(label, evaluation)]
    table = ReportTable("problems", [*heading, "Mean seconds", "Most seconds"], rows).without_empty_columns()
    caption = "Plans are those of solved problems. Among the times, a cross is a problem that is not solved."
    plot = Plot("problems", "Against the size of a problem", caption, partial(plans_by_size, evaluations))
    caption = "The last evaluation on each set. Random actions try only the smallest problems of a large one."
    return Exhibit("Sets of problems", caption, table, plot)


def _planning_rows(label: str, evaluation: ProblemsEvaluation) -> Iterator[list[Cell]]:
    def coverage(name: str, score: Score) -> list[Cell]:
        solved = round(score.success_rate * score.episodes)
        return [name, evaluation.title, number(solved), number(score.episodes), share(score.success_rate)]

    attempts = evaluation.problems
    solved = [attempt for attempt in attempts if attempt.success]
    has_costs = any(attempt.cost not in (None, attempt.steps) for attempt in solved)
    yield [
        *coverage(label, evaluation.score),
        share(evaluation.fallback_share if evaluation.has_rules else None),
        number(fmean(attempt.steps for attempt in solved) if solved else None),
        number(sum(attempt.cost or 0 for attempt in solved) if has_costs else None),
        number(fmean(attempt.seconds for attempt in attempts)),
        number(max(attempt.seconds for attempt in attempts)),
    ]
    others = [ScoreRow(baseline.name, baseline.score, baseline.has_rules) for baseline in evaluation.against]
    others.append(ScoreRow(f"Random {evaluation.control_actions} actions", evaluation.control, has_rules=False))
    for name, score, has_rules in others:
        if score is None:
            continue
        length = number(score.mean_steps if score.success_rate == 1 else None)
        yield [*coverage(name, score), share(score.fallback_share if has_rules else None), length, *[number(None)] * 3]


def _returns(label: str, evaluation: Evaluation, place: int) -> Exhibit:
    def rows_of(problem: str, score: Score, against: list[BaselineScore], control: Score | None) -> list[list[Cell]]:
        def row(name: str, score: Score, has_rules: bool, lead: BaselineScore | None = None) -> list[Cell]:
            leads = mean_and_margin(lead.difference, lead.margin) if lead else mean_and_margin(None, None)
            cells = score_cells(score, evaluation.has_goal)
            return [
                problem,
                name,
                number(score.episodes),
                *cells,
                share(score.fallback_share if has_rules else None),
                *leads,
            ]

        return [
            row(label, score, evaluation.has_rules),
            *(row(baseline.name, baseline.score, baseline.has_rules, baseline) for baseline in against),
            *([row(f"Random {evaluation.control_actions} actions", control, has_rules=False)] if control else []),
        ]

    plot = None
    caption = "Baselines play the policy's own episodes, so its lead over them is known better than either mean."
    caption = caption if evaluation.against else ""
    if isinstance(evaluation, ProblemsEvaluation):
        finished = list(filter(_is_finished, evaluation.by_problem))
        rows = [row for each in finished for row in rows_of(each.name, each, each.against, each.control)]
        if unfinished := [problem.name for problem in evaluation.by_problem if not _is_finished(problem)]:
            caption += f" Left out, since episodes ran out of time or met an error: {some(unfinished, ', ')}."
        if len(finished) > 1:
            plot = returns_by_problem(label, evaluation, finished)._replace(name=f"by-problem-{place}")
        elif finished:
            plot = _beside_baselines(label, evaluation, place)
    else:
        plot = _beside_baselines(label, evaluation, place) if evaluation.against else None
        rows = rows_of("", evaluation.score, evaluation.against, evaluation.control)
    heading = ["Problem", "Played by", "Episodes", "Goal reached", "Mean return", "±", "Left to chance"]
    table = ReportTable(f"evaluation-{place}", [*heading, "The policy's lead", "Lead ±"], rows).without_empty_columns()
    return Exhibit(f"Evaluated on {evaluation.title}", caption, table, plot)


def _beside_baselines(label: str, evaluation: Evaluation, place: int) -> Plot:
    scores = [(label, evaluation.score), *((baseline.name, baseline.score) for baseline in evaluation.against)]
    controls = [(f"random {evaluation.control_actions} actions", evaluation.control)] if evaluation.control else []
    return returns_plot(scores, controls)._replace(name=f"evaluation-{place}")


def _is_finished(problem: ProblemScore) -> bool:
    return not problem.unfinished and not any(baseline.unfinished for baseline in problem.against)
