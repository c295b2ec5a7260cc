"""A run's stored policy or a written program, played for a report: how it scores, what it does, and where it fails."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from asprl.abstraction_service.completion import complete
from asprl.abstraction_service.syntax import variables, written
from asprl.agent.observation import Transition
from asprl.cache import Cache
from asprl.environment.exact import enumerate_world, require_exact
from asprl.environment.identity import Identity
from asprl.environment.problem_sets import ProblemSet
from asprl.environment.world import World
from asprl.errors import AsprlError
from asprl.experiments.evaluation import Evaluation, evaluate
from asprl.experiments.evaluation.animation import MOST_FRAMES
from asprl.experiments.evaluation.contenders import contender_of
from asprl.experiments.evaluation.policy_table import Line, agreement, policy_lines, ranked_share, ranking_note
from asprl.experiments.evaluation.replays import Frame, frames_of
from asprl.experiments.evaluation.scorer import Scored, control_actions, control_of, score
from asprl.experiments.evaluation.scores import Score, by_seed, rank, worst_of
from asprl.experiments.evaluation.stored import PlayedProgram, stored
from asprl.experiments.evaluation.trials import Recording, Trial
from asprl.experiments.launch.programs import Source
from asprl.experiments.launch.resolving import evaluated_task, world_for
from asprl.experiments.launch.services import Services
from asprl.experiments.printing import cut
from asprl.experiments.reports.ablation import Contribution, Limit, decided_shares, measure_losses
from asprl.experiments.reports.clauses import ReadableProgram, readable
from asprl.experiments.reports.contributions import contributions_plot, contributions_table
from asprl.experiments.reports.drawing import Plot
from asprl.experiments.reports.evaluations import score_cells
from asprl.experiments.reports.map_plot import map_plot
from asprl.experiments.reports.maps import PolicyMap, policy_map
from asprl.experiments.reports.measures import Results, labelled
from asprl.experiments.reports.score_plots import returns_plot
from asprl.experiments.reports.tables import Cell, ReportTable, number, share
from asprl.experiments.runs import named_code
from asprl.experiments.runs.folder import VALUES, Run
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.records import Episode
from asprl.terms import signature

_LINES = 100
_FEW_FRAMES = 24
_SECONDS = 3.0
"""A slow world gets no further episodes after so long, and its control half of that."""
_LISTED_PAIRS = 25_000
_COMPARED_TRIALS = range(1, 6)
"""The optimum is shown only if these have the same starts."""
_PROBLEM_SECONDS = 3.0
_LEAST_EPISODES = 3
_MOST_EPISODES = 30
"""For each problem of a set that has not been evaluated. A planning problem gets one."""
_LARGEST_VALUES = 100 * 2**20
"""A run whose saved values have more bytes than this is not opened."""

_optima: Cache[object, float | None] = Cache(1000)


class Allowance(NamedTuple):
    """What one portrait may cost."""

    steps: int
    """For its score."""
    ablation: Limit
    """For playing without each of its clauses."""


@dataclass
class Portrait:
    label: str
    results: Results | None
    """None for a program that runs as written."""
    has_goal: bool
    programs: dict[str, str]
    """Their texts, by the names of their files."""
    is_featured: bool
    """Whether it is one of the best runs, which get a longer episode, and a map even if they were trained."""
    trials: list[Trial] = field(default_factory=list)
    episode_seconds: float = 0.0
    control: Score | None = None
    control_actions: str = "abstract"
    optimum: float | None = None
    policy: ReportTable | None = None
    labels: int = 0
    ranking_note: str = ""
    firing: ReportTable | None = None
    """How often each rule fires, of a program that is not itself a policy."""
    program: ReadableProgram | None = None
    contributions: list[Contribution] = field(default_factory=list)
    map: PolicyMap | None = None
    shown: Trial | None = None
    """The worst of the trials."""
    frames: list[Frame] = field(default_factory=list)
    evaluations: list[Evaluation] = field(default_factory=list)
    obstacle: str = ""
    """Why some of these are missing."""

    @cached_property
    def score(self) -> Score | None:
        return Score.of(self.trials) if self.trials else None

    @cached_property
    def clauses(self) -> ReportTable | None:
        return contributions_table(self.contributions, self.has_goal) if self.contributions else None

    @cached_property
    def plots(self) -> list[Plot]:
        is_counted = any(each.decided is not None for each in self.contributions)
        plots = [contributions_plot(self.program, self.contributions)] if self.program and is_counted else []
        return plots + ([map_plot(self.map)] if self.map else [])


def portrait_of(label: str, results: Results, allowance: Allowance, is_featured: bool) -> Portrait:
    portrait = Portrait(label, results, results.has_goal, results.run.programs(), is_featured)
    run = results.run
    try:
        if (run.folder / VALUES).exists() and (run.folder / VALUES).stat().st_size > _LARGEST_VALUES:
            raise AsprlError("Its table is too large to open here. `asprl evaluate` scores it.")
        policies = run.policies()
        first = policies[0].policy
        lines = policy_lines(first, _LINES)
        text = run.abstraction()
        has_choices = any(len(actions) > 1 for _, actions in first.rows)
        if text:
            _read_clauses(portrait, text, is_policy=not has_choices)
        if not portrait.program or portrait.program.is_mended or has_choices:
            portrait.policy = _policy_table(policies, lines, results.is_discovered)
        portrait.labels = len(first.labels)
        portrait.ranking_note = ranking_note(ranked_share(first, lines))
        portrait.evaluations = stored(run.folder)
        with Services(world=world_for(run)) as services:
            _play(portrait, evaluated_task(run, services), services, policies, allowance)
            portrait.evaluations = portrait.evaluations or _on_own_problems(portrait, run, services.open())
    except AsprlError as error:
        portrait.obstacle = str(error)
    return portrait


def _on_own_problems(portrait: Portrait, run: Run, world: World) -> list[Evaluation]:
    """Evaluate a run on each of the problems or sizes that it learnt on, if it has such."""
    vary = run.settings.vary
    if not (vary or isinstance(world, ProblemSet)):
        return []
    members = len(world.members()) if isinstance(world, ProblemSet) else 1
    count = members * prod(map(len, (vary or {}).values()))
    affordable = int(_SECONDS / max(count * portrait.episode_seconds, 1e-9))
    is_planning = portrait.has_goal and not vary
    episodes = None if is_planning else max(_LEAST_EPISODES, min(_MOST_EPISODES, affordable))
    return [evaluate(run.folder, episodes=episodes, vary=vary, seconds=_PROBLEM_SECONDS)]


def portrait_of_program(
    program: PlayedProgram, world: Identity, evaluations: list[Evaluation], allowance: Allowance
) -> Portrait:
    name = Path(program.name).name
    has_goal = any(evaluation.has_goal for evaluation in evaluations)
    portrait = Portrait(name, None, has_goal, {name: program.text}, is_featured=True, evaluations=evaluations)
    try:
        _read_clauses(portrait, program.text, is_policy=True)
        if not named_code.is_named(world):
            raise AsprlError(f"Opening {world.name} runs its code. If you trust it, evaluate the program on it here.")
        with Services(world=world) as services:
            contender = contender_of(Source(program.name, program.text), services)
            _play(portrait, contender.task, services, contender.policies, allowance)
    except AsprlError as error:
        portrait.obstacle = str(error)
    return portrait


def scores_table(portraits: list[Portrait]) -> ReportTable:
    heading = ["Run", "New episodes", "Goal reached", "Mean return", "±", "Left to chance"]
    heading += ["Worst seed: goal reached", "Worst seed: return", "Worst seed ±"]
    heading += ["Random control: goal reached", "Random control: return", "Control ±", "Optimal return"]
    with_goal = any(portrait.has_goal for portrait in portraits)
    rows = [[portrait.label, *_scores(portrait, with_goal)] for portrait in portraits]
    return ReportTable("scores", heading, rows).without_empty_columns()


def discoveries_table(portraits: Sequence[Portrait]) -> ReportTable | None:
    """Return what each discovered run found, and how that does on new episodes."""
    found = [(each, each.results) for each in portraits if each.results and each.results.is_discovered]
    rows: list[list[Cell]] = []
    for (label, _), (portrait, _) in zip(labelled([results for _, results in found]), found, strict=True):
        program = portrait.program
        kind = "" if not program else "scorecard" if program.is_scorecard else "list"
        size = number(len(program.clauses) if program else 0)
        rows.append([label, kind, size, *score_cells(portrait.score, portrait.has_goal)])
    heading = ["Run", "Kind", "Rules", "Goal reached", "Mean return", "±"]
    return ReportTable("discoveries", heading, rows).without_empty_columns() if rows else None


def scores_plot(portraits: list[Portrait]) -> Plot | None:
    """Of the runs' controls, it has the best. It has the optimum if that is the same for all."""
    scores = [(each.label, each.score) for each in portraits if each.score]
    controls = [(f"random {each.control_actions} actions", each.control) for each in portraits if each.control]
    controls.sort(key=lambda pair: -pair[1].mean_return)
    optima = {each.optimum for each in portraits}
    return returns_plot(scores, controls[:1], optima.pop() if len(optima) == 1 else None) if scores else None


