"""Scoring a policy on new episodes: the Python form of `asprl evaluate`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from asprl import limits
from asprl.environment.identity import Identity
from asprl.environment.problem_sets import Member
from asprl.errors import AsprlError
from asprl.experiments.evaluation.contenders import (
    Contender,
    Given,
    Playable,
    baseline_of,
    contender_of,
    playable,
    world_of,
)
from asprl.experiments.evaluation.hints import hints_for
from asprl.experiments.evaluation.plans import PlanFolder
from asprl.experiments.evaluation.problems import Attempts, Contest, Problems, Progress, problem_set
from asprl.experiments.evaluation.results import BaselineScore, figures, problem_figures
from asprl.experiments.evaluation.results import Evaluation as Evaluation
from asprl.experiments.evaluation.results import ProblemsEvaluation as ProblemsEvaluation
from asprl.experiments.evaluation.scorer import Effort, Scored, control_actions, score
from asprl.experiments.evaluation.scores import Score, has_goal
from asprl.experiments.evaluation.stored import PlayedProgram, save_state, store
from asprl.experiments.evaluation.trials import Trial
from asprl.experiments.evaluation.varied import Variation, members_varied, varied_title
from asprl.experiments.launch.programs import Source
from asprl.experiments.launch.services import Services
from asprl.experiments.runs import named_code
from asprl.experiments.runs.folder import Run
from asprl.experiments.settings import DEFAULT_WIRING, Wiring
from asprl.parameters import plain
from asprl.records import Parameters
from asprl.states import state_text

_STEPS = 40_000
"""For narrowing the margin, beyond the least number of episodes. They take a second or so in most worlds."""
_SECONDS = 30.0
"""A slow world gets no further episodes after so long."""
_LEAST_EPISODES = 100
_MOST_EPISODES = 10_000
_MOST_IN_A_SET = 1000
"""For each problem, since the result lists them all."""
_LEAST_IN_A_SET = 30
"""For each problem. Fewer would say too little of its spread."""


def evaluate(
    folder: Given,
    env: object = None,
    episodes: int | None = None,
    wiring: Wiring = DEFAULT_WIRING,
    *,
    set: Parameters | None = None,
    against: Given | Sequence[Given] = (),
    vary: Variation | None = None,
    break_loops: bool = False,
    plans: str | Path | None = None,
    seconds: float | None = None,
    out: str | Path | None = None,
    progress: Progress = lambda done, total, note: None,
) -> Evaluation:
    """Score a run's policies, a program as it is written, or a function from a state to one of its actions.

    `env` is by default the run's own world, and `set` changes its parameters. `vary` makes a set of problems from
    them, as in `{"n": [4, 6, 9]}`. Each of `against` plays the same episodes. Without `episodes`, a planning problem
    gets one, and anything else as many as a margin of use needs. In a set, each episode has a limit of `seconds`, and
    the folder `plans` gets a plan for each problem that is solved. The folder `out` keeps the result, for a report.
    """
    episodes = plain(episodes)
    if episodes is not None and not (isinstance(episodes, int) and episodes >= 1):
        raise AsprlError(f"--episodes must be at least 1, not {episodes}.")
    if seconds is not None and not seconds > 0:
        raise AsprlError(f"--seconds must be above 0, not {seconds}.")
    if vary and wiring.environment_at:
        raise AsprlError("--vary opens its worlds on this machine, so it goes with no --environment-at.")
    policy = playable(folder)
    if isinstance(against, str) or not isinstance(against, Sequence):
        against = [against]
    baselines = [playable(given) for given in against]
    if out is not None:
        _require_folder(Path(out), policy)
    world = world_of(policy, env, set, wiring)
    varied = members_varied(world, vary, set) if vary else []

    with Services(wiring, varied[0].world if varied else world) as services:
        ours = contender_of(policy, services)
        contenders = [ours, *(baseline_of(baseline, ours, services) for baseline in baselines)]
        problems = _varied_problems(varied, policy, services) if varied else _own_problems(ours, services)
        if plans and not (problems and problems.are_planning):
            raise AsprlError(f"--plans is for PDDL files on this machine, and {world} is none.")
        if problems:
            names = [member.name for member in problems.members]
            contest = Contest(problems, PlanFolder(Path(plans), names) if plans else None, progress)
            effort = _effort(episodes, problems)
            found = contest.run(contenders, effort, wiring, break_loops, seconds or limits.PROBLEM_SECONDS)
            result = _of_set(contenders, problems, found, break_loops)
            state = found.fallback_state
        elif seconds:
            raise AsprlError(f"--seconds is for a set of problems on this machine, and {world} is none.")
        else:
            result, state = _on_world(contenders, services, _effort(episodes, None), break_loops)
    if vary:
        result.title = varied_title(world, vary)

    home = Path(out) if out is not None else policy.folder if isinstance(policy, Run) else None
    result.fallback_file = str(save_state(home, result, state)) if state else None
    result.hints = hints_for(policy, result, problems.members if problems else (), world)
    if out is not None:
        store(Path(out), result, _played_program(policy, services.world))
    elif home and (problems or baselines) and not break_loops:
        with suppress(OSError, AsprlError):  # Someone else's folder can still be evaluated.
            store(home, result)
    return result


def _require_folder(out: Path, policy: Playable) -> None:
    if out.exists() and not out.is_dir():
        raise AsprlError(f"{out} is a file, and --out names a folder.")
    if Run(out).exists() and not (isinstance(policy, Run) and policy.folder.samefile(out)):
        raise AsprlError(f"{out} holds a run, which keeps only its own evaluations. Choose another --out.")


def _played_program(policy: Playable, world: Identity) -> PlayedProgram | None:
    if not isinstance(policy, Source) or policy.text is None:
        return None
    named_code.remember(world)  # With --vary, it has a parameter more than the world that was named.
    return PlayedProgram(policy.name, policy.text, world.name, world.parameters)


def _own_problems(ours: Contender, services: Services) -> Problems | None:
    world = problem_set(services)
    if world is None:
        return None
    members = world.members()
    max_steps = {member.name: ours.task.settings.max_steps for member in members}
    return Problems(members, max_steps, world.has_goal is not False, world.has_chance())


def _varied_problems(members: list[Member], policy: Playable, services: Services) -> Problems:
    """Each is played as it would be with --set, so a run's step limit holds only in its own world."""
    max_steps: dict[str, int | None] = {}
    for member in members:
        services.catalog.open(member.world)  # A value that the world refuses is a mistake, and not a failure.
        is_own = isinstance(policy, Run) and member.world.is_like(policy.world)
        max_steps[member.name] = policy.settings.max_steps if isinstance(policy, Run) and is_own else None
    return Problems(members, max_steps, are_planning=False, have_chance=True)


