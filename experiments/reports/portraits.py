"""One run's stored policy, played for a report: how it scores, what it does, and where it fails."""

from collections import Counter
from dataclasses import dataclass, field
from statistics import fmean, stdev

from asprl.abstraction_service.completion import complete
from asprl.abstraction_service.syntax import variables, written
from asprl.cache import Cache
from asprl.environment.exact import enumerate_world
from asprl.errors import AsprlError
from asprl.experiments.evaluation import ProblemsEvaluation, evaluate
from asprl.experiments.evaluation.policy_table import agreement, choice_text, policy_lines
from asprl.experiments.evaluation.problems import Attempt
from asprl.experiments.evaluation.replays import Frame, frames_of
from asprl.experiments.evaluation.scorer import control_of, score
from asprl.experiments.evaluation.scores import Score, by_seed, worst_of
from asprl.experiments.evaluation.stored import stored
from asprl.experiments.evaluation.trials import Recording, Trial
from asprl.experiments.launch.resolving import evaluated_task, world_for
from asprl.experiments.launch.services import Services
from asprl.experiments.printing import cut
from asprl.experiments.reports.measures import Results
from asprl.experiments.reports.tables import Cell, Number, Table, number, share
from asprl.experiments.runs.folder import VALUES
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.records import Episode
from asprl.terms import signature

_LABELS = 100
_LISTED_PAIRS = 25_000
_PROBLEM_SECONDS = 3.0
_LARGEST_VALUES = 100 * 2**20
"""A run whose saved values have more bytes than this is not opened."""

_optima: Cache[tuple[str, str, int], float | None] = Cache(1000)


@dataclass
class Portrait:
    label: str
    results: Results
    trials: list[Trial] = field(default_factory=list)
    control: Score | None = None
    optimum: float | None = None
    policy: Table | None = None
    labels: int = 0
    rules: Table | None = None
    shown: Trial | None = None
    """The worst of the trials."""
    frames: list[Frame] = field(default_factory=list)
    problems: dict[str, list[Attempt]] = field(default_factory=dict)
    obstacle: str = ""
    """Why some of these are missing."""


def portrait_of(label: str, results: Results, steps: int, frames: int) -> Portrait:
    """Spend about `steps` on scoring, and keep up to `frames` of an episode."""
    portrait, run = Portrait(label, results), results.run
    try:
        if (run.folder / VALUES).exists() and (run.folder / VALUES).stat().st_size > _LARGEST_VALUES:
            raise AsprlError("Its table is too large to open here. `asprl evaluate` scores it.")
        policies = run.policies()
        portrait.policy, portrait.labels = _policy_table(policies), len(policies[0].policy.labels)
        portrait.problems = stored(run)
        with Services(world=world_for(run)) as services:
            _play(portrait, evaluated_task(run, services), services, policies, steps, frames)
        if run.world.kind == "pddl" and not portrait.problems:
            evaluation = evaluate(run.folder, seconds=_PROBLEM_SECONDS)
            portrait.problems = (
                {evaluation.title: evaluation.problems} if isinstance(evaluation, ProblemsEvaluation) else {}
            )
    except AsprlError as error:
        portrait.obstacle = str(error)
    return portrait


def scores_table(portraits: list[Portrait]) -> Table:
    heading = [
        "Run",
        "New episodes",
        "Goal reached",
        "Mean return",
        "±",
        "Worst seed: goal reached",
        "Worst seed: return",
    ]
    heading += ["Random control: goal reached", "Random control: return", "Optimal return"]
    return Table("scores", heading, [[each.label, *_scores(each)] for each in portraits]).without_empty_columns()


def problems_table(portraits: list[Portrait]) -> Table:
    rows: list[list[Cell]] = []
    for portrait in portraits:
        for title, attempts in portrait.problems.items():
            solved = [attempt.steps for attempt in attempts if attempt.success]
            counts = [number(len(solved)), number(len(attempts)), share(len(solved) / len(attempts))]
            figures = [
                fmean(solved) if solved else None,
                fmean(a.seconds for a in attempts),
                max(a.seconds for a in attempts),
            ]
            rows.append([portrait.label, title, *counts, *map(number, figures)])
    heading = ["Run", "Problems", "Solved", "Tried", "Coverage", "Mean plan length", "Mean seconds", "Most seconds"]
    return Table("problems", heading, rows)


