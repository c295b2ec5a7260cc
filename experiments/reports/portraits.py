"""One run's stored policy, played for a report: how it scores, what it does, and where it fails."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from asprl.abstraction_service.completion import complete
from asprl.abstraction_service.syntax import variables, written
from asprl.cache import Cache
from asprl.environment.exact import enumerate_world, require_exact
from asprl.errors import AsprlError
from asprl.experiments.evaluation import Evaluation, evaluate
from asprl.experiments.evaluation.policy_table import Line, agreement, policy_lines, ranked_share, ranking_note
from asprl.experiments.evaluation.replays import Frame, frames_of
from asprl.experiments.evaluation.scorer import control_of, score
from asprl.experiments.evaluation.scores import Score, by_seed, rank, worst_of
from asprl.experiments.evaluation.stored import stored
from asprl.experiments.evaluation.trials import Recording, Trial
from asprl.experiments.launch.resolving import evaluated_task, world_for
from asprl.experiments.launch.services import Services
from asprl.experiments.printing import cut
from asprl.experiments.reports.evaluations import score_cells
from asprl.experiments.reports.measures import Results
from asprl.experiments.reports.tables import Cell, ReportTable, number, share
from asprl.experiments.runs.folder import VALUES
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.records import Episode
from asprl.terms import signature

_LINES = 100
_SECONDS = 10.0
"""A slow world gets no further episodes after so long."""
_LISTED_PAIRS = 25_000
_COMPARED_TRIALS = range(1, 6)
"""The optimum is shown only if these have the same starts."""
_PROBLEM_SECONDS = 3.0
_PROBLEM_EPISODES = 10
"""For each problem without a goal, in a set that has not been evaluated."""
_LARGEST_VALUES = 100 * 2**20
"""A run whose saved values have more bytes than this is not opened."""

_optima: Cache[object, float | None] = Cache(1000)


@dataclass
class Portrait:
    label: str
    results: Results
    trials: list[Trial] = field(default_factory=list)
    control: Score | None = None
    optimum: float | None = None
    policy: ReportTable | None = None
    labels: int = 0
    ranking_note: str = ""
    rules: ReportTable | None = None
    shown: Trial | None = None
    """The worst of the trials."""
    frames: list[Frame] = field(default_factory=list)
    evaluations: list[Evaluation] = field(default_factory=list)
    obstacle: str = ""
    """Why some of these are missing."""

    @cached_property
    def score(self) -> Score | None:
        return Score.of(self.trials) if self.trials else None


def portrait_of(label: str, results: Results, steps: int, frames: int) -> Portrait:
    """Spend about `steps` on scoring, and keep up to `frames` of an episode."""
    portrait = Portrait(label, results)
    run = results.run
    try:
        if (run.folder / VALUES).exists() and (run.folder / VALUES).stat().st_size > _LARGEST_VALUES:
            raise AsprlError("Its table is too large to open here. `asprl evaluate` scores it.")
        policies = run.policies()
        first = policies[0].policy
        lines = policy_lines(first, _LINES)
        portrait.policy = _policy_table(policies, lines, results.is_discovered)
        portrait.labels = len(first.labels)
        portrait.ranking_note = ranking_note(ranked_share(first, lines))
        portrait.evaluations = stored(run.folder)
        with Services(world=world_for(run)) as services:
            _play(portrait, evaluated_task(run, services), services, policies, steps, frames)
        if run.world.is_problem_set and not portrait.evaluations:
            episodes = None if results.has_goal else _PROBLEM_EPISODES
            portrait.evaluations = [evaluate(run.folder, episodes=episodes, seconds=_PROBLEM_SECONDS)]
    except AsprlError as error:
        portrait.obstacle = str(error)
    return portrait


def scores_table(portraits: list[Portrait]) -> ReportTable:
    heading = ["Run", "New episodes", "Goal reached", "Mean return", "±", "Left to chance"]
    heading += ["Worst seed: goal reached", "Worst seed: return", "Worst seed ±"]
    heading += ["Random control: goal reached", "Random control: return", "Control ±", "Optimal return"]
    with_goal = any(portrait.results.has_goal for portrait in portraits)
    rows = [[portrait.label, *_scores(portrait, with_goal)] for portrait in portraits]
    return ReportTable("scores", heading, rows).without_empty_columns()


def _play(
    portrait: Portrait, task: Task, services: Services, policies: list[SeedPolicy], steps: int, frames: int
) -> None:
    labels = Counter[str]()
    actions = Counter[str]()

    def count(recording: Recording) -> None:
        labels.update(step.seen.view.label for step in recording.steps)
        actions.update(step.abstract for step in recording.steps)

    portrait.trials = score(services, task, policies, steps, seconds=_SECONDS, keep_steps=True, watch=count).trials
    portrait.control = score(services, *control_of(task, policies[0]), steps // 2, seconds=_SECONDS).score
    portrait.optimum = _optimum(portrait.results, task, services, policies)
    if task.abstraction and labels:
        portrait.rules = _rules_table(task.abstraction, labels, actions)
    if portrait.trials:
        shown = portrait.shown = min(portrait.trials, key=rank)
        learnt = next(each for each in policies if each.seed == shown.seed)
        portrait.frames = frames_of(task, services, learnt, shown.episode, frames)
    else:
        portrait.obstacle = "Its episodes are too long to score here. `asprl evaluate` scores them."
        portrait.frames = frames_of(task, services, policies[0], 1, frames, steps)


def _optimum(results: Results, task: Task, services: Services, policies: list[SeedPolicy]) -> float | None:
    """Return the best mean return, if it is known. Sets of problems have limits and charges that no listing shows."""
    if results.optimum is not None:
        return float(results.optimum[0, :, -1].mean())
    if task.world.is_problem_set:
        return None
    ends = (policies[0], policies[-1])
    episodes = tuple(Episode(learnt.seed, learnt.episodes, trial) for learnt in ends for trial in _COMPARED_TRIALS)
    key = (str(task.world), task.world.fingerprint, task.environment.max_steps, episodes)
    if key not in _optima:
        _optima.keep(key, _listed_optimum(services, task, episodes))
    return _optima[key]


def _listed_optimum(services: Services, task: Task, episodes: Sequence[Episode]) -> float | None:
    """A listing holds the starts of one episode, so it says nothing of a world that lays out others differently."""
    try:
        world = require_exact(services.open(task.settings.max_steps), "")
        graph = enumerate_world(world, "", episodes[0], _LISTED_PAIRS)
        starts = list(world.starts(episodes[0]))
        if any(list(world.starts(episode)) != starts for episode in episodes[1:]):
            return None
    except AsprlError:
        return None
    return graph.expected_return(task.environment.max_steps)


def _scores(portrait: Portrait, with_goal: bool) -> list[Cell]:
    seeds = by_seed(portrait.trials)
    return [
        number(len(portrait.trials)),
        *score_cells(portrait.score, with_goal),
        share(
            portrait.score.fallback_share
            if portrait.score and portrait.results.settings.abstraction != "none"
            else None
        ),
        *score_cells(worst_of(seeds) if len(seeds) > 1 else None, with_goal),
        *score_cells(portrait.control, with_goal),
        number(portrait.optimum),
    ]


def _policy_table(policies: list[SeedPolicy], lines: list[Line], is_discovered: bool) -> ReportTable:
    """An early discovered run has values, but they are the same return in every row."""
    rows: list[list[Cell]] = [
        [
            cut(line.label, 200) if line.first else "",
            line.choice(),
            number(None if is_discovered else line.value),
            number(line.visits),
            share(agreement(policies, line.row) if len(policies) > 1 and not line.rank else None),
            cut(" ".join(line.passed_over), 120),
        ]
        for line in lines
    ]
    heading = ["Abstract state", "Action", "Value", "Visits", "Seeds that agree", "Rather than"]
    return ReportTable("policy", heading, rows).without_empty_columns()


def _rules_table(text: str, labels: Counter[str], actions: Counter[str]) -> ReportTable | None:
    """Count the steps in each rule's abstract state or, for a rule that covers actions, with its abstract action."""
    completed = complete(text)
    lines = text.split("\n")
    counts = {f"{completed.names.applies}/2": labels, f"{completed.names.covers}/2": actions}
    found: dict[int, list[Cell]] = {}
    for statement in completed.syntax.statements:
        for head in statement.rules[0].heads:
            if isinstance(head.term, tuple) and signature(head.term) in counts and not any(variables(head.term[1])):
                name = written(head.term[1])
                rest = lines[statement.line - 1 :]
                end = next((i for i, line in enumerate(rest, 1) if line.partition("%")[0].rstrip().endswith(".")), 1)
                fired = counts[signature(head.term)][name]
                rule = " ".join(" ".join(rest[:end]).split())
                found.setdefault(statement.line, [name, number(fired), share(fired / labels.total()), rule])
    return ReportTable("rules", ["Name", "Steps", "Share", "Rule"], list(found.values())) if found else None
