"""One evaluation episode, step by step."""

from collections.abc import Callable
from contextlib import suppress
from math import inf
from pathlib import Path

from msgspec import Struct

from asprl.environment.pictures import Picture, as_text
from asprl.environment.session import LocalEnvironments
from asprl.errors import AsprlError
from asprl.experiments.evaluation.contenders import Given, contender_of, playable, world_of
from asprl.experiments.evaluation.scores import has_goal
from asprl.experiments.evaluation.trials import Recording, TooLongError, record
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.settings import DEFAULT_WIRING, Wiring
from asprl.experiments.task import Task
from asprl.files import require_replaceable, write_output
from asprl.records import Parameters, State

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
    folder: Given,
    env: object = None,
    seed: int | None = None,
    trial: int = 1,
    wiring: Wiring = DEFAULT_WIRING,
    *,
    set: Parameters | None = None,
    break_loops: bool = False,
    most: int | None = None,
    gif: str | Path | None = None,
) -> list[Frame]:
    """Return a frame for each state of an episode that `evaluate` plays, and animate them in the file `gif`.

    An episode of more than `most` states loses its middle.
    """
    if gif is not None:
        from asprl.experiments.evaluation import animation

        require_replaceable(Path(gif), animation.GIF_MARK)
        most = most or animation.MOST_FRAMES
    policy = playable(folder)
    with Services(wiring, world_of(policy, env, set, wiring)) as services:
        contender = contender_of(policy, services, seed)
        frames = frames_of(contender.task, services, contender.policies[0], trial, most, break_loops=break_loops)
    if gif is not None:
        write_output(Path(gif), animation.as_gif(frames), animation.GIF_MARK)
    return frames


def frames_of(
    task: Task,
    services: Services,
    learnt: SeedPolicy,
    trial: int,
    most: int | None,
    longest: float = inf,
    break_loops: bool = False,
) -> list[Frame]:
    """The episode is broken off after `longest` steps."""
    recording = Recording(learnt, trial, longest=longest, break_loops=break_loops, keep_steps=True)
    with suppress(TooLongError):
        record(services.driver(task), [recording])
    steps = recording.steps
    if not steps:
        raise AsprlError(f"{task.world} ends where it starts, so there is no episode to show.")
    draw = _drawing(task, services, recording)
    numbers = list(range(len(steps)))
    if most is not None:
        most = min(most, max(_LEAST_FRAMES, _TILES // (len(draw(0)[0]) + 1)))
        tail = most // _LEAST_FRAMES
        numbers = numbers if len(steps) < most else numbers[: most - tail - 1] + numbers[len(steps) - tail :]
    frames = []
    for number in numbers:
        step = steps[number]
        picture, _ = draw(number)
        facts = step.seen.world_state.facts
        frames.append(Frame(number, picture, facts, step.seen.view.label, step.abstract, step.concrete, step.reward))
    picture, last = draw(len(steps))
    return [*frames, Frame(len(steps), picture, last.facts, _ending(recording, task.environment.has_goal))]


def _ending(recording: Recording, declared_goal: bool | None) -> str:
    if not recording.finished:
        return "and so on"
    if not has_goal(declared_goal, reached=recording.success):
        return f"the end, with a return of {recording.total:g}"
    if recording.success:
        return "goal reached"
    return "failed" if recording.terminated else "out of time"


def _drawing(task: Task, services: Services, recording: Recording) -> Callable[[int], tuple[Picture, State]]:
    """Return what gives the picture and the state after a number of steps, which must not go down.

    A world may draw more than its facts, so it plays the episode again.
    """
    environments = services.environments(task.settings.max_steps, task.world)
    # Pictures do not travel, and only a built-in world is sure to be on this machine too.
    if services.wiring.environment_at and task.world.built_in:
        environments = LocalEnvironments(services.catalog, task.world, task.settings.max_steps)
    [outcome] = environments.play({0: recording.which})
    taken = 0

    def draw(number: int) -> tuple[Picture, State]:
        nonlocal outcome, taken
        for action in recording.actions[taken:number]:
            [outcome] = environments.play({0: action})
        taken = number
        if not isinstance(environments, LocalEnvironments):
            return [], outcome.state
        return environments.sessions[0].world.picture(outcome.state), outcome.state

    return draw
