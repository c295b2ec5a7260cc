"""What each clause of a program does for the policy: how often it decides, and what is lost without it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from time import monotonic
from typing import NamedTuple

from asprl.abstraction_service.completion import complete
from asprl.agent.observation import Transition
from asprl.errors import AsprlError
from asprl.experiments.evaluation.scorer import score
from asprl.experiments.evaluation.scores import Score, difference
from asprl.experiments.evaluation.trials import Trial
from asprl.experiments.launch.services import Services
from asprl.experiments.reports.clauses import Clause, ReadableProgram
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.protocols import Solver
from asprl.records import Answer, Program, State

_SOLVED_STATES = 1000
"""Where the episodes have more states than this, a sample of so many steps is counted. It is right to within 3%."""
_PATIENCE = 2
"""Episodes that are under way are broken off after this many times a clause's share of the time."""


class Limit(NamedTuple):
    steps: int
    """For each clause. Where these run out first, the figures are the same on any machine."""
    seconds: float
    """For all clauses together."""


class Loss(NamedTuple):
    """The policy's mean return less that without a clause, on the same episodes."""

    mean: float
    margin: float | None
    without: Score


@dataclass
class Contribution:
    clause: Clause
    decided: float | None = None
    """The share of the steps."""
    loss: Loss | None = None
    obstacle: str = ""
    """Why the loss is not known."""


def decided_shares(program: ReadableProgram, steps: Sequence[Transition], solver: Solver) -> list[float]:
    """Return the share of the steps that each clause decided.

    A rule decides where its abstract state is chosen, or its abstract action is taken. All lines count in every step,
    so one decides where the actions with the most points would be others without it.
    """
    counts = {
        "state": Counter(step.seen.view.label for step in steps),
        "action": Counter(step.abstract for step in steps),
    }
    shares = {each: counts[each.kind][each.key] / len(steps) for each in program.clauses if each.kind in counts}
    if len(shares) < len(program.clauses):
        sample = Counter((step.seen.state, step.abstract) for step in _sample(steps))
        answers = solver.solve(_showing_clauses(program), [state for state, _ in sample])
        decided = Counter[Clause]()
        for ((state, abstract), count), (answer, *_) in zip(sample.items(), answers, strict=True):
            deciders = _deciding_lines(program, state, answer) + _deciding_advice(program, abstract, answer)
            decided.update(dict.fromkeys(deciders, count))
        shares |= {clause: count / sample.total() for clause, count in decided.items()}
    return [shares.get(clause, 0.0) for clause in program.clauses]


def measure_losses(
    program: ReadableProgram,
    contributions: Sequence[Contribution],
    services: Services,
    task: Task,
    policies: Sequence[SeedPolicy],
    trials: Sequence[Trial],
    limit: Limit,
) -> None:
    """Play the first episodes of `trials` again without each clause."""
    deadline = monotonic() + limit.seconds
    # Those that decide least go first. Their episodes stay short, which leaves the time to those that go astray.
    waiting = sorted(contributions, key=lambda contribution: contribution.decided or 0)
    for done, contribution in enumerate(waiting):
        share = (deadline - monotonic()) / (len(waiting) - done)
        ablated = replace(task, abstraction=program.without(contribution.clause))
        try:
            without = _replayed(services, ablated, policies, trials, Limit(limit.steps, share)) if share > 0 else []
        except AsprlError as error:
            contribution.obstacle = f"the program fails without it: {str(error).splitlines()[0]}"
            continue
        if without:
            contribution.loss = Loss(*difference(trials, without), Score.of(without))
        else:
            contribution.obstacle = "no episode without it ended in time. --seconds gives more."


def _replayed(
    services: Services, task: Task, policies: Sequence[SeedPolicy], trials: Sequence[Trial], limit: Limit
) -> list[Trial]:
    """Return the first of the episodes of `trials`, as they go on this task."""
    end = monotonic() + _PATIENCE * limit.seconds

    def is_late() -> bool:
        return monotonic() > end

    most = len(trials) // len(policies)
    return score(services, task, policies, limit.steps, least=1, most=most, seconds=limit.seconds, stop=is_late).trials


def _sample(steps: Sequence[Transition]) -> Sequence[Transition]:
    if len({step.seen.state for step in steps}) <= _SOLVED_STATES:
        return steps
    return Random(0).sample(steps, _SOLVED_STATES)


def _showing_clauses(program: ReadableProgram) -> Program:
    """Return the program, changed so that its answer shows each line's points apart, and the advice."""
    text = program.text
    shown = ["cPoints/3", *([f"{program.advice_predicate}/2"] if program.advice_predicate else [])]
    for clause in reversed(program.clauses):
        if clause.kind == "line":
            own = _own_predicate(clause)
            start = clause.statements[0].start
            text = text[:start] + text[start:].replace("cPoints", own, 1)
            text += f"\n#program base.\ncPoints(A,P,W) :- {own}(A,P,W)."
            shown.append(f"{own}/3")
    return Program(complete(text).program.text, tuple(shown))


def _own_predicate(line: Clause) -> str:
    return f"cPoints__{line.statements[0].start}"


def _deciding_lines(program: ReadableProgram, state: State, answer: Answer) -> list[Clause]:
    lines = {_own_predicate(clause): clause for clause in program.clauses if clause.kind == "line"}
    scores = dict.fromkeys(state.actions, 0)
    givers: dict[tuple[str, ...], list[Clause]] = {}
    for predicate, *award in answer:
        if predicate == "cPoints" and award[0] in scores:
            scores[award[0]] += int(award[1])
        elif predicate in lines and award[0] in scores:
            givers.setdefault(tuple(award), []).append(lines[predicate])
    without: dict[Clause, dict[str, int]] = {}
    for (action, points, _), (giver, *others) in givers.items():
        if not others:  # Equal points for the same reason count once, so another line would still give them.
            if giver not in without:
                without[giver] = dict(scores)
            without[giver][action] -= int(points)
    top = _top(scores)
    return [clause for clause, left in without.items() if _top(left) != top]


def _top(scores: dict[str, int]) -> list[str]:
    highest = max(scores.values())
    return [action for action, points in scores.items() if points == highest]


def _deciding_advice(program: ReadableProgram, abstract: str, answer: Answer) -> list[Clause]:
    if abstract != program.advice_action:
        return []
    first = min((atom[1] for atom in answer if atom[0] == program.advice_predicate), key=int, default=None)
    return [clause for clause in program.clauses if clause.kind == "advice" and clause.key == first]
