"""Running a saved policy on episodes that training never saw: the Python form of `asprl evaluate`."""

import logging
from collections.abc import Generator
from statistics import fmean, median

from msgspec import Struct
from msgspec.structs import replace

from asprl.agent.constraints import Guard
from asprl.agent.loop import Driver, Player, Result, Step, episode
from asprl.agent.observation import Transition
from asprl.agent.observer import ObservationCache
from asprl.agent.policy import Follower
from asprl.environment.pictures import Picture
from asprl.environment.session import Session
from asprl.errors import AsprlError
from asprl.experiments.launch.lint import lint_abstraction
from asprl.experiments.launch.services import Services
from asprl.experiments.launch.task import Task, absolute, saved_policy, saved_task
from asprl.experiments.runs.folder import Memory, Run
from asprl.experiments.settings import Wiring
from asprl.records import Episode

log = logging.getLogger("asprl")

IN_PROCESS = Wiring(in_process=True)


class Trial(Struct):
    seed: int
    episode: int
    total: float
    steps: int
    success: bool


class Score(Struct):
    seed: int
    success_rate: float
    mean_return: float


class Evaluation(Struct):
    env: str
    episodes: int
    """For each seed."""
    success_rate: float
    mean_return: float
    mean_steps: float
    median_success_rate: float
    median_return: float
    unseen_share: float
    """Of the steps, those in an abstract state that the policy has no values for."""
    seeds: list[Score]
    worst: list[Trial]


class Frame(Struct):
    picture: Picture
    facts: tuple[str, ...]
    state: str
    abstract: str = ""
    concrete: str = ""
    reward: float = 0.0


def evaluate(folder: str, env: str | None = None, episodes: int = 100, wiring: Wiring = IN_PROCESS) -> Evaluation:
    if episodes < 1:
        raise AsprlError(f"--episodes must be at least 1, not {episodes}.")
    run = Run(folder)
    trials: dict[int, list[Trial]] = {}
    unseen = 0

    def player(memory: Memory) -> Player:
        nonlocal unseen
        policy = Follower(saved_policy(run, memory))
        for trial in range(1, episodes + 1):
            result = yield from _trial(driver, policy, memory, trial)
            trials.setdefault(memory.seed, []).append(Trial(memory.seed, trial, *result))
            unseen += sum(step.seen.row not in policy.policy.rows for step in policy.steps)

    with Services(wiring, absolute(env or run.settings.env)) as services:
        task = _task(run, env, services)
        driver = task.driver(services, ObservationCache())
        driver.drive([player(memory) for memory in run.learnt()])
    scores = [Score(s, fmean(t.success for t in ts), fmean(t.total for t in ts)) for s, ts in sorted(trials.items())]
    everything = [trial for group in trials.values() for trial in group]
    return Evaluation(
        task.settings.env,
        episodes,
        fmean(score.success_rate for score in scores),
        fmean(score.mean_return for score in scores),
        fmean(trial.steps for trial in everything),
        median(score.success_rate for score in scores),
        median(score.mean_return for score in scores),
        unseen / sum(trial.steps for trial in everything),
        scores,
        sorted(everything, key=lambda trial: (trial.success, trial.total, trial.seed, trial.episode))[:5],
    )


def replay(folder: str | Run, env: str | None = None, seed: int | None = None, trial: int = 1) -> list[Frame]:
    """Return one evaluation episode, with a frame for each state up to the last."""
    run = Run(folder) if isinstance(folder, str) else folder
    memory = next((memory for memory in run.learnt() if seed in (None, memory.seed)), None)
    if memory is None:
        raise AsprlError(f"{run.folder} has no seed {seed}.")
    with Services(IN_PROCESS, absolute(env or run.settings.env)) as services:
        task = _task(run, env, services)
        driver, policy = (
            task.driver(services, ObservationCache()),
            Follower(saved_policy(run, memory)),
        )

        def player() -> Player:
            yield from _trial(driver, policy, memory, trial)

        driver.drive([player()])
        session = Session(services.catalog.open(task.settings.env, task.settings.max_steps))
        return _frames(session, Episode(memory.seed, memory.episodes, trial), policy.steps)


def _task(run: Run, env: str | None, services: Services) -> Task:
    task = saved_task(run)
    if env is None or absolute(env) == task.settings.env:
        if services.environments().describe().fingerprint != task.environment.fingerprint:
            log.warning("%s has been edited since this policy was learnt.", task.settings.env)
        return task
    description = services.environments().describe()
    for finding in lint_abstraction(task.abstraction, description.predicates) if task.abstraction else ():
        if finding.level == "fault":
            learnt = f"{run.folder} was learnt over the abstraction {task.settings.abstraction}"
            raise AsprlError(f"{learnt}, which does not fit {env}:\n{finding}")
    settings = replace(task.settings, env=absolute(env), max_steps=None)
    return Task(settings, description, task.abstraction, task.constraints)


def _trial(driver: Driver, policy: Follower, memory: Memory, trial: int) -> Generator[Episode | str, Step, Result]:
    # The number of the last episode keeps a changing world in the phase that the policy last saw.
    guard = Guard(driver.constraints, memory.sighted, frozen=True) if driver.constraints else None
    return episode(Episode(memory.seed, memory.episodes, trial), policy, guard)


def _frames(session: Session, which: Episode, steps: list[Transition]) -> list[Frame]:
    frames, outcome = [], session.reset(which)
    for step in steps:
        frames.append(
            Frame(
                session.world.picture(outcome.state),
                outcome.state.facts,
                step.seen.view.label,
                step.abstract,
                step.concrete,
                step.reward,
            )
        )
        outcome = session.step(step.concrete)
    ending = "goal reached" if outcome.success else "failed" if outcome.terminated else "out of time"
    return [*frames, Frame(session.world.picture(outcome.state), outcome.state.facts, ending)]
