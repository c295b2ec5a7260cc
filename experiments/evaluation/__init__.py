"""Scoring a stored policy on new episodes: the Python form of `asprl evaluate`."""

from pathlib import Path
from statistics import median

from asprl.errors import AsprlError, counted
from asprl.experiments.evaluation.trials import Score, Trial, by_seed, play, play_within, worst_of
from asprl.experiments.launch.resolving import evaluated_task, world_for
from asprl.experiments.launch.services import Services
from asprl.experiments.printing import Printable, table
from asprl.experiments.runs.folder import Run
from asprl.experiments.settings import DEFAULT_WIRING, Wiring
from asprl.records import Parameters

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
    """Random abstract actions, unless even one episode of those is too long."""
    seeds: list[Score]
    worst: list[Trial]

    def __str__(self) -> str:
        count = self.episodes * len(self.seeds)
        whole = Score(count, self.success_rate, self.mean_return, self.mean_steps)
        scores = {"Policy" if self.overridden is None else "Policy, breaking loops": whole}
        if len(self.seeds) > 1:
            scores[f"Its worst seed, {worst_of(self.seeds).seed}"] = worst_of(self.seeds)
        if self.control:
            scores["Random abstract actions"] = self.control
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


def evaluate(
    folder: str | Path,
    env: object = None,
    episodes: int = 100,
    wiring: Wiring = DEFAULT_WIRING,
    *,
    set: Parameters | None = None,
    break_loops: bool = False,
) -> Evaluation:
    """Run each seed's policy on `env`, by default the run's own world, with the parameters in `set` changed."""
    if episodes < 1:
        raise AsprlError(f"--episodes must be at least 1, not {episodes}.")
    run = Run(folder)
    with Services(wiring, world_for(run, env, set, local=not wiring.environment_at)) as services:
        task = evaluated_task(run, services)
        driver, policies = services.driver(task), run.policies()
        trials = play(driver, policies, range(1, episodes + 1), break_loops)
        steps = sum(trial.steps for trial in trials)
        control = play_within(driver, [policies[0].control()], episodes, max(steps // len(policies), _CONTROL_STEPS))
    whole, seeds = Score.of(trials), by_seed(trials)
    return Evaluation(
        env=task.world.name,
        title=str(task.world),
        episodes=int(episodes),
        success_rate=whole.success_rate,
        mean_return=whole.mean_return,
        mean_steps=whole.mean_steps,
        median_success_rate=median(score.success_rate for score in seeds),
        median_return=median(score.mean_return for score in seeds),
        unseen_share=sum(trial.unseen for trial in trials) / steps,
        overridden=sum(trial.overridden for trial in trials) if break_loops else None,
        control=Score.of(control) if control else None,
        seeds=seeds,
        worst=sorted(trials, key=lambda trial: (trial.success, trial.total))[:5],
    )