def _effort(episodes: int | None, problems: Problems | None) -> Effort:
    count = len(problems.members) if problems else 1
    if problems and problems.are_planning and (count > 1 or not problems.have_chance):
        episodes = episodes or 1
    if episodes:
        return Effort(0, episodes, episodes)
    least = _LEAST_EPISODES if count == 1 else _LEAST_IN_A_SET
    return Effort(_STEPS, least, _MOST_IN_A_SET if problems else _MOST_EPISODES, _SECONDS)


def _on_world(
    contenders: list[Contender], services: Services, effort: Effort, break_loops: bool
) -> tuple[Evaluation, str | None]:
    """Return the evaluation, and the first state that was left to chance."""

    def scored(contender: Contender, effort: Effort, break_loops: bool = False) -> Scored:
        return score(services, contender.task, contender.policies, **asdict(effort), break_loops=break_loops)

    ours, *baselines = contenders
    found = scored(ours, effort, break_loops)
    episodes = len(found.trials) // len(ours.policies)
    steps = sum(trial.steps for trial in found.trials) // len(ours.policies)
    theirs = [scored(baseline, Effort(0, episodes, episodes)).trials for baseline in baselines]
    control = scored(ours.control(), Effort.of_control(steps, episodes)).trials
    result = Evaluation(**_fields(contenders, found.trials, theirs, control, break_loops))
    return result, state_text(found.fallback_state) if found.fallback_state else None


def _of_set(contenders: list[Contender], problems: Problems, found: Attempts, break_loops: bool) -> Evaluation:
    baselines = list(zip(contenders[1:], found.baselines, strict=True))
    return ProblemsEvaluation(
        **_fields(contenders, found.policy, found.baselines, found.control, break_loops),
        **problem_figures(found.policy, baselines, found.control),
        is_planning=problems.are_planning,
    )


def _fields(
    contenders: list[Contender],
    trials: Sequence[Trial],
    theirs: Sequence[Sequence[Trial]],
    random: Sequence[Trial],
    break_loops: bool,
) -> dict[str, Any]:
    ours, *baselines = contenders
    fields = figures(trials, break_loops)
    against = [BaselineScore.of(baseline, trials, own) for baseline, own in zip(baselines, theirs, strict=True)]
    control = Score.of(random) if random else None
    scores = [fields["score"], control, *(baseline.score for baseline in against)]
    return fields | {
        "env": ours.task.world.name,
        "title": str(ours.task.world),
        "name": ours.name,
        "has_rules": ours.has_rules,
        "has_goal": has_goal(ours.task.environment.has_goal, *scores),
        "against": against,
        "control": control,
        "control_actions": control_actions(ours.task, ours.policies[0]),
    }
