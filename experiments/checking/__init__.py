"""Checking an abstraction: the Python form of `asprl check`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from asprl.abstraction_service.completion import complete
from asprl.agent.observation import Observation
from asprl.environment.builtin import usual_world
from asprl.environment.exact import enumerate_world
from asprl.errors import AsprlError
from asprl.experiments.checking.properties import Abstracted, Counterexample
from asprl.experiments.checking.remembering import with_memory
from asprl.experiments.checking.sampling import Sampler
from asprl.experiments.checking.verdict import Checked
from asprl.experiments.launch.lint import Finding, lint_abstraction
from asprl.experiments.launch.lint_worlds import lint_world
from asprl.experiments.launch.programs import Source, read_abstraction
from asprl.experiments.launch.resolving import named_world, new_task, require_same_abstraction, world_for
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.folder import Run
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.settings import Settings, Wiring
from asprl.experiments.task import Task
from asprl.experiments.training.learning import learn
from asprl.records import Parameters


def check(
    abstraction: str | Path,
    env: object = None,
    exact: bool = False,
    states: int = 2000,
    run: str | Path | None = None,
    solver: str = "incremental",
    *,
    set: Parameters | None = None,
) -> Checked:
    """Faults in the program or the world are findings. Anything else that stands in the way is an error."""
    if run and not exact:
        raise AsprlError("--run names the policy that --exact judges, so it needs --exact.")
    saved = Run(run) if run else None
    try:
        source = read_abstraction(abstraction)
        reads = [] if source.text is None else complete(source.text).inputs()
    except AsprlError as error:
        return Checked(None, [_as_finding(error, str(abstraction))])
    if saved is None and env is None and (usual := usual_world(source.name, reads)):
        env, set = usual.name, {**usual.parameters, **(set or {})}
    if saved is None and env is None:
        if exact or set or source.text is None:
            raise AsprlError("Say which world to check this on, with --env.")
        return Checked(None, lint_abstraction(source.text, ()))
    identity = world_for(saved, env, set) if saved else named_world(env, set)
    checked = Checked(str(identity), [])
    with Services(Wiring(solver), identity) as services:
        try:
            world = services.open(saved.settings.max_steps if saved and identity.is_like(saved.world) else None)
            checked.findings += lint_world(identity, world.predicates)
            checked.findings += [] if source.text is None else lint_abstraction(source.text, world.predicates)
            if checked.has_faults():
                return checked
            mdp = enumerate_world(with_memory(world, source.text, services.solver()), str(identity)) if exact else None
            max_steps = world.max_steps  # Evaluation's limit. A world may set a lower one for the episodes of a walk.
            sampler = Sampler(source.text, services.solver())
            sampler.walk(world, states)
        except AsprlError as error:
            checked.findings.append(_as_finding(error, str(identity)))
            return checked
        checked.findings += sampler.findings()
        checked.sampled = sampler.sampled
        if mdp is None or checked.has_faults():
            return checked
        views = iter(services.abstractor(source.text).abstract([state for state in mdp.states if state.actions]))
        abstracted = Abstracted(mdp, [next(views) if state.actions else None for state in mdp.states])
        _decide(checked, abstracted)
        _judge(checked, abstracted, max_steps, services, *_policy(source, saved, services))
    return checked


def _decide(checked: Checked, abstracted: Abstracted) -> None:
    checked.states, checked.pairs = len(abstracted.mdp.states), len(abstracted.mdp.pairs)
    checked.abstract_states, checked.abstract_pairs = len(abstracted.members), len(abstracted.covered)
    checked.gamma = abstracted.gamma
    for name, verdict in abstracted.decide().items():
        checked.properties[name] = False if isinstance(verdict, Counterexample) else verdict
        if isinstance(verdict, Counterexample):
            checked.counterexamples[name] = verdict


def _policy(source: Source, saved: Run | None, services: Services) -> tuple[Task, SeedPolicy]:
    """Return the first seed's policy of a run, or else one that is learnt now with the defaults."""
    if saved:
        require_same_abstraction(saved, source)
        return saved.task(), saved.policy()
    task = new_task(Settings(services.world.name), services, source)
    with TemporaryDirectory() as folder:
        return task, learn(task, services, Run(folder)).policies[0]


def _judge(
    checked: Checked, abstracted: Abstracted, max_steps: int, services: Services, task: Task, learnt: SeedPolicy
) -> None:
    """Work out the exact returns of the best policy, and of the learnt one."""
    guard = learnt.guard(services.constraints(task))

    def chances(seen: Observation) -> dict[str, float]:
        seen = guard.restrict(seen) if guard else seen
        concrete: dict[str, float] = {}
        for abstract, chance in learnt.policy.probabilities(seen.row, seen.view.actions).items():
            for action in (group := seen.view.actions[abstract]):
                concrete[action] = concrete.get(action, 0.0) + chance / len(group)
        return concrete

    checked.optimal_return = abstracted.mdp.expected_return(max_steps)
    checked.learnt_return = abstracted.mdp.expected_return(max_steps, abstracted.followed(chances))


def _as_finding(error: AsprlError, name: str) -> Finding:
    if error.code not in ("bad_program", "bad_world"):
        raise error
    return Finding("fault", error.where, error.reason) if error.where else Finding("fault", name, str(error))
