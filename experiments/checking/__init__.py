"""Checking an abstraction: the Python form of `asprl check`."""

from tempfile import TemporaryDirectory

from msgspec import Struct, field

from asprl.abstraction_service import library
from asprl.abstraction_service.completion import complete
from asprl.environment.exact import enumerate_world
from asprl.errors import AsprlError
from asprl.experiments.checking.properties import Abstracted, Counterexample
from asprl.experiments.checking.sampling import Sampler
from asprl.experiments.launch.lint import Finding, lint_abstraction
from asprl.experiments.launch.lint_worlds import lint_world
from asprl.experiments.launch.services import Services
from asprl.experiments.launch.task import require_same_abstraction, saved_policy
from asprl.experiments.queries import abstractor_for
from asprl.experiments.runs.folder import Run
from asprl.experiments.settings import Settings, Wiring
from asprl.experiments.training import train

_USUAL_WORLDS = {"on/2": "blocks:5", "obj/2": "MiniGrid-DoorKey-8x8-v0"}
_BUILT_IN_WORLDS = {"blocks-otterlo": "blocks:3", "vacuum-nearest": "vacuum"}


class Checked(Struct, omit_defaults=True):
    """The fields from `states` on are those of an exact check."""

    env: str | None
    findings: list[Finding]
    sampled: int = 0
    states: int = 0
    pairs: int = 0
    abstract_states: int = 0
    abstract_pairs: int = 0
    gamma: float = 0.0
    properties: dict[str, bool | None] = field(default_factory=dict)
    counterexamples: dict[str, Counterexample] = field(default_factory=dict)
    optimal_return: float | None = None
    learnt_return: float | None = None

    def has_faults(self) -> bool:
        return any(finding.level == "fault" for finding in self.findings)


def check(
    abstraction: str,
    env: str | None = None,
    exact: bool = False,
    states: int = 2000,
    run: str | None = None,
    solver: str = "incremental",
) -> Checked:
    """Faults in the program are findings. Anything else that stands in the way is an error."""
    try:
        text = None if abstraction == library.NONE else library.load(abstraction)
        inputs = [] if text is None else complete(text).inputs()
    except AsprlError as error:
        return Checked(env, [_as_finding(error, abstraction)])
    env = (
        env or _BUILT_IN_WORLDS.get(abstraction) or next((_USUAL_WORLDS[p] for p in inputs if p in _USUAL_WORLDS), None)
    )
    if env is None:
        if exact or text is None:
            raise AsprlError("Say which world to check this on, with --env.")
        return Checked(None, lint_abstraction(text, ()))
    wiring = Wiring(solver, in_process=True)
    with Services(wiring, env) as services:
        try:
            world = services.catalog.open(env)
        except AsprlError as error:
            return Checked(env, [_as_finding(error, env)])
        checked = Checked(env, lint_world(env, world.predicates))
        if text is not None:
            checked.findings += lint_abstraction(text, world.predicates)
        if checked.has_faults():
            return checked
        try:
            mdp = enumerate_world(world, env) if exact else None
            sampler = Sampler(text, services.solver())
            sampler.walk(world, states)
        except AsprlError as error:
            return Checked(env, [*checked.findings, _as_finding(error, env)])
        checked.findings += sampler.findings()
        checked.sampled = sampler.sampled
        if mdp is None or checked.has_faults():
            return checked
        views = iter(abstractor_for(abstraction, services).abstract([s for s in mdp.states if s.actions]))
        abstracted = Abstracted(mdp, [next(views) if state.actions else None for state in mdp.states])
    _decide(checked, abstracted)
    with TemporaryDirectory() as folder:
        if run is None:
            train(Settings(env, abstraction), folder, wiring)
        require_same_abstraction(Run(run or folder), abstraction, text)
        _judge(checked, abstracted, Run(run or folder), world.max_steps)
    return checked


def _decide(checked: Checked, abstracted: Abstracted) -> None:
    checked.states, checked.pairs = len(abstracted.mdp.states), len(abstracted.mdp.pairs)
    checked.abstract_states, checked.abstract_pairs = len(abstracted.members), len(abstracted.covered)
    checked.gamma = abstracted.gamma
    for name, verdict in abstracted.decide().items():
        checked.properties[name] = False if isinstance(verdict, Counterexample) else verdict
        if isinstance(verdict, Counterexample):
            checked.counterexamples[name] = verdict


def _judge(checked: Checked, abstracted: Abstracted, run: Run, max_steps: int) -> None:
    """Work out the exact return of the first seed's greedy policy."""
    policy = saved_policy(run)
    checked.optimal_return = abstracted.mdp.expected_return(max_steps)
    checked.learnt_return = abstracted.mdp.expected_return(
        max_steps, abstracted.lifted(lambda row: policy.probabilities(row, row[1]))
    )


def _as_finding(error: AsprlError, name: str) -> Finding:
    if error.code not in ("bad_program", "bad_world"):
        raise error
    where, found, message = str(error).partition(": ")
    return Finding("fault", where, message) if found and where[-1].isdigit() else Finding("fault", name, str(error))