def _play(
    portrait: Portrait, task: Task, services: Services, policies: list[SeedPolicy], steps: int, frames: int
) -> None:
    labels, actions = Counter[str](), Counter[str]()

    def count(recording: Recording) -> None:
        labels.update(step.seen.view.label for step in recording.steps)
        actions.update(step.abstract for step in recording.steps)

    portrait.trials = score(services, task, policies, steps, keep_steps=True, watch=count).trials
    portrait.control = score(services, *control_of(task, policies[0]), steps // 2).score
    portrait.optimum = _optimum(portrait.results, task, services, policies[0])
    if task.abstraction and labels:
        portrait.rules = _rules_table(task.abstraction, labels, actions)
    if portrait.trials:
        shown = portrait.shown = min(portrait.trials, key=lambda trial: (trial.success, trial.total))
        learnt = next(each for each in policies if each.seed == shown.seed)
        portrait.frames = frames_of(task, services, learnt, shown.episode, frames)
    else:
        portrait.obstacle = "Its episodes are too long to score here. `asprl evaluate` scores them."
        portrait.frames = frames_of(task, services, policies[0], 1, frames, steps)


def _optimum(results: Results, task: Task, services: Services, learnt: SeedPolicy) -> float | None:
    if results.optimum is not None:
        return float(results.optimum[0, :, -1].mean())
    key = (str(task.world), task.world.fingerprint, task.environment.max_steps)
    if key not in _optima:
        try:
            world, episode = services.open(task.settings.max_steps), Episode(learnt.seed, learnt.episodes, 1)
            _optima.keep(key, enumerate_world(world, "", episode, _LISTED_PAIRS).expected_return(key[2]))
        except AsprlError:
            _optima.keep(key, None)
    return _optima[key]


def _scores(portrait: Portrait) -> list[Cell]:
    trials, control = portrait.trials, portrait.control
    score, seeds = Score.of(trials) if trials else None, by_seed(trials)
    margin = 1.96 * stdev(trial.total for trial in trials) / len(trials) ** 0.5 if len(trials) > 1 else None

    def pair(each: Score | None) -> list[Number]:
        return [share(each and each.success_rate), number(each and each.mean_return)]  # type: ignore[arg-type]

    worst = worst_of(seeds) if len(seeds) > 1 else None
    return [number(len(trials)), *pair(score), number(margin), *pair(worst), *pair(control), number(portrait.optimum)]


def _policy_table(policies: list[SeedPolicy]) -> Table:
    rows: list[list[Cell]] = [
        [
            cut(line.label, 200) if line.first else "",
            choice_text(line.probabilities),
            number(line.value),
            number(line.visits),
            share(agreement(policies, line.row) if len(policies) > 1 else None),
            cut(" ".join(line.passed_over), 120),
        ]
        for line in policy_lines(policies[0].policy, _LABELS)
    ]
    heading = ["Abstract state", "Action", "Value", "Visits", "Seeds that agree", "Rather than"]
    return Table("policy", heading, rows).without_empty_columns()


def _rules_table(text: str, labels: Counter[str], actions: Counter[str]) -> Table | None:
    """Count the steps in each rule's abstract state or, for a rule that covers actions, with its abstract action."""
    completed, lines = complete(text), text.split("\n")
    counts = {f"{completed.names.applies}/2": labels, f"{completed.names.covers}/2": actions}
    found: dict[int, list[Cell]] = {}
    for statement in completed.syntax.statements:
        for head in statement.rules[0].heads:
            if isinstance(head.term, tuple) and signature(head.term) in counts and not any(variables(head.term[1])):
                name, rest = written(head.term[1]), lines[statement.line - 1 :]
                end = next((i for i, line in enumerate(rest, 1) if line.partition("%")[0].rstrip().endswith(".")), 1)
                fired = counts[signature(head.term)][name]
                rule = " ".join(" ".join(rest[:end]).split())
                found.setdefault(statement.line, [name, number(fired), share(fired / labels.total()), rule])
    return Table("rules", ["Name", "Steps", "Share", "Rule"], list(found.values())) if found else None
