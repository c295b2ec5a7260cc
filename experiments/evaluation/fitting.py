"""Whether a program can fit a world. One that cannot would be scored for the random actions of its last resort."""

from collections.abc import Collection

from asprl.abstraction_service.completion import Completed, complete
from asprl.abstraction_service.syntax import Atom, Rule
from asprl.errors import AsprlError
from asprl.experiments.launch.services import Services
from asprl.experiments.printing import some
from asprl.experiments.task import Task
from asprl.records import Episode
from asprl.terms import read_atom, signature

_UNIVERSAL = {"goal/1", "type/2", "noop/0", "chosen/1"}
"""Every domain of a format has these, so a rule that needs no more is no sign that the program fits."""
_WALK_STEPS = 300
"""Of random actions, to meet the predicates of a world that declares none."""


def require_fit(name: str, task: Task, services: Services) -> None:
    """Refuse a program whose rules ask about the world, if none of them can ever match in this one."""
    if task.abstraction is None:
        return
    completed = complete(task.abstraction)
    inputs = set(completed.inputs())
    if completed.syntax.directives or not inputs:  # A directive may define anything.
        return
    if declared := task.environment.predicates:
        particular = inputs - _UNIVERSAL
        fits = _can_match(completed, declared) and not (particular and particular.isdisjoint(declared))
    else:  # A walk may miss a rare fact, so any name in common will do.
        fits = _meets(inputs | _actions_named(completed), task, services)
    if not fits:
        missing = some(sorted(inputs - set(declared)), ", ", 6)
        raise AsprlError(
            f"{name} does not fit {task.world}: its rules need {missing}, which that world lacks. "
            "Name a world that it was written for with --env.",
            "bad_program",
        )


def _can_match(completed: Completed, predicates: Collection[str]) -> bool:
    """Return whether a rule that decides can fire. Rules that need nothing of the world count neither way."""
    rules = [rule for statement in completed.syntax.statements for rule in statement.rules]
    own = {*completed.names.signatures(), "admissible/1", *completed.given()}
    derivable = _derivable(rules, {*own, *predicates, *(signature(fact) for fact, _ in completed.syntax.facts)})
    unread = {signature(head.term) for head in completed.syntax.heads()}
    unread -= {signature(atom.term) for atom in completed.syntax.reads()}
    # What the program derives and never reads is for the service.
    outputs = own | unread
    deciding = [rule for rule in rules if _derives(rule) & outputs and _needs(rule) - own]
    return not deciding or any(_needs(rule) <= derivable for rule in deciding)


def _derivable(rules: list[Rule], given: set[str]) -> set[str]:
    found = set(given)
    while True:
        derived = {name for rule in rules if _needs(rule) <= found for name in _derives(rule)}
        if derived <= found:
            return found
        found |= derived


def _needs(rule: Rule) -> set[str]:
    return {signature(literal.term) for literal in rule.body if isinstance(literal, Atom) and not literal.negations}


def _derives(rule: Rule) -> set[str]:
    return {signature(head.term) for head in rule.heads}


def _actions_named(completed: Completed) -> set[str]:
    """Return the signatures of the terms in the heads of the rules, among which are the actions that they cover."""
    terms = [term for head in completed.syntax.heads() if isinstance(head.term, tuple) for term in head.term[1:]]
    return {signature(term) for term in terms if isinstance(term, str | tuple)}


def _meets(predicates: set[str], task: Task, services: Services) -> bool:
    """Return whether a random walk meets a fact or an action of one of these predicates."""
    environments = services.environments(task.settings.max_steps, task.world)
    rng = Episode(0, 1).random(purpose=1)
    move: Episode | str = Episode(0, 1, 1)
    for step in range(2, _WALK_STEPS):
        [outcome] = environments.play({0: move})
        state = outcome.state
        if any(signature(read_atom(atom)) in predicates for atom in (*state.actions, *state.facts, *state.fixed)):
            return True
        move = Episode(0, 1, step) if outcome.terminated or outcome.truncated else rng.choice(state.actions)
    return False
