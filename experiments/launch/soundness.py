"""The cheap checks that come before any learning, so that a misspelt name cannot train silently."""

import logging

from asprl.errors import AsprlError
from asprl.experiments.launch.lint import lint_abstraction, lint_constraints
from asprl.experiments.launch.lint_worlds import lint_world
from asprl.experiments.launch.task import Task

log = logging.getLogger("asprl")


def require_sound(task: Task) -> None:
    abstraction, constraints, predicates = task.abstraction, task.constraints, task.environment.predicates
    findings = [] if abstraction is None else lint_abstraction(abstraction, predicates)
    findings += lint_world(task.settings.env, predicates)
    if constraints is not None:
        findings += lint_constraints(constraints, predicates)
    if faults := [str(finding) for finding in findings if finding.level == "fault"]:
        raise AsprlError("\n".join(faults), "bad_program")
    for finding in findings:
        if "Did you mean" in finding.message:
            log.warning("%s", finding)
