"""A set of PDDL problems, each tried on its own: on all cores, within a time limit, whatever befalls the others."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple, cast

from msgspec.structs import replace

from asprl import limits
from asprl.errors import AsprlError
from asprl.experiments.evaluation.trials import Ending, Trial
from asprl.experiments.launch.services import Services
from asprl.experiments.printing import table
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.settings import Wiring
from asprl.experiments.task import Task
from asprl.files import write_atomically
from asprl.load import usable_cores

if TYPE_CHECKING:
    from asprl.environment.pddl import PddlWorld

Progress = Callable[[int, int, str], None]
"""Is told how many attempts have ended, of how many, and a note."""


class Attempt(Trial, kw_only=True):
    ending: Ending
    seconds: float
    objects: int | None = None
    error: str | None = None


class Job(NamedTuple):
    name: str
    problem: Path
    domain: Path
    seed: int
    trial: int

    def unfinished(self, ending: Ending, seconds: float, error: str | None = None) -> Attempt:
        """It counts as an episode that ran to the least step limit, so that it does not flatter the mean return."""
        total = -float(limits.PROBLEM_STEPS)
        return Attempt(
            self.seed, self.trial, total, 0, False, name=self.name, ending=ending, seconds=seconds, error=error
        )


@dataclass(frozen=True)
class Setup:
    """What all the attempts of an evaluation share."""

    task: Task
    policies: dict[int, SeedPolicy]
    break_loops: bool
    seconds: float


def problems_of(services: Services) -> "PddlWorld | None":
    """Return the world if it is PDDL. A server that alone has the files can only draw problems at random."""
    path = services.world.path
    is_here = services.world.kind == "pddl" and (path is None or path.exists())
    return cast("PddlWorld", services.open()) if is_here else None


def attempt_all(
    world: "PddlWorld", setup: Setup, wiring: Wiring, episodes: int, plans: Path | None, progress: Progress
) -> list[Attempt]:
    """Try each problem with each seed's policy. `plans` gets the shortest plan for each that is solved."""
    jobs = [
        Job(problem.name, problem.file.path, problem.domain_file.path, seed, trial)
        for problem in world.problems
        for seed in setup.policies
        for trial in range(1, episodes + 1)
    ]
    if plans:
        _make_folder(plans)
    # Imported late: it loads the PDDL reader, which other worlds do without.
    from asprl.experiments.evaluation.workers import in_this_process, in_workers

    local = replace(wiring, environment_at=None, workers=None)
    count = min(len(jobs), wiring.workers or len(usable_cores()))
    results = in_this_process(jobs, setup, local) if wiring.in_process else in_workers(jobs, setup, local, count)
    attempts: dict[tuple[str, int, int], Attempt] = {}
    shortest: dict[str, tuple[int, int, int]] = {}
    solved = 0
    progress(0, len(jobs), "")
    with closing(results):
        for attempt, plan in results:
            attempts[attempt.name, attempt.seed, attempt.episode] = attempt
            solved += attempt.success
            rank = (attempt.steps, attempt.seed, attempt.episode)
            if plans and plan is not None and rank <= shortest.setdefault(attempt.name, rank):
                shortest[attempt.name], path = rank, plans / f"{attempt.name}.plan"
                _make_folder(path.parent)
                write_atomically(path, plan.encode())
            progress(len(attempts), len(jobs), f"{solved:,} solved")
    ordered = [attempts[job.name, job.seed, job.trial] for job in jobs]
    if all(attempt.error for attempt in ordered):
        raise AsprlError(str(ordered[0].error))
    return ordered


def coverage_lines(attempts: Sequence[Attempt]) -> list[str]:
    """Return a table with a row for each problem, the errors, and the totals."""
    by_name: dict[str, list[Attempt]] = {}
    for attempt in attempts:
        by_name.setdefault(attempt.name, []).append(attempt)
    rows = [(name, *_cells(tries)) for name, tries in by_name.items()]
    errors = dict.fromkeys(f"{attempt.name}: {attempt.error}" for attempt in attempts if attempt.error)
    solved = [attempt.steps for attempt in attempts if attempt.success]
    total = f"Solved {len(solved):,} of {len(attempts):,} ({len(solved) / len(attempts):.1%})"
    total += f", with plans of {fmean(solved):,.1f} steps on average." if solved else "."
    seconds = [attempt.seconds for attempt in attempts]
    mean_return = fmean(attempt.total for attempt in attempts)
    rest = f"Mean return {mean_return:,.1f}. {sum(seconds):,.1f} s in all, and {max(seconds):,.1f} s at most."
    return [table([("Problem", "Objects", "Result", "Steps", "Seconds"), *rows]), "", *errors, total, rest]


def _cells(tries: Sequence[Attempt]) -> tuple[str, str, str, str]:
    """Of several tries, give the mean length of those that succeeded, if any did."""
    endings = Counter(attempt.ending for attempt in tries).most_common()
    result = ", ".join(ending if len(tries) == 1 else f"{ending} {count:,}" for ending, count in endings)
    steps = fmean([attempt.steps for attempt in tries if attempt.success] or [attempt.steps for attempt in tries])
    seconds = f"{fmean(attempt.seconds for attempt in tries):.2f}"
    objects = next((attempt.objects for attempt in tries if attempt.objects is not None), None)
    if objects is None:
        return "", result, "", seconds
    return f"{objects:,}", result, f"{steps:,.1f}".removesuffix(".0"), seconds


def _make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise AsprlError(f"Cannot make the folder {path} for plans: {error.strerror}.") from None
