"""Scoring a stored policy on new episodes: the Python form of `asprl evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from shlex import quote
from statistics import median
from typing import Any

from asprl import limits
from asprl.errors import AsprlError, counted
from asprl.experiments.evaluation.problems import Attempt, Progress, Setup, attempt_all, coverage_lines, problems_of
from asprl.experiments.evaluation.scorer import control_actions, control_of, score
from asprl.experiments.evaluation.scores import Score, by_seed, worst_of
from asprl.experiments.evaluation.stored import store
from asprl.experiments.evaluation.trials import Trial, play
from asprl.experiments.launch.resolving import evaluated_task, world_for
from asprl.experiments.launch.services import Services
from asprl.experiments.printing import Printable, table
from asprl.experiments.runs.folder import Run
from asprl.experiments.settings import DEFAULT_WIRING, Wiring
from asprl.experiments.task import Task
from asprl.records import Parameters

_EPISODES = 100
_CONTROL_STEPS = 5000
"""Random episodes are long, so the control gets as many steps as the policy took, and at least this many."""


class Evaluation(Printable):
    env: str
    title: str
    """The world's short name, with its parameters."""
    episodes: int
    """For each seed."""
    success_rate: float
    mean_return: float
    mean_steps: float
    median_success_rate: float
    median_return: float
    unseen_share: float
    """Of the steps, those in a row that training never met."""
    overridden: int | None
    """With `break_loops`, the steps at which it departed from the policy."""
    control: Score | None
    """Random actions, abstract or concrete as `control_actions` says, unless even one episode of those is too long."""
    seeds: list[Score]
    worst: list[Trial]
    control_actions: str = "abstract"

    def __str__(self) -> str:
        count = self.episodes * len(self.seeds)
        whole = Score(count, self.success_rate, self.mean_return, self.mean_steps)
        scores = {"Policy" if self.overridden is None else "Policy, breaking loops": whole}
        if len(self.seeds) > 1:
            scores[f"Its worst seed, {worst_of(self.seeds).seed}"] = worst_of(self.seeds)
        if self.control:
            scores[f"Random {self.control_actions} actions"] = self.control
        rows = [(name, *score.cells(), f"{score.mean_steps:.1f}") for name, score in scores.items()]
        seeds = f" for each of {len(self.seeds)} seeds" if len(self.seeds) > 1 else ""
        lines = [
            f"{self.title}, {counted(self.episodes, 'new episode')}{seeds}:",
            table([("", "Goal reached", "Mean return", "Episodes", "Mean steps"), *rows]),
            "",
        ]
        if self.unseen_share:
            lines.append(f"{self.unseen_share:.1%} of the steps were in rows that training never met.")
        if self.overridden is not None:
            lines.append(f"Breaking loops overrode {self.overridden:,} of {round(self.mean_steps * count):,} steps.")
        worst = [(f"{t.seed}:{t.episode}", f"{t.total:.4g}", t.steps, "yes" if t.success else "no") for t in self.worst]
        lines += [
            "The worst, to see with --replay SEED:EPISODE:",
            table([("Episode", "Return", "Steps", "Goal"), *worst]),
        ]
        return "\n".join(lines)


class ProblemsEvaluation(Evaluation, kw_only=True):
    """Of PDDL problems, which are tried one by one."""

    problems: list[Attempt]

    def __str__(self) -> str:
        count = len({attempt.name for attempt in self.problems})
        tries = "" if self.episodes == count else f", {self.episodes // count:,} episodes each"
        seeds = f", for each of {len(self.seeds)} seeds" if len(self.seeds) > 1 else ""
        lines = [f"{self.title}, {counted(count, 'problem')}{tries}{seeds}:", *coverage_lines(self.problems)]
        if seeds:
            lines.append(f"The worst seed, {worst_of(self.seeds).seed}, solved {worst_of(self.seeds).cells()[0]}.")
        if self.overridden is not None:
            lines.append(f"Breaking loops overrode {counted(self.overridden, 'step')}.")
        if failed := next((attempt for attempt in self.problems if not attempt.success and attempt.steps), None):
            problem = quote(self.env if self.env.lower().endswith(".pddl") else f"{self.env}/{failed.name}.pddl")
            lines.append(f"To see a failure, add: --env {problem} --replay {failed.seed}:{failed.episode}")
        return "\n".join(lines)


def evaluate(
    folder: str | Path,
    env: object = None,
    episodes: int | None = None,
    wiring: Wiring = DEFAULT_WIRING,
    *,
    set: Parameters | None = None,
    break_loops: bool = False,
    plans: str | Path | None = None,
    seconds: float | None = None,
    progress: Progress = lambda done, total, note: None,
) -> Evaluation:
    """Run each seed's policy on `env`, by default the run's own world, with the parameters in `set` changed.

    There are 100 episodes by default. PDDL problems get one each, unless there is only one and it has chance.
    Each of those has a limit of `seconds`, and the folder `plans` gets a plan for each that is solved.
    """
    if episodes is not None and episodes < 1:
        raise AsprlError(f"--episodes must be at least 1, not {episodes}.")
    if seconds is not None and not seconds > 0:
        raise AsprlError(f"--seconds must be above 0, not {seconds}.")
    run = Run(folder)
    with Services(wiring, world_for(run, env, set, local=not wiring.environment_at)) as services:
        task, policies = evaluated_task(run, services), run.policies()
        if world := problems_of(services):
            episodes = episodes or (_EPISODES if len(world.problems) == 1 and world.domain.has_chance() else 1)
            setup = Setup(task, {each.seed: each for each in policies}, break_loops, seconds or limits.PROBLEM_SECONDS)
            attempts = attempt_all(world, setup, wiring, episodes, Path(plans) if plans else None, progress)
            if not break_loops:
                store(run, str(task.world), attempts)
            return ProblemsEvaluation(**_figures(task, attempts, break_loops), control=None, problems=attempts)
        if plans or seconds:
            raise AsprlError(f"--plans and --seconds are for PDDL files on this machine, and {task.world} is none.")
        driver, episodes = services.driver(task), episodes or _EPISODES
        trials = play(driver, policies, range(1, episodes + 1), break_loops=break_loops)
        steps = sum(trial.steps for trial in trials)
        control = score(
            services, *control_of(task, policies[0]), max(steps // len(policies), _CONTROL_STEPS), most=episodes
        ).score
    return Evaluation(
        **_figures(task, trials, break_loops), control=control, control_actions=control_actions(task, policies[0])
    )


def _figures(task: Task, trials: Sequence[Trial], break_loops: bool) -> dict[str, Any]:
    whole, seeds = Score.of(trials), by_seed(trials)
    return {
        "env": task.world.name,
        "title": str(task.world),
        "episodes": seeds[0].episodes,
        "success_rate": whole.success_rate,
        "mean_return": whole.mean_return,
        "mean_steps": whole.mean_steps,
        "median_success_rate": median(score.success_rate for score in seeds),
        "median_return": median(score.mean_return for score in seeds),
        "unseen_share": sum(trial.unseen for trial in trials) / max(1, sum(trial.steps for trial in trials)),
        "overridden": sum(trial.overridden for trial in trials) if break_loops else None,
        "seeds": seeds,
        "worst": sorted(trials, key=lambda trial: (trial.success, trial.total))[:5],
    }
