"""Finding an abstraction and its policy: the Python form of `asprl discover`."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import isfinite
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace as replace_fields

from asprl.discovery.budget import Budget, Stopped
from asprl.environment.identity import Identity
from asprl.errors import AsprlError
from asprl.experiments.discovering.candidates import Candidate, Selection
from asprl.experiments.discovering.given import building_blocks
from asprl.experiments.discovering.inventory import Inventory
from asprl.experiments.discovering.lists import note
from asprl.experiments.discovering.mended import Mended, finish_mending
from asprl.experiments.discovering.saving import (
    RIGHT,
    UNFORESEEN,
    UNSOLVED,
    WRONG,
    require_free,
    require_writable,
    save,
)
from asprl.experiments.discovering.scorecards import is_scorecard
from asprl.experiments.discovering.scoring import Scoring
from asprl.experiments.discovering.searches import Searches
from asprl.experiments.discovering.summary import Confused, Discovery, Failure, Share, shortfall_of
from asprl.experiments.evaluation.scores import has_goal
from asprl.experiments.evaluation.varied import Variation, members_varied, varied_title
from asprl.experiments.launch.auditing import require_repeatable
from asprl.experiments.launch.programs import Source, is_text, read_abstraction
from asprl.experiments.launch.resolving import named_world, new_task
from asprl.experiments.launch.services import Services
from asprl.experiments.launch.soundness import require_sound
from asprl.experiments.mending.mender import Material, Mender
from asprl.experiments.runs.folder import ABSTRACTION, Run, new_folder, slug
from asprl.experiments.settings import DEFAULT_WIRING, DISCOVERED, Settings, Wiring
from asprl.experiments.task import Task
from asprl.load import core_count
from asprl.parameters import plain
from asprl.records import Parameters, State

SECONDS = 240.0
GIGABYTES = 2.0
_OPENING_SECONDS = 15.0
"""Nothing can be saved of a world that is not open, so opening gets this long under any limit."""
_READING_SECONDS = 1.0
"""Likewise, nothing can be scored of a set without some of its problems."""
_COMPARING_SHARE = 0.35
"""Of the time for scoring, at most this much goes to choosing between programs."""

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
    vary: Variation | None = None,
    wiring: Wiring = DEFAULT_WIRING,
    progress: Progress = lambda note: None,
) -> Discovery | Mended:
    """Find a list of rules or a scorecard for `env`, and leave a run folder. `memory` is in gigabytes.

    Ctrl-C and the limits end the search, and keep the best so far.
    `given` names programs whose predicates conditions may use. With `start_from`, that abstraction is mended instead,
    or that scorecard is tuned and extended. `vary` gives the sizes to learn on, as in `{"n": [4, 6]}`.
    """
    budget = _budget(seconds, memory, workers, wiring)
    asked = Settings(env, seed=seed, set=dict(set) if set else None)  # type: ignore[arg-type]
    asked.validate()
    if out is None:
        require_writable(Path("runs"))
    else:
        require_free(Run(out))
    files = [given] if isinstance(given, str | Path) else list(given)
    if wiring.environment_at and (start_from is not None or vary):
        option = "--vary" if vary else "--from"
        raise AsprlError(f"{option} does not go with --environment-at, since it has to open the world itself.")
    earlier, source = _starting_point(start_from)
    with budget.listening():
        world = _opened(lambda: _world_of(asked, vary, earlier), budget)
        with Services(wiring, world) as services:
            task = _opened(lambda: new_task(asked, services, source), budget)
            blocks = _opened(lambda: building_blocks(files, task.environment), budget)
            inventory = _opened(lambda: Inventory(services, seed, progress, vary), budget)
            if source.text:
                _opened(lambda: require_sound(task, services), budget)
            with suppress(Stopped):  # Then each search stops at once, with what it started from.
                _read(task, inventory, services, budget, progress)
            if source.text and not is_scorecard(source.text):
                mender = Mender(task, budget, progress, partial(note, task, progress))
                members = inventory.learnt_from if inventory.is_planning else []
                mender.run(Material(inventory.training, members, blocks, services))
                return finish_mending(task, mender, inventory, out, budget, progress)
            searches = Searches(task, inventory, blocks, services, budget, progress)
            searches.run()
        progress("scoring the program")
        settings = replace_fields(task.settings, abstraction=DISCOVERED, vary=plain(vary) if vary else None)
        return _finish(replace(task, settings=settings), searches, inventory, out, wiring, budget)


def _starting_point(start_from: str | Path | None) -> tuple[Run | None, Source]:
    """Return the program to go on from, and its run if a run folder is named."""
    if start_from is None:
        return None, Source(DISCOVERED, None)
    run = Run(start_from) if not is_text(start_from) and os.path.isdir(start_from) else None
    if run and run.abstraction() is None:
        raise AsprlError(f"{run.folder} was learnt without an abstraction, so --from has no program to go on from.")
    source = read_abstraction(run.folder / ABSTRACTION if run else start_from)
    source.required()
    return run, source


def _world_of(asked: Settings, vary: Variation | None, earlier: Run | None) -> Identity:
    """Return the world of the run. Of several sizes, that is the last."""
    world = named_world(asked.env, asked.set, earlier)
    if vary and world.is_problem_set:
        raise AsprlError(f"The sizes of {world.short_name} are in its files, so it takes no --vary. Name a folder.")
    return members_varied(world, vary, asked.set)[-1].world if vary else world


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


def _read(task: Task, inventory: Inventory, services: Services, budget: Budget, progress: Progress) -> None:
    progress("looking at the world")
    budget.run(inventory.read, _READING_SECONDS)
    budget.run(lambda: require_repeatable(services, seed=task.settings.seed or 0))
    budget.run(inventory.leave_out_unsolvable)


def _finish(
    task: Task, searches: Searches, inventory: Inventory, out: str | Path | None, wiring: Wiring, budget: Budget
) -> Discovery:
    """Choose the program and score it, and save it however that ends."""
    selection = Selection(searches.candidates)
    is_contested = len(searches.candidates) > 1
    scoring = None

    def scoring_of(found: Candidate, services: Services) -> Scoring:
        return Scoring(found.task(task, services), found.policy, inventory, found.parameters)

    def play(seconds: float) -> None:
        nonlocal scoring
        deadline = budget.elapsed + seconds
        if is_contested:
            selection.compare(services, task, inventory.larger or inventory.learnt_from, _COMPARING_SHARE * seconds)
        scoring = scoring_of(selection.chosen, services)
        scoring.play(services, deadline - budget.elapsed, with_constants=not inventory.is_planning)

    error = None
    # The search's own services may have been stopped in the middle of a step. A set's files are at hand.
    with Services(replace_fields(wiring, environment_at=None) if inventory.is_set else wiring, task.world) as services:
        try:
            budget.finish(lambda: play(budget.finishing_seconds()))
        except Stopped:
            pass  # The scores so far stand.
        except AsprlError as raised:
            error = raised
        found = selection.chosen
        scoring = scoring or scoring_of(found, services)
        saw_success = any(one.saw_success for one in searches.candidates)
        scores = scoring.training.score, scoring.held_out.score, scoring.control.score
        doubts_goal = found.kind == "scorecard" and any(one.doubts_goal for one in searches.candidates)
        reports_goal = not doubts_goal and has_goal(task.environment.has_goal, *scores, reached=saw_success)
        failure = scoring.failure if reports_goal else None
        states: dict[str, State] = {}
        if failure:
            states[UNSOLVED] = failure.recording.last_state
        confusion = found.confusion if failure else None
        if confusion:
            states |= {RIGHT: confusion.right.state, WRONG: confusion.wrong.state}
        if scoring.fallback_state:
            states[UNFORESEEN] = scoring.fallback_state
        run = Run(out if out is not None else new_folder(slug(task.world.short_name)))
        save(run, scoring.task, scoring.learnt, scoring.lessons, states, services.solver(), budget.elapsed)
    if error:
        raise error.reworded(f"{error}\nThat happened in scoring the program, which is saved in {run.folder}.")
    vary = task.settings.vary
    ending = "interrupt" if budget.interrupts else searches.ending
    return Discovery(
        folder=str(run.folder),
        title=varied_title(task.world, vary) if vary else str(task.world),
        vary=vary,
        seed=scoring.learnt.seed,
        seconds=budget.elapsed,
        ending=ending,
        kind=found.kind,
        rules=found.rules,
        steps=None if inventory.is_planning else sum([one.steps for one in searches.tried]),
        tried=searches.tried,
        comparison=selection.comparison,
        reason=selection.reason() if is_contested else searches.reason,
        program=found.program,
        training=Share.of(scoring.training),
        held_out=Share.of(scoring.held_out),
        control=Share.of(scoring.control),
        constant_action=scoring.constant.action if scoring.constant else None,
        constant=Share.of(scoring.constant.scored) if scoring.constant else None,
        shortfall=None if inventory.is_planning else shortfall_of(scoring, found.is_enough, ending),
        failure=Failure.of(failure.recording, failure.ending) if failure else None,
        confused=Confused(confusion.right.action, confusion.wrong.action, confusion.is_exact) if confusion else None,
        has_goal=reports_goal,
        unforeseen=UNFORESEEN in states,
        problems=inventory.accounts(),
        unused=found.unused,
    )
