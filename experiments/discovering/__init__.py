"""Finding an abstraction and its policy: the Python form of `asprl discover`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import isfinite
from pathlib import Path
from random import Random
from typing import TypeVar

from msgspec.structs import replace as replace_fields

from asprl.agent.policy import Policy
from asprl.discovery.budget import Budget, Stopped
from asprl.discovery.search import Found, Search
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.given import Given
from asprl.discovery.worlds.preparing import Prepared, prepare
from asprl.errors import AsprlError, counted
from asprl.experiments.discovering import scorecards
from asprl.experiments.discovering.given import building_blocks
from asprl.experiments.discovering.inventory import Inventory
from asprl.experiments.discovering.mended import Mended, finish_mending
from asprl.experiments.discovering.saving import UNFORESEEN, UNSOLVED, policy_of, require_free, require_writable, save
from asprl.experiments.discovering.scoring import Scoring
from asprl.experiments.discovering.summary import Discovery, Failure, Share
from asprl.experiments.evaluation.scores import has_goal
from asprl.experiments.launch.auditing import require_repeatable
from asprl.experiments.launch.programs import Source, read_abstraction
from asprl.experiments.launch.resolving import named_world, new_task
from asprl.experiments.launch.services import Services
from asprl.experiments.launch.soundness import require_sound
from asprl.experiments.mending.mender import Material, Mender
from asprl.experiments.runs.folder import Run, new_folder, slug
from asprl.experiments.settings import DEFAULT_WIRING, DISCOVERED, Settings, Wiring
from asprl.experiments.task import Task
from asprl.load import core_count
from asprl.records import Parameters, State

SECONDS = 240.0
GIGABYTES = 2.0
_OPENING_SECONDS = 15.0
"""Nothing can be saved of a world that is not open, so opening gets this long under any limit."""
_READING_SECONDS = 1.0
"""Likewise, nothing can be scored of a set without some of its problems."""

T = TypeVar("T")
Progress = Callable[[str], None]


def discover(
    env: object,
    out: str | Path | None = None,
    *,
    given: str | Path | Sequence[str | Path] = (),
    start_from: str | Path | None = None,
    seconds: float = SECONDS,
    seed: int = 0,
    memory: float = GIGABYTES,
    workers: int | None = None,
    set: Parameters | None = None,
    wiring: Wiring = DEFAULT_WIRING,
    progress: Progress = lambda note: None,
) -> Discovery | Mended:
    """Find an abstraction from the small problems of `env`, and leave a run folder. `memory` is in gigabytes.

    Ctrl-C and the limits end the search, and keep the best so far.
    `given` names programs whose predicates conditions may use. With `start_from`, that abstraction is mended instead,
    or that scorecard is tuned and extended.
    """
    budget = _budget(seconds, memory, workers, wiring)
    asked = Settings(env, seed=seed, set=dict(set) if set else None)  # type: ignore[arg-type]
    asked.validate()
    if out is None:
        require_writable(Path("runs"))
    else:
        require_free(Run(out))
    files = [given] if isinstance(given, str | Path) else list(given)
    if start_from is not None and wiring.environment_at:
        raise AsprlError("--from does not go with --environment-at, since it has to open the world itself.")
    source = Source(DISCOVERED, None) if start_from is None else read_abstraction(start_from)
    if start_from is not None:
        source.required()
    with budget.listening():
        world = _opened(lambda: named_world(asked.env, asked.set), budget)
        with Services(wiring, world) as services:
            task = _opened(lambda: new_task(asked, services, source), budget)
            blocks = _opened(lambda: building_blocks(files, task.environment), budget)
            inventory = _opened(lambda: Inventory(services, seed, progress), budget)
            if start_from is not None:
                _opened(lambda: require_sound(task, services), budget)
            if simulated := _opened(lambda: scorecards.simulated_world(services, source.text), budget):
                with suppress(Stopped):  # Then the search stops at once, with no lines.
                    _read(task, inventory, services, budget, progress)
                found = scorecards.find_scorecard(simulated, source.text, blocks, seed, budget, progress)
                policy = scorecards.POLICY
                task = replace(task, settings=replace_fields(task.settings, abstraction=DISCOVERED))
            elif start_from is not None:
                mender = _mend(task, inventory, blocks, services, budget, progress)
                return finish_mending(task, mender, inventory, out, budget, progress)
            else:
                found = _search(task, inventory, blocks, services, budget, progress)
                policy = policy_of(found)
        progress("scoring the program")
        return _finish(replace(task, abstraction=found.program), found, policy, inventory, out, wiring, budget)


def _budget(seconds: float, gigabytes: float, workers: int | None, wiring: Wiring) -> Budget:
    if workers is None:
        workers = core_count()
    for name, value in {"--seconds": seconds, "--memory": gigabytes, "--workers": workers}.items():
        if not (isinstance(value, int | float) and isfinite(value) and value > 0):
            raise AsprlError(f"{name} must be a number above 0, not {value!r}.")
    # Forked processes cannot share one connection to a server.
    return Budget(seconds, gigabytes * 1e9, 1 if wiring.environment_at else workers)


def _opened(opening: Callable[[], T], budget: Budget) -> T:
    try:
        return budget.run(opening, _OPENING_SECONDS)
    except Stopped as stop:
        if stop.reason == "interrupt":
            raise KeyboardInterrupt("Stopped before the world was open, so there is nothing to save.") from None
        raise AsprlError("The time ran out before the world was open. --seconds gives more.", "time_limit") from None


def _search(
    task: Task, inventory: Inventory, given: list[Given], services: Services, budget: Budget, progress: Progress
) -> Found:
    seed = task.settings.seed or 0
    try:
        _read(task, inventory, services, budget, progress)
        world = budget.run(lambda: prepare(inventory.training, given, services.solver(), Random(seed)))
    except Stopped as stop:
        if stop.reason == "too_large":
            raise _too_large(task) from None
        world = Prepared(inventory.training, reports_success=False)  # The search stops at once, with no rules.
    found = Search(world, seed, budget, partial(_note, task, progress)).run()
    if found.ending == "too_large":
        raise _too_large(task)
    return found


def _mend(
    task: Task, inventory: Inventory, given: list[Given], services: Services, budget: Budget, progress: Progress
) -> Mender:
    with suppress(Stopped):  # Then the mender stops at once, with the program as it was.
        _read(task, inventory, services, budget, progress)
    mender = Mender(task, budget, progress, partial(_note, task, progress))
    mender.run(Material(inventory.training, inventory.members(inventory.training), given, services))
    return mender


def _read(task: Task, inventory: Inventory, services: Services, budget: Budget, progress: Progress) -> None:
    progress("looking at the world")
    budget.run(inventory.read, _READING_SECONDS)
    budget.run(lambda: require_repeatable(services, seed=task.settings.seed or 0))
    budget.run(inventory.leave_out_unsolvable)


def _note(task: Task, progress: Progress, doing: str, best: Found) -> None:
    rules = counted(len(best.rules), "rule")
    if not best.games:
        progress(doing)
    elif _has_goal(task, best):
        progress(f"{doing}; with {rules}, {best.solved} of {best.games} episodes reach the goal")
    else:
        progress(f"{doing}; with {rules}, {best.games} episodes return {best.mean_return:.3g} on average")


def _too_large(task: Task) -> AsprlError:
    return AsprlError(
        f"No problem of {task.world.short_name} could be listed with a way to its goal, whole or cut down, in "
        f"{TUNING.last_resorts[-1]:,} states. Give discovery smaller problems that can be solved.",
        "too_large",
    )


def _has_goal(task: Task, found: Found) -> bool:
    """Where a world does not say whether it has a goal, the search has looked for one."""
    return found.wants_success if task.environment.has_goal is None else task.environment.has_goal


def _finish(
    task: Task,
    found: Found,
    policy: Policy,
    inventory: Inventory,
    out: str | Path | None,
    wiring: Wiring,
    budget: Budget,
) -> Discovery:
    """Score the program, and save it however the scoring ends."""
    scoring = Scoring(task, policy, inventory)
    error = None
    # The search's own services may have been stopped in the middle of a step. A set's files are at hand.
    with Services(replace_fields(wiring, environment_at=None) if inventory.is_set else wiring, task.world) as services:
        try:
            budget.finish(lambda: scoring.play(services, budget.finishing_seconds()))
        except Stopped:
            pass  # The scores so far stand.
        except AsprlError as raised:
            error = raised
        reports_goal = has_goal(_has_goal(task, found), scoring.training.score, scoring.held_out.score)
        failure = scoring.failure if reports_goal else None
        states: dict[str, State] = {}
        if failure:
            states[UNSOLVED] = failure.recording.last_state
        if scoring.fallback_state:
            states[UNFORESEEN] = scoring.fallback_state
        run = Run(out if out is not None else new_folder(slug(task.world.short_name)))
        save(run, task, scoring.learnt, scoring.lessons, states, services.solver(), budget.elapsed)
    if error:
        raise error.reworded(f"{error}\nThat happened in scoring the program, which is saved in {run.folder}.")
    return Discovery(
        folder=str(run.folder),
        title=str(task.world),
        seed=scoring.learnt.seed,
        seconds=budget.elapsed,
        ending="interrupt" if budget.interrupts else found.ending,
        rules=len(found.rules),
        program=found.program,
        training=Share.of(scoring.training),
        held_out=Share.of(scoring.held_out),
        control=Share.of(scoring.control),
        failure=Failure.of(failure.recording, failure.ending) if failure else None,
        has_goal=reports_goal,
        unforeseen=UNFORESEEN in states,
        problems=inventory.accounts(),
        unused=found.unused,
    )
