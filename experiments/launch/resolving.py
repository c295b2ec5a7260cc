"""From what a user asked for to a task: a new one, a resumed one, or a saved one on some world."""

import logging
from pathlib import Path

from msgspec.structs import replace

from asprl.abstraction_service import library
from asprl.agent.learners import DEFAULT, LEARNERS
from asprl.environment.identity import Identity, identify
from asprl.errors import AsprlError
from asprl.experiments.launch.auditing import Auditor
from asprl.experiments.launch.lint import lint_abstraction
from asprl.experiments.launch.programs import Source, read_abstraction, read_constraints
from asprl.experiments.launch.services import Services
from asprl.experiments.runs import named_code
from asprl.experiments.runs.folder import Run
from asprl.experiments.settings import LEARNER_OPTIONS, Settings, option
from asprl.experiments.task import Task
from asprl.parameters import checked
from asprl.programs import fingerprint
from asprl.records import Description, Parameters

log = logging.getLogger("asprl")


def named_world(env: object, parameters: Parameters | None = None, run: Run | None = None) -> Identity:
    """Identify a world that the user names. The parameters of `run` carry over, as far as they apply to it."""
    world = identify(env, parameters)
    return named_code.remember(world.inheriting(run.world) if run else world)


def world_for(run: Run, env: object = None, parameters: Parameters | None = None, local: bool = True) -> Identity:
    """Identify the world to run a saved policy on: `env`, or else the run's own."""
    if env is not None:
        return named_world(env, parameters, run)
    if not local:
        return identify(run.world.name, parameters).inheriting(run.world)
    named_code.require_named(run.world, run.folder)
    return named_world(run.world.name, parameters, run)


def new_task(asked: Settings, services: Services, abstraction: Source | None = None) -> Task:
    """`abstraction` is given where it has been read already."""
    earlier = Run(asked.init_from) if asked.init_from else None
    settings = _inheriting(asked, earlier) if earlier else asked
    abstraction = abstraction or _chosen_abstraction(asked, earlier, services)
    environment = services.describe(settings.max_steps)
    abstraction = abstraction or _suggested_abstraction(environment, services)
    constraints = _chosen_constraints(asked, earlier)

    learner = settings.learner or DEFAULT
    settings = settings.filled(learner=learner, episodes=environment.episodes, seeds=1, seed=0, time_limit="bootstrap")
    settings.validate()
    settings = replace(
        settings.filled(**LEARNERS[learner].options),
        abstraction=abstraction.name,
        constraints=constraints.name if constraints else None,
    )
    if earlier:
        require_same_abstraction(earlier, abstraction)
        require_same_observations(earlier, environment)
        if (theirs := earlier.settings.learner) != learner:
            raise AsprlError(f"{earlier.folder} was learnt by {theirs}, so {learner} cannot go on from it.")
    return _task(settings, services.world, environment, abstraction.text, constraints.text if constraints else None)


def with_parameters(task: Task, parameters: Parameters, services: Services) -> Task:
    """Return the task in its world with further parameters."""
    world = replace(task.world, parameters=checked({**task.world.parameters, **parameters}), fingerprint="")
    environment = services.environments(task.settings.max_steps, world).describe()
    return _task(task.settings, world, environment, task.abstraction, task.constraints)


def resumed_task(run: Run, asked: Settings, services: Services) -> Task:
    """Options that are left out keep their saved values. Only the number of episodes may change."""
    if not run.has_programs():  # It was killed while being set up.
        return new_task(asked.filled(**run.settings.given()), services)
    saved, world = run.task(), services.world
    environment = services.describe(saved.settings.max_steps)
    changes = [
        *_world_changes(saved.world, world, environment),
        *(f"its {name} has been edited" for name in run.edited_programs()),
        *_setting_changes(saved, asked),
    ]
    if changes:
        raise AsprlError(
            f"Cannot resume {run.folder}: {'; '.join(changes)}.\n"
            "To go on from its values under other settings, use --init-from with a new --out."
        )
    settings = replace(saved.settings, episodes=asked.episodes or saved.episodes)
    return _task(settings, world, environment, saved.abstraction, saved.constraints)


def evaluated_task(run: Run, services: Services) -> Task:
    """Return a run's task on the world of `services`, and say what has been edited since it was learnt."""
    saved, world = run.task(), services.world
    # One domain's training/easy and testing/easy are two worlds, though they have one name.
    same = world.is_like(saved.world) and (not world.is_problem_set or str(world) == str(saved.world))
    max_steps = saved.settings.max_steps if same else None
    environment = services.describe(max_steps)
    require_same_observations(run, environment)
    warn_of_edits(run)
    auditor = Auditor(services, max_steps)
    if not same:
        auditor.probe(saved.settings.seed or 0)
    elif _is_edited(saved.world, environment) or (not world.built_in and auditor.departure(run.transcripts())):
        log.warning("The world %s has been edited since this policy was learnt.", world.short_name)
    if saved.abstraction and environment.predicates != saved.environment.predicates:
        for finding in lint_abstraction(saved.abstraction, environment.predicates):
            if finding.level == "fault":
                learnt = f"{run.folder} was learnt over the abstraction {saved.settings.abstraction}"
                raise AsprlError(f"{learnt}, which does not fit {world}:\n{finding}")
    return _task(replace(saved.settings, max_steps=max_steps), world, environment, saved.abstraction, saved.constraints)


