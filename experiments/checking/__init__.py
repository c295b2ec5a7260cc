"""Checking an abstraction: the Python form of `asprl check`."""

from functools import cache, partial
from pathlib import Path

from asprl.abstraction_service.completion import complete
from asprl.environment.builtin import usual_world
from asprl.environment.exact import EXACT, require_exact, too_large
from asprl.environment.world import World
from asprl.errors import AsprlError
from asprl.experiments.checking.losses import commonest_label, contrast_of, losses_of
from asprl.experiments.checking.properties import Abstracted, Counterexample
from asprl.experiments.checking.result import Checked
from asprl.experiments.checking.sampling import Sampler
from asprl.experiments.diagnosis.judge import Verdict, tolerance
from asprl.experiments.diagnosis.modelled import Listed
from asprl.experiments.diagnosis.verdict import Subject, quick_policy
from asprl.experiments.launch.auditing import audit_thoroughly, require_repeatable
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
from asprl.listing import Limits
from asprl.records import Episode, Parameters

_LISTED = Limits(states=10_000, pairs=30_000, outcomes=500_000, atoms=300_000)
"""A larger world is listed only on request."""
_SEARCHED_EPISODES = 30
_SEARCHING_WORK = 30_000
_NOISE_MARGINS = 2
_WORLD_STATES = 200
"""Without an abstraction to try, the walks are short, since a simulator may be slow."""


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
    """Look for mistakes in an abstraction and its world, and say whether it is good enough.

    Faults in the program or the world are findings. Anything else that stands in the way is an error.
    """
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
            if exact:
                _require_listable(world, str(identity))
            if source.text is None:
                checked.replayed = audit_thoroughly(services)
            else:
                require_repeatable(services, task.settings.max_steps)
            sampler = Sampler(task, services)
            try:
                sampler.walk(states if source.text else min(states, _WORLD_STATES))
            finally:  # A fault of the world ends the walk, but what it has shown by then still holds.
                checked.findings += sampler.findings()
                checked.sampled = sampler.sampled
            if not checked.has_faults() and (exact or saved or (verdict and source.text is not None)):
                _judge(checked, task, services, saved, exact)
        except AsprlError as error:
            checked.findings.append(_as_finding(error, str(identity)))
    return checked


def _require_listable(world: World, name: str) -> None:
    """Refuse at once what is plainly too large, rather than after the walks."""
    exact = require_exact(world, name)
    if (exact.size() or 0) > EXACT.states:
        raise too_large(name)
    next(iter(exact.starts(Episode(0, 1))), None)  # A world with too many starts says so here.


def _judge(checked: Checked, task: Task, services: Services, saved: Run | None, exact: bool) -> None:
    """Judge the first seed's policy of a run, or else one that is learnt now."""
    text = task.abstraction
    learnt = saved.policy() if saved else quick_policy(task, services)
    subject = Subject(task, services, learnt, is_run=saved is not None)
    listing = cache(partial(subject.listed, EXACT if exact else _LISTED))
    if exact:
        listed = listing()
        if listed is None:
            raise too_large(str(task.world))
        _note_properties(checked, listed, subject, text)
    judge = subject.judge(_SEARCHED_EPISODES, _SEARCHING_WORK, listing)
    verdict = judge.verdict(text, learnt.policy, learnt.guard(services.constraints(task)))
    checked.learnt_episodes = learnt.episodes
    _note_verdict(checked, verdict)
    loss = verdict.optimum - verdict.best.total
    if text is not None and checked.shows_losses() and loss > max(tolerance(verdict.optimum), _noise(verdict)):
        checked.contrast = contrast_of(text, verdict.best, subject.picture, services)


def _noise(verdict: Verdict) -> float:
    """In an estimated graph, actions that are equally good seem to differ, and states then seem to need their own."""
    return _NOISE_MARGINS * verdict.best.margin if verdict.search == "estimated" else 0.0


def _note_verdict(checked: Checked, verdict: Verdict) -> None:
    best = verdict.best
    learnt = verdict.learnt
    checked.verdict = verdict.answer
    checked.reason = verdict.reason
    checked.method = verdict.method
    checked.search = verdict.search
    checked.optimal_return = max(verdict.optimum, best.total)
    checked.best_return = best.total
    checked.learnt_return = learnt.total
    checked.margins = best.margin, learnt.margin
    checked.return_margins = verdict.optimum_margin, best.total_margin, learnt.total_margin
    checked.losses = losses_of(learnt, best) if checked.shows_losses() else []
    checked.commonest_label = commonest_label(best.examples)


def _note_properties(checked: Checked, listed: Listed, subject: Subject, text: str | None) -> None:
    if not subject.is_as_listed(listed, with_step_limit=False):
        raise AsprlError(
            f"The steps of {checked.env} are not those that its outcomes() list, so it has no exact analysis. "
            "Does it keep something out of its states, such as a layout that it draws for each episode?",
            "not_exact",
        )
    graph = listed.graph
    views = iter(seen.view for seen in subject.observe(text, [state for state in graph.states if state.actions]))
    abstracted = Abstracted(graph, [next(views) if state.actions else None for state in graph.states])
    checked.states = graph.state_count
    checked.pairs = len(graph.pairs)
    checked.abstract_states = len(abstracted.members)
    checked.abstract_pairs = len(abstracted.covered)
    checked.gamma = abstracted.gamma
    checked.starts_from = listed.episodes if listed.starts_vary else 0
    for name, decided in abstracted.decide().items():
        if isinstance(decided, Counterexample):
            checked.properties[name] = False
            checked.counterexamples[name] = decided
        else:  # A start that did not come up might refute it.
            checked.properties[name] = None if listed.starts_vary else decided


def _as_finding(error: AsprlError, name: str) -> Finding:
    if error.code in ("no_answer_set", "no_action", "unrepeatable_world"):
        return Finding("fault", name, str(error))
    if error.code not in ("bad_program", "bad_world", "integer_wrap"):
        raise error
    return Finding("fault", error.where, error.reason) if error.where else Finding("fault", name, str(error))
