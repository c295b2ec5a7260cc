"""Checking an abstraction: the Python form of `asprl check`."""

from pathlib import Path

from asprl.abstraction_service.completion import complete
from asprl.environment.builtin import usual_world
from asprl.environment.world import World
from asprl.errors import AsprlError
from asprl.experiments.checking.properties import Abstracted, Counterexample
from asprl.experiments.checking.result import Checked
from asprl.experiments.checking.sampling import Sampler
from asprl.experiments.diagnosis.judge import Judge
from asprl.experiments.diagnosis.listed import ListedJudge
from asprl.experiments.diagnosis.verdict import (
    commonest_label,
    contrast_of,
    judge_for,
    listing,
    losses_of,
    quick_policy,
)
from asprl.experiments.launch.lint import Finding, lint_abstraction
from asprl.experiments.launch.lint_worlds import lint_world
from asprl.experiments.launch.programs import read_abstraction
from asprl.experiments.launch.resolving import (
    evaluated_task,
    named_world,
    new_task,
    require_same_abstraction,
    world_for,
)
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.folder import Run
from asprl.experiments.settings import Settings, Wiring
from asprl.experiments.task import Task
from asprl.graphs import StateGraph
from asprl.records import Parameters

_SAMPLE = {"episodes": 30, "steps": 250_000, "seconds": 3}


def check(
    abstraction: str | Path,
    env: object = None,
    exact: bool = False,
    states: int = 2000,
    run: str | Path | None = None,
    solver: str = "incremental",
    *,
    set: Parameters | None = None,
    verdict: bool = True,
) -> Checked:
    """Faults in the program or the world are findings. Anything else that stands in the way is an error."""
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
            world = services.open()
            checked.findings += lint_world(identity, world.predicates)
            checked.findings += [] if source.text is None else lint_abstraction(source.text, world.predicates)
            if checked.has_faults():
                return checked
            if saved:
                require_same_abstraction(saved, source)
            task = evaluated_task(saved, services) if saved else new_task(Settings(identity.name), services, source)
            mdp = listing(task, services) if exact else None
            sampler = Sampler(source.text, services.solver())
            sampler.walk(world, states)
            checked.findings += sampler.findings()
            checked.sampled = sampler.sampled
            if not checked.has_faults() and (exact or saved or (verdict and source.text is not None)):
                _judge(checked, task, world, mdp, saved, services)
        except AsprlError as error:
            checked.findings.append(_as_finding(error, str(identity)))
    return checked


def _judge(
    checked: Checked, task: Task, world: World, mdp: StateGraph | None, saved: Run | None, services: Services
) -> None:
    """Judge the first seed's policy of a run, or else one that is learnt now."""
    text, policy = task.abstraction, saved.policy() if saved else quick_policy(task, services)
    judge: Judge
    if mdp:
        judge = listed = ListedJudge(mdp, task.environment.max_steps, services)
        views = {number: seen.view for number, seen in listed.observations(text).items()}
        _decide(checked, Abstracted(mdp, [views.get(number) for number in range(len(mdp.states))]))
    else:
        judge = judge_for(task, services, policy, **_SAMPLE)
    learnt = judge.assess(text, policy.policy, policy.guard(services.constraints(task)))
    best = judge.best(text, [learnt])
    checked.method, checked.learnt_episodes = judge.method, policy.episodes
    checked.search = "complete" if judge.is_complete else "no goal" if judge.is_blind else "partial"
    checked.optimal_return = max(judge.optimum, best.total)
    checked.best_return, checked.learnt_return = best.total, learnt.total
    checked.margins = best.margin, learnt.margin
    checked.losses = losses_of(learnt, best)
    checked.commonest_label = commonest_label(best.examples)
    if text is not None and checked.abstraction_loses():
        checked.contrast = contrast_of(text, best, world, services)


def _decide(checked: Checked, abstracted: Abstracted) -> None:
    checked.states, checked.pairs = len(abstracted.mdp.states), len(abstracted.mdp.pairs)
    checked.abstract_states, checked.abstract_pairs = len(abstracted.members), len(abstracted.covered)
    checked.gamma = abstracted.gamma
    for name, decided in abstracted.decide().items():
        checked.properties[name] = False if isinstance(decided, Counterexample) else decided
        if isinstance(decided, Counterexample):
            checked.counterexamples[name] = decided


def _as_finding(error: AsprlError, name: str) -> Finding:
    if error.code in ("no_answer_set", "no_action"):  # In a state that only a good policy reaches.
        return Finding("fault", name, str(error))
    if error.code not in ("bad_program", "bad_world"):
        raise error
    return Finding("fault", error.where, error.reason) if error.where else Finding("fault", name, str(error))