def warn_of_edits(run: Run) -> None:
    for name in run.edited_programs():
        log.warning("%s has been edited since this policy was learnt.", run.folder / name)


def require_same_abstraction(run: Run, abstraction: Source) -> None:
    if not _same_rules(abstraction.text, run.abstraction()):
        name = run.settings.abstraction
        now = "it has been edited since" if abstraction.name == name else f"its values do not fit {abstraction.name}"
        raise AsprlError(f"{run.folder} was learnt over the abstraction {name}; {now}.")
    warn_of_edits(run)


def require_same_observations(run: Run, environment: Description) -> None:
    """Refuse a Gymnasium environment whose facts mean something else than they did in training."""
    then, now = run.record.environment.altered_by, environment.altered_by
    if then is not None and now is not None and then != now:
        raise AsprlError(
            f"{run.folder} was learnt on {_observations(then)}, and this environment gives {_observations(now)}. "
            "Wrap it as it was wrapped in training, or train on it as it is."
        )


def _observations(altered_by: str) -> str:
    return f"observations that are changed by {altered_by}" if altered_by else "unchanged observations"


def _task(
    settings: Settings, world: Identity, environment: Description, abstraction: str | None, constraints: str | None
) -> Task:
    parameters = checked(environment.parameters | world.parameters)
    world = replace(world, parameters=parameters, fingerprint=environment.fingerprint)
    settings = replace(settings, env=world.name, set=parameters or None)
    return Task(settings, world, replace(environment, parameters={}), abstraction, constraints)


def _inheriting(asked: Settings, earlier: Run) -> Settings:
    kept = ["learner", *LEARNER_OPTIONS] if asked.learner in (None, earlier.settings.learner) else []
    inherited = {name: getattr(earlier.settings, name) for name in kept}
    return replace(asked.filled(**inherited), init_from=str(earlier.folder.absolute()))


def _chosen_abstraction(asked: Settings, earlier: Run | None, services: Services) -> Source | None:
    if asked.abstraction is not None:
        return read_abstraction(asked.abstraction)
    if earlier:
        return Source(str(earlier.settings.abstraction), earlier.abstraction())
    served = services.served_program()
    return Source(str(served.name), served.text) if served else None


def _chosen_constraints(asked: Settings, earlier: Run | None) -> Source | None:
    if asked.constraints:
        source = _read_constraints(asked.constraints)
        return None if source.text is None else source
    if earlier and earlier.settings.constraints:
        return Source(earlier.settings.constraints, earlier.task().constraints)
    return None


def _read_constraints(given: str) -> Source:
    return Source(library.NONE, None) if given == library.NONE else read_constraints(given)


def _suggested_abstraction(environment: Description, services: Services) -> Source:
    if services.wiring.environment_at and environment.abstraction not in (library.NONE, *library.BUILT_IN):
        # What a server says must not make this process read a file.
        raise AsprlError(f"{services.world} suggests the file {environment.abstraction}. Choose with --abstraction.")
    return read_abstraction(environment.abstraction)


def _world_changes(saved: Identity, world: Identity, environment: Description) -> list[str]:
    if not world.is_like(saved):
        return [f"ENV was {saved}, and is now {world}"]
    return [f"the world {world.short_name} has been edited"] if _is_edited(saved, environment) else []


def _is_edited(saved: Identity, environment: Description) -> bool:
    """An older run's fingerprint may be empty, or lack the end that stands for a Python world's strings."""
    return not environment.fingerprint.startswith(saved.fingerprint)


def _setting_changes(saved: Task, asked: Settings) -> list[str]:
    given, was = asked.given(), saved.settings
    if asked.init_from:
        given["init_from"] = str(Path(asked.init_from).absolute())
    changes = [
        f"{option(name)} was {getattr(was, name)}, and is now {value}"
        for name, value in given.items()
        if name not in ("env", "set", "episodes", "abstraction", "constraints") and value != getattr(was, name)
    ]
    for name, read in (("abstraction", read_abstraction), ("constraints", _read_constraints)):
        if name in given and not _same_rules((now := read(given[name])).text, getattr(saved, name)):
            changes.append(f"{option(name)} was {getattr(was, name)}, and {now.name} now has other rules")
    return changes


def _same_rules(one: str | None, other: str | None) -> bool:
    return (one and fingerprint(one)) == (other and fingerprint(other))
