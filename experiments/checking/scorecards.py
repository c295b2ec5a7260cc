"""The points that a scorecard gives the actions of one state."""

from typing import NamedTuple

from asprl.abstraction_service.completion import complete
from asprl.experiments.printing import table
from asprl.protocols import Solver
from asprl.records import Program, State

_ACTIONS_SHOWN = 4
_LINES_SHOWN = 8


class ActionScore(NamedTuple):
    action: str
    score: int
    points: list[tuple[int, str]]
    """The `Points` and the `Why` of each line, the weightiest first."""


def action_scores(text: str, state: State, solver: Solver) -> list[ActionScore]:
    """Return the admissible actions, the highest score first, or nothing if the program is no scorecard."""
    completed = complete(text)
    if not completed.scores:
        return []
    [answers] = solver.solve(Program(completed.program.text, ("cPoints/3", "__asprl_score/2")), [state])
    scores = {atom[1]: ActionScore(atom[1], int(atom[2]), []) for atom in answers[0] if atom[0] != "cPoints"}
    for name, action, *line in answers[0]:
        if name == "cPoints" and action in scores:
            scores[action].points.append((int(line[0]), line[1]))
    for each in scores.values():
        each.points.sort(key=lambda line: -abs(line[0]))
    return sorted(scores.values(), key=lambda each: -each.score)


def leading_actions(scores: list[ActionScore]) -> str:
    """Return a table of the first actions and their lines."""
    rows = [("", "Action", "Score", "Points", "For")]
    for action, score, points in scores[:_ACTIONS_SHOWN]:
        lines = [(f"{number:+,}", why) for number, why in points[:_LINES_SHOWN]]
        if rest := points[_LINES_SHOWN:]:
            lines.append((f"{sum(number for number, _ in rest):+,}", f"{len(rest):,} more"))
        first, *others = lines or [("", "")]
        rows.append(("*" if score == scores[0].score else "", action, f"{score:,}", *first))
        rows += [("", "", "", *line) for line in others]
    return table(rows)
