"""What `evaluate` can play: a run's policies, a program as it is written, or a Python function."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from asprl.abstraction_service import library
from asprl.agent.policy import AsWritten
from asprl.environment.identity import OBSERVATION_PARAMETERS, Identity
from asprl.errors import AsprlError, shortened
from asprl.experiments.evaluation.fitting import require_fit
from asprl.experiments.evaluation.functions import Function, FunctionPolicy, names_function
from asprl.experiments.evaluation.scorer import control_of
from asprl.experiments.launch.auditing import require_repeatable
from asprl.experiments.launch.programs import Source, is_text, read_abstraction
from asprl.experiments.launch.resolving import evaluated_task, named_world, new_task, world_for
from asprl.experiments.launch.services import Services
from asprl.experiments.launch.soundness import require_sound
from asprl.experiments.runs.folder import Run
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.settings import Settings, Wiring
from asprl.experiments.task import Task
from asprl.parameters import checked
from asprl.records import Parameters

Given = str | Path | Function
"""A run folder; a program's file, built-in name or text; `module:function`; or a function."""
Playable = Run | Source | FunctionPolicy


@dataclass(frozen=True)
class Contender:
    """Policies that are ready to be played on the world of their task."""

    name: str
    task: Task
    policies: list[SeedPolicy]

    @property
    def is_function(self) -> bool:
        return isinstance(self.policies[0].policy, FunctionPolicy)

    @property
    def has_rules(self) -> bool:
        return self.task.abstraction is not None

    def control(self) -> "Contender":
        """Return random actions, on the episodes of the first seed."""
        return Contender("control", *control_of(self.task, self.policies[0]))

    def on(self, world: Identity, max_steps: int | None) -> "Contender":
        settings = structs.replace(self.task.settings, max_steps=max_steps)
        return replace(self, task=replace(self.task, world=world, settings=settings))


def playable(given: Given) -> Playable:
    """Tell what the user gave, and read it."""
    if callable(given) or (isinstance(given, str) and names_function(given)):
        return FunctionPolicy(given)
    if not isinstance(given, str | Path):
        raise AsprlError(f"A policy is a run folder, a program or a function, not {shortened(repr(given))}.")
    if is_text(given):
        return read_abstraction(given)
    path = Path(given)
    is_named_as_program = str(given) in library.BUILT_IN or path.suffix.lower() in (".lp", ".carcass")
    if not Run(path).exists() and (is_named_as_program or path.is_file()):
        return read_abstraction(given)
    return Run(path)


def world_of(policy: Playable, env: object, parameters: Parameters | None, wiring: Wiring) -> Identity:
    """Identify the world to play on: `env`, or else the run's own."""
    if isinstance(policy, Run):
        return world_for(policy, env, parameters, local=not wiring.environment_at)
    if env is None:
        raise AsprlError(f"{policy.name} is no run, so it has no world of its own. Name one with --env.")
    return named_world(env, parameters)


def contender_of(policy: Playable, services: Services, seed: int | None = None) -> Contender:
    """Make a policy ready for the world of `services`. Of a run, take all seeds or the one that is named."""
    if isinstance(policy, Run):
        task = evaluated_task(policy, services)
        contender = Contender(str(policy.folder), task, policy.policies() if seed is None else [policy.policy(seed)])
    else:
        program = policy if isinstance(policy, Source) else Source(library.NONE, None)
        task = new_task(Settings(services.world.name), services, program)
        require_sound(task, services)
        require_repeatable(services)
        untrained = AsWritten() if isinstance(policy, Source) else policy
        contender = Contender(policy.name, task, [SeedPolicy(seed or 0, 1, untrained, {})])
    require_fit(contender.name, task, services)
    return contender


def baseline_of(policy: Playable, ours: Contender, services: Services) -> Contender:
    """Make a policy ready to play the episodes of `ours`, with the same step limit.

    Each of our seeds meets the baseline's seed of the same number, or else its seeds in turn.
    """
    world = as_observed(services.world, policy.world) if isinstance(policy, Run) else services.world
    with nullcontext(services) if world is services.world else Services(services.wiring, world) as own:
        baseline = contender_of(policy, own)
    by_seed = {learnt.seed: learnt for learnt in baseline.policies}
    policies = []
    for place, our in enumerate(ours.policies):
        their = by_seed.get(our.seed) or baseline.policies[place % len(baseline.policies)]
        policies.append(their._replace(seed=our.seed, episodes=our.episodes))
    return replace(baseline, policies=policies).on(baseline.task.world, ours.task.settings.max_steps)


def as_observed(world: Identity, trained: Identity) -> Identity:
    """Return the world with its observations made into facts as in `trained`, which leaves its episodes the same."""
    kinds = {world.kind, trained.kind}
    if not kinds <= {"gymnasium", "object", "python"}:
        return world
    # A user's class may have parameters of its own that are called `view` or `low`.
    keys = ("band_width", "flattened") if "python" in kinds else OBSERVATION_PARAMETERS
    shared = {key: value for key, value in world.parameters.items() if key not in keys}
    own = {key: value for key, value in trained.parameters.items() if key in keys}
    return world if shared | own == world.parameters else structs.replace(world, parameters=checked(shared | own))
