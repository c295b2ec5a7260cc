"""Finding an abstraction and its policy: the Python form of `asprl discover`."""

from collections.abc import Callable, Sequence
from math import isfinite
from pathlib import Path
from random import Random
from statistics import fmean

from asprl.agent.observer import ObservationCache, Observer
from asprl.agent.policy import Policy
from asprl.discovery.bank import LAST_RESORTS
from asprl.discovery.budget import Budget
from asprl.discovery.problems import Problem
from asprl.discovery.search import Found, Search
from asprl.errors import AsprlError
from asprl.experiments.discovering.problems import problems_of
from asprl.experiments.discovering.summary import UNSOLVED, Discovery, Failure, Share
from asprl.experiments.discovering.trying import MAX_STEPS, Try, follow, policy_of, succeeds_at_random, teach
from asprl.experiments.launch.programs import Source
from asprl.experiments.launch.resolving import named_world, new_task
from asprl.experiments.launch.services import Services
from asprl.experiments.mending import Mended, mend
from asprl.experiments.runs import writing
from asprl.experiments.runs.folder import Checkpoint, Run, locked, new_folder, slug
from asprl.experiments.runs.journal import Journal
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.settings import DISCOVERED, Settings
from asprl.files import write_atomically
from asprl.processes import on_signal, usable_cores
from asprl.records import Parameters
from asprl.states import state_text

SECONDS, GIGABYTES = 240.0, 2.0
HELD_OUT_EVERY = 5
EPISODES = 20
"""The least that a share of problems solved rests on."""
TRAINING_STEPS = 5000
"""No further training problem is tried after this many steps."""

Progress = Callable[[str], None]


def discover(
    env: object,
    out: str | Path | None = None,
    *,
    start_from: str | Path | None = None,
    seconds: float = SECONDS,
    seed: int = 0,
    memory: float = GIGABYTES,
    workers: int | None = None,
    set: Parameters | None = None,
    progress: Progress = lambda note: None,
) -> Discovery | Mended:
    """Find an abstraction from the small problems of `env`, and leave a run folder. `memory` is in gigabytes.

    Ctrl-C and the end of `seconds` end the search, and keep the best so far.
    With `start_from`, that abstraction is mended instead.
    """
    for name, value in ("--seconds", seconds), ("--memory", memory), ("--workers", 1 if workers is None else workers):
        if not (isinstance(value, int | float) and isfinite(value) and value > 0):
            raise AsprlError(f"{name} must be a number above 0, not {value!r}.")
    budget = Budget(seconds, memory * 1e9, workers or len(usable_cores()))
    asked = Settings(env, seed=seed, set=dict(set) if set else None)  # type: ignore[arg-type]
    asked.validate()
    if out is not None:
        _require_free(Run(out))
    if start_from is not None:
        return mend(asked.env, start_from, out, seconds, seed, asked.set, progress)
    world = named_world(asked.env, asked.set)
    with Services(world=world) as services:
        problems = problems_of(services.open(), world.short_name, seed)
        held_out = problems[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]
        training = [problem for problem in problems if problem not in held_out]
        with on_signal(budget.interrupt):
            found = Search(training, seed, budget, lambda doing, best: progress(_note(doing, best))).run()
        if found.ending == "too_large":
            raise AsprlError(
                f"No problem of {world.short_name} could be listed with a way to its goal, whole or cut down, in "
                f"{LAST_RESORTS[-1]:,} states. Give discovery smaller problems that can be solved.",
                "too_large",
            )
        progress("trying the program")
        run = Run(out if out is not None else new_folder(slug(world.short_name)))
        observer = Observer(services.abstractor(found.program), ObservationCache())
        policy, rng = policy_of(found), Random(seed)
        tries = _tries(training, policy, observer, rng, TRAINING_STEPS)
        tests = _tries(held_out, policy, observer, rng)
        task = new_task(asked.filled(episodes=len(tries)), services, Source(DISCOVERED, found.program))
        learner = task.new_learner(services.solver())
        rows = teach(learner, tries, seed)
        failed = min((one for one in [*tests, *tries] if not one.success), key=_size, default=None)
        with locked(run.folder):
            _require_free(run)
            writing.begin(run, task, budget.elapsed)
            journal = Journal(run, [seed], [])
            for row in rows:
                journal.add(row)
            journal.offer(seed, lambda: Checkpoint(seed, len(rows), learner.table.save(), learner.save()))
            journal.checkpoint()
            writing.write_policies(run, task, [SeedPolicy(seed, len(rows), policy, {})])
            if failed:
                write_atomically(run.folder / UNSOLVED, state_text(failed.end).encode())
        control = _control(tests or tries, rng)
    return Discovery(
        folder=str(run.folder),
        title=str(task.world),
        seed=seed,
        seconds=budget.elapsed,
        ending=found.ending,
        rules=len(found.rules),
        program=found.program,
        training=_share(tries),
        held_out=_share(tests) if tests else None,
        control=control,
        failure=_failure(failed) if failed else None,
    )


def _require_free(run: Run) -> None:
    if run.exists():
        raise AsprlError(f"{run.folder} already holds a run. Choose another --out.")
    if run.folder.exists() and not run.folder.is_dir():
        raise AsprlError(f"{run.folder} is a file, and a run needs a folder. Choose another --out.")
    writing.require_free(run)


def _note(doing: str, best: Found) -> str:
    return f"{doing}; {len(best.rules)} rules win {best.solved} of {best.games}" if best.games else doing


def _tries(
    problems: Sequence[Problem], policy: Policy, observer: Observer, rng: Random, steps: int | None = None
) -> list[Try]:
    """Try the problems in a random order, or as many as fit in `steps`."""
    order = list(problems) * -(-EPISODES // max(1, len(problems)))
    rng.shuffle(order)
    tries, taken = [], 0
    for problem in order:
        tries.append(follow(problem, policy, observer, rng))
        taken += len(tries[-1].transitions)
        if steps and taken > steps:
            break
    return tries


def _size(one: Try) -> int:
    return len(one.problem.start.all_facts())


def _share(tries: Sequence[Try]) -> Share:
    lengths = [len(one.transitions) for one in tries if one.success]
    problems = len({one.problem for one in tries})
    return Share(problems, len(tries), len(lengths) / len(tries), fmean(lengths) if lengths else None)


def _control(tries: Sequence[Try], rng: Random) -> Share:
    successes = [succeeds_at_random(one.problem, MAX_STEPS, rng) for one in tries]
    return Share(len({one.problem for one in tries}), len(tries), fmean(successes), None)


def _failure(one: Try) -> Failure:
    last = one.transitions[-1]
    going_on = "it is still not there" if len(one.transitions) == MAX_STEPS else "it goes in circles"
    reason = going_on if last.successor else "it comes to a dead end"
    return Failure(one.problem.name, len(one.transitions), reason, [step.concrete for step in one.transitions[-4:]])
