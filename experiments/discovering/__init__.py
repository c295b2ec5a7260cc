"""Finding an abstraction and its policy: the Python form of `asprl discover`."""

from collections.abc import Callable, Sequence
from math import isfinite
from pathlib import Path
from random import Random
from statistics import fmean

from asprl.agent.observer import ObservationCache, Observer
from asprl.agent.policy import Policy
from asprl.discovery.budget import Budget, Stopped
from asprl.discovery.examples.bank import LAST_RESORTS
from asprl.discovery.problems import Problem
from asprl.discovery.search import Found, Search
from asprl.discovery.worlds.given import Given
from asprl.discovery.worlds.preparing import Prepared, prepare
from asprl.errors import AsprlError
from asprl.experiments.discovering.given import building_blocks
from asprl.experiments.discovering.problems import problems_of
from asprl.experiments.discovering.summary import UNSOLVED, Discovery, Failure, Share
from asprl.experiments.discovering.trying import Ending, Try, at_random, follow, policy_of, teach
from asprl.experiments.launch.programs import Source
from asprl.experiments.launch.resolving import named_world, new_task
from asprl.experiments.launch.services import Services
from asprl.experiments.mending import Mended, mend
from asprl.experiments.runs import writing
from asprl.experiments.runs.folder import Checkpoint, Run, locked, new_folder, slug
from asprl.experiments.runs.journal import Journal, Notes
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.settings import DEFAULT_WIRING, DISCOVERED, Settings, Wiring
from asprl.files import write_atomically
from asprl.load import usable_cores
from asprl.processes import on_signal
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

    Ctrl-C and the end of `seconds` end the search, and keep the best so far.
    `given` names programs whose predicates conditions may use. With `start_from`, that abstraction is mended instead.
    """
    for name, value in ("--seconds", seconds), ("--memory", memory), ("--workers", 1 if workers is None else workers):
        if not (isinstance(value, int | float) and isfinite(value) and value > 0):
            raise AsprlError(f"{name} must be a number above 0, not {value!r}.")
    # Forked processes cannot share one connection to a server.
    budget = Budget(seconds, memory * 1e9, 1 if wiring.environment_at else workers or len(usable_cores()))
    asked = Settings(env, seed=seed, set=dict(set) if set else None)  # type: ignore[arg-type]
    asked.validate()
    if out is not None:
        _require_free(Run(out))
    files = [given] if isinstance(given, str | Path) else list(given)
    if start_from is not None:
        if files or wiring.environment_at:
            raise AsprlError(
                "--from goes with neither --given nor --environment-at. Put helpers in the program itself."
            )
        return mend(asked.env, start_from, out, seconds, seed, asked.set, progress)
    world = named_world(asked.env, asked.set)
    with Services(wiring, world) as services:
        blocks = building_blocks(files, services.describe())
        with on_signal(budget.interrupt):
            problems = problems_of(services, seed, budget.check)
            held_out = problems[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]
            training = [problem for problem in problems if problem not in held_out]
            found = _search(training, blocks, services, seed, budget, progress)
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
        has_goal = any(one.success for one in [*tests, *tries]) or found.wants_success
        failed = min((one for one in [*tests, *tries] if has_goal and not one.success), key=_size, default=None)
        with locked(run.folder):
            _require_free(run)
            writing.begin(run, task, budget.elapsed)
            journal, notes = Journal(run, [seed], []), Notes()
            notes.rows += rows
            notes.offer(seed, lambda: Checkpoint(seed, len(rows), learner.table.save(), learner.save()))
            journal.add(notes.take())
            journal.checkpoint()
            writing.write_policies(run, task, [SeedPolicy(seed, len(rows), policy, {})])
            if failed:
                write_atomically(run.folder / UNSOLVED, state_text(failed.end).encode())
        control = _share([at_random(one.problem, rng) for one in tests or tries])
    return Discovery(
        folder=str(run.folder),
        title=str(task.world),
        seed=seed,
        seconds=budget.elapsed,
        ending=found.ending,
        rules=len(found.rules),
        program=found.program,
        training=_share([one.ending for one in tries]),
        held_out=_share([one.ending for one in tests]) if tests else None,
        control=control,
        failure=_failure(failed) if failed else None,
        has_goal=has_goal,
    )


def _search(
    problems: Sequence[Problem], given: list[Given], services: Services, seed: int, budget: Budget, progress: Progress
) -> Found:
    progress("looking at the world")
    try:
        world = prepare(problems, given, services.solver(), Random(seed))
    except Stopped as stop:
        if stop.reason == "too_large":
            return Found(ending=stop.reason)
        world = Prepared(problems)  # The search stops at once, with a program that has no rules.
    return Search(world, seed, budget, lambda doing, best: progress(_note(doing, best))).run()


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


def _share(endings: Sequence[Ending]) -> Share:
    lengths = [one.steps for one in endings if one.success]
    problems, total = len({one.problem for one in endings}), fmean([one.total for one in endings])
    return Share(problems, len(endings), len(lengths) / len(endings), fmean(lengths) if lengths else None, total)


def _failure(one: Try) -> Failure:
    last = one.transitions[-1]
    going_on = "it goes in circles" if one.circles else "it is still not there"
    reason = going_on if last.successor else "it comes to a dead end"
    return Failure(one.problem.name, len(one.transitions), reason, [step.concrete for step in one.transitions[-4:]])
