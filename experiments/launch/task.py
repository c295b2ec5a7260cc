"""From the settings that a user gave to all that a run needs, with every default filled in."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from asprl.abstraction_service import library
from asprl.agent.constraints import Constraints
from asprl.agent.learner import Learner
from asprl.agent.learners import DEFAULT, make_learner
from asprl.agent.loop import Driver
from asprl.agent.observer import NoAbstraction, ObservationCache, Observer
from asprl.agent.policy import Policy
from asprl.environment import names
from asprl.errors import AsprlError
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.folder import ABSTRACTION, CONSTRAINTS, Memory, Run
from asprl.experiments.settings import Q_DEFAULTS, Settings, Wiring, option
from asprl.programs import fingerprint, read_program
from asprl.protocols import Solver
from asprl.records import Description


@dataclass(frozen=True)
class Task:
    settings: Settings
    environment: Description
    abstraction: str | None
    constraints: str | None

    def driver(self, services: Services, cache: ObservationCache) -> Driver:
        abstractor = NoAbstraction() if self.abstraction is None else services.abstractor(self.abstraction)
        return Driver(
            services.environments(self.settings.max_steps),
            Observer(abstractor, cache),
            None if self.constraints is None else Constraints(self.constraints, services.solver()),
            self.settings.time_limit != "terminal",
        )

    def learner(self, solver: Solver, memory: Memory | None = None) -> Learner:
        learner = make_learner(self.settings.learner or DEFAULT, self.settings.given(), solver)
        if memory:
            try:
                learner.table.load(memory.values)
                learner.load(memory.learner)
            except (AttributeError, KeyError, IndexError, TypeError, ValueError) as error:
                raise AsprlError(f"The saved values of seed {memory.seed} are damaged: {error!r}.") from None
        return learner


def absolute(env: str) -> str:
    """Name a world's file so that the run can be evaluated from any folder."""
    path = names.file_of(env)
    return names.with_file(env, path.absolute()) if path and path.exists() else env


def new_task(settings: Settings, services: Services) -> Task:
    source = Run(settings.init_from) if settings.init_from else None
    abstraction = None
    if source:
        settings = replace(settings, init_from=str(source.folder.absolute()))
        if settings.abstraction is None:
            abstraction = source.abstraction()
        kept = [] if settings.learner not in (None, source.settings.learner) else list(Q_DEFAULTS)
        settings = settings.filled(**{n: getattr(source.settings, n) for n in ("abstraction", "learner", *kept)})
    elif settings.abstraction is None and (served := services.served_program()):
        settings, abstraction = replace(settings, abstraction=served.name), served.text
    if abstraction is None:
        abstraction = _load(settings.abstraction)
    environment = services.environments(settings.max_steps).describe()
    if settings.abstraction is None:
        if services.wiring.environment_at and environment.abstraction not in (library.NONE, *library.BUILT_IN):
            # What a server says must not make this process read a file.
            raise AsprlError(f"{settings.env} suggests the file {environment.abstraction}. Choose with --abstraction.")
        settings = replace(settings, abstraction=environment.abstraction)
        abstraction = _load(environment.abstraction)
    learner = settings.learner or ("model-based" if abstraction is None else "lambda-return")
    settings = settings.filled(learner=learner, episodes=environment.episodes, seeds=1, seed=0, time_limit="bootstrap")
    settings.validate()
    if learner in ("q-learning", "oasp"):
        settings = settings.filled(**Q_DEFAULTS)
    if source:
        require_same_abstraction(source, settings.abstraction, abstraction)
        if source.settings.learner != learner:
            raise AsprlError(
                f"{source.folder} was learnt by {source.settings.learner}, so {learner} cannot go on from it."
            )
    return Task(settings, environment, abstraction, settings.constraints and read_program(settings.constraints))


def saved_task(run: Run) -> Task:
    constraints = run.text(CONSTRAINTS) if run.settings.constraints else None
    return Task(run.settings, run.record.environment, run.abstraction(), constraints)


def saved_policy(run: Run, memory: Memory | None = None) -> Policy:
    """Return what a seed learnt, by default the first."""
    with Services(Wiring(in_process=True)) as services:
        return saved_task(run).learner(services.solver(), memory or run.learnt()[0]).policy()


def resumed_task(run: Run, given: Settings, services: Services) -> Task:
    """Options that are left out keep their saved values. Only the number of episodes may change."""
    if run.settings.abstraction != library.NONE and not (run.folder / ABSTRACTION).exists():
        return new_task(given.filled(**run.settings.given()), services)  # It was killed while being set up.
    task = saved_task(run)
    environment = services.environments(task.settings.max_steps).describe()
    changed = [
        f"{option(name)} was {getattr(task.settings, name)}, and is now {value}"
        for name, value in given.given().items()
        if name not in ("episodes", "abstraction", "constraints") and not _same(name, value, task.settings)
    ]
    if given.abstraction and _fingerprint(_load(given.abstraction)) != _fingerprint(task.abstraction):
        changed.append(f"--abstraction was {task.settings.abstraction}, and {given.abstraction} now has other rules")
    if given.constraints and _fingerprint(read_program(given.constraints)) != _fingerprint(task.constraints):
        changed.append(f"--constraints was {task.settings.constraints}, and {given.constraints} now has other rules")
    if not changed and environment.fingerprint != task.environment.fingerprint:
        changed.append(f"the world {given.env} has been edited")
    if changed:
        raise AsprlError(
            f"Cannot resume {run.folder}: {'; '.join(changed)}.\n"
            "To go on from its values under other settings, use --init-from with a new --out."
        )
    settings = replace(task.settings, episodes=given.episodes or task.settings.episodes)
    return Task(settings, environment, task.abstraction, task.constraints)


def require_same_abstraction(run: Run, name: str | None, text: str | None) -> None:
    if _fingerprint(text) != _fingerprint(run.abstraction()):
        now = "it has been edited since" if name == run.settings.abstraction else f"its values do not fit {name}"
        raise AsprlError(f"{run.folder} was learnt over the abstraction {run.settings.abstraction}; {now}.")


def _same(name: str, value: object, saved: Settings) -> bool:
    if name == "env":
        return names.short(str(value)) == names.short(saved.env)
    if name == "init_from":
        return str(Path(str(value)).absolute()) == saved.init_from
    return bool(value == getattr(saved, name))


def _load(name: str | None) -> str | None:
    return None if name in (None, library.NONE) else library.load(str(name))


def _fingerprint(text: str | None) -> str | None:
    return None if text is None else fingerprint(text)