def _read_clauses(portrait: Portrait, text: str, is_policy: bool) -> None:
    """They are shown even if the policy cannot be played here."""
    portrait.program = readable(text, is_policy)
    if portrait.program:
        portrait.contributions = list(map(Contribution, portrait.program.clauses))


def _play(portrait: Portrait, task: Task, services: Services, policies: list[SeedPolicy], allowance: Allowance) -> None:
    def scored(task: Task, policies: list[SeedPolicy], parts: int = 1) -> tuple[Scored, list[Transition]]:
        taken: list[Transition] = []

        def keep(recording: Recording) -> None:
            taken.extend(recording.steps)

        found = score(services, task, policies, steps // parts, seconds=_SECONDS / parts, keep_steps=True, watch=keep)
        return found, taken

    steps, limit = allowance
    frames = MOST_FRAMES if portrait.is_featured else _FEW_FRAMES
    began = monotonic()
    ours, taken = scored(task, policies)
    portrait.episode_seconds = (monotonic() - began) / max(1, len(ours.trials))
    control_task, random = control_of(task, policies[0])
    # Where no learner had a choice, random abstract actions would be the policy itself.
    if portrait.program and not portrait.policy:
        control_task = replace(task, abstraction=None)
        portrait.control_actions = "concrete"
    else:
        portrait.control_actions = control_actions(task, policies[0])
    control, taken_at_random = scored(control_task, random, parts=2)
    portrait.trials = ours.trials
    portrait.control = control.score
    portrait.optimum = _optimum(portrait.results, task, services, policies)
    if portrait.is_featured or portrait.program:
        portrait.map = policy_map(services, task, policies[0], [step.seen.state for step in taken + taken_at_random])
    if portrait.trials:
        shown = portrait.shown = min(portrait.trials, key=rank)
        learnt = next(each for each in policies if each.seed == shown.seed)
        portrait.frames = frames_of(task, services, learnt, shown.episode, frames)
    else:
        portrait.obstacle = "Its episodes are too long to score here. `asprl evaluate` scores them."
        portrait.frames = frames_of(task, services, policies[0], 1, frames, steps)
    if portrait.program and portrait.trials and taken:
        shares = decided_shares(portrait.program, taken, services.solver())
        portrait.contributions = list(map(Contribution, portrait.program.clauses, shares))
        measure_losses(portrait.program, portrait.contributions, services, task, policies, portrait.trials, limit)
    if task.abstraction and taken and (not portrait.program or portrait.program.is_mended):
        portrait.firing = _firing_table(task.abstraction, taken)


def _optimum(results: Results | None, task: Task, services: Services, policies: list[SeedPolicy]) -> float | None:
    """Return the best mean return, if it is known. Sets of problems have limits and charges that no listing shows."""
    if results and results.optimum is not None:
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
    has_rules = not portrait.results or portrait.results.settings.abstraction != "none"
    return [
        number(len(portrait.trials)),
        *score_cells(portrait.score, with_goal),
        share(portrait.score.fallback_share if portrait.score and has_rules else None),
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


def _firing_table(text: str, steps: Sequence[Transition]) -> ReportTable | None:
    """Count the steps in each rule's abstract state or, for a rule that covers actions, with its abstract action."""
    labels = Counter(step.seen.view.label for step in steps)
    actions = Counter(step.abstract for step in steps)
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
    return ReportTable("firing", ["Name", "Steps", "Share", "Rule"], list(found.values())) if found else None
