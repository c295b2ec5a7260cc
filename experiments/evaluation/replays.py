"""One evaluation episode, step by step."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from asprl.agent.loop import Driver, Player, episode
from asprl.agent.observation import Transition
from asprl.environment.pictures import Picture, as_text
from asprl.environment.session import Session
from asprl.errors import AsprlError
from asprl.experiments.evaluation.trials import Recording
from asprl.experiments.launch.resolving import evaluated_task, world_for
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.folder import Run
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.settings import DEFAULT_WIRING, Wiring
from asprl.experiments.task import Task
from asprl.records import Episode, Outcome, Parameters, State

_TILES = 300_000
"""An episode is cut to fewer frames where its pictures would have more tiles than this in all."""
_LEAST_FRAMES = 6


class Frame(Struct):
    """A state, and what was done in it. In the last frame, `state` says how the episode ended."""

    step: int
    picture: Picture
    facts: tuple[str, ...]
    state: str
    abstract: str = ""
    concrete: str = ""
    reward: float = 0.0

    def __str__(self) -> str:
        action = self.concrete if self.abstract == self.concrete else f"{self.abstract}: {self.concrete}"
        done = f" -> {action}, reward {self.reward:g}" if action else ""
        return f"{as_text(self.picture) or ' '.join(self.facts)}\n{self.step}. {self.state}{done}"


def replay(
    folder: str | Path,
    env: object = None,
    seed: int | None = None,
    trial: int = 1,
    wiring: Wiring = DEFAULT_WIRING,
    *,
    set: Parameters | None = None,
    break_loops: bool = False,
    most: int | None = None,
) -> list[Frame]:
    """Return a frame for each state up to the last. An episode of more than `most` loses its middle."""
    run = Run(folder)
    learnt = run.policy(seed)
    with Services(wiring, world_for(run, env, set, local=not wiring.environment_at)) as services:
        return frames_of(evaluated_task(run, services), services, learnt, trial, most, break_loops=break_loops)


def frames_of(
    task: Task,
    services: Services,
    learnt: SeedPolicy,
    trial: int,
    most: int | None,
    longest: int | None = None,
    break_loops: bool = False,
) -> list[Frame]:
    """The episode is broken off after `longest` steps."""
    follower = Recording(learnt, trial, break_loops=break_loops, keep_steps=True)
    which = follower.which
    last = _play(services.driver(task), which, follower, learnt, longest)
    steps: list[Transition] = follower.steps
    numbers = list(range(len(steps)))
    draw, frames = _drawing(task, services, which, steps), []
    if most is not None:
        most = min(most, max(_LEAST_FRAMES, _TILES // (len(draw(0, steps[0].seen.state)) + 1)))
        numbers = numbers if len(steps) < most else numbers[: most - most // 6 - 1] + numbers[-(most // 6) :]
    for number in numbers:
        step = steps[number]
        state, label = step.seen.world_state, step.seen.view.label
        frames.append(Frame(number, draw(number, state), state.facts, label, step.abstract, step.concrete, step.reward))
    ending = (
        "goal reached"
        if last.success
        else "failed"
        if last.terminated
        else "out of time"
        if last.truncated
        else "and so on"
    )
    return [*frames, Frame(len(steps), draw(len(steps), last.state), last.state.facts, ending)]


def _play(driver: Driver, which: Episode, follower: Recording, learnt: SeedPolicy, longest: int | None) -> Outcome:
    """Play an episode, and return its last outcome."""
    outcomes: deque[Outcome] = deque(maxlen=1)

    def player() -> Player:
        playing = episode(which, follower, learnt.guard(driver.constraints))
        move = next(playing)
        with suppress(StopIteration):
            while longest is None or len(follower.steps) < longest:
                step = yield move
                outcomes.append(step[0])
                move = playing.send(step)

    driver.drive([player()])
    return outcomes[-1]


def _drawing(
    task: Task, services: Services, which: Episode, steps: list[Transition]
) -> Callable[[int, State], Picture]:
    """Return what draws the state after a number of steps. A world may draw more than facts, so it plays along."""
    if services.wiring.environment_at and not task.world.built_in:
        return lambda number, state: []  # Pictures do not travel, and the world's files are the server's.
    try:
        session = Session(services.open(task.settings.max_steps))
    except AsprlError:
        return lambda number, state: []
    outcome = session.reset(which)

    def draw(number: int, state: State) -> Picture:
        nonlocal outcome
        while session.steps < number:
            outcome = session.step(steps[session.steps].concrete)
        return session.world.picture(outcome.state)

    return draw
