"""Stores what was discovered as an ordinary run folder."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from msgspec import structs

from asprl.agent.learner import Learner
from asprl.errors import AsprlError
from asprl.experiments.evaluation.trials import Recording
from asprl.experiments.runs import named_code, writing
from asprl.experiments.runs.episodes import EpisodeRow
from asprl.experiments.runs.folder import Checkpoint, Run, locked
from asprl.experiments.runs.journal import Journal, Notes
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.files import write_atomically
from asprl.protocols import Solver
from asprl.records import State
from asprl.states import state_text

UNSOLVED = "unsolved.lp"
"""The last state of an episode that missed the goal."""
UNFORESEEN = "unforeseen.lp"
"""The first state whose step was left to chance."""
RIGHT = "right.lp"
WRONG = "wrong.lp"
"""Two states that look alike to a list, although an action is right in one and wrong in the other."""


def require_free(run: Run) -> None:
    """Refuse a folder that cannot be written, or in which something would be overwritten."""
    folder = run.folder
    if run.exists():
        raise AsprlError(f"{folder} already holds a run. Choose another --out.")
    require_writable(folder)
    writing.require_free(run)
    for name in UNSOLVED, UNFORESEEN, RIGHT, WRONG:
        if os.path.lexists(folder / name):
            raise AsprlError(f"{folder} has a file {name}, which the run would overwrite. Choose another --out.")


def require_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.parents, Path()) if os.path.lexists(path))
    if not nearest.is_dir():
        raise AsprlError(f"{nearest} is a file, and a run needs a folder. Choose another --out.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise AsprlError(f"Cannot write in {nearest.absolute()}. Choose another --out.")


def save(
    run: Run,
    task: Task,
    learnt: SeedPolicy,
    lessons: Sequence[Recording],
    states: Mapping[str, State],
    solver: Solver,
    seconds: float,
) -> None:
    """Write the run, and each of `states` to the file of its name."""
    seed = learnt.seed
    task = replace(task, settings=structs.replace(task.settings, episodes=max(1, len(lessons))))
    learner = task.new_learner(solver)
    notes = Notes()
    notes.rows += _teach(learner, lessons, seed)
    notes.offer(seed, lambda: Checkpoint(seed, len(lessons), learner.table.save(), learner.save()))
    named_code.remember(task.world)  # The user named it, if not with all of these parameters.
    with locked(run.folder):
        require_free(run)
        writing.begin(run, task, seconds)
        journal = Journal(run, [seed], [])
        journal.add(notes.take())
        journal.checkpoint()
        writing.write_policies(run, task, [learnt])
        for name, state in states.items():
            write_atomically(run.folder / name, state_text(state).encode())


def _teach(learner: Learner, lessons: Sequence[Recording], seed: int) -> list[EpisodeRow]:
    """Show a learner these episodes, so that `train --init-from` can go on from what they hold."""
    rows = []
    for number, lesson in enumerate(lessons, 1):
        learner.begin_episode(Random(seed + number))
        for transition in lesson.steps:
            learner.choose(transition.seen)
            learner.update(transition)
        learner.end_episode()
        deviation = learner.table.deviation()
        pairs = learner.known_pairs()
        rows.append(EpisodeRow(seed, number, lesson.total, len(lesson.steps), lesson.success, deviation, pairs))
    return rows
