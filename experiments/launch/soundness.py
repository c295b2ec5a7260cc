"""The cheap checks that come before any learning, so that a misspelt name cannot train silently."""

import logging

from asprl.errors import AsprlError
from asprl.experiments.launch.lint import lint_abstraction, lint_constraints
from asprl.experiments.launch.lint_worlds import lint_world
from asprl.experiments.launch.services import Services
from asprl.experiments.task import Task
from asprl.records import Episode
from asprl.terms import read_atom, signature

log = logging.getLogger("asprl")

_WALK_STEPS = 200


def require_sound(task: Task, services: Services) -> None:
    predicates = task.environment.predicates
    findings = [] if task.abstraction is None else lint_abstraction(task.abstraction, predicates)
    findings += lint_world(task.world, predicates)
    if task.constraints is not None:
        findings += lint_constraints(task.constraints, predicates, _no_actions(task, services))
    if faults := [str(finding) for finding in findings if finding.level == "fault"]:
        raise AsprlError("\n".join(faults), "bad_program")
    for finding in findings:
        if finding.suggestion:
            log.warning("%s", finding)


def _no_actions(task: Task, services: Services) -> set[str]:
    """Return the predicates that are facts and no actions, as the world declares them or a short walk meets them."""
    if task.environment.action_predicates:
        return set(task.environment.predicates) - set(task.environment.action_predicates)
    environments, rng = services.driver(task).environments, Episode(0, 1).random(purpose=1)
    facts, actions = set[str](), set[str]()
    move: Episode | str = Episode(0, 1)
    for step in range(2, _WALK_STEPS):
        [outcome] = environments.play({0: move})
        facts.update(outcome.state.facts, outcome.state.fixed)
        actions.update(outcome.state.actions)
        move = Episode(0, step) if outcome.terminated or outcome.truncated else rng.choice(outcome.state.actions)
    return {signature(read_atom(fact)) for fact in facts} - {signature(read_atom(action)) for action in actions}
